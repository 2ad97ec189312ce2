"""The token that stops a run and wakes whatever blocks in it."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Self

from opcore._errors import OperatorFailedError, RunCancelledError, add_note, summarize
from opcore.runtime.concurrency._clock import log_exception
from opcore.runtime.concurrency._pools import this_thread

# A signal that reaches another thread does not interrupt the main thread's wait on a lock, so no
# wait lasts longer than this before Python gets to run its handlers.
SIGNAL_CHECK_SECONDS = 0.1


class Subscription(contextlib.AbstractContextManager["Subscription"]):
    """Withdraws a callback, by `close()` or at the end of a `with` block."""

    __slots__ = ("_callbacks",)

    def __init__(self, callbacks: "dict[Subscription, Callable[[], object]]") -> None:
        self._callbacks = callbacks

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._callbacks.pop(self, None)


class Cancellation:
    """Cancelled at most once; `reason` is then the error that the run will raise.

    It needs no lock, and so can be cancelled from a signal handler: a race is decided by who
    appends a reason first, and by who pops a callback.
    """

    __slots__ = ("_callbacks", "_reasons", "cancelled")

    def __init__(self) -> None:
        self.cancelled = False
        self._reasons: list[BaseException] = []
        self._callbacks: dict[Subscription, Callable[[], object]] = {}

    @property
    def reason(self) -> BaseException | None:
        return self._reasons[0] if self._reasons else None

    def cancel(self, reason: BaseException | str = "the run was cancelled") -> None:
        error = RunCancelledError(reason) if isinstance(reason, str) else reason
        if type(error) is RuntimeError and isinstance(error.__context__, KeyboardInterrupt):
            # Ctrl-C inside `Condition.wait` can surface as a complaint about its lock.
            error = error.__context__
        self._reasons.append(error)
        # Callbacks fail operators, which cancel again. After Ctrl-C, though, some may be unfired.
        if self.cancelled and isinstance(error, Exception):
            return
        self.cancelled = True
        for subscription in self._callbacks.copy():
            self._fire(subscription)

    def on_cancel(self, callback: Callable[[], object]) -> Subscription:
        """Call a short function on cancellation, from any thread; at once if that has happened."""
        subscription = Subscription(self._callbacks)
        self._callbacks[subscription] = callback
        if self.cancelled:
            self._fire(subscription)
        return subscription

    def raise_if_cancelled(self) -> None:
        if self.cancelled:
            raise self.echo()

    def wait_for(
        self,
        condition: threading.Condition,
        predicate: Callable[[], object],
        timeout: float | None = None,
    ) -> bool:
        """Like `condition.wait_for`, but a cancellation raises `RunCancelledError`.

        The caller holds the condition. Meanwhile another thread may take its place in the run.
        """
        if predicate():
            return True

        def wake() -> None:
            # If the lock is not to be had, the waiter still finds out at its next check.
            if condition.acquire(timeout=SIGNAL_CHECK_SECONDS):
                try:
                    condition.notify_all()
                finally:
                    condition.release()

        deadline = float("inf") if timeout is None else time.monotonic() + timeout
        # Not through on_cancel, which would call it here, with the condition held.
        subscription = Subscription(self._callbacks)
        queue = this_thread.ready_queue
        try:
            self._callbacks[subscription] = wake
            if queue:
                queue.worker_blocks()
            while not self.cancelled and (left := deadline - time.monotonic()) > 0:
                condition.wait(min(left, SIGNAL_CHECK_SECONDS))
                if not self.cancelled and predicate():
                    return True
        finally:
            subscription.close()
            if queue:
                queue.worker_resumes()
        self.raise_if_cancelled()
        return False

    def sleep(self, seconds: float) -> None:
        """Like `time.sleep`, but a cancellation raises `RunCancelledError`."""
        with (condition := threading.Condition()):
            self.wait_for(condition, bool, seconds)

    def _fire(self, subscription: Subscription) -> None:
        if callback := self._callbacks.pop(subscription, None):
            try:
                callback()
            except Exception:
                log_exception("a cancellation's callback failed")

    def echo(self) -> RunCancelledError:
        """Internal: the error for work that is stopped as a result of this cancellation."""
        reason = self._reasons[0]
        if isinstance(reason, RunCancelledError):
            return type(reason)(reason.args[0])
        return RunCancelledError(f"the run was cancelled by {summarize(reason)}")

    def was_interrupted(self) -> bool:
        """Internal: whether Ctrl-C is among the reasons."""
        return any(isinstance(reason, KeyboardInterrupt) for reason in self._reasons)

    def error_to_raise(self, allow_fail: bool) -> BaseException | None:
        """Internal: the first reason, with a note of each other real one. None lets it pass."""
        reasons = list({id(each): each for each in self._reasons}.values())
        real = [each for each in reasons if not isinstance(each, RunCancelledError)]
        error: BaseException | None = reasons[0]
        if allow_fail and isinstance(error, OperatorFailedError):
            error = next((each for each in real if not isinstance(each, OperatorFailedError)), None)
        # Ctrl-C is never swallowed, even by an earlier failure.
        error = next((each for each in real if isinstance(each, KeyboardInterrupt)), error)
        for other in real[:6]:
            if error is not None and other is not error:
                add_note(error, f"the run also met {summarize(other)}")
        return error
