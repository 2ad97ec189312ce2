"""Operators that run other nets, their gradient, and operators that fail on purpose."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

import opcore
from opcore.proto import NetDef, OperatorDef


def _is_true(condition: object) -> bool:
    if not isinstance(condition, np.ndarray) or condition.dtype != bool or condition.size != 1:
        raise opcore.OperatorError("the condition must be one bool")
    return bool(condition.item())


@opcore.op("If", outputs=(0, None), inplace=True, host_inputs=(0,), inputs_anywhere=True)
class If:
    """Run then_net if the first input is true, and else_net if not, in this workspace."""

    def __init__(
        self, ctx: opcore.Context, *, then_net: NetDef, else_net: NetDef | None = None
    ) -> None:
        self._run = ctx.run_net
        self._then = ctx.create_net(then_net)
        self._else = None if else_net is None else ctx.create_net(else_net)

    def __call__(self, condition: object, *others: object) -> None:
        if branch := self._then if _is_true(condition) else self._else:
            self._run(branch)


@opcore.op("While", outputs=(0, None), inplace=True, inputs_anywhere=True)
class While:
    """Run cond_net, then loop_net if the first input is true, and so on until it is false."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        loop_net: NetDef,
        cond_net: NetDef | None = None,
        start_net: NetDef | None = None,
    ) -> None:
        self._run = ctx.run_net
        self._start = None if start_net is None else ctx.create_net(start_net)
        self._test = None if cond_net is None else ctx.create_net(cond_net)
        self._body = ctx.create_net(loop_net)
        self._condition = ctx.workspace.blobs[ctx.definition.input[0]]

    def __call__(self, condition: object, *others: object) -> None:
        if self._start:
            self._run(self._start)
        # Either net's run raises once the outer run is cancelled, even if that net is empty.
        while True:
            if self._test:
                self._run(self._test)
            if not _is_true(self._condition.fetch()):
                return
            self._run(self._body)


class _Scope:
    """For each run of a Do, the blobs that it saw, kept for the Do that computes its gradient."""

    def __init__(self) -> None:
        self.frames: list[dict[str, opcore.Blob]] = []


def _frames(scope: object) -> list[dict[str, opcore.Blob]]:
    if not isinstance(scope, _Scope):
        raise opcore.OperatorError("the last input must be a scope, as CreateScope makes")
    return scope.frames


@opcore.op("CreateScope", blocks=False)
def create_scope() -> _Scope:
    """Make an empty scope for Do."""
    return _Scope()


@opcore.op("HasScope", blocks=False, outputs=1)
def has_scope(scope: object) -> object:
    """Whether a scope holds a run of Do that no gradient has consumed yet."""
    return np.array([bool(_frames(scope))])


def _do_scope(definition: OperatorDef) -> dict[str, str]:
    outer = dict(enumerate([*definition.input[:-1], *definition.output[:-1]]))
    inner = [s.decode() for a in definition.arg if a.name == "inner_blobs" for s in a.strings]
    indices = [i for a in definition.arg if a.name == "outer_blobs_idx" for i in a.ints]
    return {name: outer[i] for name, i in zip(inner, indices, strict=False) if i in outer}


@opcore.op("Do", outputs=(1, None), inplace=True, scope=_do_scope, inputs_anywhere=True)
class Do:
    """Run a net in a workspace of its own, where only the bound blobs are visible."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        net: NetDef,
        inner_blobs: Sequence[str] = (),
        outer_blobs_idx: Sequence[int] = (),
        saved_fwd_blobs: Sequence[str] = (),
        reuse_workspace: bool = False,
        copy_external_blobs: bool = False,
    ) -> None:
        definition = ctx.definition
        bindings = _bindings(definition.input, definition.output, inner_blobs, outer_blobs_idx)
        self._is_gradient = definition.is_gradient_op
        self._resumes = self._is_gradient or reuse_workspace
        self._copies = copy_external_blobs
        self._bound = {inner: ctx.workspace.blobs[outer] for inner, outer in bindings.items()}
        if self._is_gradient:
            # What it only reads is filled in for each run, since a saved copy comes first.
            bindings = {k: outer for k, outer in bindings.items() if outer in definition.output}
        workspace = opcore.Workspace(ctx.workspace, forward=bindings)
        if self._resumes:
            for name in (*saved_fwd_blobs, *(name for op in net.op for name in op.input)):
                workspace.create_blob(name)
        self._run = partial(ctx.run_net, ctx.create_net(net, workspace))
        self._locals = workspace.local_blobs

    def __call__(self, first: object, *others: object) -> None:
        frames = _frames(others[-1] if others else first)
        if self._is_gradient and not frames:
            raise opcore.OperatorError("the scope holds no forward run to take the gradient of")
        frame = frames.pop() if self._resumes and frames else {}
        try:
            for name, blob in self._locals.items():
                if source := frame.get(name) or self._bound.get(name):
                    blob.value = source.value
            self._run()
            if not self._is_gradient:
                frames.append(frame | self._saved())
        finally:
            # The next run must not write over the arrays that were saved.
            for blob in self._locals.values():
                blob.clear()

    def _saved(self) -> dict[str, opcore.Blob]:
        saved = {name: _holding(name, blob.value) for name, blob in self._locals.items()}
        for name, blob in self._bound.items():
            # Fetching copies a tensor, wherever it lies, and nothing else.
            value = blob.fetch() if self._copies and not blob.is_empty else blob.value
            saved[name] = blob if value is blob.value else _holding(name, value)
        return saved


def _holding(name: str, value: object) -> opcore.Blob:
    blob = opcore.Blob(name)
    blob.value = value
    return blob


def _bindings(
    inputs: Sequence[str], outputs: Sequence[str], inner: Sequence[str], indices: Sequence[int]
) -> dict[str, str]:
    """The outer name of each inner one. Indices count inputs, then outputs, without the scope."""
    if inputs[-1] != outputs[-1]:
        raise opcore.NetError("the last input and the last output must be the same scope blob")
    outer = [*inputs[:-1], *outputs[:-1]]
    if len(inner) != len(indices) or len(set(inner)) != len(inner):
        raise opcore.NetError("inner_blobs must hold one distinct name for each of outer_blobs_idx")
    if not all(0 <= index < len(outer) for index in indices):
        raise opcore.NetError(f"outer_blobs_idx must count among the {len(outer)} blobs {outer}")
    bindings = {name: outer[index] for name, index in zip(inner, indices, strict=True)}
    if sorted(bindings.values()) != sorted(set(outer)):
        raise opcore.NetError(f"each of {sorted(set(outer))} must be bound exactly once")
    return bindings


class _Tape:
    """What one run of an If, While or Do leaves for its gradient."""

    def __init__(self, start: dict[str, Any]) -> None:
        self.start = start
        # For each run of one of its nets: that net's number, and the values by their keys.
        self.runs: list[tuple[int, dict[str, Any]]] = []


@opcore.op("RecordValues", outputs=1, blocks=False, inplace={0: 0}, reaches_workspace=True)
class RecordValues:
    """Copy the control inputs to a tape, for ControlGradient. With no input, start a tape."""

    def __init__(
        self, ctx: opcore.Context, *, keys: Sequence[str] = (), block: int | None = None
    ) -> None:
        blobs = map(ctx.workspace.create_blob, ctx.definition.control_input)
        self._blobs, self._block = dict(zip(keys, blobs, strict=True)), block

    def __call__(self, tape: _Tape | None = None) -> _Tape:
        values = {key: blob.fetch() for key, blob in self._blobs.items() if not blob.is_empty}
        if tape is None:
            return _Tape(values)
        if self._block is not None:
            tape.runs.append((self._block, {}))
        tape.runs[-1][1].update(values)
        return tape


@opcore.op("ControlGradient", outputs=(1, None), inplace=True, scope=lambda definition: {})
class ControlGradient:
    """The gradient of If, While or Do: run the gradient of each net on a tape, last first."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        nets: Sequence[NetDef],
        given: Sequence[str],
        wanted: Sequence[str],
    ) -> None:
        self._given, self._wanted, self._run = given, wanted, ctx.run_net
        self._blocks = []
        for net in nets:
            workspace = opcore.Workspace(ctx.workspace, forward={})
            inputs = {key: workspace.create_blob(key) for key in net.external_input}
            compiled = ctx.create_net(net, workspace)
            outputs = {key: workspace.blobs[key] for key in net.external_output}
            self._blocks.append((compiled, inputs, outputs))

    def __call__(self, tape: object, *output_gradients: Any) -> tuple[Any, ...]:
        if not isinstance(tape, _Tape):
            raise opcore.OperatorError("the first input must be the tape of a forward run")
        # A blob that is not in here has a gradient of zero.
        gradients = dict(zip(self._given, output_gradients, strict=True))
        for number, values in reversed(tape.runs):
            net, inputs, outputs = self._blocks[number]
            seeds = {
                key: gradients.pop(name)
                for key in inputs
                if key.startswith("@after/") and (name := key.removeprefix("@after/")) in gradients
            }
            if not seeds:
                continue
            for key, blob in inputs.items():
                if key.startswith("@after/"):
                    blob.value = seeds[key] if key in seeds else _zeros(values.get(key))
                else:
                    blob.value = values[key] if key in values else tape.start[key]
            self._run(net)
            for key, blob in outputs.items():
                name, share = key.removeprefix("@before/"), blob.fetch()
                gradients[name] = (
                    np.asarray(gradients[name] + share) if name in gradients else share
                )
        return tuple(
            gradients[name] if name in gradients else _zeros(tape.start.get(name))
            for name in self._wanted
        )


def _zeros(like: Any) -> Any:
    """A blob that had no value gets a gradient too, which nothing depends on."""
    return np.zeros((), np.float32) if like is None else np.zeros_like(like)


@opcore.op("Fail", blocks=False)
def fail() -> None:
    """Fail in the way that allow_fail turns into False."""
    raise opcore.OperatorFailedError("the operator Fail always fails")


@opcore.op("ThrowException", blocks=False)
def throw_exception(*, message: str = "Exception from ThrowExceptionOp") -> None:
    """Raise an OperatorError with the given message."""
    raise opcore.OperatorError(message)
