"""The backend on real queues, and `check_backend` against faults that are put into it."""

import os
import threading
import weakref

import numpy as np
import pytest

import opcore
from harness import run_python
from opcore.runtime.executor._scheduler import Run
from opcore.testing import check_backend

RUN_RELU = """
import os, sys, opcore
def rectify():
    net = opcore.Net()
    net.Relu("x", "y")
    import numpy as np
    return opcore.load(net, device="opencl")(x=np.float32([-1, 2]))["y"].tolist()
"""


@pytest.fixture
def device():
    from opcore_opencl import device

    yield device
    opcore.default_registry().get("device", "opencl").drain()


def test_it_passes_check_backend():
    assert "stream_order" in check_backend("opencl")


def test_it_passes_check_backend_on_two_devices(device):
    if not any("PoCL" in platform.version for platform in device.cl.get_platforms()):
        pytest.skip("only PoCL makes devices on request")
    script = """
        import opcore.testing
        print(opcore.default_registry().get("device", "opencl").device_count())
        opcore.testing.check_backend("opencl", only=["stream_order", "transfers"])
    """
    two = {"POCL_DEVICES": "pthread pthread", "PYOPENCL_CTX": "portable:0,1"}
    assert run_python(script, env=os.environ | two) == "2"


def assert_fails(check, message):
    """On a busy machine the host can be too late for a race, so the check gets several tries."""

    def repeat():
        for seed in range(5):
            check_backend("opencl", only=[check], seed=seed)

    with pytest.raises(AssertionError, match=f"{check}: .*{message}"):
        repeat()


def test_a_wait_that_does_nothing_is_caught(device, monkeypatch):
    monkeypatch.setattr(device.Stream, "wait", lambda self, event: None)
    assert_fails("stream_order", "wrong values")


def test_a_scheduler_that_forgets_to_wait_is_caught(monkeypatch):
    launch = Run._launch_on_stream

    def launch_at_once(self, chain, *others):
        chain.launched_parents = []
        launch(self, chain, *others)

    monkeypatch.setattr(Run, "_launch_on_stream", launch_at_once)
    assert_fails("stream_order", "wrong values")


def test_a_copy_to_the_host_that_does_not_wait_is_caught(device, monkeypatch):
    copies, enqueue_copy = [], device.cl.enqueue_copy

    def start_copy(queue, *arguments):
        later = device.cl.UserEvent(queue.context)
        threading.Timer(0.2, later.set_status, [0]).start()
        # pyopencl waits for a copy when its event is dropped.
        copies.append(enqueue_copy(queue, *arguments, is_blocking=False, wait_for=[later]))
        return copies[-1]

    monkeypatch.setattr(device.cl, "enqueue_copy", start_copy)
    with pytest.raises(AssertionError, match=r"copies: .*wrong values"):
        check_backend("opencl", only=["copies"])


def test_memory_that_is_used_again_too_early_is_caught(device, monkeypatch):
    spare, allocate = {}, device.OpenCL.empty

    def from_a_pool(self, shape):
        pool = spare.setdefault(shape, [])
        buffer = pool.pop() if pool else allocate(self, shape).buffer
        tensor = device.Tensor(buffer, shape, np.dtype("float32"))
        weakref.finalize(tensor, pool.append, buffer)
        return tensor

    monkeypatch.setattr(device.OpenCL, "empty", from_a_pool)
    assert_fails("lifetimes", "wrong values")


def test_strided_arrays_and_strings_can_be_fed():
    ws = opcore.Workspace()
    for value in (
        np.arange(12).reshape(3, 4).T[::2],
        np.arange(9.0)[::3],
        np.array([b"a"], object),
    ):
        ws.feed_blob("x", value, opcore.DeviceOption("opencl"))
        np.testing.assert_array_equal(ws.fetch_blob("x"), value, strict=True)


def test_pyopencl_is_imported_only_by_a_net_on_the_device_and_a_forked_child_gets_an_error():
    script = """
net = opcore.Net()
net.Relu("x", "y")
opcore.load(net)(x=[1.0])
print("pyopencl" in sys.modules, rectify(), "torch" in sys.modules, flush=True)
if not os.fork():
    try:
        rectify()
    except opcore.NetError as error:
        print(error)
    sys.exit()
print(os.wait()[1], rectify())
"""
    first, *child, last = run_python(RUN_RELU + script).splitlines()
    assert first == "False [0.0, 2.0] False"
    assert "in use before this process was forked" in child[0]
    assert last == "0 [0.0, 2.0]"


def test_the_process_can_exit_while_work_is_queued():
    script = """
        import numpy as np
        from opcore_opencl import device, kernels
        backend = device.opcore_devices()["opencl"]
        x, stream = backend.to_device(np.ones((256, 256), "float32"), 0), backend.stream(0, 0)
        for _ in range(10):
            kernels.matmul.function.on_device(stream, x, x)
        print("queued")
    """
    assert run_python(script) == "queued"


def test_a_device_that_is_not_there_gets_a_clear_error():
    script = "try: rectify()\nexcept opcore.NetError as error: print(error)"
    printed = run_python(RUN_RELU + script, env=os.environ | {"PYOPENCL_CTX": "no such platform"})
    assert "there is no OpenCL device: input did not match any platform" in printed
