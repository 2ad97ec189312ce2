"""The arithmetic of segment reductions: three ways to name segments, and what is done to each."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

import opcore
from opcore_numpy._rows import (
    as_matrix,
    per_row,
    require_lengths,
    require_naturals,
    require_rows,
    row_count,
    runs_by_length,
    starts_of,
    take_rows,
)
from opcore_numpy.kit import FLOATS, Array, dtype_name, namespace, require_dtype, require_shape

Reducer = Literal["Sum", "Mean", "WeightedSum", "Max"]
# `reduceat` walks down each column in turn, which is quick for narrow rows or within the cache.
_NARROW_ROW = 16
_CACHED_VALUES = 1 << 19


class Segments(NamedTuple):
    """How many rows each segment has, and each row's segment unless they follow one another."""

    lengths: Array
    ids: Array | None = None


# Checks the input that names the segments, given the number of rows or of segments if known.
Grouping = Callable[[Array, int | None, int | None], Segments]


def by_lengths(lengths: Array, rows: int | None, count: int | None) -> Segments:
    if rows is None:
        require_naturals("the lengths", lengths, 2**31)
    else:
        require_lengths(lengths, rows)
    return Segments(lengths)


def by_unsorted_ids(ids: Array, rows: int | None, count: int | None) -> Segments:
    require_naturals("the segment ids", ids, count)
    if rows is not None:
        require_shape("the segment ids", ids, (rows,))
    return Segments(namespace(ids).bincount(ids, minlength=count or 0), ids)


def by_sorted_ids(ids: Array, rows: int | None, count: int | None) -> Segments:
    require_naturals("the segment ids", ids)
    rises = ids[1:] - ids[:-1]
    if ids[:1].any() or ((rises < 0) | (rises > 1)).any():
        raise opcore.OperatorError("the segment ids must start at 0 and rise without gaps")
    return Segments(by_unsorted_ids(ids, rows, None).lengths)


def reduce(
    reducer: Reducer,
    grouping: Grouping,
    data: Array,
    segments: Array,
    weights: Array | None = None,
    indices: Array | None = None,
    num_segments: int = -1,
) -> Array:
    """One row for each segment of `data`, or of `data[indices]`. An empty segment gives zeros."""
    require_dtype(FLOATS, data)
    xp, table = namespace(data), as_matrix("the data", data)
    if indices is not None:
        require_naturals("the indices", indices, table.shape[0])
    rows = (table if indices is None else indices).shape[0]
    lengths, ids = grouping(segments, rows, None if num_segments == -1 else num_segments)
    # Half precision is a way to store tables; sums of their rows are made and kept in single.
    dtype = xp.float32 if dtype_name(data) == "float16" else data.dtype
    if weights is not None:
        require_dtype(("float64" if dtype == xp.float64 else "float32",), weights)
        require_shape("the weights", weights, (rows,))
    if ids is not None:
        order = xp.argsort(ids, stable=True)
        indices = order if indices is None else indices[order]
        weights = None if weights is None else weights[order]
    result = _reduce_runs(_Terms(table, indices, weights, dtype), lengths, rows, reducer == "Max")
    if reducer == "Mean":
        result /= _divisors(lengths, result)
    return result if data.ndim == 2 else result.reshape(lengths.shape[0], *data.shape[1:])


def spread(
    reducer: Reducer,
    grouping: Grouping,
    dy: Array,
    segments: Array,
    weights: Array | None = None,
    num_segments: int = -1,
) -> Array:
    """The gradient of a sum or a mean: for each row that was reduced, its segment's share."""
    require_dtype(FLOATS, dy)
    count = row_count("the gradient", dy) if num_segments == -1 else num_segments
    lengths, ids = grouping(segments, None, count)
    require_rows("the gradient", dy, lengths.shape[0])
    if reducer == "Mean":
        dy = dy / _divisors(lengths, dy)
    rows = namespace(dy).repeat(dy, lengths, axis=0) if ids is None else take_rows(dy, ids)
    if weights is not None:
        require_dtype(None, dy, weights)
        require_shape("the weights", weights, (rows.shape[0],))
        rows *= per_row(weights, rows)
    return rows


class _Terms(NamedTuple):
    """The rows to reduce, made only as they are needed."""

    table: Array
    indices: Array | None
    weights: Array | None
    dtype: object

    def at(self, positions: Array | slice) -> Array:
        if self.indices is None:
            rows = self.table[positions]
        else:
            rows = take_rows(self.table, self.indices[positions])
        if rows.dtype != self.dtype:
            rows = namespace(rows).astype(rows, self.dtype)
        return rows if self.weights is None else rows * self.weights[positions][..., None]


def _reduce_runs(terms: _Terms, lengths: Array, rows: int, is_max: bool) -> Array:
    xp, device = namespace(lengths), terms.table.device
    count, width = lengths.shape[0], terms.table.shape[1]
    fold = xp.max if is_max else xp.sum
    if rows and int(lengths.max()) * count == rows:
        # With the runs down the first axis, each addition spans the whole result.
        return fold(terms.at(xp.arange(rows, device=device).reshape(count, -1).T), axis=0)
    result = xp.zeros((count, width), dtype=terms.dtype, device=device)
    if xp is np and (width <= _NARROW_ROW or rows * width <= _CACHED_VALUES):
        filled = lengths > 0
        ufunc = np.maximum if is_max else np.add
        result[filled] = ufunc.reduceat(terms.at(slice(None)), starts_of(lengths)[filled])
    else:
        for runs, positions in runs_by_length(lengths):
            result[runs] = fold(terms.at(positions), axis=0)
    return result


def _divisors(lengths: Array, like: Array) -> Array:
    return per_row(namespace(like).astype(lengths + (lengths == 0), like.dtype), like)
