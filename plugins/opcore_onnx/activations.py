"""Activation functions, and the family of Softmax."""

import math
from collections.abc import Callable
from typing import Any, Literal

import opcore
from opcore_numpy.kit import Array, canonical_axis, dtype_kind, formulas, namespace
from opcore_onnx._common import FLOAT32, AnyKernel, kernel, narrowed, widened
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._elementwise import (
    FLOATS,
    NUMBERS,
    SIGNED,
    contiguous,
    pointwise,
    require_kind,
    unary,
)

tanh = unary("Tanh", 1, "tanh", computes="Tanh", doc="The hyperbolic tangent.")
sigmoid = pointwise("Sigmoid", 1, computes="Sigmoid")(formulas.sigmoid)
softplus = pointwise("Softplus", 1)(formulas.softplus)


@kernel("Relu", 1, computes="Relu", fresh=True, inplace={0: 0}, elementwise=True, portable=True)
def relu(x: Array, out: Array | None = None) -> Array:
    """max(x, 0)."""
    if x.dtype is not FLOAT32:
        require_kind(SIGNED, x)
    return formulas.relu(namespace(x), contiguous(x), out)


@pointwise("LeakyRelu", 1)
def leaky_relu(xp: Any, x: Array, *, alpha: float = 0.01) -> Array:
    """alpha * x where x is negative, else x."""
    # NumPy's `where` is slow on unpredictable signs.
    return xp.maximum(x, alpha * x) if 0 < alpha <= 1 else xp.where(x < 0, alpha * x, x)


@kernel("PRelu", 7, elementwise=True, portable=True)
def prelu(x: Array, slopes: Array) -> Array:
    """slope * x where x is negative, else x, with broadcasting."""
    require_kind(NUMBERS, x, slopes)
    xp = namespace(x)
    if dtype_kind(x.dtype) != "f":
        return xp.where(x < 0, slopes * x, x)
    return narrowed(formulas.prelu(xp, widened(x), widened(slopes)), x)


@pointwise("Elu", 1)
def elu(xp: Any, x: Array, *, alpha: float = 1.0) -> Array:
    """alpha * (exp(x) - 1) where x is negative, else x."""
    return formulas.elu(xp, x, alpha)


@pointwise("Celu", 12)
def celu(xp: Any, x: Array, *, alpha: float = 1.0) -> Array:
    """alpha * (exp(x / alpha) - 1) where x is negative, else x."""
    if not alpha:
        raise opcore.OperatorError("alpha must not be 0")
    return xp.where(x < 0, alpha * xp.expm1(x / alpha), x)


@pointwise("Selu", 6)
def selu(
    xp: Any, x: Array, *, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323
) -> Array:
    """Elu times `gamma`, with defaults that keep a mean of 0 and a variance of 1."""
    return gamma * formulas.elu(xp, x, alpha)


@pointwise("ThresholdedRelu", 1)
def thresholded_relu(xp: Any, x: Array, *, alpha: float = 1.0) -> Array:
    """x where it is above alpha, else 0."""
    return xp.where(x > alpha, x, 0)


@pointwise("Shrink", 9, NUMBERS)
def shrink(xp: Any, x: Array, *, bias: float = 0.0, lambd: float = 0.5) -> Array:
    """x + bias below -lambd, x - bias above lambd, and 0 between them."""
    if dtype_kind(x.dtype) != "f":
        # Large integers would be rounded as floats, so they become those only for a fraction.
        step = int(bias) if bias.is_integer() else bias
        wide = xp.astype(x, xp.int64 if bias.is_integer() else xp.float64)
    else:
        step, wide = bias, x
    return narrowed(xp.where(x < -lambd, wide + step, xp.where(x > lambd, wide - step, 0)), x)


@pointwise("HardSigmoid", 1)
def hard_sigmoid(xp: Any, x: Array, *, alpha: float = 0.2, beta: float = 0.5) -> Array:
    """alpha * x + beta, limited to between 0 and 1."""
    return (alpha * x + beta).clip(0, 1)


@pointwise("HardSwish", 14)
def hard_swish(xp: Any, x: Array) -> Array:
    """x times x / 6 + 0.5, of which the second is limited to between 0 and 1."""
    return x * (x * (1 / 6) + 0.5).clip(0, 1)


@pointwise("Softsign", 1)
def softsign(xp: Any, x: Array) -> Array:
    """x / (1 + |x|)."""
    return x / (1 + abs(x))


@pointwise("Mish", 18)
def mish(xp: Any, x: Array) -> Array:
    """x * tanh(softplus(x))."""
    return x * xp.tanh(formulas.softplus(xp, x))


@pointwise("Gelu", 20)
def gelu(xp: Any, x: Array, *, approximate: Literal["none", "tanh"] = "none") -> Array:
    """x times the normal distribution function of x, or an approximation of that by tanh."""
    return formulas.gelu(xp, x, approximate == "tanh")


@pointwise("GeGLU", 29)
def geglu(
    xp: Any, gate: Array, x: Array, *, approximate: Literal["none", "tanh"] = "none"
) -> Array:
    """Gelu of the first input, times the second, which has the same shape."""
    return formulas.gelu(xp, gate, approximate == "tanh") * x


def _swish(xp: Any, x: Array, *, alpha: float = 1.0) -> Array:
    """x * sigmoid(alpha * x)."""
    return x / (1 + xp.exp(-alpha * x))


swish = pointwise("Swish", 24)(_swish)


@pointwise("SwiGLU", 28)
def swiglu(xp: Any, gate: Array, x: Array, *, alpha: float = 1.0) -> Array:
    """Swish of the first input, times the second, which has the same shape."""
    return _swish(xp, gate, alpha=alpha) * x


def _softmax(xp: Any, x: Array, axis: int, out: Array | None) -> Array:
    return formulas.softmax(xp, x, (axis,), out)


def _log_softmax(xp: Any, x: Array, axis: int, out: Array | None) -> Array:
    y = x - xp.max(x, axis=axis, keepdims=True)
    # The peak adds 1, beside which small terms would be rounded away. So the ones are kept apart.
    terms = xp.exp(y)
    ones = xp.floor(terms)
    terms -= ones
    y -= xp.log1p(terms.sum(axis=axis, keepdims=True) + (ones.sum(axis=axis, keepdims=True) - 1))
    return y


def _hardmax(xp: Any, x: Array, axis: int, out: Array | None) -> Array:
    places = xp.arange(x.shape[axis], device=x.device).reshape(-1, *[1] * (x.ndim - 1 - axis))
    return places == xp.argmax(x, axis=axis, keepdims=True)


def _along_axis(
    name: str, formula: Callable[[Any, Array, int, Array | None], Array], summary: str
) -> list[AnyKernel]:
    """Before opset 13, these operators take all the dimensions from `axis` on as one."""

    def apply(x: Array, axis: int, out: Array | None) -> Array:
        require_kind(FLOATS, x)
        return x if 0 in x.shape else narrowed(formula(namespace(x), widened(x), axis, out), x)

    @kernel(name, 1, portable=True, doc=f"{summary} over all dimensions from `axis` on.")
    def flattening(x: Array, *, axis: int = 1) -> Array:
        axis = canonical_axis(axis, x.ndim)
        rows = x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))
        return apply(rows, 1, None).reshape(x.shape)

    @kernel(name, 13, portable=True, inplace={0: 0}, doc=f"{summary} along an axis.")
    def along_one(x: Array, out: Array | None = None, *, axis: int = -1) -> Array:
        return apply(x, canonical_axis(axis, x.ndim), out)

    return [flattening, along_one]


SOFTMAXES = [
    *_along_axis("Softmax", _softmax, "Exponentials, scaled to sum to 1"),
    *_along_axis("LogSoftmax", _log_softmax, "The logarithm of Softmax"),
    *_along_axis("Hardmax", _hardmax, "1 at the first largest value and 0 at the rest,"),
]
