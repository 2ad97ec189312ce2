"""The product of NumPy's `@`, by the fastest route that gives its result."""

from math import prod

import opcore
from opcore_numpy.kit import Array, namespace
from opcore_numpy.kit.products import matrix_product
from opcore_onnx._common import is_float, narrowed


def require_factors(a: Array, b: Array) -> None:
    """Refuse arrays whose shapes cannot be multiplied."""
    if not (a.ndim and b.ndim):
        raise opcore.OperatorError("each factor must have at least one dimension")
    inner, depth = a.shape[-1], b.shape[-2 if b.ndim > 1 else 0]
    if inner != depth:
        raise opcore.OperatorError(f"the inner dimensions, {inner} and {depth}, must be equal")


def _largest(x: Array) -> int:
    xp = namespace(x)
    return max(-int(xp.min(x)), int(xp.max(x))) if prod(x.shape) else 0


def multiplied(a: Array, b: Array, out: Array | None = None) -> Array:
    """`a @ b` in the factors' own dtype: a new array, or `out`."""
    require_factors(a, b)
    batch, depth = a.shape[:-1], a.shape[-1]
    if not is_float(a) and depth * _largest(a) * _largest(b) <= 2**53:
        # BLAS has no integers, but float64 holds every partial sum exactly.
        xp = namespace(a)
        y = multiplied(xp.astype(a, xp.float64), xp.astype(b, xp.float64))
        return narrowed(xp.astype(y, xp.int64), a)
    if b.ndim != 2:
        return a @ b
    # One large product is much faster than one for each matrix of a stack.
    return matrix_product(a.reshape(prod(batch), depth), b, (*batch, b.shape[1]), out)
