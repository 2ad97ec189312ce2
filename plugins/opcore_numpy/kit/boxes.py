"""What detectors do with boxes. These functions take NumPy arrays only."""

import math

import numpy as np

import opcore
from opcore_numpy.kit import Array

__all__ = ["cell_samples", "neighbours", "roi_align", "suppress_overlaps"]

# In one region. Only a damaged box or a bad argument asks for more.
_MOST_SAMPLES = 1 << 22


def suppress_overlaps(boxes: Array, scores: Array, threshold: float, limit: int) -> list[int]:
    """The indices of up to `limit` boxes, best first, leaving out those that overlap a kept one.

    A box is a row of its lower corner and its upper corner. Two overlap if their intersection is
    more than `threshold` of their union. Of equal scores, the earlier comes first.
    """
    order = np.argsort(-scores, kind="stable")
    corners = boxes[order].T
    rest = np.vstack([corners, (corners[2] - corners[0]) * (corners[3] - corners[1])])
    kept: list[int] = []
    while len(order) and len(kept) < limit:
        kept.append(int(order[0]))
        best, rest = rest[:, :1], rest[:, 1:]
        sides = np.maximum(np.minimum(best[2:4], rest[2:4]) - np.maximum(best[:2], rest[:2]), 0)
        shared = sides[0] * sides[1]
        is_apart = ~(shared / (best[4] + rest[4] - shared) > threshold)
        order, rest = order[1:][is_apart], rest.compress(is_apart, axis=1)
    return kept


def roi_align(
    images: Array,
    owners: Array,
    boxes: Array,
    shape: tuple[int, int],
    *,
    sampling_ratio: int = 0,
    aligned: bool = False,
    takes_maximum: bool = False,
) -> Array:
    """Pool bilinear samples in each cell of a grid over each box, as (boxes, *shape, channels).

    `images` has its channels last, and `owners` tells each box's image. A box is (left, top, right,
    bottom) in pixels. With `aligned`, the centres of pixels lie at halves; without, a box is at
    least one pixel wide. A cell has `sampling_ratio` samples each way, or with 0 about one a pixel.
    It gives their mean, or with `takes_maximum` the largest weighted pixel of any of them.
    """
    if not np.isfinite(boxes).all() or ((owners < 0) | (owners >= len(images))).any():
        raise opcore.OperatorError("a region is not finite, or its image is not in the batch")
    if min(shape) < 1 or sampling_ratio < 0:
        raise opcore.OperatorError("the sizes must be positive, and sampling_ratio not negative")
    boxes = boxes - 0.5 if aligned else boxes
    starts, extents = boxes[:, 1::-1], boxes[:, :1:-1] - boxes[:, 1::-1]
    extents = extents if aligned else np.maximum(extents, 1)
    combine = np.maximum if takes_maximum else np.add
    y = np.zeros((len(boxes), *shape, images.shape[3]), images.dtype)
    for pooled, owner, start, extent in zip(y, owners, starts, extents, strict=True):
        ys, xs = cell_samples(start, extent, shape, sampling_ratio)
        down, across = ys.shape[1], xs.shape[1]
        if min(down, across) < 1:
            continue
        rows, is_above = neighbours(ys.ravel(), images.shape[1])
        columns, is_beside = neighbours(xs.ravel(), images.shape[2])
        terms = []
        for row, row_weight in rows:
            for column, column_weight in columns:
                terms.append(images[owner, row[:, None], column])
                terms[-1] *= np.multiply.outer(row_weight, column_weight)[..., None]
        samples = terms.pop()
        for term in terms:
            combine(samples, term, out=samples)
        samples[is_above] = samples[:, is_beside] = 0
        by_cell = samples.reshape(shape[0], down, shape[1], across, images.shape[3])
        combine.reduce(by_cell, axis=(1, 3), out=pooled)
        if not takes_maximum:
            pooled /= down * across
    return y


def cell_samples(
    start: Array, extent: Array, shape: tuple[int, int], sampling_ratio: int
) -> list[Array]:
    """Where a grid over one box has its samples along each of two axes, as (cells, samples)."""
    cell = extent / np.array(shape, extent.dtype)
    counts = [sampling_ratio or max(math.ceil(side), 0) for side in cell]
    if math.prod(max(count, 1) for count in counts) * math.prod(shape) > _MOST_SAMPLES:
        raise opcore.OperatorError(f"a region would take more than {_MOST_SAMPLES} samples")
    places = []
    for first, side, cells, samples in zip(start, cell, shape, counts, strict=True):
        within = (np.arange(samples, dtype=cell.dtype) + 0.5) * side / samples
        places.append(np.add.outer(first + np.arange(cells, dtype=cell.dtype) * side, within))
    return places


def neighbours(places: Array, size: int) -> tuple[list[tuple[Array, Array]], Array]:
    """The two pixels around each sample on one axis with their weights, and which samples miss."""
    is_outside = (places < -1) | (places > size)
    fraction, below = np.modf(np.clip(places, 0, size - 1))
    below = below.astype(np.intp)
    return [(below, 1 - fraction), (np.minimum(below + 1, size - 1), fraction)], is_outside
