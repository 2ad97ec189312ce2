"""Putting a tensor's values in another order."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array, namespace, require_shape
from opcore_onnx._common import integers, kernel


@kernel("Transpose", 1, portable=True, inputs_anywhere=(0,))
def transpose(x: Array, *, perm: Sequence[int] = ()) -> Array:
    """Put the axes in the listed order, or else in reverse."""
    if not perm:
        perm = range(x.ndim)[::-1]
    elif sorted(perm) != list(range(x.ndim)):
        raise opcore.OperatorError(f"{list(perm)} must list each of the {x.ndim} axes once")
    if type(x) is np.ndarray:
        return x.transpose(perm)
    return namespace(x).permute_dims(x, tuple(perm))


def _require_images(x: Array, block: int) -> None:
    if x.ndim != 4:
        raise opcore.OperatorError(f"the input must have 4 dimensions, not {x.ndim}")
    if block < 1:
        raise opcore.OperatorError(f"blocksize must be positive, not {block}")


@kernel("DepthToSpace", 1, portable=True)
def depth_to_space(x: Array, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Array:
    """Spread groups of channels over square blocks of pixels."""
    _require_images(x, blocksize)
    batch, depth, height, width = x.shape
    channels, left_over = divmod(depth, blocksize**2)
    if left_over:
        raise opcore.OperatorError(f"{depth} channels do not fill blocks of {blocksize**2} pixels")
    xp = namespace(x)
    if mode == "DCR":
        x = xp.moveaxis(x.reshape(batch, blocksize**2, channels, height, width), 1, 2)
    blocks = x.reshape(batch, channels, blocksize, blocksize, height, width)
    spread = xp.permute_dims(blocks, (0, 1, 4, 2, 5, 3))
    return spread.reshape(batch, channels, height * blocksize, width * blocksize)


@kernel("SpaceToDepth", 1, portable=True)
def space_to_depth(x: Array, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Array:
    """Gather each square block of pixels into the channels of one pixel."""
    _require_images(x, blocksize)
    batch, channels, height, width = x.shape
    if height % blocksize or width % blocksize:
        raise opcore.OperatorError(f"blocks of {blocksize} do not tile {height} x {width} pixels")
    rows, columns = height // blocksize, width // blocksize
    blocks = x.reshape(batch, channels, rows, blocksize, columns, blocksize)
    order = (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4)
    gathered = namespace(x).permute_dims(blocks, order)
    return gathered.reshape(batch, channels * blocksize**2, rows, columns)


@kernel("ReverseSequence", 10, portable=True, host_inputs=(1,))
def reverse_sequence(x: Array, lengths: Array, *, batch_axis: int = 1, time_axis: int = 0) -> Array:
    """Reverse the first steps of each item of a batch, as many as its length."""
    if {batch_axis, time_axis} != {0, 1} or x.ndim < 2:
        raise opcore.OperatorError("the batch and the time must be the input's first two axes")
    batch, longest = x.shape[batch_axis], x.shape[time_axis]
    require_shape("the lengths", lengths, (batch,))
    ends = np.array(integers("the lengths", lengths), np.int64)
    if ((ends < 0) | (ends > longest)).any():
        raise opcore.OperatorError(f"each length must be from 0 to {longest}")
    steps, items = np.arange(longest)[:, None], np.arange(batch)[None]
    sources = np.where(steps < ends, ends - 1 - steps, steps)
    return x[sources, items] if batch_axis else x[items.T, sources.T]
