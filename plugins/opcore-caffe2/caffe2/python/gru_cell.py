"""Gated recurrent units."""

from opcore.training.rnn import GRU, GRUCell

__all__ = ["GRU", "GRUCell"]
