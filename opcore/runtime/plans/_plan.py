"""Running a plan: its steps in sequence, in loops, side by side and on timers."""

import contextvars
import itertools
import threading
import time
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy import ndarray

from opcore._errors import MissingBlobError, NetError
from opcore.proto import NetDef, PlanDef
from opcore.proto.caffe2_pb2 import ExecutionStep
from opcore.runtime.blobs._blob import Blob, describe
from opcore.runtime.concurrency._cancellation import SIGNAL_CHECK_SECONDS, Cancellation
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._pools import background
from opcore.runtime.concurrency._supervision import INTERRUPT_GRACE_SECONDS, Supervised
from opcore.runtime.executor._net import CompiledNet
from opcore.runtime.plans._checks import check_step
from opcore.runtime.plans._exits import EXIT_MARK, Action, Exits, holds_exits

_workspace_numbers = itertools.count()
_BOOL = np.dtype(bool)


class PlanHost(Protocol):
    """What a plan needs of its workspace."""

    def create_net(self, net: Any, overwrite: bool = False) -> CompiledNet: ...
    def all_nets(self) -> list[CompiledNet]: ...
    def make_child(self) -> "PlanHost": ...
    def find_blob(self, name: str) -> Blob | None: ...
    def create_local_blob(self, name: object) -> Blob: ...
    def reset(self) -> None: ...


class PlanRun(Supervised):
    """One run of a plan. A failure anywhere cancels the token that all its nets follow."""

    def __init__(self, plan: PlanDef, workspace: PlanHost) -> None:
        super().__init__(f"plan {plan.name!r}")
        self._plan = plan
        self._workspace = workspace
        self._nets: dict[str, NetDef] = {}
        for net in plan.network:
            if self._nets.setdefault(net.name, net) != net:
                raise NetError(f"{self.label} has two different nets named {net.name!r}")
        for step in plan.execution_step:
            check_step(step, self._nets)

    def run(self, token: Cancellation, timeout: float | None, allow_fail: bool) -> bool:
        return self.supervise(token, timeout, allow_fail, self._run_steps, token)

    def _run_steps(self, token: Cancellation) -> None:
        for step in self._plan.execution_step:
            token.raise_if_cancelled()
            _prepare(step, _Scope(self._workspace, self._nets, Exits(), token))(token)

    def shut_down(self, reason: str) -> None:
        self.cancel(reason)

    def busy_with(self) -> list[str]:
        nets = [net for net in self._workspace.all_nets() if self.tokens & set(net.joined)]
        return [place for net in nets for place in net.busy_with()]


class _Scope:
    """A workspace, and the nets that have been created in it for the steps that share it."""

    def __init__(
        self,
        workspace: PlanHost,
        definitions: Mapping[str, NetDef],
        exits: Exits,
        token: Cancellation | None,
    ) -> None:
        """With a `token`, a cancellation stops the creation of nets."""
        self.workspace = workspace
        self.exits = exits
        # The nets that nothing outside one step can reach.
        self.unshared: set[str] = set()
        self._token = token
        self._definitions = definitions
        self._nets: dict[str, CompiledNet] = {}

    def net(self, name: str) -> CompiledNet:
        if name not in self._nets:
            if self._token:
                self._token.raise_if_cancelled()
            self._nets[name] = self.workspace.create_net(self._definitions[name], overwrite=True)
        return self._nets[name]

    def run_in_child(self, step: ExecutionStep, token: Cancellation) -> None:
        child = self.workspace.make_child()
        if node := child.find_blob("NODE_ID"):
            number = int(node.fetch().item()) * 65536 + next(_workspace_numbers) % 65536
            child.create_local_blob("GLOBAL_WORKSPACE_ID").feed(np.array(number, np.int32))
        scope = _Scope(child, self._definitions, self.exits, None if holds_exits(step) else token)
        scope.unshared = {name for name, uses in Counter(_net_uses(step)).items() if uses == 1}
        try:
            _Step(step, scope).run(token)
        finally:
            child.reset()


def _net_uses(step: ExecutionStep) -> list[str]:
    """The nets that a step runs in its own workspace; twice if its instances share them."""
    inner = [name for each in step.substep if not each.create_workspace for name in _net_uses(each)]
    return [*step.network, step.report_net, *inner * (1 + (step.num_concurrent_instances > 1))]


def _prepare(step: ExecutionStep, scope: _Scope) -> Action:
    return partial(scope.run_in_child, step) if step.create_workspace else _Step(step, scope).run


class _Step:
    def __init__(self, step: ExecutionStep, scope: _Scope) -> None:
        self._exits = scope.exits
        self._reporters: list[tuple[float, Action]] = []
        nets = [scope.net(name) for name in step.network]
        self._parts: list[Action] = [net.run_as_part for net in nets]
        names = []
        for substep in step.substep:
            if substep.HasField("run_every_ms"):
                self._reporters.append((substep.run_every_ms / 1000, _prepare(substep, scope)))
            else:
                self._parts.append(_prepare(substep, scope))
                names.append(substep.name)
        if step.report_net:
            self._reporters.append((step.report_interval, scope.net(step.report_net).run_as_part))
        instances = max(step.num_concurrent_instances, 1)
        if step.substep and (step.concurrent_substeps or instances > 1):
            self._parts = [partial(_run_together, self._parts * instances, self._exits)]
        elif any(name.endswith(EXIT_MARK) for name in names):
            self._parts = [partial(self._exits.run, list(zip(names, self._parts, strict=True)))]
        self._stop_blob: Blob | None = None
        self._passes: int | None = step.num_iter if step.HasField("num_iter") else 1
        if step.should_stop_blob:
            self._stop_blob = scope.workspace.find_blob(step.should_stop_blob)
            self._passes = 1 if step.only_once else None
            if self._stop_blob is None:
                raise MissingBlobError(
                    f"the stop blob {step.should_stop_blob!r} is not in the workspace, and no net "
                    "of the step writes it",
                    where=f"step {step.name!r}",
                )
        is_lean = self._passes is None and scope.unshared.issuperset(step.network)
        self._own_nets = nets if is_lean else []

    def run(self, token: Cancellation) -> None:
        if not self._reporters:
            self._repeat(token)
            return
        done = Cancellation()
        reporters = [partial(_report, *each, done) for each in self._reporters]

        def work(token: Cancellation) -> None:
            try:
                self._repeat(token)
            except BaseException as error:
                token.cancel(error)
            finally:
                done.cancel()

        _run_together([work, *reporters], self._exits, token)

    def _repeat(self, token: Cancellation) -> None:
        stop_blob = self._stop_blob
        if self._own_nets and stop_blob and _repeat_alone(self._own_nets, stop_blob, token):
            return
        passes = itertools.count() if self._passes is None else range(self._passes)
        for _ in passes if self._parts else ():
            for part in self._parts:
                # Tested afterwards, so that a cancelled run still reaches its exit steps.
                part(token)
                token.raise_if_cancelled()
                if stop_blob is not None and _is_true(stop_blob):
                    return


def _repeat_alone(nets: list[CompiledNet], stop_blob: Blob, token: Cancellation) -> bool:
    """Repeat nets that no other thread runs, without taking turns. False if they are not plain."""
    runs: list[Action] = []
    for net in nets:
        if (calls := net.plain_loop()) is None:
            return False
        runs += calls
    if not runs or (not nets[0].executor.loop and _is_true(stop_blob)):
        return False
    try:
        for net in nets:
            net.join(token)
        for run in itertools.cycle(runs):
            run(token)
            if token.cancelled:
                token.raise_if_cancelled()
            flag = stop_blob.value
            is_false = type(flag) is ndarray and flag.dtype is _BOOL and flag.tobytes() == b"\0"
            if not is_false and _is_true(stop_blob):
                break
    finally:
        for net in nets:
            net.leave()
    return True


def _report(seconds: float, action: Action, done: Cancellation, token: Cancellation) -> None:
    """Wait and run, again and again; the wait that `done` cuts short leads to the last run."""
    woken = Event()
    with done.on_cancel(woken.succeed), token.on_cancel(woken.succeed):
        is_last = False
        while not is_last:
            is_last = woken.wait(seconds)
            token.raise_if_cancelled()
            action(token)


def _is_true(blob: Blob) -> bool:
    if blob.is_empty:
        return False
    value = blob.value if isinstance(blob.value, np.ndarray) else blob.fetch()
    if not isinstance(value, np.ndarray) or value.dtype != bool or value.size != 1:
        raise NetError(f"the stop blob {blob.name!r} must be one bool, not {describe(value)}")
    return bool(value.item())


def _run_together(actions: list[Action], exits: Exits, token: Cancellation) -> None:
    """Run the first action here and each other on a thread, and wait for them all."""

    def guarded(action: Action, ended: Event) -> None:
        try:
            action(token)
        except BaseException as error:
            token.cancel(error)
        finally:
            ended.succeed()

    started: list[Event] = []
    try:
        for action in actions[1:]:
            ended = Event()
            background.submit(partial(contextvars.copy_context().run, guarded, action, ended))
            started.append(ended)
        for first in actions[:1]:
            first(token)
        _join(started, exits, token)
    except BaseException as error:
        token.cancel(error)
        _join(started, exits, token)
    token.raise_if_cancelled()


def _join(started: list[Event], exits: Exits, token: Cancellation) -> None:
    # Other threads give up sooner, so that the exit steps which follow there are not left behind.
    is_main = threading.current_thread() is threading.main_thread()
    grace = INTERRUPT_GRACE_SECONDS / (1 if is_main else 2)
    deadline = float("inf")
    for ended in started:
        while not ended.wait(SIGNAL_CHECK_SECONDS):
            if token.was_interrupted():
                deadline = min(deadline, time.monotonic() + grace)
                if time.monotonic() >= deadline and not exits.are_under_way():
                    return
