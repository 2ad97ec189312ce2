"""DeformConv."""

import math
from typing import Unpack

import numpy as np

from opcore_numpy.kit import Array, require_shape
from opcore_onnx._common import kernel, narrowed, require_floats, widened
from opcore_onnx._sampling import neighbours, or_beyond, sample
from opcore_onnx._windows import WindowAttributes
from opcore_onnx.convolution._checks import checked_axes, require_groups


@kernel("DeformConv", 19)
def deform_conv(
    x: Array,
    w: Array,
    offset: Array,
    b: Array | None = None,
    mask: Array | None = None,
    *,
    group: int = 1,
    offset_group: int = 1,
    **window: Unpack[WindowAttributes],
) -> Array:
    """A convolution in which each tap of each window is moved by an offset, and perhaps scaled."""
    require_floats(x, w, offset, b, mask)
    axes = checked_axes(x, w, b, group, window)
    require_groups("channels", x.shape[1], offset_group)
    batch, rank, kernels, sizes = len(x), len(axes), w.shape[2:], [axis.windows for axis in axes]
    taps, windows = math.prod(kernels), math.prod(sizes)
    require_shape("the offsets", offset, (batch, offset_group * taps * rank, *sizes))
    if mask is not None:
        require_shape("the mask", mask, (batch, offset_group * taps, *sizes))
    moves = widened(offset).reshape(batch, offset_group, taps, rank, windows)
    images = widened(x).reshape(batch, offset_group, x.shape[1] // offset_group, *x.shape[2:])
    filters = widened(w).reshape(group, len(w) // group, w.shape[1] * taps)
    tap_at, window_at = (np.indices(each).reshape(rank, -1) for each in (kernels, sizes))
    y = np.empty((batch, len(w), *sizes), filters.dtype)
    # One sample at a time bounds the memory of the windows.
    for index in range(batch):
        around = []
        for dim, axis in enumerate(axes):
            unmoved = np.add.outer(tap_at[dim] * axis.dilation, window_at[dim] * axis.stride)
            places = moves[index, :, :, dim] + (unmoved - axis.head).astype(y.dtype)
            pixels, weights = neighbours(places, "linear")
            around.append(list(zip(or_beyond(pixels, axis.size), weights, strict=True)))
        columns = sample(images[index], around)
        if mask is not None:
            columns *= widened(mask[index]).reshape(offset_group, 1, taps, windows)
        y[index] = (filters @ columns.reshape(group, -1, windows)).reshape(y.shape[1:])
    if b is not None:
        y += widened(b).reshape(-1, *[1] * rank)
    return narrowed(y, x)
