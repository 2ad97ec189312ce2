"""Mathematical functions of one tensor."""

from typing import Any

import numpy as np

import opcore
from opcore_numpy._pointwise import NUMBERS, Formula, pointwise, unary
from opcore_numpy.kit import FLOATS, Array
from opcore_numpy.kit._erf import erf, erf_slope


def _sqr_rule(g: opcore.Backward) -> None:
    # Caffe2 doubles dy in place. That is wrong if it is also another blob's gradient, as after Sum.
    doubled = g.dy(0) if g.dy(0) == f"{g.y[0]}_grad" else g.dx(0)
    g.add("Scale", [g.dy(0)], [doubled], scale=2.0)
    g.add("Mul", [doubled, g.x[0]], [g.dx(0)])


def _sqrt_rule(g: opcore.Backward) -> None:
    g.add("Scale", [g.dy(0)], [g.dx(0)], scale=0.5)
    g.add("Div", [g.dx(0), g.y[0]], [g.dx(0)])


# The operator, its array-API function, whether it may run in place, its gradient, its summary.
_FUNCTIONS: list[tuple[str, str, bool, Any, str]] = [
    ("Abs", "abs", False, "AbsGradient(x0, dy0) -> dx0", "The absolute value."),
    ("Acos", "acos", False, "AcosGradient(x0, dy0) -> dx0", "The inverse cosine."),
    ("Asin", "asin", False, "AsinGradient(x0, dy0) -> dx0", "The inverse sine."),
    ("Atan", "atan", False, "AtanGradient(x0, dy0) -> dx0", "The inverse tangent."),
    ("Ceil", "ceil", True, None, "Round up to a whole number."),
    ("Cos", "cos", False, "CosGradient(x0, dy0) -> dx0", "The cosine."),
    ("Cosh", "cosh", False, "CoshGradient(dy0, x0) -> dx0", "The hyperbolic cosine."),
    ("Exp", "exp", True, "Mul(y0, dy0) -> dx0", "e to the power x."),
    ("Floor", "floor", True, None, "Round down to a whole number."),
    ("Log", "log", True, "Div(dy0, x0) -> dx0", "The natural logarithm."),
    ("Log1p", "log1p", False, "Log1pGradient(x0, dy0) -> dx0", "log(1 + x), accurate near 0."),
    ("Negative", "negative", True, "Negative(dy0) -> dx0", "-x."),
    ("Reciprocal", "reciprocal", True, "ReciprocalGradient(y0, dy0) -> dx0", "1 / x."),
    ("Sin", "sin", False, "SinGradient(x0, dy0) -> dx0", "The sine."),
    ("Sinh", "sinh", False, "SinhGradient(dy0, x0) -> dx0", "The hyperbolic sine."),
    ("Sqr", "square", True, _sqr_rule, "x * x."),
    ("Sqrt", "sqrt", True, _sqrt_rule, "The square root."),
    ("Tan", "tan", False, "TanGradient(x0, dy0) -> dx0", "The tangent."),
]
# Each gradient operator's formula, with its inputs in Caffe2's order, which varies.
_GRADIENTS: dict[str, Formula] = {
    "Abs": lambda xp, x, dy: dy * xp.sign(x),
    "Acos": lambda xp, x, dy: -dy / xp.sqrt(1 - x * x),
    "Asin": lambda xp, x, dy: dy / xp.sqrt(1 - x * x),
    "Atan": lambda xp, x, dy: dy / (1 + x * x),
    "Cbrt": lambda xp, dy, y: dy / (3 * y * y),
    "Cos": lambda xp, x, dy: -dy * xp.sin(x),
    "Cosh": lambda xp, dy, x: dy * xp.sinh(x),
    "Cube": lambda xp, dy, x: 3 * dy * x * x,
    "Erf": lambda xp, x, dy: dy * erf_slope(xp, x),
    "Log1p": lambda xp, x, dy: dy / (1 + x),
    "Reciprocal": lambda xp, y, dy: -dy * y * y,
    "Rsqrt": lambda xp, dy, y: -0.5 * dy * y * y * y,
    "Sin": lambda xp, x, dy: dy * xp.cos(x),
    "Sinh": lambda xp, dy, x: dy * xp.cosh(x),
    "Tan": lambda xp, x, dy: dy / xp.square(xp.cos(x)),
}
_GRADIENT_IN_PLACE = {"Cbrt": {0: 0}, "Reciprocal": {1: 0}, "Rsqrt": {0: 0}}
_DTYPES = {"Cube": NUMBERS, "Negative": NUMBERS}

FUNCTIONS = [
    unary(
        name,
        function,
        _DTYPES.get(name, FLOATS),
        inplace=inplace,
        computes=name,
        gradient=rule,
        doc=doc,
    )
    for name, function, inplace, rule, doc in _FUNCTIONS
]
GRADIENTS = [
    pointwise(
        f"{name}Gradient",
        _DTYPES.get(name, FLOATS),
        inplace=_GRADIENT_IN_PLACE.get(name, {}),
        doc=f"The gradient of {name}.",
    )(formula)
    for name, formula in _GRADIENTS.items()
]
erf_ = pointwise("Erf", gradient="ErfGradient(x0, dy0) -> dx0", doc="The error function.")(erf)


@pointwise("Cbrt", inplace=True, gradient="CbrtGradient(dy0, y0) -> dx0")
def cbrt(xp: Any, x: Array) -> Array:
    """The cube root."""
    return np.cbrt(x) if xp is np else xp.copysign(abs(x) ** (1 / 3), x)


@pointwise("Cube", NUMBERS, gradient="CubeGradient(dy0, x0) -> dx0")
def cube(xp: Any, x: Array) -> Array:
    """x * x * x."""
    return x * x * x


@pointwise("Rsqrt", inplace=True, gradient="RsqrtGradient(dy0, y0) -> dx0")
def rsqrt(xp: Any, x: Array) -> Array:
    """1 / sqrt(x)."""
    return xp.reciprocal(xp.sqrt(x))


@pointwise("Sign", NUMBERS)
def sign(xp: Any, x: Array) -> Array:
    """1 where x is positive, -1 where it is negative, and 0 elsewhere, NaN included."""
    return xp.astype(x > 0, x.dtype) - xp.astype(x < 0, x.dtype)


@pointwise("Logit", inplace=True, gradient="LogitGradient(x0, dy0) -> dx0")
def logit(xp: Any, x: Array, *, eps: float = 1e-6) -> Array:
    """log(x / (1 - x)), with x first limited to between eps and 1 - eps."""
    if not 0 < eps < 0.5:
        raise opcore.OperatorError(f"eps must be above 0 and below 0.5, not {eps:g}")
    x = x.clip(eps, 1 - eps)
    return xp.log(x / (1 - x))


@pointwise("LogitGradient")
def logit_gradient(xp: Any, x: Array, dy: Array, *, eps: float = 1e-6) -> Array:
    """The gradient of Logit."""
    return xp.where((x < eps) | (x > 1 - eps), 0, dy / (x * (1 - x)))


def _limits(xp: Any, x: Array, low: float | None, high: float | None) -> tuple[float, float]:
    largest = float(xp.finfo(x.dtype).max)
    return -largest if low is None else low, largest if high is None else high


@pointwise("Clip", inplace=True, computes="Clip", gradient="ClipGradient(y0, dy0) -> dx0")
def clip(xp: Any, x: Array, *, min: float | None = None, max: float | None = None) -> Array:
    """Limit x to between `min` and `max`, by default the extreme finite values of its dtype."""
    return x.clip(*_limits(xp, x, min, max))


@pointwise("ClipGradient", inplace={1: 0})
def clip_gradient(
    xp: Any, y: Array, dy: Array, *, min: float | None = None, max: float | None = None
) -> Array:
    """The gradient of Clip."""
    low, high = _limits(xp, y, min, max)
    return dy * ((y > low) & (y < high))


@pointwise("ReplaceNaN", inplace=True)
def replace_nan(xp: Any, x: Array, *, value: float = 0.0) -> Array:
    """Replace each NaN with `value`."""
    return xp.where(xp.isnan(x), value, x)
