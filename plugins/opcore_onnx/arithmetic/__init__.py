"""Arithmetic between tensors, and on the bits of integers."""

from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx.arithmetic._basic import KERNELS as KERNELS
from opcore_onnx.arithmetic._power import power as power
