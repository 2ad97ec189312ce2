"""RecurrentNetwork, which runs a step net along a sequence, and its gradient."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import INPUT_ERRORS, Array
from opcore_numpy.recurrent._layout import (
    Layout,
    Link,
    LoopArguments,
    as_net,
    has_text_net,
    shared_blobs,
)
from opcore_numpy.recurrent._steps import SavedSteps, StepNet

_loop_kernel = partial(
    opcore.op, scope=shared_blobs, reaches_workspace=has_text_net, input_errors=INPUT_ERRORS
)


def _has_backward_net(arguments: Any) -> bool:
    """Caffe2 leaves an empty one in a net that it extracts for prediction."""
    stored = arguments.get("backward_step_net")
    return bool(stored) and as_net(stored, "backward_step_net").ByteSize() > 0


def _gradient(g: opcore.Backward) -> None:
    if not _has_backward_net(g.arguments):
        raise opcore.NetError(
            "this RecurrentNetwork has no backward step net",
            hint="Build it with forward_only=False, or pass its outputs through StopGradient.",
        )
    listed = g.arguments.get("outputs_with_grads", [0])
    reached = [index for index, found in enumerate(g.output_gradients) if found is not None]
    if lost := [index for index in reached if index not in listed]:
        warnings.warn(
            f"no gradient flows back from {[g.y[index] for index in lost]}, since "
            f"outputs_with_grads of their RecurrentNetwork lacks {lost}",
            opcore.OpcoreWarning,
            stacklevel=2,
        )
    if used := [index for index in listed if index in reached]:
        states = g.arguments.get("initial_recurrent_state_ids", [])
        results = [g.dx(index) for index in (0, *g.arguments.get("param", []), *states)]
        inputs = [*map(g.dy, used), *g.x, *g.y]
        g.add("RecurrentNetworkGradient", inputs, results, outputs_with_grads=used)


def _new_histories(layout: Layout, inputs: Sequence[Any]) -> list[Array]:
    """Zeros for each state, whose initial value is [size], [batch, size] or [rows, batch, size]."""
    if inputs[0].ndim < 2:
        raise opcore.OperatorError(
            f"the sequence must have shape [time, batch, ...], not {list(inputs[0].shape)}"
        )
    steps, batch = inputs[0].shape[:2]
    histories = []
    for position in layout.initial_states:
        initial = inputs[position]
        if not 1 <= initial.ndim <= 3 or initial.shape[-2:-1] not in ((), (batch,)):
            raise opcore.OperatorError(
                f"input {position}, an initial state, must have shape [size], [{batch}, size] or "
                f"[1, {batch}, size], not {list(initial.shape)}"
            )
        rows = len(initial) if initial.ndim == 3 else 1
        histories.append(np.zeros((rows + steps, batch, initial.shape[-1]), initial.dtype))
    return histories


def _linked_rows(link: Link, step: int, sequence: Array, histories: Sequence[Array]) -> Array:
    source = sequence if link.state is None else histories[link.state]
    rows = source[link.rows(step)]
    if len(rows) != link.window:
        raise opcore.OperatorError(
            f"at step {step}, link {link.name!r} reaches past the {len(source)} rows that it has"
        )
    return rows


def _shaped_as(target: Array, value: Array, name: str) -> Array:
    if value.size != target.size or value.dtype != target.dtype:
        raise opcore.OperatorError(
            f"{name!r} must be {target.dtype}{list(target.shape)}, "
            f"not {value.dtype}{list(value.shape)}"
        )
    return value.reshape(target.shape)


@_loop_kernel("RecurrentNetwork", outputs=(2, None), gradient=_gradient)
class RecurrentNetwork:
    """Run step_net for each row of the first input, and carry states from step to step."""

    def __init__(self, ctx: opcore.Context, **arguments: Unpack[LoopArguments]) -> None:
        self._layout = layout = Layout(arguments, ctx.definition.input, ctx.definition.output[:])
        net = as_net(arguments.get("step_net"), "step_net")
        written = opcore.boundary(net.op).written
        self._results = [
            link for link in layout.links if link.state is not None and link.name in written
        ]
        # What is written to one link must show in a wider window before the step goes on.
        shown = {link.name for link in self._results if any(map(link.overlaps, layout.links))}
        self._net = StepNet(ctx, net, [link.name for link in layout.links], shown)
        self._saves = _has_backward_net(arguments)
        self._recomputed = frozenset(arguments.get("recompute_blobs_on_backward", ()))

    def __call__(self, sequence: Array, *others: Any) -> tuple[Any, ...]:
        layout, inputs, saved = self._layout, (sequence, *others), SavedSteps()
        histories = _new_histories(layout, inputs)
        for history, position in zip(histories, layout.initial_states, strict=True):
            history[: len(history) - len(sequence)] = inputs[position]
        try:
            for step in range(len(sequence)):
                given = {
                    link.name: _linked_rows(link, step, sequence, histories)
                    for link in layout.links
                }
                given[layout.timestep] = np.array([step], np.int32)
                self._net.run(given, partial(self._store_states, given))
                if self._saves:
                    values = (given | self._net.values()).items()
                    saved.values.append({k: v for k, v in values if k not in self._recomputed})
                    self._net.clear()
        finally:
            self._net.clear()
        return *(histories[state][offset:] for state, offset in layout.aliases), saved

    def _store_states(self, rows: dict[str, Array]) -> None:
        for link in self._results:
            target = rows[link.name]
            target[...] = _shaped_as(target, self._net.result(link.name), link.name)


@_loop_kernel("RecurrentNetworkGradient", outputs=(1, None))
class RecurrentNetworkGradient:
    """The gradients of the sequence, the parameters and the initial states, last step first."""

    def __init__(self, ctx: opcore.Context, **arguments: Unpack[LoopArguments]) -> None:
        # Its inputs are the outputs' gradients, and then the forward inputs and outputs.
        self._seeded = list(arguments.get("outputs_with_grads", [0]))
        names = ctx.definition.input[len(self._seeded) :]
        first_output = len(names) - len(arguments.get("alias_dst", ())) - 1
        self._layout = layout = Layout(arguments, names[:first_output], names[first_output:])
        if not all(0 <= index < len(layout.aliases) for index in self._seeded):
            raise opcore.NetError(
                f"outputs_with_grads must count among the {len(layout.aliases)} outputs"
            )
        usual = [f"{names[position]}_grad" for position in layout.parameters]
        self._shares = list(arguments.get("param_grads") or usual)
        if len(self._shares) != len(usual):
            raise opcore.NetError("param and param_grads must have the same length")
        links = layout.backward_links
        # A step is given the gradients of the states that it made, and yields all the others.
        self._given = [link for link in links if link.state is not None and link.offset]
        self._results = [link for link in links if link not in self._given]
        net = as_net(arguments.get("backward_step_net"), "backward_step_net")
        self._net = StepNet(ctx, net, [*self._shares, *(link.name for link in links)])

    def __call__(self, *values: Any) -> tuple[Array, ...]:
        layout, inputs, saved = self._layout, values[len(self._seeded) :], values[-1]
        histories, d_sequence = _new_histories(layout, inputs), np.zeros_like(inputs[0])
        if not isinstance(saved, SavedSteps) or len(saved.values) != len(d_sequence):
            raise opcore.OperatorError(
                f"the last input must hold the {len(d_sequence)} steps of the forward run"
            )
        for index, d_output in zip(self._seeded, values, strict=False):
            state, offset = layout.aliases[index]
            rows = histories[state][offset:]
            rows += _shaped_as(rows, d_output, f"the gradient of output {index}")
        d_parameters = [np.zeros_like(inputs[position]) for position in layout.parameters]
        for step in reversed(range(len(d_sequence))):
            rows_of = partial(_linked_rows, step=step, sequence=d_sequence, histories=histories)
            totals = [(link.name, rows_of(link)) for link in self._results]
            totals += zip(self._shares, d_parameters, strict=True)
            try:
                self._net.run(saved.values[step] | {k.name: rows_of(k) for k in self._given})
                for name, total in totals:
                    if (share := self._net.result(name)) is not None:
                        total[...] += _shaped_as(total, share, name)
            finally:
                self._net.clear()
        d_states = [
            _gradient_of_initial(inputs[position], history[: len(history) - len(d_sequence)])
            for position, history in zip(layout.initial_states, histories, strict=True)
        ]
        return d_sequence, *d_parameters, *d_states


def _gradient_of_initial(initial: Array, rows: Array) -> Array:
    """A state of one dimension was repeated for the whole batch."""
    return rows.sum(axis=(0, 1)) if initial.ndim == 1 else rows.reshape(initial.shape)


@opcore.op("RecurrentNetworkBlobFetcher", blocks=False, outputs=1, reaches_workspace=True)
def fetch_step_blobs(saved: object, ctx: opcore.Context, *, prefix: str = "rnn") -> Array:
    """Copy what each step kept for its gradient to the blob PREFIX_NAMEstep, and list those."""
    if not isinstance(saved, SavedSteps):
        raise opcore.OperatorError("the input must be the last output of a RecurrentNetwork")
    names = []
    for step, values in enumerate(saved.values):
        for name, value in values.items():
            names.append(f"{prefix}_{name}{step}")
            ctx.workspace.feed_blob(names[-1], value)
    return np.array([name.encode() for name in names], object)
