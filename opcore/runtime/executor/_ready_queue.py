"""The ready chains of one run and one pool, and how many threads may work on them."""

import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from threading import RLock

from opcore.runtime.concurrency._clock import clock
from opcore.runtime.concurrency._pools import Pool
from opcore.runtime.executor._chain import Chain

# A kernel may block without telling. A queue whose threads finish nothing for this long, while
# chains wait, gets more threads. If the process is computing meanwhile, they are more likely busy
# than blocked, and it waits several times as long.
_STALL_SECONDS = 0.25
_CHECKS_WHILE_COMPUTING = 8


class ReadyQueue:
    """All methods but `worker_blocks` and `worker_resumes` are called with the run's lock held."""

    def __init__(
        self,
        pool: Pool,
        limit: int,
        lock: "RLock",
        wakeups: "SimpleQueue[None]",
        work: Callable[["ReadyQueue"], None],
        may_stall: bool,
    ) -> None:
        self.chains: deque[Chain] = deque()
        # The threads that work here or have been asked to, and how many may.
        self.threads = 0
        self._limit = limit
        self.finished = 0
        # Only one thread is woken at a time. If it finds more than one chain, it wakes the next.
        self.is_waking = False
        self.caller_is_idle = False
        self._pool = pool
        self._lock = lock
        self._wakeups = wakeups
        self._work: Callable[[ReadyQueue], None] | None = work
        self._may_stall = may_stall
        self._timer: object = None
        self._growth = 1

    def wake_worker(self) -> None:
        """See to it that some thread will come for the chains."""
        if not self.chains or self.is_waking or (work := self._work) is None:
            return
        if self.threads >= self._limit:
            if self._may_stall and self._timer is None:
                self._watch(0)
        elif self.caller_is_idle:
            self.caller_is_idle = False
            self.threads += 1
            self._wakeups.put(None)
        else:
            self._pool.submit(lambda: work(self))
            self.is_waking = True
            self.threads += 1

    def worker_blocks(self) -> None:
        with self._lock:
            self._limit += 1
            self.wake_worker()

    def worker_resumes(self) -> None:
        with self._lock:
            self._limit -= 1

    @property
    def has_too_many_workers(self) -> bool:
        return self.threads > self._limit

    def close(self) -> None:
        self._work = None
        self.chains.clear()
        if self._timer is not None:
            clock.cancel(self._timer)

    def _watch(self, checks: int) -> None:
        finished, computed = self.finished, time.process_time()

        def check() -> None:
            with self._lock:
                self._timer = None
                if self.finished != finished:
                    self._growth = 1
                elif self.chains:
                    is_computing = time.process_time() - computed > _STALL_SECONDS / 2
                    if is_computing and checks + 1 < _CHECKS_WHILE_COMPUTING:
                        self._watch(checks + 1)
                        return
                    self._limit += self._growth
                    self._growth *= 1 if is_computing else 4
                self.wake_worker()

        self._timer = clock.call_later(_STALL_SECONDS, check)
