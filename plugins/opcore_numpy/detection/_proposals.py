"""Boxes from a network's deltas: proposals from anchors, and refined boxes from proposals."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

import opcore
from opcore_numpy.detection._coding import (
    Coding,
    CodingArguments,
    owners_and_boxes,
    require_columns,
)
from opcore_numpy.detection._suppression import suppress
from opcore_numpy.kit import Array, kernel, require_dtype, require_shape


def _generate_proposals(
    scores: Array,
    deltas: Array,
    image_info: Array,
    anchors: Array,
    *,
    spatial_scale: float = 1 / 16,
    pre_nms_topN: int = 6000,
    post_nms_topN: int = 300,
    nms_thresh: float = 0.7,
    min_size: float = 16.0,
    **arguments: Unpack[CodingArguments],
) -> tuple[Array, Array]:
    """Move the anchors at each place by their deltas, and keep each image's best boxes."""
    require_dtype(("float32",), scores, deltas, image_info, anchors)
    require_columns("the anchors", anchors, 4, 5)
    count, box_size = anchors.shape
    if scores.ndim != 4 or scores.shape[1] != count:
        raise opcore.OperatorError(f"the scores must have shape [images, {count}, height, width]")
    if not spatial_scale > 0:
        raise opcore.OperatorError(f"spatial_scale must be positive, not {spatial_scale}")
    images, _, height, width = scores.shape
    require_shape("the deltas", deltas, (images, count * box_size, height, width))
    require_shape("the images' sizes and scales", image_info, (images, 3))
    deltas = deltas.reshape(images, count, box_size, height, width)
    coding, stride = Coding(**arguments), 1 / np.float32(spatial_scale)
    found = [np.empty((0, box_size + 2), np.float32)]
    for image, info in enumerate(image_info):
        order = _best(scores[image].ravel(), pre_nms_topN)
        anchor, row, column = np.unravel_index(order, scores.shape[1:])
        boxes, shifts = anchors[anchor], np.stack([column, row], 1).astype(np.float32) * stride
        boxes[:, :2] += shifts
        if box_size == 4:
            boxes[:, 2:] += shifts
        size = info[1::-1]
        boxes = coding.clipped(coding.moved(boxes, deltas[image, anchor, :, row, column]), size)
        centres, sizes = coding.centres_and_sizes(boxes)
        is_usable = ((sizes >= min_size * info[2]) & (centres < size)).all(1)
        boxes, ranked = boxes[is_usable], scores[image].ravel()[order[is_usable]]
        kept = suppress(boxes, ranked, nms_thresh, post_nms_topN, coding.legacy_plus_one)
        owners = np.full(len(kept), image, np.float32)
        found.append(np.column_stack([owners, boxes[kept], ranked[kept]]))
    table = np.concatenate(found)
    return table[:, :-1], table[:, -1]


generate_proposals = kernel("GenerateProposals", sized_by=(0, 1, 2, 3))(_generate_proposals)
generate_proposals_cpp = kernel("GenerateProposalsCPP", sized_by=(0, 1, 2, 3))(_generate_proposals)


def _best(scores: Array, limit: int) -> Array:
    """The indices of the highest scores, in order. A limit under 1 is none."""
    if not 0 < limit < len(scores):
        return np.argsort(-scores, kind="stable")
    # Sorting the scores of all of a large image's anchors would take longer than all the rest.
    bar = np.partition(-scores, limit - 1)[limit - 1]
    among = np.flatnonzero(~(-scores > bar))
    return among[np.argsort(-scores[among], kind="stable")[:limit]]


@kernel("BBoxTransform", outputs=(1, 2))
def bbox_transform(
    rois: Array,
    deltas: Array,
    image_info: Array,
    *,
    weights: Sequence[float] = (1.0, 1.0, 1.0, 1.0),
    apply_scale: bool = True,
    rotated: bool = False,
    **arguments: Unpack[CodingArguments],
) -> tuple[Array, Array]:
    """Move each region by the deltas of each class, and count the regions of each image."""
    require_dtype(("float32",), rois, deltas, image_info)
    require_columns("the images' sizes and scales", image_info, 3)
    box_size = 5 if rotated else 4
    owners, boxes = owners_and_boxes(rois, box_size, len(image_info))
    if rois.shape[1] == box_size and len(image_info) != 1:
        raise opcore.OperatorError("with several images, a region must start with its image")
    if deltas.ndim != 2 or len(deltas) != len(rois) or deltas.shape[1] % box_size:
        raise opcore.OperatorError(
            f"the deltas must have shape [{len(rois)}, {box_size} * classes], not "
            f"{list(deltas.shape)}"
        )
    if len(weights) != 4:
        raise opcore.OperatorError(f"it takes 4 weights, not {len(weights)}")
    coding, info = Coding(**arguments), image_info[owners, None]
    scales = info[..., 2:]
    boxes = boxes[:, None].copy()
    boxes[..., :4] /= scales
    by_class = deltas.reshape(len(rois), deltas.shape[1] // box_size, box_size)
    boxes = coding.clipped(coding.moved(boxes, by_class, weights), info[..., 1::-1] / scales + 0.5)
    if apply_scale:
        boxes[..., :4] *= scales
    counts = np.bincount(owners, minlength=len(image_info))
    return boxes.reshape(deltas.shape), counts.astype(np.float32)
