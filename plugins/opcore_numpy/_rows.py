"""Reading, grouping and writing the rows of a table, for NumPy arrays and torch tensors alike.

Work on runs of rows is batched by the length of the run. N rows have fewer than sqrt(2 N) different
lengths, which bounds the Python loops, and nothing needs atomic adds, so results repeat exactly.
"""

import math
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

import opcore
from opcore_numpy.kit import INDICES, Array, dtype_name, namespace


def only_value(what: str, x: Array) -> float:
    if math.prod(x.shape) != 1:
        raise opcore.OperatorError(f"{what} must be one value, not of shape {list(x.shape)}")
    value: float = x.item()
    return value


def row_count(what: str, x: Array) -> int:
    if x.ndim == 0:
        raise opcore.OperatorError(f"{what} must have at least one dimension")
    return int(x.shape[0])


def require_rows(what: str, x: Array, count: int) -> None:
    if row_count(what, x) != count:
        raise opcore.OperatorError(f"{what} must have {count} rows, not {x.shape[0]}")


def require_naturals(what: str, x: Array, below: int | None = None) -> None:
    """`x` is a vector of integers from 0 up to, and without, `below`."""
    if dtype_name(x) not in INDICES:
        raise opcore.OperatorError(f"{what} must be int32 or int64, not {dtype_name(x)}")
    if x.ndim != 1:
        raise opcore.OperatorError(f"{what} must have one dimension, not {x.ndim}")
    if not x.shape[0]:
        return
    if x.min() < 0:
        raise opcore.OperatorError(f"{what} must not be negative, and one is {int(x.min())}")
    if below is not None and int(x.max()) >= below:
        raise opcore.OperatorError(f"{what} must be below {below}, and one is {int(x.max())}")


def require_lengths(lengths: Array, rows: int) -> None:
    # The bound on each keeps the sum from wrapping round.
    require_naturals("the lengths", lengths, 2**31)
    if (total := int(lengths.sum())) != rows:
        raise opcore.OperatorError(f"the lengths add up to {total}, but there are {rows} rows")


def as_matrix(what: str, x: Array) -> Array:
    """A view of `x` with each row flattened."""
    return x.reshape(row_count(what, x), math.prod(x.shape[1:]))


def per_row(values: Array, like: Array) -> Array:
    """`values`, shaped to broadcast over the rows of `like`."""
    return values.reshape(*values.shape, *[1] * (like.ndim - values.ndim))


def take_rows(table: Array, indices: Array) -> Array:
    return table.take(indices, axis=0) if type(table) is np.ndarray else table[indices]


def put_rows(table: Array, indices: Array, rows: Array) -> None:
    """Store `rows`, of the table's dtype. On NumPy the last of a repeated index wins."""
    if type(table) is np.ndarray and table.ndim == 2 and rows.size and table.dtype != object:
        # Seen as one item, a row is copied whole, in half the time of an indexed assignment.
        item = np.dtype((np.void, table.shape[1] * table.itemsize))
        table.view(item).put(indices, np.ascontiguousarray(rows).view(item))
    else:
        table[indices] = rows


def starts_of(lengths: Array) -> Array:
    return namespace(lengths).cumulative_sum(lengths) - lengths


def runs_by_length(lengths: Array) -> Iterator[tuple[Array, Array]]:
    """For each length but 0, the numbers of the runs that have it, and their rows' positions.

    With lengths [2, 1, 2] that is ([1], [[2]]) and ([0, 2], [[0, 3], [1, 4]]): a column is a run.
    """
    xp = namespace(lengths)
    starts, order = starts_of(lengths), xp.argsort(lengths, stable=True)
    values, counts = _equal_neighbours(lengths[order])
    counts = counts.tolist()
    for length, count, end in zip(values.tolist(), counts, accumulate(counts), strict=True):
        if length:
            runs = order[end - count : end]
            yield runs, starts[runs] + xp.arange(length, device=lengths.device)[:, None]


def group_indices(indices: Array) -> tuple[Array, Array, Array]:
    """The distinct indices, how often each occurs, and the stable order that sorts them all."""
    order = namespace(indices).argsort(indices, stable=True)
    return *_equal_neighbours(indices[order]), order


def occurrences(indices: Array) -> Iterator[tuple[Array, Array]]:
    """Distinct indices that occur equally often, and in a column for each, where it occurs."""
    distinct, counts, order = group_indices(indices)
    for runs, positions in runs_by_length(counts):
        yield distinct[runs], order[positions]


def _equal_neighbours(values: Array) -> tuple[Array, Array]:
    xp = namespace(values)
    is_edge = xp.ones(values.shape[0] + 1, dtype=xp.bool, device=values.device)
    is_edge[1:-1] = values[1:] != values[:-1]
    (edges,) = xp.nonzero(is_edge)
    return values[edges[:-1]], edges[1:] - edges[:-1]
