"""Operators that sort."""

import numpy as np

import opcore
from opcore_numpy.indexing._checks import require_rank, single_integer
from opcore_numpy.kit import (
    FLOATS,
    INDICES,
    Arguments,
    Array,
    Types,
    canonical_axis,
    kernel,
    require_dtype,
    require_shape,
)
from opcore_numpy.kit.indexing import require_indices


def _largest(rows: Array, k: int) -> Array:
    """Indices along the last axis, by falling value and then by rising index."""
    if 4 * k <= rows.shape[-1]:
        kept = rows >= np.partition(rows, -k)[..., -k, None]
        # Unless there is a tie at the cut, only the survivors need sorting.
        if (kept.sum(-1) == k).all():
            indices = kept.nonzero()[-1].reshape(*rows.shape[:-1], k)
            order = np.argsort(-np.take_along_axis(rows, indices, -1), stable=True)
            return np.take_along_axis(indices, order, -1)
    return np.argsort(-rows, stable=True)[..., :k]


@kernel("TopK", outputs=(2, 3), sized_by=(1,), gradient="TopKGradient(dy0, y1, x0) -> dx0")
def top_k(
    x: Array, count: Array | None = None, *, k: int = 0, axis: int = -1
) -> tuple[Array, Array, Array]:
    """The k largest values along an axis, their indices, and their indices in the flat input.

    A second input replaces `k`. Ties go to the lower index and NaN ranks last. Where the axis is
    shorter than k, the values end in 0 and the indices in -1.
    """
    require_dtype(FLOATS, x)
    k = k if count is None else single_integer("k", count)
    if k < 1:
        raise opcore.OperatorError(f"k must be 1 or more, not {k}")
    axis = canonical_axis(axis, x.ndim)
    indices = _largest(x.swapaxes(axis, -1), k).swapaxes(axis, -1).astype(np.int64)
    places = list(np.indices(indices.shape, sparse=True))
    places[axis] = indices
    flat = np.ravel_multi_index(places, x.shape) if x.size else indices
    values = x.reshape(-1)[flat]
    if k > x.shape[axis]:
        widths = [(0, k - x.shape[axis] if each == axis else 0) for each in range(x.ndim)]
        values = np.pad(values, widths)
        indices, flat = (np.pad(each, widths, constant_values=-1) for each in (indices, flat))
    return values, indices, flat.reshape(-1).astype(np.int64)


@kernel("TopKGradient")
def top_k_gradient(dy: Array, indices: Array, x: Array, *, k: int = 0, axis: int = -1) -> Array:
    """The gradient of TopK's input."""
    axis = canonical_axis(axis, x.ndim)
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    require_rank("the gradient", dy, x.ndim)
    require_shape("the gradient", dy, (*before, dy.shape[axis], *after))
    require_shape("the indices", indices, dy.shape)
    require_indices(indices, size, lowest=-1)
    # One more slice takes what the padding's index, -1, sends.
    dx = np.zeros((*before, size + 1, *after), dy.dtype)
    np.put_along_axis(dx, indices, dy, axis)
    return dx[(slice(None),) * axis + (slice(size),)]


def _unique_types(inputs: Types, arguments: Arguments) -> Types:
    return None, opcore.TensorType(inputs[0].shape, np.dtype(np.int32))


@kernel("Unique", outputs=(1, 2), sized_by=(0,), shape=_unique_types)
def unique(ids: Array) -> tuple[Array, Array]:
    """The distinct integers of a vector in rising order, and where each input is among them."""
    require_dtype(INDICES, ids)
    require_rank("the input", ids, 1)
    distinct, places = np.unique(ids, return_inverse=True)
    return distinct, places.astype(np.int32)
