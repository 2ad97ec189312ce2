"""A process that ends while kernels run on other threads."""

import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc")

BUSY = """
import threading, numpy as np, opcore
started = threading.Semaphore(0)
opcore.default_registry().add(opcore.op("Started", outputs=0)(lambda x: started.release()))
def job():
    ws, net = opcore.Workspace(), opcore.Net("n")
    ws.feed_blob("x", np.ones((1, 16, 100, 100), "float32"))
    ws.feed_blob("w", np.ones((16, 16, 3, 3), "float32"))
    net.Started(net.Conv(["x", "w"], "y", kernel=3), [])
    return ws.create_net(net)
job().run_async(10**9)
threading.Thread(target=job().run, args=[10**9], daemon=True).start()
for _ in range(10):
    started.acquire()
print("done", end="")
raise SystemExit(7)
"""
# C calls `puts` at exit, unless the clean-up of native libraries is skipped.
IDLE = """
import ctypes, opcore
libc = ctypes.CDLL(None)
libc.strdup.restype = ctypes.c_void_p
libc["__cxa_atexit"](libc.puts, ctypes.c_void_p(libc.strdup(b"cleaned up")), None)
net = opcore.Net("n")
net.ConstantFill([], "x", shape=[1])
opcore.Workspace().run(net, timeout=100)
"""


def ending(program):
    command = [sys.executable, "-c", program]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)
    return ended.returncode, ended.stdout, ended.stderr


def test_the_status_is_the_programs_own_while_torch_kernels_run():
    pytest.importorskip("torch")
    assert ending(BUSY) == (7, "done", "")


def test_idle_threads_do_not_cost_native_libraries_their_clean_up():
    assert ending(IDLE) == (0, "cleaned up\n", "")
