"""Encodings of raw features."""

from collections.abc import Sequence

import numpy as np

import opcore
from opcore_numpy.indexing._checks import (
    require_lengths,
    require_rank,
    single_integer,
)
from opcore_numpy.kit import FLOATS, INDICES, Array, kernel, require_dtype, require_shape
from opcore_numpy.kit.indexing import require_indices

# Box-Cox raises smaller values to this, so that their logarithm exists.
_BOX_COX_FLOOR = 1e-6


@kernel("OneHot", sized_by=(1,), gradient=opcore.no_gradient)
def one_hot(indices: Array, size: Array) -> Array:
    """A float32 row for each index, with 1 at that index and 0 elsewhere."""
    width = single_integer("the size", size)
    require_rank("the indices", indices, 1)
    require_indices(indices, width)
    rows = np.zeros((len(indices), width), np.float32)
    rows[np.arange(len(indices)), indices] = 1
    return rows


@kernel("BatchOneHot", gradient=opcore.no_gradient)
def batch_one_hot(data: Array, lengths: Array, values: Array) -> Array:
    """Compare each column with its own run of values, giving 1 where they are equal."""
    require_dtype(INDICES, data, values)
    require_rank("the data", data, 2)
    require_shape("the lengths", lengths, data.shape[1:])
    require_lengths(lengths, values.size)
    return (data.repeat(lengths, 1) == values.reshape(-1)).astype(data.dtype)


@kernel("Bucketize", elementwise=True, thread_safe=True)
class Bucketize:
    """For each value, the number of boundaries below it."""

    def __init__(self, *, boundaries: Sequence[float] = ()) -> None:
        self._boundaries = np.array(boundaries, np.float32)
        if not (self._boundaries[:-1] <= self._boundaries[1:]).all():
            raise opcore.OperatorError("the boundaries must be in rising order")

    def __call__(self, x: Array) -> Array:
        require_dtype(FLOATS, x)
        return np.where(np.isnan(x), 0, self._boundaries.searchsorted(x)).astype(np.int32)


def _keys(features: Array, values: Array) -> Array:
    """Complex numbers sort by their real part first, so one search serves all features."""
    keys = np.empty(values.shape, np.complex128)
    keys.real, keys.imag = features, values
    return keys


@kernel("Percentile", gradient=opcore.no_gradient)
def percentile(x: Array, pairs: Array, lengths: Array) -> Array:
    """Interpolate each column in its own rising run of (value, percentile) pairs.

    Values below a run give 0, and values above it 1.
    """
    require_dtype(FLOATS, x, pairs)
    require_rank("the data", x, 2)
    require_shape("the pairs", pairs, (*pairs.shape[:1], 2))
    require_shape("the lengths", lengths, x.shape[1:])
    require_lengths(lengths, len(pairs))
    values, ranks = pairs.T
    features = np.arange(len(lengths))
    knots = _keys(features.repeat(lengths), values)
    if not lengths.all() or not (knots[:-1] <= knots[1:]).all():
        raise opcore.OperatorError("each column needs one pair or more, in rising order of value")
    last = lengths.cumsum() - 1
    first = last - lengths + 1
    above = np.minimum(knots.searchsorted(_keys(features, x)), last)
    below = np.maximum(above - 1, first)
    exact = x == values[above]
    share = (x - values[below]) / np.where(above == below, 1, values[above] - values[below])
    between = ranks[below] + share * (ranks[above] - ranks[below])
    cases = [x < values[first], x > values[last], exact]
    return np.select(cases, [x.dtype.type(0), x.dtype.type(1), ranks[above]], between)


@kernel("BatchBoxCox", inplace={0: 0})
def batch_box_cox(
    x: Array, power: Array, shift: Array, *, naive: bool = False, min_block_size: int = 0
) -> Array:
    """((x + shift) ** power - 1) / power by column, or log(x + shift) where the power is 0.

    The arguments chose among Caffe2's ways to compute this, and change nothing.
    """
    require_dtype(FLOATS, x, power, shift)
    columns = x.shape[1:]
    if x.ndim == 0 or (x.size and not power.size == shift.size == x[0].size):
        raise opcore.OperatorError("there must be a power and a shift for each column of the data")
    if not x.size:
        return x
    power = power.reshape(columns)
    logarithm = np.log(np.maximum(x + shift.reshape(columns), _BOX_COX_FLOOR), dtype=np.float64)
    # Unlike a power less one, expm1 keeps its precision as the power nears 0.
    powered = np.expm1(power * logarithm) / np.where(power == 0, 1, power)
    return np.where(power == 0, logarithm, powered).astype(x.dtype, copy=False)
