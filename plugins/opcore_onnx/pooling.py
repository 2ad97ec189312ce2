"""Pooling over sliding windows, whole images and regions, and undoing a MaxPool."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import Array, dtype_kind, namespace, require_dtype, require_shape
from opcore_numpy.kit.windows import Axis, taps, window_maxima, window_sums
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._common import integers, kernel, narrowed, require_floats, widened
from opcore_onnx._windows import Window, WindowAttributes, place, place_transposed, spatial_sizes


class _PoolAttributes(WindowAttributes, total=False):
    ceil_mode: bool


def _place(x: Array, attributes: _PoolAttributes) -> list[tuple[int, Axis]]:
    """Each spatial dimension's position and windows."""
    window = Window(**attributes)
    axes = place(window, spatial_sizes(x.shape), tuple(window.kernel_shape))
    if any(max(axis.head, axis.tail) > (axis.kernel - 1) * axis.dilation for axis in axes):
        raise opcore.OperatorError("the padding must be smaller than the window")
    return list(enumerate(axes, 2))


def _gpu_pooling(x: Array, axes: Sequence[tuple[int, Axis]]) -> Any:
    """torch's own pooling, if it serves. Only a GPU's tensor makes this import torch."""
    if not getattr(x, "is_cuda", False):
        return None
    from opcore_torch.kit import gpu_pooling

    return gpu_pooling(x, axes)


def _box_sums(xp: Any, x: Array, axes: Sequence[tuple[int, Axis]]) -> Array:
    for dim, axis in axes:
        x = window_sums(xp, x, dim, axis)
    return x


@kernel("MaxPool", 1, portable=True, outputs=(1, 2))
def max_pool(
    x: Array, *, ctx: opcore.Context, storage_order: bool = False, **window: Unpack[_PoolAttributes]
) -> tuple[Array, ...]:
    """The largest value in each window, and where in the flattened input it first occurs."""
    xp, axes, y = namespace(x), _place(x, window), widened(x)
    if dtype_kind(x.dtype) not in "fiu":
        raise opcore.OperatorError(f"it takes floats or integers, not {x.dtype}")
    lowest = -math.inf if dtype_kind(x.dtype) == "f" else xp.iinfo(x.dtype).min
    if ctx.num_outputs == 1:
        if pooling := _gpu_pooling(y, axes):
            return (narrowed(pooling.maxima(y), x),)
        for dim, axis in axes:
            y = window_maxima(xp, y, dim, axis, lowest)
        return (narrowed(y, x),)
    count = math.prod(x.shape)
    places = xp.reshape(xp.arange(count, dtype=xp.int64, device=x.device), x.shape)
    for dim, axis in axes:
        values, y = y, window_maxima(xp, y, dim, axis, lowest)
        first = xp.full(y.shape, count, dtype=xp.int64, device=x.device)
        for windows, read in taps(dim, axis):
            is_maximum = (values[read] == y[windows]) | xp.isnan(values[read])
            found = xp.where(is_maximum, places[read], count)
            if axis.windows == 1:
                found = xp.min(xp.concat([found, first], axis=dim), axis=dim, keepdims=True)
            first[windows] = xp.minimum(first[windows], found)
        places = first
    indices = _column_major(places, x.shape[2:]) if storage_order else places
    # A dilated window may hold nothing but padding.
    return narrowed(y, x), xp.where(places == count, -1, indices)


def _column_major(places: Array, sizes: Sequence[int]) -> Array:
    """The same places, counted within each channel with the first dimension moving fastest."""
    within = 0
    for size in reversed(sizes):
        places, within = places // size, within * size + places % size
    return places * math.prod(sizes) + within


@kernel("AveragePool", 1, portable=True)
def average_pool(
    x: Array, *, count_include_pad: bool = False, **window: Unpack[_PoolAttributes]
) -> Array:
    """The mean of each window, in which padding counts only with `count_include_pad`."""
    require_floats(x)
    xp, axes = namespace(x), _place(x, window)
    overhangs = any(
        (a.windows - 1) * a.stride + a.kernel > a.head + a.size + a.tail for _, a in axes
    )
    if not (count_include_pad and overhangs) and (pooling := _gpu_pooling(x, axes)):
        return narrowed(pooling.means(widened(x), count_include_pad), x)
    y = _box_sums(xp, widened(x), axes)
    if count_include_pad:
        # What ceil_mode adds beyond the padding never counts.
        axes = [(dim, a._replace(size=a.head + a.size + a.tail, head=0)) for dim, a in axes]
    ones = xp.ones((1, 1, *(axis.size for _, axis in axes)), dtype=y.dtype, device=x.device)
    y /= _box_sums(xp, ones, axes)
    return narrowed(y, x)


def _powers(x: Array, p: float) -> Array:
    require_floats(x)
    if not p > 0:
        raise opcore.OperatorError(f"p must be positive, not {p:g}")
    return abs(widened(x)) ** p


@kernel("LpPool", 1, portable=True)
def lp_pool(x: Array, *, p: float = 2.0, **window: Unpack[_PoolAttributes]) -> Array:
    """The p-norm of each window."""
    return narrowed(_box_sums(namespace(x), _powers(x, p), _place(x, window)) ** (1 / p), x)


def _over_planes(reduce: Any, x: Array) -> Array:
    sizes = spatial_sizes(x.shape)
    planes = x.reshape((*x.shape[:2], math.prod(sizes)))
    return reduce(planes, axis=2).reshape((*x.shape[:2], *[1] * len(sizes)))


@kernel("GlobalAveragePool", 1, portable=True)
def global_average_pool(x: Array) -> Array:
    """The mean of each channel of each sample."""
    require_floats(x)
    return narrowed(_over_planes(namespace(x).sum, widened(x)) / math.prod(x.shape[2:]), x)


@kernel("GlobalMaxPool", 1, portable=True)
def global_max_pool(x: Array) -> Array:
    """The largest value in each channel of each sample."""
    require_floats(x)
    return narrowed(_over_planes(namespace(x).max, widened(x)), x)


@kernel("GlobalLpPool", 1, portable=True)
def global_lp_pool(x: Array, *, p: float = 2.0) -> Array:
    """The p-norm of each channel of each sample."""
    return narrowed(_over_planes(namespace(x).sum, _powers(x, p)) ** (1 / p), x)


@kernel("MaxUnpool", 9, sized_by=(2,))
def max_unpool(
    x: Array,
    indices: Array,
    output_shape: Array | None = None,
    *,
    kernel_shape: Sequence[int],
    strides: Sequence[int] = (),
    pads: Sequence[int] = (),
) -> Array:
    """Zeros, with each value put back at the place that MaxPool gave for it."""
    require_floats(x)
    require_dtype(("int64",), indices)
    require_shape("the indices", indices, x.shape)
    if output_shape is None:
        window = Window(kernel_shape, strides, pads=pads)
        axes = place_transposed(window, spatial_sizes(x.shape), tuple(kernel_shape))
        shape = [*x.shape[:2], *(axis.size for axis in axes)]
    elif len(shape := integers("output_shape", output_shape)) != x.ndim:
        raise opcore.OperatorError(f"output_shape must have {x.ndim} sizes, not {shape}")
    y = np.zeros(shape, x.dtype)
    if indices.size and not 0 <= indices.min() <= indices.max() < y.size:
        raise opcore.OperatorError(f"an index is out of range for an output of shape {shape}")
    y.reshape(-1)[indices] = x
    return y


@kernel("MaxRoiPool", 1)
def max_roi_pool(
    x: Array, rois: Array, *, pooled_shape: Sequence[int], spatial_scale: float = 1.0
) -> Array:
    """The largest value in each cell of a grid over each region, or 0 for a cell off the image."""
    require_floats(x, rois)
    if x.ndim != 4 or rois.shape[1:] != (5,) or len(pooled_shape) != 2 or min(pooled_shape) < 1:
        raise opcore.OperatorError(
            "it takes images with 4 axes, regions of 5 numbers, and 2 positive pooled sizes"
        )
    images, corners = widened(x), widened(rois[:, 1:]) * spatial_scale
    if not (np.isfinite(corners).all() and ((rois[:, 0] >= 0) & (rois[:, 0] < len(x))).all()):
        raise opcore.OperatorError("a region is not finite, or its image is not in the batch")
    corners = np.trunc(corners + np.copysign(0.5, corners))
    y = np.zeros((len(rois), x.shape[1], *pooled_shape), x.dtype)
    for pooled, index, (left, top, right, bottom) in zip(y, rois[:, 0], corners, strict=True):
        columns = _cells(left, right, pooled_shape[1], x.shape[3])
        for i, rows in _cells(top, bottom, pooled_shape[0], x.shape[2]):
            band = images[int(index), :, rows].max(axis=1)
            for j, cell in columns:
                pooled[:, i, j] = band[:, cell].max(axis=1)
    return y


def _cells(first: Array, last: Array, count: int, size: int) -> list[tuple[int, slice]]:
    """The number and the pixels of each cell that lies on the image. Neighbours may overlap."""
    edges = np.arange(count + 1, dtype=first.dtype) * (max(last - first + 1, 1) / count)
    starts, ends = (
        np.clip(each + first, 0, size).astype(int)
        for each in (np.floor(edges[:-1]), np.ceil(edges[1:]))
    )
    return [(i, slice(starts[i], ends[i])) for i in np.flatnonzero(starts < ends).tolist()]
