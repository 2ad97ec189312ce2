"""Functions of floats that several sets of operators compute.

Each takes the array namespace first, checks nothing, and gives a new array.
"""

import math
from typing import Any

import numpy as np

from opcore_numpy.kit import Array, fitting
from opcore_numpy.kit._activations import elu, gelu, prelu, relu, softplus
from opcore_numpy.kit._erf import erf

__all__ = ["elu", "erf", "gelu", "prelu", "relu", "sigmoid", "softmax", "softplus"]

_FLOAT32 = np.dtype("float32")
_ONE = np.ones((), _FLOAT32)


def sigmoid(xp: Any, x: Array) -> Array:
    """1 / (1 + exp(-x))."""
    # NumPy converts a Python number anew in each call, which doubles the cost of a small sum.
    return xp.reciprocal(xp.exp(-x) + (_ONE if x.dtype is _FLOAT32 else 1))


def softmax(xp: Any, x: Array, axes: tuple[int, ...], out: Array | None = None) -> Array:
    """Exponentials, scaled to sum to 1 over the axes. It is written to `out` if that fits."""
    # Moving the largest score to 0 keeps every exponential finite.
    peak = xp.max(x, axis=axes, keepdims=True) if math.prod(x.shape) else x
    y = xp.subtract(x, peak, out=fitting(out, x.shape, x.dtype))
    y /= xp.sum(xp.exp(y, out=y), axis=axes, keepdims=True)
    return y
