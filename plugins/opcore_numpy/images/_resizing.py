"""Resizing images, one axis after the other.

Sizes and positions are worked out in float32, as Caffe2 does: its rounding decides which pixel
is taken, and sometimes how many there are.
"""

from collections.abc import Iterator
from typing import TypedDict, Unpack

import numpy as np

import opcore
from opcore_numpy._scatter import sum_at
from opcore_numpy.images._layout import Order, spatial_axes
from opcore_numpy.kit import FLOATS, Array, kernel, require_dtype, require_shape


class _Scaling(TypedDict, total=False):
    height_scale: float
    width_scale: float
    order: Order


def _axes(x: Array, scales: Array | None, given: _Scaling) -> list[tuple[int, int, np.float32]]:
    """For the height and the width: the axis, its new size and its scale."""
    if scales is None:
        scales = np.array([given.get("height_scale", 1), given.get("width_scale", 1)], np.float32)
    require_dtype(FLOATS, scales)
    require_shape("the scales", scales, (2,))
    if not (np.isfinite(scales) & (scales > 0)).all():
        raise opcore.OperatorError(f"the scales must be positive, not {scales.tolist()}")
    pairs = zip(spatial_axes(x, given.get("order", "NCHW")), scales.astype(np.float32), strict=True)
    return [(axis, int(x.shape[axis] * scale), scale) for axis, scale in pairs]


def _axes_back(
    dy: Array, x: Array, scales: Array | None, given: _Scaling
) -> list[tuple[int, int, np.float32]]:
    axes = _axes(x, scales, given)
    sizes = dict(enumerate(x.shape)) | {axis: size for axis, size, _ in axes}
    require_shape("the gradient", dy, tuple(sizes.values()))
    return axes


def _nearest(old: int, new: int, scale: np.float32) -> Array:
    return np.minimum((np.arange(new, dtype=np.float32) / scale).astype(np.intp), old - 1)


def _neighbours(x: Array, axis: int, new: int) -> Iterator[tuple[Array, Array]]:
    """The pixels on either side of each new one, with their weights. The corners coincide."""
    last = x.shape[axis] - 1
    places = np.arange(new, dtype=np.float32) * np.float32(last / (new - 1) if new > 1 else 0)
    lower = places.astype(np.intp)
    share = (places - lower).astype(x.dtype).reshape(new, *[1] * (x.ndim - 1 - axis))
    yield lower, 1 - share
    yield np.minimum(lower + 1, last), share


@kernel("ResizeNearest", sized_by=(1,), gradient="ResizeNearestGradient(dy0, x0, x1) -> dx0")
def resize_nearest(x: Array, scales: Array | None = None, **scaling: Unpack[_Scaling]) -> Array:
    """Resize images by repeating or dropping pixels. A second input replaces the two scales."""
    # The width goes first, since whole rows are then cheap to copy.
    for axis, new, scale in reversed(_axes(x, scales, scaling)):
        x = x.take(_nearest(x.shape[axis], new, scale), axis)
    return x


@kernel("ResizeNearestGradient")
def resize_nearest_gradient(
    dy: Array, x: Array, scales: Array | None = None, **scaling: Unpack[_Scaling]
) -> Array:
    """The gradient of ResizeNearest's images."""
    for axis, new, scale in _axes_back(dy, x, scales, scaling):
        dy = sum_at(dy, _nearest(x.shape[axis], new, scale), x.shape[axis], axis)
    return dy


@kernel("UpsampleBilinear", sized_by=(1,), gradient="UpsampleBilinearGradient(dy0, x0, x1) -> dx0")
def upsample_bilinear(x: Array, scales: Array | None = None, **scaling: Unpack[_Scaling]) -> Array:
    """Resize images by linear interpolation. A second input replaces the two scales."""
    require_dtype(FLOATS, x)
    for axis, new, _ in reversed(_axes(x, scales, scaling)):
        x = np.add(*[x.take(at, axis) * weight for at, weight in _neighbours(x, axis, new)])
    return x


@kernel("UpsampleBilinearGradient")
def upsample_bilinear_gradient(
    dy: Array, x: Array, scales: Array | None = None, **scaling: Unpack[_Scaling]
) -> Array:
    """The gradient of UpsampleBilinear's images."""
    require_dtype(FLOATS, dy, x)
    for axis, new, _ in _axes_back(dy, x, scales, scaling):
        sides = _neighbours(x, axis, new)
        dy = np.add(*[sum_at(dy * weight, at, x.shape[axis], axis) for at, weight in sides])
    return dy
