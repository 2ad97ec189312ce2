"""Convolutions as their definition has them: each window of the padded image, times each filter.

The fast methods skip some products with zero and add others, which shows once the other factor is
NaN or infinite. These serve that case, one sample at a time to bound the memory of the windows.
"""

import math
from collections.abc import Sequence
from itertools import product

from torch import Tensor
from torch.nn.functional import pad

from opcore_numpy.kit.windows import Axis


def pad_ends(x: Tensor, ends: list[tuple[int, int]]) -> Tensor:
    """Add zeros before and after each spatial dimension. A negative number crops."""
    amounts = [amount for pair in reversed(ends) for amount in pair]
    if not any(amounts):
        return x
    # Cropping comes last, since it may take more than there was at first.
    if min(amounts) < 0 < max(amounts):
        return pad(pad(x, [max(n, 0) for n in amounts]), [min(n, 0) for n in amounts])
    return pad(x, amounts)


def patches(x: Tensor, axes: Sequence[Axis]) -> Tensor:
    """A column for each window."""
    x = pad_ends(x, [(axis.head, axis.tail) for axis in axes])
    for dim, axis in enumerate(axes, 2):
        span = (axis.kernel - 1) * axis.dilation + 1
        x = x.unfold(dim, span, axis.stride)[..., :: axis.dilation]
    places, offsets = range(2, 2 + len(axes)), range(2 + len(axes), x.ndim)
    return x.permute(1, *offsets, 0, *places).flatten(0, len(axes)).flatten(1)


def convolve(x: Tensor, w: Tensor, axes: Sequence[Axis], group: int) -> Tensor:
    y = x.new_empty(len(x), len(w), *(axis.windows for axis in axes))
    for index, sample in enumerate(x):
        windows = _in_groups(patches(sample[None], axes), group)
        y[index] = (_in_groups(w, group) @ windows).view(y.shape[1:])
    return y


def filter_gradient(dy: Tensor, x: Tensor, w: Tensor, axes: Sequence[Axis], group: int) -> Tensor:
    dw = _in_groups(w.new_zeros(w.shape), group)
    for gradient, sample in zip(dy, x, strict=True):
        dw += _in_groups(gradient, group) @ _in_groups(patches(sample[None], axes), group).mT
    return dw.view(w.shape)


def convolve_transposed(x: Tensor, w: Tensor, axes: Sequence[Axis], group: int) -> Tensor:
    """Also the gradient of a convolution's input."""
    y = x.new_zeros(len(x), w.shape[1] * group, *(a.head + a.size + a.tail for a in axes))
    for tap, offsets in enumerate(product(*(range(axis.kernel) for axis in axes))):
        places = [
            slice(n * a.dilation, n * a.dilation + a.windows * a.stride, a.stride)
            for n, a in zip(offsets, axes, strict=True)
        ]
        taps = _in_groups(w.flatten(2)[:, :, tap], group).mT
        target = y[slice(None), slice(None), *places]
        for index, sample in enumerate(x):
            target[index] += (taps @ _in_groups(sample, group)).view(target.shape[1:])
    return pad_ends(y, [(-axis.head, -axis.tail) for axis in axes])


def _in_groups(x: Tensor, group: int) -> Tensor:
    """A matrix for each equal part of the first dimension."""
    return x.reshape(group, len(x) // group, math.prod(x.shape[1:]))
