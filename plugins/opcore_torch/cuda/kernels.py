"""The portable kernels of opcore_numpy, bound to tensors on a GPU."""

import dataclasses
import pkgutil
from collections.abc import Iterator
from typing import Any

import opcore
import opcore_numpy
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch.cuda._array_types import ARRAY_TYPES


def _default_kernels() -> Iterator[opcore.Kernel[..., Any]]:
    # A registry of its own, so that no other library's override is bound in a default's place.
    registry = opcore.Registry(discover=False)
    for module in pkgutil.iter_modules(opcore_numpy.__path__):
        if not module.name.startswith("_"):
            registry.load(f"opcore_numpy.{module.name}")
    return map(registry.kernel, registry.names())


def _array_type(kernel: opcore.Kernel[..., Any]) -> str:
    if kernel.aliases:
        # It must see the blob's own value, wherever that lies, and never a copy.
        return "numpy"
    if kernel.host_outputs:
        return "_cuda_downloads"
    if kernel.host_inputs is True:
        return "_cuda_uploads"
    return "_cuda_sizes" if kernel.host_inputs else "torch"


def _bound(default: opcore.Kernel[..., Any]) -> opcore.Kernel[..., Any]:
    """The gradient rule is left out, since it belongs to the operator and not to a device."""
    return dataclasses.replace(
        default,
        arrays=_array_type(default),
        devices=("cuda",),
        input_errors=(*default.input_errors, RuntimeError),
        fresh=False,
        ufunc=None,
        gradient=None,
        _stacked_on=None,
    )


_KERNELS = [_bound(each) for each in _default_kernels() if each.portable]


@opcore.hookimpl
def opcore_array_types() -> dict[str, opcore.ArrayType]:
    return ARRAY_TYPES
