"""Products of quantised matrices."""

import numpy as np

import opcore
from opcore_numpy.kit import Array, require_dtype
from opcore_onnx._common import FLOAT32, kernel, require_floats, widened
from opcore_onnx._products import multiplied, require_factors
from opcore_onnx.quantization._linear import encoded

_BYTES = ("int8", "uint8")
_FLOAT8 = ("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz")
# float32 holds every integer up to this.
_EXACT = 2**24
# The axis that the product sums over, in its first and its second factor.
_IN_A, _IN_B = -1, -2


def _aligned(what: str, values: Array, x: Array, summed: int) -> Array:
    """One number, or one for each row of the first factor or column of the second."""
    if values.size == 1:
        return values.reshape(())
    shaped = values[:, None] if values.ndim == 1 and summed == _IN_A else np.atleast_2d(values)
    pairs = zip(reversed(shaped.shape), reversed(x.shape), strict=False)
    if shaped.ndim > x.ndim or shaped.shape[summed] != 1 or any(n not in (1, m) for n, m in pairs):
        raise opcore.OperatorError(
            f"{what} of shape {list(values.shape)} does not suit a factor of {list(x.shape)}"
        )
    return shaped


def _centred(x: Array, zero_point: Array | None, summed: int) -> Array:
    y = x.astype(FLOAT32)
    if zero_point is not None:
        require_dtype(None, x, zero_point)
        if zero_point.any():
            y -= _aligned("a zero point", zero_point.astype(FLOAT32), x, summed)
    return y


def _reach(x: Array, zero_point: Array | None) -> int:
    """How far a byte of this type can be from its zero point."""
    low = -128 if x.dtype.kind == "i" else 0
    zeros = [0] if zero_point is None or not zero_point.size else zero_point.ravel().tolist()
    return max(max(zeros) - low, low + 255 - min(zeros))


def _sums(a: Array, b: Array, a_zero: Array | None, b_zero: Array | None) -> Array:
    """(a - a_zero) @ (b - b_zero): exact in int32 for bytes, and in float32 for 8-bit floats."""
    require_factors(a, b)
    left, right = _centred(a, a_zero, _IN_A), _centred(b, b_zero, _IN_B)
    if a.dtype.kind not in "iu" or b.dtype.kind not in "iu":
        return multiplied(left, right)
    # BLAS has no integers. Over this many terms no partial sum can be rounded, in any order.
    step = _EXACT // (_reach(a, a_zero) * _reach(b, b_zero))

    def part(start: int) -> Array:
        terms = slice(start, start + step)
        rows = right[..., terms, :] if b.ndim > 1 else right[terms]
        return multiplied(left[..., terms], rows).astype(np.int32)

    total = part(0)
    for start in range(step, a.shape[-1], step):
        total += part(start)
    return total


@kernel("MatMulInteger", 10, multithreaded=True)
def mat_mul_integer(
    a: Array, b: Array, a_zero: Array | None = None, b_zero: Array | None = None
) -> Array:
    """The product in int32 of two matrices of bytes, each less its zero point."""
    require_dtype(_BYTES, a)
    require_dtype(_BYTES, b)
    return _sums(a, b, a_zero, b_zero)


@kernel("QLinearMatMul", 10, multithreaded=True)
def q_linear_mat_mul(
    a: Array,
    a_scale: Array,
    a_zero: Array,
    b: Array,
    b_scale: Array,
    b_zero: Array,
    y_scale: Array,
    y_zero: Array,
) -> Array:
    """The product of two quantised matrices, quantised with a third scale and zero point."""
    require_floats(a_scale, b_scale, y_scale)
    for codes in a, b, y_zero:
        require_dtype(_BYTES + _FLOAT8, codes)
    if y_scale.size != 1 or y_zero.size != 1:
        raise opcore.OperatorError("the result must have one scale and one zero point")
    steps = _sums(a, b, a_zero, b_zero).astype(FLOAT32)
    factor = _aligned("a scale", widened(a_scale), a, _IN_A)
    factor = factor * _aligned("a scale", widened(b_scale), b, _IN_B) / widened(y_scale).reshape(())
    if factor.ndim and 1 in (a.ndim, b.ndim):
        # The product has no axis for a factor that is a vector.
        factor = factor.squeeze(-2 if a.ndim == 1 else -1)
    steps *= factor
    return encoded(steps, y_zero.reshape(()), y_zero.dtype)
