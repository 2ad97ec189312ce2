"""Running a frame: as one plain loop, or by the scheduler where timings show that threads pay.

Results never depend on that choice, so it is free to change from one run to the next.
"""

import random
from collections.abc import Callable, Hashable, Sequence
from time import perf_counter

from opcore.runtime.binding._frame import Frame
from opcore.runtime.binding._thunks import Thunk
from opcore.runtime.blobs._tracking import tracking
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.executor._chain import Chain
from opcore.runtime.executor._detached_run import DetachedRun
from opcore.runtime.executor._schedule import Schedule
from opcore.runtime.executor._scheduler import WORTH_A_THREAD_SECONDS, Run
from opcore.runtime.observers._observers import Observer, observed

_CHEAP_OPERATOR_SECONDS = 3e-6
_LARGE_NET = 2000


class Executor:
    def __init__(self, frame: Frame, observers: Sequence[Observer] = ()) -> None:
        self.frame = frame
        self.observers = tuple(observers)
        # A run that was left on Ctrl-C while one of its kernels was still going.
        self.abandoned: Run | None = None
        options, count = frame.program.options, len(frame.thunks)
        # Whether every operator must run by itself, with no fusion or shortcut around it.
        self.is_watched = bool(observers) or options.check_finite
        placements = {each.placement for each in frame.program.instructions}
        self.has_async = any(each.is_async for each in placements)
        # One loop can run operators that are all synchronous and on the host.
        is_plain = not self.has_async and not any(each.backend for each in placements)
        self.loop = Chain(0, frame, range(count)) if is_plain and count else None
        self._schedule: Schedule | None = None
        self._alias_count, self._memory = -1, list[Hashable]()
        self._shuffler = random.Random(options.shuffle_seed) if options.shuffle_seed else None
        # Whether chains that never block are shared out when they are long. At first they are,
        # unless some kernel fills the cores by itself.
        self._shares_long_chains = not any(each.multithreaded for each in placements)
        self._usual_seconds = count * _CHEAP_OPERATOR_SECONDS
        can_loop = is_plain and not options.polling
        has_one_pool = options.single_pool or len({p.device.numa_node for p in placements}) <= 1
        # An operator that blocks may be waiting for one that comes later in the list.
        any_order = not (options.shuffle_seed or any(each.may_block for each in placements))
        self.is_adaptive = can_loop and has_one_pool and any_order and not options.in_order
        if can_loop and (options.in_order or count <= 1):
            self.uses_loop, self.is_adaptive = True, False
        elif self.is_adaptive and count > _LARGE_NET:
            # Its schedule would take longer to make than many runs, and may never be needed.
            self.uses_loop = True
        else:
            is_line = can_loop and has_one_pool and len(self.schedule.chains) <= 1
            self.uses_loop = is_line or (self.is_adaptive and self.schedule.workers == 1)
            self.is_adaptive &= not self.uses_loop
        if self.is_watched:
            self.schedule  # noqa: B018 - Making it wraps the thunks.

    @property
    def schedule(self) -> Schedule:
        """Made when it is first needed, and again if another net makes aliases of its blobs."""
        if self._schedule is None or self._alias_count != tracking.alias_count:
            alias_count = tracking.alias_count
            memory = [self.frame.memory_of(name) for name in self.frame.blobs]
            if self._schedule is None or memory != self._memory:
                self._schedule = self._observed(Schedule(self.frame))
            self._alias_count, self._memory = alias_count, memory
        return self._schedule

    def chains_in_use(self) -> list[Chain]:
        scheduled = self._schedule.chains if self._schedule and not self.uses_loop else []
        return [*filter(None, [self.loop]), *scheduled]

    def run(self, token: Cancellation) -> None:
        if not self.uses_loop:
            run = Run(self.schedule, token, self._shares_long_chains, self._shuffler)
            self.abandoned = run
            run.execute()
            if not token.cancelled:
                self._after_scheduled_run()
            if not token.cancelled or run.wait_until_quiet(0):
                self.abandoned = None
        elif self.loop is None:
            return
        elif self.is_adaptive:
            started = perf_counter()
            self.loop.run(token)
            self._after_loop(perf_counter() - started)
        else:
            self.loop.run(token)

    def detached_run(
        self, token: Cancellation, on_end: Callable[[], object], on_idle: Callable[[], object]
    ) -> DetachedRun:
        def ended() -> None:
            if not token.cancelled:
                self._after_scheduled_run()
            on_end()

        shares = self._shares_long_chains
        return DetachedRun(self.schedule, token, shares, self._shuffler, ended, on_idle)

    def _observed(self, schedule: Schedule) -> Schedule:
        if self.is_watched:
            thunks = {
                index: self._watched_thunk(index, chain.index)
                for chain in schedule.chains
                for index in chain.operators
            }
            for chain in filter(None, [*schedule.chains, self.loop]):
                chain.wrap_thunks(thunks.__getitem__)
        return schedule

    def _watched_thunk(self, index: int, chain: int) -> Thunk:
        frame = self.frame
        thunk = frame.thunks[index]
        if frame.program.options.check_finite:
            from opcore.runtime.observers._finite import checking_finite

            thunk = checking_finite(frame, index)
        return observed(thunk, frame, index, chain, self.observers) if self.observers else thunk

    def _after_scheduled_run(self) -> None:
        total = spread = shareable = 0.0
        long_chains = 0
        for chain in self.schedule.chains:
            cost = chain.cost or 0.0
            total += cost
            if chain.multithreaded:
                spread += cost
            elif cost >= WORTH_A_THREAD_SECONDS:
                shareable += cost
                long_chains += 1
        self._shares_long_chains = long_chains > 1 and shareable > max(spread, total / 4)
        if self.is_adaptive:
            self.uses_loop = not self._shares_long_chains
            self._usual_seconds = total

    def _after_loop(self, seconds: float) -> None:
        """A run that is far slower than usual has new inputs, so the chains are timed anew."""
        if seconds > 3 * self._usual_seconds + 4 * WORTH_A_THREAD_SECONDS:
            self.uses_loop = False
            for chain in self.schedule.chains:
                chain.cost, chain.last_sample = None, float("inf")
        elif seconds < self._usual_seconds:
            self._usual_seconds = seconds
