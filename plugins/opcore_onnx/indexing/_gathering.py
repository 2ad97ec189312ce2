"""Looking values up by index."""

from typing import Any

import numpy as np

import opcore
from opcore_numpy.kit import INDICES, Array, canonical_axis, dtype_name
from opcore_numpy.kit.indexing import require_indices
from opcore_onnx._arranging import in_one_place
from opcore_onnx._common import kernel
from opcore_onnx.indexing._places import element_places, tuple_places


@kernel("Gather", 1, portable=True, inputs_anywhere=(0, 1))
def gather(data: Array, indices: Array, *, axis: int = 0) -> Array:
    """The slices of the data at the given indices along an axis."""
    axis = canonical_axis(axis, data.ndim)
    if dtype_name(indices) not in INDICES:
        raise opcore.OperatorError(f"the indices must be int32 or int64, not {dtype_name(indices)}")
    whole: tuple[Any, ...] = (slice(None),) * axis
    if not indices.ndim:
        return data[(*whole, indices.item(), ...)]
    if type(data) is type(indices) is np.ndarray:
        # `take` is faster, but it begins by making all the data contiguous.
        return data.take(indices, axis) if data.flags.c_contiguous else data[(*whole, indices)]
    # On a GPU, an index that is out of range would end the use of the device.
    require_indices(indices, data.shape[axis], lowest=-data.shape[axis])
    data, indices = in_one_place(data, indices)
    return data[(*whole, indices)]


@kernel("GatherElements", 11, portable=True)
def gather_elements(data: Array, indices: Array, *, axis: int = 0) -> Array:
    """For each index, the value that lies at its own place on all axes but one."""
    return data[element_places(data, indices, axis)]


@kernel("GatherND", 11, portable=True)
def gather_nd(data: Array, indices: Array, *, batch_dims: int = 0) -> Array:
    """The slices of the data at the coordinates in the last axis of the indices."""
    return data[None][tuple_places(data, indices, batch_dims)][0, ...]
