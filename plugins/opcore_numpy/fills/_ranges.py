"""Fills that count."""

import math

import numpy as np

import opcore
from opcore_numpy.fills._base import Fill, fill, only_value
from opcore_numpy.kit import FLOATS, INDICES, Array, kernel, require_dtype


@fill("RangeFill", thread_safe=True)
class RangeFill(Fill):
    """A float32 tensor that counts from 0 in row-major order."""

    def __call__(self, like: Array | None = None) -> Array:
        shape = self._shape(like)
        return np.arange(math.prod(shape)).astype(np.float32).reshape(shape)


@kernel("Range", sized_by=(0, 1, 2), gradient=opcore.no_gradient)
def range_(first: Array, stop: Array | None = None, step: Array | None = None) -> Array:
    """Evenly spaced values, from the inputs (stop), (start, stop) or (start, stop, step)."""
    given = [x for x in (first, stop, step) if x is not None]
    require_dtype(FLOATS + INDICES, *given)
    numbers = [only_value("each input", x) for x in given]
    start, end, stride = (0, *numbers, 1) if stop is None else (*numbers, 1)[:3]
    if stride == 0 or not all(map(math.isfinite, numbers)):
        raise opcore.OperatorError(f"it cannot count from {start} to {end} in steps of {stride}")
    if first.dtype.kind == "i":
        count = len(range(start, end, stride))
    else:
        # In the inputs' own precision, so that 0 to 0.3 by 0.1 stays three values in float32.
        start, end, stride = np.array([start, end, stride], first.dtype)
        count = math.ceil((end - start) / stride)
    return np.arange(max(count, 0)).astype(first.dtype, copy=False) * stride + start


@kernel("LengthsRangeFill", sized_by=(0,), gradient=opcore.no_gradient)
def lengths_range_fill(lengths: Array) -> Array:
    """The ranges 0, 1, ... length - 1 for each of the lengths, end to end."""
    require_dtype(INDICES, lengths)
    if lengths.ndim != 1 or lengths.min(initial=0) < 0:
        raise opcore.OperatorError("the lengths must be a vector without negative values")
    starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
    return (np.arange(len(starts)) - starts).astype(np.int32)
