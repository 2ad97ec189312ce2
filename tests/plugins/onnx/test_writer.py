"""Converted nets are run on ONNX Runtime, on other values than those that `convert` tried."""

import numpy as np
import onnx
import pytest

import opcore
from harness import net_of, operator
from onnx_models import assert_alike, by_onnx_runtime
from opcore.cli._main import main
from opcore_onnx.writer.rules import RULES


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def floats(*shape):
    return np.random.default_rng(shape).uniform(0.1, 0.9, shape).astype("float32")


def assert_serves(net, weights, *feeds):
    model = onnx.load("m.onnx")
    onnx.checker.check_model(model, full_check=True)
    for feed in feeds:
        expected = opcore.load(net, weights, optimize=False)(feed)
        wanted = [expected[each.name] for each in model.graph.output]
        assert_alike(by_onnx_runtime(model, feed), wanted, rtol=1e-4, atol=1e-5)
    return [each.name for each in model.graph.input], [each.name for each in model.graph.output]


IMAGE, LAST = (4, 7, 6), {"order": "NHWC"}
UNARY = """Abs Acos Asin Atan Ceil Cos Cosh Cube Elu Erf Exp Flatten FlattenToVec Floor Gelu
HardSigmoid IsNaN LeakyRelu Log Logit MergeDim Mish NCHW2NHWC NHWC2NCHW Negative Normalize
NormalizeL1 Reciprocal ReduceBackSum ReduceFrontMean ReduceL2 Relu ReplaceNaN Rsqrt Selu Shape
Sigmoid Sign Size Softmax Softplus Softsign Sqr Sqrt StopGradient SumElements Swish Tanh
Transpose ArgMax ConstantFill"""
BINARY = "CosineSimilarity Div DotProduct EQ GE L1Distance Max Mean NE Pow SquaredL2Distance Sum"
# An operator, its arguments, the shape of x after the batch, and those of its weights.
CASES = [
    *((f"{kind} x -> y", {}, IMAGE, {}) for kind in UNARY.split()),
    *((f"{kind} x x -> y", {}, (5,), {}) for kind in BINARY.split()),
    ("Conv x w b -> y", {"kernel": 3, "pad": 1, "group": 2}, IMAGE, {"w": (6, 2, 3, 3), "b": (6,)}),
    (
        "Conv x w -> y",
        {"kernel": 2, "stride": 2, "legacy_pad": 2} | LAST,
        IMAGE,
        {"w": (3, 2, 2, 6)},
    ),
    ("Conv x w -> y", {"kernel_h": 1, "kernel_w": 2, "dilation": 2}, IMAGE, {"w": (3, 4, 1, 2)}),
    ("ConvTranspose x w -> y", {"kernel": 3, "stride": 2, "adj": 1}, IMAGE, {"w": (4, 2, 3, 3)}),
    ("MaxPool x -> y", {"kernel": 3, "stride": 2, "legacy_pad": 3}, IMAGE, {}),
    ("AveragePool x -> y", {"kernel": 3, "stride": 2, "pad": 1, "legacy_pad": 3}, IMAGE, {}),
    ("AveragePool x -> y", {"global_pooling": 1} | LAST, IMAGE, {}),
    ("PadImage x -> y", {"pads": [1, 2, 0, 1], "mode": "reflect"} | LAST, IMAGE, {}),
    ("ResizeNearest x -> y", {"height_scale": 2.0, "width_scale": 1.5}, IMAGE, {}),
    ("UpsampleBilinear x -> y", {"height_scale": 1.5, "width_scale": 2.0}, IMAGE, {}),
    ("ChannelShuffle x -> y", {"group": 2} | LAST, IMAGE, {}),
    ("SpatialBN x w w w w -> y", {"is_test": 1} | LAST, IMAGE, {"w": (6,)}),
    ("InstanceNorm x w w -> y", {}, IMAGE, {"w": (4,)}),
    ("GroupNorm x w w -> y", {"group": 2}, IMAGE, {"w": (4,)}),
    ("LayerNorm x -> y mean deviation", {"axis": 2}, IMAGE, {}),
    ("LRN x -> y scale", {"size": 3, "alpha": 0.5, "beta": 0.75}, IMAGE, {}),
    ("PRelu x w -> y", {}, IMAGE, {"w": (4,)}),
    ("AffineChannel x w w -> y", {}, IMAGE, {"w": (4,)}),
    ("Mul x w -> y", {"broadcast": 1, "axis": 1}, IMAGE, {"w": (4, 7)}),
    ("Sub x w -> y", {"broadcast": 1, "axis_str": "C"}, IMAGE, {"w": (4,)}),
    ("Clip x -> y", {"max": 0.5}, IMAGE, {}),
    ("Gelu x -> y", {"fast_gelu": 1}, IMAGE, {}),
    ("WeightedSum x w x w -> y", {}, IMAGE, {"w": (1,)}),
    ("Cast x -> y", {"to": 13}, IMAGE, {}),
    ("FC x w b -> y", {"axis": 2}, IMAGE, {"w": (3, 42), "b": (3,)}),
    ("MatMul x w -> y", {"trans_b": 1}, (5,), {"w": (3, 5)}),
    ("BatchMatMul x x -> y", {"trans_b": 1}, (2, 5), {}),
    ("ElementwiseLinear x w w -> y", {}, (5,), {"w": (5,)}),
    ("Concat x x -> y sizes", {"axis": 1, "add_axis": 1}, IMAGE, {}),
    ("Split x -> y z", {"split": [2, 4]} | LAST, IMAGE, {}),
    ("Split x -> y z", {}, IMAGE, {}),
    ("Reshape x -> y old", {"shape": [0, -1, 3]}, IMAGE, {}),
    ("Slice x -> y", {"starts": [0, 1], "ends": [-1, -2]}, IMAGE, {}),
    ("Tile x -> y", {"tiles": 2, "axis": 2}, IMAGE, {}),
    ("TopK x -> y places", {"k": 2}, IMAGE, {}),
]


@pytest.mark.parametrize(("text", "arguments", "shape", "shapes"), CASES, ids=[c[0] for c in CASES])
def test_an_operator_converts_for_any_batch(text, arguments, shape, shapes):
    op = operator(text, **arguments)
    net = net_of(op, external_output=op.output)
    weights = {name: floats(*each) for name, each in shapes.items()}
    opcore.convert(net, weights, output="m.onnx", input_shapes=("N", *shape))
    assert assert_serves(net, weights, {"x": floats(5, *shape)}) == (["x"], list(op.output))


def test_every_rule_is_for_an_operator_that_exists():
    assert [name for name in RULES if not opcore.IsOperator(name)] == []


def test_legacy_padding_follows_a_free_height_and_width():
    net = net_of(
        operator("MaxPool x -> a", kernel=3, stride=2, legacy_pad=3),
        operator("AveragePool a -> y", kernel=2, stride=2, legacy_pad=2),
    )
    opcore.convert(net, output="m.onnx", input_shapes=(1, 2, "H", "W"))
    assert_serves(net, None, {"x": floats(1, 2, 10, 13)}, {"x": floats(1, 2, 7, 16)})


def test_blobs_written_in_place_keep_their_names_and_by_products_are_left_out():
    net = net_of(
        operator("Cbrt w -> root"),
        "Mul data root -> data",
        "Concat data data -> y sizes",
        "Relu y -> y",
        operator("Dropout y -> y mask", is_test=1),
        external_input=["w", "data"],
    )
    init = net_of(
        operator("ConstantFill -> w", shape=[3], value=8.0),
        operator("ConstantFill -> data", shape=[1]),
    )
    opcore.convert(net, init, output="m.onnx", input_shapes={"data": (2, 3)})
    assert assert_serves(net, init, {"data": floats(2, 3)}) == (["data"], ["y"])


def test_an_output_with_an_inputs_name_is_renamed_with_a_warning():
    with pytest.warns(opcore.OpcoreWarning, match="'x_out'"):
        opcore.convert(net_of("Negative x -> x"), output="m.onnx", input_shapes=[1])
    assert opcore.load("m.onnx")(x=[2])["x_out"].tolist() == [-2]


@pytest.mark.parametrize("kind", ["Sum table", "Mean table", "WeightedSum table shares"])
def test_a_recommender_gets_integer_inputs(kind):
    net, weights = net_of(f"SparseLengths{kind} ids lengths -> y"), {"table": floats(9, 4)}
    feed = {"ids": np.int64([8, 1, 1, 3, 0]), "lengths": np.int32([0, 3, 0, 2, 0])}
    feed |= {"shares": floats(5)} if "shares" in kind else {}
    shapes = dict.fromkeys(feed, ("M",)) | {"lengths": ("N",)}
    opcore.convert(net, weights, output="m.onnx", input_shapes=shapes)
    assert_serves(net, weights, feed)


def test_all_obstacles_are_listed_and_an_earlier_file_stays(tmp_path):
    (tmp_path / "m.onnx").write_text("earlier")
    net = net_of(
        operator("InstanceNorm x w w -> a mean", order="NCHW"),
        "Cbrt mean -> b",
        "Unheard b -> c",
        operator("Dropout c -> d", is_test=0),
        "Add w d -> w",
        "Cbrt d -> y",
    )
    with pytest.raises(opcore.NetError) as caught:
        opcore.convert(net, {"w": floats(2)}, output="m.onnx", input_shapes=(1, 2, 3, 3))
    assert str(caught.value).splitlines()[1:] == [
        "  InstanceNorm (operator 0): its output 'mean' has no counterpart",
        "  Cbrt (operators 1, 5): there is no rule for it",
        "  Unheard (operator 2): there is no rule for it",
        "  Dropout (operator 3): it is set to train, and needs is_test=1",
        "  Add (operator 4): it changes the weight 'w', and ONNX has no state",
    ]
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda g, x: g.add("Abs", x), "is off by"),
        (lambda g, x: g.add("Sqrt", g.add("Neg", g.add("Abs", x))), "is off by nan"),
        (lambda g, x: g.add("Not", x), "checker refuses"),
    ],
)
def test_a_wrong_rule_is_caught_before_anything_is_written(
    rule, message, opcore_registry, tmp_path
):
    @opcore.hookimpl
    def opcore_conversions():
        return {"onnx/Relu": rule}

    opcore_registry.add(opcore_conversions)
    with pytest.raises(opcore.NetError, match=message):
        opcore.convert(net_of("Relu x -> y"), output="m.onnx", input_shapes=[20])
    assert not list(tmp_path.iterdir())


@pytest.fixture
def files(tmp_path):
    (tmp_path / "net").write_text(str(net_of("Gather table ids -> rows", "Mul rows x -> y")))
    np.savez("init.npz", table=floats(5, 3))
    np.save("x.npy", floats(1, 3))


def test_the_command_takes_shapes_dtypes_and_real_inputs(files, capsys):
    command = "convert net --init init.npz --input-shape ids=N:int32 --input x=x.npy -o m.onnx"
    assert main(command.split()) == 0
    assert "wrote m.onnx" in capsys.readouterr().out
    types = {name: str(each) for name, each in opcore.load("m.onnx").input_types.items()}
    assert types == {"ids": "int32[N]", "x": "float32[1, 3]"}
    assert_serves("net", "init.npz", {"ids": np.int32([4]), "x": floats(1, 3)})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o m.onnx", "a shape is needed for 'ids', 'x'"),
        ("--input-shape idz=3 -o m.onnx", "no input 'idz'"),
        ("--input-shape 3y4 -o m.onnx", "a shape looks like"),
        ("--input-shape ids=2 --input-shape 2x7 -o m.onnx", "Mul (operator 1): it fails on inputs"),
        ("-o m.txt", "must end in .onnx"),
        ("-o absent/m.onnx", "folder does not exist"),
        ("-o init.npz", "would be replaced"),
    ],
)
def test_the_command_names_what_is_wrong(options, message, files, capsys, tmp_path):
    assert main(["convert", "net", "init.npz", *options.split()]) == 1
    assert message in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 3
