"""Moving a quantized tensor's integers about, with the kernels that do so for plain tensors."""

import warnings
from collections.abc import Sequence
from typing import Literal, Unpack

import numpy as np

import opcore
from opcore_numpy import shapes
from opcore_numpy.images import _channels, _resizing
from opcore_numpy.int8._tensor import QuantizedTensor, Target, images, like, quantized
from opcore_numpy.int8._windows import Windows
from opcore_numpy.kit import Array, canonical_axis, kernel


@kernel("Int8Concat", outputs=(1, 2))
def concat(
    first: QuantizedTensor,
    *others: QuantizedTensor,
    axis: int | None = None,
    order: Literal["NHWC", "NCHW", ""] = "",
    add_axis: bool = False,
    **target: Unpack[Target],
) -> tuple[QuantizedTensor, Array]:
    """Join quantized tensors along `axis`, the channels of `order`, or else the first axis."""
    parts = [quantized(x, f"input {index}").data for index, x in enumerate((first, *others))]
    if add_axis:
        raise opcore.OperatorError("it does not provide add_axis")
    if any((x.scale, x.zero_point) != (first.scale, first.zero_point) for x in others):
        # A saved model has been measured with this, so converting the inputs would change it.
        message = "Int8Concat reads all inputs with the first one's scale and zero point"
        warnings.warn(f"{message}, as in Caffe2, yet they differ", opcore.OpcoreWarning, 1)
    if axis is None:
        axis = {"NHWC": 3, "NCHW": 1, "": 0}[order]
    data, lengths = shapes.concat.function(*parts, axis=axis)
    return like(first, data, target), lengths


@kernel("Int8ChannelShuffle", inplace=True)
def channel_shuffle(
    x: QuantizedTensor, *, group: int = 1, **given: Unpack[Windows]
) -> QuantizedTensor:
    """Interleave equal groups of channels, which come last. A window's arguments have no effect."""
    if given.get("order", "").upper() != "NHWC":
        raise opcore.OperatorError('it takes channels last only, and needs order="NHWC"')
    data = _channels.channel_shuffle.function(images(x).data, group=group, order="NHWC")
    return like(x, data, given)


@kernel("Int8Reshape", inplace={0: 0})
def reshape(
    x: QuantizedTensor,
    new_shape: Array | None = None,
    *,
    shape: Sequence[int] | None = None,
    **target: Unpack[Target],
) -> tuple[QuantizedTensor, Array]:
    """Reshape, for a quantized tensor."""
    data, old_shape = shapes.reshape.function(quantized(x).data, new_shape, shape=shape)
    return like(x, data, target), old_shape


@kernel("Int8Flatten")
def flatten(x: QuantizedTensor, *, axis: int = 1, **target: Unpack[Target]) -> QuantizedTensor:
    """Flatten, for a quantized tensor."""
    return like(x, shapes.flatten.function(quantized(x).data, axis=axis), target)


@kernel("Int8Transpose")
def transpose(
    x: QuantizedTensor, *, axes: Sequence[int] = (), **target: Unpack[Target]
) -> QuantizedTensor:
    """Transpose, for a quantized tensor."""
    return like(x, shapes.transpose.function(quantized(x).data, axes=axes), target)


@kernel("Int8Slice")
def slice_(
    x: QuantizedTensor,
    starts_input: Array | None = None,
    ends_input: Array | None = None,
    *,
    starts: Sequence[int] | None = None,
    ends: Sequence[int] | None = None,
    dim: int | None = None,
    start_idx: int = 0,
    end_idx: int = -1,
    **target: Unpack[Target],
) -> QuantizedTensor:
    """Slice, for a quantized tensor. With `dim`, it cuts that axis from start_idx to end_idx."""
    data = quantized(x).data
    if dim is not None and starts is None:
        before = canonical_axis(dim, data.ndim)
        starts, ends = [0] * before + [start_idx], [-1] * before + [end_idx]
    data = shapes.slice_.function(data, starts_input, ends_input, starts=starts, ends=ends)
    return like(x, data, target)


@kernel("Int8ResizeNearest")
def resize_nearest(
    x: QuantizedTensor,
    *,
    height_scale: float = 1.0,
    width_scale: float = 1.0,
    output_size: Sequence[int] = (),
    **target: Unpack[Target],
) -> QuantizedTensor:
    """ResizeNearest, for quantized images. They are NHWC whatever `order` says, as in Caffe2."""
    scales = np.array([height_scale, width_scale], np.float32)
    data = _resizing.resize_nearest.function(images(x).data, scales, order="NHWC")
    if output_size and tuple(output_size) != data.shape[1:3]:
        raise opcore.OperatorError(
            f"only the scales set the size, and they give {list(data.shape[1:3])}, "
            f"not the output_size {list(output_size)}"
        )
    return like(x, data, target)
