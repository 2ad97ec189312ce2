"""Quantising floats, restoring them, and computing with quantised numbers."""

from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx.quantization._blocks import dequantize_packed as dequantize_packed
from opcore_onnx.quantization._linear import dequantize_linear as dequantize_linear
from opcore_onnx.quantization._linear import dynamic_quantize_linear as dynamic_quantize_linear
from opcore_onnx.quantization._linear import quantize_linear as quantize_linear
from opcore_onnx.quantization._linear import quantize_linear_10 as quantize_linear_10
from opcore_onnx.quantization._packing import pack as pack
from opcore_onnx.quantization._packing import unpack as unpack
from opcore_onnx.quantization._products import mat_mul_integer as mat_mul_integer
from opcore_onnx.quantization._products import q_linear_mat_mul as q_linear_mat_mul
