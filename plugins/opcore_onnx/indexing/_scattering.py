"""Copies of a tensor in which the values at some indices are replaced or combined with others."""

from typing import Any, Literal

import numpy as np

import opcore
from opcore_numpy.kit import (
    INDICES,
    Array,
    canonical_axis,
    dtype_kind,
    dtype_name,
    namespace,
    require_dtype,
    require_shape,
)
from opcore_onnx._arranging import in_one_place
from opcore_onnx._common import kernel, narrowed, widened
from opcore_onnx.indexing._places import element_places, tuple_places

Reduction = Literal["none", "add", "mul", "max", "min", "mean"]
_UFUNCS: dict[str, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
}
# The kinds of dtype that each reduction takes.
_KINDS = {"add": "fiubc", "mul": "fiubc", "max": "fiub", "min": "fiub", "mean": "fiu"}


@kernel("Scatter", 9)
def scatter(data: Array, indices: Array, updates: Array, *, axis: int = 0) -> Array:
    """The earlier name of ScatterElements."""
    return scatter_elements(data, indices, updates, axis=axis)


@kernel("ScatterElements", 11)
def scatter_elements(
    data: Array, indices: Array, updates: Array, *, axis: int = 0, reduction: Reduction = "none"
) -> Array:
    """Put each update at its own place on all axes but one, where it goes to its index."""
    require_shape("the updates", updates, indices.shape)
    return _scattered(data, element_places(data, indices, axis), updates, reduction)


@kernel("ScatterND", 11)
def scatter_nd(
    data: Array, indices: Array, updates: Array, *, reduction: Reduction = "none"
) -> Array:
    """Put slices at the coordinates in the last axis of the indices."""
    places = tuple_places(data, indices)
    require_shape("the updates", updates, indices.shape[:-1] + data.shape[indices.shape[-1] :])
    return _scattered(data[None], places, updates[None], reduction)[0]


def _scattered(data: Array, places: tuple[Any, ...], updates: Array, reduction: str) -> Array:
    require_dtype(None, data, updates)
    if reduction == "none":
        y = data.copy()
        y[places] = updates
        return y
    if dtype_kind(data.dtype) not in _KINDS[reduction]:
        raise opcore.OperatorError(f"the reduction {reduction!r} cannot take {dtype_name(data)}")
    # NumPy's `at` has a fast loop only for vectors.
    flat = np.arange(data.size).reshape(data.shape)[places].reshape(-1)
    if reduction == "mean":
        return _means(data, flat, updates.reshape(-1))
    y = widened(data).flatten()
    _UFUNCS[reduction].at(y, flat, widened(updates).reshape(-1))
    return narrowed(y, data).reshape(data.shape)


def _means(data: Array, flat: Array, updates: Array) -> Array:
    """A mean always fits the dtype, so no sum on the way to it may overflow."""
    touched, groups, counts = np.unique(flat, return_inverse=True, return_counts=True)
    y, counts = data.flatten(), counts + 1
    if dtype_kind(data.dtype) == "f":
        # A power of two scales exactly. Only float64 has no wider type to add in.
        scale = np.ones(len(touched))
        if data.dtype == np.float64:
            peaks = np.abs(y[touched])
            np.maximum.at(peaks, groups, np.abs(updates))
            scale[peaks > 2.0**900] = 2.0**-64
        sums = y[touched].astype(np.float64) * scale
        np.add.at(sums, groups, updates.astype(np.float64) * scale[groups])
        y[touched] = sums / counts / scale
    else:
        sums = y[touched].astype(object)
        np.add.at(sums, groups, updates.astype(object))
        y[touched] = sums // counts.astype(object)
    return y.reshape(data.shape)


@kernel("TensorScatter", 24, portable=True, host_inputs=(2,))
def tensor_scatter(
    cache: Array,
    update: Array,
    write_indices: Array | None = None,
    *,
    axis: int = -2,
    mode: Literal["linear", "circular"] = "linear",
) -> Array:
    """A cache with new steps written along `axis`, from a position for each item of the batch."""
    cache, update = in_one_place(cache, update)
    require_dtype(None, cache, update)
    axis = canonical_axis(axis, cache.ndim)
    if axis == 0 or update.ndim != cache.ndim:
        raise opcore.OperatorError("the cache and the update need one rank, and `axis` cannot be 0")
    batch, room, steps = len(cache), cache.shape[axis], update.shape[axis]
    expected = (*cache.shape[:axis], min(steps, room), *cache.shape[axis + 1 :])
    require_shape("the update", update, expected)
    starts = np.zeros(batch, np.int64)
    if write_indices is not None:
        require_dtype(INDICES, write_indices)
        require_shape("the write indices", write_indices, (batch,))
        starts[:] = write_indices.tolist()
    if mode == "linear" and ((starts < 0) | (starts > room - steps)).any():
        raise opcore.OperatorError(f"{steps} steps from {starts.tolist()} do not fit in {room}")
    xp, period = namespace(cache), max(room, 1)
    places = (starts[:, None] % period + np.arange(steps)) % period
    y = xp.asarray(cache, copy=True)
    xp.moveaxis(y, axis, 1)[np.arange(batch)[:, None], places] = xp.moveaxis(update, axis, 1)
    return y
