"""Joining tensors along an axis, and cutting them apart again."""

from collections.abc import Sequence

import numpy as np

import opcore
from opcore_numpy._integers import read_sizes
from opcore_numpy.kit import (
    INDICES,
    Array,
    canonical_axis,
    fitting,
    kernel,
    namespace,
    require_dtype,
)
from opcore_numpy.kit.indexing import split_along

_CHANNEL_AXES = {"NCHW": 1, "NHWC": 3}


def _choose_axis(axis: int | None, order: str, ndim: int) -> int:
    if axis is None and (axis := _CHANNEL_AXES.get(order.upper())) is None:
        raise opcore.OperatorError(f"the order must be NCHW or NHWC, not {order!r}")
    return canonical_axis(axis, ndim)


@kernel("Concat", computes="Concat", portable=True, gradient="Split(dy0, y1) -> dx*")
def concat(
    first: Array,
    *others: Array,
    axis: int | None = None,
    order: str = "NCHW",
    add_axis: bool = False,
    out: Array | None = None,
) -> tuple[Array, Array]:
    """Join tensors along an axis, or stack them on a new one; also gives each one's size there."""
    require_dtype(None, first, *others)
    # Caffe2 heeds add_axis only beside an explicit axis.
    stacks = add_axis and axis is not None
    axis = _choose_axis(axis, order, first.ndim + stacks)
    before, after = first.shape[:axis], first.shape[axis + 1 - stacks :]
    parts = [first]
    for index, x in enumerate(others, 1):
        if x.ndim > first.ndim and set(x.shape[first.ndim :]) == {1}:
            # Caffe2 overlooks these, so a net may join pooled N x C x 1 x 1 features to N x C.
            x = x.reshape(x.shape[: first.ndim])
        rest = x.shape[axis + 1 - stacks :]
        if x.ndim != first.ndim or x.shape[:axis] != before or rest != after:
            raise opcore.OperatorError(
                f"input {index} of shape {list(x.shape)} cannot be "
                f"{'stacked' if stacks else 'joined'} to {list(first.shape)} on axis {axis}"
            )
        parts.append(x)
    if stacks:
        parts = [x.reshape((*before, 1, *after)) for x in parts]
    sizes = [x.shape[axis] for x in parts]
    if type(first) is np.ndarray:
        y = np.concatenate(parts, axis, fitting(out, (*before, sum(sizes), *after), first.dtype))
    else:
        y = namespace(first).concat(parts, axis=axis)
    return y, np.array(sizes, np.int32)


def _split_gradient(g: opcore.Backward) -> None:
    parts = []
    for index, output in enumerate(g.y):
        if g.output_gradients[index] is None:
            # An unused part still takes up room in the input's gradient.
            parts.append(f"_{output}_zero_grad")
            g.add("ConstantFill", [output], parts[-1:], inherit_arguments=False, value=0.0)
        else:
            parts.append(g.dy(index))
    g.add("Concat", parts, [g.dx(0), f"_{g.dx(0)}_dims"])


@kernel(
    "Split",
    outputs=(1, None),
    portable=True,
    host_inputs=(1,),
    sized_by=(1,),
    gradient=_split_gradient,
)
def split(
    x: Array,
    sizes: Array | None = None,
    *,
    split: Sequence[int] = (),
    axis: int | None = None,
    order: str = "NCHW",
    add_axis: bool = False,
    ctx: opcore.Context,
) -> tuple[Array, ...]:
    """Cut a tensor along an axis into parts of the given sizes, or else into equal ones."""
    unstacks = add_axis and axis is not None
    axis = _choose_axis(axis, order, x.ndim)
    count = ctx.num_outputs
    if sizes is not None:
        if split:
            raise opcore.OperatorError("it takes the sizes as an argument or an input, not both")
        split = read_sizes("the sizes", sizes.reshape(-1))
    elif not split:
        if x.shape[axis] % count:
            raise opcore.OperatorError(
                f"axis {axis} of size {x.shape[axis]} cannot be split into {count} equal parts"
            )
        split = [x.shape[axis] // count] * count
    if len(split) != count:
        raise opcore.OperatorError(f"there are {len(split)} sizes for {count} outputs")
    if not unstacks:
        return split_along(x, axis, split)
    shape = (*x.shape[:axis], *x.shape[axis + 1 :])
    return tuple(part.reshape(shape) for part in split_along(x, axis, [1] * count))


@kernel(
    "SplitByLengths",
    outputs=(1, None),
    portable=True,
    host_inputs=(1,),
    sized_by=(1,),
    gradient=_split_gradient,
)
def split_by_lengths(
    x: Array,
    lengths: Array,
    *,
    axis: int | None = None,
    order: str = "NCHW",
    use_scaling_lengths: bool = False,
    ctx: opcore.Context,
) -> tuple[Array, ...]:
    """Cut a tensor along an axis so that each part holds an equal number of its segments."""
    require_dtype(INDICES, lengths)
    axis = _choose_axis(axis, order, x.ndim)
    lengths = lengths.reshape(-1)
    each, left_over = divmod(len(lengths), ctx.num_outputs)
    if left_over:
        raise opcore.OperatorError(
            f"{len(lengths)} lengths cannot be shared among {ctx.num_outputs} outputs"
        )
    if (lengths < 0).any():
        raise opcore.OperatorError("a length is negative")
    sizes = lengths.reshape(ctx.num_outputs, each).sum(1).tolist()
    if use_scaling_lengths and (total := sum(sizes)):
        sizes = [size * (x.shape[axis] // total) for size in sizes]
    return split_along(x, axis, sizes)
