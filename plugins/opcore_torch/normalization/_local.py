"""Local response normalisation."""

import torch
from torch import Tensor

import opcore
from opcore_numpy.kit.windows import Axis, spread, window_sums
from opcore_torch._common import kernel
from opcore_torch._geometry import Order
from opcore_torch.normalization._checks import channel_dim, require_like


class _LocalResponse:
    def __init__(
        self,
        *,
        size: int,
        alpha: float = 0.0,
        beta: float = 0.0,
        bias: float = 1.0,
        order: Order = "NCHW",
    ) -> None:
        if size < 1:
            raise opcore.OperatorError(f"size must be at least 1, not {size}")
        self._size, self._weight, self._beta, self._bias = size, alpha / size, beta, bias
        self._order = order

    def _neighbours(self, x: Tensor) -> tuple[int, Axis]:
        dim = channel_dim(x, self._order)
        # A wider window holds the same channels, and would only take longer.
        size = min(self._size, 2 * x.shape[dim] + 1)
        return dim, Axis(x.shape[dim], x.shape[dim], size, 1, (size - 1) // 2, size // 2)

    def _scale(self, x: Tensor) -> Tensor:
        sums: Tensor = window_sums(torch, x.square(), *self._neighbours(x))
        return sums.mul_(self._weight).add_(self._bias)

    def _factor(self, scale: Tensor) -> Tensor:
        # Nearly every net has this exponent, and two roots cost far less than a general power.
        # Taken in this order, nothing overflows. They would make NaN of -0.0 and of -inf.
        if self._beta == 0.75 and self._weight >= 0:
            inverse_root = scale.rsqrt()
            return inverse_root.sqrt().mul_(inverse_root)
        return scale.pow(-self._beta)


@kernel("LRN", outputs=(1, 2), thread_safe=True, gradient="LRNGradient(x0, y0, dy0) -> dx0")
class LRN(_LocalResponse):
    """x / scale ** beta, where scale is bias + alpha * the mean square of `size` near channels."""

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        require_like(x)
        scale = self._scale(x)
        return self._factor(scale).mul_(x), scale


@kernel("LRNGradient", thread_safe=True)
class LRNGradient(_LocalResponse):
    """The gradient of LRN's input."""

    def __call__(self, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
        require_like(x, Y=y, dY=dy)
        scale = self._scale(x)
        shared = spread(torch, (dy * y).div_(scale), *self._neighbours(x))
        dx = self._factor(scale).mul_(dy)
        return dx.addcmul_(x, shared, value=-2 * self._weight * self._beta)
