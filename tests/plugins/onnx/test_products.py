"""The library `linalg`: MatMul, Gemm, Einsum, Det and GroupedMatMul."""

import numpy as np
import pytest

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node
from opcore.testing import check_op


def draw(*shapes, dtype="float32"):
    rng = np.random.default_rng(0)
    return [np.asarray(rng.integers(0, 4, shape)).astype(dtype) for shape in shapes]


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int32", "uint64"])
def test_mat_mul_takes_every_rank(dtype):
    pairs = [(3, 3), (3, (3, 2)), ((2, 3), 3), ((2, 4, 3), (3, 5)), ((4, 3), (2, 3, 5))]
    pairs += [((2, 1, 4, 3), (3, 3, 1)), ((2, 0, 3), (3, 2)), ((2, 2, 0), (0, 3))]
    for shapes in pairs:
        a, b = draw(*shapes, dtype=dtype)
        wanted = np.asarray(a.astype(int) @ b.astype(int)).astype(dtype)
        assert_alike(run_node("MatMul", [a, b], opset=13), [wanted], 0, 0)


@pytest.mark.parametrize(("dtype", "size"), [("int32", 2**24), ("int64", 2**26), ("int64", 2**30)])
def test_integer_products_are_exact_and_wrap_round(dtype, size):
    a, b = np.random.default_rng(0).integers(-size, size, (2, 2, 2), dtype)
    assert_alike(run_node("MatMul", [a, b]), [a @ b])


@pytest.mark.parametrize("shapes", [((1, 1), (1, 3)), ((3, 1), (1, 1)), ((2, 2, 1), (1, 3))])
def test_zero_times_infinity_is_nan(shapes):
    for left, right in (0, np.inf), (np.inf, 0):
        (y,) = run_node("MatMul", [np.full(shapes[0], left, "f"), np.full(shapes[1], right, "f")])
        assert np.isnan(y).all()


@pytest.mark.parametrize("bias", [(), (1,), (3,), (2, 1), (2, 3)])
def test_gemm_agrees_with_onnx_runtime(bias):
    assert_node_agrees("Gemm", draw((2, 4), (3, 4), bias), opset=7, transB=1, beta=0.5)
    assert_node_agrees("Gemm", draw((4, 2), (4, 3), bias), opset=13, transA=1, alpha=-2.0)


def test_gemm_ignores_its_addend_when_beta_is_zero():
    assert_node_agrees("Gemm", [*draw((2, 4), (4, 3)), np.full(3, np.nan, "f")], beta=0.0)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_gemm_keeps_integers(dtype):
    a, b, c = (np.array([[n]], dtype) for n in (2**55 + 1, 3, 1))
    assert_alike(run_node("Gemm", [a, b, c], alpha=2.0), [6 * a + c])
    assert_alike(run_node("Gemm", [a, b, c], beta=2.0), [3 * a + 2 * c])
    assert_alike(run_node("Gemm", [b, b, b], alpha=0.5, beta=0.5), [2 * b])


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd, bhkd -> bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("...ij,...jk", [(1, 2, 3), (4, 3, 2)]),
        ("ij,jk,kl->li", [(2, 3), (3, 4), (4, 5)]),
        ("ii", [(3, 3)]),
        ("i,i", [3, 3]),
        (",i->i", [(), 3]),
        ("ij,jk->ik", [(2, 0), (0, 3)]),
    ],
)
def test_einsum_agrees_with_onnx_runtime(equation, shapes, dtype):
    assert_node_agrees("Einsum", draw(*shapes, dtype=dtype), equation=equation)


@pytest.mark.parametrize(
    ("kind", "inputs", "arguments", "reference"),
    [
        ("MatMul", draw((2, 20, 3), (3, 20)), {}, np.matmul),
        ("MatMul", draw((2, 3), (3, 2), dtype="int64"), {}, np.matmul),
        ("Gemm", draw((2, 20, 3), (20, 3), 20), {"transB": 1}, lambda a, b, c: a @ b.T + c),
        ("Einsum", draw((2, 3), (3, 4)), {"equation": "ab,bA"}, lambda a, b: (a @ b).T),
        ("Det", [np.array([[1, 2], [3, 4]], "float16")], {}, lambda x: np.float16(-2)),
        (
            "GroupedMatMul",
            [*draw((2, 3), (4, 3, 5)), np.array([[0, 3], [3, 3]]), *draw((4, 5))],
            {},
            lambda x, w, groups, b: np.einsum("mk,mskn->msn", x, w[groups]) + b[groups],
        ),
    ],
)
def test_traits_are_true(kind, inputs, arguments, reference):
    check_op(kind, inputs, arguments, reference=reference, domain="ai.onnx")


@pytest.mark.parametrize(
    ("kind", "inputs", "message"),
    [
        ("MatMul", draw((2, 3), (2, 3)), "3 and 2, must be equal"),
        ("MatMul", draw((), 1), "at least one dimension"),
        ("MatMul", [np.ones(2, "f"), np.ones(2)], "cannot mix float32 and float64"),
        ("MatMul", draw(2, 2, dtype=bool), "not bool"),
        ("Gemm", draw((1, 3), (3, 2), (4, 2)), r"\[4, 2\] is not broadcast to \[1, 2\]"),
        ("Det", draw((2, 3)), "square"),
        ("GroupedMatMul", [*draw((1, 3), (2, 3, 5)), np.array([[-1]])], "-1 is out of range"),
    ],
)
def test_bad_input_is_refused(kind, inputs, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs, opset=29)
