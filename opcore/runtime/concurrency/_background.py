"""The background runs of one net, which wait for their turn on no thread."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._handle import RunHandle, StartedRun
from opcore.runtime.concurrency._pools import background
from opcore.runtime.concurrency._supervision import Guard, Supervised, check_timeout, outcome

# Takes the run's token, and what to call at its end.
Start: TypeAlias = Callable[[Cancellation, Callable[[], object]], object]


class BackgroundRuns:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        # The job that starts each run. The first has been given to a thread.
        self._jobs: OrderedDict[Cancellation, Callable[[], object]] = OrderedDict()

    def add(
        self, subject: Supervised, start: Start, timeout: float | None, allow_fail: bool
    ) -> RunHandle:
        token, ended = Cancellation(), Event()
        guard = Guard(subject, token)

        def end() -> None:
            guard.close()
            subscription.close()
            self._remove(token)
            try:
                ended.succeed(outcome(token, allow_fail))
            except BaseException as error:
                ended.fail(error)

        def give_up_waiting() -> None:
            with self._lock:
                has_started = next(iter(self._jobs), None) is token
                is_waiting = not has_started and self._jobs.pop(token, None) is not None
            if is_waiting:
                end()

        subscription = token.on_cancel(give_up_waiting)
        try:
            check_timeout(timeout)
            job = partial(guard.open(timeout).run, start, token, end)
            with self._lock:
                if not token.cancelled:
                    self._jobs[token] = job
                    if len(self._jobs) == 1:
                        background.submit(job)
                    return StartedRun(token, ended)
        except BaseException as error:
            token.cancel(error)
        end()
        if token.was_interrupted():
            outcome(token, allow_fail)
        return StartedRun(token, ended)

    def _remove(self, token: Cancellation) -> None:
        with self._lock:
            if next(iter(self._jobs), None) is token:
                del self._jobs[token]
                if self._jobs:
                    background.submit(next(iter(self._jobs.values())))
