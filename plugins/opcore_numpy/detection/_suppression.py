"""Choosing among overlapping boxes, upright or rotated, by dropping or by lowering scores."""

from collections.abc import Callable

import numpy as np

from opcore_numpy.detection._coding import is_rotated
from opcore_numpy.kit import Array
from opcore_numpy.kit.boxes import suppress_overlaps

# A box's corners in order, as multiples of its width and height.
_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def suppress(boxes: Array, scores: Array, threshold: float, limit: int, plus_one: bool) -> Array:
    """The indices of the boxes that overlap no better one, best first. A limit under 1 is none."""
    limit = limit if limit > 0 else len(boxes)
    order = np.argsort(-scores, kind="stable")
    if is_rotated(boxes):
        kept: list[int] = []
        while len(order) and len(kept) < limit:
            kept.append(order[0])
            order = order[1:][_rotated_overlaps(boxes[order[0]], boxes[order[1:]]) <= threshold]
        return np.array(kept, np.intp)
    boxes = _outer_corners(boxes, plus_one)
    # In Caffe2 all boxes with no area count as one, wherever they lie.
    order = np.delete(order, np.flatnonzero(_areas(boxes[order]) == 0)[1:])
    return order[suppress_overlaps(boxes[order], scores[order], threshold, limit)]


def suppress_softly(
    boxes: Array, scores: Array, decay: Callable[[Array], Array], lowest: float, plus_one: bool
) -> tuple[Array, Array]:
    """Take the best box, scale the others' scores by `decay(overlap)`, and so on.

    A box whose score falls below `lowest` is dropped. Gives the indices taken, and their scores.
    """
    overlaps = _rotated_overlaps if is_rotated(boxes) else _upright_overlaps
    boxes = boxes if is_rotated(boxes) else _outer_corners(boxes, plus_one)
    scores, pending, kept = scores.copy(), np.arange(len(boxes)), []
    while len(pending):
        best = pending[scores[pending].argmax()]
        kept.append(best)
        pending = pending[pending != best]
        scores[pending] *= decay(overlaps(boxes[best], boxes[pending]))
        pending = pending[scores[pending] >= lowest]
    return np.array(kept, np.intp), scores[kept]


def _outer_corners(boxes: Array, plus_one: bool) -> Array:
    return boxes + np.array([0, 0, plus_one, plus_one], boxes.dtype)


def _areas(boxes: Array) -> Array:
    return (boxes[..., 2:] - boxes[..., :2]).prod(-1)


def _upright_overlaps(box: Array, others: Array) -> Array:
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = np.maximum(sides, 0).prod(-1)
    return shared / (_areas(box) + _areas(others) - shared)


def _rotated_overlaps(box: Array, others: Array) -> Array:
    """Intersection over union. Only boxes whose enclosing circles meet are looked at closely."""
    reach = (np.hypot(box[2], box[3]) + np.hypot(others[:, 2], others[:, 3])) / 2
    is_near = np.hypot(*(others[:, :2] - box[:2]).T) < reach
    shared = np.zeros(len(others))
    if is_near.any():
        shared[is_near] = _shared_areas(box.astype(float), others[is_near].astype(float))
    return shared / (box[2] * box[3] + others[:, 2] * others[:, 3] - shared)


def _shared_areas(box: Array, others: Array) -> Array:
    """Seen along the sides of `box`, clamping another's outline to it traces what they share."""
    centres = _turned(others[:, None, :2] - box[:2], -box[4])
    corners = centres + _turned(_CORNERS * others[:, None, 2:4], others[:, None, 4] - box[4])
    edges, half = np.roll(corners, -1, axis=1) - corners, box[2:4] / 2
    # A clamped edge is straight between the places where it crosses the lines of the four sides.
    crossings = np.concatenate([(-half - corners) / edges, (half - corners) / edges], -1)
    stops = np.sort(np.clip(np.nan_to_num(crossings), 0, 1), -1)
    stops = np.concatenate([np.zeros_like(stops[..., :1]), stops], -1)
    outline = np.clip(corners[:, :, None] + stops[..., None] * edges[:, :, None], -half, half)
    x, y = outline.reshape(len(others), -1, 2).T
    return np.abs((x * np.roll(y, -1, axis=0) - y * np.roll(x, -1, axis=0)).sum(0)) / 2


def _turned(points: Array, degrees: Array) -> Array:
    """Anticlockwise in an image, whose y points down."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    x, y = points[..., 0], points[..., 1]
    return np.stack([x * cos + y * sin, y * cos - x * sin], -1)
