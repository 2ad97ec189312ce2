"""ONNX's convolutional nets are optimised by the passes for Caffe2's, and keep their results."""

import numpy as np
import pytest
from onnx import numpy_helper

import opcore
from harness import operator_types
from onnx_models import assert_agrees, assert_alike, parsed

pytestmark = pytest.mark.usefixtures("each_engine")

RNG = np.random.default_rng(0)
SHAPES = {"w": (4, 4, 3, 3), "v": (4, 4, 1, 1), "depthwise": (4, 1, 2, 3), "planes": (4, 1, 1)}
WEIGHTS = {
    **{name: RNG.uniform(-0.5, 0.5, shape) for name, shape in SHAPES.items()},
    **{name: RNG.uniform(0.5, 2, 4) for name in ("s", "b", "m", "var", "row")},
    "low": np.array(0),
    "high": np.array([0.6]),
    "zeros": np.zeros(4),
}
X = RNG.normal(size=(2, 4, 9, 8)).astype("float32")
FIRST = "c = Conv <pads = [1, 1, 1, 1]> (x, w, b)"


def model_of(body, opset=18, dtype="float"):
    model = parsed(f"net ({dtype}[N, 4, H, W] x) => ({dtype}[?, ?, ?, ?] y) {{ {body} }}", opset)
    read = {name for node in model.graph.node for name in node.input}
    for name in read & WEIGHTS.keys():
        weight = WEIGHTS[name].astype("float32" if dtype == "float" else dtype)
        model.graph.initializer.append(numpy_helper.from_array(weight, name))
    return model


def optimised_types(model, x=X):
    """The operators that are left, once they have given the results of the net as written."""
    fast, plain = opcore.load(model), opcore.load(model, optimize=False)
    special = x.copy()
    special[0, 0, 0, 0], special[1, 1, -1, -1], special[1, 2, 0, 0] = np.nan, np.inf, -np.inf
    for each in (x, special, x[:0]):
        assert_alike(fast(x=each)["y"], plain(x=each)["y"], rtol=1e-4, atol=1e-5)
    return operator_types(fast).split()


def test_a_resnet_runs_as_fused_convolutions():
    model = model_of(f"""{FIRST}
        n = BatchNormalization (c, s, b, m, var)
        r = Relu (n)
        p = MaxPool <kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]> (r)
        c2 = Conv <auto_pad = "SAME_UPPER"> (p, w)
        n2 = BatchNormalization <epsilon = 0.1> (c2, s, b, m, var)
        r2 = Relu (n2)
        c3 = Conv (r2, v)
        sum = Add (c3, p)
        y = Relu (sum)""")
    large = np.tile(X, (1, 1, 2, 2))
    assert optimised_types(model, large) == [
        "FusedConv",
        "MaxPool",
        "FusedConv",
        "FusedConv",
        "Transpose",
    ]
    assert_agrees(model, {"x": large}, atol=1e-5)


@pytest.mark.parametrize(
    "middle",
    [
        "t = Clip (c, low, high)",
        "t = Clip (c, , high)",
        "t = HardSwish (c)",
        "t = PRelu (c, planes)",
        "t = Sub (high, c)",
        "t = Mul (planes, c)",
        "g = GlobalAveragePool (c) e = Sigmoid (g) t = Mul (c, e)",
        "g = GlobalMaxPool (c) t = Add (g, c)",
        "a = Constant <value_ints = [-1, -2]> () t = ReduceMean (c, a)",
        "e = Tanh (c) t = BatchNormalization (e, s, b, m, var)",
        "t = MaxPool <kernel_shape = [2, 3], strides = [2, 2], ceil_mode = 1> (c)",
        "t = AveragePool <kernel_shape = [3, 3], strides=[3,2], ceil_mode=1, pads=[1,1,1,1]> (c)",
        "t = AveragePool <kernel_shape = [3, 2], pads = [2, 0, 0, 1], count_include_pad = 1> (c)",
        't = AveragePool <kernel_shape = [2, 3], auto_pad = "SAME_LOWER"> (c)',
        't = Conv <group = 4, auto_pad = "SAME_UPPER", strides = [2, 2]> (c, depthwise)',
        't = Conv <group = 4, auto_pad = "SAME_LOWER", dilations = [3, 1]> (c, depthwise)',
        't = Conv <auto_pad = "VALID", strides = [4, 1]> (c, w)',
    ],
)
def test_the_channels_stay_last_between_convolutions(middle):
    types = optimised_types(model_of(f"{FIRST} {middle} y = Conv (t, v)"))
    assert types[-2:] == ["FusedConv", "Transpose"]
    assert types.count("Transpose") == 1


def test_channels_are_joined_where_they_lie():
    model = model_of(f"{FIRST} d = Conv (x, v) y = Concat <axis = -3> (c, d, c)")
    assert optimised_types(model) == ["FusedConv", "FusedConv", "Concat", "Transpose"]


@pytest.mark.parametrize(
    "last",
    [
        "y, i = MaxPool <kernel_shape = [2, 2]> (c)",
        "y = MaxPool <kernel_shape = [2, 2], dilations = [2, 1]> (c)",
        "y = MaxPool <kernel_shape = [1, 1], strides = [3, 4], ceil_mode = 1> (c)",
        "y = MaxPool <kernel_shape = [2, 2], strides=[2,2], ceil_mode=1, pads=[0,0,1,1]> (c)",
        "y = AveragePool <kernel_shape=[2,2], strides=[2,2], ceil_mode=1, count_include_pad=1> (c)",
        'y = Conv <auto_pad = "SAME_LOWER", strides = [2, 2]> (c, w)',
        "y = BatchNormalization <epsilon = 0.0> (c, s, b, m, zeros)",
        "y = BatchNormalization <training_mode = 1> (c, s, b, m, var)",
        "y = Concat <axis = 2> (c, c)",
        "y = Concat <axis = 1> (c, x)",
    ],
)
def test_an_operator_with_no_equal_gets_its_image_as_written(last):
    types = optimised_types(model_of(f"{FIRST} {last}"), X[..., :4])
    assert types == ["FusedConv", "Transpose", last.split("= ")[1].split()[0]]


def test_an_operand_for_each_column_gets_a_view_of_the_image():
    types = optimised_types(model_of(f"{FIRST} y = Add (c, row)"), X[..., :4])
    assert types == ["FusedConv", "View", "Threaded"]


@pytest.mark.parametrize("pads", ["0, 0, 0, 1, 0, 0, 2, 1", "0, 0, 0, 0, 0, 0, 0, 0"])
def test_padding_and_clipping_are_taken_into_a_convolution(pads):
    model = model_of(f"""{FIRST} a = Constant <value_ints = [{pads}]> () p = Pad (c, a, low)
        d = Conv <pads = [1, 0, 0, 0]> (p, w) six = Constant <value_float = 0.6> ()
        y = Clip (d, low, six)""")
    assert optimised_types(model) == ["FusedConv", "FusedConv", "Transpose"]


@pytest.mark.parametrize("pad", ["Pad (c, a, half)", 'Pad <mode = "edge"> (c, a)', "Pad (c, n)"])
def test_other_padding_stays(pad):
    model = model_of(f"""{FIRST} a = Constant <value_ints = [0, 0, 0, 1, 0, 0, 2, 1]> ()
        n = Constant <value_ints = [0, 0, -1, 1, 0, 0, 2, 1]> ()
        half = Constant <value_float = 0.5> () p = {pad} y = Conv (p, w)""")
    assert "Pad" in optimised_types(model)


def test_a_net_of_doubles_is_left_and_explain_says_why():
    model = model_of(f"{FIRST} y = Relu (c)", dtype="double")
    assert optimised_types(model, X.astype(float)) == ["Conv", "Threaded"]
    assert "no float32 constant" in opcore.load(model).explain()
