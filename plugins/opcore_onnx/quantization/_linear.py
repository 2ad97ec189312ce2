"""Between floats and codes that stand for `(code - zero_point) * scale`."""

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

import opcore
from opcore_numpy.kit import Array, canonical_axis, dtype_kind, require_dtype, require_shape
from opcore_onnx._common import FLOAT32, dtype_of, kernel, require_floats, widened
from opcore_onnx._conversion import converted

_UINT8 = np.dtype("uint8")
_FLOAT = 1  # ONNX's number for float32.


def _aligned(what: str, values: Array, x: Array, axis: int, block_size: int) -> Array:
    """Scales or zero points in a shape that is broadcast against `x`."""
    if values.shape in ((), (1,)):
        return values.reshape(())
    axis = canonical_axis(axis, x.ndim)
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    if block_size < 0:
        raise opcore.OperatorError(f"block_size must not be negative, and is {block_size}")
    if not block_size:
        require_shape(what, values, (size,))
        return values.reshape(size, *(1 for _ in after))
    require_shape(what, values, (*before, -(-size // block_size), *after))
    return values.take(np.arange(size) // block_size, axis)


@cache
def _integer_range(dtype: np.dtype[Any]) -> tuple[int, int] | None:
    """None for a type of floats."""
    if dtype_kind(dtype) not in "fiu" or dtype.itemsize > (1 if dtype_kind(dtype) == "f" else 2):
        raise opcore.OperatorError(f"it cannot quantise to {dtype}")
    if dtype_kind(dtype) == "f":
        return None
    limits = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
    return limits.min, limits.max


def encoded(
    steps: Array, zero_point: Array | None, dtype: np.dtype[Any], saturate: bool = True
) -> Array:
    """The codes for floats that are divided by their scale already. It overwrites `steps`."""
    steps, limits = np.asarray(steps), _integer_range(dtype)
    if limits:
        np.rint(steps, out=steps)
    if zero_point is not None:
        steps += zero_point.astype(steps.dtype)
    if not limits:
        return converted(steps, dtype, saturate)
    # fmax gives NaN the lowest code, as ONNX Runtime does.
    np.fmax(steps, limits[0], out=steps)
    return np.minimum(steps, limits[1], out=steps).astype(dtype)


@kernel("QuantizeLinear", 23)
def quantize_linear(
    x: Array,
    scale: Array,
    zero_point: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: bool = True,
) -> Array:
    """Round x / scale and add the zero point, which may differ along an axis or by block."""
    dtype = dtype_of(output_dtype) if output_dtype else _UINT8
    if zero_point is not None:
        if output_dtype and zero_point.dtype != dtype:
            raise opcore.OperatorError(f"the zero point is {zero_point.dtype}, not {dtype}")
        dtype = zero_point.dtype
        zero_point = _aligned("the zero point", zero_point, x, axis, block_size)
    division = dtype_of(precision) if precision else scale.dtype
    if division.kind == "i":
        division = np.dtype("float64")
    elif division.itemsize == 1:
        # A scale that is a power of two has a type in which nothing can be computed.
        division = FLOAT32
    divisor = _aligned("the scale", converted(scale, division), x, axis, block_size)
    return encoded(widened(converted(x, division) / divisor), zero_point, dtype, saturate)


@kernel("QuantizeLinear", 10)
def quantize_linear_10(
    x: Array,
    scale: Array,
    zero_point: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    saturate: bool = True,
) -> Array:
    """Round x / scale and add the zero point. It divides in float32 whatever the scale's type."""
    return quantize_linear(
        x,
        scale,
        zero_point,
        axis=axis,
        block_size=block_size,
        output_dtype=output_dtype,
        precision=_FLOAT,
        saturate=saturate,
    )


@kernel("DequantizeLinear", 10)
def dequantize_linear(
    x: Array,
    scale: Array,
    zero_point: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Array:
    """(x - zero_point) * scale, where those two may differ along an axis or by block."""
    require_floats(scale)
    y = x.astype(FLOAT32)
    if zero_point is not None:
        require_dtype(None, x, zero_point)
        y -= _aligned("the zero point", zero_point.astype(FLOAT32), x, axis, block_size)
    y *= _aligned("the scale", widened(scale), x, axis, block_size)
    if not output_dtype and scale.itemsize == 1:
        raise opcore.OperatorError(f"with a scale of {scale.dtype} it needs output_dtype")
    return y.astype(dtype_of(output_dtype) if output_dtype else scale.dtype, copy=False)


@kernel("DynamicQuantizeLinear", 11)
def dynamic_quantize_linear(x: Array) -> tuple[Array, Array, Array]:
    """Quantise to uint8 over a range that holds x and 0. Also gives the scale and zero point."""
    require_dtype(("float32",), x)
    low, high = x.min(initial=0), x.max(initial=0)
    scale = np.asarray(1 if low == high else (high - low) / 255, FLOAT32)
    zero_point = encoded(-low / scale, None, _UINT8)
    return encoded(x / scale, zero_point, _UINT8), scale, zero_point
