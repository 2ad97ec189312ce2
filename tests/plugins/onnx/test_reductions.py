"""ONNX's reductions, running totals and ranks."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node

INF, NAN = math.inf, math.nan
KINDS = ["Sum", "Mean", "Prod", "Max", "Min", "SumSquare", "L1", "L2", "LogSum", "LogSumExp"]


def run(kind, *inputs, opset=29, **attributes):
    return run_node(kind, list(map(np.asarray, inputs)), opset=opset, **attributes)


@pytest.mark.parametrize("kind", KINDS)
def test_reductions_agree_with_onnx_runtime_on_random_shapes_and_axes(kind):
    rng = np.random.default_rng(KINDS.index(kind))
    for trial in range(16):
        shape = rng.integers(1, 4, trial % 4)
        dtype = np.int32 if trial % 3 == 0 and "Log" not in kind else np.float32
        x = np.asarray(rng.uniform(0.1 if kind == "LogSum" else -3, 3, shape)).astype(dtype)
        axes = rng.permutation(x.ndim)[: rng.integers(x.ndim + 1)] - x.ndim * rng.integers(2)
        options = {"keepdims": int(rng.integers(2))}
        if trial < 8:
            options |= {"axes": axes.tolist()} if len(axes) else {}
            assert_node_agrees(f"Reduce{kind}", [x], opset=11, **options)
        else:
            assert_node_agrees(f"Reduce{kind}", [x, axes], opset=18, **options)


@pytest.mark.parametrize(
    ("kind", "of_nothing", "of_each"),
    [
        ("Sum", 0, -3),
        ("Mean", 0, -3),
        ("Prod", 1, -3),
        ("Max", -INF, -3),
        ("Min", INF, -3),
        ("SumSquare", 0, 9),
        ("L1", 0, 3),
        ("L2", 0, 3),
        ("LogSum", -INF, NAN),
        ("LogSumExp", -INF, -3),
    ],
)
def test_an_empty_set_of_values_or_of_axes(kind, of_nothing, of_each):
    for dtype in (np.float32, bfloat16):
        got = run(f"Reduce{kind}", np.ones((2, 0), dtype), [1])
        assert_alike(got, [np.full((2, 1), of_nothing, dtype)])
        got = run(f"Reduce{kind}", np.full((2, 2), -3, dtype), noop_with_empty_axes=1, keepdims=0)
        assert_alike(got, [np.full((2, 2), of_each, dtype)])


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "wanted"),
    [
        ("ReduceSum", [[2**62, 1]], {}, [2**62 + 1]),
        ("ReduceSum", [np.ones((5000, 2), np.float16), [0]], {}, np.float16([[5000, 5000]])),
        ("ReduceSum", [3.0, [-1]], {}, 3.0),
        ("ReduceSum", [[[1, 2]], [1, -1]], {}, [[3]]),
        ("ReduceMean", [np.int32([2**31 - 1] * 2)], {}, np.int32([2**31 - 1])),
        ("ReduceMean", [[-(2**60) - 1, -2]], {}, [-(2**59) - 1]),
        ("ReduceMean", [np.uint64([2**63 + 1, 2])], {}, np.uint64([2**62 + 1])),
        ("ReduceL2", [np.int32([300000, 400000])], {}, np.int32([500000])),
        ("ReduceMax", [np.int8([])], {}, np.int8([-128])),
        ("ReduceMin", [np.uint64([])], {}, np.uint64([2**64 - 1])),
        ("ReduceMin", [np.bool([])], {}, [True]),
        ("ReduceMax", [[1, NAN, 2]], {}, [NAN]),
        ("ReduceLogSumExp", [[[1e3, 1e3]], [1]], {}, [[1e3 + math.log(2)]]),
        ("ReduceLogSumExp", [[[INF, 1], [-INF, -INF]], [1]], {}, [[INF], [-INF]]),
        ("ReduceLogSumExp", [[1000, 3]], {"opset": 13}, [1000]),
        ("ArgMax", [[1, NAN, 2]], {}, [1]),
        ("ArgMin", [3.0], {}, 0),
        ("ArgMin", [np.uint64([2**63 + 1, 2**63, 2**63])], {"select_last_index": 1}, [2]),
        ("CumSum", [[2**62, 1], 0], {}, [2**62, 2**62 + 1]),
        ("CumSum", [np.float16([2048, 1, 1]), 0], {}, np.float16([2048, 2048, 2050])),
        ("CumSum", [[1, INF, 2], 0], {"exclusive": 1}, [0, 1, INF]),
        ("CumSum", [np.ones((2, 0)), 1], {"exclusive": 1}, np.ones((2, 0))),
        (
            "CumProd",
            [np.int32([2, 0, 3]), [0]],
            {"exclusive": 1, "reverse": 1},
            np.int32([0, 3, 1]),
        ),
        ("LogCumSumExp", [[-INF, 1e3, INF, INF, NAN, 1]], {}, [-INF, 1e3, INF, INF, NAN, NAN]),
    ],
)
def test_exact_wide_and_special_values(kind, inputs, attributes, wanted):
    assert_alike(run(kind, *inputs, **attributes), [np.asarray(wanted)])


@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize("other_flag", [0, 1])
def test_indices_and_running_sums_agree_with_onnx_runtime(flag, other_flag):
    x = np.random.default_rng(0).integers(0, 3, (3, 4, 5)).astype(np.float32)
    for axis in (0, -2, 2):
        for kind in ("ArgMax", "ArgMin"):
            assert_node_agrees(kind, [x], axis=axis, keepdims=flag, select_last_index=other_flag)
        assert_node_agrees("CumSum", [x, np.array(axis)], exclusive=flag, reverse=other_flag)


@pytest.mark.parametrize("largest", [0, 1])
@pytest.mark.parametrize("dtype", [np.float32, bfloat16, np.uint8, np.int64])
def test_top_k_ranks_by_value_and_then_by_index_with_nan_as_the_largest(dtype, largest):
    rng = np.random.default_rng(0)
    distinct = np.array([rng.permutation(40) for _ in range(3)]).astype(dtype)
    extreme = distinct.copy()
    extreme[:, [4, 9]] = np.iinfo(dtype).min if extreme.dtype.kind in "iu" else NAN
    for x in (distinct, extreme, (distinct // 3).astype(dtype)):

        def rank(value):
            return (1, 0) if math.isnan(value) else (0, value)

        rows = [list(map(rank, row)) for row in x.tolist()]
        order = np.array([sorted(range(40), key=r.__getitem__, reverse=largest) for r in rows])
        for k in (0, 1, 3, 4, 39, 40):
            wanted = [np.take_along_axis(x, order[:, :k], 1).T, order[:, :k].T]
            assert_alike(run("TopK", x.T, [k], axis=0, largest=largest, outputs=2), wanted)


def test_top_k_takes_k_as_an_attribute_before_opset_10():
    assert_node_agrees("TopK", [np.float32([[1, 3, 3, 2]])], opset=9, k=3, outputs=2)
    assert_node_agrees("TopK", [np.ones((0, 8), np.float32)], opset=9, k=1, outputs=2)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("ReduceSum", [[1.0], [1]], {}, "axis 1 is out of range"),
        ("ReduceSum", [1.0, [1]], {}, "axis 1 is out of range"),
        ("ReduceSum", [[1.0], [0.0]], {}, "the axes must be a vector of integers"),
        ("ReduceSum", [[True]], {}, "takes numbers"),
        ("ArgMax", [np.ones(0)], {}, "axis 0 is empty"),
        ("CumSum", [[1.0], [0, 0]], {}, "the axis must be one value"),
        ("TopK", [[1.0], [2]], {"outputs": 2}, "k must be from 0 to 1"),
        ("TopK", [[1.0], [-1]], {"outputs": 2}, "k must be from 0 to 1"),
    ],
)
def test_bad_inputs_are_refused(kind, inputs, attributes, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run(kind, *inputs, **attributes)
