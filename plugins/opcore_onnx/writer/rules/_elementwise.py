"""Rules for activations, arithmetic, logic and casts."""

import math
from functools import partial, reduce
from typing import Any

import numpy as np

from opcore_onnx.writer._builder import Builder, Value
from opcore_onnx.writer.rules._common import Rules, by_channel

_SAME_NAME = (
    *("Abs", "Acos", "Asin", "Atan", "Ceil", "Cos", "Cosh", "Erf", "Exp", "Floor", "Log"),
    *("Max", "Mean", "Min", "Mish", "Not", "Reciprocal", "Relu", "Sigmoid", "Sign", "Sin", "Sinh"),
    *("Softplus", "Softsign", "Sqrt", "Tan", "Tanh"),
)
_COPIES = (
    *("Alias", "AliasWithName", "Copy", "CopyCPUToGPU", "CopyFromCPUInput", "CopyGPUToCPU"),
    *("CopyOnDeviceLike", "EnsureCPUOutput", "EnsureDense", "StopGradient"),
)
_BINARY = {name: name for name in ("Add", "Sub", "Mul", "Div", "And", "Or", "Xor")} | {
    "EQ": "Equal",
    "LT": "Less",
    "LE": "LessOrEqual",
    "GT": "Greater",
    "GE": "GreaterOrEqual",
}
# These have the same arguments, with the same defaults, in ONNX.
_WITH_ARGUMENTS = ("Elu", "HardSigmoid", "LeakyRelu", "ThresholdedRelu")


def _plain(kind: str, g: Builder, *inputs: Value) -> Value:
    return g.add(kind, *inputs)


def _with_arguments(
    kind: str, g: Builder, x: Value, *, alpha: float | None = None, beta: float | None = None
) -> Value:
    given = {"alpha": alpha, "beta": beta if kind == "HardSigmoid" else None}
    return g.add(kind, x, **{name: float(v) for name, v in given.items() if v is not None})


def _binary(kind: str, g: Builder, a: Value, b: Value, /, **arguments: Any) -> Value:
    """With `broadcast`, b lines up with a from an axis on, and otherwise at the end."""
    axis = arguments.get("axis", -1)
    if letter := arguments.get("axis_str"):
        axis = arguments.get("order", "NCHW").index(letter)
    if arguments.get("broadcast") and axis != -1:
        b = g.with_trailing_axes(b, a.ndim - axis - b.ndim)
    return g.add(kind, a, b)


def _power(g: Builder, x: Value, power: Value | None = None, /, **arguments: Any) -> Value:
    if power is None:
        return g.add("Pow", x, arguments["exponent"])
    return _binary("Pow", g, x, power, **arguments)


def _sum(g: Builder, *terms: Value) -> Value:
    """ONNX's Sum takes no integers."""
    return reduce(partial(g.add, "Add"), terms)


def _weighted_sum(g: Builder, *pairs: Value) -> Value:
    weights = [g.add("Reshape", each, []) for each in pairs[1::2]]
    return _sum(g, *map(partial(g.add, "Mul"), pairs[::2], weights))


def _gelu(g: Builder, x: Value, *, fast_gelu: bool = False) -> Value:
    if fast_gelu:
        cubic = g.add("Add", x, g.add("Mul", g.add("Pow", x, 3), 0.044715))
        step = g.add("Tanh", g.add("Mul", cubic, math.sqrt(2 / math.pi)))
    else:
        step = g.add("Erf", g.add("Div", x, math.sqrt(2)))
    return g.add("Mul", g.add("Mul", x, g.add("Add", step, 1)), 0.5)


def _selu(g: Builder, x: Value, *, alpha: float | None = None, scale: float | None = None) -> Value:
    return g.add("Selu", x, alpha=alpha, gamma=scale)


def _logit(g: Builder, x: Value, *, eps: float = 1e-6) -> Value:
    x = g.add("Clip", x, eps, 1 - eps)
    return g.add("Log", g.add("Div", x, g.add("Sub", 1, x)))


def _prelu(g: Builder, x: Value, slopes: Value, *, order: str = "NCHW") -> Value:
    return g.add("PRelu", x, by_channel(g, slopes, x, order))


def _affine_channel(g: Builder, x: Value, w: Value, b: Value, *, order: str = "NCHW") -> Value:
    return g.add("Add", g.add("Mul", x, by_channel(g, w, x, order)), by_channel(g, b, x, order))


def _where(g: Builder, mask: Value, a: Value, b: Value, *, broadcast_on_rows: int = 0) -> Value:
    return g.add("Where", g.with_trailing_axes(mask, broadcast_on_rows * (a.ndim - 1)), a, b)


def _modulo(g: Builder, x: Value, *, divisor: int, sign_follow_divisor: bool = False) -> Value:
    if sign_follow_divisor:
        return g.add("Mod", x, divisor)
    # Runtimes compute `fmod` in floats, which cannot hold large ids.
    return g.add("Sub", x, g.add("Mul", g.add("Div", x, divisor), divisor))


def _cast(g: Builder, x: Value) -> Value:
    return g.cast(x, g.results[0].dtype)


RULES: Rules = {
    **{name: partial(_plain, name) for name in _SAME_NAME},
    **{name: partial(_with_arguments, name) for name in _WITH_ARGUMENTS},
    **{name: partial(_binary, kind) for name, kind in _BINARY.items()},
    **dict.fromkeys(_COPIES, lambda g, x, *_: x),
    **dict.fromkeys(("Cast", "FloatToHalf", "HalfToFloat"), _cast),
    "AffineChannel": _affine_channel,
    "Clip": lambda g, x, *, min=None, max=None: g.add("Clip", x, min, max),
    "Cube": lambda g, x: g.add("Mul", g.add("Mul", x, x), x),
    "Dropout": lambda g, x: x,
    "Gelu": _gelu,
    "IsNaN": lambda g, x: g.cast(g.add("IsNaN", x), g.results[0].dtype),
    "Logit": _logit,
    "Mod": _modulo,
    "NE": lambda g, a, b, /, **arguments: g.add("Not", _binary("Equal", g, a, b, **arguments)),
    "Negative": partial(_plain, "Neg"),
    "PRelu": _prelu,
    "Pow": _power,
    "ReluN": lambda g, x, *, n=6.0: g.add("Clip", x, 0, n),
    "ReplaceNaN": lambda g, x, *, value=0.0: g.add("Where", g.add("IsNaN", x), value, x),
    "RowMul": lambda g, x, w: g.add("Mul", x, g.with_trailing_axes(w, x.ndim - 1)),
    "Rsqrt": lambda g, x: g.add("Reciprocal", g.add("Sqrt", x)),
    "Scale": lambda g, x, *, scale=1.0: g.add("Mul", x, np.array(scale, x.dtype)),
    "Selu": _selu,
    "Sqr": lambda g, x: g.add("Mul", x, x),
    "Sum": _sum,
    "Swish": lambda g, x: g.add("Mul", x, g.add("Sigmoid", x)),
    "WeightedSum": _weighted_sum,
    "Where": _where,
}
