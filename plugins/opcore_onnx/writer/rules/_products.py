"""Rules for products of matrices and of vectors."""

from functools import partial

from opcore_onnx.writer._builder import Builder, Value, fixed
from opcore_onnx.writer.rules._common import Rules, as_matrix, shaped_like


def _dense(
    by_rows: int, g: Builder, x: Value, w: Value, b: Value, *, axis: int = 1, axis_w: int = 1
) -> Value:
    b = b if b.ndim == 1 else g.add("Reshape", b, [-1])
    y = g.add("Gemm", as_matrix(g, x, axis), as_matrix(g, w, axis_w), b, transB=by_rows)
    if g.results[0].ndim == 2:
        return y
    width = fixed(g.results[0].shape[-1])
    return g.add("Reshape", y, g.add("Concat", g.add("Shape", x, end=axis), [width], axis=0))


def _matmul(
    g: Builder,
    a: Value,
    b: Value,
    like: Value | None = None,
    *,
    axis_a: int = 1,
    axis_b: int = 1,
    trans_a: int = 0,
    trans_b: int = 0,
) -> Value:
    a, b = as_matrix(g, a, axis_a), as_matrix(g, b, axis_b)
    y = g.add("Gemm", a, b, transA=trans_a, transB=trans_b)
    return shaped_like(g, y, like) if like else y


def _batch_matmul(g: Builder, a: Value, b: Value, *, trans_a: int = 0, trans_b: int = 0) -> Value:
    factors = [
        g.transpose(x, [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2]) if flip and x.ndim > 1 else x
        for x, flip in ((a, trans_a), (b, trans_b))
    ]
    y = g.add("MatMul", *factors)
    return g.add("Reshape", y, [1]) if a.ndim == b.ndim == 1 else y


def _row_sums(g: Builder, x: Value) -> Value:
    return g.add("ReduceSum", g.add("Flatten", x, axis=1), [1], keepdims=0)


def _dot_product(g: Builder, a: Value, b: Value) -> Value:
    return _row_sums(g, g.add("Mul", a, b))


def _cosine(g: Builder, a: Value, b: Value) -> Value:
    lengths = [g.add("Sqrt", g.add("Max", _dot_product(g, x, x), 1e-12)) for x in (a, b)]
    return g.add("Div", _dot_product(g, a, b), g.add("Mul", *lengths))


def _squared_distance(g: Builder, a: Value, b: Value) -> Value:
    difference = g.add("Sub", a, b)
    return g.add("Mul", _dot_product(g, difference, difference), 0.5)


def _elementwise_linear(g: Builder, x: Value, w: Value, b: Value, *, axis: int = 1) -> Value:
    return shaped_like(g, g.add("Add", g.add("Mul", as_matrix(g, x, axis), w), b), x)


RULES: Rules = {
    "BatchMatMul": _batch_matmul,
    "CosineSimilarity": _cosine,
    "DotProduct": _dot_product,
    "ElementwiseLinear": _elementwise_linear,
    "FC": partial(_dense, 1),
    "FCTransposed": partial(_dense, 0),
    "L1Distance": lambda g, a, b: _row_sums(g, g.add("Abs", g.add("Sub", a, b))),
    "MatMul": _matmul,
    "SquaredL2Distance": _squared_distance,
}
