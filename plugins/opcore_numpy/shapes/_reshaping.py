"""Reading a tensor's shape, and giving the same values in the same order another one.

A new shape can be given wherever the tensor lies. So these kernels name it among `inputs_anywhere`,
and sizes that are on the host stay there.
"""

import math
from collections.abc import Sequence

import numpy as np

import opcore
from opcore_numpy._integers import read_integers
from opcore_numpy.kit import Arguments, Array, Types, dtype_name, kernel

_RESTORE_SHAPE = "ResizeLike(dy0, x0) -> dx0"


@kernel("Shape", portable=True, inputs_anywhere=(0,), host_outputs=True)
def shape_of(x: Array, *, axes: Sequence[int] = ()) -> Array:
    """The size of each dimension, or of the listed ones, as int64."""
    if not all(0 <= axis < x.ndim for axis in axes):
        raise opcore.OperatorError(f"axes {list(axes)} are out of range for {x.ndim} dimensions")
    return np.array([x.shape[axis] for axis in axes] or x.shape, np.int64)


@kernel("Size", portable=True, inputs_anywhere=(0,), host_outputs=True, gradient=opcore.no_gradient)
def size_of(x: Array) -> Array:
    """The number of values in a tensor, as int64."""
    return np.array(math.prod(x.shape), np.int64)


def _reshape_gradient(g: opcore.Backward) -> None:
    g.add("Reshape", [g.dy(0), g.y[1]], [g.dx(0), f"_{g.dx(0)}_dims"], inherit_arguments=False)


def _reshape_types(inputs: Types, arguments: Arguments) -> Types:
    x, *new_shape = inputs
    dtype = new_shape[0].dtype if new_shape else np.dtype(np.int64)
    return None, opcore.TensorType((len(x.shape),), dtype)


@kernel(
    "Reshape",
    inplace={0: 0},
    portable=True,
    inputs_anywhere=(0,),
    host_inputs=(1,),
    sized_by=(1,),
    shape=_reshape_types,
    gradient=_reshape_gradient,
)
def reshape(
    x: Array, new_shape: Array | None = None, *, shape: Sequence[int] | None = None
) -> tuple[Array, Array]:
    """Give a tensor a new shape (0 keeps a size, -1 takes the rest); also gives the old one."""
    if new_shape is not None and shape is None:
        shape = read_integers("the shape", new_shape)
    elif new_shape is not None or shape is None:
        raise opcore.OperatorError("it takes the shape either as an argument or as a second input")
    old_shape = np.array(x.shape, "int64" if new_shape is None else dtype_name(new_shape))
    return x.reshape(_resolve(shape, x.shape)), old_shape


def _resolve(shape: Sequence[int], old: Sequence[int]) -> list[int]:
    size = math.prod(old)
    sizes = list(shape)
    # An empty tensor has to be able to name a size of 0.
    if size and 0 in sizes:
        sizes = [old[i] if n == 0 and i < len(old) else n for i, n in enumerate(sizes)]
    if sizes.count(-1) == 1:
        known = -math.prod(sizes)
        sizes[sizes.index(-1)] = size // known if known else 0
    if math.prod(sizes) != size or min(sizes, default=0) < 0:
        raise opcore.OperatorError(f"{size} values cannot take the shape {list(shape)}")
    return sizes


@kernel("ResizeLike", portable=True, inputs_anywhere=(0, 1))
def resize_like(x: Array, like: Array) -> Array:
    """Give a tensor the shape of another that holds as many values."""
    size = math.prod(x.shape)
    if size != math.prod(like.shape):
        raise opcore.OperatorError(f"{size} values cannot take the shape {list(like.shape)}")
    return x.reshape(like.shape)


@kernel("Flatten", portable=True, inputs_anywhere=(0,), gradient=_RESTORE_SHAPE)
def flatten(x: Array, *, axis: int = 1) -> Array:
    """A matrix whose rows span the dimensions before `axis`, and its columns the others."""
    if not 0 <= axis <= x.ndim:
        raise opcore.OperatorError(f"the axis must be from 0 to {x.ndim}, not {axis}")
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@kernel("FlattenToVec", portable=True, inputs_anywhere=(0,), gradient=_RESTORE_SHAPE)
def flatten_to_vec(x: Array) -> Array:
    """All of a tensor's values as a vector."""
    return x.reshape(-1)


def _listed_dims(dims: Sequence[int], ndim: int) -> set[int]:
    if not dims or not all(0 <= dim < ndim for dim in dims):
        raise opcore.OperatorError(
            f"'dims' must list dimensions from 0 to {ndim - 1}, unlike {list(dims)}"
        )
    return set(dims)


@kernel(
    "ExpandDims", inplace=True, portable=True, inputs_anywhere=(0,), gradient="Squeeze(dy0) -> dx0"
)
def expand_dims(x: Array, *, dims: Sequence[int]) -> Array:
    """Insert dimensions of size 1, at the listed positions of the result."""
    shape = list(x.shape)
    for dim in sorted(_listed_dims(dims, x.ndim + len(set(dims)))):
        shape.insert(dim, 1)
    return x.reshape(shape)


@kernel(
    "Squeeze", inplace=True, portable=True, inputs_anywhere=(0,), gradient="ExpandDims(dy0) -> dx0"
)
def squeeze(x: Array, *, dims: Sequence[int]) -> Array:
    """Remove the listed dimensions, which have size 1."""
    removed = _listed_dims(dims, x.ndim)
    if any(x.shape[dim] != 1 for dim in removed):
        raise opcore.OperatorError(f"the dimensions {list(dims)} must have size 1")
    return x.reshape([size for dim, size in enumerate(x.shape) if dim not in removed])


def _prepend_dim_gradient(g: opcore.Backward) -> None:
    g.add("MergeDim", [g.dy(0)], [g.dx(0)], inherit_arguments=False)


@kernel(
    "PrependDim", inplace=True, portable=True, inputs_anywhere=(0,), gradient=_prepend_dim_gradient
)
def prepend_dim(x: Array, *, dim_size: int) -> Array:
    """Divide the first dimension into two, of which the outer has size `dim_size`."""
    if dim_size < 1 or not x.ndim or x.shape[0] % dim_size:
        raise opcore.OperatorError(f"the first dimension cannot be divided into {dim_size} parts")
    return x.reshape((dim_size, x.shape[0] // dim_size, *x.shape[1:]))


@kernel("MergeDim", inplace=True, portable=True, inputs_anywhere=(0,))
def merge_dim(x: Array) -> Array:
    """Merge the first two dimensions into one."""
    if x.ndim < 2:
        raise opcore.OperatorError("the input needs two or more dimensions")
    return x.reshape((x.shape[0] * x.shape[1], *x.shape[2:]))
