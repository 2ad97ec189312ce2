"""Each test that takes `gpus` runs on simulated GPUs, and on real ones where there are any."""

import contextlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import opcore
from fake_cuda import simulated_gpus
from harness import NET_TYPES, net_of, operator
from opcore_torch.cuda import _streams, _transfers
from opcore_torch.cuda._array_types import CudaArrays

GPU, OTHER_GPU = opcore.DeviceOption(1, 0), opcore.DeviceOption(1, 1)
X = np.arange(-3, 3, dtype="float32").reshape(2, 3)


@pytest.fixture(params=["simulated", "real"])
def gpus(request):
    """How many there are."""
    if request.param == "real" and not torch.cuda.device_count():
        pytest.skip("there is no GPU")
    with simulated_gpus(2) if request.param == "simulated" else opcore.Registry().as_default():
        yield torch.cuda.device_count()


@pytest.fixture
def simulation():
    with simulated_gpus(2, max_delay=0.003) as made:
        yield made


def on(device, *texts, **arguments):
    return [operator(text, device_option=device, **arguments) for text in texts]


def workspace(device=None):
    ws = opcore.Workspace()
    ws.feed_blob("x", X, device)
    return ws


def place(ws, name):
    return str(ws.blobs[name].value.device)


def trainer(device):
    """Two branches over an image, a loss, and a step of descent."""
    init, net = opcore.Net("init"), opcore.Net("train")
    rng = np.random.default_rng(0)

    def given(name, *shape):
        values = rng.uniform(0.1, 1, shape).astype("float32") - 0.5 * (len(shape) > 1)
        return init.GivenTensorFill([], name, shape=shape, values=values.ravel())

    with opcore.DeviceScope(device):
        image = given("image", 4, 3, 6, 6)
        label = init.GivenTensorIntFill([], "label", shape=[4], values=[0, 2, 1, 2])
        weights = [given("w1", 4, 3, 3, 3), given("w2", 4, 3, 1, 1), given("w3", 3, 72)]
        left = net.Conv([image, weights[0]], "left", kernel=3, pad=1)
        statistics = [given(name, 4) for name in ("scale", "shift", "mean", "var")]
        outputs = ["normal", "mean", "var", "saved_mean", "saved_spread"]
        left = net.SpatialBN([left, *statistics], outputs, is_test=0)[0]
        right = net.Relu(net.Conv([image, weights[1]], "right", kernel=1), "right")
        joined, _ = net.Concat([left, right], ["joined", "sizes"])
        pooled = net.MaxPool(joined, "pooled", kernel=2, stride=2)
        scores = net.FC([pooled, weights[2], given("bias", 3)], "scores")
        gradients = net.AddGradientOperators(
            [net.SoftmaxWithLoss([scores, label], ["p", "loss"])[1]]
        )
        step = net.Iter(init.ConstantFill([], "step", shape=[1], value=0, dtype=10), "step")
        rate = net.LearningRate(step, "rate", base_lr=0.1, policy="exp", gamma=0.9)
        for w in weights:
            state = [gradients[w], init.ConstantFill(w, f"{w}_moment")]
            net.MomentumSGDUpdate([*state, rate, w], [*state, w], momentum=0.9)
    return init, net


def train(device, **options):
    init, net = trainer(device)
    ws = opcore.Workspace()
    ws.run(init)
    ws.create_net(net, **options).run(num_iter=3)
    return ws


def results(ws):
    return np.concatenate([ws.fetch_blob(name).ravel() for name in ("w1", "w2", "w3", "var")])


def test_training_matches_the_cpu_and_its_bits_depend_on_no_schedule(gpus):
    expected = results(train(GPU, type="simple"))
    np.testing.assert_allclose(expected, results(train(opcore.DeviceOption(0))), atol=1e-4)
    for net_type in NET_TYPES:
        for checks in (False, True):
            ws = train(GPU, type=net_type, streams_per_device=3, check_stream_status=checks)
            assert results(ws).tobytes() == expected.tobytes()


def test_counters_and_sizes_stay_on_the_host(gpus):
    ws = train(GPU)
    assert [place(ws, name) for name in ("step", "sizes")] == ["cpu"] * 2
    assert [place(ws, name) for name in ("rate", "w1", "w1_moment")] == ["cuda:0"] * 3
    assert ws.fetch_blob("step").tolist() == [3]


def test_sizes_reach_a_reshape_without_leaving_the_host(gpus):
    ws = workspace(GPU)
    ws.run(on(GPU, "Size x -> n", "FlattenToVec n -> shape", "Reshape x shape -> y old"))
    assert [place(ws, name) for name in ("n", "shape", "old", "y")] == [*["cpu"] * 3, "cuda:0"]
    np.testing.assert_array_equal(ws.fetch_blob("y"), X.ravel())


def test_an_alias_shares_a_gpus_memory_and_free_releases_it(gpus):
    ws = workspace(GPU)
    ws.run(on(GPU, "Alias x -> y"))
    assert ws.blobs["y"].value is ws.blobs["x"].value
    ws.run(on(GPU, "Free y -> y"))
    assert ws.blobs["y"].is_empty


def test_a_numpy_kernel_serves_cuda_exactly_if_it_is_portable(opcore_registry):
    for name, is_portable in {"Relu": True, "Adam": True, "Gather": True, "Range": False}.items():
        default = opcore_registry.kernel(name)
        assert default.portable == is_portable
        if is_portable:
            assert opcore_registry.kernel(name, "cuda").function is default.function
        else:
            with pytest.raises(opcore.UnknownOperatorError, match="no kernel for cuda"):
                opcore_registry.kernel(name, "cuda")


@pytest.mark.parametrize("dtype", ["float32", "float16", "int64", "bool", "uint8"])
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_feeding_and_fetching_copy(gpus, dtype, shape):
    ws, value = opcore.Workspace(), np.ones(shape, dtype)
    ws.feed_blob("x", value, GPU)
    ws.run([*on(GPU, "CopyGPUToCPU x -> y", "CopyCPUToGPU y -> z")])
    ws.fetch_blob("x")[...] = 0
    assert [place(ws, name) for name in "xyz"] == ["cuda:0", "cpu", "cuda:0"]
    for name in "xyz":
        np.testing.assert_array_equal(ws.fetch_blob(name), value, strict=True)


def test_strings_stay_on_the_host(gpus):
    ws = opcore.Workspace()
    ws.feed_blob("x", ["a", "b"], GPU)
    ws.run(on(GPU, "Concat x x -> y sizes", axis=0))
    assert ws.fetch_blob("y").tolist() == [b"a", b"b"] * 2
    ws.feed_blob("n", [1, 20], GPU)
    ws.run(on(GPU, "Cast n -> text", to="string"))
    assert ws.fetch_blob("text").tolist() == [b"1", b"20"]


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_data_crosses_the_host_and_two_gpus_in_order(gpus, net_type):
    if gpus < 2:
        pytest.skip("there is one GPU")
    operators = [
        *on(GPU, "CopyCPUToGPU x -> a", "Add a a -> b"),
        *on(OTHER_GPU, "Copy b -> c", "Add c a -> d", "CopyGPUToCPU d -> e"),
        *on(GPU, "CopyCPUToGPU e -> f"),
        "Add e x -> x",
    ]
    ws = workspace()
    net = net_of(*operators, type=net_type)
    net.external_input.append("x")
    net.external_output.extend("bcef")
    ws.create_net(net, streams_per_device=3).run(num_iter=2)
    assert [place(ws, name) for name in "bcef"] == ["cuda:0", "cuda:1", "cpu", "cuda:0"]
    np.testing.assert_array_equal(ws.fetch_blob("f"), 12 * X)
    np.testing.assert_array_equal(ws.fetch_blob("x"), 16 * X)


def test_an_operator_without_a_kernel_runs_on_the_host_and_warns_once(gpus):
    @opcore.op("Bump", updates={0: 0}, pure=True)
    def bump(x):
        return np.add(x, 1, out=x)

    opcore.default_registry().add(bump)
    net, ws = (
        net_of(*on(GPU, "Add x x -> y", "Bump y -> y", "Bump y -> y", "Add y y -> z")),
        workspace(GPU),
    )
    with pytest.warns(opcore.OpcoreWarning, match="Bump has no kernel for cuda") as warned:
        ws.run(net, type="async_scheduling")
    ws.run(net)
    assert (len(warned), place(ws, "y")) == (1, "cuda:0")
    np.testing.assert_array_equal(ws.fetch_blob("z"), 4 * X + 4)


def test_a_loop_reads_its_condition_from_the_gpu(gpus):
    body = net_of(*on(GPU, "Add n n -> n", "LT n limit -> goes_on"))
    ws = opcore.Workspace()
    for name, value in {"n": [1.0], "limit": [9.0], "goes_on": [True]}.items():
        ws.feed_blob(name, value, GPU)
    ws.run(on(GPU, "While goes_on -> n", loop_net=body))
    assert ws.fetch_blob("n").tolist() == [16]


def test_the_callers_torch_modes_do_not_reach_kernels(gpus):
    ws = workspace(GPU)
    with torch.inference_mode():
        ws.run(on(GPU, "Add x x -> y"))
    assert not ws.blobs["y"].value.is_inference()


def test_a_bad_label_is_refused_before_the_gpu_uses_it(gpus):
    ws = workspace(GPU)
    ws.feed_blob("label", np.array([0, 3], "int32"), GPU)
    with pytest.raises(opcore.OperatorError, match="label"):
        ws.run(on(GPU, "SoftmaxWithLoss x label -> p loss"))


def test_a_gpu_that_is_not_there_is_named(gpus):
    with pytest.raises(opcore.NetError, match=f"number of cuda devices is {gpus}"):
        workspace(opcore.DeviceOption(1, gpus))


@pytest.mark.parametrize("slices", [False, True])
def test_a_copys_gradient_is_the_opposite_copy(slices):
    dy = opcore.GradientSlice("rows", "values") if slices else "dy"
    forward = operator("CopyCPUToGPU x -> y")
    made, (dx,) = opcore.GradientRegistry.GetGradientForOp(forward, [dy])
    assert {each.type for each in made} == {"CopyGPUToCPU"}
    assert [each.input[0] for each in made] == (list(dy) if slices else [dy])
    assert [each.output[0] for each in made] == (list(dx) if slices else [dx])


BRANCHES = ("Add x x -> a", "Relu a -> b", "Tanh a -> c", "Sum b c -> d", "Add d d -> a")


def run_branches():
    net = net_of(*on(GPU, *BRANCHES), type="async_scheduling")
    workspace().run(net, streams_per_device=3)


def test_the_host_never_waits_between_a_gpus_operators(simulation):
    ws = train(GPU, type="async_scheduling", streams_per_device=3)
    simulation.host_waits.clear()
    ws.run(*ws.nets)
    # All that is left is the check that the labels are in range.
    assert set(simulation.host_waits) == {"__bool__"}
    simulation.host_waits.clear()
    run_branches()
    assert not simulation.host_waits


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_a_late_error_fails_the_run(simulation, net_type):
    simulation.error = RuntimeError("CUDA error: an illegal memory access was encountered")
    with pytest.raises(opcore.OperatorError, match=r"(?s)illegal memory.*CUDA_LAUNCH_BLOCKING"):
        workspace().run(net_of(*on(GPU, *BRANCHES), type=net_type))


def test_the_stand_in_notices_a_missing_wait(monkeypatch):
    monkeypatch.setattr(_streams.Stream, "wait", lambda *_: None)
    with pytest.raises(AssertionError, match="unordered"), simulated_gpus():
        run_branches()


@pytest.mark.parametrize("is_recorded", [False, True])
def test_memory_outlives_its_blob_while_another_stream_reads_it(is_recorded):
    notices = pytest.raises(AssertionError, match="freed while in use")
    with contextlib.nullcontext() if is_recorded else notices, simulated_gpus():
        tensor = _transfers.upload_now(X, 0)
        with _streams.Stream(0).activate():
            arrays, gpu = CudaArrays(), opcore.Device("cuda", 0)
            (arrays.wrap(tensor, gpu) if is_recorded else tensor).sin()
        del tensor


def test_without_a_driver_nothing_imports_torch_and_the_error_says_why():
    script = """
import sys, opcore, opcore_torch.cuda.device as device
from caffe2.python import workspace
device._has_driver = lambda: False
assert not workspace.has_gpu_support and "CopyCPUToGPU" in opcore.default_registry().names()
try:
    with opcore.DeviceScope(opcore.DeviceOption(1)):
        opcore.Workspace().run(opcore.CreateOperator("XavierFill", [], "w"))
except opcore.NetError as error:
    print(error, "torch" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert "there is no GPU" in output
    assert "--device cpu" in output
    assert output.endswith("False\n")


def test_the_manuals_example_runs(gpus):
    page = (Path(__file__).parents[3] / "docs" / "devices.md").read_text()
    exec(page.split("```py\n")[1].split("```")[0], names := {})
    assert names["ws"].fetch_blob("y").tolist() == [0, 2]
