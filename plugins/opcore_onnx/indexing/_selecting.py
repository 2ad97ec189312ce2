"""Operators whose values choose positions: masks, one-hot codes and distinct values."""

import math

import numpy as np

import opcore
from opcore_numpy.kit import (
    Array,
    canonical_axis,
    dtype_kind,
    namespace,
    require_dtype,
    require_shape,
)
from opcore_onnx._arranging import in_one_place
from opcore_onnx._common import kernel, scalar, widened


@kernel("OneHot", 9, portable=True, host_inputs=(1,), sized_by=(1,))
def one_hot_9(indices: Array, depth: Array, values: Array, *, axis: int = -1) -> Array:
    """A new axis of `depth` that has values[1] at each index, and values[0] elsewhere."""
    return _one_hot(indices, depth, values, axis, wraps=False)


@kernel("OneHot", 11, portable=True, host_inputs=(1,), sized_by=(1,))
def one_hot(indices: Array, depth: Array, values: Array, *, axis: int = -1) -> Array:
    """A new axis of `depth` that has values[1] at each index, which may count from the end."""
    return _one_hot(indices, depth, values, axis, wraps=True)


def _one_hot(indices: Array, depth: Array, values: Array, axis: int, wraps: bool) -> Array:
    require_shape("the values", values, (2,))
    size = scalar("the depth", depth)
    if not 0 <= size < math.inf:
        raise opcore.OperatorError(f"the depth cannot be {size}")
    size, axis = int(size), canonical_axis(axis, indices.ndim + 1)
    indices, values = in_one_place(indices, values)
    xp = namespace(indices)
    places = xp.astype(indices, xp.int64)
    if wraps and dtype_kind(indices.dtype) != "u":
        places = xp.where(places < 0, places + size, places)
    classes = xp.arange(size, device=indices.device).reshape(size, *[1] * (indices.ndim - axis))
    return xp.where(xp.expand_dims(places, axis=axis) == classes, values[1, ...], values[0, ...])


@kernel("Compress", 9, portable=True, sized_by=(1,))
def compress(x: Array, condition: Array, *, axis: int | None = None) -> Array:
    """The slices along an axis, or the values of the flat tensor, for which a condition holds."""
    require_dtype(("bool",), condition)
    if condition.ndim != 1:
        raise opcore.OperatorError("the condition must be a vector")
    if axis is None:
        x, axis = x.reshape(-1), 0
    axis = canonical_axis(axis, x.ndim)
    (kept,) = namespace(x).nonzero(condition[: x.shape[axis]])
    return x[(*[slice(None)] * axis, kept)]


@kernel("NonZero", 9, portable=True, sized_by=(0,))
def non_zero(x: Array) -> Array:
    """The coordinates of the values that are not zero or empty text, with a row for each axis."""
    xp = namespace(x)
    coordinates = xp.stack(xp.nonzero(widened(x if x.ndim else x.reshape(1))))
    return xp.astype(coordinates[: x.ndim], xp.int64, copy=False)


@kernel("Unique", 11, outputs=(1, 4), sized_by=(0,))
def unique(
    x: Array, *, axis: int | None = None, sorted_: bool = True
) -> tuple[Array, Array, Array, Array]:
    """The distinct values or slices; where each first occurs; which each input is; their counts."""
    # Ranks stand in for the values, since NumPy cannot compare slices of text or with NaN.
    _, firsts, inverse, counts = np.unique(widened(x).reshape(-1), True, True, True)
    if axis is None:
        x, axis = x.reshape(-1), 0
    else:
        axis = canonical_axis(axis, x.ndim)
        _, firsts, inverse, counts = np.unique(inverse.reshape(x.shape), True, True, True, axis)
    if not sorted_:
        order = firsts.argsort()
        firsts, inverse, counts = firsts[order], order.argsort()[inverse], counts[order]
    return x.take(firsts, axis), firsts, inverse.reshape(-1), counts
