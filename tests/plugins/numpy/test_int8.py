"""The Int8 operators, against torch's arithmetic on the numbers that their tensors stand for."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import opcore
from opcore.cli._main import main
from opcore.storage import deserialize_blob, serialize_blob
from opcore.testing import check_op
from opcore_numpy.int8 import QuantizedTensor

TARGET = {"Y_scale": 0.375, "Y_zero_point": 120}
# A sum of products is first rounded to 1/64 of a step, at these scales.
FIXED_POINT = 0.5 + 1 / 128
NHWC = {"order": "NHWC"}


def tensor(*shape, scale=0.0625, zero_point=100):
    data = np.random.default_rng(shape).integers(0, 256, shape, np.uint8)
    return QuantizedTensor(data, scale, zero_point)


def bias(count, scale=0.0625**2):
    return QuantizedTensor(np.arange(count, dtype=np.int32) * 900 - 1000, scale, 0)


def real(x):
    return torch.from_numpy((x.data.astype(float) - x.zero_point) * x.scale)


def nchw(x):
    return real(x).movedim(3, 1)


def run(name, inputs, outputs=1, **arguments):
    workspace, net = opcore.Workspace(), opcore.Net()
    names = [f"x{index}" for index in range(len(inputs))]
    for blob, value in zip(names, inputs, strict=True):
        workspace.create_blob(blob).value = value
    getattr(net, name)(names, ["y", "second"][:outputs], engine="QNNPACK", **arguments)
    workspace.run(net)
    return workspace.require_blob("y").value


def assert_nearest(y, exact, steps=0.50001):
    low, high = (np.array([0, 255]) - y.zero_point) * y.scale
    assert y.data.dtype == np.uint8
    assert y.data.shape == exact.shape
    np.testing.assert_allclose(real(y), exact.clamp(low, high), rtol=0, atol=y.scale * steps)


def test_quantizing_rounds_and_saturates():
    x = np.float32([0.25, 0.75, -1.1, 1e30, np.inf, -np.inf, np.nan])
    y = run("Int8Quantize", [x], Y_scale=0.5, Y_zero_point=3)
    assert y.data.tolist() == [3, 5, 1, 255, 255, 0, 0]
    check_op("Int8Dequantize", [y], reference=lambda y: [0, 1, -1, 126, 126, -1.5, -1.5])


@pytest.mark.parametrize("batch", [0, 2])
@pytest.mark.parametrize("relu", ["", "Relu"])
@pytest.mark.parametrize(("group", "filters"), [(1, 5), (2, 4), (6, 6), (6, 12)])
def test_convolutions_round_the_true_result(batch, relu, group, filters):
    x, w, b = tensor(batch, 9, 8, 6), tensor(filters, 3, 2, 6 // group), bias(filters)
    windows = {"kernels": [3, 2], "stride_h": 2, "stride_w": 1, "pads": [1, 0, 2, 1], "dilation": 2}
    old = {"ws_nbytes_limit": 1 << 26, "exhaustive_search": 1, "use_cudnn": 1}
    y = run(f"Int8Conv{relu}", [x, w, b], group=group, **windows, **old, **NHWC, **TARGET)
    exact = F.conv2d(F.pad(nchw(x), (0, 1, 1, 2)), nchw(w), real(b), (2, 1), 0, 2, group)
    assert_nearest(y, (exact.relu() if relu else exact).movedim(1, 3), FIXED_POINT)


def test_products_are_rounded_twice_and_halves_away_from_zero():
    """3/8 is 3/4 over 2. So 1 becomes 1 and then 1/2; and -2 becomes -1, since -1.5 rounds up."""
    zeros = QuantizedTensor(np.zeros((4, 1), np.uint8), 1.0, 0)
    x, b = (
        QuantizedTensor(zeros.data[:1], 3.0, 0),
        QuantizedTensor(np.int32([1, -1, -2, 7]), 3.0, 0),
    )
    y = run("Int8FC", [x, zeros, b], Y_scale=8.0, Y_zero_point=10)
    assert y.data.tolist() == [[11, 9, 9, 13]]


def test_a_transposed_convolution_rounds_the_true_result():
    x, w, b = tensor(2, 4, 5, 3), tensor(3, 3, 3, 4), bias(4)
    y = run("Int8ConvTranspose", [x, w, b], kernel=3, stride=2, pad=1, adj=1, **NHWC, **TARGET)
    assert_nearest(
        y, F.conv_transpose2d(nchw(x), nchw(w), real(b), 2, 1, 1).movedim(1, 3), FIXED_POINT
    )


@pytest.mark.parametrize("depth", [257, 259, 30001])
@pytest.mark.parametrize("name", ["Int8FC", "Int8Conv"])
def test_sums_are_exact_beyond_the_integers_of_float32(name, depth):
    x = QuantizedTensor(np.full((1, 1, 1, depth), 255, np.uint8), 1.0, 0)
    b = QuantizedTensor(np.int32([7 - 255 * 255 * depth]), 1.0, 0)
    windows = {"kernel": 1, **NHWC} if name == "Int8Conv" else {}
    assert run(name, [x, x, b], **windows).data.item() == 7


@pytest.mark.parametrize(
    ("name", "arguments", "formula"),
    [
        ("Int8Relu", {}, torch.relu),
        ("Int8LeakyRelu", {"alpha": 0.25, **TARGET}, lambda x: F.leaky_relu(x, 0.25)),
        ("Int8Sigmoid", {}, torch.sigmoid),
        ("Int8Softmax", {}, lambda x: x.flatten(1).softmax(1).view_as(x)),
        ("Int8Flatten", {"axis": 2}, lambda x: x.flatten(2).flatten(0, 1)),
        ("Int8Reshape", {"shape": [0, -1], "outputs": 2}, lambda x: x.flatten(1)),
        ("Int8Transpose", {"axes": [0, 3, 1, 2]}, lambda x: x.movedim(3, 1)),
        ("Int8Slice", {"starts": [0, 1], "ends": [-1, 3]}, lambda x: x[:, 1:3]),
        ("Int8Slice", {"dim": 2, "start_idx": 2}, lambda x: x[:, :, 2:]),
        ("Int8ResizeNearest", {"width_scale": 2.0}, lambda x: x.repeat_interleave(2, 2)),
        ("Int8ChannelShuffle", {"group": 2, "kernel": 1, **NHWC}, lambda x: x[..., [0, 2, 1, 3]]),
    ],
)
def test_operators_of_one_input(name, arguments, formula):
    x = tensor(2, 3, 5, 4)
    assert_nearest(run(name, [x], **arguments), formula(real(x)))


@pytest.mark.parametrize("relu", ["", "Relu"])
@pytest.mark.parametrize(
    ("name", "arguments", "formula"),
    [
        ("Max", {"kernel": 3, "stride": 2, "pad": 1}, lambda x: F.max_pool2d(x, 3, 2, 1)),
        (
            "Max",
            {"kernel": 3, "stride": 2, "legacy_pad": 3},
            torch.nn.MaxPool2d(3, 2, ceil_mode=True),
        ),
        ("Max", {"kernel": 3, "legacy_pad": 2}, lambda x: F.max_pool2d(x, 3, 1, 1)),
        ("Max", {"kernel": 2, "dilation": 2}, lambda x: F.max_pool2d(x, 2, 1, 0, 2)),
        ("Average", {"kernel": 3, "pad": 1, **TARGET}, lambda x: F.avg_pool2d(x, 3, 1, 1)),
        ("Average", {"global_pooling": 1, **TARGET}, lambda x: x.mean((2, 3), keepdim=True)),
    ],
)
def test_pools(name, arguments, formula, relu):
    x = tensor(2, 8, 7, 3, zero_point=200)
    exact = formula(nchw(x)).movedim(1, 3)
    y = run(f"Int8{name}Pool{relu}", [x], **arguments, **NHWC)
    assert_nearest(y, exact.relu() if relu else exact)


@pytest.mark.parametrize("name", ["Int8Add", "Int8AddRelu", "Int8Sum", "Int8SumRelu"])
def test_sums_heed_each_inputs_scale(name):
    a, b = tensor(4, 9), tensor(4, 9, scale=0.1, zero_point=180)
    exact = real(a) + real(b)
    assert_nearest(run(name, [a, b], **TARGET), exact.relu() if "Relu" in name else exact)


@pytest.mark.parametrize(("arguments", "axis"), [({}, 0), (NHWC, 3), ({"axis": 2}, 2)])
def test_concat_chooses_its_axis_as_caffe2_does(arguments, axis):
    x = tensor(1, 2, 3, 4)
    assert_nearest(run("Int8Concat", [x, x], **arguments), torch.cat([real(x)] * 2, axis))


def test_quirks_that_are_kept_draw_a_warning():
    with pytest.warns(opcore.OpcoreWarning, match="first one's scale"):
        run("Int8Concat", [tensor(2), tensor(2, scale=0.5)])
    with pytest.warns(opcore.OpcoreWarning, match="despite axis=2"):
        run("Int8Softmax", [tensor(2, 2, 2)], axis=2)


def test_roi_align_of_a_ramp_is_its_value_at_each_cells_centre():
    ramp = np.add.outer(np.arange(8) * 20, np.arange(8) * 2).astype(np.uint8)
    x = QuantizedTensor(ramp.reshape(1, 8, 8, 1), 0.5, 10)
    regions = np.float32([[0, 2, 4, 10, 12], [0, 30, 30, 40, 40]])
    arguments = {"spatial_scale": 0.5, "pooled_w": 2, "Y_scale": 0.5, "Y_zero_point": 10}
    y = run("Int8RoIAlign", [x, regions], **arguments).data
    np.testing.assert_allclose(y[0].ravel(), [84, 88], atol=1)
    assert y[1].ravel().tolist() == [0, 0]


@pytest.mark.parametrize(
    ("name", "inputs", "arguments", "message"),
    [
        ("Int8Relu", [np.ones(2, "f")], {}, "is not quantized"),
        ("Int8Relu", [tensor(2)], TARGET, "must be the input's"),
        ("Int8Quantize", [np.ones(2, "f")], {"Y_scale": 0.0}, "must be positive"),
        ("Int8Quantize", [np.ones(2, "f")], {"Y_zero_point": 256}, "from 0 to 255"),
        ("Int8Add", [tensor(2), tensor(3)], {}, "must have shape"),
        ("Int8MaxPool", [tensor(1, 2, 2, 2)], {"kernel": 2}, "NHWC"),
        ("Int8MaxPool", [tensor(1, 2, 2, 2)], {"kernel": 3, **NHWC}, "does not fit"),
        ("Int8FC", [tensor(1, 2), tensor(1, 3), bias(1)], {}, "do not fit"),
        ("Int8FC", [tensor(1, 2), tensor(1, 2), tensor(1)], {}, "must hold int32"),
        ("Int8GivenTensorFill", [], {"values": b"abc", "shape": [2]}, "cannot take the shape"),
        ("Int8GivenIntTensorFill", [], {"values": [1 << 40], "shape": [1]}, "does not fit"),
    ],
)
def test_bad_input_is_explained(name, inputs, arguments, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run(name, inputs, **arguments)


@pytest.mark.parametrize("x", [tensor(2, 3), tensor(0, 3), bias(3)])
def test_a_saved_tensor_comes_back(x):
    y = deserialize_blob(serialize_blob("x", x))
    np.testing.assert_array_equal(y.data, x.data, strict=True)
    assert (y.scale, y.zero_point) == (x.scale, x.zero_point)


def small_model():
    """Its first weights are in the init net, and its last are filled by the net itself."""
    init, net = opcore.Net("init"), opcore.Net("net")
    scale = {"Y_scale": 0.5, "Y_zero_point": 10}
    init.Int8GivenTensorFill([], "w", values=bytes([12, 6]), shape=[1, 1, 1, 2], **scale)
    init.Int8GivenIntTensorFill([], "b", values=[4], shape=[1], Y_scale=0.25)
    net.AddExternalInput("x", "w", "b")
    net.Int8Quantize(net.NCHW2NHWC("x", "last"), "q", **scale)
    net.Int8Conv(["q", "w", "b"], "c", kernel=1, engine="QNNPACK", **NHWC, **scale)
    net.Int8Relu("c", "c", **scale)
    net.Int8GivenTensorFill([], "v", values=bytes([12, 14]), shape=[1, 2], **scale)
    net.AddExternalOutput(net.Int8Dequantize(net.Int8FC(["c", "v", "b"], "f", **scale), "y"))
    return init, net


# The convolution gives relu(5 - 2 * 1 + 1) and relu(1 - 2 * 3 + 1), so y is 1 * 4 + 2 * 0 + 1.
IMAGE = np.float32([5, 1, 1, 3]).reshape(1, 2, 1, 2)


@pytest.mark.parametrize("optimize", [False, True])
def test_a_loaded_model_keeps_its_answer_when_it_gets_hot(optimize):
    init, net = small_model()
    model = opcore.load(net, init, optimize=optimize)
    assert {model(x=IMAGE)["y"].item() for _ in range(300)} == {5}


def test_the_command_runs_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, net in zip(["init.pb", "net.pb"], small_model(), strict=True):
        (tmp_path / name).write_bytes(net.Proto().SerializeToString())
    np.save("x.npy", IMAGE)
    assert (
        main(["run", "net.pb", "--init", "init.pb", "--input", "x.npy", "--output", "y.npz"]) == 0
    )
    with np.load("y.npz") as outputs:
        assert outputs["y"].item() == 5


def test_caffe2s_predictor_and_fetching():
    from caffe2.python import _int8, workspace

    init, net = small_model()
    predictor = workspace.Predictor(*(each.Proto().SerializeToString() for each in (init, net)))
    assert predictor.run([IMAGE])[0].item() == 5
    with workspace.WorkspaceGuard("int8"):
        workspace.RunNetOnce(init)
        workspace.FeedBlob("x", IMAGE)
        workspace.RunNetOnce(net)
        data, scale, zero_point = _int8.FetchInt8Blob("c")
        assert (data.ravel().tolist(), scale, zero_point) == ([18, 10], 0.5, 10)
        assert _int8.FetchInt8BlobRealVal("w").ravel().tolist() == [1, -2]
        with pytest.raises(AssertionError, match="not quantized"):
            _int8.FetchInt8Blob("y")
        workspace.ResetWorkspace()
