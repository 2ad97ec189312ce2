import numpy as np
import pytest

import opcore
from fake_cuda import simulated_gpus
from harness import net_of, operator
from opcore.cli._main import main

GPU = opcore.DeviceOption(1, 3)
X = np.array([-1, 2], "float32")


def pinned_to_a_gpu():
    branch = net_of(operator("Relu a -> b", device_option=GPU), "CopyGPUToCPU b -> y")
    branch.device_option.CopyFrom(GPU)
    net = net_of(
        "CopyCPUToGPU x -> a",
        operator("ConstantFill -> yes", shape=[1], value=1, dtype=5),
        operator("If yes a -> y", then_net=branch),
    )
    net.device_option.CopyFrom(GPU)
    return net


def test_a_net_moves_to_the_cpu_with_its_inner_nets_and_copies():
    net = pinned_to_a_gpu()
    assert opcore.load(net, device="cpu")(x=X)["y"].tolist() == [0, 2]
    assert net == pinned_to_a_gpu()


@pytest.mark.parametrize(("device", "place"), [("cuda", "cuda:0"), ("cuda:1", "cuda:1")])
def test_a_net_and_its_weights_move_to_a_gpu_and_keep_their_seed(device, place):
    seeded = opcore.DeviceOption(0, random_seed=5)
    init = net_of(operator("GaussianFill -> w", shape=[2], device_option=seeded))
    expected = opcore.load(net_of("Mul x w -> y"), init)(x=X)["y"]
    with simulated_gpus(2):
        model = opcore.load(net_of("Mul x w -> y"), init, device=device)
        np.testing.assert_array_equal(model(x=X)["y"], expected)
        assert {str(model.workspace.blobs[name].value.device) for name in "wy"} == {place}


@pytest.mark.parametrize(
    ("device", "cause"), [("cuda:x", "named like"), ("", "named like"), ("cdua", "'cuda'")]
)
def test_a_bad_device_is_refused(device, cause):
    with pytest.raises(opcore.NetError, match=cause):
        opcore.load(net_of("Relu x -> y"), device=device)


def test_the_command_moves_a_file(tmp_path, capsys):
    (path := tmp_path / "net.pb").write_bytes(pinned_to_a_gpu().SerializeToString())
    command = ["run", str(path), "--random-input", "x=2"]
    with simulated_gpus(0):
        assert main(command) == 1
        assert "there is no GPU" in capsys.readouterr().err
        assert main([*command, "--device", "cpu"]) == 0
