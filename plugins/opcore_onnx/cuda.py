"""ONNX's portable kernels, bound to tensors on a GPU. The others run on the host, with copies."""

from opcore_onnx import _common
from opcore_torch import kit

OPCORE_REQUIRES = _common.OPCORE_REQUIRES | kit.OPCORE_REQUIRES
_FAMILIES = (
    *("activations", "arithmetic", "attention", "casts", "fills", "images", "indexing", "linalg"),
    *(
        "logic",
        "maths",
        "normalization",
        "pooling",
        "recurrent",
        "reductions",
        "shapes",
        "training",
    ),
)
_KERNELS = kit.cuda_kernels(f"opcore_onnx.{family}" for family in _FAMILIES)
