"""Thunks of asynchronous operators, which return at once and end an event later."""

import contextlib
import threading
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from opcore._errors import OperatorError
from opcore._fork import call_after_fork
from opcore.runtime.binding._state import RunState
from opcore.runtime.binding._thunks import Binding, Thunk
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._clock import clock, start_thread
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._pools import this_thread

if TYPE_CHECKING:
    import asyncio

# How long a cancelled coroutine has for its `finally` blocks before the run ends without it.
_CLEAN_UP_SECONDS = 0.5


class _LoopThread:
    """The one event loop on which all `async def` kernels run, started on first use."""

    def __init__(self) -> None:
        # Inherited loops are kept, since closing one would alter the selector of the parent.
        self._loops: list[asyncio.AbstractEventLoop] = []
        self._after_fork()
        call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        self._lock = threading.Lock()
        self._is_running = False
        # The loop holds tasks only weakly.
        self.tasks: set[asyncio.Task[None]] = set()

    def loop(self) -> "asyncio.AbstractEventLoop":
        import asyncio

        with self._lock:
            if not self._is_running:
                self._loops.append(asyncio.new_event_loop())
                start_thread("opcore-async", self._serve)
                self._is_running = True
            return self._loops[-1]

    def _serve(self) -> None:
        this_thread.runs_event_loop = True
        while True:
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                self._loops[-1].run_forever()


_loop_thread = _LoopThread()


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

    loop = _loop_thread.loop()
    task: asyncio.Task[None]

    async def guarded() -> None:
        try:
            work.succeed(await coroutine)
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            work.fail(error)

    def start() -> None:
        nonlocal task
        task = loop.create_task(guarded())
        _loop_thread.tasks.add(task)
        task.add_done_callback(clean_up)

    def clean_up(_: object) -> None:
        _loop_thread.tasks.discard(task)
        coroutine.close()  # In case it was cancelled before its first line.
        if not work.done:
            itself = OperatorError("the kernel's coroutine was cancelled, but not by the run")
            work.fail(token.echo() if token.cancelled else itself)

    def abort() -> None:
        loop.call_soon_threadsafe(lambda: task.cancel())
        timer = clock.call_later(_CLEAN_UP_SECONDS, lambda: work.fail(token.echo()))
        work.add_callback(lambda _: clock.cancel(timer))

    loop.call_soon_threadsafe(start)
    return abort
