"""The ways to reduce an array over some of its dimensions, and their gradients."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple, TypeAlias

from opcore_numpy._dense import NEGLIGIBLE, WIDE_FLOATS, abs_slope, at_least
from opcore_numpy.kit import (
    FLOATS,
    INDICES,
    Array,
    canonical_axis,
    dtype_name,
    namespace,
)

Axes: TypeAlias = tuple[int, ...]
NUMBERS = FLOATS + INDICES


def count_over(x: Array, axes: Axes) -> int:
    return prod(x.shape[axis] for axis in axes)


def reduced_shape(shape: Sequence[int], axes: Axes, keepdims: bool = True) -> tuple[int, ...]:
    return tuple(1 if i in axes else n for i, n in enumerate(shape) if keepdims or i not in axes)


def _limits(x: Array) -> Any:
    xp = namespace(x)
    return (xp.finfo if dtype_name(x) in FLOATS else xp.iinfo)(x.dtype)


def divide(total: Array, count: Array | int) -> Array:
    """A count of 0 is taken as 1. Integers are truncated toward zero."""
    count = count + (count == 0)
    if dtype_name(total) in FLOATS:
        return total / count
    return total // count + ((total < 0) & (total % count != 0))


def sum_over(x: Array, axes: Axes) -> Array:
    return namespace(x).sum(x, axis=axes, dtype=x.dtype, keepdims=True)


def mean_over(x: Array, axes: Axes) -> Array:
    return divide(sum_over(x, axes), count_over(x, axes))


def l1_over(x: Array, axes: Axes) -> Array:
    return sum_over(abs(x), axes)


def l2_over(x: Array, axes: Axes) -> Array:
    return namespace(x).sqrt(sum_over(x * x, axes))


def _max_over(x: Array, axes: Axes) -> Array:
    if not count_over(x, axes):
        return sum_over(x, axes) + _limits(x).min
    return namespace(x).max(x, axis=axes, keepdims=True)


def _min_over(x: Array, axes: Axes) -> Array:
    if not count_over(x, axes):
        return sum_over(x, axes) + _limits(x).max
    return namespace(x).min(x, axis=axes, keepdims=True)


def _to_every_tie(dy: Array, x: Array, y: Array, count: int) -> Array:
    return namespace(x).where(x == y, dy, 0)


def _l2_gradient(dy: Array, x: Array, y: Array, count: int) -> Array:
    # The norm has no derivative at 0. There, Caffe2 passes the gradient on unchanged.
    return namespace(x).where(y < NEGLIGIBLE, dy, x * (dy / at_least(y, NEGLIGIBLE)))


class Reducer(NamedTuple):
    """Reduced dimensions keep a size of 1 here, so that `y` and `dy` broadcast against `x`."""

    noun: str
    dtypes: tuple[str, ...]
    reduce: Callable[[Array, Axes], Array]
    # From dy, x, y and the number of values that were reduced to each one.
    gradient: Callable[[Array, Array, Array, int], Array]


REDUCERS = {
    "Sum": Reducer("sum", NUMBERS, sum_over, lambda dy, x, y, count: dy),
    "Mean": Reducer("mean", FLOATS, mean_over, lambda dy, x, y, count: divide(dy, count)),
    "Max": Reducer("maximum", NUMBERS, _max_over, _to_every_tie),
    "Min": Reducer("minimum", NUMBERS, _min_over, _to_every_tie),
    "L1": Reducer("L1 norm", FLOATS, l1_over, lambda dy, x, y, count: dy * abs_slope(x)),
    "L2": Reducer("L2 norm", WIDE_FLOATS, l2_over, _l2_gradient),
}


def listed_axes(axes: Sequence[int], ndim: int) -> Axes:
    return tuple(sorted({canonical_axis(axis, ndim) for axis in axes}) or range(ndim))
