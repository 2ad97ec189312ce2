"""Recurrent layers."""

from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx.recurrent._cells import gru as gru
from opcore_onnx.recurrent._cells import lstm as lstm
from opcore_onnx.recurrent._cells import rnn as rnn
