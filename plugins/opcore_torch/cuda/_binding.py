"""Binding portable kernels to tensors on a GPU."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import opcore


def cuda_kernels(libraries: Iterable[str]) -> list[opcore.Kernel[..., Any]]:
    """A kernel for CUDA from each `portable` one of these libraries, which are module names."""
    # A registry of its own, so that no other library's override is bound in a default's place.
    registry = opcore.Registry(discover=False)
    for library in libraries:
        registry.load(library)
    offers = [offer for _, offer in registry.known_providers("operator") if not offer.engine]
    defaults = (registry.kernel(o.name, domain=o.domain, version=o.version) for o in offers)
    return [_bound(each) for each in dict.fromkeys(defaults) if each.portable]


def _bound(default: opcore.Kernel[..., Any]) -> opcore.Kernel[..., Any]:
    """The gradient rule is left out, since it belongs to the operator and not to a device."""
    return dataclasses.replace(
        default,
        # An alias must be the blob's own value, and never a copy.
        arrays="numpy" if default.aliases else "torch",
        devices=("cuda",),
        input_errors=(*default.input_errors, RuntimeError),
        fresh=False,
        ufunc=None,
        gradient=None,
        _stacked_on=None,
    )
