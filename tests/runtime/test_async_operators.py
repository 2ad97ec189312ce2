import asyncio
import threading

import numpy as np
import pytest

import opcore
from harness import NET_TYPES, PATIENCE, THREADED, increment, net_of, workspace_with
from opcore.runtime.executor import _ready_queue

pytestmark = pytest.mark.timeout(3 * PATIENCE)


@opcore.op("Later")
async def later(x):
    await asyncio.sleep(0)
    return x * 2


@opcore.op("Soon")
def soon(x, *, event):
    threading.Thread(target=event.succeed, args=[x * 2]).start()


@opcore.op("Now")
def now(x, *, event):
    event.succeed(x * 2)
    event.fail("too late to matter")


@pytest.mark.parametrize("net_type", NET_TYPES)
@pytest.mark.parametrize("kernel", [later, soon, now])
def test_an_async_operator_ends_its_chain_and_its_result_is_waited_for(net_type, kernel):
    ws = workspace_with(increment, kernel)
    net = ws.create_net(net_of("Inc x -> a", f"{kernel.name} a -> b", "Inc b -> c", type=net_type))
    net.run()
    assert (net.chains, ws.fetch_blob("c")[0]) == ([[0, 1], [2]], 5)


@pytest.mark.parametrize("net_type", THREADED)
def test_waiting_operators_hold_no_worker(net_type, monkeypatch):
    monkeypatch.setattr(_ready_queue, "_STALL_SECONDS", 10 * PATIENCE)
    barrier = asyncio.Barrier(1000)

    async def meet():
        return await barrier.wait()

    ws = workspace_with(opcore.op("Meet")(meet))
    ws.run(net_of(*[f"Meet -> y{i}" for i in range(1000)], type=net_type, num_workers=2))
    assert {int(ws.fetch_blob(f"y{i}")) for i in range(1000)} == set(range(1000))


@pytest.mark.parametrize("net_type", THREADED)
@pytest.mark.parametrize("culprit", ["Fail", "FailLater"])
def test_a_failure_cancels_every_pending_operator(net_type, culprit):
    started, cleaned, events = threading.Semaphore(0), [], []

    async def forever():
        try:
            started.release()
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            cleaned.append("coroutine")

    def never(*, event, ctx):
        ctx.cancellation.on_cancel(lambda: cleaned.append("callback"))
        events.append(event)
        started.release()

    def fail():
        assert all(started.acquire(timeout=PATIENCE) for _ in range(2))
        raise KeyError("real")

    async def fail_later():
        await asyncio.to_thread(fail)

    kernels = {"Forever": forever, "Never": never, "Fail": fail, "FailLater": fail_later}
    ws = workspace_with(*(opcore.op(name)(kernel) for name, kernel in kernels.items()))
    with pytest.raises(KeyError, match="real") as caught:
        ws.run(net_of("Forever -> a", "Never -> b", culprit, type=net_type, num_workers=3))
    assert caught.value.__notes__ == [f"in net 'demo', operator 2, {culprit}"]
    assert sorted(cleaned) == ["callback", "coroutine"]
    assert not events[0].succeed(np.ones(1))
    assert ws.blobs["b"].is_empty


def test_a_coroutine_that_refuses_to_end_cannot_hang_the_run():
    started, released = threading.Event(), threading.Event()

    async def stubborn():
        try:
            started.set()
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            await asyncio.to_thread(released.wait)

    handle = workspace_with(opcore.op("Stubborn")(stubborn)).run_async(net_of("Stubborn -> y"))
    assert started.wait(PATIENCE)
    handle.cancel()
    with pytest.raises(opcore.RunCancelledError):
        handle.wait()
    released.set()


@pytest.mark.parametrize(
    ("raised", "expected"),
    [(SystemExit, SystemExit), (asyncio.CancelledError, opcore.OperatorError)],
)
def test_no_exception_harms_the_event_loop(raised, expected):
    async def odd():
        raise raised

    ws = workspace_with(opcore.op("Odd")(odd), later)
    with pytest.raises(expected):
        ws.run(net_of("Odd"))
    assert ws.run(net_of("Later x -> y"))


def test_an_async_result_is_not_shared_with_its_input():
    async def same(x):
        return x

    ws = workspace_with(opcore.op("Same")(same))
    ws.run(net_of("Same x -> y"))
    assert not np.shares_memory(ws.blobs["x"].value, ws.blobs["y"].value)


def test_a_coroutine_awaits_an_inner_net_instead_of_blocking_on_it():
    async def nest(ctx, *, blocking: bool = False):
        inner = ctx.create_net(net_of("Later x -> y"))
        return inner.run() if blocking else await inner.run_async()

    ws = workspace_with(opcore.op("Nest")(nest), later)
    assert ws.run(net_of("Nest -> done"))
    with pytest.raises(opcore.NetError, match="would block their event loop"):
        ws.run(opcore.CreateOperator("Nest", [], "done", blocking=True))


def test_a_thousand_pending_callbacks_end_with_the_run():
    def never(*, event):
        pass

    ws = workspace_with(opcore.op("Never")(never), opcore.op("Raise")(lambda: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        ws.run(net_of(*["Never"] * 1000, "Raise", type="dag", num_workers=1))
