"""What torch does differently on a GPU, on the stand-in."""

import itertools
from functools import partial

import numpy as np
import pytest
import torch

import opcore
from fake_cuda import simulated_gpus
from harness import operator, run_python
from opcore.testing import run_op

GPU = opcore.DeviceOption(1, 0)


@pytest.fixture
def gpus():
    with simulated_gpus(2, max_delay=0) as made:
        yield made


def values(*shape, dtype="float32"):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("SpatialBN x scale bias mean var -> y mean var saved spread", {"is_test": 0}),
        ("SpatialBN x scale bias mean var -> y", {"is_test": 1}),
        ("LayerNorm x scale bias -> y saved spread", {"elementwise_affine": 1}),
    ],
)
def test_float16_norms_and_their_gradients_match_double_precision(gpus, text, arguments):
    def results(device, dtype):
        ws, net = opcore.Workspace(), opcore.Net("norm")
        net.Proto().op.append(operator(text, **arguments))
        net.Proto().device_option.CopyFrom(device)
        net.AddGradientOperators({"y": "dy"})
        blobs = dict.fromkeys(["scale", "bias", "mean", "var"], abs(values(4)) + 1)
        for name, value in {**blobs, "x": values(6, 4), "dy": values(4, 6).T}.items():
            ws.feed_blob(name, value.astype("float16").astype(dtype), device)
        ws.run(net)
        return {name: ws.fetch_blob(name) for name in ws.blobs}

    wanted = results(opcore.DeviceOption(0), "float64")
    assert "x_grad" in wanted
    for name, got in results(GPU, "float16").items():
        assert got.dtype == "float16", name
        np.testing.assert_allclose(got, wanted[name], 1e-2, 1e-2, err_msg=name)


def test_a_net_on_one_gpu_makes_no_context_on_another(gpus):
    ws, second = opcore.Workspace(), opcore.DeviceOption(1, 1)
    ws.feed_blob("x", values(3), second)
    ws.run([operator("Relu x -> y", device_option=second)], type="async_scheduling")
    assert gpus.contexts == {1}


def test_tf32_is_turned_off_however_it_was_turned_on():
    script = """
        import torch
        from opcore_torch.cuda._streams import Stream, _make_arithmetic_repeatable

        torch.cuda.Stream = lambda device: None
        cuda, cudnn = torch.backends.cuda, torch.backends.cudnn
        for turn_on in (
            lambda: torch.set_float32_matmul_precision("high"),
            lambda: setattr(torch.backends, "fp32_precision", "tf32"),
        ):
            turn_on()
            _make_arithmetic_repeatable.cache_clear()
            Stream(0)
            print(*(each.fp32_precision for each in (cuda.matmul, cudnn.conv, cudnn.rnn)))
            # These raise if the two sets of switches are at odds.
            print(cuda.matmul.allow_tf32, cudnn.allow_tf32, torch.get_float32_matmul_precision())
    """
    assert run_python(script).splitlines() == ["ieee ieee ieee", "False False highest"] * 2


@pytest.mark.parametrize(
    ("indices", "arguments", "wanted"),
    [
        ([[1], [-2]], {}, lambda x: x[[[1], [0]]]),
        (2, {"axis": 1}, lambda x: x[:, 2]),
        ([[2], [0]], {"axis": 1, "match_outer": 1}, lambda x: x[[[0], [1]], [[2], [0]]]),
        ([], {}, lambda x: x[:0]),
    ],
)
@pytest.mark.parametrize("dtype", ["float16", "bytes"])
def test_gather_has_a_kernel_for_the_gpu(gpus, indices, arguments, wanted, dtype):
    x = values(2, 3, 2, dtype=dtype)
    (y,) = run_op("Gather", [x, np.int32(indices)], arguments, device_option=GPU)
    assert y.tolist() == wanted(x).tolist()


def test_gather_refuses_an_index_before_the_gpu_uses_it(gpus):
    with pytest.raises(opcore.OperatorError, match="index 2 is out of range"):
        run_op("Gather", [values(2), np.int32([2])], device_option=GPU)


@pytest.mark.parametrize("order", ["NCHW", "NHWC"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_torchs_pooling_gives_what_the_passes_do_on_the_cpu(gpus, rank, order):
    def assert_same(name, inputs, arguments):
        (wanted,) = run_op(name, inputs, arguments)
        (got,) = run_op(name, inputs, arguments, device_option=GPU)
        np.testing.assert_allclose(got, wanted, 1e-5, 1e-6, err_msg=str(arguments), strict=True)
        return wanted

    x = values(2, *[6, 5, 4, 5][: rank + 1]) if order == "NHWC" else values(2, 3, *[5, 6, 4][:rank])
    x.flat[[0, 17, 18, 29]] = np.nan, np.inf, -np.inf, np.nan
    paddings = [{"pads": [head] * rank + [tail] * rank} for head in (0, 1) for tail in (0, 1)]
    paddings += [{"legacy_pad": 2}, {"legacy_pad": 3}, {"legacy_pad": 3, "pad": 1}]
    for kernel, stride, padding in itertools.product([2, 3], [1, 2, 3], paddings):
        window = {"kernel": kernel, "stride": stride, "order": order, **padding}
        assert_same("MaxPool", [x], window)
        for counts_padding in 0, 1:
            window["count_include_pad"] = counts_padding
            y = assert_same("AveragePool", [x], window)
            assert_same("AveragePoolGradient", [x, y, y], window)
    used = {f"max_pool{max(rank, 2)}d", f"avg_pool{max(rank, 2)}d"}
    assert used | ({"avg_pool2d_backward.default"} if rank < 3 else set()) <= gpus.launched


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_onnxs_pooling_is_torchs_too(gpus, rank):
    x = values(2, 3, *[5, 6, 4][:rank])
    x.flat[[0, 17, 18, 29]] = np.nan, np.inf, -np.inf, np.nan
    kinds = [("MaxPool", {}), ("AveragePool", {}), ("AveragePool", {"count_include_pad": 1})]
    flags = itertools.product([0, 1], repeat=4)
    for (name, window), (head, tail, ceil_mode, dilated) in itertools.product(kinds, flags):
        window = {**window, "kernel_shape": [3 - dilated] * rank, "strides": [2] * rank}
        window |= {"pads": [head] * rank + [tail] * rank, "dilations": [1 + dilated] * rank}
        run = partial(run_op, name, [x], window | {"ceil_mode": ceil_mode}, domain="ai.onnx")
        np.testing.assert_allclose(run(device_option=GPU), run(), 1e-5, 1e-6, err_msg=str(window))
    assert {f"max_pool{max(rank, 2)}d", f"avg_pool{max(rank, 2)}d"} <= gpus.launched


def test_the_stand_ins_statistics_of_float16_are_float32(gpus):
    def dtypes():
        x = torch.ones(2, 3, dtype=torch.half, device="cuda:0")
        layer = torch.native_layer_norm(x, [3], None, None, 0.1)
        batch = torch.native_batch_norm(x, None, None, None, None, True, 0.0, 0.1)
        return [each.dtype for each in (*layer, *batch)]

    with torch.cuda.device(0):
        assert dtypes() == [torch.half, torch.float, torch.float] * 2
