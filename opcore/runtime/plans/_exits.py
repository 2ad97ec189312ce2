"""Steps that run even after their plan has failed.

A PlanDef has no field for this, so the mark is the end of a step's name. To any other runner they
are ordinary steps.
"""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from opcore._errors import NetError
from opcore.proto.caffe2_pb2 import ExecutionStep
from opcore.runtime.concurrency._cancellation import SIGNAL_CHECK_SECONDS, Cancellation
from opcore.runtime.concurrency._clock import clock
from opcore.runtime.concurrency._supervision import Supervised, detached_context

Action: TypeAlias = Callable[[Cancellation], object]

EXIT_MARK = ":on_exit"
# What an exit step undoes. It gets a moment too, or a failure on one thread would race with it.
ENTER_MARK = ":on_enter"
# How long each such step may go on once the plan is cancelled.
EXIT_SECONDS = 5.0
_ENTER_SECONDS = 0.25
# How long all the exit steps together may then wait, since what they wait for has likely stopped.
_WAIT_SECONDS = 0.4


def holds_exits(step: ExecutionStep) -> bool:
    return any(each.name.endswith(EXIT_MARK) or holds_exits(each) for each in step.substep)


class Exits:
    """Runs the marked steps of one plan, and knows whether any is under way."""

    def __init__(self) -> None:
        self._running: set[Cancellation] = set()
        self._last_end = float("-inf")
        self._waits_end = float("inf")

    def are_under_way(self) -> bool:
        """True between one exit step and the next, too."""
        return bool(self._running) or time.monotonic() < self._last_end + SIGNAL_CHECK_SECONDS

    def run(self, parts: list[tuple[str, Action]], token: Cancellation) -> None:
        """Run named substeps in order. After a failure only the exit steps are left to run."""
        may_go_on = True
        for name, part in parts:
            try:
                if name.endswith(EXIT_MARK):
                    self._run_exit(name, part, token)
                elif may_go_on and name.endswith(ENTER_MARK):
                    _shielded(name, part, token, Cancellation(), _ENTER_SECONDS, "it was too late")
                elif may_go_on:
                    # Entered even if the plan is cancelled: it may hold exit steps of its own.
                    part(token)
                    token.raise_if_cancelled()
            except BaseException as error:
                may_go_on = False
                token.cancel(error)
        token.raise_if_cancelled()

    def _run_exit(self, name: str, part: Action, token: Cancellation) -> None:
        def check_wait() -> None:
            if token.cancelled:
                self._waits_end = min(self._waits_end, time.monotonic() + _WAIT_SECONDS)
                if time.monotonic() >= self._waits_end:
                    raise NetError(f"the exit step {name!r} was stopped, as it waited in vain")

        own = _CheckedWaits(check_wait)
        overdue = NetError(f"the exit step {name!r} was stopped after {EXIT_SECONDS:g} s")
        try:
            self._running.add(own)
            _shielded(name, part, token, own, EXIT_SECONDS, overdue)
        finally:
            self._last_end = time.monotonic()
            self._running.discard(own)


class _CheckedWaits(Cancellation):
    """A token that calls `check` again and again during a wait, which it may end by raising."""

    def __init__(self, check: Callable[[], None]) -> None:
        super().__init__()
        self._check = check

    def wait_for(
        self,
        condition: threading.Condition,
        predicate: Callable[[], object],
        timeout: float | None = None,
    ) -> bool:
        deadline = float("inf") if timeout is None else time.monotonic() + timeout
        while (left := deadline - time.monotonic()) > SIGNAL_CHECK_SECONDS:
            if super().wait_for(condition, predicate, SIGNAL_CHECK_SECONDS):
                return True
            self._check()
        return super().wait_for(condition, predicate, left)


def _shielded(
    name: str,
    part: Action,
    token: Cancellation,
    own: Cancellation,
    seconds: float,
    overdue: BaseException | str,
) -> None:
    """Run under a token of its own, which follows the plan's only after a delay."""
    timers: list[object] = []
    # Runs that its kernels start must follow this token, and not the plan's.
    context = detached_context()
    give_up = partial(own.cancel, overdue)
    try:
        with token.on_cancel(lambda: timers.append(clock.call_later(seconds, give_up))):
            context.run(Supervised(f"step {name!r}").supervise, own, None, False, part, own)
    finally:
        for timer in timers:
            clock.cancel(timer)
