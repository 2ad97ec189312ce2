"""Finding where the largest or smallest values are."""

from typing import Any

import numpy as np

import opcore
from opcore_numpy.kit import INDICES, Array, canonical_axis, namespace, require_dtype
from opcore_onnx._common import AnyKernel, kernel, scalar, widened
from opcore_onnx._elementwise import NUMBERS, require_kind


def _index_of(name: str, adjective: str) -> AnyKernel:
    summary = f"The index of the {adjective} value along an axis: the first of a tie, or the last."

    @kernel(name, 1, portable=True, doc=summary)
    def find(
        x: Array, *, axis: int = 0, keepdims: bool = True, select_last_index: bool = False
    ) -> Array:
        require_kind(NUMBERS, x)
        if not x.ndim:
            # ONNX Runtime takes it as a vector of one value, as torch does.
            x, keepdims = x[None], False
        xp, axis = namespace(x), canonical_axis(axis, x.ndim)
        if not x.shape[axis]:
            raise opcore.OperatorError(f"axis {axis} is empty, so it has no {adjective} value")
        values = widened(xp.flip(x, axis=axis) if select_last_index else x)
        index = getattr(xp, name.lower())(values, axis=axis, keepdims=keepdims)
        return x.shape[axis] - 1 - index if select_last_index else index

    return find


def _order(xp: Any, rows: Array, largest: bool) -> Array:
    """The indices that sort each row. Of a tie, the lower comes first in either direction."""
    if not largest:
        return xp.argsort(rows, axis=-1, stable=True)
    # Negating would fail for unsigned integers, and for the lowest signed one.
    backward = xp.argsort(xp.flip(rows, axis=-1), axis=-1, stable=True)
    return rows.shape[-1] - 1 - xp.flip(backward, axis=-1)


def _leaders(xp: Any, rows: Array, k: int, largest: bool) -> Array:
    """The first k of `_order`, if possible without sorting the rest."""
    size = rows.shape[-1]
    if xp is np and 0 < 4 * k <= size:
        place = size - k if largest else k - 1
        cut = np.partition(rows, place)[..., place, None]
        # Written so, a NaN counts as the largest value, as it does in a sort.
        chosen = ~(rows < cut) if largest else rows <= cut
        # A tie or a NaN at the cut leaves another number of them.
        if (np.count_nonzero(chosen, axis=-1) == k).all():
            indices = (np.flatnonzero(chosen) % size).reshape(*rows.shape[:-1], k)
            order = _order(np, np.take_along_axis(rows, indices, -1), largest)
            return np.take_along_axis(indices, order, -1)
    return _order(xp, rows, largest)[..., :k]


def _top(x: Array, k: int, axis: int, largest: bool) -> tuple[Array, Array]:
    require_kind(NUMBERS, x)
    xp, axis = namespace(x), canonical_axis(axis, x.ndim)
    if not 0 <= k <= x.shape[axis]:
        raise opcore.OperatorError(f"k must be from 0 to {x.shape[axis]}, the axis's size, not {k}")
    indices = _leaders(xp, widened(x).swapaxes(axis, -1), k, largest).swapaxes(axis, -1)
    return xp.take_along_axis(x, indices, axis=axis), indices


@kernel("TopK", 1, portable=True)
def top_k_1(x: Array, *, k: int, axis: int = -1) -> tuple[Array, Array]:
    """The `k` largest values along an axis, and their indices. Ties go to the lower index."""
    return _top(x, k, axis, largest=True)


@kernel("TopK", 10, portable=True, host_inputs=(1,), sized_by=(1,))
def top_k(
    x: Array, k: Array, *, axis: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Array, Array]:
    """The k largest or smallest values along an axis, always sorted, and their indices."""
    require_dtype(INDICES, k)
    return _top(x, scalar("k", k), axis, largest)


KERNELS = [_index_of("ArgMax", "largest"), _index_of("ArgMin", "smallest"), top_k_1, top_k]
