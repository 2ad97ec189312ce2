"""ONNX's constants, ranges, random numbers and Dropout."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16, int4
from onnx import TensorProto
from onnx.numpy_helper import from_array

import opcore
from onnx_models import assert_alike, assert_node_agrees, node_model, run_node
from opcore.proto import make_tensor
from opcore.testing import run_op

MANY = 20000
ONES = np.ones(MANY, np.float32)
TRAINING = np.array(True)


def run(kind, *inputs, opset=29, **attributes):
    return run_node(kind, list(map(np.asarray, inputs)), opset=opset, **attributes)[0]


@pytest.mark.parametrize(
    ("name", "value", "wanted"),
    [
        ("value", make_tensor(np.uint8([[1, 2]])), np.uint8([[1, 2]])),
        ("sparse_value", make_tensor(np.int32([0, 2])), np.int32([0, 2])),
        ("value_float", 0.0, np.float32(0)),
        ("value_floats", [1.5, 2.0], np.float32([1.5, 2])),
        ("value_int", 2**62 + 1, np.int64(2**62 + 1)),
        ("value_ints", [], np.int64([])),
        ("value_string", "é\0", np.array("é\0".encode(), object)),
        ("value_strings", ["a", ""], np.array([b"a", b""], object)),
    ],
)
def test_a_constant_takes_each_form_of_attribute(name, value, wanted):
    assert_alike(run_op("Constant", [], {name: value}, domain="ai.onnx", version=21), [wanted])


def test_constant_of_shape_has_the_dtype_of_its_value():
    assert_alike(run("ConstantOfShape", np.int64([])), np.zeros((), np.float32))
    for value in (np.array([-3], int4), np.array([1.5], bfloat16), np.uint64([2**64 - 1])):
        got = run("ConstantOfShape", [2, 1], value=from_array(value))
        assert_alike(got, np.array([value, value]))


@pytest.mark.parametrize("k", [-9, -1, 0, 2, 9])
def test_eye_like_agrees_with_onnx_runtime(k):
    assert_node_agrees("EyeLike", [np.ones((3, 4), np.int32)], opset=9, k=k)
    assert_node_agrees("EyeLike", [np.ones((4, 3), np.int32)], opset=9, k=k, dtype=1)


@pytest.mark.parametrize("dtype", ["int16", "int64", "float32", "float64"])
def test_ranges_agree_with_onnx_runtime(dtype):
    rng = np.random.default_rng(0)
    for _ in range(20):
        numbers = [*rng.integers(-9, 9, 2), rng.choice([-3, -1, 1, 2, 3])]
        inputs = [np.array(n / 10 if "float" in dtype else n, dtype) for n in numbers]
        assert_node_agrees("Range", inputs, opset=11)


def test_ranges_are_exact_at_the_ends_of_their_types():
    for dtype, numbers in [
        ("int64", (-(2**63), 2**63 - 1, 2**62 + 1)),
        ("int16", (-30000, 30000, 1)),
    ]:
        assert_alike(run("Range", *np.array(numbers, dtype)), np.array(range(*numbers), dtype))
    assert_alike(run("Range", *np.float16([0, 4000, 1])), np.arange(4000).astype(np.float16))


RANDOM = [
    # The operator, its inputs and attributes, and the dtype, mean and deviation of its result.
    ("RandomNormal", [], {"shape": [MANY], "mean": 3.0, "scale": 2.0}, np.float32, 3, 2),
    ("RandomNormalLike", [ONES.astype(int)], {"dtype": TensorProto.DOUBLE}, float, 0, 1),
    ("RandomUniform", [], {"shape": [MANY], "low": -2.0, "high": 4.0}, np.float32, 1, 3**0.5),
    ("RandomUniformLike", [ONES.astype(np.float16)], {}, np.float16, 0.5, 12**-0.5),
    ("Bernoulli", [ONES / 5], {"dtype": TensorProto.BOOL}, bool, 0.2, 0.4),
    ("Multinomial", [np.float32([[900, -math.inf, 900]])], {"sample_size": MANY}, np.int32, 1, 1),
    ("Dropout", [ONES, np.array(0.2), TRAINING], {}, np.float32, 1, 0.5),
]


@pytest.mark.parametrize(("kind", "inputs", "attributes", "dtype", "mean", "deviation"), RANDOM)
def test_a_seed_repeats_a_model_whose_runs_differ(kind, inputs, attributes, dtype, mean, deviation):
    def two_runs(**seed):
        model, feed = node_model(kind, inputs, **attributes, **seed)
        loaded = opcore.load(model)
        return np.array([loaded(feed)["y0"], loaded(feed)["y0"]])

    number = int if kind == "Dropout" else float
    runs = two_runs(seed=number(-7))
    assert (runs.dtype, runs.size) == (dtype, 2 * MANY)
    moments = runs.astype(float).mean(), runs.astype(float).std()
    assert moments == pytest.approx((mean, deviation), abs=0.03 * deviation)
    assert np.array_equal(runs, two_runs(seed=number(-7)))
    assert not np.array_equal(*runs)
    assert not np.array_equal(runs, two_runs(seed=number(8)))
    assert not np.array_equal(two_runs(), two_runs())


def test_uniform_numbers_stay_below_high_in_narrow_types():
    assert run("RandomUniformLike", ONES.astype(bfloat16), seed=1.0).max() < 1
    assert run("RandomUniform", shape=[2], low=3.0, high=3.0).tolist() == [3, 3]


def test_certain_outcomes_are_always_drawn():
    assert run("Bernoulli", [0.0, 1.0] * 50).tolist() == [0, 1] * 50
    scores = np.where(np.eye(3), 0, -math.inf)
    assert run("Multinomial", scores, sample_size=9).tolist() == [[0] * 9, [1] * 9, [2] * 9]


@pytest.mark.parametrize(("opset", "mask_type"), [(7, np.float16), (10, bool), (12, bool)])
def test_dropout_at_inference_keeps_everything(opset, mask_type):
    x = np.float16([1, math.nan, -3])
    assert_alike(run_node("Dropout", [x], opset=opset, outputs=2), [x, np.ones(3, mask_type)])
    assert_alike(run_node("Dropout", [x], opset=opset), [x])


def test_dropout_in_training_doubles_what_its_mask_keeps():
    x = np.arange(1, 99, dtype=np.float16)
    y, mask = run_node("Dropout", [x, None, TRAINING], outputs=2, seed=3)
    assert 0 < mask.sum() < x.size
    assert_alike(y, np.where(mask, 2 * x, 0))


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("Constant", [], {}, "one attribute with its value, not 0"),
        ("Constant", [], {"value_int": 1, "value_float": 1.0}, "not 2"),
        ("ConstantOfShape", [[-1]], {}, "negative dimensions"),
        ("ConstantOfShape", [[2**40, 2**40]], {}, "too big"),
        ("ConstantOfShape", [[1]], {"value": from_array(ONES[:2])}, "one element"),
        ("EyeLike", [[1]], {}, "must be a matrix"),
        ("Range", [0, 1, 0], {}, "steps of 0 never lead"),
        ("Range", [0.0, math.inf, 1.0], {}, "never lead"),
        ("Range", [0, 2**63 - 1, 1], {}, "too long"),
        ("Range", [0, 1.0, 1], {}, "cannot mix"),
        ("RandomNormalLike", [[1]], {}, "makes floats, not int64"),
        ("Multinomial", [[[-math.inf]]], {}, "needs a finite score"),
        ("Multinomial", [[1.0]], {}, "batch, classes"),
        ("Multinomial", [[[1.0]]], {"dtype": 1}, "int32 or int64"),
        ("Multinomial", [[[1.0]]], {"sample_size": 0}, "1 or more"),
        ("Dropout", [[1.0], 1.0, True], {}, "below 1"),
    ],
)
def test_bad_inputs_are_refused(kind, inputs, attributes, message):
    with pytest.raises(opcore.OpcoreError, match=message):
        run(kind, *inputs, **attributes)
