"""Deciding, from timings, whether more threads would make a net faster.

Results never depend on the decision, so it is free to change from one run to the next.
"""

from collections.abc import Sequence
from functools import partial

from opcore.compiler._options import ExecutorOptions
from opcore.runtime.binding._operator import Operator
from opcore.runtime.executor._schedule import Schedule

# Handing a chain to another thread and hearing back takes about 30 µs, and the two threads then
# compete for the GIL. Shorter chains than this do not repay that.
WORTH_A_THREAD_SECONDS = 200e-6
_CHEAP_OPERATOR_SECONDS = 3e-6
LARGE_NET = 2000


class Pacer:
    """Chooses between the scheduler, which times each chain, and one plain loop."""

    def __init__(
        self,
        operators: Sequence[Operator],
        aliases: Sequence[tuple[str, str]],
        options: ExecutorOptions,
    ) -> None:
        self._make_schedule = partial(Schedule, operators, aliases, options)
        self.known_schedule: Schedule | None = None
        placements = {id(each.placement): each.placement for each in operators}.values()
        self.has_async = any(each.is_async for each in placements)
        # Whether every operator is synchronous and on the host, so that one loop could run them.
        self.is_plain = not self.has_async and not any(each.backend for each in placements)
        # Whether chains that never block are shared out when they are long. At first they are,
        # unless some kernel fills the cores by itself.
        self.shares_long_chains = not any(each.multithreaded for each in placements)
        self._usual_seconds = len(operators) * _CHEAP_OPERATOR_SECONDS
        can_loop = self.is_plain and not options.polling
        has_one_pool = options.single_pool or len({p.device.numa_node for p in placements}) <= 1
        # An operator that blocks may be waiting for one that comes later in the list.
        any_order = not (options.shuffle_seed or any(each.may_block for each in placements))
        self.is_adaptive = can_loop and has_one_pool and any_order and not options.in_order
        if can_loop and (options.in_order or len(operators) <= 1):
            self.use_loop, self.is_adaptive = True, False
        elif self.is_adaptive and len(operators) > LARGE_NET:
            # Its schedule would take longer to make than many runs, and may never be needed.
            self.use_loop = True
        else:
            schedule = self.schedule()
            is_line = can_loop and has_one_pool and len(schedule.chains) <= 1
            self.use_loop = is_line or (self.is_adaptive and schedule.workers == 1)
            self.is_adaptive &= not self.use_loop

    def schedule(self) -> Schedule:
        self.known_schedule = self.known_schedule or self._make_schedule()
        return self.known_schedule

    def after_scheduled_run(self) -> None:
        total = spread = shareable = 0.0
        long_chains = 0
        for chain in self.schedule().chains:
            cost = chain.cost or 0.0
            total += cost
            if chain.multithreaded:
                spread += cost
            elif cost >= WORTH_A_THREAD_SECONDS:
                shareable += cost
                long_chains += 1
        self.shares_long_chains = long_chains > 1 and shareable > max(spread, total / 4)
        if self.is_adaptive:
            self.use_loop = not self.shares_long_chains
            self._usual_seconds = total

    def after_loop(self, seconds: float) -> None:
        """A run that is far slower than usual has new inputs, so the chains are timed anew."""
        if seconds > 3 * self._usual_seconds + 4 * WORTH_A_THREAD_SECONDS:
            self.use_loop = False
            for chain in self.schedule().chains:
                chain.cost, chain.last_sample = None, float("inf")
        elif seconds < self._usual_seconds:
            self._usual_seconds = seconds
