"""The frames of a model: one program and one set of weights, with blobs for each run in flight.

Frame 0 is the model's own workspace and net. Each other one is a child workspace, which sees the
weights there and has blobs of its own for the inputs and for all that the program writes.
"""

import threading
import warnings
from collections.abc import Mapping
from typing import Any

from opcore._errors import NetError, OpcoreError, OpcoreWarning, OperatorError, add_note, shown
from opcore._fork import call_after_fork
from opcore.compiler._program import Program
from opcore.models._interface import UNCOPIED_FROM_BYTES, Interface
from opcore.models._optimization import Optimizer
from opcore.models._shortcuts import BoundShortcut
from opcore.models._state import may_go_unwritten, state_of
from opcore.proto import NetDef
from opcore.runtime._workspace import Workspace
from opcore.runtime.binding._frame import Calls
from opcore.runtime.blobs._blob import Blob, describe
from opcore.runtime.blobs._ownership import spare_buffer
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.executor._net import CompiledNet


class ModelFrame:
    def __init__(self, workspace: Workspace, net: CompiledNet) -> None:
        self.workspace = workspace
        self.net = net
        # These are set together, with the program last.
        self.outputs: list[Blob] = []
        self.handed_over: set[Blob] = set()
        self.shortcut: BoundShortcut | None = None
        self.program: Program | None = None


class Frames:
    def __init__(
        self,
        net: NetDef,
        workspace: Workspace,
        interface: Interface,
        options: Mapping[str, Any],
        is_concurrent: bool,
    ) -> None:
        self._interface = interface
        weights = set(workspace.blobs) - set(interface.inputs)
        for name in interface.required:
            workspace.create_blob(name)
        self._options = {"type": net.type or "async_scheduling", **options}
        optimize = self._options.pop("optimize", True)
        given = self._options.pop("precision", "float32")
        precision = given.lower() if isinstance(given, str) else ""
        if precision not in ("float32", "bfloat16"):
            raise NetError(f"the precision must be 'float32' or 'bfloat16', not {shown(given)}")
        self._shared: Calls = {}
        # Creating it as written checks it, so that faults are reported in the user's own terms.
        first = workspace.create_sharing(net, False, self._options, self._shared)
        self._frames = {0: ModelFrame(workspace, first)}
        self._first = self._frames[0]
        self.workspace, self.net, self.label = workspace, first, first.label
        self.as_written = program = first.executor.frame.program
        self.state = state_of(program, weights)
        self.weights = weights
        placements = {each.placement for each in program.instructions}
        self.has_async = any(each.is_async for each in placements)
        self.may_block = any(each.may_block and not each.is_async for each in placements)
        self._optimizer = (
            Optimizer(
                program,
                workspace,
                interface.inputs,
                interface.outputs,
                is_concurrent,
                bool(interface.output_types),
                precision,
            )
            if optimize
            else None
        )
        self._after_fork()
        call_after_fork(self._after_fork)
        self._current(0)
        if precision != "float32":
            self._warn_unless_used(precision)

    def _warn_unless_used(self, precision: str) -> None:
        instructions = self.net.executor.frame.program.instructions
        if not any(each.arguments.get("precision") == precision for each in instructions):
            message = (
                f"{self.label} stays in float32: {precision} needs a processor that has it, "
                "and products or convolutions that the passes have fused"
            )
            warnings.warn(message, OpcoreWarning, stacklevel=5)

    def _after_fork(self) -> None:
        # Guards the weights, the optimizer and the making of frames.
        self._lock = threading.RLock()

    def run(
        self, number: int, inputs: dict[str, Any], token: Cancellation, timeout: float | None
    ) -> dict[str, Any]:
        """On this thread, in a frame that the caller has to itself."""
        try:
            frame = self.prepared(number, inputs)
            frame.net.run_under(token, timeout)
        except OpcoreError as error:
            self.add_notes_to(error, inputs)
            raise
        return self.results(frame)

    @property
    def has_shortcut(self) -> bool:
        return self._first.shortcut is not None

    def by_shortcut(self, given: dict[str, Any]) -> dict[str, Any] | None:
        """The results, or None if the net must run. The caller has frame 0 to itself."""
        frame = self._first
        with self._lock:
            is_current = self._optimizer and self._optimizer.is_current(frame.program)
            if is_current and frame.shortcut and frame.net.may_be_bypassed():
                return frame.shortcut.answer(given)
        return None

    def prepared(self, number: int, inputs: dict[str, Any]) -> ModelFrame:
        """A call that gives weights has frame 0, whose workspace holds them."""
        with self._lock:
            if self._interface.has_defaults:
                self._interface.displace_defaults(inputs)
            frame = self._frames.get(number) or self._current(number)
            self._interface.feed(inputs, frame.workspace)
            self._current(number)
        return frame

    def results(self, frame: ModelFrame) -> dict[str, Any]:
        if self._optimizer:
            with self._lock:
                self._optimizer.after_run()
        for name in self._interface.required if self.has_shortcut else ():
            blob = frame.workspace.create_blob(name)
            if self._interface.may_borrow(name, blob.value) and blob not in frame.outputs:
                blob.clear()
        results = {}
        for blob in frame.outputs:
            is_large = blob in frame.handed_over and _size(blob) >= UNCOPIED_FROM_BYTES
            if is_large and (array := spare_buffer(blob)) is not None:
                results[blob.name] = array
                blob.clear()
            elif not blob.is_empty:
                results[blob.name] = blob.fetch()
        return results

    def has_net(self, net: object) -> bool:
        return any(frame.net is net for frame in self._frames.copy().values())

    def explain(self) -> str:
        from opcore.models._explanation import explanation  # It imports the frontend.

        with self._lock:
            program = self._optimizer.current() if self._optimizer else self.as_written
            return explanation(self.net, program, self._optimizer)

    def restore_weights(self) -> None:
        """Put back what a call or a pass of the older kind has replaced."""
        with self._lock:
            self._interface.displace_defaults({})
            if self._optimizer:
                self._optimizer.undo_rewrites()

    def add_notes_to(self, error: BaseException, given: Mapping[str, Any]) -> None:
        program = self.net.executor.frame.program
        is_rewritten = self._optimizer and self._optimizer.has_rewritten
        is_located = program.names_replaced_operator(error)
        if isinstance(error, OpcoreError) and is_rewritten and not is_located:
            advice = "with optimize=False or --no-optimize it runs as written"
            add_note(error, f"The net was rewritten; {advice}.")
        if not isinstance(error, OperatorError):
            return
        # The operator that refuses a wrong shape or dtype may be far from the input.
        shown = [f"{name!r} {describe(value)}" for name, value in given.items()][:8]
        if shown:
            add_note(error, f"The model was given {', '.join(shown)}.")
        for name, filler in self._interface.prefilled.items():
            add_note(error, f"{name!r} was not given, so it is the init net's {filler}.")

    def drop(self) -> None:
        """Let go of the weights and the kernels."""
        with self._lock:
            self.workspace.reset()
            self._shared.clear()
            self._frames.clear()
            self._optimizer = self._first.shortcut = self._first.program = None

    def _current(self, number: int) -> ModelFrame:
        program = self._optimizer.current() if self._optimizer else self.as_written
        frame = self._frames.get(number)
        if frame is None or frame.program is not program:
            frame = self._frames[number] = self._bound(frame, program)
        return frame

    def _bound(self, frame: ModelFrame | None, program: Program) -> ModelFrame:
        if not self._frames:
            raise NetError(f"the model of {self.label} is closed")
        workspace = frame.workspace if frame else Workspace(self.workspace)
        if workspace is not self.workspace:
            written = (name for each in program.instructions for name in program.uses(each).writes)
            for name in {*self._interface.inputs, *written} - program.private_names:
                workspace.create_local_blob(name)
        if frame is None:
            net = workspace.compile(self.as_written.net, self._options, program, self._shared)
            frame = ModelFrame(workspace, net)
        elif frame.program or program is not self.as_written:
            frame.net.replace_program(program, workspace)
        blobs, kept = frame.net.executor.frame.blobs, {*self.state, *self._interface.feedable}
        frame.net.to_clear = [blobs[n] for n in may_go_unwritten(program) - kept if n in blobs]
        frame.outputs = [workspace.create_blob(name) for name in self._interface.outputs]
        # Programs may look for the outputs of a Caffe2 net in its workspace.
        made = {name for each in program.instructions for name in each.outputs} - kept
        made &= self._interface.output_types.keys() if program.free_from_bytes else set()
        frame.handed_over = {blob for blob in frame.outputs if blob.name in made}
        offer = self._optimizer.shortcut if self._optimizer and frame is self._first else None
        if offer and not self.state and BoundShortcut.suits(offer, self._interface):
            frame.shortcut = BoundShortcut(offer, self._interface, workspace)
        else:
            frame.shortcut = None
        frame.program = program
        return frame


def _size(blob: Blob) -> int:
    """0 for one that is watched or has aliases, whose array must stay where it is."""
    return getattr(blob.value, "nbytes", 0) if type(blob) is Blob else 0
