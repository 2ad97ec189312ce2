"""The arithmetic operators other than Pow."""

from functools import reduce
from typing import Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array, dtype_kind, dtype_name, fitting, namespace
from opcore_numpy.kit.elementwise import truncating_divide
from opcore_onnx._common import FLOAT32, kernel, narrowed, scalar, widened
from opcore_onnx._elementwise import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    binary,
    extremes,
    require_kind,
    unary,
)

_LARGEST_FLOAT32 = float(np.finfo(FLOAT32).max)


@kernel("Mod", 10, elementwise=True, portable=True)
def mod(a: Array, b: Array, *, fmod: bool = False) -> Array:
    """The remainder of a / b. It has the sign of b, or with `fmod` that of a."""
    require_kind(NUMBERS, a, b)
    if dtype_kind(a.dtype) != "f" and not b.all():
        raise opcore.OperatorError("integer division by zero")
    xp = namespace(a)
    return narrowed((xp.fmod if fmod else xp.remainder)(widened(a), widened(b)), a)


@kernel("BitShift", 11, elementwise=True, portable=True)
def bit_shift(x: Array, places: Array, *, direction: Literal["LEFT", "RIGHT"]) -> Array:
    """Shift the bits of integers. A negative or too large count shifts all of them out."""
    require_kind(INTEGERS, x, places)
    return x << places if direction == "LEFT" else x >> places


def _folded(function: str, first: Array, others: tuple[Array, ...]) -> Array:
    """Narrow floats stay widened, so that they are rounded only once."""
    require_kind(NUMBERS, first, *others)
    return reduce(getattr(namespace(first), function), map(widened, others), widened(first))


@kernel("Sum", 1, elementwise=True, portable=True)
def sum_(x: Array, *others: Array) -> Array:
    """Add any number of tensors, with broadcasting."""
    return narrowed(_folded("add", x, others), x)


@kernel("Mean", 1, elementwise=True, portable=True)
def mean(x: Array, *others: Array) -> Array:
    """Average any number of tensors, with broadcasting."""
    require_kind(FLOATS, x)
    return narrowed(_folded("add", x, others) / (1 + len(others)), x)


@kernel("Max", 1, elementwise=True, portable=True)
def max_(x: Array, *others: Array) -> Array:
    """The largest value at each position of any number of tensors, with broadcasting."""
    return narrowed(_folded("maximum", x, others), x)


@kernel("Min", 1, elementwise=True, portable=True)
def min_(x: Array, *others: Array) -> Array:
    """The smallest value at each position of any number of tensors, with broadcasting."""
    return narrowed(_folded("minimum", x, others), x)


def _clipped(x: Array, low: float, high: float, out: Array | None) -> Array:
    if x.dtype is FLOAT32:
        return x.clip(low, high, out=fitting(out, x.shape, FLOAT32))
    return narrowed(widened(x).clip(low, high), x)


@kernel("Clip", 1, computes="Clip", inplace={0: 0}, elementwise=True, portable=True)
def clip_1(
    x: Array,
    out: Array | None = None,
    *,
    min: float = -_LARGEST_FLOAT32,
    max: float = _LARGEST_FLOAT32,
) -> Array:
    """Limit x to between the attributes `min` and `max`."""
    require_kind(FLOATS, x)
    return _clipped(x, min, max, out)


@kernel("Clip", 11, host_inputs=(1, 2), inplace={0: 0}, elementwise=True, portable=True)
def clip(
    x: Array, low: Array | None = None, high: Array | None = None, out: Array | None = None
) -> Array:
    """Limit x to between two values, by default the extreme finite ones of its dtype."""
    require_kind(NUMBERS, x)
    limits = list(extremes(x))
    for index, given in enumerate((low, high)):
        if given is not None:
            # By name, since x may be another library's array while the limits are NumPy's.
            if dtype_name(given) != dtype_name(x):
                raise opcore.OperatorError(f"it cannot mix {dtype_name(x)} and {dtype_name(given)}")
            limits[index] = scalar("a limit", given)
    return _clipped(x, limits[0], limits[1], out)


KERNELS = [
    *(
        binary(name, 7, function, NUMBERS, computes=name, doc=f"a {sign} b, with broadcasting.")
        for name, function, sign in [
            ("Add", "add", "+"),
            ("Sub", "subtract", "-"),
            ("Mul", "multiply", "*"),
        ]
    ),
    binary(
        "Div",
        7,
        "divide",
        NUMBERS,
        on_integers=truncating_divide,
        computes="Div",
        doc="a / b, with broadcasting. Integers round toward zero.",
    ),
    unary("Neg", 1, "negative", SIGNED, computes="Negative", doc="-x."),
    unary("Abs", 1, "abs", NUMBERS, computes="Abs", doc="The absolute value."),
    *(
        binary(
            f"Bitwise{name}",
            18,
            f"bitwise_{name.lower()}",
            INTEGERS,
            doc=f"The {name.upper()} of each bit of two integers, with broadcasting.",
        )
        for name in ("And", "Or", "Xor")
    ),
    unary("BitwiseNot", 18, "bitwise_invert", INTEGERS, doc="Flip each bit of integers."),
    *(mod, bit_shift, sum_, mean, max_, min_, clip_1, clip),
]
