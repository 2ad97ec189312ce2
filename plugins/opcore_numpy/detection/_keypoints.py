"""Finding keypoints in heatmaps."""

import numpy as np

import opcore
from opcore_numpy.kit import Array, kernel, require_dtype

# With a smaller determinant of its curvature, a peak is too flat to be placed between pixels.
_FLAT = 1e-4
# In pixels: how far from the highest one the nine values around it say anything.
_FURTHEST = 1.5


@kernel("HeatmapMaxKeypoint")
def heatmap_max_keypoint(
    heatmaps: Array, boxes: Array, *, should_output_softmax: bool = False
) -> Array:
    """The x, y and score of each heatmap's peak within its box, and its probability or else 0."""
    require_dtype(("float32",), heatmaps, boxes)
    if heatmaps.ndim != 4 or heatmaps.shape[2] != heatmaps.shape[3] or heatmaps.shape[2] < 2:
        raise opcore.OperatorError(
            "the heatmaps must have shape [boxes, keypoints, size, size], with a size of 2 or more"
        )
    count, keypoints, size, _ = heatmaps.shape
    if boxes.ndim != 2 or len(boxes) != count or boxes.shape[1] < 4:
        raise opcore.OperatorError(f"the boxes must have shape [{count}, 4]")
    flat = heatmaps.reshape(count * keypoints, size * size)
    row, column = np.divmod(flat.argmax(1), size)
    # Beyond an edge, a heatmap is mirrored.
    mirrored, steps = np.pad(np.arange(size), 1, "reflect"), np.arange(3)[:, None]
    around = mirrored[row + steps][:, None] * size + mirrored[column + steps]
    shift, score = _summit(flat[np.arange(len(flat)), around].astype(float))
    places = (np.stack([column, row]) + 0.5 + shift).reshape(2, count, keypoints) / size
    corners = boxes.T[:4, :, None]
    results = [*(corners[:2] + places * np.maximum(corners[2:] - corners[:2], 1)), score]
    if should_output_softmax:
        results.append(1 / np.exp(flat - flat.max(1, keepdims=True)).sum(1))
    else:
        results.append(np.zeros_like(score))
    return np.stack([each.reshape(count, keypoints) for each in results], 1).astype(np.float32)


def _summit(patch: Array) -> tuple[Array, Array]:
    """Where the quadratic through 3 x 3 values levels out, as (x, y), and its value there."""
    centre = patch[1, 1]
    slope_x, slope_y = (patch[1, 2] - patch[1, 0]) / 2, (patch[2, 1] - patch[0, 1]) / 2
    xx, yy = patch[1, 0] + patch[1, 2] - 2 * centre, patch[0, 1] + patch[2, 1] - 2 * centre
    xy = (patch[0, 0] + patch[2, 2] - patch[0, 2] - patch[2, 0]) / 4
    determinant = xx * yy - xy * xy
    shift = np.stack([xy * slope_y - yy * slope_x, xy * slope_x - xx * slope_y]) / determinant
    shift[:, np.abs(determinant) < _FLAT] = 0
    x, y = shift = shift / np.maximum(np.abs(shift).max(0) / _FURTHEST, 1)
    return shift, centre + slope_x * x + slope_y * y + (xx * x * x + yy * y * y) / 2 + xy * x * y
