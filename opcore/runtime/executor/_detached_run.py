"""A run that no thread waits for. Whichever thread finds it over ends it."""

import random
from collections.abc import Callable

from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._pools import background
from opcore.runtime.executor._chain import Chain
from opcore.runtime.executor._ready_queue import ReadyQueue
from opcore.runtime.executor._schedule import Schedule
from opcore.runtime.executor._scheduler import Run


class DetachedRun(Run):
    def __init__(
        self,
        schedule: Schedule,
        token: Cancellation,
        shares_long_chains: bool,
        shuffler: random.Random | None,
        on_end: Callable[[], object],
        on_idle: Callable[[], object],
    ) -> None:
        super().__init__(schedule, token, shares_long_chains, shuffler)
        # There is no caller to do it.
        self._polls = False
        self._on_end: Callable[[], object] | None = on_end
        self._on_idle = on_idle
        # The thread that starts it counts as one from the start, so it cannot end before that.
        self._pool_workers = 1
        self._subscription = token.on_cancel(self._wake_caller)

    @property
    def is_idle(self) -> bool:
        """Whether no thread works for it, or is about to."""
        return not (self._pool_workers or any(queue.is_waking for queue in self._queues))

    def start(self) -> None:
        """Work on this thread, which is a pool's, until there is nothing for it."""
        queue, own = self._queues[0], list[Chain]()
        try:
            with self._lock:
                queue.threads += 1
                self._enqueue([self._chains[root] for root in self._schedule.roots], queue, own)
        except BaseException as error:
            self._token.cancel(error)
        self._work_and_leave(queue, own)
        self._end_if_over()

    def _work_in_pool(self, queue: ReadyQueue) -> None:
        super()._work_in_pool(queue)
        self._end_if_over()

    def _wake_caller(self) -> None:
        """This may be an event loop's thread, or hold the lock, so it leaves the end to another."""
        if not self._pool_workers and self._on_end:
            background.submit(self._end_if_over)

    def _end_if_over(self) -> None:
        with self._lock:
            on_end = self._on_end if self._is_over() and self._is_quiet() else None
            if on_end:
                self._on_end = None
                for queue in self._queues:
                    queue.close()
        if on_end:
            self._subscription.close()
            self.wait_until_quiet(0)
            on_end()
        elif self._on_end and self.is_idle:
            self._on_idle()
