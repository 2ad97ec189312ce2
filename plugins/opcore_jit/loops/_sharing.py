"""Running a long phase on all cores. Which thread computes a row never changes its bits."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

import opcore
from opcore_jit.loops._phases import Phase
from opcore_jit.native.compiling import drive

# A share is long enough to repay waking a thread, and short enough for a prompt cancellation.
_SHORTEST_SECONDS, _LONGEST_SECONDS = 2e-4, 5e-3
_SHARES_PER_THREAD = 4
_IDLE_SECONDS = 5.0


def _thread_count() -> int:
    cores = opcore.core_count()
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(wanted) or cores, cores) if wanted.isdecimal() else cores


class _Helpers:
    """Threads that sleep between jobs. A caller never waits for one that has not begun."""

    def __init__(self) -> None:
        self._after_fork()
        opcore.call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._threads: dict[int, threading.Thread] = {}

    def ask(self, job: Callable[[], None], count: int) -> None:
        for number in range(count):
            if not (number in self._threads and self._threads[number].is_alive()):
                thread = threading.Thread(target=self._serve, name="opcore-loops", daemon=True)
                try:
                    thread.start()
                except RuntimeError:
                    return
                self._threads[number] = thread
            self._jobs.put(job)

    def _serve(self) -> None:
        with contextlib.suppress(Empty):
            while True:
                with contextlib.suppress(MemoryError):
                    self._jobs.get(timeout=_IDLE_SECONDS)()


_helpers = _Helpers()


def run_shared(phase: Phase, arrays: Sequence[Any], check: Callable[[], object]) -> None:
    """`check` is called between shares, and may raise."""
    threads, tile = _thread_count(), int(phase.table[0])
    wanted = max(threads * _SHARES_PER_THREAD, phase.seconds / _LONGEST_SECONDS)
    count = max(min(wanted, phase.seconds / _SHORTEST_SECONDS), 1)
    length = -(-phase.rows // (int(count) * tile)) * tile
    # Each share holds the arrays, so a helper that comes too late keeps none of them alive.
    starts = range(0, phase.rows, length)
    shares = deque((arrays, start, min(start + length, phase.rows)) for start in starts)
    finished: SimpleQueue[None] = SimpleQueue()

    def work(check: Callable[[], object] = bool) -> None:
        scratch = np.empty(phase.scratch_size, np.float32)
        while share := _taken(shares):
            drive((phase.table, scratch, *share[0]), *share[1:])
            del share
            finished.put(None)
            check()

    try:
        _helpers.ask(work, min(threads, len(starts)) - 1)
        work(check)
        for _ in starts:
            finished.get()
    finally:
        shares.clear()


def _taken(shares: deque[Any]) -> Any:
    try:
        return shares.popleft()
    except IndexError:
        return None
