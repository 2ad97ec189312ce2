"""What the libraries `linalg`, `losses` and `reductions` share."""

from math import prod

import opcore
from opcore_numpy.kit import Array, canonical_axis, namespace

# For the operators whose guards against zero are too small for half precision.
WIDE_FLOATS = ("float32", "float64")
# Caffe2 treats a smaller difference or norm as zero.
NEGLIGIBLE = 1e-12


def as_matrix(x: Array, axis: int) -> Array:
    """A view whose rows run over the dimensions before `axis`, and its columns over the rest."""
    if axis == 1 and x.ndim == 2:
        return x
    axis = canonical_axis(axis, x.ndim)
    return x.reshape(prod(x.shape[:axis]), prod(x.shape[axis:]))


def reshaped(what: str, x: Array, shape: tuple[int, ...]) -> Array:
    """A view of an input of which only the number of values matters."""
    if x.shape == shape:
        return x
    if prod(x.shape) != prod(shape):
        raise opcore.OperatorError(f"{what} must have {prod(shape)} values, not {prod(x.shape)}")
    return x.reshape(shape)


def abs_slope(x: Array) -> Array:
    """The derivative of abs, taken as 0 at the kink."""
    xp = namespace(x)
    return xp.sign(x) * (xp.abs(x) >= NEGLIGIBLE)


def at_least(x: Array, floor: float) -> Array:
    xp = namespace(x)
    return xp.where(x < floor, floor, x)
