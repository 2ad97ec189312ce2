"""What a model needs in another process, besides its net."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from opcore.frontend._python import adopt_functions, functions_of
from opcore.graph._uses import all_operators
from opcore.models._frames import Frames
from opcore.proto import NetDef
from opcore.registry._kernel import Kernel
from opcore.registry._registry import Registry, default_registry
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._tracking import peek


class Luggage(NamedTuple):
    net: bytes
    weights: dict[str, Any]
    # The names of the weights that lay on the net's device.
    on_device: list[str]
    # The kernels that were added by hand, and the libraries that were registered.
    kernels: list[Kernel[..., Any]]
    libraries: list[str]
    # Those of Python operators and of the models that were added to the net.
    functions: dict[bytes, Any]
    allow_write: list[str] | None


def packed(frames: Frames, prefilled: Iterable[str]) -> Luggage:
    frames.restore_weights()
    workspace, net = frames.workspace, frames.as_written.net
    weights, on_device = {}, []
    for name in sorted({*frames.weights, *frames.state, *prefilled}):
        if (blob := workspace.find_blob(name)) and not blob.is_empty:
            value = peek(blob)
            weights[name] = value if isinstance(value, np.ndarray) else blob.fetch()
            on_device += [name] if weights[name] is not value else []
    kernels, libraries = _not_installed(net, workspace.registry)
    limits = workspace.write_limits
    allow_write = limits[-1] if limits else None
    serialized = net.SerializeToString()
    return Luggage(
        serialized, weights, on_device, kernels, libraries, functions_of(net), allow_write
    )


def unpacked(luggage: Luggage) -> tuple[NetDef, Workspace]:
    net, registry = NetDef.FromString(luggage.net), default_registry()
    for source in luggage.libraries:
        registry.register(source)
    # The kernels of the process that unpickles it come first.
    if lacking := [each for each in luggage.kernels if not _has(registry, each)]:
        registry.add(*lacking, name="unpickled")
    adopt_functions(luggage.functions)
    workspace = Workspace(allow_write=luggage.allow_write)
    for name, value in luggage.weights.items():
        blob = workspace.create_blob(name)
        # An engine may hand over arrays in its own memory, which is shared and read-only.
        is_lent = isinstance(value, np.ndarray) and not (
            value.flags.owndata and value.flags.writeable
        )
        blob.value = value.copy() if is_lent else value
        if name in luggage.on_device:
            blob.feed(value, net.device_option)
    return net, workspace


def _not_installed(net: NetDef, registry: Registry) -> tuple[list[Kernel[..., Any]], list[str]]:
    kernels: dict[Kernel[..., Any], None] = {}
    libraries: dict[str, None] = {}
    for key in {(op.type, op.domain, op.op_version) for op in all_operators(net.op)}:
        for library, offer in registry.kernel_providers(*key):
            if library.source.namespace is not None and library.contents:
                kernels[library.contents.things[offer.key]] = None
            elif not library.distribution and library.contents:
                libraries[str(library.source)] = None
    # Of those that were added under one key, the last counts.
    latest = {(k.domain, k.name, k.version, k.engine, tuple(k.devices)): k for k in kernels}
    return list(latest.values()), list(libraries)


def _has(registry: Registry, kernel: Kernel[..., Any]) -> bool:
    offers = (each.offer for each in registry.providers("operator", kernel.name, kernel.domain))
    wanted = kernel.version, kernel.engine, kernel.overrides
    return any((offer.version, offer.engine, offer.overrides) == wanted for offer in offers)
