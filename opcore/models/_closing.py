"""Closing a model: its runs end, then its kernels clean up, then its weights go."""

import time
from typing import Any

from opcore.models.serving._dispatcher import Dispatcher
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._loops import running_loop
from opcore.runtime.concurrency._pools import background, this_thread

# For kernels that ignore their cancellation, and again for their clean-ups.
_PATIENCE_SECONDS = 5.0


def begin_closing(dispatcher: Dispatcher) -> tuple[Event, bool]:
    """The event of its end, and whether this thread may block until then."""
    frames, closed = dispatcher.frames, Event()
    loop = running_loop()
    is_needed = dispatcher.needs(loop) or any(each is loop for each, _ in _clean_ups(dispatcher))
    quiet = dispatcher.close()

    def finish() -> None:
        try:
            quiet.wait(_PATIENCE_SECONDS)
            clean_ups = _clean_ups(dispatcher)
            frames.drop()
            deadline = time.monotonic() + _PATIENCE_SECONDS
            for its_loop, cleaned_up in clean_ups:
                cleaned_up.wait(deadline - time.monotonic() if its_loop.is_running() else 0)
        finally:
            closed.succeed()

    background.submit(finish)
    return closed, not (is_needed or this_thread.runs_event_loop)


def _clean_ups(dispatcher: Dispatcher) -> list[tuple[Any, Event]]:
    users = dispatcher.frames.workspace.all_users()
    return [each for user in users for each in getattr(user, "clean_ups", list)()]
