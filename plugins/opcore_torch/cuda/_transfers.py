"""Copies between the host and the GPUs, on the calling thread's current stream."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from opcore_torch._dtypes import as_array, as_tensor, torch_has
from opcore_torch._thread_state import isolate


@isolate
def upload_now(array: NDArray[Any], device_id: int) -> Any:
    """Without `non_blocking`, torch returns only when the copy has ended."""
    if not torch_has(array.dtype):
        return array.copy()
    with torch.cuda.device(device_id):
        return as_tensor(np.require(array, requirements=["C", "W"])).to(f"cuda:{device_id}")


def upload(array: NDArray[Any], device_id: int) -> Any:
    """Goes through pinned memory of its own, so the array may change as soon as this returns."""
    if not torch_has(array.dtype):
        return array.copy()
    source = as_tensor(np.require(array, requirements=["C", "W"]))
    with torch.cuda.device(device_id):
        pinned = torch.empty(source.shape, dtype=source.dtype, pin_memory=True)
        as_array(pinned)[...] = array
        return pinned.to(f"cuda:{device_id}", non_blocking=True)


def download(tensor: Tensor) -> NDArray[Any]:
    """An array that holds the values once the stream has got this far."""
    pinned = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True)
    return as_array(pinned.copy_(tensor, non_blocking=True))


def copy_across(tensor: Tensor, device_id: int) -> Tensor:
    """torch makes the receiving stream wait for the copy, so it is the one to keep the source."""
    tensor.record_stream(torch.cuda.current_stream(device_id))
    return tensor.to(f"cuda:{device_id}")
