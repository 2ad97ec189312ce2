"""Blobs as tensors, and tensors as blobs, without needless copies."""

from sys import getrefcount
from typing import Any

import numpy as np
import torch

import opcore
from opcore_torch import _dtypes, _process, _thread_state
from opcore_torch._thread_state import count_dispatch_modes, count_function_modes, default_state


class TorchArrays:
    """`wrap` and `unwrap` run outside `isolate`, so each hides the modes that would affect it."""

    multithreaded = True
    isolate = staticmethod(_thread_state.isolate)

    def wrap(self, value: Any, device: opcore.Device) -> Any:
        _process.match_thread_count()
        if type(value) is not np.ndarray or not _dtypes.torch_has(value.dtype):
            return value
        if torch.is_inference_mode_enabled() or count_dispatch_modes() or count_function_modes():
            with default_state():
                tensor = _dtypes.as_tensor(value)
        else:
            tensor = _dtypes.as_tensor(value)
        return tensor if device.type == "cpu" else tensor.to(str(device))

    def is_view(self, wrapped: Any, value: Any) -> bool:
        if not isinstance(wrapped, torch.Tensor):
            return wrapped is value
        # In-place methods such as t_ and resize_ change a tensor's layout, but not the array's.
        is_same = wrapped is value or (wrapped.is_cpu and wrapped.shape == value.shape)
        return is_same and wrapped.is_contiguous()

    def unwrap(self, result: Any, device: opcore.Device, shared: bool) -> Any:
        if not isinstance(result, torch.Tensor):
            is_array = isinstance(result, np.ndarray | np.number | np.bool_ | int | float | complex)
            return np.array(result, order="C") if is_array else result
        if count_dispatch_modes() or count_function_modes():
            with default_state():
                return _blob_value(result, device, shared)
        return _blob_value(result, device, shared)


def _blob_value(tensor: torch.Tensor, device: opcore.Device, shared: bool) -> Any:
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if shared or not _is_exclusive(tensor):
        tensor = tensor.detach().clone(memory_format=torch.contiguous_format)
    return _dtypes.as_array(tensor) if device.type == "cpu" else tensor.detach()


def _is_exclusive(tensor: torch.Tensor) -> bool:
    """Whether it fills memory of torch's own in row-major order, and nothing else reaches that."""
    storage = tensor.untyped_storage()
    # Memory that is borrowed from NumPy, or lent to it, cannot be resized.
    if not (tensor.is_contiguous() and storage.resizable() and storage.nbytes() == tensor.nbytes):
        return False
    del storage
    return _holders(tensor) in _UNSHARED


def _holders(tensor: torch.Tensor) -> tuple[int, ...]:
    """How many hold a tensor, its storage and what it is a view of.

    The core counts Python's references to the tensor itself, but cannot see behind it. Nor do
    torch's counts suffice: they are the same whether or not a kernel keeps the Python object of
    the storage or of the base, as it does in `return self.state.view(-1)`.
    """
    storage, base = tensor.untyped_storage(), tensor._base  # noqa: SLF001
    uses = torch.Tensor._use_count  # type: ignore[attr-defined]  # noqa: SLF001
    storage_uses = torch._C._storage_Use_Count(storage._cdata)  # noqa: SLF001
    counts = uses(tensor), storage_uses, getrefcount(storage)
    return counts if base is None else (*counts, uses(base), getrefcount(base))


# The counts differ between versions, so they are taken from a new tensor and from a view of one.
with default_state():
    _UNSHARED = {_holders(torch.empty(1)), _holders(torch.empty(1).view(1))}
