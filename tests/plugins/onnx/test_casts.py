"""Cast, CastLike and BitCast."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node
from opcore.testing import check_op, run_op

NUMBERS = [
    helper.tensor_dtype_to_np_dtype(number)
    for name, number in TensorProto.DataType.items()
    if not name.startswith(("UNDEFINED", "STRING", "COMPLEX"))
]
FLOAT8 = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]


def number_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def cast(x, dtype, **attributes):
    return run_node("Cast", [x], opset=28, to=number_of(dtype), **attributes)[0]


@pytest.mark.parametrize("source", NUMBERS, ids=str)
def test_every_pair_of_types_converts(source):
    for shape in (), (0, 2), (2,):
        x = np.ones(shape).astype(source)
        for target in [*NUMBERS, object]:
            y = run_op("Cast", [x], {"to": number_of(target)}, domain="ai.onnx")[0]
            assert (y.dtype, y.shape) == (target, shape)
            assert y.ravel().tolist() == [b"1" if target is object else 1] * x.size


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int64", "uint8", "bool"])
def test_numbers_are_printed_as_by_onnx_runtime(dtype):
    special = [np.nan, np.inf, -np.inf, -0.0, 1e-5] if "float" in dtype else []
    x = np.array([0, 1, 0.1, 31.415926, 200, *special]).astype(dtype)
    assert_node_agrees("Cast", [x], opset=9, to=TensorProto.STRING)


def test_text_is_parsed_with_all_its_digits():
    texts = np.array(["9007199254740993", "-7", " 12", "100.5"], object)
    assert cast(texts, "int64").tolist() == [2**53 + 1, -7, 12, 100]
    assert cast(np.array(["18446744073709551615"], object), "uint64").tolist() == [2**64 - 1]
    texts = np.array(["1E8", "+INF", "-inf", "nAn", "0.1"], object)
    assert_alike(cast(texts, "float64"), np.array([1e8, np.inf, -np.inf, np.nan, 0.1]), 0, 0)


@pytest.mark.parametrize("name", FLOAT8)
def test_float8_saturates_unless_told_not_to(name):
    x, largest = np.array([1e9, -np.inf, np.nan]), float(ml_dtypes.finfo(name).max)
    assert_alike(cast(x, name).astype(float), np.array([largest, -largest, np.nan]))
    beyond = np.inf if name == "float8_e5m2" else np.nan
    assert_alike(cast(x, name, saturate=0).astype(float), np.array([beyond, -beyond, np.nan]))


@pytest.mark.parametrize(
    ("mode", "powers"),
    [("up", [1, 2, 2, 0.5]), ("down", [1, 1, 1, 0.25]), ("nearest", [1, 1, 2, 0.25])],
)
def test_powers_of_two_are_rounded_by_the_mode(mode, powers):
    x = np.array([1, 1.49, 1.5, 0.3, 0, 3e38, np.inf, np.nan], "float32")
    for saturate, ends in (1, [2.0**-127, 2.0**127, 2.0**127]), (0, [np.nan] * 3):
        y = cast(x, "float8_e8m0fnu", round_mode=mode, saturate=saturate)
        assert_alike(y.astype(float), np.array([*powers, *ends, np.nan]), 0, 0)


def test_small_integers_wrap_round():
    assert cast(np.array([-9, 8, 2**40 + 3]), "int4").tolist() == [7, -8, 3]
    assert cast(np.array([-1, 5], "int8"), "uint2").tolist() == [3, 1]


@pytest.mark.parametrize(
    ("kind", "inputs", "arguments", "wanted"),
    [
        ("Cast", [np.array([-1.7, 2.5], "f")], {"to": 7}, np.array([-1, 2])),
        ("Cast", [np.array([0, 3])], {"to": 9}, np.array([False, True])),
        ("Cast", [np.array([0.5, 3], "f")], {"to": 1}, np.array([0.5, 3], "f")),
        ("CastLike", [np.array([1, 2]), np.zeros(0, "f")], {}, np.array([1, 2], "f")),
        ("BitCast", [np.array([1, -2], "f")], {"to": 12}, np.array([127 << 23, 3 << 30], "I")),
    ],
)
def test_traits_are_true(kind, inputs, arguments, wanted):
    assert_alike(check_op(kind, inputs, arguments, domain="ai.onnx")[0], wanted)


def test_bit_cast_counts_the_bits_of_small_types():
    (y,) = run_node("BitCast", [np.array([-1, 2], "int4")], opset=26, to=TensorProto.FLOAT4E2M1)
    assert y.tolist() == [-6, 1]


@pytest.mark.parametrize(
    ("kind", "x", "to", "message"),
    [
        ("Cast", np.array(["one"], object), 1, "'one' cannot be cast to float32"),
        ("Cast", np.array(["nan"], object), 7, "'nan' cannot be cast to int64"),
        ("Cast", np.ones(1), 999, "999 is not the number of an element type"),
        ("BitCast", np.ones(2, "int4"), 2, "int4 has 4 bits, but uint8 has 8"),
        ("BitCast", np.ones(2), 8, "not text"),
    ],
)
def test_bad_input_is_refused(kind, x, to, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, [x], opset=26, to=to)
