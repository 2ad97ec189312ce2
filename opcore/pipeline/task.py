"""Tasks, which are steps with outputs and setup, and groups of tasks that run side by side."""

from collections.abc import Callable, Mapping, Sequence
from types import TracebackType
from typing import Any, Self

from opcore.frontend._net import Net
from opcore.frontend._steps import ExecutionStep, execution_step, to_execution_step
from opcore.pipeline import _setup
from opcore.pipeline._builder import NetBuilder
from opcore.pipeline._nodes import Cluster, Node
from opcore.pipeline._outputs import TaskOutput, TaskOutputList
from opcore.pipeline._scoped import BuildError, Scoped
from opcore.pipeline._setup import SetupNets
from opcore.pipeline._workspace_types import WorkspaceType, agreed_type

__all__ = [
    "Cluster",
    "Node",
    "SetupNets",
    "Task",
    "TaskGroup",
    "TaskOutput",
    "TaskOutputList",
    "WorkspaceType",
    "final_output",
]


class Task(Scoped):
    """A step in the current group. As a `with` block, it is what `ops` adds there.

    Each of `num_instances` runs the step on a thread, in a child workspace.
    """

    TASK_SETUP = _setup.TASK_SETUP
    TASK_INSTANCE_SETUP = _setup.INSTANCE_SETUP
    REPORT_STEP = _setup.TASK_REPORT

    def __init__(
        self,
        step: Any = None,
        outputs: Any = None,
        workspace_type: str | None = None,
        group: "TaskGroup | None" = None,
        node: object = None,
        name: str | None = None,
        num_instances: int | None = None,
    ) -> None:
        if num_instances is not None and num_instances < 1:
            raise BuildError(f"a task has at least one instance, not {num_instances}")
        self.node = str(Node.current() if node is None else node)
        self.group: TaskGroup | None = TaskGroup.current(group, required=False)
        stem = f"{self.node}/{name or 'task'}"
        self.name: str = self.group.unused_name(stem) if self.group else stem
        self._workspace_type = agreed_type(workspace_type)
        self._num_instances = num_instances
        self._body: ExecutionStep | None = None
        self._builder: NetBuilder | None = None
        self._steps: dict[bool, ExecutionStep] = {}
        self._outputs: list[TaskOutput] = []
        self._already_used = False
        if step is not None:
            self.set_step(step)
        if outputs is not None:
            self.add_outputs(outputs)
        if self.group:
            self.group.add(self)

    def __repr__(self) -> str:
        return f"Task(name={self.name}, node={self.node}, outputs={self._outputs})"

    def __enter__(self) -> Self:
        self._check_open()
        if self._body is not None:
            raise BuildError(f"the task {self.name!r} has a step already")
        self._builder = NetBuilder(_fullname=self.name).__enter__()
        return super().__enter__()

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        super().__exit__(error_type, error, traceback)
        builder, self._builder = self._builder, None
        if builder is not None:
            builder.__exit__(error_type, error, traceback)
        if error_type is None:
            self.set_step(builder)
        elif self.group:
            self.group.remove_task(self)

    def workspace_type(self) -> str | None:
        return self._workspace_type or (self.group.workspace_type() if self.group else None)

    def set_step(self, step: Any) -> None:
        self._check_open()
        self._body = to_execution_step(step)

    def get_step(self) -> ExecutionStep:
        """Its step between its task and instance blocks. The task cannot change afterwards."""
        return self.as_task_step(self.workspace_type() == WorkspaceType.PRIVATE)

    def add_output(self, output: Any) -> TaskOutput:
        self._check_open()
        self._outputs.append(output if isinstance(output, TaskOutput) else TaskOutput(output))
        return self._outputs[-1]

    def add_outputs(self, outputs: Any) -> TaskOutput | list[TaskOutput]:
        if isinstance(outputs, list | tuple):
            return [self.add_output(each) for each in outputs]
        return self.add_output(outputs)

    def outputs(self) -> list[TaskOutput]:
        return self._outputs

    def output_list(self) -> TaskOutputList:
        return TaskOutputList(self._outputs)

    @property
    def declared_workspace_type(self) -> str | None:
        """Internal: the type that was asked for, without any default."""
        return self._workspace_type

    def freeze(self) -> None:
        """Internal: refuse changes from now on."""
        self._already_used = True

    def as_task_step(self, is_private: bool) -> ExecutionStep:
        """Internal: `get_step`, for a run that decides where the task's blobs live."""
        if self._builder is not None:
            raise BuildError(f"the task {self.name!r} cannot be used inside its own block")
        self.freeze()
        if is_private not in self._steps:
            body = self._body or execution_step(self.name, [])
            step = _setup.task_step(self.name, body, self._num_instances, is_private)
            self._steps[is_private] = step
        return self._steps[is_private]

    def _check_open(self) -> None:
        if self._already_used:
            raise BuildError(f"the task {self.name!r} has been used, and cannot change")


class TaskGroup(Scoped):
    """Tasks that run side by side. It is private unless it or one of its tasks says otherwise."""

    LOCAL_SETUP = _setup.LOCAL_SETUP

    def __init__(self, workspace_type: str | None = None) -> None:
        self._workspace_type = agreed_type(workspace_type)
        self._tasks: list[Task] = []
        self._reporters: list[tuple[str, ExecutionStep]] = []
        self._remote_nets: list[Net] = []
        self._already_used = False

    def __repr__(self) -> str:
        return (
            f"TaskGroup(tasks={self._tasks}, workspace_type={self.workspace_type()}, "
            f"remote_nets={self._remote_nets})"
        )

    def workspace_type(self) -> str | None:
        return self._workspace_type or (WorkspaceType.PRIVATE if self._tasks else None)

    def add(self, task: Task) -> None:
        self._check_open()
        self._workspace_type = agreed_type(self._workspace_type, task.declared_workspace_type)
        task.group = self
        if task not in self._tasks:
            self._tasks.append(task)

    def tasks(self) -> list[Task]:
        """Neither the group nor its tasks can change afterwards."""
        self._already_used = True
        for task in self._tasks:
            task.freeze()
        return list(self._tasks)

    def num_registered_tasks(self) -> int:
        return len(self._tasks)

    def used_nodes(self) -> list[str]:
        return list(dict.fromkeys(task.node for task in self._tasks))

    def add_remote_net(self, net: Net) -> None:
        """Keep a net for a session that spans machines. A local session does not run it."""
        self._remote_nets.append(net)

    def remote_nets(self) -> list[Net]:
        return self._remote_nets

    def report_step(self, step: Any = None, node: object = None, interval_ms: int = 1000) -> None:
        """Run a step on a timer beside the node's tasks, and once after them."""
        self._check_open()
        name = str(Node.current() if node is None else node)
        self._reporters.append((name, _setup.reporter(step, interval_ms)))

    def report_net(
        self, net: Net | None = None, node: object = None, report_interval: float = 5
    ) -> Net:
        """Like `report_step`, in seconds. Operators can still be added to the net returned."""
        net = net or Net("report")
        self.report_step(net, node, round(report_interval * 1000))
        return net

    def tasks_by_node(self, node_remap: Callable[[str], str] | None = None) -> "TaskGroup":
        """A group with one task for each node, which holds that node's tasks and local blocks."""
        names = dict.fromkeys([*self.used_nodes(), *(node for node, _ in self._reporters)])
        places: Mapping[str, str] = {name: (node_remap or str)(name) for name in names}
        is_private = self._workspace_type != WorkspaceType.GLOBAL
        grouped = TaskGroup(WorkspaceType.GLOBAL)
        for place in dict.fromkeys(places.values()):
            nodes = [name for name in names if places[name] == place]
            step, outputs = self.merged(is_private, nodes)
            Task(step, outputs, group=grouped, node=place, name="grouped_by_node")
        return grouped

    def to_task(self, node: object = None) -> Task:
        """All its tasks as one, which belongs to no open group."""
        name = str(Node.current() if node is None else node)
        tasks = self.tasks_by_node(lambda _: name).tasks()
        return tasks[0] if tasks else Task(group=TaskGroup(), node=name)

    @property
    def declared_workspace_type(self) -> str | None:
        """Internal: the type that was asked for, without any default."""
        return self._workspace_type

    def unused_name(self, stem: str) -> str:
        """Internal: a name that none of its tasks has."""
        taken, name = {task.name for task in self._tasks}, stem
        for number in range(1, len(taken) + 1):
            if name in taken:
                name = f"{stem}:{number}"
        return name

    def remove_task(self, task: Task) -> None:
        """Internal: forget a task whose block has failed."""
        self._tasks.remove(task)

    def as_step(self, name: str | None = None) -> ExecutionStep:
        """Internal: what `to_execution_step` makes of it."""
        return self.merged(self._workspace_type != WorkspaceType.GLOBAL)[0]

    def merged(
        self, is_private: bool, nodes: Sequence[str] | None = None
    ) -> tuple[ExecutionStep, list[TaskOutput]]:
        """Internal: the tasks of some nodes, or of all, as one step, and their outputs."""
        tasks = [task for task in self.tasks() if nodes is None or task.node in nodes]
        reporters = [step for node, step in self._reporters if nodes is None or node in nodes]
        steps = [task.as_task_step(is_private) for task in tasks]
        outputs = [output for task in tasks for output in task.outputs()]
        return _setup.group_step("group", steps, reporters, is_private), outputs

    def _check_open(self) -> None:
        if self._already_used:
            raise BuildError("the group has been used, and cannot change")


def final_output(blob_or_record: Any) -> TaskOutput:
    """Keep a blob, a list or a record beyond the run of the current task, or of a new one."""
    task: Task = Task.current(required=False) or Task()
    return task.add_output(blob_or_record)
