"""Operators that pass a tensor on unchanged, or release it."""

import numpy as np

import opcore
from opcore_numpy.kit import Array, fitting, kernel, namespace


def _identity(x: Array) -> Array:
    if not hasattr(x, "shape"):
        # A TypeError, so that the runtime can tell of a blob that holds nothing at all.
        raise TypeError(f"it takes a tensor, not {type(x).__name__}")
    return x


@kernel(
    "Copy", fresh=True, elementwise=True, portable=True, gradient="CopyOnDeviceLike(dy0, x0) -> dx0"
)
def copy(x: Array, out: Array | None = None) -> Array:
    """A copy of a tensor."""
    if type(x) is not np.ndarray:
        return namespace(_identity(x)).asarray(x, copy=True)
    if out is None or fitting(out, x.shape, x.dtype) is None:
        return x.copy()
    np.copyto(out, x)
    return out


@kernel("CopyOnDeviceLike", portable=True)
def copy_on_device_like(x: Array, like: Array) -> Array:
    """A copy of a tensor, on the device that holds another."""
    return namespace(_identity(like)).asarray(_identity(x), device=like.device)


def _alias_gradient(g: opcore.Backward) -> None:
    g.input_gradients[0] = g.output_gradients[0]


@kernel("Alias", aliases={0: 0}, portable=True, gradient=_alias_gradient)
def alias(x: Array) -> Array:
    """A second name for a tensor's memory."""
    return _identity(x)


@kernel("AliasWithName", inplace=True, elementwise=True, portable=True)
def alias_with_name(x: Array, *, name: str = "", is_backward: bool = False) -> Array:
    """Pass a tensor on, under a label that only exporters read."""
    return _identity(x)


IDENTITIES = [
    kernel(
        "CopyFromCPUInput",
        elementwise=True,
        portable=True,
        host_inputs=True,
        doc="A copy of a host tensor on the operator's device.",
    )(_identity),
    kernel(
        "EnsureCPUOutput",
        elementwise=True,
        portable=True,
        host_inputs=(0,),
        host_outputs=True,
        gradient=opcore.no_gradient,
        doc="A copy of a tensor on the host.",
    )(_identity),
    kernel(
        "StopGradient",
        inplace=True,
        elementwise=True,
        portable=True,
        gradient=opcore.no_gradient,
        doc="Pass a tensor on, and let no gradient back.",
    )(_identity),
    kernel(
        "NegateGradient",
        inplace=True,
        elementwise=True,
        portable=True,
        gradient="Negative(dy0) -> dx0",
        doc="Pass a tensor on, and negate its gradient.",
    )(_identity),
]


@kernel(
    "Free",
    pure=False,
    outputs=(1, None),
    updates=lambda i, o: i == o,
    portable=True,
    host_inputs=True,
    inputs_anywhere=True,
)
class Free:
    """Release the memory of blobs, which then hold no value."""

    def __init__(self, ctx: opcore.Context) -> None:
        if ctx.num_inputs != ctx.num_outputs:
            raise opcore.OperatorError("its outputs must be the same blobs as its inputs")
        self._ctx = ctx

    def __call__(self, first: object, *others: object) -> None:
        for name in self._ctx.definition.output:
            self._ctx.workspace.blobs[name].clear()
