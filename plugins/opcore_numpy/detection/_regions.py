"""Pooling the features inside each region to a grid of fixed size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypedDict, Unpack

import numpy as np

import opcore
from opcore_numpy.detection._coding import owners_and_boxes
from opcore_numpy.kit import Array, kernel, require_dtype, require_shape
from opcore_numpy.kit.boxes import cell_samples, neighbours, roi_align


class _PoolArguments(TypedDict, total=False):
    order: Literal["NCHW", "NHWC"]
    spatial_scale: float
    pooled_h: int
    pooled_w: int


class _AlignArguments(_PoolArguments, total=False):
    sampling_ratio: int
    aligned: bool


@dataclass(frozen=True)
class _Grid:
    order: str = "NCHW"
    spatial_scale: float = 1.0
    pooled_h: int = 1
    pooled_w: int = 1
    sampling_ratio: int = 0
    aligned: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.pooled_h, self.pooled_w

    def channels_last(self, x: Array) -> Array:
        return np.ascontiguousarray(np.moveaxis(x, 1, 3)) if self.order == "NCHW" else x

    def in_order(self, x: Array) -> Array:
        return np.ascontiguousarray(np.moveaxis(x, 3, 1)) if self.order == "NCHW" else x

    def operands(self, x: Array, rois: Array, box_size: int) -> tuple[Array, Array, Array]:
        """The images with their channels last, each region's image, and its box in their pixels."""
        require_dtype(("float32", "float64"), x, rois)
        if x.ndim != 4:
            raise opcore.OperatorError(f"the features must have 4 dimensions, not {x.ndim}")
        if min(self.shape) < 1 or not self.spatial_scale > 0:
            raise opcore.OperatorError("pooled_h, pooled_w and spatial_scale must be positive")
        if not np.isfinite(rois).all():
            raise opcore.OperatorError("a region is not finite")
        rois = rois if rois.size else rois.reshape(0, box_size)
        owners, boxes = owners_and_boxes(rois, box_size, len(x))
        boxes = boxes.copy()
        boxes[:, :4] *= self.spatial_scale
        sizes = boxes[:, 2:4] - boxes[:, :2] if box_size == 4 else boxes[:, 2:4]
        if self.aligned and (sizes < 0).any():
            raise opcore.OperatorError("with aligned, no region may have a negative size")
        return self.channels_last(x), owners, boxes

    def taps(self, box: Array, height: int, width: int) -> tuple[Array, Array]:
        """The flat indices of the pixels that each cell reads, and their weights, a row a cell."""
        offset = 0.5 if self.aligned else 0
        is_rotated = len(box) == 5
        corner = box[:2] - offset
        size = box[2:4] if is_rotated else box[2:] - offset - corner
        size = size if self.aligned else np.maximum(size, 1)
        start = -size / 2 if is_rotated else corner
        y, x = cell_samples(start[::-1], size[::-1], self.shape, max(self.sampling_ratio, 0))
        y, x = np.broadcast_arrays(y[:, None, :, None], x[None, :, None, :])
        if is_rotated:
            cos, sin = np.cos(np.radians(box[4])), np.sin(np.radians(box[4]))
            x, y = x * cos + y * sin + corner[0], y * cos - x * sin + corner[1]
        samples = y.shape[2] * y.shape[3]
        y, x = (each.reshape(math.prod(self.shape), samples) for each in (y, x))
        (rows, is_above), (columns, is_beside) = neighbours(y, height), neighbours(x, width)
        is_inside = ~(is_above | is_beside)
        pixels, weights = [], []
        for row, row_weight in rows:
            for column, column_weight in columns:
                pixels.append(row * width + column)
                weights.append(row_weight * column_weight * is_inside / samples)
        return np.hstack(pixels), np.hstack(weights)

    def checked_gradient(self, dy: Array, regions: int, channels: int) -> Array:
        """The gradient of the result, as (regions, cells, channels)."""
        shape = (channels, *self.shape) if self.order == "NCHW" else (*self.shape, channels)
        require_shape("the gradient", dy, (regions, *shape))
        return self.channels_last(dy).reshape(regions, math.prod(self.shape), channels)


@kernel("RoIAlign", gradient="RoIAlignGradient(x0, x1, dy0) -> dx0")
def align(x: Array, rois: Array, **arguments: Unpack[_AlignArguments]) -> Array:
    """Average bilinear samples in each cell of a grid over each region."""
    grid = _Grid(**arguments)
    ratio = max(grid.sampling_ratio, 0)
    operands = grid.operands(x, rois, 4)
    return grid.in_order(
        roi_align(*operands, grid.shape, sampling_ratio=ratio, aligned=grid.aligned)
    )


@kernel("RoIAlignRotated", gradient="RoIAlignRotatedGradient(x0, x1, dy0) -> dx0")
def align_rotated(x: Array, rois: Array, **arguments: Unpack[_AlignArguments]) -> Array:
    """RoIAlign over rotated boxes."""
    grid = _Grid(**arguments)
    images, owners, boxes = grid.operands(x, rois, 5)
    _, height, width, channels = images.shape
    y = np.empty((len(boxes), *grid.shape, channels), x.dtype)
    for pooled, owner, box in zip(y, owners, boxes, strict=True):
        pixels, weights = grid.taps(box, height, width)
        read = images[owner].reshape(height * width, channels)[pixels]
        pooled[:] = (weights[:, None] @ read).reshape(pooled.shape)
    return grid.in_order(y)


@kernel("RoIAlignGradient")
def align_gradient(x: Array, rois: Array, dy: Array, **arguments: Unpack[_AlignArguments]) -> Array:
    return _spread(_Grid(**arguments), x, rois, dy, 4)


@kernel("RoIAlignRotatedGradient")
def align_rotated_gradient(
    x: Array, rois: Array, dy: Array, **arguments: Unpack[_AlignArguments]
) -> Array:
    return _spread(_Grid(**arguments), x, rois, dy, 5)


def _spread(grid: _Grid, x: Array, rois: Array, dy: Array, box_size: int) -> Array:
    images, owners, boxes = grid.operands(x, rois, box_size)
    count, height, width, channels = images.shape
    dx = np.zeros((count, height * width, channels), x.dtype)
    dy = grid.checked_gradient(dy, len(boxes), channels)
    for cells, owner, box in zip(dy, owners, boxes, strict=True):
        pixels, weights = grid.taps(box, height, width)
        # One product for all channels, of a matrix of each cell's weight on each pixel it touches.
        touched, where = np.unique(pixels, return_inverse=True)
        matrix = np.zeros((len(touched), len(cells)), x.dtype)
        np.add.at(matrix, (where.reshape(pixels.shape), np.arange(len(cells))[:, None]), weights)
        dx[owner, touched] += matrix @ cells
    return grid.in_order(dx.reshape(images.shape))


@kernel("RoIPool", outputs=(1, 2), gradient="RoIPoolGradient(x0, x1, y1, dy0) -> dx0")
def pool(
    x: Array,
    rois: Array,
    *,
    ctx: opcore.Context,
    is_test: bool = False,
    **arguments: Unpack[_PoolArguments],
) -> tuple[Array, Array]:
    """The maximum in each cell of a grid over each region, and its flat index in the image."""
    grid = _Grid(**arguments)
    images, owners, boxes = grid.operands(x, rois, 4)
    _, height, width, channels = images.shape
    y = np.zeros((len(boxes), *grid.shape, channels), x.dtype)
    places = np.full(y.shape, -1, np.int32)
    rounded = np.trunc(boxes + np.copysign(0.5, boxes))
    for region, (left, top, right, bottom) in enumerate(rounded):
        columns = list(_cells(left, right, grid.pooled_w, width))
        for i, first_row, end_row in _cells(top, bottom, grid.pooled_h, height):
            for j, first_column, end_column in columns:
                cell = images[owners[region], first_row:end_row, first_column:end_column]
                y[region, i, j] = cell.max((0, 1))
                if ctx.num_outputs > 1:
                    down, across = np.divmod(cell.reshape(-1, channels).argmax(0), cell.shape[1])
                    places[region, i, j] = (first_row + down) * width + first_column + across
    return grid.in_order(y), grid.in_order(places)


def _cells(first: Array, last: Array, count: int, size: int) -> Iterator[tuple[int, int, int]]:
    """The number, first pixel and end of each cell along one axis that has pixels in the image."""
    edges = np.arange(count + 1, dtype=first.dtype) * (np.maximum(last - first + 1, 1) / count)
    bounds = first + np.stack([np.floor(edges[:-1]), np.ceil(edges[1:])])
    starts, ends = np.clip(bounds, 0, size).astype(int)
    return ((i, starts[i], ends[i]) for i in range(count) if starts[i] < ends[i])


@kernel("RoIPoolGradient")
def pool_gradient(
    x: Array,
    rois: Array,
    places: Array,
    dy: Array,
    *,
    is_test: bool = False,
    **arguments: Unpack[_PoolArguments],
) -> Array:
    grid = _Grid(**arguments)
    images, owners, _ = grid.operands(x, rois, 4)
    count, height, width, channels = images.shape
    dy, places = (grid.checked_gradient(each, len(owners), channels) for each in (dy, places))
    # The extra pixel takes the gradients of empty cells, whose place is -1.
    dx = np.zeros((count, height * width + 1, channels), x.dtype)
    np.add.at(dx, (owners[:, None, None], places, np.arange(channels)), dy)
    return grid.in_order(dx[:, :-1].reshape(images.shape))
