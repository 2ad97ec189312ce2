"""Comparisons, Boolean and bitwise operators, and selection."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore_numpy._broadcasting import binary
from opcore_numpy._pointwise import NUMBERS, unary
from opcore_numpy.kit import (
    FLOATS,
    INDICES,
    Array,
    kernel,
    namespace,
    require_dtype,
    require_shape,
)

_BOOL = ("bool",)

COMPARISONS = [
    binary(name, function, NUMBERS + _BOOL, gives_bool=True, doc=f"a {sign} b, with broadcasting.")
    for name, function, sign in [
        ("EQ", "equal", "=="),
        ("NE", "not_equal", "!="),
        ("LT", "less", "<"),
        ("LE", "less_equal", "<="),
        ("GT", "greater", ">"),
        ("GE", "greater_equal", ">="),
    ]
]
CONNECTIVES = [
    binary(
        prefix + name,
        f"{family}_{name.lower()}",
        dtypes,
        inplace={0: 0},
        doc=f"The {family} {name.upper()} of two tensors, with broadcasting.",
    )
    for prefix, family, dtypes in [("", "logical", _BOOL), ("Bitwise", "bitwise", INDICES + _BOOL)]
    for name in ["And", "Or", "Xor"]
]
not_ = unary("Not", "logical_not", _BOOL, doc="The logical NOT of a tensor.")


@kernel("IsNaN", fresh=True, elementwise=True, portable=True)
def is_nan(x: Array) -> Array:
    """Whether each value is NaN, as a uint8 of 1 or 0."""
    require_dtype(FLOATS, x)
    xp = namespace(x)
    return xp.astype(xp.isnan(x), xp.uint8)


@kernel("Where", portable=True)
def where(condition: Array, a: Array, b: Array, *, broadcast_on_rows: bool = False) -> Array:
    """a where the condition holds, else b. With `broadcast_on_rows`, it selects whole rows."""
    require_dtype(_BOOL, condition)
    require_dtype(None, a, b)
    require_shape("the third input", b, a.shape)
    require_shape("the condition", condition, a.shape[:1] if broadcast_on_rows else a.shape)
    condition = condition.reshape((*condition.shape, *[1] * (a.ndim - condition.ndim)))
    return namespace(a).where(condition, a, b)


@kernel("IsMemberOf", fresh=True, elementwise=True, thread_safe=True)
class IsMemberOf:
    """Whether each integer, Boolean or string is among those of `value`."""

    def __init__(self, *, value: NDArray[Any] | None = None, dtype: int = 0) -> None:
        self.members = np.unique(value) if value is not None else np.empty(0)

    def __call__(self, x: Array) -> Array:
        require_dtype((*INDICES, "bool", "object"), x)
        members = self.members
        if not members.size:
            return np.zeros(x.shape, bool)
        kind = "strings" if x.dtype == object else "integers"
        if members.dtype != (object if x.dtype == object else np.int64):
            raise opcore.OperatorError(f"for this input, 'value' must list {kind}")
        if x.dtype == bool:
            members = np.unique(members != 0)
        # np.isin would sort the members again in every call, and loop in Python over strings.
        return members.take(np.searchsorted(members, x), mode="clip") == x
