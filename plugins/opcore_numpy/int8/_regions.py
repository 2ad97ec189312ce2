"""Pooling quantized images over boxes.

The kit's `roi_align` does not serve here. Caffe2 rounds each bilinear weight to a byte, and exact
weights give results that are up to two steps away from its own.
"""

import itertools
import math
from typing import Literal, Unpack

import numpy as np

import opcore
from opcore_numpy.int8._tensor import QuantizedTensor, Target, images, rounded
from opcore_numpy.kit import Array, kernel, require_dtype

_WHOLE_WEIGHT = 255
# Along one side of a region. Only a damaged box or a bad argument asks for more.
_MOST_SAMPLES = 2048


def _neighbours(
    start: Array, extent: Array, cells: int, sampling_ratio: int, size: int
) -> list[tuple[Array, Array]]:
    """The pixels before and after each sample along a side, and their weights, by cell."""
    count = max(sampling_ratio if sampling_ratio > 0 else math.ceil(extent / cells), 1)
    if cells * count > _MOST_SAMPLES:
        raise opcore.OperatorError(f"a region's side would take over {_MOST_SAMPLES} samples")
    steps = np.arange(0.5, cells * count, dtype=np.float32).reshape(cells, count)
    places = start + steps * (extent / (cells * count))
    is_inside = (places >= -1) & (places <= size)
    share, before = np.modf(places.clip(0, size - 1))
    before = before.astype(np.intp)
    return [(before, (1 - share) * is_inside), ((before + 1).clip(0, size - 1), share * is_inside)]


@kernel("Int8RoIAlign")
def roi_align(
    x: QuantizedTensor,
    regions: Array,
    *,
    spatial_scale: float = 1.0,
    pooled_h: int = 1,
    pooled_w: int = 1,
    sampling_ratio: int = -1,
    aligned: bool = False,
    order: Literal["NHWC"] = "NHWC",
    **target: Unpack[Target],
) -> QuantizedTensor:
    """Pool quantized NHWC images over float boxes: ([image,] left, top, right, bottom)."""
    batch, height, width, channels = images(x).data.shape
    require_dtype(("float32",), regions)
    if regions.ndim != 2 or regions.shape[1] not in (4, 5):
        raise opcore.OperatorError(f"the regions must be rows of 4 or 5, not {list(regions.shape)}")
    owners = regions[:, 0] if regions.shape[1] == 5 else np.zeros(len(regions))
    boxes = regions[:, -4:] * spatial_scale - 0.5 * aligned
    if not (np.isfinite(boxes).all() and ((owners >= 0) & (owners < batch)).all()):
        raise opcore.OperatorError("a region is not finite, or its image is not in the batch")
    if min(pooled_h, pooled_w) < 1:
        raise opcore.OperatorError("pooled_h and pooled_w must be positive")
    extents = np.maximum(boxes[:, 2:] - boxes[:, :2], 0 if aligned else 1)
    means = np.zeros((len(boxes), pooled_h, pooled_w, channels))
    for mean, owner, box, extent in zip(means, owners.astype(int), boxes, extents, strict=True):
        down = _neighbours(box[1], extent[1], pooled_h, sampling_ratio, height)
        across = _neighbours(box[0], extent[0], pooled_w, sampling_ratio, width)
        for (rows, row_weights), (columns, column_weights) in itertools.product(down, across):
            weights = np.rint(np.multiply.outer(row_weights, column_weights) * _WHOLE_WEIGHT)
            samples = x.data[owner, rows[..., None, None], columns] * weights[..., None]
            mean += samples.mean((1, 3), np.float64)
    # As in Caffe2, a sample outside the image counts as the byte 0, not as the zero point.
    return rounded(means / _WHOLE_WEIGHT - x.zero_point, x.scale, target)
