"""Products of matrices, and determinants."""

import sys

import numpy as np

import opcore
from opcore_numpy.kit import (
    INDICES,
    Array,
    dtype_kind,
    dtype_name,
    namespace,
    require_dtype,
    require_shape,
)
from opcore_onnx._common import FLOAT32, is_float, kernel, narrowed, require_floats, widened
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._products import multiplied


def _require_numbers(first: Array, *others: Array) -> None:
    require_dtype(None, first, *others)
    if first.dtype is not FLOAT32 and dtype_kind(first.dtype) not in "fiu":
        raise opcore.OperatorError(f"it takes floats or integers, not {dtype_name(first)}")


@kernel("MatMul", 1, portable=True, multithreaded=True)
def mat_mul(a: Array, b: Array, *, out: Array | None = None) -> Array:
    """The product of vectors, matrices or broadcast stacks of matrices, as `a @ b` in NumPy."""
    if a.dtype is b.dtype is FLOAT32:
        return multiplied(a, b, out)
    _require_numbers(a, b)
    return narrowed(multiplied(widened(a), widened(b), out), a)


def _scaled(x: Array, factor: float) -> Array:
    """Integers stay exact under a whole factor, and become float64 under any other."""
    if factor == 1:
        return x
    if is_float(x):
        return x * factor
    xp = namespace(x)
    if float(factor).is_integer():
        return xp.astype(x, xp.int64) * int(factor)
    return xp.astype(x, xp.float64) * factor


@kernel("Gemm", 7, portable=True, multithreaded=True)
def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: bool = False,
    transB: bool = False,
    ctx: opcore.Context,
    out: Array | None = None,
) -> Array:
    """alpha * a @ b + beta * c, where either factor may first be transposed."""
    _require_numbers(a, b, b if c is None else c)
    if b.ndim != 2:
        raise opcore.OperatorError(f"the second factor must be a matrix, not {list(b.shape)}")
    if a.ndim == 1 and 0 < ctx.definition.op_version < 29:
        # Those opsets take only matrices, but ONNX Runtime reads a vector as one.
        a = a[:, None] if transA else a[None]
    left, right = widened(a), widened(b)
    y = multiplied(left.mT if transA and a.ndim > 1 else left, right.T if transB else right, out)
    y = _scaled(y, alpha)
    if c is not None and beta != 0:
        if c.shape != y.shape[-1:] and np.broadcast_shapes(c.shape, y.shape) != y.shape:
            raise opcore.OperatorError(f"{list(c.shape)} is not broadcast to {list(y.shape)}")
        addend = _scaled(widened(c), beta)
        if is_float(y):
            y += addend
        else:
            # Mixing uint64 and int64 would give floats.
            y = y + (addend if is_float(addend) else narrowed(addend, y))
    return narrowed(y, a)


@kernel("Einsum", 12, portable=True, multithreaded=True)
def einsum(first: Array, *others: Array, equation: str) -> Array:
    """Sums of products, whose indices the `equation` gives in Einstein's notation."""
    _require_numbers(first, *others)
    xp = namespace(first)
    # Only with a plan does NumPy call BLAS, and its default plan forbids large intermediates.
    options = {"optimize": ("greedy", sys.maxsize)} if xp is np and others else {}
    y = xp.einsum(equation.replace(" ", ""), *map(widened, (first, *others)), **options)
    return narrowed(xp.asarray(y), first)


@kernel("Det", 11)
def det(x: Array) -> Array:
    """The determinant of each square matrix in the last two dimensions."""
    require_floats(x)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise opcore.OperatorError(f"it takes square matrices, not {list(x.shape)}")
    return narrowed(np.linalg.det(widened(x)), x)


@kernel("GroupedMatMul", 29, multithreaded=True)
def grouped_mat_mul(
    x: Array, weights: Array, groups: Array, bias: Array | None = None, *, transB: bool = False
) -> Array:
    """Multiply each row by the weights of each of the groups, or experts, that it selects."""
    require_floats(x, weights, bias)
    require_dtype(INDICES, groups)
    if (x.ndim, weights.ndim, groups.ndim) != (2, 3, 2):
        raise opcore.OperatorError("the rows, weights and indices must have 2, 3 and 2 dimensions")
    weights = weights.mT if transB else weights
    count, depth, width = weights.shape
    require_shape("the input", x, (len(groups), depth))
    if bias is not None:
        require_shape("the bias", bias, (count, width))
    y = np.empty((*groups.shape, width), x.dtype)
    for group in np.unique(groups).tolist():
        if not 0 <= group < count:
            raise opcore.OperatorError(f"index {group} is out of range for {count} groups")
        rows, selections = np.nonzero(groups == group)
        part = widened(x[rows]) @ widened(weights[group])
        y[rows, selections] = part if bias is None else part + widened(bias[group])
    return y
