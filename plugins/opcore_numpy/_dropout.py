"""Dropout and its gradient."""

from typing import Any

import numpy as np

import opcore
from opcore_numpy.kit import (
    FLOATS,
    Array,
    kernel,
    namespace,
    require_dtype,
    require_shape,
)
from opcore_numpy.kit._blocks import blocks
from opcore_numpy.kit.elementwise import evaluate


def _require_ratio(ratio: float) -> None:
    if not 0 <= ratio < 1:
        raise opcore.OperatorError(f"the ratio must be at least 0 and below 1, not {ratio:g}")


def _kept(xp: Any, x: Array, mask: Array, *, ratio: float) -> Array:
    return x * mask * (1 / (1 - ratio))


def _dropout_rule(g: opcore.Backward) -> None:
    is_test = g.arguments.get("is_test")
    if not is_test and len(g.y) < 2:
        raise opcore.NetError("the gradient of Dropout needs its second output, the mask")
    g.add("DropoutGrad", [g.dy(0)] if is_test else [g.dy(0), g.y[1]], [g.dx(0)])


@kernel(
    "Dropout",
    pure=False,
    inplace={0: 0},
    outputs=(1, 2),
    computes="Dropout",
    random=True,
    portable=True,
    gradient=_dropout_rule,
)
class Dropout:
    """Zero a random `ratio` of the values and scale up the rest; with `is_test`, change nothing.

    The second output marks the values that were kept. With `is_test` it is not written.
    """

    def __init__(self, ctx: opcore.Context, *, is_test: bool, ratio: float = 0.5) -> None:
        _require_ratio(ratio)
        self.rng = None if is_test else ctx.rng
        self.ratio = ratio

    def __call__(self, x: Array, out: Array | None = None) -> tuple[Array, Array | None]:
        require_dtype(FLOATS, x)
        if self.rng is None:
            return x, None
        drawn = np.empty(x.shape, bool)
        for (part,) in blocks(drawn):
            np.greater_equal(self.rng.random(part.size, np.float32), self.ratio, part)
        mask = namespace(x).asarray(drawn, device=x.device)
        return evaluate(_kept, [x, mask], out, ratio=self.ratio), mask


@kernel("DropoutGrad", inplace={0: 0}, elementwise=True, portable=True)
def dropout_grad(
    dy: Array,
    mask: Array | None = None,
    *,
    is_test: bool = False,
    ratio: float = 0.5,
    out: Array | None = None,
) -> Array:
    """The gradient of Dropout."""
    _require_ratio(ratio)
    require_dtype(FLOATS, dy)
    if is_test:
        return dy
    if mask is None:
        raise opcore.OperatorError("without is_test, it needs the mask as its second input")
    require_dtype(("bool",), mask)
    require_shape("the mask", mask, dy.shape)
    return evaluate(_kept, [dy, mask], out, ratio=ratio)


KERNELS = [Dropout, dropout_grad]
