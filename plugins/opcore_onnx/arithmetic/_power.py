"""Pow, whose base and exponent may differ in dtype."""

import math
from typing import Any

import numpy as np

import opcore
from opcore_numpy.kit import Array, dtype_kind, dtype_name, namespace
from opcore_numpy.kit.elementwise import evaluate
from opcore_onnx._common import kernel, narrowed, widened
from opcore_onnx._elementwise import NUMBERS, Formula, require_kind


def _root(xp: Any, x: Array) -> Array:
    """x ** 0.5, which unlike sqrt is +0 at -0 and infinite at -inf."""
    return xp.where(x == -math.inf, math.inf, abs(xp.sqrt(x)))


# The general power takes many times as long as these, above all for negative bases.
_SHORTCUTS: dict[float, Formula] = {
    2: lambda xp, x: x * x,
    3: lambda xp, x: x * x * x,
    4: lambda xp, x: xp.square(x * x),
    -1: lambda xp, x: 1 / x,
    0.5: _root,
    -0.5: lambda xp, x: 1 / _root(xp, x),
}


def _integer_power(xp: Any, x: Array, exponent: Array) -> Array:
    """Exact, but for wrapping on overflow. A negative exponent's fraction is truncated."""
    y = xp.astype(x, xp.int64) ** xp.asarray(np.abs(exponent.astype(np.int64)), device=x.device)
    if not (exponent < 0).any():
        return y
    is_inverse = xp.asarray(exponent < 0, device=x.device)
    if xp.any(is_inverse & (x == 0)):
        raise opcore.OperatorError("the integer 0 has no negative power")
    return xp.where(is_inverse & (abs(x) != 1), 0, y)


def _is_whole(exponent: Array) -> bool:
    if dtype_kind(exponent.dtype) != "f":
        return True
    return bool(((exponent % 1 == 0) & (abs(exponent) < 2**62)).all())


@kernel("Pow", 7, host_inputs=(1,), inplace={0: 0}, elementwise=True, portable=True)
def power(x: Array, exponent: Array, out: Array | None = None) -> Array:
    """x to the power of a second tensor, with broadcasting. The result has the dtype of x."""
    require_kind(NUMBERS, x)
    require_kind(NUMBERS, exponent)
    xp, base, exponent = namespace(x), widened(x), widened(exponent)
    if dtype_kind(x.dtype) != "f":
        if _is_whole(exponent):
            return narrowed(_integer_power(xp, x, exponent), x)
    elif exponent.size == 1 and (shortcut := _SHORTCUTS.get(exponent.item())):
        y = narrowed(evaluate(shortcut, [base], out), x)
        return y if exponent.ndim <= x.ndim else y.reshape(exponent.shape[x.ndim :] + x.shape)
    if dtype_name(base) != dtype_name(exponent):
        base, exponent = xp.astype(base, xp.float64), exponent.astype(np.float64)
    return narrowed(base ** xp.asarray(exponent, device=x.device), x)
