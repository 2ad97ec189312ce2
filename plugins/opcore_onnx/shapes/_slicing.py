"""Keeping a box or a triangle of a tensor."""

from collections.abc import Sequence

import numpy as np

import opcore
from opcore_numpy.kit import Array, namespace
from opcore_onnx._arranging import distinct_axes, filled
from opcore_onnx._common import integers, kernel

_WHOLE = slice(None)


@kernel("Slice", 1, portable=True, inputs_anywhere=(0,))
def slice_1(
    x: Array, *, starts: Sequence[int], ends: Sequence[int], axes: Sequence[int] = ()
) -> Array:
    """Keep the values from `starts` to before `ends` on the listed axes, or on the first ones."""
    return _sliced(x, starts, ends, axes, ())


@kernel(
    "Slice",
    10,
    portable=True,
    inputs_anywhere=(0,),
    host_inputs=(1, 2, 3, 4),
    sized_by=(1, 2, 3, 4),
)
def slice_(
    x: Array, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None
) -> Array:
    """Keep the values from `starts` to before `ends`, in steps that may be negative."""
    return _sliced(
        x,
        integers("the starts", starts),
        integers("the ends", ends),
        () if axes is None else integers("the axes", axes),
        () if steps is None else integers("the steps", steps),
    )


def _sliced(
    x: Array, starts: Sequence[int], ends: Sequence[int], axes: Sequence[int], steps: Sequence[int]
) -> Array:
    count = len(starts)
    axes, steps = distinct_axes(axes or range(count), x.ndim), steps or [1] * count
    if not count == len(ends) == len(axes) == len(steps):
        raise opcore.OperatorError("the starts, ends, axes and steps differ in length")
    box = [_WHOLE] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        size = x.shape[axis]
        if step < 0:
            # From before the first value Python would give nothing, and ONNX gives that value.
            start = max(start, -size)
        if type(x) is not np.ndarray:
            # torch has no negative steps, and warns of the extreme bounds that exporters write.
            if step < 0:
                x, start, end, step = namespace(x).flip(x, axis=axis), ~start, ~end, -step
            start, end, step = slice(start, end, min(step, size + 1)).indices(size)
        box[axis] = slice(start, end, step)
    return x[(*box, ...)]


@kernel("Trilu", 14, portable=True, host_inputs=(1,))
def trilu(x: Array, k: Array | None = None, *, upper: bool = True) -> Array:
    """Zero what lies below diagonal `k` of each matrix, or with `upper=0` what lies above it."""
    if x.ndim < 2:
        raise opcore.OperatorError("the input needs two or more dimensions")
    diagonals = [0] if k is None else integers("k", k)
    if len(diagonals) != 1:
        raise opcore.OperatorError(f"k must be one number, not {diagonals}")
    xp = namespace(x)
    rows, columns = (xp.arange(size, device=x.device) for size in x.shape[-2:])
    edges = rows[:, None] + min(max(diagonals[0], -len(rows)), len(columns))
    return xp.where(columns >= edges if upper else columns <= edges, x, filled(x, ()))
