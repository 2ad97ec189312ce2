"""The passes for ONNX's graphs. Only a graph that gains by torch makes them import it."""

import opcore
from opcore_onnx._common import DOMAIN
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx.passes import _choosing, _kinds, _views
from opcore_onnx.passes._view_kernels import ARRAYS, StridedArrays
from opcore_onnx.passes._view_kernels import KERNELS as KERNELS


def _named(*types: str) -> tuple[str, ...]:
    return tuple(f"{DOMAIN}/{each}" for each in types)


@opcore.hookimpl
def opcore_array_types() -> dict[str, opcore.ArrayType]:
    return {ARRAYS: StridedArrays()}


@opcore.hookimpl
def opcore_passes() -> dict[str, opcore.Pass]:
    products = _named(*_choosing.PRODUCTS)
    layers = _named("Softmax", "LayerNormalization", "RMSNormalization", "ReduceMean")
    threaded = _named(*_kinds.ELEMENTWISE, *_kinds.MULTIPLYING, *_kinds.PORTABLE)
    threaded += _named("Softmax", "InstanceNormalization")
    views = _named("Shape", "Size", *_views.VIEWS) + threaded
    return {
        # Before constant-folding, which would copy a transposed weight, and again after it.
        "onnx-products": opcore.Pass(_choosing.products, "simplify", 25, operators=products),
        "onnx-folded-products": opcore.Pass(_choosing.merged, "simplify", 60, operators=products),
        "onnx-layers": opcore.Pass(_choosing.layers, "fuse", 25, operators=layers),
        "onnx-threads": opcore.Pass(_choosing.threads, "clean", 50, operators=threaded),
        "onnx-views": opcore.Pass(_views.make_views, "clean", 60, operators=views),
    }
