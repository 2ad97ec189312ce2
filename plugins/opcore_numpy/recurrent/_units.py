"""The arithmetic of one step of an LSTM or a GRU, once its products have been computed.

States have the shape [1, batch, size]. A sequence that has ended keeps its states, or with
`drop_states` gets zeros.
"""

from typing import TypedDict, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import FLOATS, INDICES, Array, kernel, require_dtype, require_shape
from opcore_numpy.kit.formulas import sigmoid


class _Options(TypedDict, total=False):
    forget_bias: float
    drop_states: bool
    sequence_lengths: bool


class _Batch:
    """Knows which sequences have ended, from a unit's inputs `[lengths], timestep, *others`."""

    def __init__(
        self, state: Array, inputs: tuple[Array, ...], others: int, options: _Options
    ) -> None:
        has_lengths = options.get("sequence_lengths", True)
        if len(inputs) != has_lengths + 1 + others:
            raise opcore.OperatorError(
                f"with sequence_lengths={int(has_lengths)} the gates must be followed by "
                f"{'the lengths and the timestep' if has_lengths else 'the timestep alone'}"
                + (f", and then {others} more inputs" if others else "")
            )
        # The zeros that stand for a missing gradient are always float32.
        self.others = [each.astype(state.dtype, copy=False) for each in inputs[has_lengths + 1 :]]
        for other in self.others:
            require_shape("each output and its gradient", other, state.shape)
        self._drops = options.get("drop_states", False)
        self._ended: Array | None = None
        if has_lengths:
            lengths, timestep = inputs[:2]
            require_dtype(INDICES, lengths)
            if lengths.size != state.shape[1] or timestep.size != 1:
                raise opcore.OperatorError(
                    f"it needs {state.shape[1]} lengths and one timestep, "
                    f"not {lengths.size} and {timestep.size}"
                )
            ended = lengths.reshape(-1, 1) <= timestep.item()
            self._ended = ended if ended.any() else None

    def carry(self, computed: Array, passed_on: Array) -> Array:
        """A state or its gradient: `passed_on` counts for the sequences that have ended."""
        if self._ended is None:
            return computed
        return np.where(self._ended, 0 if self._drops else passed_on, computed)

    def zero_ended(self, computed: Array) -> Array:
        return computed if self._ended is None else np.where(self._ended, 0, computed)


def _split_gates(state: Array, gates: Array, count: int) -> list[Array]:
    require_dtype(FLOATS, state, gates)
    if state.ndim != 3 or state.shape[0] != 1:
        raise opcore.OperatorError(
            f"a state must have shape [1, batch, size], not {list(state.shape)}"
        )
    size = state.shape[2]
    require_shape("the gates", gates, (1, state.shape[1], count * size))
    return [gates[..., index * size : (index + 1) * size] for index in range(count)]


def _lstm_gates(hidden: Array, cell: Array, gates: Array, options: _Options) -> list[Array]:
    """The input, forget and output gates, and the candidate for the cell."""
    admit, forget, emit, candidate = _split_gates(cell, gates, 4)
    require_dtype(None, cell, hidden)
    require_shape("the hidden state", hidden, cell.shape)
    forget = forget + options.get("forget_bias", 0.0)
    return [sigmoid(np, admit), sigmoid(np, forget), sigmoid(np, emit), np.tanh(candidate)]


def _lstm_gradient(g: opcore.Backward) -> None:
    # After the last step of an unrolled net, nothing may read one of the two states.
    for index, found in enumerate(g.output_gradients):
        if found is None:
            zeros = g.output_gradients[index] = f"{g.y[index]}_zero_grad"
            g.add("ConstantFill", [g.y[index]], [zeros], inherit_arguments=False)
    g.add("LSTMUnitGradient", [*g.x, *g.y, g.dy(0), g.dy(1)], [g.dx(0), g.dx(1), g.dx(2)])


@kernel("LSTMUnit", gradient=_lstm_gradient)
def lstm_unit(
    hidden: Array, cell: Array, gates: Array, *timing: Array, **options: Unpack[_Options]
) -> tuple[Array, Array]:
    """An LSTM's next hidden and cell states. `timing` is the lengths, if any, and the timestep."""
    admit, forget, emit, candidate = _lstm_gates(hidden, cell, gates, options)
    batch = _Batch(cell, timing, 0, options)
    new_cell = forget * cell + admit * candidate
    return batch.carry(emit * np.tanh(new_cell), hidden), batch.carry(new_cell, cell)


@kernel("LSTMUnitGradient")
def lstm_unit_gradient(
    hidden: Array, cell: Array, gates: Array, *rest: Array, **options: Unpack[_Options]
) -> tuple[Array, Array, Array]:
    """The gradients of both earlier states and of the gates."""
    admit, forget, emit, candidate = _lstm_gates(hidden, cell, gates, options)
    batch = _Batch(cell, rest, 4, options)
    _, new_cell, d_hidden, d_cell = batch.others
    squashed = np.tanh(new_cell)
    total = d_cell + d_hidden * emit * (1 - squashed * squashed)
    d_gates = [
        total * candidate * admit * (1 - admit),
        total * cell * forget * (1 - forget),
        d_hidden * squashed * emit * (1 - emit),
        total * admit * (1 - candidate * candidate),
    ]
    return (
        batch.carry(np.zeros_like(hidden), d_hidden),
        batch.carry(total * forget, d_cell),
        batch.zero_ended(np.concatenate(d_gates, axis=2)),
    )


def _gru_gates(hidden: Array, gates: Array) -> tuple[Array, Array]:
    """The update gate and the candidate. The reset gate has already gone into the candidate."""
    _, update, candidate = _split_gates(hidden, gates, 3)
    return sigmoid(np, update), np.tanh(candidate)


@kernel("GRUUnit", gradient="GRUUnitGradient(x*, y0, dy0) -> dx0, dx1")
def gru_unit(hidden: Array, gates: Array, *timing: Array, **options: Unpack[_Options]) -> Array:
    """A GRU's next state. `timing` is as for LSTMUnit, and `forget_bias` has no effect."""
    update, candidate = _gru_gates(hidden, gates)
    batch = _Batch(hidden, timing, 0, options)
    return batch.carry(hidden * update + candidate * (1 - update), hidden)


@kernel("GRUUnitGradient")
def gru_unit_gradient(
    hidden: Array, gates: Array, *rest: Array, **options: Unpack[_Options]
) -> tuple[Array, Array]:
    """The gradients of the earlier state and of the gates."""
    update, candidate = _gru_gates(hidden, gates)
    batch = _Batch(hidden, rest, 2, options)
    _, d_hidden = batch.others
    d_gates = [
        np.zeros_like(hidden),
        d_hidden * (hidden - candidate) * update * (1 - update),
        d_hidden * (1 - update) * (1 - candidate * candidate),
    ]
    return (
        batch.carry(d_hidden * update, d_hidden),
        batch.zero_ended(np.concatenate(d_gates, axis=2)),
    )


@kernel("ZeroGradient", outputs=0, gradient=opcore.no_gradient)
def zero_gradient(x: Array) -> None:
    """Do nothing. Caffe2 marks the unread states of an unrolled net with it."""
