"""Conversions between element types."""

from typing import Any

import ml_dtypes
import numpy as np

import opcore
from opcore_numpy.kit import Array, dtype_kind, dtype_name, namespace
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._common import dtype_of, kernel
from opcore_onnx._conversion import RoundMode, converted

# Between these types `astype` does what ONNX asks, in every array library.
_USUAL = {
    dtype: dtype.name
    for dtype in map(np.dtype, (bool, ml_dtypes.bfloat16, *"efd", *np.typecodes["AllInteger"]))
}


def _cast(x: Array, dtype: np.dtype[Any], saturate: bool, round_mode: RoundMode) -> Array:
    xp = namespace(x)
    if xp is np:
        if dtype in _USUAL and x.dtype in _USUAL:
            return x.astype(dtype, copy=False)
    elif dtype in _USUAL:
        return xp.astype(x, getattr(xp, _USUAL[dtype]), copy=False)
    else:
        # Only NumPy has text and all of the small types.
        x = np.array(x.tolist(), dtype_name(x)).reshape(x.shape)
    return converted(x, dtype, saturate, round_mode)


@kernel("Cast", 6, elementwise=True, portable=True)
def cast(x: Array, *, to: int, saturate: bool = True, round_mode: RoundMode = "up") -> Array:
    """Convert numbers or text to the element type `to`. Floats become integers by truncation."""
    return _cast(x, dtype_of(to), saturate, round_mode)


@kernel("CastLike", 15, portable=True)
def cast_like(
    x: Array, like: Array, *, saturate: bool = True, round_mode: RoundMode = "up"
) -> Array:
    """Convert the first input to the element type of the second, as Cast does."""
    dtype = like.dtype if type(like) is np.ndarray else np.dtype(dtype_name(like))
    return _cast(x, dtype, saturate, round_mode)


def _bits(dtype: np.dtype[Any]) -> int:
    kind = dtype_kind(dtype)
    if kind == "O":
        raise opcore.OperatorError("it takes and gives numbers, not text")
    if kind in "bc":
        return 8 * dtype.itemsize
    return int((ml_dtypes.finfo if kind == "f" else ml_dtypes.iinfo)(dtype).bits)


@kernel("BitCast", 26, elementwise=True)
def bit_cast(x: Array, *, to: int) -> Array:
    """Read the bits of each element as another type of the same width."""
    dtype = dtype_of(to)
    bits = _bits(dtype)
    if _bits(x.dtype) != bits:
        raise opcore.OperatorError(f"{x.dtype} has {_bits(x.dtype)} bits, but {dtype} has {bits}")
    if bits < 8:
        # Each element has a byte to itself, whose spare bits must not reach the other type.
        x = np.asarray(x.view(np.uint8) & (2**bits - 1))
    return x.view(np.uint8) != 0 if dtype.kind == "b" else x.view(dtype)
