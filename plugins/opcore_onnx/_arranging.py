"""What the operators that move values about share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import opcore
from opcore_numpy.kit import Array, canonical_axis, namespace, require_dtype


def distinct_axes(axes: Sequence[int], ndim: int) -> list[int]:
    """The axes counted from 0. One that is out of range or listed twice is refused."""
    counted = [canonical_axis(axis, ndim) for axis in axes]
    if len(counted) > 1 and len(set(counted)) < len(counted):
        raise opcore.OperatorError(f"the axes {list(axes)} name one axis twice")
    return counted


def filled(like: Array, shape: Sequence[int], value: Any = None) -> Array:
    """A new tensor of `like`'s dtype and device. The value defaults to zero, or to no text."""
    if value is None and like.dtype != object:
        return namespace(like).zeros(tuple(shape), dtype=like.dtype, device=like.device)
    y = namespace(like).empty(tuple(shape), dtype=like.dtype, device=like.device)
    # Not `full`, which drops the zero bytes at the end of a text.
    y[...] = np.array(value or b"", object) if like.dtype == object else value
    return y


def in_one_place(*arrays: Array) -> Sequence[Array]:
    """The arrays, all on a device if one of them is. Sizes stay on the host until they meet one."""
    for remote in arrays:
        if type(remote) is not np.ndarray:
            xp = namespace(remote)
            return [
                xp.asarray(x.copy(), device=remote.device) if type(x) is np.ndarray else x
                for x in arrays
            ]
    return arrays


def joined(parts: Sequence[Array], axis: int) -> Array:
    """Tensors of one dtype, one after another along an axis."""
    parts = in_one_place(*parts)
    require_dtype(None, *parts)
    first = parts[0]
    axis, xp = canonical_axis(axis, first.ndim), namespace(first)
    return xp.concat(parts, axis=axis)
