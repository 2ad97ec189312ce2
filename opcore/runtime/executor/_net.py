"""A net that has been created in a workspace and can be run any number of times."""

import random
import threading
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from time import perf_counter
from typing import TYPE_CHECKING, Any

from opcore._errors import NetError, OpcoreError
from opcore._fork import call_after_fork
from opcore.compiler._options import resolve_options
from opcore.proto import NetDef
from opcore.runtime._context import NetState
from opcore.runtime._freeing import free_after_last_use
from opcore.runtime._late_passes import apply_late_passes
from opcore.runtime._linking import Linker
from opcore.runtime.binding._operator import attach
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._handle import RunHandle
from opcore.runtime.concurrency._pools import this_thread
from opcore.runtime.concurrency._supervision import Supervised
from opcore.runtime.executor._chain import Chain
from opcore.runtime.executor._pacing import Pacer
from opcore.runtime.executor._schedule import Schedule
from opcore.runtime.executor._scheduler import Run
from opcore.runtime.observers._observers import Observer, observed, tell

if TYPE_CHECKING:
    from opcore.runtime._workspace import Workspace
    from opcore.runtime.observers._profiling import Profiler

_TURN_CHECK_SECONDS = 0.02


class CompiledNet(Supervised):
    """Made by `Workspace.create_net`. Runs of one net take turns."""

    def __init__(self, net: NetDef, workspace: "Workspace", keywords: Mapping[str, Any]) -> None:
        super().__init__(f"net {net.name!r}")
        self.name: str = net.name
        registry = workspace.registry
        try:
            self.type, self.options = resolve_options(net, registry, keywords)
            for name in self.options.passes:
                net = _apply_pass(registry.get("graph pass", name), name, net)
            observers = [registry.get("observer", name)() for name in self.options.observers]
        except OpcoreError as error:
            raise attach(error, self._label) from error.__cause__
        self._current = NetState()
        self._operators = operators = Linker(net, workspace, self.options, self._current).link()
        if self.options.free_blobs:
            free_after_last_use(operators, net, self._current.aliases)
        self._pacer = Pacer(operators, self._current.aliases, self.options)
        self._has_async = self._pacer.has_async
        self._loop = Chain(0, operators) if self._pacer.is_plain and operators else None
        seed = self.options.shuffle_seed
        self._shuffler = random.Random(seed) if seed else None
        self._observers: tuple[Observer, ...] = ()
        self.profiler: Profiler | None = None
        if self.options.enable_profiling:
            from opcore.runtime.observers import _profiling

            self.profiler = _profiling.Profiler()
            self.profiler._log_when_dropped(self)
            observers.append(self.profiler)
        if self.options.enable_tracing:
            from opcore.runtime.observers._tracing import PeriodicTracer

            observers.append(PeriodicTracer(self, self.name, self.options))
        self._is_closed = False
        self._registry = registry
        self._count_down_to_late_passes()
        self._after_fork()
        call_after_fork(self._after_fork)
        if observers:
            self._observe(observers)

    def _after_fork(self) -> None:
        self._turn = threading.RLock()
        self._tokens, self._joined = set(), []
        # A run that was left on Ctrl-C while one of its kernels was still going.
        self._abandoned: Run | None = None

    def __repr__(self) -> str:
        return f"<CompiledNet {self.name!r}: {len(self._operators)} operators, {self.type}>"

    @property
    def _schedule(self) -> Schedule:
        return self._pacer.schedule()

    @property
    def chains(self) -> list[list[int]]:
        """The positions of the operators in each chain."""
        return [[each.index for each in chain.operators] for chain in self._schedule.chains]

    def run(
        self, num_iter: int = 1, *, timeout: float | None = None, allow_fail: bool = False
    ) -> bool:
        """Run the net, and raise the first error of any operator.

        With `allow_fail`, an `OperatorFailedError` makes this return False instead.
        """
        token = Cancellation()
        return self._supervise(token, timeout, allow_fail, self._run_in_turn, token, num_iter)

    def run_async(
        self, num_iter: int = 1, *, timeout: float | None = None, allow_fail: bool = False
    ) -> RunHandle:
        """Start `run` on another thread."""
        return RunHandle(
            self,
            lambda token: self._supervise(
                token, timeout, allow_fail, self._run_in_turn, token, num_iter
            ),
        )

    def add_observer(self, observer: Observer) -> None:
        """Attach an observer, from the next run on."""
        with self._turn:
            self._observe([*self._observers, observer])

    def remove_observer(self, observer: Observer) -> None:
        with self._turn:
            self._observe([each for each in self._observers if each is not observer])

    def _run_as_part(self, token: Cancellation) -> None:
        """Run once under the token of a plan or an outer net, which supervises it."""
        try:
            self._joined.append(token)
            self._run_in_turn(token, 1)
        finally:
            self._joined.remove(token)
        if token.cancelled:
            token.raise_if_cancelled()

    def _lend_program(self) -> tuple[Callable[[Cancellation], object], ...] | None:
        """For a caller that alone runs the net: the calls of a run, if that is one plain loop.

        The caller joins the net with its token, and makes that the current one.
        """
        pacer = self._pacer
        if self._observers or self._is_closed or pacer.is_adaptive or not pacer.use_loop:
            return None
        if self._runs_before_passes > 0:
            return (self._run_once,)
        return (self._loop.run,) if self._loop else ()

    def _run_in_turn(self, token: Cancellation, num_iter: int) -> None:
        if num_iter != 1 and not (isinstance(num_iter, Integral) and num_iter >= 0):
            raise ValueError(f"num_iter is a whole number of runs from 0 up, not {num_iter!r}")
        turn = self._turn
        try:
            while not (turn.acquire(False) or turn.acquire(True, _TURN_CHECK_SECONDS)):
                token.raise_if_cancelled()
            if self._is_closed or self._abandoned or self._has_async:
                self._check_can_start(token)
            self._current.token = token
            run_once = self._run_observed if self._observers else self._run_once
            for _ in range(num_iter):
                if token.cancelled:
                    break
                run_once(token)
        finally:
            # Ctrl-C can come right after `acquire`, so only the lock itself knows who holds it.
            try:  # noqa: SIM105
                turn.release()
            except RuntimeError:
                pass

    def _count_down_to_late_passes(self) -> None:
        """A negative count never reaches zero. The first run is needed to fill the blobs."""
        wanted = self.options.late_passes_after
        is_wanted = wanted >= 0 and len(self._operators) > 1 and not self.options.free_blobs
        self._runs_before_passes = 2 + wanted // len(self._operators) if is_wanted else -1

    def _apply_late_passes(self, token: Cancellation) -> None:
        # Loading a pass can take a second, which a run with a timeout may not have.
        if self._observers or (token._has_timeout and self.options.late_passes_after):
            self._runs_before_passes = 1
        else:
            loop = [self._loop] if self._loop else []
            chains = [] if self._pacer.use_loop else self._schedule.chains
            apply_late_passes([*loop, *chains], self._registry, self._label)

    def _run_once(self, token: Cancellation) -> None:
        self._runs_before_passes -= 1
        if not self._runs_before_passes:
            self._apply_late_passes(token)
        pacer = self._pacer
        if not pacer.use_loop:
            self._abandoned = run = Run(
                self._schedule, token, pacer.shares_long_chains, self._shuffler
            )
            run.execute()
            if not token.cancelled:
                pacer.after_scheduled_run()
            if not token.cancelled or run.wait_until_quiet(0):
                self._abandoned = None
        elif self._loop is None:
            return
        elif pacer.is_adaptive:
            started = perf_counter()
            self._loop.run(token)
            pacer.after_loop(perf_counter() - started)
        else:
            self._loop.run(token)

    def _run_observed(self, token: Cancellation) -> None:
        try:
            tell(self._observers, "run_started", self.name)
            self._run_once(token)
        except BaseException as error:
            token.cancel(error)
        tell(self._observers, "run_finished", self.name, token.reason)

    def _check_can_start(self, token: Cancellation) -> None:
        if self._is_closed:
            raise NetError(
                f"{self._label} was dropped when its workspace was reset; create it again"
            )
        if self._has_async and this_thread.runs_event_loop:
            raise NetError(
                f"{self._label} has asynchronous operators, and `run` would block their event loop",
                hint="In an `async def` kernel, use `await net.run_async()`.",
            )
        while self._abandoned and not self._abandoned.wait_until_quiet(_TURN_CHECK_SECONDS):
            token.raise_if_cancelled()
        self._abandoned = None

    def _close(self, reason: str) -> None:
        self._is_closed = True
        self.cancel(reason)

    def _busy_with(self) -> list[str]:
        schedule = self._pacer.known_schedule
        chains = [*(schedule.chains if schedule else ()), *filter(None, [self._loop])]
        return [str(operator) for chain in chains if (operator := chain.running())]

    def _observe(self, observers: Sequence[Observer]) -> None:
        self._observers = tuple(observers)
        self._count_down_to_late_passes()
        steps = {
            each.index: observed(each.step, each, chain.index, self._observers)
            for chain in self._schedule.chains
            for each in chain.operators
        }
        for chain in filter(None, [*self._schedule.chains, self._loop]):
            chain.use_steps(steps if observers else None)


def _apply_pass(graph_pass: Any, name: str, net: NetDef) -> NetDef:
    copy = NetDef()
    copy.CopyFrom(net)
    result = graph_pass(copy)
    if not isinstance(result, NetDef):
        raise NetError(f"graph pass {name!r} returned {type(result).__name__}, not a NetDef")
    return result
