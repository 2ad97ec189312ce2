"""The event loops on which `async def` kernels run."""

import contextlib
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

from opcore._fork import call_after_fork
from opcore.runtime.concurrency._clock import start_thread
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._pools import this_thread

if TYPE_CHECKING:
    import asyncio

# Set for a run that a task awaits, whose kernels may then use that task's connections.
caller_loop: "ContextVar[asyncio.AbstractEventLoop | None]" = ContextVar("loop", default=None)


class _LoopThread:
    """opcore's own loop, for the runs that have no caller's. It is started on first use."""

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


loop_thread = _LoopThread()


def running_loop() -> "asyncio.AbstractEventLoop | None":
    """This thread's. A program that has not imported asyncio has none, and is spared that."""
    with contextlib.suppress(KeyError, RuntimeError):
        loop: asyncio.AbstractEventLoop = sys.modules["asyncio"].get_running_loop()
        return loop
    return None


def call_soon(loop: "asyncio.AbstractEventLoop", action: Callable[[], object]) -> bool:
    """From any thread. False if the loop is closed."""
    try:
        loop.call_soon_threadsafe(action)
    except RuntimeError:
        return False
    return True


async def wait_for_event(event: Event) -> None:
    import asyncio

    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    event.add_callback(lambda _: call_soon(loop, ended.set))
    await ended.wait()
