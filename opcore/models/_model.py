"""A net and its weights as a function from inputs to outputs."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from opcore._errors import OpcoreError, OperatorError, add_note
from opcore._fork import call_after_fork
from opcore.models._contents import DeclaredType, ModelContents
from opcore.models._explanation import explanation
from opcore.models._interface import Interface
from opcore.models._optimization import Optimizer
from opcore.proto import NetDef
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import describe
from opcore.runtime.executor._net import CompiledNet


class Model:
    """Made by `load`. Call it with its `inputs` to get a dict of its `outputs`."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # These are empty unless the model's file declares types.
    input_types: Mapping[str, DeclaredType]
    output_types: Mapping[str, DeclaredType]

    def __init__(
        self,
        net: NetDef,
        workspace: Workspace,
        options: Mapping[str, Any],
        declared: Sequence[str],
        timeout: float | None,
        contents: ModelContents | None = None,
    ) -> None:
        self.workspace = workspace
        self._interface = face = Interface(net, workspace, declared, contents or ModelContents())
        self.inputs, self.input_types = face.inputs, face.input_types
        self.outputs, self.output_types = face.outputs, face.output_types
        self.feedable, self.prefilled = face.feedable, face.prefilled
        for name in face.required:
            workspace.create_blob(name)
        self._timeout = timeout
        keywords = {"type": net.type or "async_scheduling", **options}
        optimize = keywords.pop("optimize", True)
        # Creating it as written checks it, so that faults are reported in the user's own terms.
        self._net = workspace.create_net(net, **keywords)
        self._optimizer = (
            Optimizer(self._net, workspace, self.inputs, self.outputs) if optimize else None
        )
        self._output_blobs = [workspace.create_blob(name) for name in self.outputs]
        self._after_fork()
        call_after_fork(self._after_fork)

    @property
    def net(self) -> CompiledNet:
        """What runs, as the passes have left it."""
        return self._net

    def explain(self) -> str:
        """What each pass did to the net or why it declined, and the operators that now run."""
        with self._turn:
            if self._optimizer:
                self._optimizer.before_run()
            return explanation(self._net, self._optimizer)

    def _after_fork(self) -> None:
        self._turn = threading.Lock()

    def __repr__(self) -> str:
        return f"<Model {self.net.name!r}: {list(self.inputs)} -> {list(self.outputs)}>"

    def __call__(self, inputs: Mapping[str, Any] | None = None, /, **named: Any) -> dict[str, Any]:
        """Run the net on these inputs.

        Where the file declares none, any blob that the net reads may be given, and a weight then
        stays until it is given again.
        """
        given = self._interface.checked(inputs, named)
        with self._turn:
            self._interface.feed(given)
            optimizer = self._optimizer
            try:
                if optimizer:
                    optimizer.before_run()
                self._net.run(timeout=self._timeout)
            except OpcoreError as error:
                self._add_notes_to(error, given)
                raise
            if optimizer:
                optimizer.after_run()
            fetched = {blob.name: blob.fetch() for blob in self._output_blobs if not blob.is_empty}
            return self._interface.presented(fetched)

    def weights_hint(self, missing: Sequence[str]) -> str:
        """Internal: advice for when these blobs are missing, if they look like weights."""
        return self._interface.weights_hint(missing)

    def _add_notes_to(self, error: OpcoreError, given: Mapping[str, Any]) -> None:
        if self._optimizer and self._optimizer.has_rewritten:
            advice = "with optimize=False or --no-optimize it runs as written"
            add_note(error, f"The net was rewritten; {advice}.")
        if not isinstance(error, OperatorError):
            return
        # The operator that refuses a wrong shape or dtype may be far from the input.
        shown = [f"{name!r} {describe(value)}" for name, value in given.items()][:8]
        if shown:
            add_note(error, f"The model was given {', '.join(shown)}.")
        for name, filler in self.prefilled.items():
            add_note(error, f"{name!r} was not given, so it is the init net's {filler}.")
