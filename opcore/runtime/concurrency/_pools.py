"""Threads that are kept between runs.

A pool never makes a job wait: it starts a thread when none is idle, so no net can starve another.
It is each run that limits how many threads work for it.
"""

import contextlib
import os
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple, Protocol

from opcore._fork import call_after_fork
from opcore.runtime.concurrency._clock import log_exception, start_thread

_IDLE_SECONDS = 5.0
_Job = Callable[[], object]
_Inbox = SimpleQueue[_Job]


class PoolKey(NamedTuple):
    device: str = "cpu"
    # The NUMA node on the CPU (-1 for none), and the device's id elsewhere.
    number: int = -1


class WorkerLimit(Protocol):
    """Limits the threads of a run. One that knowingly blocks does not count meanwhile."""

    def worker_blocks(self) -> None: ...

    def worker_resumes(self) -> None: ...


class _ThisThread(threading.local):
    ready_queue: WorkerLimit | None = None
    runs_event_loop = False


this_thread = _ThisThread()


class Pool:
    """Keeps up to `size` idle threads, which end when the last net that holds it is dropped."""

    def __init__(self, key: PoolKey, size: int) -> None:
        self._key = key
        self._size = size
        self._after_fork()
        call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Inbox] = []

    def submit(self, job: _Job) -> None:
        with self._lock:
            if self._idle:
                self._idle.pop().put(job)
                return
        inbox: _Inbox = SimpleQueue()
        inbox.put(job)
        name = f"opcore-{self._key.device}" + (f":{self._key.number}" * (self._key.number >= 0))
        # The thread holds its pool weakly, and finds that reference in its inbox when it dies.
        start_thread(name, _serve, weakref.ref(self, inbox.put), self._key, inbox)

    def park(self, inbox: _Inbox) -> bool:
        """False if there are enough idle threads."""
        with self._lock:
            if has_room := len(self._idle) < self._size:
                self._idle.append(inbox)
            return has_room

    def retire(self, inbox: _Inbox) -> bool:
        """False if a job is on its way."""
        with self._lock:
            if is_idle := inbox in self._idle:
                self._idle.remove(inbox)
            return is_idle


def _serve(owner: "weakref.ref[Pool]", key: PoolKey, inbox: _Inbox) -> None:
    def ask(question: Callable[[Pool, _Inbox], bool]) -> bool:
        pool = owner()
        return pool is not None and question(pool, inbox)

    if key.device == "cpu" and key.number >= 0:
        _stay_on_numa_node(key.number)
    while True:
        try:
            job = inbox.get(timeout=_IDLE_SECONDS)
        except Empty:
            if ask(Pool.retire):
                return
            continue
        if job is owner:
            return
        try:
            job()
        except Exception:
            log_exception("a pool's job failed")
        del job
        if not ask(Pool.park):
            return


_shared: dict[tuple[PoolKey, int], "weakref.ref[Pool]"] = {}


def shared_pool(key: PoolKey, size: int) -> Pool:
    """Two threads that race here may make two pools, which costs only some idle threads."""
    pool = _shared[key, size]() if (key, size) in _shared else None
    if pool is None:
        pool = Pool(key, size)
        _shared[key, size] = weakref.ref(pool)
    return pool


# For work that mostly waits: background runs, a plan's substeps and devices' events.
background = Pool(PoolKey("background"), 16)


def _stay_on_numa_node(node: int) -> None:
    """Where the machine has no such node, the id only tells pools apart."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        spans = Path(f"/sys/devices/system/node/node{node}/cpulist").read_text().split(",")
        bounds = [[int(end) for end in span.split("-")] for span in spans]
        cores = {core for ends in bounds for core in range(ends[0], ends[-1] + 1)}
        os.sched_setaffinity(0, cores & os.sched_getaffinity(0))
