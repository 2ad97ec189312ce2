"""A net and its weights as a function from inputs to outputs."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from opcore._errors import (
    MissingBlobError,
    NetError,
    OpcoreError,
    OperatorError,
    add_note,
    did_you_mean,
)
from opcore._fork import call_after_fork
from opcore.models._explanation import explanation
from opcore.models._files import Source, find_parts
from opcore.models._inputs import likely_inputs, needed_blobs, outputs_of, written_blobs
from opcore.models._moving import device_option_named, moved
from opcore.models._optimization import Optimizer
from opcore.proto import NetDef
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import describe
from opcore.runtime.executor._net import CompiledNet
from opcore.storage._checkpoints import load_blobs
from opcore.storage._database import Database
from opcore.storage._predictors import KEYS, read_predictor


class Model:
    """Made by `load`. Call it with its `inputs` to get a dict of its `outputs`."""

    def __init__(
        self,
        net: NetDef,
        workspace: Workspace,
        options: Mapping[str, Any],
        declared: Sequence[str],
        timeout: float | None,
    ) -> None:
        self.workspace = workspace
        self.outputs: tuple[str, ...] = tuple(outputs_of(net))
        written = written_blobs(net)
        passed_through = [name for name in self.outputs if name not in written]
        read = dict.fromkeys([*declared, *needed_blobs(net), *passed_through])
        self.feedable = read | dict.fromkeys(net.external_input)
        self._required = tuple(name for name in read if not workspace.has_blob(name))
        likely = likely_inputs(net)
        self.inputs: tuple[str, ...] = self._required or tuple(likely)
        # The inputs that the init net fills, until they are given.
        self.prefilled = {
            name: describe(workspace.blobs[name].value)
            for name in self.inputs
            if name not in self._required
        }
        has_weights = len(self._required) < len(read)
        self._likely_weights = set() if has_weights or declared else set(read) - set(likely)
        for name in self._required:
            workspace.create_blob(name)
        self._timeout = timeout
        keywords = {"type": net.type or "async_scheduling", **options}
        optimize = keywords.pop("optimize", True)
        # Creating it as written checks it, so that faults are reported in the user's own terms.
        self._net = workspace.create_net(net, **keywords)
        self._optimizer = (
            Optimizer(self._net, workspace, self.inputs, self.outputs) if optimize else None
        )
        self._usual_names = set(self.inputs)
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
        """Any blob that the net reads may be given. A weight stays until it is given again."""
        if not (inputs is None or type(inputs) is dict or isinstance(inputs, Mapping)):
            raise NetError(f"inputs are given by name; this model's are {_some(self.inputs)}")
        given = {str(name): value for name, value in {**(inputs or {}), **named}.items()}
        if given.keys() != self._usual_names:
            self._check_names(given)
        for name, value in given.items():
            if value is None:
                raise MissingBlobError(f"the input {name!r} is None")
        with self._turn:
            for name, value in given.items():
                self.workspace.feed_blob(name, value)
                self.prefilled.pop(name, None)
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
            return {blob.name: blob.fetch() for blob in self._output_blobs if not blob.is_empty}

    def _check_names(self, given: Mapping[str, Any]) -> None:
        where = f"net {self.net.name!r}"
        for name in given:
            if name not in self.feedable:
                hint = did_you_mean(name, self.feedable)
                hint = hint or f"It reads {_some(self.inputs or tuple(self.feedable))}."
                raise NetError(f"the net has no input {name!r}", where=where, hint=hint)
        if missing := [name for name in self._required if name not in given]:
            message = f"no value is given for {_some(missing)}"
            raise MissingBlobError(message, where=where, hint=self.weights_hint(missing))

    def weights_hint(self, missing: Sequence[str]) -> str:
        """Internal: advice for when these blobs are missing, if they look like weights."""
        if weights := [name for name in missing if name in self._likely_weights]:
            return f"It has no weights: if {weights[0]!r} is one, give its init net too."
        if len(missing) > 4:
            return "If they are weights, the init net is cut short or is another model's."
        return ""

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


def load(
    net: Source,
    init: Source | None = None,
    *,
    device: str | None = None,
    timeout: float | None = None,
    allow_write: Iterable[str | os.PathLike[str]] | None = (),
    **options: Any,
) -> Model:
    """Load a net and its init net or checkpoint, a predictor file, or a folder that holds those.

    `device`, such as "cpu" or "cuda:1", moves the model there. `timeout` bounds the init net and
    each call. Operators may write files only in the folders of `allow_write`; None allows any.
    The other keywords are `optimize` and those of `Workspace.create_net`.
    """
    workspace = Workspace(allow_write=allow_write)
    definition, weights = find_parts(net, init, workspace)
    declared: Sequence[str] = ()
    if isinstance(definition, Database):
        definition, declared, inits = read_predictor(definition)
        for each in inits:
            workspace.run(moved(each, device), timeout=timeout)
        for name in (*declared, KEYS.META_NET_DEF, KEYS.PREDICTOR_DBREADER):
            workspace.remove_blob(name)
    if isinstance(weights, Database):
        place = device_option_named(device) if device else definition.device_option
        for name, value in load_blobs(weights).items():
            blob = workspace.create_blob(name)
            blob.value = value
            if place.device_type and isinstance(value, np.ndarray) and value.dtype != object:
                blob.feed(value, place)
    elif weights is not None:
        workspace.run(moved(weights, device), timeout=timeout)
    return Model(moved(definition, device), workspace, options, declared, timeout)


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:4])) or "nothing"
    return shown + (f" and {len(names) - 4} more" if len(names) > 4 else "")
