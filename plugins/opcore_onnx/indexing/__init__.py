"""Operators that read and write a tensor's values by index."""

from opcore_onnx._common import OPCORE_REQUIRES
from opcore_onnx.indexing._gathering import gather, gather_elements, gather_nd
from opcore_onnx.indexing._scattering import scatter, scatter_elements, scatter_nd, tensor_scatter
from opcore_onnx.indexing._selecting import compress, non_zero, one_hot, one_hot_9, unique

__all__ = [
    "OPCORE_REQUIRES",
    "compress",
    "gather",
    "gather_elements",
    "gather_nd",
    "non_zero",
    "one_hot",
    "one_hot_9",
    "scatter",
    "scatter_elements",
    "scatter_nd",
    "tensor_scatter",
    "unique",
]
