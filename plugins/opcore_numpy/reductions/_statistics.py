"""Totals, moments and norms."""

from collections.abc import Sequence
from math import prod
from typing import Literal

import opcore
from opcore_numpy._dense import NEGLIGIBLE, WIDE_FLOATS, abs_slope, at_least, reshaped
from opcore_numpy.kit import (
    FLOATS,
    INDICES,
    Array,
    canonical_axis,
    kernel,
    namespace,
    require_dtype,
)
from opcore_numpy.reductions._reducers import (
    count_over,
    divide,
    l1_over,
    l2_over,
    listed_axes,
    mean_over,
    reduced_shape,
    sum_over,
)


def _averaged(total: Array, x: Array, average: bool) -> Array:
    return divide(total, prod(x.shape)) if average else total


@kernel("SumElements", gradient="SumElementsGradient(x0, dy0) -> dx0")
def sum_elements(x: Array, *, average: bool = False) -> Array:
    """The sum of all values, or their mean."""
    require_dtype(FLOATS, x)
    return _averaged(x.sum(), x, average)


@kernel("SumElementsGradient")
def sum_elements_gradient(x: Array, dy: Array, *, average: bool = False) -> Array:
    """The gradient of SumElements's input."""
    require_dtype(FLOATS, x, dy)
    dy = reshaped("the output's gradient", dy, ())
    return namespace(x).broadcast_to(_averaged(dy, x, average), x.shape)


@kernel("SumElementsInt")
def sum_elements_int(x: Array) -> Array:
    """The sum of all values of an integer tensor."""
    require_dtype(INDICES, x)
    return x.sum(dtype=x.dtype)


@kernel("SumSqrElements")
def sum_sqr_elements(x: Array, *, average: bool = False) -> Array:
    """The sum of the squares of all values, or their mean."""
    require_dtype(FLOATS, x)
    return _averaged((x * x).sum(), x, average)


@kernel("LpNorm", gradient="LpNormGradient(x0, dy0) -> dx0")
def lp_norm(x: Array, *, p: Literal[1, 2] = 2, average: bool = False) -> Array:
    """The sum or the mean of |x| ** p, with no root taken, as a vector of one value."""
    require_dtype(FLOATS, x)
    if average and not prod(x.shape):
        raise opcore.OperatorError("an empty tensor has no average")
    return _averaged((abs(x) if p == 1 else x * x).sum(), x, average).reshape(1)


@kernel("LpNormGradient")
def lp_norm_gradient(x: Array, dy: Array, *, p: Literal[1, 2] = 2, average: bool = False) -> Array:
    """The gradient of LpNorm's input."""
    dy = sum_elements_gradient(x, dy, average=average)
    return dy * (abs_slope(x) if p == 1 else 2 * x)


@kernel("Moments", gradient="MomentsGradient(dy0, dy1, x0, y0) -> dx0")
def moments(
    x: Array,
    *,
    axes: Sequence[int] = (),
    keepdims: bool = True,
    allow_broadcast_fastpath: bool = False,
) -> tuple[Array, Array]:
    """The mean and the biased variance over `axes`, or over all dimensions."""
    require_dtype(FLOATS, x)
    axes = listed_axes(axes, x.ndim)
    mean = mean_over(x, axes)
    shape = reduced_shape(x.shape, axes, keepdims)
    return mean.reshape(shape), mean_over((x - mean) ** 2, axes).reshape(shape)


@kernel("MomentsGradient")
def moments_gradient(
    dmean: Array,
    dvariance: Array,
    x: Array,
    mean: Array,
    *,
    axes: Sequence[int] = (),
    keepdims: bool = True,
    allow_broadcast_fastpath: bool = False,
) -> Array:
    """The gradient of Moments's input."""
    require_dtype(FLOATS, dmean, dvariance, x, mean)
    axes = listed_axes(axes, x.ndim)
    shape = reduced_shape(x.shape, axes)
    deviations = x - reshaped("the mean", mean, shape)
    dx = deviations * (2 * reshaped("the variance's gradient", dvariance, shape))
    return divide(dx + reshaped("the mean's gradient", dmean, shape), count_over(x, axes))


@kernel("Normalize", gradient="NormalizeGradient(x0, dy0) -> dx0")
def normalize(x: Array, *, axis: int = -1) -> Array:
    """Scale the vectors along `axis` to an L2 norm of 1. A vector of zeros stays as it is."""
    require_dtype(WIDE_FLOATS, x)
    return x / at_least(l2_over(x, (canonical_axis(axis, x.ndim),)), NEGLIGIBLE)


@kernel("NormalizeGradient")
def normalize_gradient(x: Array, dy: Array, *, axis: int = -1) -> Array:
    """The gradient of Normalize's input."""
    require_dtype(WIDE_FLOATS, x, dy)
    axes = (canonical_axis(axis, x.ndim),)
    dy = reshaped("the output's gradient", dy, x.shape)
    norm = at_least(l2_over(x, axes), NEGLIGIBLE)
    y = x / norm
    return (dy - y * sum_over(y * dy, axes)) / norm


@kernel("NormalizeL1")
def normalize_l1(x: Array, *, axis: int = -1) -> Array:
    """Scale the vectors along `axis` to an L1 norm of 1. A vector of zeros stays as it is."""
    require_dtype(FLOATS, x)
    return divide(x, l1_over(x, (canonical_axis(axis, x.ndim),)))
