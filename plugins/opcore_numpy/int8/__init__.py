"""Operators on tensors that are quantized to 8 bits, as in Caffe2's models for phones."""

from opcore_numpy.int8 import _conversions, _pointwise, _pooling, _products, _rearranging, _regions
from opcore_numpy.int8._conversions import opcore_blob_types
from opcore_numpy.int8._tensor import QuantizedTensor

__all__ = ["QuantizedTensor", "opcore_blob_types"]

# A library's kernels are found among its globals and in its global dicts.
_CONVERSIONS, _POINTWISE, _PRODUCTS, _REARRANGING, _REGIONS = map(
    vars, (_conversions, _pointwise, _products, _rearranging, _regions)
)
_FAMILIES = [*_pointwise.SUMS, *_pooling.POOLS, *_products.CONVOLUTIONS]
