"""Forking, exiting and leaking, each in an interpreter of its own."""

from pathlib import Path

import pytest

from harness import run_python

PRELUDE = """
import asyncio, gc, os, sys, threading, time
import opcore
from harness import increment, net_of, workspace_with

barrier, blocked = threading.Barrier(2, timeout=20), threading.Event()

@opcore.op("Later")
async def later(x):
    await asyncio.sleep(0)

@opcore.op("Block")
def block(ctx):
    if os.getpid() == parent:
        blocked.set()
        ctx.cancellation.sleep(1000)

parent = os.getpid()
meet = opcore.op("Meet")(lambda: barrier.wait())
ws = workspace_with(increment, later, block, meet, opcore.op("Any")(lambda x: x))
"""


def run(script):
    return run_python(PRELUDE + script, cwd=Path(__file__).parent.parent)


@pytest.mark.parametrize("net_type", ["dag", "async_scheduling"])
def test_a_forked_child_runs_nets_that_the_parent_used_or_is_using(net_type):
    script = f"""
net = net_of("Meet -> a", "Meet -> b", "Later x -> c", num_workers=2)
used = ws.create_net(net, type={net_type!r})
used.run(timeout=60)
busy = ws.create_net(net_of("Block", name="busy"))
busy.run_async()
blocked.wait()
if os.fork() == 0:
    used.run(timeout=20)
    busy.run_async(timeout=20).wait()
    os._exit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]), used.run())
"""
    assert run(script) == "7 True"


def test_the_interpreter_exits_with_live_nets_and_blocked_threads():
    script = """
ws.run(net_of("Meet -> a", "Meet -> b", "Later x -> c", type="dag", num_workers=2), timeout=1000)
net = ws.create_net(net_of("Block", "Block", type="async_scheduling"))
threading.Thread(target=net.run, daemon=True).start()
ws.run_async(net_of("Block"))
blocked.wait()
print("done")
"""
    assert run(script) == "done"


def test_ten_thousand_nets_leak_no_threads_and_no_memory():
    script = """
def cycle(count):
    for index in range(count):
        kind = ["dag", "async_scheduling", "async_polling", "simple"][index % 4]
        last = "Any x -> c" if index % 50 else "Later x -> c"
        net = net_of("Any x -> a", "Any x -> b", last, type=kind, num_workers=2)
        opcore.Workspace(ws).run(net, timeout=1000)
    deadline = time.monotonic() + 20
    while threading.active_count() > 3 and time.monotonic() < deadline:
        time.sleep(0.01)
    gc.collect()
    # A free-threaded build frees the blocks of ended threads late, so there objects are counted.
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    return sys.getallocatedblocks() if has_gil else len(gc.get_objects())

before = cycle(200)
print(cycle(10_000) - before, threading.active_count())
"""
    blocks, threads = map(int, run(script).split())
    assert blocks < 2000
    assert threads <= 3
