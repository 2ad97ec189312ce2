import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import opcore

CPU = opcore.Device()


@pytest.fixture
def arrays():
    return opcore.default_registry().get("array type", "torch")


def run_kernel(function, outputs=1):
    """The blobs' own arrays, not copies: the input, then the outputs."""
    registry = opcore.Registry()
    registry.add(opcore.op("Probe", arrays="torch", outputs=outputs)(function))
    workspace, names = opcore.Workspace(registry=registry), [f"y{i}" for i in range(outputs)]
    workspace.feed_blob("x", np.arange(6, dtype=np.float32).reshape(2, 3))
    workspace.run(opcore.CreateOperator("Probe", ["x"], names))
    return [workspace.blobs[name].value for name in ["x", *names]]


def test_a_kernel_sees_the_memory_of_the_blob(arrays):
    x = np.ones(3)
    assert arrays.wrap(x, CPU).data_ptr() == x.ctypes.data


@pytest.mark.parametrize("value", [np.array([b"text"], object), {"a": 1}])
def test_strings_and_other_objects_reach_the_kernel_as_they_are(arrays, value):
    assert arrays.wrap(value, CPU) is value


@pytest.mark.parametrize("make", [lambda x: x + 1, lambda x: (x + 1).view(3, 2).T.T])
def test_a_fresh_result_is_not_copied(make):
    addresses = []

    def kernel(x):
        y = make(x)
        addresses.append(y.data_ptr())
        return y

    assert [run_kernel(kernel)[1].ctypes.data] == addresses


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x.view(6), torch.detach, torch.t])
def test_a_view_of_an_input_is_copied(view):
    x, y = run_kernel(lambda x: view(x))
    assert not np.shares_memory(x, y)
    assert y.flags.carray
    np.testing.assert_array_equal(y, view(torch.from_numpy(x)))


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x.view(6), torch.detach])
@pytest.mark.parametrize("make", [torch.clone, torch.nn.Parameter])
def test_what_the_kernel_keeps_is_copied(view, make):
    kept = make(torch.ones(2, 3))
    run_kernel(lambda x: view(kept))[1].fill(7)
    assert kept.sum() == 6


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[1], torch.detach, lambda x: x.numpy()])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_kept_input_shows_in_the_counts_that_the_core_reads(arrays, view, dtype):
    def counts():
        return sys.getrefcount(x), sys.getrefcount(x.base)

    x = np.ones(6, getattr(pytest.importorskip("ml_dtypes"), dtype, dtype)).reshape(2, 3)
    before = counts()
    kept = view(arrays.wrap(x, CPU).view(torch.uint8))
    assert counts() != before
    del kept
    assert counts() == before


def test_a_result_is_copied_if_the_kernel_keeps_its_storage():
    kept = []

    def kernel(x):
        y = x + 1
        kept.append(y.untyped_storage())
        return y

    assert run_kernel(kernel)[1].ctypes.data != kept[0].data_ptr()


@pytest.mark.parametrize("view", [lambda x: x.view(6), torch.detach, lambda x: x.numpy()])
def test_a_result_is_copied_if_the_kernel_keeps_a_view_of_it(view):
    kept = []

    def kernel(x):
        y = torch.ones(2, 3)
        kept.append(view(y))
        return y

    run_kernel(kernel)[1].fill(7)
    assert kept[0].sum() == 6


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x.view(6), torch.detach])
def test_outputs_do_not_share_memory(view):
    def kernel(x):
        y = x + 1
        return view(y), y

    assert not np.shares_memory(*run_kernel(kernel, 2)[1:])


def test_a_type_that_numpy_lacks_is_named():
    with pytest.raises(opcore.OperatorError, match="bits8"):
        run_kernel(lambda x: x.view(torch.bits8))


ADDED = ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]


@pytest.mark.parametrize("name", [*ADDED, "float8_e8m0fnu", "uint32", "uint64"])
@pytest.mark.parametrize("values", [4, [], [[1, 2, 8]]])
def test_the_rarer_dtypes_cross_both_ways_without_a_copy(arrays, name, values):
    x = np.array(values, getattr(pytest.importorskip("ml_dtypes"), name, name))
    tensor = arrays.wrap(x, CPU)
    assert (tensor.dtype, tensor.double().tolist()) == (getattr(torch, name), values)
    assert arrays.is_view(tensor, x)
    result = tensor.clone()
    y = arrays.unwrap(result, CPU, False)
    assert (y.dtype, y.tolist(), y.flags.carray) == (x.dtype, values, True)
    if x.size:
        assert (tensor.data_ptr(), result.data_ptr()) == (x.ctypes.data, y.ctypes.data)


def test_a_dtype_that_torch_lacks_reaches_the_kernel_as_it_is(arrays):
    x = np.ones(2, pytest.importorskip("ml_dtypes").float4_e2m1fn)
    assert arrays.wrap(x, CPU) is x


def test_without_ml_dtypes_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(opcore.OperatorError, match=r"(?s)bfloat16.*pip install .ml_dtypes"):
        run_kernel(lambda x: x.bfloat16())


def test_a_change_of_thread_count_reaches_threads_that_have_already_run_kernels():
    def count():
        return int(run_kernel(lambda x: torch.tensor(torch.get_num_threads()))[1])

    before = count()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(count).result() == before
        torch.set_num_threads(before + 1)
        try:
            assert (count(), pool.submit(count).result()) == (before + 1, before + 1)
        finally:
            torch.set_num_threads(before)


FRESH_PROCESS = """
import ctypes, os, signal, threading
import numpy as np, torch
from opcore.testing import run_op

torch.set_num_threads(3)
rng = np.random.default_rng(0)
shapes = (4, 32, 30, 30), (32, 32, 3, 3), (4, 32, 28, 28)
inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
def bits():
    return run_op("ConvGradient", inputs, {"kernel": 3}, outputs=3)[0].tobytes()

expected, elsewhere = bits(), []
thread = threading.Thread(target=lambda: elsewhere.append(bits()))
thread.start()
thread.join()
print("thread", elsewhere == [expected])
if os.fork() == 0:
    signal.alarm(30)
    os._exit(bits() != expected)
print("child", os.wait()[1] == 0)
print("parent", bits() == expected)
"""


def run_python(script, **environment):
    command, env = [sys.executable, "-c", script], os.environ | environment
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=100, check=True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_another_thread_and_a_forked_child_convolve_to_the_same_bits():
    printed = run_python(FRESH_PROCESS).stdout.splitlines()
    assert printed == ["thread True", "child True", "parent True"]


COUNT_MAPPED_BLOCKS = """
import ctypes, os
from opcore_torch import _process

libc = ctypes.CDLL(None)
class Statistics(ctypes.Structure):
    _fields_ = [("fields", ctypes.c_int * 10)]
libc.mallinfo.restype = Statistics
for os.environ["OPCORE_KEEP_MALLOC"] in "1", "0":
    libc.mallopt(-3, 1 << 20)
    _process.keep_freed_memory()
    before = libc.mallinfo().fields[3]
    libc.malloc(30 << 20)
    print(libc.mallinfo().fields[3] - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_large_blocks_come_from_the_heap_unless_the_user_opts_out():
    assert run_python(COUNT_MAPPED_BLOCKS).stdout.split() == ["1", "0"]
