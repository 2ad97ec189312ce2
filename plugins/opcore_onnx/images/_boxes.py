"""RoiAlign and NonMaxSuppression."""

from typing import Literal, TypedDict, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import INDICES, Array, boxes, require_dtype, require_shape
from opcore_onnx._common import kernel, narrowed, require_floats, scalar, widened


class _AlignAttributes(TypedDict, total=False):
    mode: Literal["avg", "max"]
    output_height: int
    output_width: int
    sampling_ratio: int
    spatial_scale: float
    coordinate_transformation_mode: Literal["half_pixel", "output_half_pixel"]


def _align(x: Array, rois: Array, owners: Array, given: _AlignAttributes, default: str) -> Array:
    require_floats(x, rois)
    require_dtype(INDICES, owners)
    if x.ndim != 4 or owners.ndim != 1:
        raise opcore.OperatorError("it takes images with 4 axes, and a vector of batch indices")
    require_shape("the regions", rois, (len(owners), 4))
    y = boxes.roi_align(
        np.ascontiguousarray(np.moveaxis(widened(x), 1, -1)),
        owners,
        widened(rois) * given.get("spatial_scale", 1.0),
        (given.get("output_height", 1), given.get("output_width", 1)),
        sampling_ratio=given.get("sampling_ratio", 0),
        aligned=given.get("coordinate_transformation_mode", default) == "half_pixel",
        takes_maximum=given.get("mode") == "max",
    )
    return narrowed(np.moveaxis(y, -1, 1), x)


@kernel("RoiAlign", 10)
def roi_align_10(x: Array, rois: Array, owners: Array, **given: Unpack[_AlignAttributes]) -> Array:
    """Pool samples on a grid over each region, with the pixels' centres at whole numbers."""
    return _align(x, rois, owners, given, "output_half_pixel")


@kernel("RoiAlign", 16)
def roi_align(x: Array, rois: Array, owners: Array, **given: Unpack[_AlignAttributes]) -> Array:
    """Pool samples on a grid over each region, by default with the pixels' centres at halves."""
    return _align(x, rois, owners, given, "half_pixel")


@kernel("NonMaxSuppression", 10, sized_by=(0, 1, 2, 3, 4))
def non_max_suppression(
    candidates: Array,
    scores: Array,
    max_per_class: Array | None = None,
    iou_threshold: Array | None = None,
    score_threshold: Array | None = None,
    *,
    center_point_box: bool = False,
) -> Array:
    """Rows of (sample, class, box) for the best boxes, less those that overlap a better one."""
    require_floats(candidates, scores)
    if scores.ndim != 3:
        raise opcore.OperatorError("the scores must have 3 axes: samples, classes and boxes")
    require_shape("the boxes", candidates, (len(scores), scores.shape[2], 4))
    limit = 0 if max_per_class is None else scalar("the number of boxes", max_per_class)
    overlap = 0.0 if iou_threshold is None else scalar("iou_threshold", iou_threshold)
    if not 0 <= overlap <= 1:
        raise opcore.OperatorError(f"iou_threshold must be from 0 to 1, not {overlap:g}")
    scores, (a, b) = widened(scores), np.split(widened(candidates), 2, axis=2)
    ends = (a - b / 2, a + b / 2) if center_point_box else (np.minimum(a, b), np.maximum(a, b))
    corners = np.concatenate(ends, axis=2)
    if score_threshold is None:
        is_eligible = np.ones(scores.shape, bool)
    else:
        is_eligible = scores > scalar("score_threshold", score_threshold)
    rows = []
    for image, label in np.argwhere(is_eligible.any(axis=2)).tolist():
        among = np.flatnonzero(is_eligible[image, label])
        ranked = scores[image, label, among]
        kept = boxes.suppress_overlaps(corners[image, among], ranked, overlap, limit)
        rows += [(image, label, box) for box in among[kept].tolist()]
    return np.array(rows, np.int64).reshape(-1, 3)


KERNELS = [roi_align_10, roi_align, non_max_suppression]
