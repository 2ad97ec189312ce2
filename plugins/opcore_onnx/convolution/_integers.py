"""Convolutions of 8-bit integers, whose sums are exact.

They run on the fast kernels for float32, and only on the CPU: a GPU's library may choose a method
such as Winograd's, which rounds.
"""

from collections.abc import Sequence
from typing import Unpack

import torch
from torch import Tensor

import opcore
from opcore_numpy.kit import require_dtype
from opcore_numpy.kit.windows import Axis
from opcore_onnx._common import DOMAIN
from opcore_onnx._windows import WindowAttributes
from opcore_onnx.convolution._checks import checked_axes
from opcore_torch.kit import convolve, kernel, suits_onednn

_BYTES = ("int8", "uint8")
# float32 holds every integer up to 2**24, and a pixel differs from its zero point by 255 at most.
_MOST_WEIGHT = (1 << 24) // 255


def _along_first(what: str, values: Tensor, count: int, ndim: int) -> Tensor:
    """One value, or one for each of `count` filters, shaped to broadcast along the first axis."""
    if values.ndim > 1 or values.numel() not in (1, count):
        choice = f" or {count}" if count > 1 else ""
        raise opcore.OperatorError(
            f"{what} must be one value{choice}, not of shape {list(values.shape)}"
        )
    return values.reshape(-1, *[1] * (ndim - 1))


def _centred(what: str, x: Tensor, zero: Tensor | None, count: int) -> Tensor:
    require_dtype(_BYTES, x, x if zero is None else zero)
    if zero is None:
        return x.float()
    return x.float().sub_(_along_first(f"the zero point of {what}", zero, count, x.ndim))


def _exact_sums(x: Tensor, w: Tensor, axes: Sequence[Axis], group: int) -> Tensor:
    """The int32 convolution of floats that hold differences of bytes."""
    if suits_onednn(x) and suits_onednn(w):
        if w.flatten(1).abs().sum(1).max() <= _MOST_WEIGHT:
            return convolve(x, w, None, axes, group).int()
        if w.shape[1] > 1:
            # A partial sum might be rounded, so each half of the channels is summed apart.
            halves = zip(torch.unflatten(x, 1, (group, -1)).chunk(2, 2), w.chunk(2, 1), strict=True)
            first, second = (
                _exact_sums(part.flatten(1, 2).contiguous(), filters, axes, group)
                for part, filters in halves
            )
            return first.add_(second)
    return convolve(x.double(), w.double(), None, axes, group).long().int()


@kernel("ConvInteger", domain=DOMAIN, version=10, devices=("cpu",))
def conv_integer(
    x: Tensor,
    w: Tensor,
    x_zero: Tensor | None = None,
    w_zero: Tensor | None = None,
    *,
    group: int = 1,
    **window: Unpack[WindowAttributes],
) -> Tensor:
    """Convolve bytes, less their zero points, into int32."""
    axes = checked_axes(x, w, None, group, window)
    return _exact_sums(_centred("x", x, x_zero, 1), _centred("w", w, w_zero, len(w)), axes, group)


@kernel("QLinearConv", domain=DOMAIN, version=10, devices=("cpu",))
def qlinear_conv(
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero: Tensor,
    y_scale: Tensor,
    y_zero: Tensor,
    b: Tensor | None = None,
    *,
    group: int = 1,
    **window: Unpack[WindowAttributes],
) -> Tensor:
    """Convolve quantised tensors, add an int32 bias, and quantise the result."""
    axes, filters, ndim = checked_axes(x, w, b, group, window), len(w), x.ndim - 1
    require_dtype(("float32",), x_scale, w_scale, y_scale)
    require_dtype(_BYTES, y_zero)
    sums = _exact_sums(_centred("x", x, x_zero, 1), _centred("w", w, w_zero, filters), axes, group)
    if b is not None:
        require_dtype(("int32",), b)
        sums += _along_first("the bias", b, filters, ndim)
    scale = _along_first("x_scale", x_scale, 1, 1) * _along_first("w_scale", w_scale, filters, ndim)
    y = sums.float().mul_(scale / _along_first("y_scale", y_scale, 1, 1)).round_()
    y += _along_first("the zero point of y", y_zero, 1, 1)
    limits = torch.iinfo(y_zero.dtype)
    return y.clamp_(limits.min, limits.max).to(y_zero.dtype)
