"""Convolutions and products of quantized tensors.

The sums are exact: the integers are held in floats that are wide enough.
"""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import opcore
from opcore_numpy.int8._tensor import (
    AWAY_FROM_ZERO,
    QuantizedTensor,
    Target,
    images,
    quantized,
    rounded,
    scale_of,
)
from opcore_numpy.int8._windows import Windows, as_given, placed, sizes, span
from opcore_numpy.kit import Array, canonical_axis, kernel, require_shape
from opcore_numpy.kit.windows import Axis


class _Transposed(Windows, total=False):
    adj: int
    adj_h: int
    adj_w: int
    adjs: Sequence[int]


def _finished(
    sums: Array, unit: float, b: QuantizedTensor | None, target: Target, relu: bool = False
) -> QuantizedTensor:
    """A bias counts in the unit of the products, whatever scale and zero point it carries."""
    if b is not None:
        require_shape("the bias", quantized(b, "the bias", np.int32).data, sums.shape[-1:])
        sums = np.add(sums, b.data, dtype=np.float64)
    scale, _ = scale_of(target)
    fraction, exponent = math.frexp(np.float32(unit) / np.float32(scale))
    if exponent > 0:
        return rounded(sums, unit, target, relu)
    # Caffe2 works in fixed point, and so rounds after the fraction and again after the power of
    # two. Rounding once would differ by a step here and there, which adds up over many layers.
    scaled = np.multiply(sums, fraction, dtype=np.float64)
    scaled += 0.5
    np.floor(scaled, out=scaled)
    return rounded(scaled, math.ldexp(scale, exponent) * AWAY_FROM_ZERO, target, relu)


def _per_group(what: str, count: int, group: int) -> int:
    if group < 1 or count % group:
        raise opcore.OperatorError(f"{count} {what} do not make {group} equal groups")
    return count // group


def _patches(x: Array, axes: Sequence[Axis]) -> Array:
    """A view of what each window holds, as N x H x W x kernel_h x kernel_w x C."""
    padding = [(max(axis.head, 0), max(axis.tail, 0)) for axis in axes]
    if any(map(any, padding)):
        x = np.pad(x, [(0, 0), *padding, (0, 0)])
    view = sliding_window_view(x, [span(axis) for axis in axes], (1, 2))
    rows, columns = (slice(max(-a.head, 0), None, a.stride) for a in axes)
    down, across = axes
    view = view[:, rows, columns, :, :: down.dilation, :: across.dilation]
    return np.moveaxis(view[:, : down.windows, : across.windows], 3, -1)


def _correlate(patches: Array, weights: Array, group: int) -> Array:
    filters, height, width, depth = weights.shape
    shape = (*patches.shape[:3], filters)
    if depth == 1 and filters == group:
        # With a filter for each channel, the matrices would have only one column.
        sums = np.zeros(shape, weights.dtype)
        for row, column in np.ndindex(height, width):
            sums += patches[:, :, :, row, column] * weights[:, row, column, 0].copy()
        return sums
    length = height * width * depth
    grouped = np.moveaxis(patches.reshape(*patches.shape[:5], group, depth), 5, 0)
    rows = grouped.reshape(group, math.prod(shape[:3]), length)
    sums = rows @ weights.reshape(group, filters // group, length).swapaxes(1, 2)
    return sums.swapaxes(0, 1).reshape(shape)


def _declare_convolution(relu: bool) -> opcore.Kernel[..., Any]:
    def convolve(
        x: QuantizedTensor,
        w: QuantizedTensor,
        b: QuantizedTensor | None = None,
        *,
        group: int = 1,
        **given: Unpack[Windows],
    ) -> QuantizedTensor:
        axes = placed(given, images(x).data.shape[1:3])
        weights = quantized(w, "the filter").as_weights
        depth = _per_group("channels", x.data.shape[3], group)
        require_shape("the filter", weights, (len(weights), axes[0].kernel, axes[1].kernel, depth))
        _per_group("filters", len(weights), group)
        sums = _correlate(_patches(x.centred(weights.dtype), axes), weights, group)
        return _finished(sums, x.scale * w.scale, b, given, relu)

    doc = "Convolve quantized NHWC images" + ", and raise negative results to 0" * relu + "."
    return kernel("Int8Conv" + "Relu" * relu, doc=doc)(convolve)


CONVOLUTIONS = [_declare_convolution(relu) for relu in (False, True)]


@kernel("Int8ConvTranspose")
def convolve_transposed(
    x: QuantizedTensor,
    w: QuantizedTensor,
    b: QuantizedTensor | None = None,
    *,
    group: int = 1,
    **given: Unpack[_Transposed],
) -> QuantizedTensor:
    """The transposed convolution of quantized NHWC images, in one group."""
    batch, *extent, channels = images(x).data.shape
    if group != 1 or given.get("legacy_pad") == 3:
        raise opcore.OperatorError("it takes neither groups nor legacy_pad=3")
    axes = []
    for axis, extra in zip(as_given(given, extent), sizes(given, "adj", 0), strict=True):
        size = (axis.size - 1) * axis.stride + span(axis) + extra - axis.head - axis.tail
        if size < 1 or extra > axis.stride:
            raise opcore.OperatorError("the padding leaves no output, or adj exceeds the stride")
        axes.append(axis._replace(size=size))
    weights = quantized(w, "the filter").centred(np.float64)
    down, across = axes
    require_shape("the filter", weights, (channels, down.kernel, across.kernel, weights.shape[-1]))
    values = x.centred(np.float64)
    # The sums are made without the padding cut off, so that every offset lands whole.
    whole = [axis.head + axis.size + axis.tail for axis in axes]
    sums = np.zeros((batch, *whole, weights.shape[-1]))
    for row, column in np.ndindex(down.kernel, across.kernel):
        top, left = row * down.dilation, column * across.dilation
        reached = sums[:, top :: down.stride, left :: across.stride][:, : extent[0], : extent[1]]
        reached += np.tensordot(values, weights[:, row, column], 1)
    sums = sums[:, down.head :, across.head :][:, : down.size, : across.size]
    return _finished(sums, x.scale * w.scale, b, given)


@kernel("Int8FC")
def fully_connected(
    x: QuantizedTensor,
    w: QuantizedTensor,
    b: QuantizedTensor,
    *,
    axis: int = 1,
    axis_w: int = 1,
    **target: Unpack[Target],
) -> QuantizedTensor:
    """Multiply the quantized rows that start at `axis` by those of the weights, and add a bias."""
    shape, weights = quantized(x).data.shape, quantized(w, "the weights").as_weights
    axis, axis_w = canonical_axis(axis, len(shape)), canonical_axis(axis_w, weights.ndim)
    depth, w_depth = math.prod(shape[axis:]), math.prod(weights.shape[axis_w:])
    if depth != w_depth or not axis_w:
        raise opcore.OperatorError(
            f"rows of {depth} values do not fit weights of shape {list(weights.shape)}"
        )
    rows = x.centred(weights.dtype).reshape(math.prod(shape[:axis]), depth)
    sums = rows @ weights.reshape(math.prod(weights.shape[:axis_w]), depth).T
    return _finished(sums.reshape(*shape[:axis], sums.shape[1]), x.scale * w.scale, b, target)
