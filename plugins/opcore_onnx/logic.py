"""Comparisons, Boolean operators and selection."""

import math

from opcore_numpy.kit import Array, namespace, require_dtype
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._common import kernel, widened
from opcore_onnx._elementwise import (
    BOOLEANS,
    FLOATS,
    NUMBERS,
    Kinds,
    binary,
    require_kind,
    unary,
)

COMPARISONS = [
    binary(name, version, function, kinds, gives_bool=True, doc=f"a {sign} b, with broadcasting.")
    for name, version, function, kinds, sign in [
        ("Equal", 7, "equal", Kinds("numbers, Booleans or strings", "fiubO"), "=="),
        ("Less", 7, "less", NUMBERS, "<"),
        ("Greater", 7, "greater", NUMBERS, ">"),
        ("LessOrEqual", 12, "less_equal", NUMBERS, "<="),
        ("GreaterOrEqual", 12, "greater_equal", NUMBERS, ">="),
    ]
]
CONNECTIVES = [
    binary(
        name,
        7,
        f"logical_{name.lower()}",
        BOOLEANS,
        doc=f"The logical {name.upper()} of two tensors, with broadcasting.",
    )
    for name in ("And", "Or", "Xor")
]
not_ = unary("Not", 1, "logical_not", BOOLEANS, doc="The logical NOT of a tensor.")


@kernel("Where", 9, elementwise=True, portable=True)
def where(condition: Array, a: Array, b: Array) -> Array:
    """a where the condition holds and b elsewhere, with all three broadcast."""
    require_dtype(("bool",), condition)
    require_dtype(None, a, b)
    return namespace(a).where(condition, a, b)


@kernel("IsNaN", 9, elementwise=True, portable=True)
def is_nan(x: Array) -> Array:
    """Whether each value is NaN."""
    require_kind(FLOATS, x)
    return namespace(x).isnan(widened(x))


@kernel("IsInf", 10, elementwise=True, portable=True)
def is_inf(x: Array, *, detect_negative: bool = True, detect_positive: bool = True) -> Array:
    """Whether each value is an infinity of a sign that is asked for."""
    require_kind(FLOATS, x)
    xp, x = namespace(x), widened(x)
    if detect_negative != detect_positive:
        return x == (math.inf if detect_positive else -math.inf)
    return xp.isinf(x) if detect_positive else xp.zeros_like(x, dtype=xp.bool)
