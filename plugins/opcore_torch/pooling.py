"""Max, average and Lp pooling."""

import math
from functools import lru_cache
from typing import Any, Unpack

import torch
from torch import Tensor

import opcore
from opcore_numpy.kit import FLOATS, require_dtype, require_shape
from opcore_numpy.kit.windows import Axis, spread, taps, window_maxima, window_sums
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch._common import kernel
from opcore_torch._geometry import (
    DilatedWindowArguments,
    Window,
    expand,
    largest,
    place,
    read_window,
)
from opcore_torch._gpu_pooling import gpu_pooling


@lru_cache(maxsize=1024)
def _place(window: Window, shape: tuple[int, ...]) -> tuple[tuple[int, Axis], ...]:
    """Each spatial dimension's position and windows."""
    axes = place(window, shape)
    pads = expand("pad", window.pad, 2 * len(axes))
    if any(pad >= axis.kernel for pad, axis in zip(pads, axes * 2, strict=True)):
        raise opcore.OperatorError("the padding must be smaller than the kernel")
    return tuple(enumerate(axes, 1 if window.channels_last else 2))


def _pooled_shape(shape: tuple[int, ...], axes: tuple[tuple[int, Axis], ...]) -> tuple[int, ...]:
    sizes = list(shape)
    for dim, axis in axes:
        sizes[dim] = axis.windows
    return tuple(sizes)


def _spread_to_maxima(dy: Tensor, x: Tensor, y: Tensor, dim: int, axis: Axis) -> Tensor:
    """Add each window's value to every place in it where `x` equals its maximum `y`."""
    dx = torch.zeros_like(x)
    for windows, read in taps(dim, axis):
        values = x[read]
        # Comparing into floats is vectorised; comparing into booleans and converting is not.
        is_maximum = torch.eq(values, y[windows], out=values.new_empty(values.shape))
        dx[read].addcmul_(is_maximum, dy[windows])
    return dx


class _Pooling:
    def __init__(
        self, *, count_include_pad: bool = False, **window: Unpack[DilatedWindowArguments]
    ) -> None:
        self._window = read_window(window)
        self._counts_padding = count_include_pad
        if largest(self._window.dilation) > 1:
            raise opcore.OperatorError("pooling takes no dilation")

    def result_type(self, x: Any) -> opcore.TensorType:
        """The checks read only shapes and dtypes, so they take a type as well as a tensor."""
        return opcore.TensorType(_pooled_shape(x.shape, self._axes(x)), x.dtype)

    def _axes(self, x: Tensor, **pooled: Tensor) -> tuple[tuple[int, Axis], ...]:
        require_dtype(FLOATS, x, *pooled.values())
        axes = _place(self._window, x.shape)
        for name, tensor in pooled.items():
            require_shape(name, tensor, _pooled_shape(x.shape, axes))
        return axes

    def _divisor(self, x: Tensor, axes: tuple[tuple[int, Axis], ...]) -> Tensor | int:
        """How many values each window averages."""
        if self._counts_padding or all(max(axis.head, axis.tail) <= 0 for _, axis in axes):
            return math.prod(axis.kernel for _, axis in axes)
        sizes = {dim: axis.size for dim, axis in axes}
        counts = x.new_ones([sizes.get(dim, 1) for dim in range(x.ndim)])
        for dim, axis in axes:
            counts = window_sums(torch, counts, dim, axis)
        return counts


class _MaxPool(_Pooling):
    """The largest value in each window."""

    def __call__(self, x: Tensor) -> Tensor:
        axes = self._axes(x)
        if pooling := gpu_pooling(x, axes):
            return pooling.maxima(x)
        for dim, axis in axes:
            x = window_maxima(torch, x, dim, axis)
        return x


class _MaxPoolGradient(_Pooling):
    """Gives the whole gradient of a window to each of its largest values."""

    def __call__(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        axes = self._axes(x, Y=y, dY=dy)
        # A value is a maximum of its box if and only if it is one at every stage of the pooling.
        stages = [x]
        for dim, axis in axes[:-1]:
            stages.append(window_maxima(torch, stages[-1], dim, axis))
        for (dim, axis), stage in zip(axes[::-1], stages[::-1], strict=True):
            dy, y = _spread_to_maxima(dy, stage, y, dim, axis), stage
        return dy


class _AveragePool(_Pooling):
    """The mean of each window, in which padding counts only with `count_include_pad`."""

    def __call__(self, x: Tensor) -> Tensor:
        axes = self._axes(x)
        # A window's sum can overflow half precision although its mean does not.
        sums = x.float() if x.dtype == torch.float16 else x
        if pooling := gpu_pooling(x, axes):
            return pooling.means(sums, self._counts_padding).to(x.dtype)
        divisor = self._divisor(sums, axes)
        if all(axis.kernel == axis.size and not (axis.head or axis.tail) for _, axis in axes):
            return x.mean([dim for dim, _ in axes], keepdim=True)
        for dim, axis in axes:
            sums = window_sums(torch, sums, dim, axis)
        return sums.div_(divisor).to(x.dtype)


class _AveragePoolGradient(_Pooling):
    """Shares the gradient of a window equally among its values."""

    def __call__(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        axes = self._axes(x, dY=dy)
        if len(axes) < 3 and (pooling := gpu_pooling(x, axes)):
            return pooling.means_gradient(dy, x, self._counts_padding)
        dy = dy / self._divisor(x, axes)
        for dim, axis in axes[::-1]:
            dy = spread(torch, dy, dim, axis)
        return dy


class _Lp(_Pooling):
    def __init__(self, *, p: float = 2.0, **window: Unpack[DilatedWindowArguments]) -> None:
        super().__init__(**window)
        if p <= 0:
            raise opcore.OperatorError(f"p must be positive, not {p:g}")
        self._p = p


class _LpPool(_Lp):
    """The p-norm of each window."""

    def __call__(self, x: Tensor) -> Tensor:
        axes, powers = self._axes(x), x.abs().pow_(self._p)
        for dim, axis in axes:
            powers = window_sums(torch, powers, dim, axis)
        return powers.pow_(1 / self._p)


class _LpPoolGradient(_Lp):
    """The gradient of LpPool, taken as 0 where the input is 0."""

    def __call__(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        axes = self._axes(x, Y=y, dY=dy)
        shares = dy * y.pow(1 - self._p)
        for dim, axis in axes[::-1]:
            shares = spread(torch, shares, dim, axis)
        return shares.mul_(x.abs().pow_(self._p - 1).copysign_(x)).masked_fill_(x == 0, 0)


def _declare(
    family: str, rank: str, forward: type[_Pooling], backward: type[_Pooling]
) -> list[opcore.Kernel[..., _Pooling]]:
    name = family + rank
    return [
        kernel(
            name,
            gradient=f"{name}Gradient(x0, y0, dy0) -> dx0",
            computes=family,
            shape=lambda inputs, arguments: [forward(**arguments).result_type(*inputs)],
            thread_safe=True,
        )(forward),
        kernel(f"{name}Gradient", thread_safe=True)(backward),
    ]


_KERNELS = [
    declared
    for rank in ("", "1D", "2D", "3D")
    for declared in _declare("MaxPool", rank, _MaxPool, _MaxPoolGradient)
    + _declare("AveragePool", rank, _AveragePool, _AveragePoolGradient)
] + _declare("LpPool", "", _LpPool, _LpPoolGradient)
