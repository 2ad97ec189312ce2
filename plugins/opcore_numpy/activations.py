"""Activation functions, and dropout."""

import math
from typing import Any, Literal, Unpack

import numpy as np

import opcore
from opcore_numpy import _dropout
from opcore_numpy._broadcasting import sum_to
from opcore_numpy._pointwise import FLOAT32, pointwise, shaped_like, unary
from opcore_numpy.kit import (
    FLOATS,
    Array,
    canonical_axis,
    formulas,
    kernel,
    namespace,
    require_dtype,
)
from opcore_numpy.kit._activations import GELU_CUBIC, GELU_FACTOR, gelu_gate, negative, positive
from opcore_numpy.kit._blocks import blocks, buffer_like, is_large, store
from opcore_numpy.kit._erf import erf_slope

DROPOUT = _dropout.KERNELS

_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805


def _from_output(name: str, **options: Unpack[opcore.KernelOptions]) -> opcore.KernelOptions:
    """The options of an operator whose gradient needs only its output, so it can run in place."""
    return {"inplace": {0: 0}, "gradient": f"{name}Gradient(y0, dy0) -> dx0", **options}


@kernel(
    "Relu", **_from_output("Relu", computes="Relu", elementwise=True, portable=True, fresh=True)
)
def relu(x: Array, out: Array | None = None) -> Array:
    """max(x, 0)."""
    if x.dtype is not FLOAT32:
        require_dtype(FLOATS, x)
        return store(positive(x), x, out)
    return formulas.relu(np, x, out)


@kernel("ReluGradient", inplace={1: 0}, fresh=True, elementwise=True, portable=True)
def relu_gradient(y: Array, dy: Array, out: Array | None = None) -> Array:
    """The gradient of Relu."""
    require_dtype(FLOATS, y, dy)
    dy = shaped_like(y, dy)
    if not is_large(y):
        return dy * (y > 0)
    out = buffer_like(y, out)
    for target, y_part, dy_part in blocks(out, y, dy):
        np.multiply(dy_part, y_part > 0, target)
    return out


@pointwise("ReluN", **_from_output("ReluN"))
def relu_n(xp: Any, x: Array, *, n: float = 6.0) -> Array:
    """min(max(x, 0), n)."""
    if n <= 0:
        raise opcore.OperatorError(f"n must be positive, not {n:g}")
    return x.clip(0, n)


@pointwise("ReluNGradient", inplace={1: 0})
def relu_n_gradient(xp: Any, y: Array, dy: Array, *, n: float = 6.0) -> Array:
    """The gradient of ReluN."""
    return dy * ((y > 0) & (y < n))


@pointwise("LeakyRelu", **_from_output("LeakyRelu"))
def leaky_relu(xp: Any, x: Array, *, alpha: float = 0.01) -> Array:
    """x where it is positive, else alpha * x."""
    return positive(x) + alpha * negative(x)


@pointwise("LeakyReluGradient", inplace={1: 0})
def leaky_relu_gradient(xp: Any, y: Array, dy: Array, *, alpha: float = 0.01) -> Array:
    """The gradient of LeakyRelu."""
    passes = y >= 0
    return dy * (passes + alpha * xp.astype(~passes, dy.dtype))


@pointwise("ThresholdedRelu", **_from_output("ThresholdedRelu"))
def thresholded_relu(xp: Any, x: Array, *, alpha: float = 1.0) -> Array:
    """x where it is above alpha, else 0."""
    return xp.where(x > alpha, x, 0)


@pointwise("ThresholdedReluGradient", inplace={1: 0})
def thresholded_relu_gradient(xp: Any, y: Array, dy: Array, *, alpha: float = 1.0) -> Array:
    """The gradient of ThresholdedRelu."""
    return dy * (y != 0)


@pointwise("Elu", **_from_output("Elu"))
def elu(xp: Any, x: Array, *, alpha: float = 1.0) -> Array:
    """x where it is positive, else alpha * (exp(x) - 1)."""
    return formulas.elu(xp, x, alpha)


@pointwise("EluGradient", inplace={1: 0})
def elu_gradient(xp: Any, y: Array, dy: Array, *, alpha: float = 1.0) -> Array:
    """The gradient of Elu."""
    return dy * xp.where(y < 0, y + alpha, 1)


@pointwise("Selu", **_from_output("Selu"))
def selu(xp: Any, x: Array, *, alpha: float = _SELU_ALPHA, scale: float = _SELU_SCALE) -> Array:
    """Elu times `scale`, with defaults that keep a mean of 0 and a variance of 1."""
    return scale * formulas.elu(xp, x, alpha)


@pointwise("SeluGradient", inplace={1: 0})
def selu_gradient(
    xp: Any, y: Array, dy: Array, *, alpha: float = _SELU_ALPHA, scale: float = _SELU_SCALE
) -> Array:
    """The gradient of Selu."""
    return dy * xp.where(y > 0, scale, y + scale * alpha)


tanh = unary("Tanh", "tanh", **_from_output("Tanh", computes="Tanh", doc="The hyperbolic tangent."))
sigmoid = pointwise(
    "Sigmoid", **_from_output("Sigmoid", computes="Sigmoid", doc="1 / (1 + exp(-x)).")
)(formulas.sigmoid)
softplus = pointwise("Softplus", **_from_output("Softplus", doc="log(1 + exp(x))."))(
    formulas.softplus
)


@pointwise("TanhGradient", inplace={1: 0})
def tanh_gradient(xp: Any, y: Array, dy: Array) -> Array:
    """The gradient of Tanh."""
    return dy * (1 - y * y)


@pointwise("SigmoidGradient", inplace={1: 0})
def sigmoid_gradient(xp: Any, y: Array, dy: Array) -> Array:
    """The gradient of Sigmoid."""
    return dy * y * (1 - y)


@pointwise("SoftplusGradient", inplace={1: 0})
def softplus_gradient(xp: Any, y: Array, dy: Array) -> Array:
    """The gradient of Softplus."""
    return dy * -xp.expm1(-y)


@pointwise("HardSigmoid", **_from_output("HardSigmoid"))
def hard_sigmoid(xp: Any, x: Array, *, alpha: float = 0.2, beta: float = 0.5) -> Array:
    """alpha * x + beta, limited to between 0 and 1."""
    return (alpha * x + beta).clip(0, 1)


@pointwise("HardSigmoidGradient", inplace={1: 0})
def hard_sigmoid_gradient(
    xp: Any, y: Array, dy: Array, *, alpha: float = 0.2, beta: float = 0.5
) -> Array:
    """The gradient of HardSigmoid."""
    return alpha * dy * ((y > 0) & (y < 1))


@pointwise("Softsign", inplace={0: 0}, gradient="SoftsignGradient(x0, dy0) -> dx0")
def softsign(xp: Any, x: Array) -> Array:
    """x / (1 + |x|)."""
    return x / (1 + abs(x))


@pointwise("SoftsignGradient", inplace={1: 0})
def softsign_gradient(xp: Any, x: Array, dy: Array) -> Array:
    """The gradient of Softsign."""
    return dy / xp.square(1 + abs(x))


@pointwise("Swish", gradient="SwishGradient(x0, y0, dy0) -> dx0")
def swish(xp: Any, x: Array) -> Array:
    """x * sigmoid(x)."""
    return x / (1 + xp.exp(-x))


@pointwise("SwishGradient", inplace={2: 0})
def swish_gradient(xp: Any, x: Array, y: Array, dy: Array) -> Array:
    """The gradient of Swish."""
    return dy * (y + formulas.sigmoid(xp, x) * (1 - y))


@pointwise("Mish", gradient="MishGradient(x0, y0, dy0) -> dx0")
def mish(xp: Any, x: Array) -> Array:
    """x * tanh(softplus(x))."""
    return x * xp.tanh(formulas.softplus(xp, x))


@pointwise("MishGradient")
def mish_gradient(xp: Any, x: Array, y: Array, dy: Array) -> Array:
    """The gradient of Mish."""
    gate = xp.tanh(formulas.softplus(xp, x))
    return dy * (gate + x * formulas.sigmoid(xp, x) * (1 - gate * gate))


@pointwise("Gelu", gradient="GeluGradient(dy0, x0) -> dx0")
def gelu(xp: Any, x: Array, *, fast_gelu: bool = False) -> Array:
    """x times the normal distribution function of x, which `fast_gelu` approximates by tanh."""
    return formulas.gelu(xp, x, fast_gelu)


@pointwise("GeluGradient")
def gelu_gradient(xp: Any, dy: Array, x: Array, *, fast_gelu: bool = False) -> Array:
    """The gradient of Gelu."""
    gate = gelu_gate(xp, x, fast_gelu)
    if fast_gelu:
        slope = (1 - gate * gate) * GELU_FACTOR * (1 + 3 * GELU_CUBIC * x * x)
    else:
        slope = erf_slope(xp, x * math.sqrt(0.5)) * math.sqrt(0.5)
    return 0.5 * dy * (1 + gate + x * slope)


@kernel("Glu", portable=True)
def glu(x: Array, *, dim: int = -1) -> Array:
    """The first half of dimension `dim`, times the sigmoid of the second half."""
    require_dtype(FLOATS, x)
    axis = canonical_axis(dim, x.ndim)
    half, odd = divmod(x.shape[axis], 2)
    if odd:
        raise opcore.OperatorError(f"dimension {axis} must have an even size, not {x.shape[axis]}")
    before = [slice(None)] * axis
    return x[*before, :half] * formulas.sigmoid(namespace(x), x[*before, half:])


def _channel_slopes(x: Array, slopes: Array, order: str) -> Array:
    """The slopes in a shape that broadcasts along the channels of `x`."""
    require_dtype(FLOATS, x, slopes)
    count = math.prod(slopes.shape)
    if count == 1:
        return slopes.reshape(())
    axis = canonical_axis(1 if order == "NCHW" else -1, x.ndim)
    if count != x.shape[axis]:
        raise opcore.OperatorError(
            f"there must be one slope, or one for each of {x.shape[axis]} channels, not {count}"
        )
    return slopes.reshape((count, *[1] * (x.ndim - 1 - axis)))


@kernel(
    "PRelu", inplace={0: 0}, portable=True, gradient="PReluGradient(y0, dy0, x0, x1) -> dx0, dx1"
)
def prelu(x: Array, slopes: Array, *, order: Literal["NCHW", "NHWC"] = "NCHW") -> Array:
    """x where it is positive, else x times a learned slope: one in all, or one for each channel."""
    return formulas.prelu(namespace(x), x, _channel_slopes(x, slopes, order))


@kernel("PReluGradient", portable=True)
def prelu_gradient(
    y: Array, dy: Array, x: Array, slopes: Array, *, order: Literal["NCHW", "NHWC"] = "NCHW"
) -> tuple[Array, Array]:
    """The gradient of PRelu."""
    lined_up = _channel_slopes(x, slopes, order)
    require_dtype(None, x, dy)
    dy = shaped_like(x, dy)
    dslopes = sum_to(dy * negative(x), lined_up.shape).reshape(slopes.shape)
    return namespace(x).where(x > 0, dy, dy * lined_up), dslopes
