"""The caller's side of a queued call: a thread or a task waits for it, and may give it up."""

import contextlib
import threading
from functools import partial
from typing import Any

from opcore._errors import NetError
from opcore.models.serving._calls import Call
from opcore.models.serving._dispatcher import Dispatcher
from opcore.runtime.concurrency._cancellation import SIGNAL_CHECK_SECONDS
from opcore.runtime.concurrency._loops import running_loop
from opcore.runtime.concurrency._pools import this_thread
from opcore.runtime.concurrency._supervision import detached_context, enclosing_runs, timeout_error

# How long a caller that gives up waits for its run's kernels to clean up after themselves.
_GRACE_SECONDS = 0.05


def wait_on_thread(dispatcher: Dispatcher, call: Call) -> dict[str, Any]:
    frames = dispatcher.frames
    if dispatcher.needs(running_loop()) or (frames.has_async and this_thread.runs_event_loop):
        raise NetError(
            f"a call of {frames.label} would block the event loop that its operators need",
            hint="Use `await model.call_async(...)` there.",
        )
    # Not a queue, which in Python 3.11 may never wake from a very short timeout.
    (notice := threading.Lock()).acquire()
    call.context, call.notify = detached_context(), partial(_release, notice)
    outer = [token for _, token in enclosing_runs()[-1:]]
    subscriptions = [token.on_cancel(call.notify) for token in outer]
    try:
        dispatcher.enqueue(call)
        dispatcher.wake()
        while call.outcome is None:
            for token in outer:
                token.raise_if_cancelled()
            if call.seconds_left <= 0:
                raise timeout_error(frames.label, call.timeout or 0)
            notice.acquire(timeout=min(max(call.seconds_left, 0), SIGNAL_CHECK_SECONDS))
    except BaseException as error:
        if dispatcher.abandon(call, error):
            notice.acquire(timeout=_GRACE_SECONDS)
        raise
    finally:
        for subscription in subscriptions:
            subscription.close()
    return _result(call)


async def wait_on_loop(dispatcher: Dispatcher, call: Call) -> dict[str, Any]:
    import asyncio  # It is there by now, and a program without tasks is spared it.

    ended, loop = asyncio.Event(), asyncio.get_running_loop()
    call.context, call.loop, call.notify = detached_context(), loop, ended.set
    if call.key is not None and dispatcher.frames.has_async:
        call.key = call.key, loop
    timer = None if call.timeout is None else loop.call_later(call.seconds_left, ended.set)
    try:
        dispatcher.enqueue(call)
        if call.key is not None:
            # Tasks that are ready now may have calls for the same batch.
            await asyncio.sleep(0)
        dispatcher.wake()
        await ended.wait()
        if call.outcome is None:
            raise timeout_error(dispatcher.frames.label, call.timeout or 0)
    except BaseException as error:
        is_stopping = dispatcher.abandon(call, error)
        # A coroutine that is being closed may not wait.
        if is_stopping and not isinstance(error, GeneratorExit):
            ended.clear()
            loop.call_later(_GRACE_SECONDS, ended.set)
            await ended.wait()
        raise
    finally:
        if timer:
            timer.cancel()
    return _result(call)


def _release(notice: threading.Lock) -> None:
    with contextlib.suppress(RuntimeError):  # An earlier notice has not been taken yet.
        notice.release()


def _result(call: Call) -> dict[str, Any]:
    outcome, call.outcome = call.outcome, {}
    if isinstance(outcome, BaseException):
        try:
            raise outcome
        finally:
            del outcome  # Its traceback holds this frame.
    assert outcome is not None
    return outcome
