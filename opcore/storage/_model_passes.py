"""Letting plugins rewrite a loaded model's net, and undoing that when a folded weight changes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opcore._errors import OpcoreError, add_note
from opcore.graph._uses import boundary, inner_nets
from opcore.proto import NetDef, OperatorDef
from opcore.registry._kernel import Kernel
from opcore.runtime._workspace import Workspace
from opcore.runtime.binding._operator import Operator
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.executor._net import CompiledNet


@dataclass(frozen=True)
class LoadedNet:
    """What a model pass is given: a net on the CPU that keeps no state and never blocks."""

    operators: Sequence[OperatorDef]
    # The kernel that was chosen for each operator.
    kernels: Sequence[Kernel[..., Any]]
    workspace: Workspace
    # The blobs that nobody has given since loading. An input that the init net fills is one too.
    constants: Collection[str]
    outputs: Sequence[str]


@dataclass(frozen=True)
class Rewrite:
    """What a model pass returns: operators that give the same outputs."""

    operators: Sequence[OperatorDef]
    # The constants whose values it has built in. It is undone when one of them is replaced.
    folded: Collection[str]
    # Removes the blobs that the pass added, and refills those that it emptied and still are empty.
    undo: Callable[[], None]


class ModelNet:
    """A model's net, in the best form that the blobs given so far allow."""

    def __init__(
        self,
        net: NetDef,
        workspace: Workspace,
        options: Mapping[str, Any],
        outputs: Sequence[str],
    ) -> None:
        self._workspace = workspace
        self._options = {"type": net.type or "async_scheduling", **options}
        optimize = self._options.pop("optimize", True)
        self._frees = options.keys().isdisjoint({"type", "in_order", "free_blobs"})
        self._outputs = outputs
        # Creating it as written checks it, so that faults are reported in the user's own terms.
        self.compiled = self._as_written = workspace.create_net(net, **self._options)
        self._definition = NetDef()
        self._passes = _passes_for(self._as_written, workspace) if optimize else []
        self._constants: dict[str, None] = {}
        self._folded: list[tuple[Blob, Any]] = []
        self.rewrite: Rewrite | None = None
        if self._passes:
            self._definition.CopyFrom(net)
            needed = boundary(net.op).needed
            self._constants = {name: None for name in needed if not workspace.blobs[name].is_empty}
            if self._constants.keys().isdisjoint(name for op in net.op for name in op.output):
                self._apply_passes()

    def run(self, timeout: float | None) -> None:
        if self.rewrite:
            self._refresh()
        try:
            self.compiled.run(timeout=timeout)
        except OpcoreError as error:
            if self.rewrite:
                advice = "with optimize=False or --no-optimize it runs as written"
                add_note(error, f"The net was rewritten; {advice}.")
            raise

    def _refresh(self) -> None:
        """Start again if a folded blob was replaced. It is never folded again."""
        changed = [blob.name for blob, value in self._folded if blob.value is not value]
        if changed and self.rewrite:
            observers, profiler = self.compiled._observers, self.compiled.profiler
            self.rewrite.undo()
            self.rewrite, self._folded, self.compiled = None, [], self._as_written
            self._workspace._nets[self.compiled.name] = self.compiled
            for name in changed:
                del self._constants[name]
            self._apply_passes()
            self.compiled.profiler = profiler
            self.compiled._observe(observers)

    def _apply_passes(self) -> None:
        workspace = self._workspace
        kernels = [operator.placement.kernel for operator in self._as_written._operators]
        loaded = LoadedNet(self._definition.op, kernels, workspace, self._constants, self._outputs)
        self.rewrite = next(filter(None, (each(loaded) for each in self._passes)), None)
        if self.rewrite is None:
            return
        blobs = [workspace.blobs[name] for name in self.rewrite.folded]
        self._folded = [(blob, blob.value) for blob in blobs]
        net = NetDef()
        net.CopyFrom(self._definition)
        del net.op[:]
        net.op.extend(self.rewrite.operators)
        needed = boundary(net.op).needed
        net.external_input[:] = dict.fromkeys([*net.external_input, *needed])
        net.external_output[:] = self._outputs
        freeing = {"in_order": True, "free_blobs": True} if self._frees else {}
        self.compiled = workspace.create_net(net, overwrite=True, **self._options, **freeing)


def _passes_for(net: CompiledNet, workspace: Workspace) -> list[Callable[[LoadedNet], Any]]:
    """A pass is named after an operator, so its library loads only for nets that have one."""
    registry, operators = workspace.registry, net._operators
    types = dict.fromkeys(operator.definition.type for operator in operators)
    wanted = [name for name in types if registry.providers("model pass", name)]
    if not wanted or net.options.passes or not all(map(_is_transparent, operators)):
        return []
    return list(dict.fromkeys(registry.get("model pass", name) for name in wanted))


def _is_transparent(operator: Operator) -> bool:
    """Whether its inputs and outputs tell all that it does to blobs, and those are on the host."""
    placement = operator.placement
    if placement.may_block or placement.is_async or placement.kernel.aliases:
        return False
    return placement.device.type == "cpu" and not inner_nets(operator.definition)
