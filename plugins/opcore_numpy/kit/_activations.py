"""The activation functions that `formulas` offers, and the parts that their gradients need."""

import math
from typing import Any

import numpy as np

from opcore_numpy.kit import Array, fitting
from opcore_numpy.kit._blocks import BLOCK, blocks, buffer_like
from opcore_numpy.kit._erf import erf

GELU_CUBIC = 0.044715
GELU_FACTOR = math.sqrt(2 / math.pi)
_FLOAT32 = np.dtype("float32")
# A 0-d array, since NumPy would convert a Python number in every call.
_ZERO = np.zeros((), _FLOAT32)
_ZEROS = np.zeros(BLOCK, _FLOAT32)


# The formulas split x into these parts, since NumPy's `where` is slow on unpredictable signs.
def positive(x: Array) -> Array:
    return x.clip(0, math.inf)


def negative(x: Array) -> Array:
    return x.clip(-math.inf, 0)


def relu(xp: Any, x: Array, out: Array | None = None) -> Array:
    """max(x, 0), of integers too. NumPy's float32 is written to `out` if that fits."""
    if x.dtype is not _FLOAT32:
        return xp.maximum(x, xp.zeros((), dtype=x.dtype, device=x.device))
    if out is None:
        return np.maximum(x, _ZERO)
    if x.size <= BLOCK:
        return np.maximum(x, _ZERO, out=fitting(out, x.shape, _FLOAT32))
    # maximum has its fastest loop for two whole vectors. clip would give -0.0 another sign.
    out = buffer_like(x, out)
    for target, part in blocks(out, x):
        np.maximum(part, _ZEROS[: part.size], out=target)
    return out


def prelu(xp: Any, x: Array, slopes: Array) -> Array:
    """x where it is positive, else x times the slopes, which are broadcast to it."""
    # A slope that is not finite would turn the zeros of the negative part into NaNs.
    if xp is not np or not np.isfinite(slopes).all():
        return xp.where(x > 0, x, slopes * x)
    y = slopes * negative(x)
    y += positive(x)
    return y


def elu(xp: Any, x: Array, alpha: float) -> Array:
    """x where it is positive, else alpha * (exp(x) - 1)."""
    return positive(x) + alpha * xp.expm1(negative(x))


def softplus(xp: Any, x: Array) -> Array:
    """log(1 + exp(x)), with no overflow."""
    return positive(x) + xp.log1p(xp.exp(-abs(x)))


def gelu_gate(xp: Any, x: Array, fast: bool) -> Array:
    """From -1 to 1: erf(x / sqrt(2)), or its usual approximation by tanh."""
    if fast:
        return xp.tanh(GELU_FACTOR * x * (1 + GELU_CUBIC * x * x))
    return erf(xp, x * math.sqrt(0.5))


def gelu(xp: Any, x: Array, by_tanh: bool = False) -> Array:
    """x times the normal distribution function of x, or its usual approximation `by_tanh`."""
    return 0.5 * x * (1 + gelu_gate(xp, x, by_tanh))
