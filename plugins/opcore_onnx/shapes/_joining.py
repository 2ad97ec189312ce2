"""Joining tensors along an axis, cutting them apart, and repeating them."""

from collections.abc import Sequence

import opcore
from opcore_numpy.kit import Array, canonical_axis, namespace
from opcore_numpy.kit.indexing import split_along
from opcore_onnx._arranging import joined
from opcore_onnx._common import integers, kernel

# Shapes are joined on the host, from a part for each axis at most.
_MOST_PARTS = 64


@kernel("Concat", 4, portable=True, inputs_anywhere=range(_MOST_PARTS))
def concat(first: Array, *others: Array, axis: int) -> Array:
    """Join tensors along an axis."""
    return joined((first, *others), axis)


@kernel("Split", 2, outputs=(1, None), portable=True, inputs_anywhere=(0,))
def split_2(
    x: Array, *, axis: int = 0, split: Sequence[int] = (), ctx: opcore.Context
) -> tuple[Array, ...]:
    """Cut a tensor along an axis into parts of the given sizes, or else into equal ones."""
    return _parts(x, canonical_axis(axis, x.ndim), split, ctx.num_outputs)


@kernel(
    "Split",
    13,
    outputs=(1, None),
    portable=True,
    inputs_anywhere=(0,),
    host_inputs=(1,),
    sized_by=(1,),
)
def split(
    x: Array,
    split: Array | None = None,
    *,
    axis: int = 0,
    num_outputs: int | None = None,
    ctx: opcore.Context,
) -> tuple[Array, ...]:
    """Cut a tensor into parts of the given sizes, or equal but for the last of `num_outputs`."""
    axis = canonical_axis(axis, x.ndim)
    sizes = [] if split is None else integers("the sizes", split)
    if num_outputs is not None:
        if sizes:
            raise opcore.OperatorError("it takes the sizes or num_outputs, not both")
        if num_outputs != ctx.num_outputs:
            raise opcore.OperatorError(
                f"num_outputs is {num_outputs}, for {ctx.num_outputs} outputs"
            )
        each = -(-x.shape[axis] // num_outputs)
        sizes = [min(each, max(x.shape[axis] - each * i, 0)) for i in range(num_outputs)]
    return _parts(x, axis, sizes, ctx.num_outputs)


def _parts(x: Array, axis: int, sizes: Sequence[int], count: int) -> tuple[Array, ...]:
    if sizes and len(sizes) != count:
        raise opcore.OperatorError(f"there are {len(sizes)} sizes for {count} outputs")
    return split_along(x, axis, sizes or [x.shape[axis] // count] * count)


@kernel("Expand", 8, portable=True, inputs_anywhere=(0,), host_inputs=(1,), sized_by=(1,))
def expand(x: Array, shape: Array) -> Array:
    """Broadcast a tensor against a shape."""
    wanted = integers("the shape", shape)
    sizes = [1] * (x.ndim - len(wanted)) + wanted
    for axis, own in enumerate(x.shape, len(sizes) - x.ndim):
        if sizes[axis] == 1:
            sizes[axis] = own
        elif own not in (1, sizes[axis]):
            raise opcore.OperatorError(f"{list(x.shape)} cannot be expanded to {wanted}")
    if min(sizes, default=0) < 0:
        raise opcore.OperatorError(f"the shape {wanted} has a negative size")
    return x if x.shape == tuple(sizes) else namespace(x).broadcast_to(x, tuple(sizes))


@kernel("Tile", 6, portable=True, inputs_anywhere=(0,), host_inputs=(1,), sized_by=(1,))
def tile(x: Array, repeats: Array) -> Array:
    """Repeat a tensor along each axis as often as `repeats` says."""
    counts = integers("the repeats", repeats)
    if len(counts) != x.ndim or min(counts, default=0) < 0:
        raise opcore.OperatorError(f"it needs {x.ndim} repeats of 0 or more, not {counts}")
    return namespace(x).tile(x, tuple(counts)) if counts else x
