"""One thread for all of the process's timers: timeouts, stall checks and grace periods."""

import threading
import time
from collections.abc import Callable
from contextvars import Context

from opcore._fork import call_after_fork

_IDLE_SECONDS = 2.0


class _Clock:
    def __init__(self) -> None:
        self._after_fork()
        call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        # Entered directly: Ctrl-C can leave a Condition's `with` with the lock held.
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._timers: dict[object, tuple[float, Callable[[], object]]] = {}
        self._wakes_at: float | None = None  # None while there is no thread

    def call_later(self, seconds: float, action: Callable[[], object]) -> object:
        """Run a short action later. Returns the handle that `cancel` takes."""
        handle, due = object(), time.monotonic() + seconds
        with self._lock:
            self._timers[handle] = due, action
            if self._wakes_at is None:
                start_thread("opcore-clock", self._serve)
                self._wakes_at = due
            elif due < self._wakes_at:
                self._changed.notify()
        return handle

    def cancel(self, handle: object) -> None:
        with self._lock:
            self._timers.pop(handle, None)

    def _serve(self) -> None:
        while action := self._next_due():
            try:
                action()
            except Exception:
                log_exception("a timer's action failed")
            del action

    def _next_due(self) -> Callable[[], object] | None:
        with self._lock:
            retire_at = time.monotonic() + _IDLE_SECONDS
            while self._timers or time.monotonic() < retire_at:
                now = time.monotonic()
                first = min(self._timers, key=lambda each: self._timers[each][0], default=None)
                due = retire_at if first is None else self._timers[first][0]
                if first is not None and due <= now:
                    return self._timers.pop(first)[1]
                self._wakes_at = min(due, now + _IDLE_SECONDS)
                self._changed.wait(self._wakes_at - now)
            self._wakes_at = None
            return None


def start_thread(name: str, target: Callable[..., object], *arguments: object) -> None:
    """In an empty context: some builds pass on the starter's, which would keep its net alive."""
    Context().run(threading.Thread(target=target, args=arguments, name=name, daemon=True).start)


def log_exception(message: str) -> None:
    import logging  # Only trouble needs it, and start-up time counts.

    logging.getLogger("opcore").exception(message)


clock = _Clock()
