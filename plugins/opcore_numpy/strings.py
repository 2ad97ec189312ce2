"""Operators on tensors of byte strings."""

from collections.abc import Callable
from operator import itemgetter, methodcaller
from typing import Any, Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array, kernel


def _each(function: Callable[[bytes], Any], x: Array) -> Array:
    """np.strings is of no use here: its fixed-width types drop trailing zero bytes."""
    if x.dtype != object:
        raise opcore.OperatorError(f"it takes strings, not {x.dtype}")
    return np.frompyfunc(function, 1, 1)(x, out=np.empty(x.shape, object))


def _require_length(length: int) -> None:
    if length < 0:
        raise opcore.OperatorError(f"the length cannot be negative, as {length} is")


@kernel("StringPrefix", elementwise=True)
def string_prefix(x: Array, *, length: int = 3) -> Array:
    """The first `length` bytes of each string."""
    _require_length(length)
    return _each(itemgetter(slice(length)), x)


@kernel("StringSuffix", elementwise=True)
def string_suffix(x: Array, *, length: int = 3) -> Array:
    """The last `length` bytes of each string."""
    _require_length(length)
    return _each(itemgetter(slice(-length, None) if length else slice(0)), x)


@kernel("StringStartsWith", elementwise=True)
def string_starts_with(x: Array, *, prefix: bytes = b"") -> Array:
    """Whether each string starts with `prefix`."""
    return _each(methodcaller("startswith", prefix), x).astype(bool)


@kernel("StringEndsWith", elementwise=True)
def string_ends_with(x: Array, *, suffix: bytes = b"") -> Array:
    """Whether each string ends with `suffix`."""
    return _each(methodcaller("endswith", suffix), x).astype(bool)


@kernel("StringEquals", elementwise=True)
def string_equals(x: Array, *, text: bytes = b"") -> Array:
    """Whether each string is `text`."""
    return _each(text.__eq__, x).astype(bool)


@kernel("StringJoin")
def string_join(x: Array, *, delimiter: bytes = b",", axis: Literal[0, 1] = 0) -> Array:
    """One string for each row, or column on axis 1, with `delimiter` after every value."""
    if x.ndim not in (1, 2):
        raise opcore.OperatorError("the input must be a vector or a matrix")
    matrix = x if x.ndim == 2 else x[:, None]
    rows = matrix.T if axis else matrix
    item = {"O": b"%b", "f": b"%g"}.get(x.dtype.kind, b"%d") + delimiter.replace(b"%", b"%%")
    joined = map((item * rows.shape[1]).__mod__, map(tuple, rows.tolist()))
    return np.fromiter(joined, object, len(rows))
