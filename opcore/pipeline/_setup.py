"""Moving the init, exit and reporter blocks that nets carry into their places around a step."""

from collections.abc import Iterator, Sequence
from typing import Any

from opcore.frontend._net import Net
from opcore.frontend._steps import ExecutionStep, execution_step, to_execution_step
from opcore.runtime.plans._exits import ENTER_MARK, EXIT_MARK

LOCAL_SETUP = "local_setup"
LOCAL_REPORT = "local_report_step"
TASK_SETUP = "task_setup"
INSTANCE_SETUP = "task_instance_setup"
TASK_REPORT = "report_step"
KEYS = (LOCAL_SETUP, LOCAL_REPORT, TASK_SETUP, INSTANCE_SETUP, TASK_REPORT)


class SetupNets:
    """Attached to a net by `add_attribute`, it runs nets before and after a task or a group."""

    def __init__(self, init_nets: Any = None, exit_nets: Any = None) -> None:
        self.init_nets = init_nets
        self.exit_nets = exit_nets

    def __repr__(self) -> str:
        return f"SetupNets(init_nets={self.init_nets}, exit_nets={self.exit_nets})"

    def setup(self, init_net: Net) -> Any:
        return self.init_nets

    def exit(self, exit_net: Net) -> Any:
        return self.exit_nets


def attached(step: ExecutionStep, key: str) -> list[Any]:
    """What the step's nets carry under `key` and no inner task or group has used, each once."""
    found = (each for net in _unsettled_nets(step, key) for each in net.get_attributes(key))
    return list({id(each): each for each in found}.values())


def _unsettled_nets(step: ExecutionStep, key: str) -> Iterator[Net]:
    if key not in step.settled_attributes:
        definition = step.Proto()
        yield from map(step.get_net, filter(None, (*definition.network, definition.report_net)))
        for substep in step.Substeps():
            yield from _unsettled_nets(substep, key)


def reporter(work: Any, interval_ms: int) -> ExecutionStep:
    return execution_step("reporter", work, run_every_ms=interval_ms)


def task_step(
    name: str, body: ExecutionStep, num_instances: int | None, is_private: bool
) -> ExecutionStep:
    step = _surround(f"{name}/instance", body, INSTANCE_SETUP, TASK_REPORT)
    if num_instances is not None and num_instances > 1:
        instance = execution_step(f"{name}/workspace", step, create_workspace=True)
        step = execution_step(f"{name}/instances", instance, num_concurrent_instances=num_instances)
    step = execution_step(name, _surround(name, step, TASK_SETUP), create_workspace=is_private)
    step.settled_attributes = (INSTANCE_SETUP, TASK_REPORT, TASK_SETUP)
    return step


def group_step(
    name: str, tasks: list[ExecutionStep], reporters: Sequence[ExecutionStep], is_private: bool
) -> ExecutionStep:
    together = execution_step(f"{name}/tasks", tasks, concurrent_substeps=True)
    step = _surround(name, together, LOCAL_SETUP, LOCAL_REPORT, reporters)
    step = execution_step(name, step, create_workspace=is_private)
    step.settled_attributes = KEYS
    return step


def _surround(
    name: str,
    body: ExecutionStep,
    key: str,
    report_key: str | None = None,
    reporters: Sequence[ExecutionStep] = (),
) -> ExecutionStep:
    reporters = [*reporters, *(attached(body, report_key) if report_key else ())]
    if reporters:
        body = execution_step(f"{name}/reported", [body, *reporters])
    inits: list[ExecutionStep] = []
    exits: list[ExecutionStep] = []
    for each in attached(body, key):
        if survey := getattr(each, "survey_tasks", None):
            survey(body)
        inits += _steps_of(each, "setup", f"{name}/init", ENTER_MARK)
        mark = "" if getattr(each, "needs_success", False) else EXIT_MARK
        exits += _steps_of(each, "exit", f"{name}/exit", mark)
    return execution_step(f"{name}/body", [*inits, body, *exits]) if inits or exits else body


def _steps_of(owner: object, method: str, name: str, mark: str) -> list[ExecutionStep]:
    """The method may add operators to the net that it is given, and return more nets or steps."""
    if not hasattr(owner, method):
        return []
    net = Net(name)
    returned = getattr(owner, method)(net)
    more = returned if isinstance(returned, list | tuple) else [returned]
    parts = [net] if net.Proto().op else []
    parts += [each for each in more if each is not None and each is not net]
    return [execution_step(name + mark, list(map(to_execution_step, parts)))] if parts else []
