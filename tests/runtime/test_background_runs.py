"""A pending `run_async` holds no thread."""

import asyncio
import threading

import numpy as np
import pytest

import opcore
from harness import NET_TYPES, PATIENCE, increment, net_of, workspace_with
from serving_tools import Gate, until

pytestmark = pytest.mark.timeout(3 * PATIENCE)
NET = net_of("Inc x -> a", "Gate a -> b", "Inc b -> x")


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_runs_of_many_nets_wait_on_no_thread(net_type):
    gate, threads = Gate(), threading.active_count()
    workspaces = [workspace_with(gate.kernel, increment) for _ in range(60)]
    handles = []
    for count, workspace in enumerate(workspaces, 1):
        handles.append(workspace.run_async(NET, type=net_type))
        asyncio.run(until(lambda count=count: gate.entered == count))
    assert threading.active_count() - threads < 20
    gate.open()
    assert all(handle.wait(PATIENCE) for handle in handles)
    assert {each.fetch_blob("x")[0] for each in workspaces} == {3}


def test_runs_of_one_net_wait_for_their_turns_on_no_thread_and_can_give_up():
    gate, threads = Gate(), threading.active_count()
    workspace = workspace_with(gate.kernel, increment, x=np.zeros(1))
    net = workspace.create_net(NET)
    handles = [net.run_async(3) for _ in range(100)]
    asyncio.run(until(lambda: gate.entered))
    assert threading.active_count() - threads < 10
    handles.pop(50).cancel()
    with pytest.raises(opcore.RunTimeoutError):
        net.run_async(timeout=0.01).wait(PATIENCE)
    with pytest.raises(opcore.RunTimeoutError):
        net.run(timeout=0.01)
    assert gate.entered == 1
    gate.open()
    net.run()
    assert all(handle.wait(PATIENCE) for handle in handles)
    assert workspace.fetch_blob("x").tolist() == [2 * (99 * 3 + 1)]
