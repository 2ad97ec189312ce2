import numpy as np
import pytest

import opcore
from caffe2.python import core
from fake_cuda import simulated_gpus

CPU, GPU, OTHER = map(core.DeviceOption, ["cpu", "cuda:0", "cuda:1"])


def listing(net):
    return [" ".join([op.type, *op.input, "->", *op.output]) for op in net.Proto().op]


def test_each_value_is_copied_once_to_each_device_that_reads_it():
    net = core.Net("spread")
    net.Add(["x", "x"], "a", device_option=GPU)
    net.Mul(["a", "x"], "b", device_option=OTHER)
    net.Sum(["b", "x"], "y")
    copied, devices = core.InjectCrossDeviceCopies(net, {"x": GPU})
    assert listing(copied) == [
        "Add x x -> a",
        "Copy a -> a_gpu_1",
        "Copy x -> x_gpu_1",
        "Mul a_gpu_1 x_gpu_1 -> b",
        "CopyGPUToCPU b -> b_cpu",
        "CopyGPUToCPU x -> x_cpu",
        "Sum b_cpu x_cpu -> y",
    ]
    assert core.device_equal(devices["b"], OTHER)
    assert core.InferBlobDevices(net).keys() == {"a", "b", "y"}


def test_no_operator_reads_a_stale_copy():
    net = core.Net("updates")
    net.Add(["x", "x"], "x", device_option=GPU)
    net.Sqr("x", "x")
    net.Negative("x", "x_gpu_0", device_option=GPU)
    with simulated_gpus(1):
        ws = opcore.Workspace()
        ws.feed_blob("x", np.float32([3]))
        ws.run(core.InjectCrossDeviceCopies(net)[0])
        assert [ws.fetch_blob(name).item() for name in ("x", "x_gpu_0")] == [36, -36]


def test_later_nets_reuse_the_copies_of_earlier_ones():
    first, second = core.Net("first"), core.Net("second")
    first.Relu("w", "a", device_option=GPU)
    second.Sqr("w", "b", device_option=GPU)
    nets = core.InjectDeviceCopiesAmongNetsWithoutB2D([first, second])
    assert listing(nets[1]) == ["Sqr w_gpu_0 -> b"]
    assert "w_gpu_0" in nets[1].Proto().external_input


def test_one_name_cannot_be_written_on_two_devices():
    net = core.Net("clash")
    net.Relu("x", "y")
    net.Relu("x", "y", device_option=GPU)
    with pytest.raises(RuntimeError, match="writes 'y' on gpu_0, and that blob lies on cpu"):
        core.InjectCrossDeviceCopies(net)


@pytest.mark.parametrize("net_type", ["simple", "async_scheduling"])
def test_nccl_allreduce_gives_each_gpu_the_sum(net_type):
    net = core.Net("sum")
    net.Sqr("b", "b", device_option=OTHER)
    net.NCCLAllreduce(["a", "b"], ["a", "b"], device_option=GPU)
    net.Negative("b", "b", device_option=OTHER)
    with simulated_gpus(2):
        ws = opcore.Workspace()
        ws.feed_blob("a", np.float32([1, 2]), GPU)
        ws.feed_blob("b", np.float32([3, 4]), OTHER)
        ws.run(net, type=net_type)
        assert [ws.fetch_blob(name).tolist() for name in "ab"] == [[10, 18], [-10, -18]]
        ws.feed_blob("a", np.float32([1]), GPU)
        with pytest.raises(opcore.OperatorError, match="one shape"):
            ws.run(net)
