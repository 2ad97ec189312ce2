"""Running the passes on a model's net, and again when a weight that they built in has changed."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from opcore.compiler._lowering import to_graph, to_program
from opcore.compiler._memory import plan_memory
from opcore.compiler._passes import PassManager, Report
from opcore.compiler._program import Program
from opcore.graph._building import Environment
from opcore.graph._graph import Shortcut
from opcore.models._functions import NodeFunction
from opcore.models._model_passes import Rewrite, adapters
from opcore.models._weights import Weights
from opcore.proto import NetDef, OperatorDef
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._aliases import KnownAliases

# Smaller intermediates stay in their blobs, where the next call reuses their memory. Many frames
# cannot afford as much of that as one.
_FREE_FROM_BYTES, _FREE_FROM_BYTES_IF_MANY = 1 << 17, 1 << 12


class Optimizer:
    """Keeps a program in the best form that its weights allow. It never changes a user's blob.

    Ctrl-C may come anywhere. `_is_current` is false until both the program and the watch on its
    weights are in place.
    """

    def __init__(
        self,
        program: Program,
        workspace: Workspace,
        inputs: Collection[str],
        outputs: Collection[str],
        is_concurrent: bool,
        is_declared: bool,
        precision: str,
    ) -> None:
        self._precision = precision
        self.reports: list[Report] = []
        self.as_written = self._program = program
        self._workspace = workspace
        self._outputs = outputs
        # Programs may look into the workspace of a Caffe2 net that no pass has touched.
        self._frees_always = is_concurrent or is_declared
        usual = _FREE_FROM_BYTES_IF_MANY if is_concurrent else _FREE_FROM_BYTES
        self._free_from_bytes = 0 if program.options.free_blobs else usual
        # The inputs, and each weight that has changed once, since it is likely to change again.
        self._varying = set(inputs)
        self._weights = Weights(workspace, self._varying)
        self._rewrites: list[Rewrite] = []
        self._is_current = self.has_rewritten = False
        self.shortcut: Shortcut | None = None

    def is_current(self, program: Program | None) -> bool:
        """Whether `current` would give this program, with nothing to compare first."""
        is_same = self._is_current and program is self._program
        return is_same and self._weights.are_untouched() and not self._aliases.have_changed()

    def current(self) -> Program:
        """The program for the next run."""
        if changed := self._weights.changed():
            self._is_current = False
            self._varying.update(changed)
        if not self._is_current or self._aliases.have_changed():
            self._is_current = False
            self._optimize()
            self._is_current = True
        return self._program

    def undo_rewrites(self) -> None:
        while self._rewrites:
            self._is_current = False
            self._weights.stop_watching()
            self._weights = Weights(self._workspace, self._varying)
            self._rewrites[-1].undo()
            self._rewrites.pop()

    def after_run(self) -> None:
        self._weights.forget_reads()

    def _optimize(self) -> None:
        self.undo_rewrites()
        self._weights.stop_watching()
        self._weights = weights = Weights(self._workspace, self._varying)
        workspace, program = self._workspace, self.as_written
        self._aliases = KnownAliases(workspace)
        environment = Environment(
            outputs=frozenset(self._outputs),
            aliases=self._aliases.pairs,
            is_weight=weights.is_weight,
            read_weight=weights.read,
            has_blob=workspace.has_blob,
            run=self._run_alone,
            function=partial(NodeFunction, workspace.registry, program.net.name),
            precision=self._precision,
        )
        older_kind = adapters(program.net.op, workspace, weights, self._rewrites)
        manager = PassManager(workspace.registry, older_kind)
        graph = manager.run(to_graph(program, environment), ["simplify", "fuse", "clean"])
        if graph.edits:
            program = to_program(graph, program)
        if graph.edits or self._frees_always:
            program = plan_memory(program, self._outputs, self._free_from_bytes)
        self._program, self.reports, self.has_rewritten = (
            program,
            manager.reports,
            bool(graph.edits),
        )
        offer = graph.shortcut
        self.shortcut = offer if offer and offer.edits == graph.edits else None
        graph.release()
        weights.start_watching()

    def _run_alone(self, definition: OperatorDef, inputs: Sequence[Any]) -> list[Any]:
        scratch = Workspace(registry=self._workspace.registry, allow_write=())
        for name, value in zip(definition.input, inputs, strict=True):
            scratch.create_blob(name).value = value
        net = NetDef(name=self.as_written.net.name, op=[definition])
        scratch.run(net, enable_profiling=False, enable_tracing=False, passes=(), observers=())
        blobs = [scratch.create_blob(name) for name in definition.output]
        return [None if blob.is_empty else blob.value for blob in blobs]
