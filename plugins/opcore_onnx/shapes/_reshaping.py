"""Reading a tensor's shape, and giving the same values in the same order another one.

That can be done wherever the tensor lies, so these kernels name it among their `inputs_anywhere`.
"""

import math
from collections.abc import Sequence

import numpy as np

import opcore
from opcore_numpy.kit import Array
from opcore_onnx._arranging import distinct_axes
from opcore_onnx._common import integers, kernel


@kernel("Identity", 1, portable=True, inputs_anywhere=(0,))
def identity(x: Array) -> Array:
    """The input, which may be a tensor, a sequence or an optional."""
    return x


@kernel("Shape", 1, portable=True, inputs_anywhere=(0,), host_outputs=True)
def shape_of(x: Array, *, start: int = 0, end: int | None = None) -> Array:
    """The sizes of the axes from `start` to before `end`."""
    return np.array(x.shape[start:end], np.int64)


@kernel("Size", 1, portable=True, inputs_anywhere=(0,), host_outputs=True)
def size_of(x: Array) -> Array:
    """The number of values in a tensor."""
    return np.array(math.prod(x.shape), np.int64)


@kernel("Reshape", 5, portable=True, inputs_anywhere=(0,), host_inputs=(1,), sized_by=(1,))
def reshape(x: Array, shape: Array, *, allowzero: bool = False) -> Array:
    """Give a tensor a new shape: -1 takes the rest, and 0 keeps a size unless `allowzero`."""
    sizes = integers("the shape", shape)
    if sizes and min(sizes) < -1:
        raise opcore.OperatorError(f"the shape {sizes} has a size below -1")
    if 0 in sizes and not allowzero:
        if 0 in sizes[x.ndim :]:
            raise opcore.OperatorError(f"the shape {sizes} keeps a size that the input lacks")
        sizes = [size or x.shape[axis] for axis, size in enumerate(sizes)]
        if 0 in sizes and sizes.count(-1) == 1:
            # Any size would do for an empty batch. It gets the one that a full batch would.
            known = math.prod(size for size in sizes if size > 0)
            sizes[sizes.index(-1)] = math.prod(filter(None, x.shape)) // known
    return x.reshape(sizes)


@kernel("Flatten", 1, portable=True, inputs_anywhere=(0,))
def flatten(x: Array, *, axis: int = 1) -> Array:
    """A matrix with a row for each place in the axes before `axis`."""
    if abs(axis) > x.ndim:
        raise opcore.OperatorError(f"axis {axis} is out of range for {x.ndim} dimensions")
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@kernel("Squeeze", 1, portable=True, inputs_anywhere=(0,))
def squeeze_1(x: Array, *, axes: Sequence[int] = ()) -> Array:
    """Remove the listed axes of size 1, or else all of them."""
    return _squeezed(x, axes)


@kernel("Squeeze", 13, portable=True, inputs_anywhere=(0,), host_inputs=(1,), sized_by=(1,))
def squeeze(x: Array, axes: Array | None = None) -> Array:
    """Remove the listed axes of size 1, or else all of them."""
    return _squeezed(x, () if axes is None else integers("the axes", axes))


def _squeezed(x: Array, axes: Sequence[int]) -> Array:
    if not axes:
        return x.reshape([size for size in x.shape if size != 1])
    sizes = list(x.shape)
    for axis in sorted(distinct_axes(axes, x.ndim), reverse=True):
        if sizes.pop(axis) != 1:
            raise opcore.OperatorError(f"axis {axis} must have size 1, not {x.shape[axis]}")
    return x.reshape(sizes)


@kernel("Unsqueeze", 1, portable=True, inputs_anywhere=(0,))
def unsqueeze_1(x: Array, *, axes: Sequence[int]) -> Array:
    """Insert axes of size 1, at the listed places of the result."""
    return _unsqueezed(x, axes)


@kernel("Unsqueeze", 13, portable=True, inputs_anywhere=(0,), host_inputs=(1,), sized_by=(1,))
def unsqueeze(x: Array, axes: Array) -> Array:
    """Insert axes of size 1, at the listed places of the result."""
    return _unsqueezed(x, integers("the axes", axes))


def _unsqueezed(x: Array, axes: Sequence[int]) -> Array:
    sizes = list(x.shape)
    for axis in sorted(distinct_axes(axes, x.ndim + len(axes))):
        sizes.insert(axis, 1)
    return x.reshape(sizes)
