"""Recurrent layers and their cells."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from caffe2.python import workspace
from opcore import NetError
from opcore.training import ModelHelper
from opcore.training.rnn import (
    LSTM,
    MILSTM,
    BasicRNN,
    BasicRNNCell,
    DropoutCell,
    LayerNormLSTM,
    LayerNormLSTMCell,
    LayerNormMILSTM,
    LayerNormMILSTMCell,
    LSTMCell,
    LSTMInitializer,
    MILSTMCell,
    MultiRNNCell,
    RNNCell,
    UnrolledCell,
)

__all__ = [
    "LSTM",
    "MILSTM",
    "BasicRNN",
    "BasicRNNCell",
    "DropoutCell",
    "GetLSTMParamNames",
    "InitFromLSTMParams",
    "LSTMCell",
    "LSTMInitializer",
    "LayerNormLSTM",
    "LayerNormLSTMCell",
    "LayerNormMILSTM",
    "LayerNormMILSTMCell",
    "MILSTMCell",
    "MultiRNNCell",
    "RNNCell",
    "UnrolledCell",
    "layered_LSTM",
]

_GATES = ("input_gate", "forget_gate", "output_gate", "cell")
_NOT_PROVIDED = (
    "AttentionCell",
    "LSTMWithAttention",
    "LSTMWithAttentionCell",
    "MILSTMWithAttentionCell",
    "cudnn_LSTM",
)


def GetLSTMParamNames() -> dict[str, list[str]]:
    """The parts of an LSTM's weights and of its biases, in the order of their rows."""
    return {"weights": [f"{gate}_w" for gate in _GATES], "biases": [f"{gate}_b" for gate in _GATES]}


def InitFromLSTMParams(
    lstm_pblobs: Mapping[str, Mapping[str, Any]], param_values: Mapping[str, Mapping[str, Any]]
) -> None:
    """Overwrite the blobs that `return_params` names with values that are given gate by gate."""
    for side, values in param_values.items():
        for kind, parts in GetLSTMParamNames().items():
            blob = lstm_pblobs[side][kind]
            old = workspace.FetchBlob(blob)
            new = np.concatenate([np.ravel(values[part]) for part in parts])
            workspace.FeedBlob(blob, new.astype(old.dtype).reshape(old.shape))


def layered_LSTM(
    model: ModelHelper,
    input_blob: Any,
    seq_lengths: Any,
    initial_states: Sequence[Any] | None,
    dim_in: int,
    dim_out: int | Sequence[int],
    scope: str,
    outputs_with_grads: Sequence[int] = (0,),
    return_params: bool = False,
    memory_optimization: bool = False,
    forget_bias: float = 0.0,
    forward_only: bool = False,
    drop_states: bool = False,
    *,
    create_lstm: Callable[..., tuple[Any, ...]] = LSTM,
) -> tuple[Any, ...]:
    """One loop for each layer, which starts from the last states of the layer below."""
    sizes = list(dim_out) if isinstance(dim_out, Sequence) else [dim_out]
    if not sizes or (return_params and len(sizes) > 1):
        raise NetError("dim_out must list one layer or more, and with return_params just one")
    for index, size in enumerate(sizes):
        results = create_lstm(
            model,
            input_blob,
            seq_lengths,
            initial_states,
            dim_in,
            size,
            f"{scope}_layer_{index}" if index else scope,
            outputs_with_grads=outputs_with_grads,
            return_params=return_params,
            memory_optimization=memory_optimization,
            forget_bias=forget_bias,
            forward_only=forward_only,
            drop_states=drop_states,
        )
        input_blob, initial_states, dim_in = results[0], (results[1], results[3]), size
    return results


def __getattr__(name: str) -> Any:
    if name in _NOT_PROVIDED:
        raise AttributeError(f"rnn_cell.{name} is Caffe2's, and opcore does not provide it")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
