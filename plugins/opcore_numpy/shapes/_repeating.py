"""Repeating a tensor, by tiling or by broadcasting."""

import numpy as np

import opcore
from opcore_numpy._integers import read_integers, read_sizes
from opcore_numpy.kit import Array, canonical_axis, dtype_name, kernel, namespace


def _setting(name: str, given: Array | None, argument: int | None) -> int:
    values = [argument] if given is None else read_integers(name, given)
    if len(values) != 1 or values[0] is None:
        raise opcore.OperatorError(f"it needs one number for {name!r}, as an argument or an input")
    return values[0]


def _axis(tiles_input: Array | None, given: Array | None, argument: int | None, ndim: int) -> int:
    axis = _setting("axis", given, argument)
    # In this case Caffe2 tiles along axis 0 whatever is asked, so real files name absent axes.
    is_ignored = given is None and tiles_input is not None and dtype_name(tiles_input) == "int64"
    return canonical_axis(0 if is_ignored and not -ndim <= axis < ndim else axis, ndim)


def _tile_gradient(g: opcore.Backward) -> None:
    g.add("TileGradient", [g.dy(0), *g.x[1:]], [g.dx(0)])


@kernel("Tile", portable=True, host_inputs=(1, 2), sized_by=(1, 2), gradient=_tile_gradient)
def tile(
    x: Array,
    tiles_input: Array | None = None,
    axis_input: Array | None = None,
    *,
    tiles: int | None = None,
    axis: int | None = None,
) -> Array:
    """Repeat a tensor `tiles` times along an axis. Inputs take precedence over arguments."""
    tiles = _setting("tiles", tiles_input, tiles)
    axis = _axis(tiles_input, axis_input, axis, x.ndim)
    if tiles < 0:
        raise opcore.OperatorError(f"'tiles' cannot be negative, as {tiles} is")
    return namespace(x).tile(x, tuple(tiles if each == axis else 1 for each in range(x.ndim)))


@kernel("TileGradient", portable=True, sized_by=(1, 2))
def tile_gradient(
    dy: Array,
    tiles_input: Array | None = None,
    axis_input: Array | None = None,
    *,
    tiles: int | None = None,
    axis: int | None = None,
) -> Array:
    """The gradient of Tile: the sum of the tiles."""
    tiles = _setting("tiles", tiles_input, tiles)
    axis = _axis(tiles_input, axis_input, axis, dy.ndim)
    if tiles < 1 or dy.shape[axis] % tiles:
        raise opcore.OperatorError(f"axis {axis} does not consist of {tiles} tiles")
    shape = (*dy.shape[:axis], tiles, dy.shape[axis] // tiles, *dy.shape[axis + 1 :])
    return namespace(dy).sum(dy.reshape(shape), axis=axis, dtype=dy.dtype)


@kernel("NumpyTile", portable=True, host_inputs=(1,), sized_by=(1,))
def numpy_tile(x: Array, repeats: Array) -> Array:
    """Repeat a tensor along each axis as often as `repeats` says."""
    counts = read_sizes("the repeats", repeats)
    if len(counts) != x.ndim:
        raise opcore.OperatorError(f"there are {len(counts)} repeats for {x.ndim} dimensions")
    return namespace(x).tile(x, tuple(counts))


@kernel(
    "Expand",
    portable=True,
    host_inputs=(1,),
    sized_by=(1,),
    gradient="ExpandGradient(dy0, x0) -> dx0",
)
def expand(x: Array, shape: Array) -> Array:
    """Broadcast a tensor against a shape, in which -1 and 0 keep the tensor's own size."""
    sizes = read_integers("the shape", shape)
    try:
        result = np.broadcast_shapes(x.shape, [1 if size in (-1, 0) else size for size in sizes])
    except ValueError:
        raise opcore.OperatorError(f"{list(x.shape)} cannot be expanded to {sizes}") from None
    return namespace(x).broadcast_to(x, result)


@kernel("ExpandGradient", portable=True)
def expand_gradient(dy: Array, x: Array) -> Array:
    """The gradient of Expand: the sum over the axes that were broadcast."""
    padded = (1,) * (dy.ndim - x.ndim) + tuple(x.shape)
    axes = tuple(axis for axis, size in enumerate(dy.shape) if size != padded[axis])
    if dy.ndim < x.ndim or any(padded[axis] != 1 for axis in axes):
        raise opcore.OperatorError(f"{list(dy.shape)} is not an expansion of {list(x.shape)}")
    return namespace(dy).sum(dy, axis=axes, dtype=dy.dtype, keepdims=True).reshape(x.shape)
