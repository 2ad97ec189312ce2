"""Sessions run groups, tasks, plans, steps and nets."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._net import Net
from opcore.frontend._steps import Plan, execution_step, to_execution_step
from opcore.pipeline import _setup
from opcore.pipeline._current import default_workspace
from opcore.pipeline._scoped import BuildError
from opcore.pipeline._workspace_types import WorkspaceType, agreed_type
from opcore.pipeline.task import Task, TaskGroup, TaskOutput, TaskOutputList
from opcore.runtime._workspace import Workspace

__all__ = ["CompiledRunnable", "LocalSession", "Session"]


@dataclasses.dataclass(frozen=True)
class CompiledRunnable:
    """A plan and its outputs, as they were when `Session.compile` made them."""

    plan: Plan
    outputs: TaskOutputList


class Session:
    """The base of sessions. A subclass says how a compiled plan is run."""

    def __init__(self) -> None:
        self._is_open = True

    def __enter__(self) -> Self:
        self._check_open()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def is_open(self) -> bool:
        return self._is_open

    def close(self) -> None:
        self._is_open = False

    @classmethod
    def compile(
        cls,
        runnable: Any,
        workspace_type: str | None = None,
        setup_net_list: Sequence[Net] | None = None,
    ) -> CompiledRunnable:
        """Groups are private by default, and all else is global. The setup nets run first."""
        if isinstance(runnable, CompiledRunnable):
            return runnable
        is_task_or_group = isinstance(runnable, Task | TaskGroup)
        declared = runnable.declared_workspace_type if is_task_or_group else None
        default = WorkspaceType.PRIVATE if isinstance(runnable, TaskGroup) else WorkspaceType.GLOBAL
        is_private = (agreed_type(declared, workspace_type) or default) == WorkspaceType.PRIVATE
        outputs: list[TaskOutput] = []
        if isinstance(runnable, TaskGroup):
            step, outputs = runnable.merged(is_private)
            steps = [step]
        elif isinstance(runnable, Task):
            outputs = runnable.outputs()
            steps = [_setup.group_step("group", [runnable.as_task_step(False)], (), is_private)]
        else:
            is_plan = isinstance(runnable, Plan)
            steps = runnable.Steps() if is_plan else [to_execution_step(runnable)]
            whole = execution_step("steps", steps)
            # Otherwise they stay apart, since a plan creates each step's nets only when it is due.
            if is_private or any(_setup.attached(whole, key) for key in _setup.KEYS):
                task = _setup.task_step("task", whole, None, False)
                steps = [_setup.group_step("group", [task], (), is_private)]
        plan = Plan("session")
        for each in (*(setup_net_list or ()), *steps):
            plan.AddStep(to_execution_step(each))
        return CompiledRunnable(plan, TaskOutputList(outputs))

    def run(
        self,
        runnable: Any,
        workspace_type: str | None = None,
        setup_net_list: Sequence[Net] | None = None,
        *,
        timeout: float | None = None,
    ) -> None:
        """Run to the end, and raise the first error of any thread."""
        self._check_open()
        self._run_compiled(self.compile(runnable, workspace_type, setup_net_list), timeout)

    def _run_compiled(self, compiled: CompiledRunnable, timeout: float | None) -> None:
        raise NotImplementedError(f"{type(self).__name__} runs nothing; use a LocalSession")

    def _check_open(self) -> None:
        if not self._is_open:
            raise BuildError("the session is closed")


class LocalSession(Session):
    """Runs everything in one workspace of this process."""

    def __init__(self, ws: Workspace | None = None) -> None:
        super().__init__()
        self._ws = default_workspace() if ws is None else ws

    def _run_compiled(self, compiled: CompiledRunnable, timeout: float | None) -> None:
        # A child workspace writes to the blobs that its parent has, so these outlive it.
        blobs = [BlobReference(name) for name in compiled.outputs.names()]
        for blob in blobs:
            self._ws.create_blob(blob)
        compiled.outputs.set_values(blobs, self._ws.fetch_blob)
        self._ws.run(compiled.plan, timeout=timeout)
