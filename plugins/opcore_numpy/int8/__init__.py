"""Operators on tensors that are quantized to 8 bits, as in Caffe2's models for phones."""

from opcore_numpy.int8._tensor import QuantizedTensor

__all__ = ["QuantizedTensor"]
