"""The array type "torch" with GPUs."""

from typing import Any

import torch

import opcore
from opcore_torch import _process
from opcore_torch._tensors import TorchArrays


class CudaArrays(TorchArrays):
    def wrap(self, value: Any, device: opcore.Device) -> Any:
        """The core has brought the value. An array is one that the kernel reads on the host."""
        if device.type != "cuda":
            return TorchArrays.wrap(self, value, device)
        _process.match_thread_count()
        if isinstance(value, torch.Tensor) and value.is_cuda:
            # Once its blob is overwritten, the allocator would heed only the stream that made it.
            value.record_stream(torch.cuda.current_stream(device.id))
        return value
