"""How the fused operators meet blobs: they take arrays or tensors of any strides, as they are."""

import math
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, Unpack

import numpy as np
import torch
from torch import Tensor

import opcore
from opcore_numpy.kit import Array, dtype_name
from opcore_torch import arrays as _process_settings  # noqa: F401
from opcore_torch._common import kernel as torch_kernel
from opcore_torch._thread_state import isolate

P = ParamSpec("P")
R = TypeVar("R")
ARRAYS = "torch_strided"
FLOAT32 = np.dtype("float32")
# Below this many elements, NumPy's lower cost for each call counts for more than torch's threads.
LEAST_FOR_THREADS = 1 << 15


class StridedTensors:
    """Its kernels convert for themselves, and return only new memory, so nothing is checked."""

    multithreaded = True
    passes_through = True
    isolate = staticmethod(isolate)

    def wrap(self, value: Any, device: opcore.Device) -> Any:
        return value

    def is_view(self, wrapped: Any, value: Any) -> bool:
        return wrapped is value

    def unwrap(self, result: Any, device: opcore.Device, shared: bool) -> Any:
        return result


def kernel(
    name: str, /, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Callable[P, R]], opcore.Kernel[P, R]]:
    defaults: opcore.KernelOptions = {"arrays": ARRAYS, "devices": ("cpu",), "computes": name}
    return torch_kernel(name, **(defaults | options))


def floats_of(x: Any) -> Array:
    if type(x) is np.ndarray and x.dtype == FLOAT32:
        return x
    if not (isinstance(x, Tensor) and x.dtype == torch.float32):
        raise opcore.OperatorError(f"it cannot mix {dtype_name(x)} and float32")
    return x.numpy(force=True)


def is_finite(x: Tensor) -> bool:
    """One quick pass. It also says no if the sum overflows."""
    array = x.numpy()
    return math.isfinite(np.add.reduce(array, None) if array.size < LEAST_FOR_THREADS else x.sum())
