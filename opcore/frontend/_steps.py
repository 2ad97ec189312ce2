"""Execution steps and plans: which nets run, in what order, how often and side by side."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from opcore._errors import NetError
from opcore._misuse import explaining_depth, explains_misuse
from opcore.frontend._blob_reference import BlobReference, blob_names
from opcore.frontend._net import Net
from opcore.proto import NetDef, PlanDef, caffe2_pb2

_step_numbers = itertools.count()
_NETS_OR_SUBSTEPS = "a step holds nets or substeps, never both"
_COUNT_OR_STOP_BLOB = "num_iter cannot go with a stop blob"


def _new_among(nets: Iterable[Net], known: Mapping[str, Net]) -> dict[str, Net]:
    """Those that are not yet known, by name. All are checked before the caller adds any."""
    new: dict[str, Net] = {}
    for net in nets:
        if not isinstance(net, Net):
            raise NetError(f"a step runs Nets, not {type(net).__name__}")
        name = net.Name()
        namesake = known[name] if name in known else new.setdefault(name, net)
        if namesake is not net and namesake.Proto() != net.Proto():
            raise NetError(f"two different nets are named {name!r}; a plan knows nets by name")
    return new


class ExecutionStep:
    """A list of nets or of other steps. It is frozen once it is added to a step or a plan."""

    @explains_misuse
    def __init__(
        self, name: str, nets: Net | Sequence[Net] | None = None, num_iter: int | None = None
    ) -> None:
        self._step = caffe2_pb2.ExecutionStep(name=name, num_iter=num_iter)
        self._nets: dict[str, Net] = {}
        self._substeps: list[ExecutionStep] = []
        self._is_frozen = False
        self.settled_attributes: tuple[str, ...] = ()
        """Internal: the attributes of its nets that a task or a group has turned into steps."""
        if isinstance(nets, Net):
            nets = [nets]
        for net in nets or ():
            self.AddNet(net)

    def __str__(self) -> str:
        return self._step.name

    def Name(self) -> str:
        return self._step.name

    def Proto(self) -> caffe2_pb2.ExecutionStep:
        return self._step

    def HasNets(self) -> bool:
        return bool(self._step.network)

    def HasSubsteps(self) -> bool:
        return bool(self._step.substep)

    def Nets(self) -> list[Net]:
        """Every net that the step uses, at any depth."""
        return list(self._nets.values())

    def Substeps(self) -> "list[ExecutionStep]":
        return list(self._substeps)

    @explains_misuse
    def get_net(self, name: str) -> Net:
        return self._nets[name]

    def get_all_attributes(self, name: str) -> list[Any]:
        """What its nets have attached under `name`."""
        return [found for net in self._nets.values() for found in net.get_attributes(name)]

    def AddNet(self, net: Net) -> Self:
        self._check_change(self.HasSubsteps(), _NETS_OR_SUBSTEPS)
        self._nets.update(_new_among([net], self._nets))
        self._step.network.append(net.Name())
        return self

    @explains_misuse
    def AddSubstep(self, substep: "ExecutionStep | caffe2_pb2.ExecutionStep") -> Self:
        """A step with nothing to run is dropped."""
        self._check_change(self.HasNets(), _NETS_OR_SUBSTEPS)
        if isinstance(substep, caffe2_pb2.ExecutionStep):
            self._step.substep.append(substep)
            return self
        if _has_work(substep):
            new = _new_among(substep.Nets(), self._nets)
            self._step.substep.extend([substep.Proto()])
            self._nets.update(new)
            self._substeps.append(substep)
        substep.freeze()
        return self

    @explains_misuse
    def SetIter(self, num_iter: int) -> None:
        self._check_change(self._step.should_stop_blob, _COUNT_OR_STOP_BLOB)
        self._step.num_iter = num_iter

    @explains_misuse
    def SetShouldStopBlob(self, should_stop_blob: BlobReference | str) -> None:
        """Repeat until this blob is true. It is tested after each net or substep."""
        self._check_change(self._step.HasField("num_iter"), _COUNT_OR_STOP_BLOB)
        (self._step.should_stop_blob,) = blob_names([should_stop_blob])

    @explains_misuse
    def SetOnlyOnce(self, only_once: bool) -> None:
        self._check_change()
        self._step.only_once = only_once

    @explains_misuse
    def SetConcurrentSubsteps(self, concurrent_substeps: bool) -> None:
        self._check_change(self.HasNets(), "only substeps can run side by side, and it holds nets")
        self._step.concurrent_substeps = concurrent_substeps

    @explains_misuse
    def SetNumConcurrentInstances(self, num_concurrent_instances: int) -> None:
        self._check_change()
        self._step.num_concurrent_instances = num_concurrent_instances

    @explains_misuse
    def SetCreateWorkspace(self, create_workspace: bool) -> None:
        self._check_change()
        self._step.create_workspace = create_workspace

    @explains_misuse
    def RunEveryMillis(self, interval: int) -> None:
        """Make this a reporter: it runs on a timer beside its siblings, and once after them."""
        self._check_change()
        self._step.run_every_ms = interval

    @explains_misuse
    def SetReportNet(self, report_net: Net, report_interval: int | None) -> None:
        """Run a net every so many seconds while this step runs, and once at its end."""
        self._check_change(report_interval is None, "report_net needs a report_interval")
        new = _new_among([report_net], self._nets)
        self._step.report_interval = report_interval or 0
        self._nets.update(new)
        self._step.report_net = report_net.Name()

    @classmethod
    @explains_misuse
    def create_from_proto(
        cls,
        step_proto: caffe2_pb2.ExecutionStep,
        net_obj_dict: dict[str, Net | None],
        net_proto_dict: Mapping[str, NetDef],
    ) -> Self:
        """The nets that this makes are noted in `net_obj_dict`, so that steps share them."""
        step = cls(step_proto.name)
        step._step.CopyFrom(step_proto)
        step._step.ClearField("substep")
        for substep in step_proto.substep:
            step.AddSubstep(cls.create_from_proto(substep, net_obj_dict, net_proto_dict))
        for name in filter(None, (*step_proto.network, step_proto.report_net)):
            if name not in net_proto_dict:
                raise NetError(f"the plan has no net {name!r}", where=f"step {step_proto.name!r}")
            net = net_obj_dict.get(name)
            if net is None:
                net = net_obj_dict[name] = Net(net_proto_dict[name])
                net.Proto().name = name  # A Net takes a name of its own, which no step knows.
            step._nets.update(_new_among([net], step._nets))
        return step

    def freeze(self) -> None:
        """Internal: refuse changes from now on, since its definition has been copied."""
        self._is_frozen = True

    def as_plan(self) -> PlanDef:
        """Internal: a plan of this one step, for a workspace to run."""
        networks = [net.Proto() for net in self._nets.values()]
        with explaining_depth():
            return PlanDef(name=self.Name(), network=networks, execution_step=[self._step])

    def _check_change(self, conflicts: object = False, reason: str = "") -> None:
        if self._is_frozen:
            conflicts, reason = True, "a step cannot change once it is part of a step or a plan"
        if conflicts:
            raise NetError(reason, where=f"step {self.Name()!r}")


def _has_work(step: ExecutionStep) -> bool:
    if not isinstance(step, ExecutionStep):
        raise NetError(
            f"an ExecutionStep is needed, not {type(step).__name__}",
            hint="to_execution_step makes one of nets.",
        )
    return step.HasNets() or step.HasSubsteps()


class Plan:
    """Steps that run in sequence. A net's definition is copied when it is first added."""

    @explains_misuse
    def __init__(self, name_or_step: str | ExecutionStep) -> None:
        self._plan = PlanDef(name=str(name_or_step))
        self._nets: dict[str, Net] = {}
        self._steps: list[ExecutionStep] = []
        if not isinstance(name_or_step, str):
            self.AddStep(name_or_step)

    def __str__(self) -> str:
        return self._plan.name

    def Proto(self) -> PlanDef:
        return self._plan

    def Nets(self) -> list[Net]:
        return list(self._nets.values())

    def Steps(self) -> list[ExecutionStep]:
        return list(self._steps)

    @explains_misuse
    def AddNets(self, nets: Iterable[Net]) -> None:
        new = _new_among(nets, self._nets)
        self._plan.network.extend([net.Proto() for net in new.values()])
        self._nets.update(new)

    @explains_misuse
    def AddStep(self, step: ExecutionStep) -> None:
        """A step with nothing to run is dropped."""
        if _has_work(step):
            self.AddNets(step.Nets())
            self._steps.append(step)
            self._plan.execution_step.append(step.Proto())
        step.freeze()

    def get_all_attributes(self, name: str) -> list[Any]:
        """What its nets have attached under `name`."""
        return [found for net in self._nets.values() for found in net.get_attributes(name)]

    @classmethod
    @explains_misuse
    def create_from_proto(cls, plan_proto: PlanDef) -> Self:
        plan = cls(plan_proto.name)
        definitions = {net.name: net for net in plan_proto.network}
        made: dict[str, Net | None] = {}
        for step in plan_proto.execution_step:
            plan.AddStep(ExecutionStep.create_from_proto(step, made, definitions))
        return plan


@explains_misuse
def execution_step(
    default_name: str,
    steps_or_nets: Any,
    num_iter: int | None = None,
    report_net: Net | None = None,
    report_interval: int | None = None,
    concurrent_substeps: bool | None = None,
    should_stop_blob: BlobReference | str | None = None,
    only_once: bool | None = None,
    num_concurrent_instances: int | None = None,
    create_workspace: bool = False,
    run_every_ms: int | None = None,
) -> ExecutionStep:
    """A step of a net, a step, or a list of them. In a mixed list each item becomes a substep."""
    step = ExecutionStep(default_name)
    if should_stop_blob is not None:
        step.SetShouldStopBlob(should_stop_blob)
    if num_iter is not None or should_stop_blob is None:
        step.SetIter(1 if num_iter is None else num_iter)
    if report_net is not None:
        step.SetReportNet(report_net, report_interval)
    plain_fields: dict[str, Any] = {
        "concurrent_substeps": concurrent_substeps,
        "only_once": only_once,
        "num_concurrent_instances": num_concurrent_instances,
        "create_workspace": create_workspace or None,
        "run_every_ms": run_every_ms,
    }
    step.Proto().MergeFrom(caffe2_pb2.ExecutionStep(**plain_fields))
    is_one = isinstance(steps_or_nets, Net | ExecutionStep) or _is_builder(steps_or_nets)
    parts = [steps_or_nets] if is_one else steps_or_nets
    if not isinstance(parts, list | tuple | None):
        raise NetError(
            f"a step is made of a Net, an ExecutionStep or a list, not {type(parts).__name__}",
            where=f"step {default_name!r}",
        )
    holds_nets = all(isinstance(part, Net) for part in parts or ())
    for part in parts or ():
        if holds_nets:
            step.AddNet(part)
        else:
            step.AddSubstep(to_execution_step(part))
    return step


def _is_builder(thing: object) -> bool:
    """Whether it is a NetBuilder, of the layer above."""
    return hasattr(type(thing), "as_step")


def to_execution_step(step_or_nets: Any, default_name: str | None = None) -> ExecutionStep:
    """A step as it is; anything else as a step that runs it once."""
    if isinstance(step_or_nets, ExecutionStep):
        return step_or_nets
    if _is_builder(step_or_nets):
        built: ExecutionStep = step_or_nets.as_step(default_name)
        return built
    if not default_name:
        number = next(_step_numbers)
        default_name = f"step_{number}" if number else "step"
    return execution_step(default_name, step_or_nets)
