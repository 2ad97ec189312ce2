"""One run of a net's chains, on the caller's thread and on as many others as repay their waking.

A chain is *ready* when its count in `_waiting` reaches zero. It then goes to one of two places:

- `own`, the private list of the thread that made it ready, if it is too short to hand over, or if
  it is that thread's only next piece of work;
- its pool's ready queue otherwise, from which the caller and the pool's threads take.

A chain that may block enters `own` only when that is empty, so nothing is ever stuck behind it.

A chain is *in flight* from its launch until its work ends, if that is asynchronous or on a stream.
It holds no thread meanwhile. `_lock` guards all counts and queues; no kernel runs under it, and the
token is never cancelled under it, since its callbacks take other locks.
"""

import contextlib
import contextvars
import random
import threading
import time
from collections.abc import Iterable
from functools import partial
from queue import Empty, SimpleQueue

from opcore.compiler._locations import attach
from opcore.devices._devices import DeviceEvent
from opcore.devices._moving import current_stream
from opcore.runtime.concurrency._cancellation import SIGNAL_CHECK_SECONDS, Cancellation
from opcore.runtime.concurrency._clock import clock
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._pools import background, this_thread
from opcore.runtime.concurrency._supervision import INTERRUPT_GRACE_SECONDS
from opcore.runtime.executor._chain import Chain
from opcore.runtime.executor._ready_queue import ReadyQueue
from opcore.runtime.executor._schedule import Schedule

# Handing a chain to another thread and hearing back takes about 30 µs, and the two threads then
# compete for the GIL. Shorter chains than this do not repay that.
WORTH_A_THREAD_SECONDS = 200e-6
_POLL_SECONDS = 50e-6
_INLINE_ROOT_PATIENCE_SECONDS = 0.25


class Run:
    def __init__(
        self,
        schedule: Schedule,
        token: Cancellation,
        shares_long_chains: bool,
        shuffler: random.Random | None,
    ) -> None:
        self._schedule = schedule
        self._options = options = schedule.options
        self._polls = options.polling
        self._chains = schedule.chains
        self._token = token
        self._shares_long_chains = shares_long_chains
        self._shuffler = shuffler
        self._context = contextvars.copy_context()
        # Not a Condition, whose Python code Ctrl-C can leave with the lock held.
        self._lock = threading.RLock()
        self._wakeups: SimpleQueue[None] = SimpleQueue()
        self._waiting = schedule.parent_counts.copy()
        self._unfinished = len(self._chains)
        self._pool_workers = 0
        self._in_flight: dict[Chain, Event | DeviceEvent] = {}
        self._device_events: dict[int, DeviceEvent] = {}
        self._inline_roots: list[Chain] = []
        # A chain that has never been timed is taken to be like the last one that was.
        self._last_cost = WORTH_A_THREAD_SECONDS
        limit = 1 if options.in_order else schedule.workers
        self._queues = [
            ReadyQueue(
                pool, limit, self._lock, self._wakeups, self._work_in_pool, schedule.may_block
            )
            for pool in schedule.pools
        ]

    def execute(self) -> None:
        """Returns when nothing is left running. A failure is left in the token."""
        outer_queue = this_thread.ready_queue
        try:
            with self._token.on_cancel(self._wake_caller):
                self._poll() if self._polls else self._work_as_caller()
        except BaseException as error:
            self._token.cancel(error)
        finally:
            this_thread.ready_queue = outer_queue
        with self._lock:
            for queue in self._queues:
                queue.close()
        if self._token.cancelled:
            is_interrupt = self._token.was_interrupted()
            self.wait_until_quiet(INTERRUPT_GRACE_SECONDS if is_interrupt else float("inf"))

    def wait_until_quiet(self, seconds: float) -> bool:
        """Wait for what has started, without the caller's counts, which Ctrl-C can spoil."""
        deadline = time.monotonic() + seconds
        while not self._is_quiet():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._sleep(min(left, SIGNAL_CHECK_SECONDS))
        # Streams cannot be cancelled, and their memory must stay until they have drained.
        for index in list(self._device_events):
            self._synchronize(self._chains[index])
        self._device_events.clear()
        return True

    def _is_quiet(self) -> bool:
        with self._lock:
            events = [each for each in self._in_flight.values() if isinstance(each, Event)]
            return not self._pool_workers and all(event.done for event in events)

    def _wake_caller(self) -> None:
        self._wakeups.put(None)

    def _sleep(self, seconds: float = SIGNAL_CHECK_SECONDS) -> None:
        with contextlib.suppress(Empty):
            self._wakeups.get(timeout=seconds)
            while not self._wakeups.empty():
                self._wakeups.get_nowait()

    def _is_over(self) -> bool:
        with self._lock:
            return not self._unfinished or self._token.cancelled

    def _work_as_caller(self) -> None:
        queue = self._queues[0]
        this_thread.ready_queue = queue if not self._options.in_order else this_thread.ready_queue
        own: list[Chain] = []
        with self._lock:
            queue.threads += 1
            if not self._options.root_tasks_inline:
                self._enqueue([self._chains[root] for root in self._schedule.roots], queue, own)
        if self._options.root_tasks_inline:
            self._run_roots_inline(queue, own)
        while not self._is_over():
            with self._lock:
                is_idle = queue.caller_is_idle
            if is_idle:
                self._sleep()
                continue
            self._work(queue, own)
            with self._lock:
                queue.caller_is_idle = True
                queue.wake_worker()
        for chain in list(self._in_flight):
            if chain.backend and not self._token.cancelled:
                self._synchronize(chain)

    def _run_roots_inline(self, queue: ReadyQueue, own: list[Chain]) -> None:
        def share_the_rest() -> None:
            """The root in hand may be waiting for one of the others."""
            with self._lock:
                self._enqueue(self._inline_roots[::-1], None, [])
                self._inline_roots.clear()

        self._inline_roots = [self._chains[root] for root in reversed(self._schedule.roots)]
        while not self._token.cancelled:
            with self._lock:
                if not self._inline_roots:
                    return
                root = self._inline_roots.pop()
            timer = root.may_block and clock.call_later(
                _INLINE_ROOT_PATIENCE_SECONDS, share_the_rest
            )
            self._run_chain(root, None, own)
            clock.cancel(timer)

    def _poll(self) -> None:
        """The caller runs no chain. It queries events in flight, and releases their children."""
        with self._lock:
            self._enqueue([self._chains[root] for root in self._schedule.roots], None, [])
        while not self._is_over():
            with self._lock:
                in_flight = list(self._in_flight.items())
            ended = [chain for chain, event in in_flight if self._has_ended(chain, event)]
            with self._lock:
                for chain in ended:
                    self._finish(chain, None, [])
            if not ended:
                # A host event wakes this thread as it ends; a device's event cannot.
                on_device = any(chain.backend for chain, _ in in_flight)
                # In Python 3.11 a queue may never wake from so short a timeout.
                time.sleep(_POLL_SECONDS) if on_device else self._sleep()

    def _has_ended(self, chain: Chain, event: Event | DeviceEvent) -> bool:
        if isinstance(event, Event):
            return event.done and event.exception is None
        try:
            return event.query()
        except Exception as error:
            self._fail_on_device(chain, error)
            return False

    def _work_in_pool(self, queue: ReadyQueue) -> None:
        with self._lock:
            queue.is_waking = False
            if self._token.cancelled or not queue.chains:
                queue.threads -= 1
                return
            self._pool_workers += 1
        self._work_and_leave(queue, [])

    def _work_and_leave(self, queue: ReadyQueue, own: list[Chain]) -> None:
        try:
            this_thread.ready_queue = queue
            self._context.copy().run(self._work, queue, own)
        except BaseException as error:
            self._token.cancel(error)
        finally:
            this_thread.ready_queue = None
            with self._lock:
                self._pool_workers -= 1
                if self._token.cancelled:
                    self._wake_caller()

    def _work(self, queue: ReadyQueue, own: list[Chain]) -> None:
        """Run chains until there are none for this thread, and then leave the queue."""
        token = self._token
        while not token.cancelled:
            if own:
                self._run_chain(own.pop(), queue, own)
                continue
            with self._lock:
                if not queue.chains or queue.has_too_many_workers:
                    queue.threads -= 1
                    queue.wake_worker()
                    return
                if self._shuffler:
                    queue.chains.rotate(self._shuffler.randrange(len(queue.chains)))
                own.append(queue.chains.popleft())
                queue.wake_worker()

    def _run_chain(self, chain: Chain, queue: ReadyQueue | None, own: list[Chain]) -> None:
        if chain.backend:
            self._launch_on_stream(chain, queue, own)
            return
        for parent in chain.launched_parents:
            self._synchronize(self._chains[parent])
        started = time.perf_counter()
        event = chain.run(self._token)
        sample = time.perf_counter() - started
        if not self._token.cancelled:
            self._last_cost = chain.cost = min(sample, chain.last_sample)
            chain.last_sample = sample
        if event is None and self._polls:
            (event := Event()).succeed()
        if event is None:
            with self._lock:
                self._finish(chain, queue, own)
            return
        with self._lock:
            self._in_flight[chain] = event
        event.add_callback(partial(self._on_event, chain))

    def _on_event(self, chain: Chain, event: Event) -> None:
        """This may be any thread, such as the event loop's, so it only passes work on."""
        try:
            if event.exception is not None:
                raise chain.frame.explain(chain.operators[-1], event.exception)
            if not self._polls:
                with self._lock:
                    self._finish(chain, None, [])
        except BaseException as error:
            self._token.cancel(error)
        if self._polls or self._token.cancelled:
            self._wake_caller()

    def _launch_on_stream(self, chain: Chain, queue: ReadyQueue | None, own: list[Chain]) -> None:
        index, stream = self._schedule.next_stream(chain)
        for parent in chain.launched_parents:
            if self._chains[parent].backend is chain.backend:
                stream.wait(self._device_events[parent])
            else:
                self._synchronize(self._chains[parent])
        outer_stream = current_stream.set((index, stream))
        try:
            with stream.activate():
                chain.run(self._token)
        finally:
            current_stream.reset(outer_stream)
            event = self._device_events[chain.index] = stream.record()
        if self._options.finish_chain:
            self._synchronize(chain)
        with self._lock:
            if self._options.finish_chain:
                self._finish(chain, queue, own)
                return
            self._in_flight[chain] = event
            self._release(chain.early_children, queue, own)
            if self._polls:
                self._wake_caller()
            elif chain.late_children:
                background.submit(partial(self._await_device, chain))
            else:
                # Nothing waits for its end but the run itself, which drains it last of all.
                self._count_finished(chain)

    def _await_device(self, chain: Chain) -> None:
        try:
            self._synchronize(chain)
            with self._lock:
                self._finish(chain, None, [])
        except BaseException as error:
            self._token.cancel(error)

    def _synchronize(self, chain: Chain) -> None:
        try:
            if event := self._device_events.get(chain.index):
                event.synchronize()
        except Exception as error:
            self._fail_on_device(chain, error)

    def _fail_on_device(self, chain: Chain, error: Exception) -> None:
        if error is not self._token.reason:
            where = f"{chain.locate(chain.operators[-1])}, or an earlier operator on {chain.device}"
            self._token.cancel(attach(error, where))

    def _finish(self, chain: Chain, queue: ReadyQueue | None, own: list[Chain]) -> None:
        self._in_flight.pop(chain, None)
        self._release(chain.late_children, queue, own)
        self._count_finished(chain)

    def _count_finished(self, chain: Chain) -> None:
        self._queues[chain.pool].finished += 1
        self._unfinished -= 1
        if not self._unfinished:
            self._wake_caller()

    def _release(self, children: list[int], queue: ReadyQueue | None, own: list[Chain]) -> None:
        waiting, ready = self._waiting, []
        for child in children:
            waiting[child] -= 1
            if not waiting[child]:
                ready.append(self._chains[child])
        if ready:
            self._enqueue(ready, queue, own)

    def _enqueue(self, ready: Iterable[Chain], queue: ReadyQueue | None, own: list[Chain]) -> None:
        """Decide who runs each ready chain. `queue` is None for a thread that takes none itself."""
        if self._polls:
            queue = None
        shared = []
        for chain in ready:
            if self._queues[chain.pool] is queue and not self._is_worth_sharing(chain):
                own.append(chain)
            else:
                shared.append(chain)
        if shared and not own and self._queues[shared[0].pool] is queue and not self._shuffler:
            own.append(shared.pop(0))
        for chain in shared:
            self._queues[chain.pool].chains.append(chain)
        for each in self._queues if shared else ():
            each.wake_worker()

    def _is_worth_sharing(self, chain: Chain) -> bool:
        if chain.may_block:
            return True
        if self._shuffler:
            return self._shuffler.random() < 0.7
        if self._options.depth_first or chain.multithreaded or not self._shares_long_chains:
            return False
        return (self._last_cost if chain.cost is None else chain.cost) >= WORTH_A_THREAD_SECONDS
