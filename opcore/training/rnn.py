"""Recurrent layers, their cells, and loops over any net. docs/recurrent.md shows them at work."""

from opcore.training._recurrent.base import RNNCell
from opcore.training._recurrent.cells import (
    BasicRNNCell,
    GRUCell,
    LayerNormLSTMCell,
    LayerNormMILSTMCell,
    LSTMCell,
    LSTMInitializer,
    MILSTMCell,
)
from opcore.training._recurrent.composite import DropoutCell, MultiRNNCell, UnrolledCell
from opcore.training._recurrent.layers import (
    GRU,
    LSTM,
    MILSTM,
    BasicRNN,
    LayerNormLSTM,
    LayerNormMILSTM,
)
from opcore.training._recurrent.loop import recurrent_net

__all__ = [
    "GRU",
    "LSTM",
    "MILSTM",
    "BasicRNN",
    "BasicRNNCell",
    "DropoutCell",
    "GRUCell",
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
    "recurrent_net",
]
