"""Moving boxes by a network's deltas, and clipping them to their image.

The last axis of an array of boxes is (left, top, right, bottom), or for rotated boxes (centre x,
centre y, width, height, degrees anticlockwise).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

import opcore
from opcore_numpy.kit import Array

# A delta may scale a side by at most this logarithm, which keeps a wild one from overflowing.
_LARGEST_GROWTH = math.log(1000 / 16)


class CodingArguments(TypedDict, total=False):
    legacy_plus_one: bool
    angle_bound_on: bool
    angle_bound_lo: int
    angle_bound_hi: int
    clip_angle_thresh: float
    correct_transform_coords: bool


@dataclass(frozen=True)
class Coding:
    # Whether the right and bottom edges are inside a box, which makes each side a pixel longer.
    legacy_plus_one: bool = True
    angle_bound_on: bool = True
    angle_bound_lo: int = -90
    angle_bound_hi: int = 90
    clip_angle_thresh: float = 1.0
    # Older exports set it. Caffe2 has since made it always true, whatever a net says.
    correct_transform_coords: bool = True

    def centres_and_sizes(self, boxes: Array) -> tuple[Array, Array]:
        if is_rotated(boxes):
            return boxes[..., :2], boxes[..., 2:4]
        sizes = boxes[..., 2:] - boxes[..., :2] + self.legacy_plus_one
        return boxes[..., :2] + sizes / 2, sizes

    def moved(self, boxes: Array, deltas: Array, weights: Sequence[float] = (1, 1, 1, 1)) -> Array:
        centres, sizes = self.centres_and_sizes(boxes)
        steps = deltas[..., :4] / np.array(weights, deltas.dtype)
        centres = steps[..., :2] * sizes + centres
        sizes = np.exp(np.minimum(steps[..., 2:], _LARGEST_GROWTH)) * sizes
        if is_rotated(boxes):
            angles = self._bounded(boxes[..., 4:] + np.degrees(deltas[..., 4:]))
            return np.concatenate([centres, sizes, angles], -1)
        return np.concatenate([centres - sizes / 2, centres + sizes / 2 - self.legacy_plus_one], -1)

    def clipped(self, boxes: Array, image_sizes: Array) -> Array:
        """`image_sizes` is (width, height). A box that is turned noticeably is left as it is."""
        last = np.trunc(image_sizes) - self.legacy_plus_one
        if not is_rotated(boxes):
            return np.maximum(np.minimum(boxes, np.concatenate([last, last], -1)), 0)
        reach = (boxes[..., 2:4] - self.legacy_plus_one) / 2
        low = np.maximum(np.minimum(boxes[..., :2] - reach, last), 0)
        high = np.maximum(np.minimum(boxes[..., :2] + reach, last), 0)
        angles = boxes[..., 4:]
        inside = np.concatenate([(low + high) / 2, high - low + self.legacy_plus_one, angles], -1)
        return np.where(np.abs(angles) <= self.clip_angle_thresh, inside, boxes)

    def _bounded(self, angles: Array) -> Array:
        if not self.angle_bound_on:
            return angles
        period = self.angle_bound_hi - self.angle_bound_lo
        if period <= 0 or period % 180:
            raise opcore.OperatorError(
                f"the bounds of angles must be a positive multiple of 180 apart, not {period}"
            )
        lowered = np.where(angles > self.angle_bound_hi, angles - period, angles)
        return np.where(angles < self.angle_bound_lo, angles + period, lowered)


def is_rotated(boxes: Array) -> bool:
    return bool(boxes.shape[-1] == 5)


def require_columns(what: str, table: Array, *counts: int) -> None:
    if table.ndim != 2 or table.shape[1] not in counts:
        raise opcore.OperatorError(
            f"{what} must be a matrix of {' or '.join(map(str, counts))} columns, and the shape "
            f"is {list(table.shape)}"
        )


def owners_and_boxes(rois: Array, box_size: int, images: int) -> tuple[Array, Array]:
    """Each region's image, and its box. Without a first column for it, the image is the first."""
    require_columns("the regions", rois, box_size, box_size + 1)
    owners = rois[:, 0] if rois.shape[1] > box_size else np.zeros(len(rois))
    if not ((owners >= 0) & (owners < images)).all():
        raise opcore.OperatorError(f"a region's image is not among the {images} of the batch")
    return owners.astype(np.intp), rois[:, -box_size:]
