"""Whole recurrent layers in one call."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from opcore._errors import NetError
from opcore.training._model_helper import ModelHelper
from opcore.training._recurrent import cells
from opcore.training._recurrent.composite import MultiRNNCell, UnrolledCell


def _layer(
    cell_class: Callable[..., Any],
    model: ModelHelper,
    input_blob: Any,
    seq_lengths: Any,
    initial_states: Sequence[Any] | None,
    dim_in: int,
    dim_out: int | Sequence[int],
    scope: str | None = None,
    outputs_with_grads: Iterable[int] = (0,),
    return_params: bool = False,
    memory_optimization: bool = False,
    forget_bias: float = 0.0,
    forward_only: bool = False,
    drop_states: bool = False,
    return_last_layer_only: bool = True,
    static_rnn_unroll_size: int | None = None,
    **cell_kwargs: Any,
) -> tuple[Any, ...]:
    """For each state, its values after all steps and its last value. docs/recurrent.md has more."""
    sizes = list(dim_out) if isinstance(dim_out, Sequence) else [dim_out]
    is_single = len(sizes) == 1
    if return_params and not is_single:
        raise NetError("return_params is for a single layer", hint="model.params lists them all.")
    layers = [
        cell_class(
            input_size=input_size,
            hidden_size=hidden_size,
            forget_bias=forget_bias,
            memory_optimization=memory_optimization,
            drop_states=drop_states,
            name=scope if is_single else None,
            forward_only=forward_only,
            **cell_kwargs,
        )
        for input_size, hidden_size in zip([dim_in, *sizes], sizes, strict=False)
    ]
    cell = layers[0] if is_single else MultiRNNCell(layers, name=scope, forward_only=forward_only)
    if static_rnn_unroll_size is not None:
        cell = UnrolledCell(cell, static_rnn_unroll_size)
    last_layer = 2 * (len(cell.get_state_names()) - len(layers[-1].get_state_names()))
    seeded = [last_layer + index for index in outputs_with_grads]
    _, results = cell.apply_over_sequence(model, input_blob, seq_lengths, initial_states, seeded)
    results = results[last_layer:] if return_last_layer_only else results
    if return_params:
        only = layers[0]
        return *results, {
            "input": only.get_input_params(),
            "recurrent": only.get_recurrent_params(),
        }
    return tuple(results)


BasicRNN = partial(_layer, cells.BasicRNNCell)
GRU = partial(_layer, cells.GRUCell)
LSTM = partial(_layer, cells.LSTMCell)
LayerNormLSTM = partial(_layer, cells.LayerNormLSTMCell)
LayerNormMILSTM = partial(_layer, cells.LayerNormMILSTMCell)
MILSTM = partial(_layer, cells.MILSTMCell)
