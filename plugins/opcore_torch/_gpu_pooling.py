"""torch's own pooling: one launch on a GPU, where passes over shifted slices are many.

On the CPU those passes are the faster way. torch's kernels give NaN for a window that has one, as
the passes do, but they take only some geometries.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from opcore_numpy.kit.windows import Axis

# What a lone spatial dimension gets beside it, since torch's one-dimensional forms can do less.
_FLAT = Axis(size=1, windows=1, kernel=1, stride=1, head=0, tail=0)


class GpuPooling(NamedTuple):
    """Windows in torch's terms: as much padding at the end as at the start, and `ceil_mode`."""

    kernel: list[int]
    stride: list[int]
    padding: list[int]
    ceil_mode: bool
    channel_dim: int

    def maxima(self, x: Tensor) -> Tensor:
        pool = functional.max_pool2d if len(self.kernel) == 2 else functional.max_pool3d
        y = pool(self._arranged(x), self.kernel, self.stride, self.padding, 1, self.ceil_mode)
        return self._like(y, x)

    def means(self, x: Tensor, counts_padding: bool) -> Tensor:
        pool = functional.avg_pool2d if len(self.kernel) == 2 else functional.avg_pool3d
        y = pool(self._arranged(x), *self[:4], False, self._divisor(counts_padding))
        return self._like(y, x)

    def means_gradient(self, dy: Tensor, x: Tensor, counts_padding: bool) -> Tensor:
        """For one or two spatial dimensions. With three, torch adds in no fixed order."""
        dx = torch.ops.aten.avg_pool2d_backward.default(
            self._arranged(dy), self._arranged(x), *self[:4], False, self._divisor(counts_padding)
        )
        return self._like(dx, x)

    def _divisor(self, counts_padding: bool) -> int | None:
        """torch's `count_include_pad` would leave out the padding that `ceil_mode` adds."""
        return math.prod(self.kernel) if counts_padding else None

    def _arranged(self, x: Tensor) -> Tensor:
        x = x.movedim(self.channel_dim, 1)
        return x[..., None] if x.ndim == 3 else x

    def _like(self, y: Tensor, x: Tensor) -> Tensor:
        return (y[..., 0] if x.ndim == 3 else y).movedim(1, self.channel_dim)


def gpu_pooling(x: Tensor, placed: Sequence[tuple[int, Axis]]) -> GpuPooling | None:
    """None unless `x` is floats on a GPU and torch has these windows, each with its dimension."""
    if not (x.is_cuda and x.is_floating_point() and x.numel()) or len(placed) > 3:
        return None
    axes = [axis for _, axis in placed] + [_FLAT] * (len(placed) == 1)
    # A lone window is a plain reduction, which torch's pooling would leave to one thread.
    if all(axis.windows == 1 for axis in axes):
        return None
    if not all(
        0 <= 2 * axis.head <= axis.kernel <= axis.size and axis.dilation == 1 for axis in axes
    ):
        return None
    for ceil_mode in False, True:
        if all(_torch_windows(axis, ceil_mode) == axis.windows for axis in axes):
            kernel, stride = [axis.kernel for axis in axes], [axis.stride for axis in axes]
            channel_dim = -1 if placed[0][0] == 1 else 1
            return GpuPooling(kernel, stride, [axis.head for axis in axes], ceil_mode, channel_dim)
    return None


def _torch_windows(axis: Axis, ceil_mode: bool) -> int:
    room = axis.size + 2 * axis.head - axis.kernel
    steps = -(-room // axis.stride) if ceil_mode else room // axis.stride
    starts_in_padding = steps * axis.stride >= axis.size + axis.head
    return steps if starts_in_padding else steps + 1
