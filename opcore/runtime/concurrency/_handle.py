"""A run in the background."""

import contextvars
import time
from collections.abc import Callable, Generator
from numbers import Real
from typing import Any

from opcore._misuse import require
from opcore.runtime.concurrency._cancellation import SIGNAL_CHECK_SECONDS, Cancellation
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._loops import wait_for_event
from opcore.runtime.concurrency._pools import background
from opcore.runtime.concurrency._supervision import Supervised


class RunHandle:
    """Can be waited for, cancelled or awaited."""

    def __init__(self, subject: Supervised, run: Callable[[Cancellation], bool]) -> None:
        self._token = token = Cancellation()
        self._ended = ended = Event()

        def job() -> None:
            try:
                try:
                    result = run(token)
                finally:
                    subject.tokens.discard(token)
            except BaseException as error:
                ended.fail(error)
            else:
                ended.succeed(result)

        # Listed now, so that cancelling the net reaches a run whose thread has yet to wake.
        subject.tokens.add(token)
        context = contextvars.copy_context()
        background.submit(lambda: context.run(job))

    def wait(self, timeout: float | None = None) -> bool:
        """What `run` would return or raise. On TimeoutError the run goes on; Ctrl-C cancels it."""
        require(timeout, Real | None, "a timeout", "a number of seconds")
        deadline = float("inf") if timeout is None else time.monotonic() + timeout
        try:
            while not self._ended.wait(min(deadline - time.monotonic(), SIGNAL_CHECK_SECONDS)):
                if time.monotonic() >= deadline:
                    raise TimeoutError(f"the run is still going after {timeout:g} s")
        except KeyboardInterrupt:
            self.cancel()
            raise
        if self._ended.exception is not None:
            raise self._ended.exception
        return bool(self._ended.result)

    def cancel(self) -> None:
        if not self._ended.done:
            self._token.cancel()

    def is_done(self) -> bool:
        return self._ended.done

    def is_succeeded(self) -> bool:
        """Waits for the end, and says whether the run went well."""
        while not self._ended.wait(SIGNAL_CHECK_SECONDS):
            pass
        return bool(self._ended.result)

    def __await__(self) -> Generator[Any, None, bool]:
        return self._wait_in_loop().__await__()

    async def _wait_in_loop(self) -> bool:
        import asyncio

        try:
            await wait_for_event(self._ended)
        except asyncio.CancelledError:
            self.cancel()
            await wait_for_event(self._ended)
            raise
        return self.wait()


class StartedRun(RunHandle):
    """The handle of a run that something else starts."""

    def __init__(self, token: Cancellation, ended: Event) -> None:
        self._token, self._ended = token, ended
