"""Products of matrices, and of the rows of two batches."""

from collections.abc import Callable, Iterator
from math import prod
from typing import Any

import numpy as np

import opcore
from opcore_numpy._dense import NEGLIGIBLE, WIDE_FLOATS, abs_slope, as_matrix, at_least, reshaped
from opcore_numpy._pointwise import BLOCK, FLOAT32, buffer_like
from opcore_numpy.kit import (
    FLOATS,
    Arguments,
    Array,
    Types,
    canonical_axis,
    fitting,
    is_tiny_product,
    kernel,
    namespace,
    require_dtype,
    require_shape,
)
from opcore_numpy.kit.products import matrix_product

_FEW_ROWS, _FEW_SAMPLES = 32, 16
# In multiplications. OpenBLAS keeps a product of this size on the calling thread.
_UNSHARED_PRODUCT = 1 << 18
# Up to here its threads save microseconds, and cost milliseconds when one has to wait for a core.
_SHORT_PRODUCT = 1 << 21


def _by_rows(a: Array, b: Array, out: Array | None = None) -> Array:
    """`a @ b` in float32 on the calling thread, a band of rows at a time."""
    if out is None:
        out = np.empty((len(a), b.shape[1]), FLOAT32)
    step = _UNSHARED_PRODUCT // (b.size or 1) or 1
    for start in range(0, len(a), step):
        np.matmul(a[start : start + step], b, out[start : start + step])
    return out


def _matrix_shape(x: opcore.TensorType, axis: int, is_transposed: bool = False) -> tuple[int, int]:
    axis = canonical_axis(axis, len(x.shape))
    rows, columns = prod(x.shape[:axis]), prod(x.shape[axis:])
    return (columns, rows) if is_transposed else (rows, columns)


def _affine(x: Array, weights: Array, b: Array, axis: int, out: Array | None) -> Array:
    """`weights` has a column for each output."""
    require_dtype(FLOATS, x, weights, b)
    width = weights.shape[1]
    require_shape("the bias", b, (width,))
    y = matrix_product(as_matrix(x, axis), weights, (*x.shape[:axis], width), out)
    y += b
    return y


def _fc_types(inputs: Types, arguments: Arguments) -> Types:
    (x, w, b), axis = inputs, arguments.get("axis", 1)
    require_dtype(FLOATS, x, w, b)
    width, depth = _matrix_shape(w, arguments.get("axis_w", 1))
    fits = depth == _matrix_shape(x, axis)[1] and b.shape == (width,)
    return [opcore.TensorType((*x.shape[:axis], width), x.dtype) if fits else None]


@kernel(
    "FC",
    fresh=True,
    multithreaded=True,
    computes="FC",
    portable=True,
    shape=_fc_types,
    gradient="FCGradient(x0, x1, dy0) -> dx1, dx2, dx0",
)
def fc(
    x: Array,
    w: Array,
    b: Array,
    *,
    axis: int = 1,
    axis_w: int = 1,
    out: Array | None = None,
) -> Array:
    """A fully connected layer, x @ w.T + b, with x flattened at `axis` and w at `axis_w`."""
    if x.dtype is w.dtype is b.dtype is FLOAT32 and x.ndim == w.ndim == 2 and axis == axis_w == 1:
        (rows, depth), (width, inner) = x.shape, w.shape
        is_sound = depth == inner and b.shape == (width,)
        if is_sound and is_tiny_product(rows, depth, width):
            y = x @ w.T
            y += b
            return y
        if is_sound and rows <= min(_FEW_ROWS, width) and x.size != 1:
            # BLAS repacks its second factor, which is cheap only if that is the small one.
            is_short = rows > 1 and rows * w.size <= _SHORT_PRODUCT
            y = _by_rows(w, x.T) if is_short else w.dot(x.T)
            return np.add(y.T, b, order="C")
    return _affine(x, as_matrix(w, axis_w).T, b, axis, out)


@kernel(
    "FCTransposed",
    multithreaded=True,
    portable=True,
    gradient="FCTransposedGradient(x0, x1, dy0) -> dx1, dx2, dx0",
)
def fc_transposed(
    x: Array,
    w: Array,
    b: Array,
    *,
    axis: int = 1,
    axis_w: int = 1,
    out: Array | None = None,
) -> Array:
    """A fully connected layer whose weights have a column for each output: x @ w + b."""
    return _affine(x, as_matrix(w, axis_w), b, axis, out)


def _input_gradient(dy: Array, w: Array) -> Array:
    """`dy @ w`. A short one is summed over bands of `w`, which lie in one piece of memory each."""
    if len(dy) * w.size > _SHORT_PRODUCT:
        return dy @ w
    step = _UNSHARED_PRODUCT // (len(dy) * w.shape[1]) or 1
    dx = dy[:, :step] @ w[:step]
    for start in range(step, len(w), step):
        dx += dy[:, start : start + step] @ w[start : start + step]
    return dx


def _affine_gradient(name: str, forward: str, *, row_per_output: bool) -> opcore.Kernel[..., Any]:
    @kernel(
        name,
        outputs=(2, 3),
        fresh=True,
        multithreaded=True,
        portable=True,
        doc=f"The gradients of {forward}'s weights, its bias and, if wanted, its input.",
    )
    def gradient(
        x: Array,
        w: Array,
        dy: Array,
        *,
        axis: int = 1,
        axis_w: int = 1,
        ctx: opcore.Context,
        out: Array | None = None,
    ) -> tuple[Array, Array, Array | None]:
        is_plain = x.dtype is w.dtype is dy.dtype is FLOAT32 and x.ndim == w.ndim == 2
        if is_plain and row_per_output and axis == axis_w == 1 and 0 < w.size <= 8 * BLOCK:
            (samples, depth), (width, inner) = x.shape, w.shape
            if 1 < samples <= _FEW_SAMPLES and depth == inner and dy.shape == (samples, width):
                dx = _input_gradient(dy, w) if ctx.num_outputs == 3 else None
                # The cost is in writing the result, which BLAS does twice: zeros go first.
                # A band stays in the cache between the two.
                return _by_rows(dy.T, x, buffer_like(w, out)), np.add.reduce(dy), dx
        require_dtype(FLOATS, x, w, dy)
        rows = as_matrix(x, axis)
        weights = as_matrix(w, axis_w) if row_per_output else as_matrix(w, axis_w).T
        width, depth = weights.shape
        if rows.shape[1] != depth:
            raise opcore.OperatorError(f"the weights take {depth} features, not {rows.shape[1]}")
        dy = reshaped("the output's gradient", dy, (rows.shape[0], width))
        left, right = (dy, rows) if row_per_output else (rows, dy)
        dw = matrix_product(left.T, right, w.shape, out)
        dx = matrix_product(dy, weights, x.shape, None) if ctx.num_outputs == 3 else None
        return dw, dy.sum(0), dx

    return gradient


fc_gradient = _affine_gradient("FCGradient", "FC", row_per_output=True)
fc_transposed_gradient = _affine_gradient(
    "FCTransposedGradient", "FCTransposed", row_per_output=False
)


def _product_gradient(g: opcore.Backward) -> None:
    """Each factor's gradient is one more product, of the output's gradient and the other factor."""
    if g.arguments.get("broadcast"):
        raise opcore.NetError("BatchMatMul has no gradient with broadcast=1")
    transposed = [bool(g.arguments.get(name)) for name in ("trans_a", "trans_b")]
    for own, other in (0, 1), (1, 0):
        dy_comes_first = transposed[own] == own
        factors = [g.dy(0), g.x[other]]
        flips = [transposed[own], transposed[own] == transposed[other]]
        if not dy_comes_first:
            factors.reverse()
            flips.reverse()
        arguments: dict[str, Any] = {
            name: 1 for name, flip in zip(("trans_a", "trans_b"), flips, strict=True) if flip
        }
        if g.forward.type == "MatMul":
            factors.append(g.x[own])
            axis = g.arguments.get(("axis_a", "axis_b")[other], 1)
            arguments["axis_b" if dy_comes_first else "axis_a"] = axis
        g.add(g.forward.type, factors, [g.dx(own)], inherit_arguments=False, **arguments)


def _mat_mul_types(inputs: Types, arguments: Arguments) -> Types:
    a, b, *like = inputs
    require_dtype(FLOATS, a, b)
    rows, depth = _matrix_shape(a, arguments.get("axis_a", 1), arguments.get("trans_a", False))
    inner, columns = _matrix_shape(b, arguments.get("axis_b", 1), arguments.get("trans_b", False))
    shape = like[0].shape if like else (rows, columns)
    fits = depth == inner and prod(shape) == rows * columns
    return [opcore.TensorType(shape, a.dtype) if fits else None]


@kernel(
    "MatMul",
    fresh=True,
    multithreaded=True,
    computes="MatMul",
    portable=True,
    shape=_mat_mul_types,
    gradient=_product_gradient,
)
def mat_mul(
    a: Array,
    b: Array,
    like: Array | None = None,
    *,
    axis_a: int = 1,
    axis_b: int = 1,
    trans_a: bool = False,
    trans_b: bool = False,
    out: Array | None = None,
) -> Array:
    """The product of two tensors flattened to matrices, shaped like a third if there is one."""
    if a.dtype is b.dtype is FLOAT32 and a.ndim == b.ndim == 2 and axis_a == axis_b == 1:
        left, right = a.T if trans_a else a, b.T if trans_b else b
        (rows, depth), (inner, columns) = left.shape, right.shape
        if depth == inner and like is None and is_tiny_product(rows, depth, columns):
            return left @ right
    require_dtype(FLOATS, a, b)
    a = as_matrix(a, axis_a).T if trans_a else as_matrix(a, axis_a)
    b = as_matrix(b, axis_b).T if trans_b else as_matrix(b, axis_b)
    shape = (a.shape[0], b.shape[1])
    if like is not None and prod(like.shape) != prod(shape):
        raise opcore.OperatorError(
            f"a product of shape {list(shape)} cannot take the shape {list(like.shape)}"
        )
    return matrix_product(a, b, shape if like is None else like.shape, out)


@kernel("BatchMatMul", fresh=True, multithreaded=True, portable=True, gradient=_product_gradient)
def batch_mat_mul(
    a: Array,
    b: Array,
    *,
    trans_a: bool = False,
    trans_b: bool = False,
    broadcast: bool = False,
    use_scratch: bool = False,
    out: Array | None = None,
) -> Array:
    """The products of two stacks of matrices, which fill the last two dimensions."""
    require_dtype(FLOATS, a, b)
    if not (a.ndim and b.ndim):
        raise opcore.OperatorError("each factor must have at least one dimension")
    left = a.mT if trans_a and a.ndim > 1 else a
    right = b.mT if trans_b and b.ndim > 1 else b
    inner, depth = left.shape[-1], right.shape[-2 if b.ndim > 1 else 0]
    if inner != depth:
        raise opcore.OperatorError(f"the inner dimensions, {inner} and {depth}, must be equal")
    if a.ndim == 1 or b.ndim == 1:
        return left @ right if a.ndim != b.ndim else left[None] @ right
    batch = a.shape[:-2]
    if batch != b.shape[:-2]:
        if not broadcast:
            raise opcore.OperatorError("the leading dimensions must be equal, unless broadcast=1")
        batch = np.broadcast_shapes(batch, b.shape[:-2])
    shape = (*batch, left.shape[-2], right.shape[-1])
    if b.ndim == 2 and not trans_a:
        # One large product is much faster than one for each matrix of the stack.
        return matrix_product(as_matrix(a, -1), right, shape, out)
    return namespace(a).matmul(left, right, out=fitting(out, shape, a.dtype))


def _features(x: Array, axis: int, what: str, weights: Array) -> Array:
    axis = canonical_axis(axis, x.ndim)
    require_shape(what, weights, (prod(x.shape[axis:]),))
    return weights.reshape(x.shape[axis:])


@kernel(
    "ElementwiseLinear", portable=True, gradient="ElementwiseLinearGradient(dy0, x0, x1) -> dx*"
)
def elementwise_linear(x: Array, w: Array, b: Array, *, axis: int = 1) -> Array:
    """x * w + b, with a weight and a bias for each value of the dimensions from `axis` on."""
    require_dtype(FLOATS, x, w, b)
    y = x * _features(x, axis, "the weights", w)
    y += _features(x, axis, "the bias", b)
    return y


@kernel("ElementwiseLinearGradient", portable=True)
def elementwise_linear_gradient(
    dy: Array, x: Array, w: Array, *, axis: int = 1
) -> tuple[Array, Array, Array]:
    """The gradients of ElementwiseLinear's input, weights and bias."""
    require_dtype(FLOATS, dy, x, w)
    dy = reshaped("the output's gradient", dy, x.shape)
    dx = dy * _features(x, axis, "the weights", w)
    return dx, as_matrix(dy * x, axis).sum(0), as_matrix(dy, axis).sum(0)


def _dot(a: Array, b: Array) -> Array:
    return namespace(a).vecdot(a, b)[:, None]


def _norm(rows: Array) -> Array:
    return namespace(rows).sqrt(at_least(_dot(rows, rows), NEGLIGIBLE))


def _cosine_gradients(a: Array, b: Array, dy: Array) -> tuple[Array, Array]:
    norm_a, norm_b = _norm(a), _norm(b)
    a, b = a / norm_a, b / norm_b
    cosine = _dot(a, b)
    return (b - cosine * a) * (dy / norm_a), (a - cosine * b) * (dy / norm_b)


def _opposites(da: Array) -> tuple[Array, Array]:
    return da, -da


def _half_square(rows: Array) -> Array:
    return _dot(rows, rows) / 2


def _paired_rows(a: Array, b: Array) -> tuple[Array, Array]:
    require_dtype(WIDE_FLOATS, a, b)
    require_shape("the second input", b, a.shape)
    shape = (prod(a.shape[:1]), prod(a.shape[1:]))
    return a.reshape(shape), b.reshape(shape)


def _row_measure(
    name: str,
    meaning: str,
    measure: Callable[[Array, Array], Array],
    gradients: Callable[[Array, Array, Array], tuple[Array, Array]],
) -> Iterator[opcore.Kernel[..., Any]]:
    """`measure` turns two matrices into a column, and `gradients` is given such a column."""

    def forward(a: Array, b: Array) -> Array:
        return measure(*_paired_rows(a, b)).reshape(-1)

    def backward(a: Array, b: Array, dy: Array) -> tuple[Array, Array]:
        require_dtype(None, a, dy)
        left, right = _paired_rows(a, b)
        da, db = gradients(left, right, reshaped("the output's gradient", dy, (len(left), 1)))
        return da.reshape(a.shape), db.reshape(a.shape)

    yield kernel(
        name,
        portable=True,
        doc=f"{meaning} of each row of one batch and the same row of another.",
        gradient=f"{name}Gradient(x0, x1, dy0) -> dx0, dx1",
    )(forward)
    yield kernel(f"{name}Gradient", portable=True, doc=f"The gradients of {name}'s two inputs.")(
        backward
    )


row_measures = [
    *_row_measure("DotProduct", "The dot product", _dot, lambda a, b, dy: (dy * b, dy * a)),
    *_row_measure(
        "CosineSimilarity",
        "The cosine similarity",
        lambda a, b: _dot(a, b) / (_norm(a) * _norm(b)),
        _cosine_gradients,
    ),
    *_row_measure(
        "L1Distance",
        "The L1 distance",
        lambda a, b: abs(a - b).sum(1)[:, None],
        lambda a, b, dy: _opposites(dy * abs_slope(a - b)),
    ),
    *_row_measure(
        "SquaredL2Distance",
        "Half the squared L2 distance",
        lambda a, b: _half_square(a - b),
        lambda a, b, dy: _opposites(dy * (a - b)),
    ),
]
