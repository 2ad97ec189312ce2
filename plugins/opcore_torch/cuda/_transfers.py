"""Copies between the host and the GPUs, on the calling thread's current stream."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from opcore_torch._dtypes import as_array, as_tensor, torch_has
from opcore_torch._thread_state import isolate
from opcore_torch.cuda._streams import Event

# The kinds of dtype that a tensor can have; most of ml_dtypes' are "V". Strings stay on the host.
NUMERIC = "fiubcV"
# For each array that `download` made, the event at which its values are there.
_arrivals: Any = WeakIdKeyDictionary()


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
    array = as_array(pinned.copy_(tensor, non_blocking=True))
    _arrivals[array] = Event(torch.cuda.current_stream(tensor.device))
    return array


def await_arrival(array: NDArray[Any]) -> None:
    """The scheduler orders a GPU's operators on streams alone, but an array is read at launch."""
    if (arrival := _arrivals.get(array)) is not None:
        arrival.synchronize()


def bring(value: Any, device_id: int, kept_kinds: str = "") -> Any:
    """A blob's value for a kernel on this GPU. Arrays of the `kept_kinds` stay on the host."""
    if type(value) is np.ndarray:
        await_arrival(value)
        stays = value.dtype.kind in kept_kinds or not torch_has(value.dtype)
        return value if stays else upload(value, device_id)
    if not (isinstance(value, Tensor) and value.is_cuda):
        return value
    # Once its blob is overwritten, the allocator would heed only the stream that made the tensor.
    # A copy between GPUs is covered too, since torch makes the receiving stream wait for it.
    value.record_stream(torch.cuda.current_stream(device_id))
    return value if value.device.index == device_id else value.to(f"cuda:{device_id}")
