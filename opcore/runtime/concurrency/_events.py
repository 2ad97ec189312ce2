"""Events: how work that outlives its launch reports its end."""

import enum
import threading
import time
from collections.abc import Callable
from typing import Any

from opcore._errors import OpcoreError, OperatorFailedError
from opcore.runtime.concurrency._clock import log_exception


class EventStatus(enum.IntEnum):
    INITIALIZED = 0
    SCHEDULED = 1
    SUCCESS = 2
    FAILED = 3


class Event:
    """Ends once, in SUCCESS or FAILED. Any thread may end it; later attempts are ignored."""

    def __init__(self) -> None:
        # Entered directly: Ctrl-C can leave a Condition's `with` with the lock held.
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self.reset()

    def reset(self) -> None:
        """Go back to INITIALIZED, forgetting the outcome and the callbacks."""
        with self._lock:
            self._status = EventStatus.INITIALIZED
            self._callbacks: list[Callable[[Event], object]] = []
            self.result: Any = None
            self.exception: BaseException | None = None
            # When it ended, by time.time().
            self.timestamp: float | None = None

    def query(self) -> EventStatus:
        return self._status

    @property
    def done(self) -> bool:
        return self._status >= EventStatus.SUCCESS

    @property
    def error_message(self) -> str:
        return "No error" if self.exception is None else str(self.exception)

    def record(self) -> None:
        """Mark the work as launched. It may have ended already."""
        with self._lock:
            if self._status == EventStatus.SCHEDULED:
                raise OpcoreError("the event is recorded already")
            self._status = max(self._status, EventStatus.SCHEDULED)

    def succeed(self, result: Any = None) -> bool:
        """End well, with what a plain kernel would return. False if it had ended before."""
        return self._end(EventStatus.SUCCESS, result, None)

    def fail(self, error: BaseException | str) -> bool:
        """End with an error. False if it had ended before."""
        exception = OperatorFailedError(error) if isinstance(error, str) else error
        return self._end(EventStatus.FAILED, None, exception)

    def wait(self, timeout: float | None = None) -> bool:
        """Wait for either end, and say whether it came. A failure is not raised."""
        with self._lock:
            return self._changed.wait_for(lambda: self.done, timeout)

    def add_callback(self, callback: Callable[["Event"], object]) -> None:
        """Call `callback(event)` on the thread that ends the event; at once if it has ended."""
        with self._lock:
            if not self.done:
                self._callbacks.append(callback)
                return
        callback(self)

    def _end(self, status: EventStatus, result: Any, exception: BaseException | None) -> bool:
        with self._lock:
            if self.done:
                return False
            self.result, self.exception, self.timestamp = result, exception, time.time()
            self._status = status
            callbacks, self._callbacks = self._callbacks, []
            self._changed.notify_all()
        for callback in callbacks:
            try:
                callback(self)
            except Exception:
                log_exception("an event's callback failed")
        return True

    @staticmethod
    def can_schedule(
        parent_status: EventStatus, parent_device: str, child_device: str, child_is_streamed: bool
    ) -> bool:
        """Whether a child may start. Only a stream can wait for work that is merely launched."""
        if parent_status == EventStatus.SCHEDULED:
            return child_is_streamed and parent_device == child_device != "cpu"
        return parent_status == EventStatus.SUCCESS
