"""Converting NumPy arrays between ONNX's element types, for casts and for quantisation."""

from typing import Any, Literal, TypeAlias

import ml_dtypes
import numpy as np

import opcore
from opcore_numpy.kit import Array, dtype_kind, dtype_name

RoundMode: TypeAlias = Literal["up", "down", "nearest"]

_POWER_OF_TWO = np.dtype(ml_dtypes.float8_e8m0fnu)
_LARGEST_POWER = 127
_SPECIAL_TEXTS = {b"nan": b"NaN", b"inf": b"INF", b"-inf": b"-INF"}


def converted(
    x: Array, dtype: np.dtype[Any], saturate: bool = True, round_mode: RoundMode = "up"
) -> Array:
    """`x` as another type. The options matter only if that is an 8-bit float."""
    if x.dtype == dtype:
        return x
    if dtype_name(x) == "object":
        x = _parsed(x, dtype)
    elif x.dtype.itemsize < 4:
        # ml_dtypes does not convert between every pair of its own types.
        x = x.astype(np.float32 if dtype_kind(x.dtype) == "f" else np.int32)
    if dtype.kind == "O":
        return _printed(x)
    if dtype == _POWER_OF_TWO:
        return _powers_of_two(x.astype(np.float64), saturate, round_mode)
    # The floats of 6 and 4 bits have no infinity or NaN, so they saturate anyway.
    if saturate and dtype.itemsize == 1 and dtype_kind(dtype) == "f":
        largest = float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call]
        x = np.clip(x, -largest, largest)
    return np.asarray(x).astype(dtype)


def _powers_of_two(x: Array, saturate: bool, round_mode: RoundMode) -> Array:
    """The type has no sign and no zero. Its byte is the exponent plus 127, or 255 for NaN."""
    size, least, most = np.abs(x), 2.0**-_LARGEST_POWER, 2.0**_LARGEST_POWER
    is_nan = np.isnan(size) if saturate else ~((size >= least) & (size <= most))
    fraction, exponent = np.frexp(np.clip(size, least, most))
    # The fraction is in [0.5, 1), so the power below the value is 2 ** (exponent - 1).
    goes_up = {"up": fraction > 0.5, "nearest": fraction >= 0.75, "down": False}[round_mode]
    codes = np.where(is_nan, 255, exponent - 1 + goes_up + _LARGEST_POWER)
    return codes.astype(np.uint8).view(_POWER_OF_TWO)


def _printed(x: Array) -> Array:
    """Floats get 8 significant digits, as in ONNX Runtime."""
    pattern = b"%.8g" if x.dtype.kind == "f" else b"%d"
    texts = (pattern % value for value in x.ravel().tolist())
    return np.array([_SPECIAL_TEXTS.get(text, text) for text in texts], object).reshape(x.shape)


def _parsed(texts: Array, dtype: np.dtype[Any]) -> Array:
    """The numbers in a wide type, from which one conversion leads to `dtype`."""
    is_integral = dtype_kind(dtype) in "iu"
    numbers = []
    for text in texts.ravel():
        try:
            # Integers wrap round, here and in the conversion to a narrower type.
            numbers.append(_integer(text) % 2**64 if is_integral else float(text))
        except (ValueError, OverflowError):
            shown = text.decode(errors="replace")
            raise opcore.OperatorError(f"the text {shown!r} cannot be cast to {dtype}") from None
    wide = np.array(numbers, np.uint64).view(np.int64) if is_integral else np.array(numbers, float)
    return wide.reshape(texts.shape)


def _integer(text: bytes) -> int:
    try:
        return int(text)
    except ValueError:
        return int(float(text))
