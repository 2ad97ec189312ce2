"""Each kernel on OpenCL against the host's, and whole nets."""

import numpy as np
import pytest

import opcore
from harness import net_of, operator

RNG = np.random.default_rng(0)
LABELS = np.int32([2, 0, 1, 2])


def floats(*shape):
    return np.asarray(RNG.standard_normal(shape), "float32")


IMAGES = floats(2, 3, 8, 7)
# Each is the type, the inputs, the number of outputs and the arguments.
ON_DEVICE = [
    *((name, [floats(5, 33), floats(5, 33)], 1, {}) for name in ("Add", "Sub", "Mul")),
    ("Add", [floats(), floats()], 1, {}),
    ("Sum", [floats(9)], 1, {}),
    ("Sum", [floats(9), floats(9), floats(9)], 1, {}),
    ("WeightedSum", [floats(9), floats(1), floats(9), floats()], 1, {}),
    ("Relu", [floats(130)], 1, {}),
    ("ReluGradient", [floats(130), floats(130)], 1, {}),
    ("ConstantFill", [floats(2, 5)], 1, {"value": 1.5}),
    ("Dropout", [floats(9)], 1, {"is_test": 1, "ratio": 0.3}),
    ("Concat", [IMAGES, floats(2, 1, 8, 7), IMAGES], 2, {"order": "NCHW"}),
    ("Concat", [floats(3, 4), floats(1, 4)], 2, {"axis": 0}),
    ("MatMul", [floats(5, 7), floats(7, 3)], 1, {}),
    ("FC", [floats(4, 2, 3), floats(5, 6), floats(5)], 1, {"use_cudnn": 1}),
    ("FCGradient", [floats(4, 2, 3), floats(5, 6), floats(4, 5)], 3, {}),
    ("FCGradient", [floats(4, 6), floats(5, 6), floats(4, 5)], 2, {}),
    ("Softmax", [100 * floats(6, 3, 2)], 1, {}),
    ("SoftmaxWithLoss", [100 * floats(4, 3), LABELS], 2, {"scale": 0.5}),
    ("SoftmaxWithLossGradient", [floats(4, 3), LABELS, floats(4, 3), floats()], 1, {"scale": 2.0}),
    ("Conv", [IMAGES, floats(4, 3, 3, 3), floats(4)], 1, {"kernel": 3, "pad": 1, "stride": 2}),
    ("Conv", [IMAGES, floats(4, 3, 1, 1)], 1, {"kernel": 1}),
    *(
        (name, [IMAGES], 1, arguments)
        for name in ("MaxPool", "AveragePool")
        for arguments in (
            {"kernel": 3, "stride": 2, "pad": 1},
            {"kernel": 3, "stride": 2, "legacy_pad": 3},
            {"kernel": 3, "stride": 2, "pad": 1, "legacy_pad": 3},
            {"global_pooling": 1},
        )
    ),
]
ON_HOST = [
    ("Add", [np.arange(3), np.arange(3)], 1, {}),
    ("Add", [floats(2, 3), floats(3)], 1, {}),
    ("Mul", [floats(2, 3), floats(2)], 1, {"broadcast": 1, "axis": 0}),
    ("Relu", [floats(4).astype("float64")], 1, {}),
    ("Relu", [floats(4).astype("float16")], 1, {}),
    ("FC", [floats(0, 6), floats(5, 6), floats(5)], 1, {}),
    ("MatMul", [floats(7, 5), floats(7, 3)], 1, {"trans_a": 1}),
    ("ConstantFill", [], 1, {"shape": [2], "value": 3, "dtype": 2}),
    ("Concat", [np.array([[b"a"]], object), np.array([[b"b"]], object)], 2, {}),
    ("Concat", [floats(3, 4), floats(3, 1)], 2, {"axis": -1}),
    ("Conv", [IMAGES, floats(4, 2, 2, 7)], 1, {"kernel": 2, "order": "NHWC"}),
    ("MaxPool", [IMAGES], 1, {"kernel": 2, "stride": 2, "pad": 1, "legacy_pad": 3}),
]


def run(device, name, inputs, outputs, arguments):
    ws, option = opcore.Workspace(), opcore.DeviceOption(device)
    xs, ys = [f"x{i}" for i in range(len(inputs))], [f"y{i}" for i in range(outputs)]
    for blob, x in zip(xs, inputs, strict=True):
        ws.feed_blob(blob, x)
    ws.run(opcore.CreateOperator(name, xs, ys, device_option=option, **arguments))
    return [ws.fetch_blob(y) for y in ys]


def assert_same_as_on_the_cpu(*case):
    for actual, expected in zip(run("opencl", *case), run("cpu", *case), strict=True):
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, strict=True)
        else:
            np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.fixture
def only_on_the_device(monkeypatch):
    """The core's own fallback warns, which is an error here too."""
    monkeypatch.delattr("opcore_opencl._declaring._Operator._on_host")


@pytest.mark.parametrize("case", ON_DEVICE, ids=lambda case: case[0])
def test_a_kernel_agrees_with_the_hosts_on_special_values_too(case, only_on_the_device):
    name, inputs, *rest = case
    assert_same_as_on_the_cpu(*case)
    for index, x in enumerate(inputs):
        for special in (np.nan, np.inf, -np.inf, 0.0) if x.dtype == "float32" else ():
            spoiled = x.copy()
            spoiled.flat[0] = special
            assert_same_as_on_the_cpu(name, [*inputs[:index], spoiled, *inputs[index + 1 :]], *rest)


@pytest.mark.parametrize("case", ON_HOST, ids=lambda case: case[0])
def test_other_dtypes_arguments_and_empty_tensors_run_on_the_host(case):
    assert_same_as_on_the_cpu(*case)


@pytest.mark.parametrize(
    "case",
    [
        ("Add", [floats(2), floats(3)], 1, {}),
        ("WeightedSum", [floats(2), floats(2)], 1, {}),
        ("FC", [floats(4, 6), floats(5, 7), floats(5)], 1, {}),
        ("FC", [floats(4, 6), floats(5, 6), floats(4)], 1, {}),
        ("FCGradient", [floats(4, 6), floats(5, 6), floats(3, 5)], 3, {}),
        ("Concat", [floats(3, 4), floats(2, 4)], 2, {}),
        ("SoftmaxWithLoss", [floats(4, 2), LABELS], 2, {}),
        ("SoftmaxWithLoss", [floats(4, 3), -LABELS], 2, {}),
        ("Conv", [IMAGES, floats(4, 2, 3, 3)], 1, {"kernel": 3}),
        ("MaxPool", [IMAGES], 1, {"kernel": 9}),
        ("MaxPool", [IMAGES], 1, {"kernel": 2, "stride": 0}),
    ],
    ids=lambda case: case[0],
)
def test_bad_input_is_refused_in_the_hosts_words(case):
    with pytest.raises(opcore.OpcoreError) as on_cpu:
        run("cpu", *case)
    with pytest.raises(type(on_cpu.value)) as on_opencl:
        run("opencl", *case)
    assert on_cpu.value.args[0].split(" (net")[0] in str(on_opencl.value)


def test_dropout_draws_a_new_mask_in_each_run_and_repeats_them_from_a_seed():
    def masks():
        ws = opcore.Workspace()
        ws.feed_blob("x", np.ones(64, "float32"))
        option = opcore.DeviceOption("opencl", random_seed=5)
        net = ws.create_net(net_of(operator("Dropout x -> y m", is_test=0), device_option=option))
        return [net.run() and ws.fetch_blob("m").tolist() for _ in range(2)]

    first, second = masks()
    assert first != second
    assert masks() == [first, second]


def test_an_operator_without_a_kernel_runs_on_the_host_with_a_warning(opcore_registry):
    net, x = net_of("Relu x -> a", "Tanh a -> b", "Add b x -> y"), floats(5)
    with pytest.warns(opcore.OpcoreWarning, match="Tanh has no kernel for opencl"):
        y = opcore.load(net, device="opencl")(x=x)["y"]
    np.testing.assert_allclose(y, np.tanh(np.maximum(x, 0)) + x, rtol=1e-6)


@pytest.mark.parametrize("net_type", ["simple", "async_scheduling"])
def test_a_perceptron_learns_as_it_does_on_the_cpu(net_type, only_on_the_device):
    x = floats(64, 2)
    weights = {"w1": floats(16, 2), "b1": floats(16), "w2": floats(2, 16) / 4, "b2": floats(2)}
    given = {"x": x, "labels": np.int32(x[:, 0] * x[:, 1] > 0), **weights}
    given |= {"one": np.float32([1]), "rate": np.float32([-0.3])}
    net = opcore.Net("train")
    hidden = net.Relu(net.FC(["x", "w1", "b1"], "hidden"), "hidden")
    net.SoftmaxWithLoss([net.FC([hidden, "w2", "b2"], "scores"), "labels"], ["p", "loss"])
    gradients = net.AddGradientOperators(["loss"])
    for name in weights:
        net.WeightedSum([name, "one", gradients[name], "rate"], name)

    def train(device):
        ws, option = opcore.Workspace(), opcore.DeviceOption(device)
        for name, value in given.items():
            ws.feed_blob(name, value, option)
        net.Proto().device_option.CopyFrom(option)
        step = ws.create_net(net, type=net_type, streams_per_device=3)
        return [step.run() and ws.fetch_blob("loss") for _ in range(80)]

    losses = train("opencl")
    assert losses[-1] < losses[0] / 3
    np.testing.assert_allclose(losses, train("cpu"), rtol=1e-3)


def squeezenet():
    """Version 1.1, with random weights."""
    init, net = opcore.Net("init"), opcore.Net("squeezenet")

    def convolve(x, channels, filters, kernel, **arguments):
        shape, spread = [filters, channels, kernel, kernel], (2 / channels) ** 0.5 / kernel
        w = init.GaussianFill([], 1, shape=shape, std=spread)
        b = init.GaussianFill([], 1, shape=[filters], std=0.1)
        y = net.Conv([x, w, b], 1, kernel=kernel, **arguments)
        return net.Relu(y, y)

    x, channels = convolve("image", 3, 64, 3, stride=2), 64
    for index, narrow in enumerate([16, 16, 32, 32, 48, 48, 64, 64]):
        if index in (0, 2, 4):
            x = net.MaxPool(x, 1, kernel=3, stride=2, legacy_pad=3)
        x = convolve(x, channels, narrow, 1)
        wide = [convolve(x, narrow, 4 * narrow, 1), convolve(x, narrow, 4 * narrow, 3, pad=1)]
        x, channels = net.Concat(wide, 2)[0], 8 * narrow
    x = convolve(net.Dropout(x, 1, is_test=1), channels, 1000, 1)
    net.AddExternalOutput(net.Softmax(net.AveragePool(x, 1, global_pooling=1), "p"))
    return init, net


def test_squeezenet_gives_the_cpus_probabilities(only_on_the_device):
    init, net = squeezenet()

    def predict(device, image):
        ws = opcore.Workspace()
        init.Proto().device_option.random_seed = 1
        ws.run(init)
        ws.feed_blob("image", image)
        net.Proto().device_option.CopyFrom(opcore.DeviceOption(device))
        ws.run(net, type="async_scheduling", streams_per_device=2)
        return ws.fetch_blob("p")

    image = floats(1, 3, 67, 67)
    expected = predict("cpu", image)
    assert 0.005 < expected.max() < 0.99
    np.testing.assert_allclose(predict("opencl", image), expected, rtol=1e-3)
