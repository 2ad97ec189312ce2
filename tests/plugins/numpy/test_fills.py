import math

import numpy as np
import pytest

import opcore
from opcore.proto import DeviceOption, TensorProto
from opcore.testing import check_op, run_op

SEEDED = DeviceOption(random_seed=7)
LIKE = np.zeros((2, 3), "int8")


def ints(*values):
    return np.array(values, "int32")


def draw(name, inputs=(), **arguments):
    return run_op(name, inputs, arguments, device_option=SEEDED)[0]


@pytest.mark.parametrize(
    ("arguments", "dtype", "value"),
    [
        ({}, "float32", 0),
        ({"value": 1.5}, "float32", 1.5),
        ({"value": 2**60 + 1}, "int64", 2**60 + 1),
        ({"value": True, "dtype": TensorProto.BOOL}, "bool", True),
        ({"value": 3, "dtype": TensorProto.DOUBLE}, "float64", 3),
        ({"dtype": TensorProto.UINT8}, "uint8", 0),
        ({"value": b"a\0", "dtype": TensorProto.STRING}, "object", b"a\0"),
        ({"dtype": TensorProto.STRING}, "object", b""),
    ],
)
def test_constant_fill_takes_its_dtype_from_its_arguments_alone(arguments, dtype, value):
    (y,) = check_op("ConstantFill", [LIKE], arguments)
    assert (y.dtype, y.tolist()) == (dtype, [[value] * 3] * 2)


@pytest.mark.parametrize("name", ["uint64", "bfloat16", "float8_e5m2", "int4"])
def test_fills_and_casts_give_the_types_that_caffe2_lacks(name):
    data_type = getattr(opcore.DataType, name.upper())
    (filled,) = run_op("ConstantFill", [], {"shape": [2], "value": 3, "dtype": data_type})
    (cast,) = run_op("Cast", [np.float32([1, 6])], {"to": data_type})
    assert (filled.dtype.name, filled.astype(int).tolist()) == (name, [3, 3])
    assert (cast.dtype.name, cast.astype(int).tolist()) == (name, [1, 6])


def test_constant_fill_takes_its_value_from_a_second_input():
    (y,) = check_op("ConstantFill", [LIKE, ints(4)], {"dtype": TensorProto.INT32})
    assert (y.dtype, y.tolist()) == ("int32", [[4] * 3] * 2)


@pytest.mark.parametrize(
    "name",
    [
        "ConstantFill",
        "RangeFill",
        "UniformFill",
        "UniformIntFill",
        "GaussianFill",
        "XavierFill",
        "MSRAFill",
    ],
)
def test_fills_take_their_shape_from_an_argument_or_an_input(name):
    assert draw(name, shape=[4, 0]).shape == (4, 0)
    assert draw(name, [LIKE], extra_shape=[5]).shape == (2, 3, 5)
    assert draw(name, [ints(4, 1)], input_as_shape=True, extra_shape=[2]).shape == (4, 1, 2)


@pytest.mark.parametrize(
    "name", ["ConstantFill", "RangeFill", "UniformFill", "UniformIntFill", "GaussianFill"]
)
def test_a_fill_without_a_shape_makes_one_value(name):
    assert draw(name).shape == ()


@pytest.mark.parametrize(
    ("shape", "ones"),
    [
        ([2, 3], [[0, 0], [1, 1]]),
        ([5, 2], [[0, 0], [1, 1], [3, 0], [4, 1]]),
        ([2, 2, 2], [[0, 0, 0], [1, 1, 1]]),
    ],
)
def test_diagonal_fill(shape, ones):
    (y,) = check_op("DiagonalFill", [], {"shape": shape, "value": 2.0})
    assert (np.argwhere(y == 2).tolist(), y.sum()) == (ones, 2 * len(ones))


@pytest.mark.parametrize(
    ("name", "values", "dtype"),
    [
        ("GivenTensorFill", [0.5, -2.0], "float32"),
        ("GivenTensorDoubleFill", [0.5, -2.0], "float64"),
        ("GivenTensorBoolFill", [True, False], "bool"),
        ("GivenTensorInt16Fill", [1, -(2**15)], "int16"),
        ("GivenTensorIntFill", [1, 2**31 - 1], "int32"),
        ("GivenTensorInt64Fill", [1, 2**62 + 1], "int64"),
        ("GivenTensorStringFill", [b"", b"\xff\0"], "object"),
    ],
)
def test_given_fills_keep_their_values_exactly(name, values, dtype):
    (y,) = check_op(name, [], {"shape": [1, 2], "values": values})
    assert (y.dtype, y.tolist()) == (dtype, [values])
    assert draw(name, shape=[0], values=[]).dtype == dtype


def test_given_tensor_fill_heeds_dtype():
    assert draw("GivenTensorFill", values=[1], dtype=TensorProto.INT32).dtype == "int32"


def test_a_string_fills_a_tensor_with_its_bytes():
    arguments = {"shape": [3], "values": [b"a\0\xff"]}
    (y,) = check_op("GivenTensorByteStringToUInt8Fill", [], arguments)
    assert (y.dtype, y.tolist()) == ("uint8", [97, 0, 255])


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
@pytest.mark.parametrize("bounds", [(4,), (2, 5), (5, 2), (1, 8, 3), (3, 0, -2), (0, 3, -1)])
def test_range_counts_as_python_does(bounds, dtype):
    (y,) = check_op("Range", [np.array(each, dtype) for each in bounds])
    assert (y.dtype, y.tolist()) == (dtype, list(range(*bounds)))


def test_range_leaves_out_an_end_that_only_rounding_would_let_in():
    assert len(draw("Range", [np.float32(0), np.float32(0.3), np.float32(0.1)])) == 3


def test_counting_fills():
    assert draw("RangeFill", shape=[2, 2]).tolist() == [[0, 1], [2, 3]]
    assert draw("LengthsRangeFill", [ints(2, 0, 3)]).tolist() == [0, 1, 0, 1, 2]
    assert draw("LengthsRangeFill", [ints()]).shape == (0,)


@pytest.mark.parametrize(
    ("name", "arguments", "mean", "variance", "kurtosis"),
    [
        ("UniformFill", {}, 0.5, 1 / 12, 1.8),
        ("UniformFill", {"min": -1.0, "max": 5.0}, 2, 3, 1.8),
        ("GaussianFill", {}, 0, 1, 3),
        ("GaussianFill", {"mean": 3.0, "std": 2.0}, 3, 4, 3),
        ("XavierFill", {}, 0, 1 / (50 * 9), 1.8),
        ("MSRAFill", {}, 0, 2 / (200 * 9), 3),
    ],
)
def test_random_fills_have_the_right_moments(name, arguments, mean, variance, kurtosis):
    y = draw(name, shape=[200, 50, 3, 3], **arguments)
    standard = (y - mean) / math.sqrt(variance)
    assert y.dtype == "float32"
    moments = [np.mean(standard**power) for power in (1, 2, 4)]
    assert moments == pytest.approx([0, 1, kurtosis], rel=0.04, abs=0.02)


def test_a_seed_repeats_the_draws_and_each_run_continues_them():
    operator = opcore.CreateOperator("GaussianFill", [], "y", shape=[8], device_option=SEEDED)
    workspace = opcore.Workspace()
    net = workspace.create_net(opcore.proto.NetDef(op=[operator]))
    net.run()
    first = workspace.fetch_blob("y").tolist()
    net.run()
    assert first == draw("GaussianFill", shape=[8]).tolist() != workspace.fetch_blob("y").tolist()


def test_uniform_int_fill_includes_both_bounds():
    y = draw("UniformIntFill", shape=[200], min=-1, max=2)
    assert (y.dtype, set(y.tolist())) == ("int32", {-1, 0, 1, 2})


def test_bounds_may_be_inputs_and_an_empty_range_gives_no_rows():
    assert set(draw("UniformIntFill", [np.zeros(99), ints(5), ints(6)]).tolist()) == {5, 6}
    assert (abs(draw("UniformFill", [LIKE, np.float32(4), np.float32(6)]) - 5) <= 1).all()
    assert draw("UniformIntFill", [LIKE, ints(5), ints(4)]).shape == (0, 3)


def test_unique_uniform_fill_draws_each_free_value_once():
    y = draw("UniqueUniformFill", [LIKE, ints(3, 2, 2, 7, 99, -9)], min=1, max=9)
    assert sorted(y.ravel()) == [1, 4, 5, 6, 8, 9]
    wide = draw("UniqueUniformFill", shape=[5], min=2**40, max=2**60, dtype=TensorProto.INT64)
    assert wide.min() >= 2**40


def test_weighted_sample_draws_in_proportion_to_the_weights():
    weights = np.tile(np.float32([0, 1, 0, 3, 0]), (4000, 1))
    values = np.arange(20000, dtype="float32").reshape(4000, 5)
    columns, chosen = run_op("WeightedSample", [weights, values], outputs=2, device_option=SEEDED)
    shares = np.bincount(columns[:, 0], minlength=5) / 4000
    assert shares[::2].tolist() == [0, 0, 0]
    assert shares[1] == pytest.approx(0.25, abs=0.03)
    assert chosen.tolist() == (values[:, :1] + columns).tolist()
    assert draw("WeightedSample", [weights[:0]]).shape == (0,)


@pytest.mark.parametrize(
    ("name", "inputs", "arguments", "cause"),
    [
        ("ConstantFill", [], {"shape": [2, -1]}, "negative size"),
        ("ConstantFill", [ints(-1)], {"input_as_shape": 1}, "negative size"),
        ("ConstantFill", [np.ones(2)], {"input_as_shape": 1}, "int32 or int64"),
        ("ConstantFill", [], {"shape": [2**40, 2**40]}, "GiB of memory"),
        ("ConstantFill", [LIKE], {"shape": [2]}, "not both"),
        ("ConstantFill", [], {"extra_shape": [2]}, "need an input"),
        ("ConstantFill", [], {"value": [1, 2]}, "one number"),
        ("ConstantFill", [], {"value": 0.5, "dtype": 2}, "filled with floats"),
        ("ConstantFill", [], {"value": 300, "dtype": 6}, "300 does not fit in uint8"),
        ("ConstantFill", [LIKE, ints(1)], {}, "must be float32"),
        ("DiagonalFill", [], {"shape": [2, 2, 3]}, "equal sides"),
        ("GivenTensorFill", [], {"shape": [3], "values": [1.0]}, "needs 3 values, not 1"),
        ("GivenTensorIntFill", [], {"values": [2**31]}, "does not fit"),
        ("Range", [ints(0), ints(3), ints(0)], {}, "steps of 0"),
        ("Range", [ints(1, 2)], {}, "exactly one value"),
        ("LengthsRangeFill", [ints(2, -1)], {}, "negative"),
        ("UniformFill", [], {"min": 2.0}, "must not exceed"),
        ("UniformFill", [LIKE, ints(1)], {}, "both bounds"),
        ("UniformIntFill", [LIKE, ints(1), ints(2)], {"min": 0}, "not both"),
        ("UniformIntFill", [LIKE, np.ones(1), np.ones(1)], {}, "must be integers"),
        ("UniqueUniformFill", [], {"shape": [3], "min": 1, "max": 2}, "3 distinct values from 2"),
        ("GaussianFill", [], {"std": -1.0}, "0 or more"),
        ("MSRAFill", [], {"shape": [3]}, "2 or more dimensions"),
        ("WeightedSample", [np.float32([[1, -1]])], {}, "none negative"),
    ],
)
def test_bad_input_is_refused(name, inputs, arguments, cause):
    with pytest.raises(opcore.OperatorError, match=cause):
        run_op(name, inputs, arguments)
