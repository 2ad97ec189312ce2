"""`check_backend` on the simulators and on real GPUs. The tests of OpenCL have more faults."""

import numpy as np
import pytest
import torch

import opcore
from fake_cuda import simulated_gpus
from opcore.runtime.executor._scheduler import Run
from opcore.testing import SimulatedDevice, _backend_rig, _simulated_device, check_backend


@pytest.fixture
def little_work(monkeypatch):
    """The simulators see a race however short the work is."""
    monkeypatch.setattr(_backend_rig, "_SLOW_SECONDS", 0)


@pytest.fixture
def simulated(opcore_registry, little_work):
    with SimulatedDevice() as device:
        kernels = device.kernel("Add", np.add), device.kernel("MatMul", np.matmul)
        opcore_registry.add(device.hook, *kernels)
        yield device


def failures(device, **options):
    with pytest.raises(AssertionError) as caught:
        check_backend("sim", violations=device.violations, **options)
    return dict(line.split(": ", 1) for line in str(caught.value).splitlines()[1:])


def test_the_simulated_device_passes_and_the_registry_gains_nothing(simulated, opcore_registry):
    names = opcore_registry.names()
    assert len(check_backend("sim", violations=simulated.violations)) == 18
    assert {stream for _, _, stream in simulated.launches} >= {0, 1, 2, 3}
    assert opcore_registry.names() == names


def test_the_stand_in_for_cuda_passes(little_work):
    with simulated_gpus(2) as gpus:
        assert "lifetimes" in check_backend("cuda", violations=gpus.violations)


@pytest.mark.skipif(not torch.cuda.device_count(), reason="there is no GPU")
def test_real_gpus_pass(opcore_registry):
    assert "lifetimes" in check_backend("cuda")


def test_it_fails_without_the_schedulers_wait_between_streams(simulated, monkeypatch):
    launch = Run._launch_on_stream

    def launch_at_once(self, chain, *others):
        chain.launched_parents = []
        launch(self, chain, *others)

    monkeypatch.setattr(Run, "_launch_on_stream", launch_at_once)
    found = failures(simulated, only=["stream_order", "copies", "random_nets"])
    assert found.keys() == {"stream_order", "random_nets"}
    assert "Add reads the output of MatMul unordered" in found["stream_order"]


def test_it_fails_without_the_schedulers_wait_on_the_host(simulated, monkeypatch):
    monkeypatch.setattr(Run, "_synchronize", lambda self, chain: None)
    checks = ["transfers", "late_errors", "cancellation"]
    assert list(failures(simulated, only=checks)) == checks


def test_a_backend_whose_copies_share_memory_fails(simulated, monkeypatch):
    monkeypatch.setattr(simulated, "to_host", lambda value: value.content.result())
    assert "wrong values" in failures(simulated, only=["copies"])["copies"]


def test_a_backend_whose_wait_does_nothing_fails(simulated, monkeypatch):
    monkeypatch.setattr(_simulated_device._Stream, "wait", lambda self, event: None)
    assert "unordered" in failures(simulated, only=["stream_order"])["stream_order"]


def test_cuda_fails_without_record_stream(little_work, monkeypatch):
    monkeypatch.setattr("fake_cuda._Tensor.record_stream", lambda self, stream: None)
    with simulated_gpus(1, max_delay=0.005) as gpus:
        with pytest.raises(AssertionError, match=r"lifetimes: .* freed while in use"):
            check_backend("cuda", only=["lifetimes"], violations=gpus.violations)
        gpus.violations.clear()


def test_it_says_which_kernels_are_missing(opcore_registry):
    device = SimulatedDevice()
    opcore_registry.add(device.hook, device.kernel("Add", np.add))
    with pytest.raises(AssertionError, match=r"need a kernel on 'sim' for MatMul$"):
        check_backend("sim")


def test_an_unknown_check_or_device_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'lifetimes'"):
        check_backend("cuda", only=["lifetime"])
    with pytest.raises(opcore.OpcoreError, match="abacus"):
        check_backend("abacus")
