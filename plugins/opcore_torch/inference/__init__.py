"""The passes that make loaded models fast on torch, and the operators that they leave.

`__all__` lists what the passes of other formats use to restate their graphs for these.
"""

import opcore
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch._thread_state import isolate
from opcore_torch.inference import _kernels, _linear, _shortcuts
from opcore_torch.inference._activations import fuse_activations
from opcore_torch.inference._arrays import ARRAYS, LEAST_FOR_THREADS, StridedTensors
from opcore_torch.inference._exported import keep_images_strided, restate_exported
from opcore_torch.inference._fusing import fuse_convolutions
from opcore_torch.inference._generated_convolution import GeneratedConv, generate_convolutions
from opcore_torch.inference._layers import normalize_planes, put_attention, put_norm
from opcore_torch.inference._layout import keep_channels_last
from opcore_torch.inference._linear import Layer
from opcore_torch.inference._linear_fusing import (
    can_pack,
    fold_biases,
    fuse_products,
    linear_node,
    share_table,
)
from opcore_torch.inference._shortcuts import put_shortcut, remove_unread

__all__ = [
    "LEAST_FOR_THREADS",
    "Layer",
    "can_pack",
    "fold_biases",
    "linear_node",
    "normalize_planes",
    "put_attention",
    "put_norm",
    "put_shortcut",
    "remove_unread",
    "share_table",
]

KERNELS = [*_kernels.KERNELS, *_shortcuts.KERNELS, _linear.fused_linear, GeneratedConv]
_CONVOLUTIONS = ("Conv", "Conv2D")
_PRODUCTS = ("FusedLinear",)
_EXPORTED = tuple(f"torch/aten.{name}.default" for name in ("addmm", "conv2d", "linear"))


@opcore.hookimpl
def opcore_array_types() -> dict[str, opcore.ArrayType]:
    return {ARRAYS: StridedTensors()}


@opcore.hookimpl
def opcore_passes() -> dict[str, opcore.Pass]:
    passes = {
        # Before constant-folding, which cannot keep tensors.
        "torch-export": opcore.Pass(restate_exported, "simplify", 25, operators=_EXPORTED),
        "channels-last": opcore.Pass(keep_channels_last, "fuse", 10, operators=_CONVOLUTIONS),
        "convolution-fusion": opcore.Pass(fuse_convolutions, "fuse", 20, operators=_CONVOLUTIONS),
        "activations": opcore.Pass(
            fuse_activations, "fuse", 30, operators=_CONVOLUTIONS + _PRODUCTS + ("ai.onnx/Conv",)
        ),
        "product-fusion": opcore.Pass(fuse_products, "fuse", 40, operators=_PRODUCTS),
        "strided-images": opcore.Pass(keep_images_strided, "fuse", 50, operators=_CONVOLUTIONS),
        # Last, since other passes change filters and look at which kernels take tensors.
        "generated-convolutions": opcore.Pass(
            generate_convolutions, "clean", 70, operators=("FusedConv",)
        ),
    }
    return {name: each._replace(function=isolate(each.function)) for name, each in passes.items()}
