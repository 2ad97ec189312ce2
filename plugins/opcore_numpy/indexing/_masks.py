"""Keeping, merging and blanking values by masks."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

import opcore
from opcore_numpy.indexing._checks import require_integers, require_lengths, require_rank
from opcore_numpy.kit import (
    FLOATS,
    Array,
    canonical_axis,
    dtype_name,
    kernel,
    require_dtype,
    require_shape,
)

_TRIANGLES = {
    "upper": np.greater,
    "lower": np.less,
    "upperdiag": np.greater_equal,
    "lowerdiag": np.less_equal,
}


def _require_mask(mask: Array) -> None:
    if mask.dtype != bool or mask.ndim != 1:
        raise opcore.OperatorError(
            f"a mask must be a vector of bool, not {dtype_name(mask)}{list(mask.shape)}"
        )


@kernel(
    "BooleanMask", outputs=(1, 2), sized_by=(1,), gradient="BooleanMaskGradient(x1, dy0) -> dx0"
)
def boolean_mask(data: Array, mask: Array) -> tuple[Array, Array]:
    """The rows where the mask is true, and their indices."""
    _require_mask(mask)
    if data.shape[:1] != mask.shape:
        raise opcore.OperatorError("the mask must have a value for each row of the data")
    kept = np.flatnonzero(mask)
    return data.take(kept, 0), kept.astype(np.int64, copy=False)


@kernel("BooleanMaskGradient")
def boolean_mask_gradient(mask: Array, dy: Array) -> Array:
    """The gradient of BooleanMask's data."""
    _require_mask(mask)
    require_shape("the gradient", dy, (int(np.count_nonzero(mask)), *dy.shape[1:]))
    dx = np.zeros((len(mask), *dy.shape[1:]), dy.dtype)
    dx[mask] = dy
    return dx


@kernel("BooleanUnmask", gradient=opcore.no_gradient)
def boolean_unmask(mask: Array, values: Array, *more: Array) -> Array:
    """Merge pairs of a mask and its values; each place is filled by the first mask true there."""
    if len(more) % 2:
        raise opcore.OperatorError("the inputs must be pairs of a mask and its values")
    require_dtype(None, values, *more[1::2])
    merged, unfilled = np.empty(mask.size, values.dtype), np.ones(mask.size, bool)
    pairs = zip((mask, *more[::2]), (values, *more[1::2]), strict=True)
    for number, (selected, part) in enumerate(pairs):
        _require_mask(selected)
        require_shape(f"mask {number}", selected, mask.shape)
        places = np.flatnonzero(selected & unfilled)
        require_shape(f"the values of mask {number}", part, places.shape)
        merged[places], unfilled[places] = part, False
    if unfilled.any():
        raise opcore.OperatorError(f"no mask is true at position {unfilled.argmax()}")
    return merged


def _sequence_mask_rule(g: opcore.Backward) -> None:
    arguments = g.arguments | {"grad": 1}
    g.add("SequenceMask", [g.dy(0), *g.x[1:]], [g.dx(0)], inherit_arguments=False, **arguments)


@kernel("SequenceMask", gradient=_sequence_mask_rule)
def sequence_mask(
    x: Array,
    positions: Array | None = None,
    *,
    mode: Literal["sequence", "window", "upper", "lower", "upperdiag", "lowerdiag"],
    axis: int = 1,
    fill_val: float = -math.inf,
    grad: bool = False,
    radius: int = 10,
    batch: int | None = None,
    repeat_from_axis: int | None = None,
) -> Array:
    """Blank a triangle, the end of each row, or all but a window of each row.

    The input is seen as matrices: the dimensions up to and including `batch` count them, and those
    from `axis` on are their columns. `positions` holds each row's length or its window's centre.
    The dimensions from `repeat_from_axis` on are blanked alike. With `grad`, the filling is 0.
    """
    require_dtype(FLOATS, x)
    axis = canonical_axis(axis, x.ndim)
    first = 0 if batch is None else canonical_axis(batch, x.ndim) + 1
    last = x.ndim if repeat_from_axis is None else canonical_axis(repeat_from_axis, x.ndim)
    if not first <= axis <= last:
        raise opcore.OperatorError("axis must be after batch, and not after repeat_from_axis")
    rows, columns = math.prod(x.shape[first:axis]), np.arange(math.prod(x.shape[axis:last]))
    if mode in _TRIANGLES:
        blank = _TRIANGLES[mode](columns, np.arange(rows)[:, None])
    else:
        if positions is None or positions.size < rows:
            raise opcore.OperatorError(f"mode {mode!r} needs a second input of {rows} integers")
        require_integers("the second input", positions)
        offsets = columns - positions.reshape(-1, 1)[:rows]
        blank = offsets >= 0 if mode == "sequence" else np.abs(offsets) > radius
    blank = blank.reshape(x.shape[first:last] + (1,) * (x.ndim - last))
    return np.where(blank, x.dtype.type(0 if grad else fill_val), x)


class _Columns:
    """Finds the place of each id in a table with a row an example and a column a wanted id."""

    def __init__(self, mask: Sequence[int]) -> None:
        self._ids, self._columns = np.unique(np.array(mask, np.int64), return_index=True)
        if not mask or len(self._ids) < len(mask) or self._ids[0] < 0:
            raise opcore.OperatorError("mask must list ids that are distinct and not negative")

    def locate(self, ids: Array, lengths: Array | None) -> tuple[Array, Array]:
        """The position of the last id that falls in each cell, or -1; and the row of each id."""
        require_integers("the ids", ids)
        require_rank("the ids", ids, 1)
        counts = np.array([len(ids)]) if lengths is None else lengths
        require_lengths(counts, len(ids), exact=False)
        rows = np.repeat(np.arange(len(counts)), counts)
        nearest = self._ids[:-1].searchsorted(ids[: len(rows)])
        found = np.flatnonzero(self._ids[nearest] == ids[: len(rows)])
        sources = np.full((len(counts), len(self._ids)), -1)
        sources[rows[found], self._columns[nearest[found]]] = found
        return sources[0] if lengths is None else sources, rows


@kernel(
    "SparseToDenseMask",
    pure=False,
    outputs=(1, 2),
    random=True,
    gradient="SparseToDenseMaskGradient(x0, dy0, x3) -> dx1",
)
class SparseToDenseMask:
    """A table of the values whose ids `mask` lists, with a default for those that are absent.

    `lengths` cuts the ids into examples. Negative ids are skipped, until the examples that had any
    number `max_skipped_indices` over all runs, which is an error.
    """

    def __init__(
        self,
        *,
        mask: Sequence[int],
        return_presence_mask: bool = False,
        max_skipped_indices: int = 50,
    ) -> None:
        self._columns = _Columns(mask)
        self._returns_presence = return_presence_mask
        self._limit, self._skipped = max_skipped_indices, 0

    def __call__(
        self, ids: Array, values: Array, default: Array, lengths: Array | None = None
    ) -> tuple[Array, Array | None]:
        sources, rows = self._columns.locate(ids, lengths)
        require_dtype(None, values, default)
        require_shape("the values", values, (len(ids), *default.shape))
        invalid = ((ids < 0) | (ids == np.iinfo(ids.dtype).max))[: len(rows)]
        if invalid.any():
            self._skipped += len(np.unique(rows[invalid]))
            if self._skipped >= self._limit:
                raise opcore.OperatorError(
                    f"{self._skipped} examples have had invalid ids, such as "
                    f"{ids[invalid.argmax()]}; max_skipped_indices is {self._limit}"
                )
        present = sources >= 0
        table = np.broadcast_to(default, sources.shape + default.shape).copy()
        table[present] = values[sources[present]]
        return table, present if self._returns_presence else None


@kernel("SparseToDenseMaskGradient", thread_safe=True)
class SparseToDenseMaskGradient:
    """The gradient of SparseToDenseMask's values."""

    def __init__(self, *, mask: Sequence[int]) -> None:
        self._columns = _Columns(mask)

    def __call__(self, ids: Array, dy: Array, lengths: Array | None = None) -> Array:
        sources, _ = self._columns.locate(ids, lengths)
        item_shape = dy.shape[sources.ndim :]
        require_shape("the gradient", dy, sources.shape + item_shape)
        present = sources >= 0
        dx = np.zeros((len(ids), *item_shape), dy.dtype)
        dx[sources[present]] = dy[present]
        return dx
