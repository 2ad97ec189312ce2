"""From the indices of Gather's and Scatter's relatives to checked coordinates, an array an axis."""

from typing import Any

import opcore
from opcore_numpy.kit import Array, canonical_axis, namespace
from opcore_numpy.kit.indexing import require_indices


def _counting(like: Array, size: int, axis: int, ndim: int) -> Array:
    """0, 1, 2 and so on along one of `ndim` axes."""
    numbers = namespace(like).arange(size, device=like.device)
    return numbers.reshape([size if each == axis else 1 for each in range(ndim)])


def element_places(data: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    """Each index gives the coordinate on `axis`, and its own place gives the others."""
    axis = canonical_axis(axis, data.ndim)
    others = [each for each in range(data.ndim) if each != axis]
    if indices.ndim != data.ndim or any(indices.shape[i] > data.shape[i] for i in others):
        raise opcore.OperatorError(
            f"the indices must have the data's rank, and be no larger except on axis {axis}"
        )
    require_indices(indices, data.shape[axis], lowest=-data.shape[axis])
    return tuple(
        indices if each == axis else _counting(indices, size, each, data.ndim)
        for each, size in enumerate(indices.shape)
    )


def tuple_places(data: Array, indices: Array, batch_dims: int = 0) -> tuple[Any, ...]:
    """The last axis of the indices holds coordinates, which follow those of the batch.

    They index `data[None]`, and pick a result with a first axis of size 1. That spares special
    cases for a single tuple and for tuples of no coordinates.
    """
    if not 0 <= batch_dims < min(data.ndim, indices.ndim):
        raise opcore.OperatorError(f"the data and indices need more than {batch_dims} dimensions")
    *listed, count = indices.shape
    if batch_dims + count > data.ndim:
        raise opcore.OperatorError(f"{count} coordinates are too many for the data's dimensions")
    if indices.shape[:batch_dims] != data.shape[:batch_dims]:
        raise opcore.OperatorError("the data and indices differ in the sizes of their batch")
    xp = namespace(indices)
    places = [xp.zeros((1, *listed), dtype=xp.int64, device=indices.device)]
    places += [_counting(indices, listed[axis], axis, len(listed)) for axis in range(batch_dims)]
    for position, size in enumerate(data.shape[batch_dims : batch_dims + count]):
        places.append(indices[..., position])
        require_indices(places[-1], size, lowest=-size)
    return tuple(places)
