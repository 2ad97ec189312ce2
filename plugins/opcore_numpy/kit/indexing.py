"""Picking parts of a tensor by position, as several sets of operators do."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import opcore
from opcore_numpy.kit import INDICES, Array, dtype_name

__all__ = ["require_indices", "split_along"]


def require_indices(indices: Array, size: int, *, lowest: int = 0) -> None:
    """Refuse indices unless they are int32 or int64, and lie from `lowest` to below `size`."""
    if dtype_name(indices) not in INDICES:
        raise opcore.OperatorError(f"the indices must be int32 or int64, not {dtype_name(indices)}")
    if math.prod(indices.shape) and (indices.min() < lowest or indices.max() >= size):
        wrong = int(indices[(indices < lowest) | (indices >= size)][0])
        raise opcore.OperatorError(f"index {wrong} is out of range for a dimension of {size}")


def split_along(x: Array, axis: int, sizes: Sequence[int]) -> tuple[Array, ...]:
    """Views of consecutive parts along an axis, counted from 0. The sizes must cover it."""
    if min(sizes, default=0) < 0 or sum(sizes) != x.shape[axis]:
        raise opcore.OperatorError(
            f"axis {axis} of size {x.shape[axis]} cannot be split into {list(sizes)}"
        )
    whole = (slice(None),) * axis
    return tuple(x[(*whole, slice(*ends))] for ends in pairwise(accumulate(sizes, initial=0)))
