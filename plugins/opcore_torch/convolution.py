"""Convolution and transposed convolution, over one to three dimensions."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, Unpack

from torch import Tensor

import opcore
from opcore_numpy.kit import FLOATS, Arguments, Types, require_dtype, require_shape
from opcore_numpy.kit.windows import Axis
from opcore_torch import _convolve, _geometry
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch._common import kernel


class ConvArguments(_geometry.DilatedWindowArguments, total=False):
    group: int
    no_bias: bool
    no_gradient_to_input: bool


class _TransposeArguments(_geometry.WindowArguments, total=False):
    adj: int
    adjs: Sequence[int]
    adj_h: int
    adj_w: int
    group: int
    no_bias: bool
    no_gradient_to_input: bool


class _Convolution:
    """The checks and layouts, which both directions of both operators share."""

    _forward = staticmethod(_convolve.convolve)
    _backward = staticmethod(_convolve.convolve_backward)

    def __init__(self, *, ctx: opcore.Context, **arguments: Unpack[ConvArguments]) -> None:
        self._read(ctx, arguments)

    def result_type(self, x: Any, w: Any, b: Any = None) -> opcore.TensorType:
        """The checks read only shapes and dtypes, so they take types as well as tensors."""
        self._check(x, w, b)
        _, channels, sizes = self._fit(x, w)
        return opcore.TensorType(self._shape(x.shape[0], channels, sizes), x.dtype)

    def _read(self, ctx: opcore.Context, arguments: Arguments) -> None:
        self._window = _geometry.read_window(arguments)
        self._group: int = arguments.get("group", 1)
        self._has_bias = not arguments.get("no_bias")
        self._outputs = ctx.num_outputs
        if self._group < 1:
            raise opcore.OperatorError(f"group must be at least 1, not {self._group}")
        if self._window.kernel is None:
            raise opcore.OperatorError("a convolution takes no global_pooling")
        if self._outputs == 3 and not self._has_bias:
            raise opcore.OperatorError("with no_bias, the outputs are dW and perhaps dX")

    def _shape(self, first: int, channels: int, sizes: Sequence[int]) -> tuple[int, ...]:
        if self._window.channels_last:
            return first, *sizes, channels
        return first, channels, *sizes

    def _channels(self, x: Tensor) -> int:
        return x.shape[-1 if self._window.channels_last else 1]

    def _in_groups(self, what: str, channels: int) -> int:
        if channels % self._group:
            raise opcore.OperatorError(f"{channels} {what} do not make {self._group} equal groups")
        return channels // self._group

    def _fit(self, x: Tensor, w: Tensor) -> tuple[Sequence[Axis], int, list[int]]:
        """The windows, and the output's channels and sizes."""
        axes = _geometry.place(self._window, x.shape)
        self._in_groups("filters", w.shape[0])
        depth = self._in_groups("channels", self._channels(x))
        require_shape(
            "the filter", w, self._shape(w.shape[0], depth, [axis.kernel for axis in axes])
        )
        return axes, w.shape[0], [axis.windows for axis in axes]

    def _check(
        self, x: Tensor, w: Tensor, b: Tensor | None = None, dy: Tensor | None = None
    ) -> Sequence[Axis]:
        require_dtype(FLOATS, x, w, *(each for each in (b, dy) if each is not None))
        if not 3 <= len(x.shape) == len(w.shape) <= 5:
            raise opcore.OperatorError("the input and the filter must both have 3, 4 or 5 axes")
        axes, channels, sizes = self._fit(x, w)
        if b is not None:
            require_shape("the bias", b, (channels,))
        if dy is not None:
            require_shape("dY", dy, self._shape(len(x), channels, sizes))
        return axes

    def _inward(self, x: Tensor) -> Tensor:
        return x.movedim(-1, 1) if self._window.channels_last else x

    def _outward(self, y: Tensor) -> Tensor:
        return y.movedim(1, -1) if self._window.channels_last else y


class _Transposed(_Convolution):
    _forward = staticmethod(_convolve.convolve_transposed)
    _backward = staticmethod(_convolve.convolve_transposed_backward)

    def __init__(self, *, ctx: opcore.Context, **arguments: Unpack[_TransposeArguments]) -> None:
        self._read(ctx, arguments)
        self._adj = _geometry.read_sizes(arguments, "adj", least=0) or 0
        if self._window.legacy_pad == _geometry.ROUND_UP:
            raise opcore.OperatorError("a transposed convolution takes no legacy_pad=3")

    def _fit(self, x: Tensor, w: Tensor) -> tuple[Sequence[Axis], int, list[int]]:
        axes = _geometry.place_transposed(self._window, self._adj, x.shape)
        channels, depth = self._channels(x), self._channels(w)
        self._in_groups("channels", channels)
        require_shape("the filter", w, self._shape(channels, depth, [axis.kernel for axis in axes]))
        return axes, depth * self._group, [axis.size for axis in axes]


class _Conv(_Convolution):
    """Correlates the input with each filter, and adds a bias."""

    def __call__(self, x: Tensor, w: Tensor, b: Tensor | None = None) -> Tensor:
        axes = self._check(x, w, b)
        return self._outward(self._forward(self._inward(x), self._inward(w), b, axes, self._group))


class _ConvGradient(_Convolution):
    """The gradients of the filter, of the bias unless `no_bias`, and of the input if wanted."""

    def __call__(self, x: Tensor, w: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
        axes = self._check(x, w, dy=dy)
        dy, wants_dx = self._inward(dy), self._outputs > 1 + self._has_bias
        dx, dw = self._backward(dy, self._inward(x), self._inward(w), axes, self._group, wants_dx)
        db = [dy.sum([0, *range(2, dy.ndim)])] if self._has_bias else []
        return self._outward(dw), *db, *([] if dx is None else [self._outward(dx)])


class _ConvTranspose(_Transposed, _Conv):
    """Adds up a copy of the filter for each input value, scaled by it, and adds a bias."""


class _ConvTransposeGradient(_Transposed, _ConvGradient):
    """The gradients of the filter, of the bias unless `no_bias`, and of the input if wanted."""


def _gradient(g: opcore.Backward) -> None:
    gradients = [g.dx(index) for index in range(1, len(g.x))]
    if not g.arguments.get("no_gradient_to_input"):
        gradients.append(g.dx(0))
    arguments: dict[str, Any] = {"no_bias": 1} if len(g.x) == 2 else {}
    g.add(f"{g.forward.type}Gradient", [*g.x[:2], g.dy(0)], gradients, **arguments)


def _declare(
    name: str, computes: str, forward: Any, backward: type[_ConvGradient]
) -> list[opcore.Kernel[..., Any]]:
    def types(inputs: Types, arguments: Arguments) -> Types:
        return [forward(ctx=SimpleNamespace(num_outputs=1), **arguments).result_type(*inputs)]

    return [
        kernel(name, gradient=_gradient, computes=computes, shape=types, thread_safe=True)(forward),
        kernel(f"{name}Gradient", outputs=(1, 3), thread_safe=True)(backward),
    ]


_KERNELS = [
    declared
    for name in ("Conv", "Conv1D", "Conv2D", "Conv3D")
    for declared in _declare(name, "Conv", _Conv, _ConvGradient)
] + _declare("ConvTranspose", "ConvTranspose", _ConvTranspose, _ConvTransposeGradient)
