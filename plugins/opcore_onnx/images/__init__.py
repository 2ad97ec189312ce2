"""Resizing, sampling and decoding images, and choosing and pooling boxes in them."""

from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx.images._boxes import KERNELS as _BOXES
from opcore_onnx.images._grids import KERNELS as _GRIDS
from opcore_onnx.images._pixels import KERNELS as _PIXELS
from opcore_onnx.images._resize import KERNELS as _RESIZES

KERNELS = [*_BOXES, *_GRIDS, *_PIXELS, *_RESIZES]
