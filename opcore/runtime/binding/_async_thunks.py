"""Thunks of asynchronous operators, which return at once and end an event later."""

from collections.abc import Callable, Coroutine
from typing import Any

from opcore._errors import OperatorError
from opcore.runtime.binding._state import RunState
from opcore.runtime.binding._thunks import Binding, Thunk
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._clock import clock
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._loops import call_soon, caller_loop, loop_thread

# How long a cancelled coroutine has for its `finally` blocks before the run ends without it.
_CLEAN_UP_SECONDS = 0.5


def bind_async(
    call: Callable[..., Any], is_coroutine: bool, binding: Binding, state: RunState
) -> Thunk:
    def thunk() -> Event:
        # The kernel ends `work`. The scheduler hears of `stored`, once the outputs are in place.
        token, work, stored = state.token, Event(), Event()
        if is_coroutine:
            abort = _start_coroutine(call(*binding.read()), work, token)
        else:
            call(*binding.read(), event=work)

            def abort() -> None:
                work.fail(token.echo())

        work.record()
        stored.record()
        subscription = token.on_cancel(abort)

        def store(_: Event) -> None:
            subscription.close()
            try:
                if work.exception is not None:
                    raise work.exception
                binding.write(binding.as_list(work.result))
            except BaseException as error:
                stored.fail(error)
            else:
                stored.succeed()

        work.add_callback(store)
        return stored

    return thunk


def _start_coroutine(
    coroutine: Coroutine[Any, Any, Any], work: Event, token: Cancellation
) -> Callable[[], None]:
    """Returns the function that cancels it."""
    import asyncio

    loop = caller_loop.get() or loop_thread.loop()
    task: asyncio.Task[None]

    async def guarded() -> None:
        # A net that the kernel runs without awaiting blocks this loop, and so cannot use it.
        caller_loop.set(None)
        try:
            work.succeed(await coroutine)
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            work.fail(error)

    def start() -> None:
        nonlocal task
        task = loop.create_task(guarded())
        loop_thread.tasks.add(task)
        task.add_done_callback(clean_up)

    def clean_up(_: object) -> None:
        loop_thread.tasks.discard(task)
        coroutine.close()  # In case it was cancelled before its first line.
        if not work.done:
            itself = OperatorError("the kernel's coroutine was cancelled, but not by the run")
            work.fail(token.echo() if token.cancelled else itself)

    def abort() -> None:
        timer = clock.call_later(_CLEAN_UP_SECONDS, lambda: work.fail(token.echo()))
        work.add_callback(lambda _: clock.cancel(timer))
        call_soon(loop, lambda: task.cancel())

    if not call_soon(loop, start):
        coroutine.close()
        work.fail(OperatorError("the event loop of the caller is closed"))
    return abort
