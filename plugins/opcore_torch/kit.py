"""What other libraries of kernels on torch may use. Importing it imports torch."""

from opcore_torch._common import OPCORE_REQUIRES, kernel
from opcore_torch._convolve import convolve, convolve_transposed
from opcore_torch._gpu_pooling import gpu_pooling
from opcore_torch._products import suits_onednn
from opcore_torch.cuda._binding import cuda_kernels

__all__ = [
    "OPCORE_REQUIRES",
    "convolve",
    "convolve_transposed",
    "cuda_kernels",
    "gpu_pooling",
    "kernel",
    "suits_onednn",
]
