"""Running the passes on a model's net, and again when a weight that they built in has changed."""

from collections.abc import Collection, Sequence
from typing import Any

from opcore.compiler._lowering import to_graph, to_program
from opcore.compiler._memory import plan_memory
from opcore.compiler._passes import PassManager, Report
from opcore.graph._building import Environment
from opcore.models._model_passes import Rewrite, adapters
from opcore.models._weights import Weights
from opcore.proto import NetDef, OperatorDef
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._aliases import KnownAliases
from opcore.runtime.executor._net import CompiledNet

# Smaller intermediates stay in their blobs, where the next call reuses their memory.
_FREE_FROM_BYTES = 1 << 17


class Optimizer:
    """Keeps a net in the best form that its weights allow. It never changes a blob of the user's.

    Ctrl-C may come anywhere. The net then has its old program or its new one, whole, and
    `_is_current` is false until both the program and the watch on its weights are in place.
    """

    def __init__(
        self,
        net: CompiledNet,
        workspace: Workspace,
        inputs: Collection[str],
        outputs: Collection[str],
    ) -> None:
        self.reports: list[Report] = []
        self._net = net
        self._workspace = workspace
        self._outputs = outputs
        self.as_written = net.executor.frame.program
        # The inputs, and each weight that has changed once, since it is likely to change again.
        self._varying = set(inputs)
        self._weights = Weights(workspace, self._varying)
        self._rewrites: list[Rewrite] = []
        self._is_current = self.has_rewritten = False
        self.before_run()

    def before_run(self) -> None:
        if changed := self._weights.changed():
            self._is_current = False
            self._varying.update(changed)
        if not self._is_current or self._aliases.have_changed():
            self._is_current = False
            self._optimize()
            self._is_current = True

    def after_run(self) -> None:
        self._weights.forget_reads()

    def _optimize(self) -> None:
        self._weights.stop_watching()
        self._weights = weights = Weights(self._workspace, self._varying)
        while self._rewrites:
            self._rewrites[-1].undo()
            self._rewrites.pop()
        workspace, program = self._workspace, self.as_written
        self._aliases = KnownAliases(workspace)
        environment = Environment(
            outputs=frozenset(self._outputs),
            aliases=self._aliases.pairs,
            is_weight=weights.is_weight,
            read_weight=weights.read,
            has_blob=workspace.has_blob,
            run=self._run_alone,
        )
        older_kind = adapters(program.net.op, workspace, weights, self._rewrites)
        manager = PassManager(workspace.registry, older_kind)
        graph = manager.run(to_graph(program, environment), ["simplify", "fuse", "clean"])
        if graph.edits:
            from_bytes = 0 if program.options.free_blobs else _FREE_FROM_BYTES
            program = plan_memory(to_program(graph, program), self._outputs, from_bytes)
        if graph.edits or self.has_rewritten:
            self.has_rewritten = True
            self._net.replace_program(program, workspace)
        self.reports, self.has_rewritten = manager.reports, bool(graph.edits)
        weights.start_watching()

    def _run_alone(self, definition: OperatorDef, inputs: Sequence[Any]) -> list[Any]:
        scratch = Workspace(registry=self._workspace.registry, allow_write=())
        for name, value in zip(definition.input, inputs, strict=True):
            scratch.create_blob(name).value = value
        net = NetDef(name=self._net.name, op=[definition])
        scratch.run(net, enable_profiling=False, enable_tracing=False, passes=(), observers=())
        blobs = [scratch.create_blob(name) for name in definition.output]
        return [None if blob.is_empty else blob.value for blob in blobs]
