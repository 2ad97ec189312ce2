import asyncio
import contextlib
import gc
import logging
import queue
import signal
import threading
import traceback
from logging.handlers import QueueHandler

import pytest

import opcore
from harness import NET_TYPES, PATIENCE, THREADED, increment, net_of, operator, workspace_with
from opcore.runtime.concurrency import _supervision

pytestmark = pytest.mark.timeout(3 * PATIENCE)


class Mine(Exception):
    pass


class Scene:
    """Operators that block, fail and interrupt, in an order that events fix."""

    def __init__(self):
        self.blocked, self.released, self.ended = (threading.Event() for _ in range(3))
        kernels = [self.block, self.ignore, self.fail, self.interrupt]
        self.ws = workspace_with(increment, *(opcore.op(k.__name__.title())(k) for k in kernels))

    def block(self, *inputs, ctx):
        self.blocked.set()
        try:
            if not self.released.is_set():
                ctx.cancellation.sleep(10 * PATIENCE)
        finally:
            self.ended.set()

    def ignore(self):
        self.blocked.set()
        self.released.wait(10 * PATIENCE)
        self.ended.set()

    def fail(self, *inputs):
        assert self.blocked.wait(PATIENCE)
        if not self.released.is_set():
            raise Mine("planted", 7)

    def interrupt(self):
        assert self.blocked.wait(PATIENCE)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def assert_usable(self, net):
        self.released.set()
        assert net.run()


@pytest.fixture
def scene():
    made = Scene()
    yield made
    made.released.set()


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_an_error_keeps_its_class_and_traceback_and_stops_the_run(scene, net_type):
    scene.blocked.set()
    net = scene.ws.create_net(
        net_of("Inc x -> a", "Fail a -> b", "Inc a -> c", "Inc x -> b", "Inc b -> d"), type=net_type
    )
    with pytest.raises(Mine) as caught:
        net.run(allow_fail=True)
    assert caught.value.args == ("planted", 7)
    assert caught.value.__notes__ == ["in net 'demo', operator 1, Fail; inputs 'a' float32[3]"]
    assert traceback.extract_tb(caught.tb)[-1].name == "fail"
    assert scene.ws.blobs["d"].is_empty
    scene.assert_usable(net)


@pytest.mark.parametrize("net_type", THREADED)
@pytest.mark.parametrize("operators", [("Block", "Fail"), ("Fail", "Block")])
def test_a_failure_wakes_a_blocked_branch_and_waits_for_it(scene, net_type, operators):
    net = scene.ws.create_net(net_of(*operators, type=net_type, num_workers=2))
    with pytest.raises(Mine):
        net.run()
    assert scene.ended.is_set()
    scene.assert_usable(net)


def test_a_second_error_is_noted_on_the_first(scene):
    @opcore.op("Sulk")
    def sulk(ctx):
        try:
            scene.block(ctx=ctx)
        except opcore.RunCancelledError:
            raise KeyError("second") from None

    scene.ws.registry.add(sulk)
    with pytest.raises(Mine) as caught:
        scene.ws.run(net_of("Sulk", "Fail", type="dag", num_workers=2))
    assert "the run also met KeyError: 'second'" in caught.value.__notes__


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_allow_fail_covers_expected_failures(net_type):
    def decline():
        raise opcore.OperatorFailedError("closed")

    ws, net = (
        workspace_with(opcore.op("Decline")(decline)),
        net_of("Decline", "Decline", type=net_type),
    )
    assert ws.run(net, allow_fail=True) is False
    with pytest.raises(opcore.OperatorFailedError, match=r"closed \(net 'demo'"):
        ws.run(net)


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_a_timeout_ends_a_blocked_run(scene, net_type):
    net = scene.ws.create_net(net_of("Block", "Block", type=net_type))
    with pytest.raises(opcore.RunTimeoutError, match=r"'demo' did not finish within 0\.02 s"):
        net.run(timeout=0.02)
    scene.assert_usable(net)


@pytest.mark.parametrize("net_type", ["simple", "async_scheduling"])
def test_a_timeout_ends_endless_iterations(scene, net_type):
    with pytest.raises(TimeoutError):
        scene.ws.create_net(net_of("Inc x -> a", "Inc x -> b", type=net_type)).run(
            10**12, timeout=0.02
        )


@pytest.mark.parametrize("net_type", NET_TYPES)
@pytest.mark.parametrize("how", ["handle", "net", "reset"])
def test_a_background_run_can_be_stopped(scene, net_type, how):
    net = scene.ws.create_net(net_of("Block", "Block", type=net_type))
    handle = net.run_async()
    assert scene.blocked.wait(PATIENCE)
    with pytest.raises(TimeoutError, match="still going"):
        handle.wait(0)
    {"handle": handle.cancel, "net": net.cancel, "reset": scene.ws.reset}[how]()
    with pytest.raises(opcore.RunCancelledError, match="reset" if how == "reset" else "cancelled"):
        handle.wait()
    assert (handle.is_done(), handle.is_succeeded()) == (True, False)
    scene.assert_usable(
        scene.ws.create_net(net_of("Block"), overwrite=True) if how == "reset" else net
    )


def test_a_run_that_waits_for_its_turn_can_time_out(scene):
    net = scene.ws.create_net(net_of("Ignore"))
    first = net.run_async()
    assert scene.blocked.wait(PATIENCE)
    with pytest.raises(opcore.RunTimeoutError):
        net.run(timeout=0.01)
    scene.released.set()
    assert first.wait()


def test_a_handle_can_be_awaited_and_is_cancelled_with_its_task(scene):
    async def main():
        assert await scene.ws.run_async(net_of("Inc x -> y"))
        task = asyncio.ensure_future(scene.ws.run_async(net_of("Block")))
        await asyncio.sleep(0)  # The task must start, and `to_thread` does not always yield.
        await asyncio.to_thread(scene.blocked.wait, PATIENCE)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled(), scene.ended.is_set()

    assert asyncio.run(main()) == (True, True)


def test_a_net_run_by_an_operator_is_cancelled_with_the_outer_one(scene):
    scene.ws.registry.add(opcore.op("Nest")(lambda ctx: ctx.workspace.run(net_of("Block"))))
    with pytest.raises(Mine):
        scene.ws.run(net_of("Fail", "Nest -> y", type="dag", num_workers=2))
    assert scene.ended.is_set()


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_ctrl_c_ends_a_blocked_run(scene, net_type):
    net = scene.ws.create_net(net_of("Block", "Block", type=net_type))
    threading.Thread(target=scene.interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        net.run()
    scene.assert_usable(net)


@pytest.mark.parametrize("net_type", ["simple", "async_scheduling", "async_polling"])
def test_ctrl_c_at_any_moment_leaves_the_net_usable(net_type):
    ws = workspace_with(opcore.op("Add")(lambda x: x + 1))
    net = ws.create_net(net_of(*[f"Add x -> y{i}" for i in range(6)], "Add y5 -> z"), type=net_type)

    # Python drops an interrupt that lands in the clean-up of a freed thread, such as a timer.
    gc.collect()
    interrupt = signal.pthread_kill, [threading.get_ident(), signal.SIGINT]
    timers = [threading.Timer(0.005 + attempt * 1e-4, *interrupt) for attempt in range(40)]

    def run_until_interrupted(timer):
        timer.start()
        while True:
            net.run()

    for attempt, timer in enumerate(timers):
        with pytest.raises(KeyboardInterrupt):
            run_until_interrupted(timer)
        ws.feed_blob("x", attempt)
        net.run_async(timeout=PATIENCE).wait()
        assert ws.fetch_blob("z") == attempt + 2


def test_ctrl_c_gets_out_past_a_kernel_that_ignores_the_token(scene):
    net = scene.ws.create_net(net_of("Ignore", type="async_polling"))
    threading.Thread(target=scene.interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        net.run()
    assert not scene.ended.is_set()
    with pytest.raises(opcore.RunTimeoutError):
        net.run(timeout=0.01)
    scene.assert_usable(net)


@pytest.mark.parametrize("net_type", ["simple", "async_polling"])
def test_a_stopping_run_logs_the_operator_that_it_waits_for(scene, net_type, monkeypatch):
    monkeypatch.setattr(_supervision, "_PATIENCE_SECONDS", 0.01)
    logged = queue.SimpleQueue()
    monkeypatch.setattr(logging.getLogger("opcore"), "handlers", [QueueHandler(logged)])
    handle = scene.ws.run_async(
        net_of("Inc x -> y", operator("Ignore", control_input="y"), type=net_type)
    )
    assert scene.blocked.wait(PATIENCE)
    handle.cancel()
    message = logged.get(timeout=PATIENCE).getMessage()
    scene.released.set()
    with pytest.raises(opcore.RunCancelledError):
        handle.wait()
    assert "ignores cancellation: net 'demo', operator 1, Ignore" in message


def test_allow_fail_does_not_hide_a_real_error_that_follows(scene):
    def decline():
        assert scene.blocked.wait(PATIENCE)
        raise opcore.OperatorFailedError("closed")

    def sulk(ctx):
        with contextlib.suppress(opcore.RunCancelledError):
            scene.block(ctx=ctx)
        raise Mine

    scene.ws.registry.add(opcore.op("Decline")(decline), opcore.op("Sulk")(sulk))
    with pytest.raises(Mine):
        scene.ws.run(net_of("Sulk", "Decline", type="dag", num_workers=2), allow_fail=True)


def test_an_exception_that_takes_no_note_keeps_its_class():
    class Frozen(Exception):
        __notes__ = property(lambda _: ())

    def fail():
        raise Frozen

    with pytest.raises(Frozen):
        workspace_with(opcore.op("Raise")(fail)).run(net_of("Raise"))
