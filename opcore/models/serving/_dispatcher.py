"""Giving frames to calls, and results to callers.

A caller that finds a frame free runs on its own thread. Any other call is queued, and a pool's
thread *drains* the queue: it takes a batch, runs it until it ends or only waits, and takes the
next. Callers only ever ask for such a thread, so neither Ctrl-C nor a cancelled task can strand
another's call. `_lock` guards the queue and the tally; no kernel and no callback runs under it.
Only a shortcut does, which is brief and never waits, and so needs no place in the queue.
"""

import contextlib
import math
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from opcore._errors import NetError, OverloadedError, RunCancelledError
from opcore._fork import call_after_fork
from opcore.models._frames import Frames, ModelFrame
from opcore.models.serving._batching import Batcher, split
from opcore.models.serving._calls import Batch, Call, Limits
from opcore.models.serving._queue import CallQueue
from opcore.models.serving._stats import ModelStats, Tally
from opcore.runtime.concurrency._clock import clock
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._loops import call_soon, caller_loop
from opcore.runtime.concurrency._pools import background
from opcore.runtime.concurrency._supervision import Guard, enclosing_runs, outcome

if TYPE_CHECKING:
    import asyncio


class Dispatcher:
    def __init__(self, frames: Frames, limits: Limits, batcher: Batcher | None) -> None:
        self.frames = frames
        self._limits = limits
        self._batcher = batcher
        self._tally = Tally()
        # Once it is closed, this ends when the last run has.
        self._quiet: Event | None = None
        self._after_fork()
        call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        # Entered only by `with`, which Ctrl-C cannot split.
        self._lock = threading.RLock()
        limits = self._limits
        is_paced = limits.concurrency > 1 and limits.max_batch > 1 and not self.frames.may_block
        self._queue = CallQueue(limits, is_paced)
        self._is_drainer_coming = False
        self._timer: object = None

    def by_shortcut(self, given: dict[str, Any]) -> dict[str, Any] | None:
        """The results, counted; or None, with nothing done, unless the model is idle."""
        since, tally = time.perf_counter(), self._tally
        with self._lock:
            if self._quiet or self._queue.running or self._queue.waiting:
                return None
            try:
                results = self.frames.by_shortcut(given)
            except BaseException as error:
                tally.count_failure(error)
                raise
            if results is not None:
                tally.succeeded += 1
                tally.batch_sizes[1] += 1
                tally.latencies.append(time.perf_counter() - since)
        return results

    def run_here(self, call: Call) -> dict[str, Any] | None:
        """The results; or None, with nothing done, if the call would have to wait."""
        batch = Batch([call])
        try:
            with self._lock:
                if self._quiet or not self._queue.can_start_alone(call):
                    return None
                self._queue.start(batch)
                self._tally.batch_sizes[call.rows] += 1
            results = self.frames.run(batch.frame, call.inputs, batch.token, call.timeout)
            if call.key is not None:
                split(results, batch.calls)
            self._release(batch)
        except BaseException:
            # Not `finally`, in which Ctrl-C could land before the frame is free.
            self._release(batch)
            raise
        return results

    def enqueue(self, call: Call) -> None:
        """The caller then calls `wake`, and `abandon` unless it hears of the end."""
        label = self.frames.label
        with self._lock:
            self.require_open()
            if self._queue.is_full() and not call.is_unlimited:
                hint = "Try again later."
                raise OverloadedError(
                    f"{label} has {self._limits.max_queue} calls waiting", hint=hint
                )
            is_nested = any(self.frames.has_net(subject) for subject, _ in enclosing_runs())
            if is_nested and not self._queue.can_start_alone(call):
                raise NetError(
                    f"{label} is called by one of its own operators, and has no free frame"
                )
            self._queue.waiting[call] = None

    def require_open(self) -> None:
        if self._quiet:
            raise NetError(f"the model of {self.frames.label} is closed")

    def wake(self) -> None:
        """See to it that a thread looks at the queue, if anything in it can start."""
        with self._lock:
            if not self._is_drainer_coming and self._startable():
                background.submit(self._drain)
                self._is_drainer_coming = True

    def abandon(self, call: Call, reason: BaseException) -> bool:
        """Drop a call. True if that cancels its run, whose end its caller then hears of."""
        with self._lock:
            call.is_abandoned = True
            self._queue.waiting.pop(call, None)
            batch = call.batch
            is_last = batch is not None and all(each.is_abandoned for each in batch.calls)
        if batch and is_last:
            batch.token.cancel(reason)
        self.wake()
        return is_last and call.outcome is None

    def count(self, call: Call, error: BaseException | None) -> None:
        with self._lock:
            if error is None:
                self._tally.succeeded += 1
                self._tally.latencies.append(time.perf_counter() - call.since)
            else:
                self._tally.count_failure(error)

    def stats(self) -> ModelStats:
        with self._lock:
            running = sum(len(batch.calls) for batch in self._queue.running.values())
            return self._tally.stats(len(self._queue.waiting), running)

    def needs(self, loop: "asyncio.AbstractEventLoop | None") -> bool:
        """Whether a call that is under way has kernels to run on this loop."""
        with self._lock:
            running = (call for batch in self._queue.running.values() for call in batch.calls)
            calls = (*running, *self._queue.waiting) if loop and self.frames.has_async else ()
        return any(call.loop is loop for call in calls)

    def close(self) -> Event:
        """Refuse new calls and cancel the others. The event ends when nothing runs any more."""
        message = f"the model of {self.frames.label} was closed"
        with self._lock:
            quiet = self._quiet = self._quiet or Event()
            waiting, running = list(self._queue.waiting), list(self._queue.running.values())
            self._queue.waiting.clear()
        _deliver(waiting, [RunCancelledError(message) for _ in waiting])
        for batch in running:
            batch.token.cancel(message)
        if not running:
            quiet.succeed()
        return quiet

    def _startable(self) -> list[Call]:
        found = self._queue.next_calls()
        if isinstance(found, float):
            clock.cancel(self._timer)
            self._timer = clock.call_later(found, self.wake)
        return found if isinstance(found, list) else []

    def _release(self, batch: Batch, wakes: bool = True) -> None:
        with self._lock:
            self._queue.end(batch)
        if self._queue.waiting and wakes:
            self.wake()
        if self._quiet and not self._queue.running:
            self._quiet.succeed()

    def _drain(self) -> None:
        with self._lock:
            self._is_drainer_coming = False
        while batch := self._next_batch():
            batch.calls[0].context.copy().run(self._start, batch)
            del batch  # It holds the inputs and the results.

    def _next_batch(self) -> Batch | None:
        with self._lock:
            if not (calls := self._startable()):
                return None
            self._queue.start(batch := Batch(calls))
            self._tally.batch_sizes[sum(call.rows for call in calls)] += 1
            for call in calls:
                del self._queue.waiting[call]
                call.batch = batch
            # If there is no thread to be had, this one will come back for the rest.
            with contextlib.suppress(RuntimeError):
                self.wake()
            return batch

    def _start(self, batch: Batch) -> None:
        calls, token = batch.calls, batch.token
        frame = guard = None
        inputs = calls[0].inputs

        def end() -> None:
            if guard:
                guard.close()
            self._end(batch, frame, inputs)

        try:
            inputs = self._batcher.joined(calls) if self._batcher and len(calls) > 1 else inputs
            frame = self.frames.prepared(batch.frame, inputs)
            net = frame.net
            batch.is_waiting = lambda: net.is_waiting
            caller_loop.set(calls[0].loop)
            guard = Guard(net, token)
            # Each caller keeps its own time.
            context = guard.open(None if all(c.timeout is None for c in calls) else math.inf)
        except BaseException as error:
            token.cancel(error)
            end()
        else:
            context.run(net.start, 1, token, end, self.wake)

    def _end(self, batch: Batch, frame: ModelFrame | None, inputs: dict[str, Any]) -> None:
        calls = batch.calls
        outcomes: list[Any] = []
        try:
            outcome(batch.token, allow_fail=False)
            assert frame is not None
            results = self.frames.results(frame)
            try:
                outcomes = [results] if calls[0].key is None else split(results, calls)
            except NetError as error:
                outcomes = [NetError(error.args[0], hint=error.hint) for _ in calls]
        except BaseException as error:
            self.frames.add_notes_to(error, inputs)
            outcomes = [error] * len(calls)
            with self._lock:
                if len(calls) > 1 and not self._quiet and not all(c.is_abandoned for c in calls):
                    self._queue.retry_in_halves([call for call in calls if not call.is_abandoned])
                    calls, outcomes = [], []
        # After a plain net, this thread goes back to the queue itself.
        self._release(batch, wakes=self.frames.has_async)
        _deliver(calls, outcomes)


def _deliver(calls: list[Call], outcomes: list[Any]) -> None:
    """The tasks of one loop wake together, so that their next calls come together too."""
    by_loop: dict[asyncio.AbstractEventLoop, list[Callable[[], object]]] = {}
    for call, each in zip(calls, outcomes, strict=True):
        # The batch refers to the call, and a circle would keep their arrays until a collection.
        call.outcome, call.batch = each, None
        if call.loop is None:
            call.notify()
        else:
            by_loop.setdefault(call.loop, []).append(call.notify)
    for loop, notices in by_loop.items():
        call_soon(loop, partial(_call_all, notices))


def _call_all(functions: list[Callable[[], object]]) -> None:
    for function in functions:
        function()
