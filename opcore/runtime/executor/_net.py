"""A net that has been created in a workspace and can be run any number of times."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextvars import copy_context
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import ref

from opcore._errors import NetError, OpcoreError
from opcore._fork import call_after_fork
from opcore.compiler._locations import attach
from opcore.compiler._options import ExecutorOptions, resolve_options
from opcore.compiler._program import Program, resolve
from opcore.devices._moving import current_stream
from opcore.proto import NetDef
from opcore.runtime.binding._frame import Calls, Frame, Host
from opcore.runtime.binding._state import RunState, running
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.concurrency._background import BackgroundRuns
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._handle import RunHandle
from opcore.runtime.concurrency._pools import background, this_thread
from opcore.runtime.concurrency._supervision import Supervised, has_timeout
from opcore.runtime.executor._detached_run import DetachedRun
from opcore.runtime.executor._executor import Executor
from opcore.runtime.observers._observers import Observer, tell

if TYPE_CHECKING:
    from opcore.compiler._passes import Report
    from opcore.runtime.blobs._aliases import KnownAliases
    from opcore.runtime.observers._profiling import Profiler

_TURN_CHECK_SECONDS = 0.02


class _Basis(NamedTuple):
    """What the named passes have worked from. They run again if more blobs become aliases."""

    net: NetDef
    aliases: "KnownAliases"
    workspace: "ref[Host]"


class CompiledNet(Supervised):
    """Made by `Workspace.create_net`. Runs of one net take turns."""

    def __init__(
        self,
        net: NetDef,
        workspace: Host,
        keywords: Mapping[str, Any],
        program: Program | None = None,
        shared: Calls | None = None,
    ) -> None:
        """A `program` is the net as it was compiled before. `shared` is that of its `Frame`."""
        super().__init__(f"net {net.name!r}")
        self.name: str = net.name
        self.state = RunState()
        # What the passes that the net names have done, and what the hot passes have.
        self.reports: list[Report] = []
        self.hot_reports: list[Report] = []
        self.profiler: Profiler | None = None
        self.to_clear: Sequence[Blob] = ()
        """Internal: the blobs to empty before each run, once hot passes have seen their types."""
        registry = workspace.registry
        self._backends = registry.backends_in_use
        try:
            self.type, self.options = _options_within(workspace, net, keywords)
            program, self._basis = (program, None) if program else self._compile(net, workspace)
            observers = [registry.get("observer", name)() for name in self.options.observers]
        except OpcoreError as error:
            raise error if error.where else attach(error, self.label) from error.__cause__
        frame = Frame(program, workspace, self.state, shared=shared)
        self._install(frame, [*observers, *self._built_in_observers()])
        self._is_closed = False
        self._after_fork()
        call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        self._turn = threading.RLock()
        self.tokens, self.joined = set(), []
        self.executor.abandoned = None
        self._background: BackgroundRuns | None = None
        # While runs that no thread waits for have the turn: their end, and the present one.
        self._detached_until: Event | None = None
        self._detached: DetachedRun | None = None
        running.discard(self.state)

    def __repr__(self) -> str:
        count = len(self.executor.frame.thunks)
        facts = [f"{count} operator{'s' * (count != 1)}", self.type]
        facts += ["check_finite"] * self.options.check_finite
        facts += [f"with a {type(each).__name__}" for each in self.executor.observers]
        facts += ["dropped by a reset"] * self._is_closed
        return f"<CompiledNet {self.name!r}: {', '.join(facts)}>"

    @property
    def chains(self) -> list[list[int]]:
        """The positions of the operators in each chain."""
        return [list(chain.operators) for chain in self.executor.schedule.chains]

    def run(
        self, num_iter: int = 1, *, timeout: float | None = None, allow_fail: bool = False
    ) -> bool:
        """Run the net, and raise the first error of any operator.

        With `allow_fail`, an `OperatorFailedError` makes this return False instead.
        """
        token = Cancellation()
        return self.supervise(token, timeout, allow_fail, self._run_in_turn, token, num_iter)

    def run_async(
        self, num_iter: int = 1, *, timeout: float | None = None, allow_fail: bool = False
    ) -> RunHandle:
        """Start `run` in the background. It holds no thread while it waits."""
        # Of two threads that race here, the loser's runs still take turns, but hold a thread.
        self._background = self._background or BackgroundRuns()
        return self._background.add(self, partial(self.start, num_iter), timeout, allow_fail)

    def run_under(self, token: Cancellation, timeout: float | None) -> None:
        """Internal: `run` once, with a token by which the caller can cancel it."""
        self.supervise(token, timeout, False, self._run_in_turn, token, 1)

    def start(
        self,
        num_iter: int,
        token: Cancellation,
        on_end: Callable[[], object],
        on_idle: Callable[[], object] = bool,
    ) -> None:
        """Internal: run on this pool thread until only waiting is left, under a `Guard`.

        Any thread calls `on_end`, once, with a failure left in the token. `on_idle` is called
        whenever the last thread leaves before that.
        """
        try:
            if not (self.executor.has_async and num_iter):
                self._run_in_turn(token, num_iter)
            else:
                _check_count(num_iter)
                ended = Event()
                self._run_in_turn(token, 1, lambda _: setattr(self, "_detached_until", ended))
                if self._detached_until is ended:
                    ended.add_callback(lambda _: on_end())
                    self._start_detached(num_iter, token, on_idle, ended)
                    return
        except BaseException as error:
            token.cancel(error)
        on_end()

    @property
    def is_waiting(self) -> bool:
        """Internal: whether a run from `start` is under way on no thread."""
        return (run := self._detached) is not None and run.is_idle

    def may_be_bypassed(self) -> bool:
        """Internal: whether it is open, and no observer or check would miss a run."""
        return not (self._is_closed or self.executor.is_watched)

    def _start_detached(
        self, left: int, token: Cancellation, on_idle: Callable[[], object], ended: Event
    ) -> None:
        executor, context = self.executor, copy_context()

        def finish() -> None:
            self._detached = None
            executor.frame.forget_copies()
            try:
                tell(executor.observers, "run_finished", self.name, token.reason)
            except BaseException as error:
                token.cancel(error)
            if left > 1 and not token.cancelled:
                # Not on this thread, whose stack would grow if the runs end as soon as they start.
                again = partial(self._start_detached, left - 1, token, on_idle, ended)
                background.submit(partial(context.run, again))
                return
            running.discard(self.state)
            self._detached_until = None
            ended.succeed()

        try:
            running.add(self.state)
            tell(executor.observers, "run_started", self.name)
            self._before_run()
            self._detached = run = executor.detached_run(token, finish, on_idle)
        except BaseException as error:
            token.cancel(error)
            finish()
        else:
            run.start()

    def add_observer(self, observer: Observer) -> None:
        """Attach an observer, from the next run on."""
        if isinstance(observer, type) or not hasattr(observer, "waits_for_devices"):
            raise NetError(f"an observer is an instance of opcore.Observer, not {observer!r:.200}")
        with self._turn:
            self._install(self.executor.frame, [*self.executor.observers, observer])

    def remove_observer(self, observer: Observer) -> None:
        """Detach an observer, from the next run on."""
        with self._turn:
            others = [each for each in self.executor.observers if each is not observer]
            self._install(self.executor.frame, others)

    def replace_program(self, program: Program, workspace: Host) -> None:
        """Internal: run another form of the same net from now on. Kernels keep their state."""
        with self._turn:
            frame = Frame(program, workspace, self.state, self.executor.frame)
            self._install(frame, self.executor.observers)

    def run_as_part(self, token: Cancellation) -> None:
        """Internal: run once under the token of a plan or an outer net, which supervises it."""
        try:
            self.joined.append(token)
            self._run_in_turn(token, 1)
        finally:
            self.joined.remove(token)
        if token.cancelled:
            token.raise_if_cancelled()

    def plain_loop(self) -> tuple[Callable[[Cancellation], object], ...] | None:
        """Internal: the calls that make up a run, if that is one loop with nothing around it.

        They take no turn, so no other thread may run the net, and they need `join` before them.
        """
        executor = self.executor
        if executor.observers or self._is_closed or self._basis:
            return None
        if executor.is_adaptive or not executor.uses_loop:
            return None
        if self.runs_until_hot > 0 or self._backends:
            return (self._run_once,)
        return (executor.loop.run,) if executor.loop else ()

    def join(self, token: Cancellation) -> None:
        """Internal: be a part of the run that has this token, until `leave`."""
        self.joined.append(token)
        self.state.token = token
        running.add(self.state)

    def leave(self) -> None:
        """Internal: the end of `join`."""
        self.joined.clear()
        running.discard(self.state)

    def shut_down(self, reason: str) -> None:
        """Internal: cancel its runs and refuse new ones."""
        self._is_closed = True
        self.cancel(reason)

    def busy_with(self) -> list[str]:
        """Internal: the operators that are running now."""
        return [place for chain in self.executor.chains_in_use() if (place := chain.running())]

    def _compile(self, net: NetDef, workspace: Host) -> tuple[Program, _Basis | None]:
        if self.options.passes:
            program, basis = self._run_named_passes(net, workspace)
        else:
            program, basis = resolve(net, workspace.registry, self.options), None
        if self.options.free_blobs:
            from opcore.compiler._memory import plan_memory

            program = plan_memory(program, [*net.external_input, *net.external_output])
        return program, basis

    def _run_named_passes(self, net: NetDef, workspace: Host) -> tuple[Program, _Basis | None]:
        # Most nets need none of these modules, and start-up time counts.
        from opcore.compiler._named_passes import resolve_with_passes
        from opcore.graph._building import Environment
        from opcore.runtime.blobs._aliases import KnownAliases

        aliases = KnownAliases(workspace)
        environment = Environment(aliases=aliases.pairs, has_blob=workspace.has_blob)
        program, self.reports = resolve_with_passes(
            net, workspace.registry, self.options, environment
        )
        has_edited = any(each.has_edited and each.stage != "source" for each in self.reports)
        return program, _Basis(net, aliases, ref(workspace)) if has_edited else None

    def _follow_aliases(self, old: _Basis) -> None:
        if old.aliases.have_changed() and (workspace := old.workspace()) is not None:
            program, basis = self._compile(old.net, workspace)
            self.replace_program(program, workspace)
            self._basis = basis

    def _built_in_observers(self) -> list[Observer]:
        observers: list[Observer] = []
        if self.options.enable_profiling:
            from opcore.runtime.observers._profiling import Profiler

            self.profiler = Profiler()
            self.profiler.log_when_dropped(self)
            observers.append(self.profiler)
        if self.options.enable_tracing:
            from opcore.runtime.observers._tracing import PeriodicTracer

            observers.append(PeriodicTracer(self, self.name, self.options))
        return observers

    def _install(self, frame: Frame, observers: Sequence[Observer]) -> None:
        """The executor is made whole and then swapped in, so Ctrl-C leaves one or the other."""
        if self._backends and not frame.has_transfers:
            frame = frame.with_transfers()
        executor = Executor(frame, observers)
        executor.abandoned = self.executor.abandoned if hasattr(self, "executor") else None
        after, count = self.options.late_passes_after, len(frame.thunks)
        gets_hot = after >= 0 and count > 1 and not (self.options.free_blobs or executor.is_watched)
        # A negative count never reaches zero. The first run is needed to fill the blobs.
        self.runs_until_hot = 2 + after // count if gets_hot else -1
        self.executor: Executor = executor
        self.state.blobs, self.hot_reports = frame.blobs, []

    def _run_in_turn(
        self,
        token: Cancellation,
        num_iter: int,
        run_once: Callable[[Cancellation], object] | None = None,
    ) -> None:
        if type(num_iter) is not int or num_iter < 0:
            _check_count(num_iter)
        turn, state = self._turn, self.state
        try:
            while not (turn.acquire(False) or turn.acquire(True, _TURN_CHECK_SECONDS)):
                token.raise_if_cancelled()
            executor = self.executor
            if self._is_closed or executor.abandoned or executor.has_async:
                self._check_can_start(token)
            if self._basis:
                self._follow_aliases(self._basis)
            if self._backends:
                self._expect_devices()
            state.token = token
            run_once = run_once or (self._run_observed if executor.observers else self._run_once)
            try:
                running.add(state)
                for _ in range(num_iter):
                    if token.cancelled:
                        break
                    run_once(token)
            finally:
                running.discard(state)
        finally:
            # Ctrl-C can come right after `acquire`, so only the lock itself knows who holds it.
            try:  # noqa: SIM105
                turn.release()
            except RuntimeError:
                pass

    def _run_once(self, token: Cancellation) -> None:
        self._before_run()
        if self._backends:
            self._run_among_devices(token)
        else:
            self.executor.run(token)

    def _expect_devices(self) -> None:
        """A net that was created before any device was used may now meet a device's values."""
        if not self.executor.frame.has_transfers:
            self._install(self.executor.frame, self.executor.observers)

    def _run_among_devices(self, token: Cancellation) -> None:
        self._expect_devices()
        # A kernel on a stream is running this net, whose own streams know nothing of that one.
        if outer := current_stream.get():
            outer[1].record().synchronize()
        restore = current_stream.set(None)
        try:
            self.executor.run(token)
        finally:
            current_stream.reset(restore)
            self.executor.frame.forget_copies()

    def _before_run(self) -> None:
        self.runs_until_hot -= 1
        if not self.runs_until_hot:
            self._apply_hot_passes()
        for blob in self.to_clear:
            blob.clear()

    def _apply_hot_passes(self) -> None:
        # Loading a pass can take a second, which a run with a timeout may not have.
        if has_timeout() and self.options.late_passes_after:
            self.runs_until_hot = 1
            return
        from opcore.runtime.executor._hot_passes import apply_hot_passes

        registry = self.executor.frame.program.resolver.registry
        self.hot_reports = apply_hot_passes(self.executor.chains_in_use(), registry, self.label)

    def _run_observed(self, token: Cancellation) -> None:
        observers = self.executor.observers
        try:
            tell(observers, "run_started", self.name)
            self._run_once(token)
        except BaseException as error:
            token.cancel(error)
        tell(observers, "run_finished", self.name, token.reason)

    def _check_can_start(self, token: Cancellation) -> None:
        executor = self.executor
        if self._is_closed:
            raise NetError(
                f"{self.label} was dropped when its workspace was reset; create it again"
            )
        if executor.has_async and this_thread.runs_event_loop:
            raise NetError(
                f"{self.label} has asynchronous operators, and `run` would block their event loop",
                hint="In an `async def` kernel, use `await net.run_async()`.",
            )
        while executor.abandoned and not executor.abandoned.wait_until_quiet(_TURN_CHECK_SECONDS):
            token.raise_if_cancelled()
        executor.abandoned = None
        while (ended := self._detached_until) and not ended.wait(_TURN_CHECK_SECONDS):
            token.raise_if_cancelled()


def _check_count(num_iter: int) -> None:
    if not (isinstance(num_iter, Integral) and num_iter >= 0):
        raise ValueError(f"num_iter is a whole number of runs from 0 up, not {num_iter!r:.200}")


def _options_within(
    workspace: Host, net: NetDef, keywords: Mapping[str, Any]
) -> tuple[str, ExecutorOptions]:
    if workspace.is_confined and net.arg:
        from opcore.runtime.observers._tracing import may_trace

        if not may_trace(net, workspace, keywords):
            keywords = {**keywords, "enable_tracing": False}
    return resolve_options(net, workspace.registry, keywords)
