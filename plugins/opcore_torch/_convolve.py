"""Convolutions of checked operands. Tensors are indexed channels first, whatever their layout."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import torch
from torch import Tensor

from opcore_numpy.kit.windows import Axis
from opcore_torch import _by_definition
from opcore_torch._by_definition import pad_ends, patches
from opcore_torch._products import product, suits_onednn

# The gradients of the input and of the filter.
Gradients: TypeAlias = tuple[Tensor | None, Tensor]
# Up to this many windows, oneDNN spends longer on rearranging a filter than on its gradient.
_FEW_WINDOWS = 100
# As in a picture. oneDNN works on 8 or 16 channels at a time.
_FEW_CHANNELS = 4


def convolve(x: Tensor, w: Tensor, b: Tensor | None, axes: Sequence[Axis], group: int) -> Tensor:
    """Correlate `x` with each filter of `w`, and add the bias. `axes` lie over `x`."""
    if group == 1 and _is_one_product(x, axes):
        pixels = _as_matrix(x[_sampled(axes)])
        sizes = [axis.windows for axis in axes]
        if not x.is_contiguous():
            return _as_image(product(pixels.T, w.flatten(1).T, b).T, len(x), sizes)
        return _add_bias(_as_image(product(w.flatten(1), pixels), len(x), sizes), b)
    if any(axis.head > 0 for axis in axes) and not _is_finite(w):
        return _add_bias(_by_definition.convolve(x, w, axes, group), b)
    x, padding = pad_unevenness(x, axes)
    stride, dilation = [axis.stride for axis in axes], [axis.dilation for axis in axes]
    # For small images torch would choose a slower method of its own.
    if len(axes) == 2 and suits_onednn(x):
        return torch.mkldnn_convolution(x, w, b, padding, stride, dilation, group)
    return torch.convolution(x, w, b, stride, padding, dilation, False, [0] * len(axes), group)


def convolve_backward(
    dy: Tensor, x: Tensor, w: Tensor, axes: Sequence[Axis], group: int, wants_dx: bool
) -> Gradients:
    if group == 1 and _is_one_product(x, axes):
        return _product_backward(dy, x, w, axes, wants_dx)
    if _has_gaps(axes) and not (_is_finite(dy) and _is_finite(w)):
        dx = _by_definition.convolve_transposed(dy, w, axes, group) if wants_dx else None
        return dx, _by_definition.filter_gradient(dy, x, w, axes, group)
    padded, padding = pad_unevenness(x, axes)
    windows = len(x) * math.prod(axis.windows for axis in axes)
    unfolds = group == 1 and x.is_cpu and x.is_contiguous() and 0 < windows <= _FEW_WINDOWS
    by_phases = wants_dx and group == 1 and _suits_phases(x, axes)
    wanted = wants_dx and not by_phases, not unfolds
    dx, dw = _backward(dy, padded, w, axes, padding, group, False, wanted)
    if unfolds:
        dw = product(_as_matrix(dy), patches(x, axes).T).view(w.shape)
    if by_phases:
        dx = _input_gradient_by_phases(dy, w, axes)
    elif dx is not None and padded is not x:
        dx = pad_ends(dx, [(p - a.head, p - a.tail) for p, a in zip(padding, axes, strict=True)])
    return dx, dw


def convolve_transposed(
    x: Tensor, w: Tensor, b: Tensor | None, axes: Sequence[Axis], group: int
) -> Tensor:
    """Add up a copy of the filter for each value of `x`, and a bias. `axes` lie over the result."""
    if _has_gaps(axes) and not _is_finite(w):
        return _add_bias(_by_definition.convolve_transposed(x, w, axes, group), b)
    stride, dilation = [axis.stride for axis in axes], [axis.dilation for axis in axes]
    zeros = [0] * len(axes)
    y = torch.convolution(x, w, None, stride, zeros, dilation, True, zeros, group)
    return _add_bias(pad_ends(y, [(-axis.head, -axis.tail) for axis in axes]), b)


def convolve_transposed_backward(
    dy: Tensor, x: Tensor, w: Tensor, axes: Sequence[Axis], group: int, wants_dx: bool
) -> Gradients:
    dy = pad_ends(dy, [(axis.head, axis.tail) for axis in axes])
    return _backward(dy, x, w, axes, [0] * len(axes), group, True, (wants_dx, True))


def _backward(
    dy: Tensor,
    x: Tensor,
    w: Tensor,
    axes: Sequence[Axis],
    padding: list[int],
    group: int,
    transposed: bool,
    wanted: tuple[bool, bool],
) -> Gradients:
    stride, dilation = [axis.stride for axis in axes], [axis.dilation for axis in axes]
    zeros, mask = [0] * len(axes), [*wanted, False]
    dx, dw, _ = torch.ops.aten.convolution_backward.default(
        dy, x, w, None, stride, padding, dilation, transposed, zeros, group, mask
    )
    return dx if wanted[0] else None, dw


def _add_bias(y: Tensor, b: Tensor | None) -> Tensor:
    return y if b is None else y.add_(b.view(-1, *[1] * (y.ndim - 2)))


def _has_gaps(axes: Sequence[Axis]) -> bool:
    """Whether a fast method may skip the zeros of padding, or put in zeros between the strides."""
    return any(axis.head > 0 or axis.stride > 1 for axis in axes)


def _is_finite(x: Tensor) -> bool:
    """One quick pass. A sum that overflows only costs time. Asking a GPU would stall its stream."""
    return not x.is_cpu or math.isfinite(x.detach().sum().item())


def pad_unevenness(x: Tensor, axes: Sequence[Axis]) -> tuple[Tensor, list[int]]:
    """torch pads both ends alike. Returns the input with the excess added, and what is left."""
    even = [max(min(axis.head, axis.tail), 0) for axis in axes]
    return pad_ends(x, [(a.head - p, a.tail - p) for p, a in zip(even, axes, strict=True)]), even


def _is_one_product(x: Tensor, axes: Sequence[Axis]) -> bool:
    """A 1x1 filter on pixels that lie as one matrix: of one image, or with the channels last."""
    if not (x.is_cpu and x.numel() and (len(x) == 1 or not x.is_contiguous())):
        return False
    return all(axis.kernel == 1 and axis.head == 0 and axis.tail <= 0 for axis in axes)


def _product_backward(
    dy: Tensor, x: Tensor, w: Tensor, axes: Sequence[Axis], wants_dx: bool
) -> Gradients:
    sampled, dy_matrix = x[_sampled(axes)], _as_matrix(dy)
    dw = product(dy_matrix, _as_matrix(sampled).T).view(w.shape)
    if not wants_dx:
        return None, dw
    w = w.flatten(1)
    dx_matrix = product(w.T, dy_matrix) if x.is_contiguous() else product(dy_matrix.T, w).T
    dx = _as_image(dx_matrix, len(x), sampled.shape[2:])
    if dx.shape == x.shape:
        return dx, dw
    whole = torch.zeros_like(x)
    whole[_sampled(axes)] = dx
    return whole, dw


def _suits_phases(x: Tensor, axes: Sequence[Axis]) -> bool:
    if len(axes) != 2 or x.shape[1] > _FEW_CHANNELS or not suits_onednn(x):
        return False
    return all(axis.stride > 1 and axis.dilation == 1 for axis in axes)


def _input_gradient_by_phases(dy: Tensor, w: Tensor, axes: Sequence[Axis]) -> Tensor:
    """Pixels a stride apart meet the same taps of the filter, so each such phase is a convolution.

    Computing the phases as channels fills the vectors that a few channels would leave empty.
    """
    w = pad_ends(w, [(0, -axis.kernel % axis.stride) for axis in axes])
    (filters, channels), down, across = w.shape[:2], axes[0].stride, axes[1].stride
    taps = w.shape[2] // down, w.shape[3] // across
    w = w.reshape(filters, channels, taps[0], down, taps[1], across).flip(2, 4)
    w = w.permute(1, 3, 5, 0, 2, 4).reshape(-1, filters, *taps)
    phases = torch.mkldnn_convolution(dy, w, None, [n - 1 for n in taps], [1, 1], [1, 1], 1)
    dx = torch.unflatten(phases, 1, (channels, down, across)).permute(0, 1, 4, 2, 5, 3)
    dx = dx.flatten(4).flatten(2, 3)
    return pad_ends(
        dx, [(-a.head, a.head + a.size - n) for a, n in zip(axes, dx.shape[2:], strict=True)]
    )


def _sampled(axes: Sequence[Axis]) -> tuple[slice, ...]:
    return slice(None), slice(None), *(slice(None, None, axis.stride) for axis in axes)


def _as_matrix(image: Tensor) -> Tensor:
    """A row for each channel."""
    return image.transpose(0, 1).flatten(1)


def _as_image(matrix: Tensor, batch: int, sizes: Sequence[int]) -> Tensor:
    return matrix.view(-1, batch, *sizes).transpose(0, 1)
