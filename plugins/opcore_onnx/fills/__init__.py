"""Operators that make tensors: constants, ranges and random numbers, and Dropout."""

from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx.fills import _constants, _dropout, _random

KERNELS = [*_constants.KERNELS, *_random.KERNELS, *_dropout.KERNELS]
