"""A detector's last step: from every region's scores and boxes to each image's detections."""

from typing import Literal

import numpy as np

import opcore
from opcore_numpy.detection._suppression import suppress, suppress_softly
from opcore_numpy.kit import Array, kernel, require_dtype, require_shape


@kernel("BoxWithNMSLimit", outputs=(3, 6), sized_by=(0, 1, 2))
def box_with_nms_limit(
    scores: Array,
    boxes: Array,
    batch_splits: Array | None = None,
    *,
    score_thresh: float = 0.05,
    nms: float = 0.3,
    detections_per_im: int = 100,
    soft_nms_enabled: bool = False,
    soft_nms_method: Literal["linear", "gaussian"] = "linear",
    soft_nms_sigma: float = 0.5,
    soft_nms_min_score_thres: float = 0.001,
    rotated: bool = False,
    cls_agnostic_bbox_reg: bool = False,
    input_boxes_include_bg_cls: bool = True,
    output_classes_include_bg_cls: bool = True,
    legacy_plus_one: bool = True,
) -> tuple[Array, ...]:
    """Suppress overlapping boxes within each class, and keep the best of each image."""
    require_dtype(("float32",), scores, boxes)
    scores, boxes = _as_matrix("the scores", scores), _as_matrix("the boxes", boxes)
    (count, classes), box_size = scores.shape, 5 if rotated else 4
    # The background is the first class, or else it is the last one and has no box.
    first = int(input_boxes_include_bg_cls)
    box_classes = 1 if cls_agnostic_bbox_reg else classes - 1 + first
    require_shape("the boxes", boxes, (count, box_classes * box_size))
    boxes = boxes.reshape(count, box_classes, box_size)
    # From here on there is a column for each class but the background.
    scores = scores[:, first : first + classes - 1]
    boxes = boxes if cls_agnostic_bbox_reg else boxes[:, first:]
    boxes = np.broadcast_to(boxes, (*scores.shape, box_size))

    def decay(overlaps: Array) -> Array:
        if soft_nms_method == "gaussian":
            return np.exp(-overlaps * overlaps / soft_nms_sigma)
        return np.where(overlaps > nms, 1 - overlaps, 1)

    def survivors(boxes: Array, scores: Array) -> tuple[Array, Array]:
        if soft_nms_enabled:
            return suppress_softly(boxes, scores, decay, soft_nms_min_score_thres, legacy_plus_one)
        kept = suppress(boxes, scores, nms, detections_per_im, legacy_plus_one)
        return kept, scores[kept]

    sizes = _regions_of_images(batch_splits, count)
    starts = np.cumsum(sizes) - sizes
    # A row for each detection: its image, its region within the image, its column and its score.
    found = [np.empty((0, 4))]
    for image, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        is_likely = scores[start : start + size] > score_thresh
        parts = [found[0]]
        for column in np.flatnonzero(is_likely.any(0)):
            rows = start + np.flatnonzero(is_likely[:, column])
            kept, final = survivors(boxes[rows, column], scores[rows, column])
            parts.append(np.stack(np.broadcast_arrays(image, rows[kept] - start, column, final), 1))
        table = np.concatenate(parts)
        if detections_per_im > 0:
            table = table[np.sort(np.argsort(-table[:, 3], kind="stable")[:detections_per_im])]
        found.append(table)
    table = np.concatenate(found)
    images, regions, columns = table[:, :3].astype(np.intp).T
    counts = np.zeros((len(sizes), classes), np.int32)
    np.add.at(counts, (images, columns + 1), 1)
    return (
        table[:, 3].astype(np.float32),
        boxes[starts[images] + regions, columns],
        (columns + output_classes_include_bg_cls).astype(np.float32),
        counts.sum(1).astype(np.float32),
        regions.astype(np.int32),
        counts,
    )


def _as_matrix(what: str, x: Array) -> Array:
    if x.ndim < 2 or x.shape[2:] not in ((), (1, 1)):
        raise opcore.OperatorError(
            f"{what} must have shape [regions, columns] or [regions, columns, 1, 1], not "
            f"{list(x.shape)}"
        )
    return x.reshape(x.shape[:2])


def _regions_of_images(batch_splits: Array | None, count: int) -> Array:
    if batch_splits is None:
        return np.array([count])
    sizes = batch_splits.astype(np.intp)
    if sizes.ndim != 1 or (sizes < 0).any() or sizes.sum() != count:
        raise opcore.OperatorError(
            f"batch_splits must share the {count} regions among the images, and is {sizes.tolist()}"
        )
    return sizes
