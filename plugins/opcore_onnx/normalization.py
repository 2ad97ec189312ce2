"""Normalising by the statistics of a batch, a channel, a group, a row or a neighbourhood."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array, canonical_axis, namespace, require_shape
from opcore_numpy.kit.windows import Axis, window_sums
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._common import dtype_of, kernel, narrowed, require_floats, widened

# float32, float16, float64 and bfloat16, by ONNX's numbers.
_StashType = Literal[1, 10, 11, 16]
_FLOAT64 = 11


def _rows(xp: Any, x: Array, axis: int, stash_type: int) -> Array:
    """The axes from `axis` on as one. `stash_type` can raise the precision, but never lowers it."""
    axis = canonical_axis(axis, x.ndim)
    x = xp.astype(x, xp.float64, copy=False) if stash_type == _FLOAT64 else widened(x)
    return x.reshape((math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


def _inverse_rms(xp: Any, rows: Array, epsilon: float) -> Array:
    return xp.reciprocal(xp.sqrt(xp.vecdot(rows, rows) / rows.shape[1] + epsilon))[:, None]


def _standardized(xp: Any, rows: Array, epsilon: float) -> tuple[Array, Array, Array]:
    """New rows with a mean of 0 and a variance of 1, and the old ones' mean and 1 / std."""
    mean = xp.sum(rows, axis=1, keepdims=True) / rows.shape[1]
    y = rows - mean
    inverse_std = _inverse_rms(xp, y, epsilon)
    y *= inverse_std
    return y, mean, inverse_std


def _centred(xp: Any, x: Array, axes: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """The deviations from the mean over any axes, that mean, and the variance."""
    count = math.prod(x.shape[axis] for axis in axes)
    mean = xp.sum(x, axis=axes, keepdims=True) / count
    y = x - mean
    return y, mean, xp.sum(y * y, axis=axes, keepdims=True) / count


def _rescale(y: Array, scale: Array, bias: Array | None = None) -> Array:
    """In place, so that a scale or a bias which would enlarge the result is refused."""
    y *= widened(scale)
    if bias is not None:
        y += widened(bias)
    return y


@kernel("LayerNormalization", 1, portable=True, outputs=(1, 3))
def layer_normalization(
    x: Array,
    scale: Array,
    bias: Array | None = None,
    *,
    ctx: opcore.Context,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: _StashType = 1,
) -> tuple[Array, ...]:
    """Standardise over the axes from `axis` on, scale and shift. Also the mean and 1 / std."""
    require_floats(x, scale, bias)
    xp = namespace(x)
    y, *statistics = _standardized(xp, _rows(xp, x, axis, stash_type), epsilon)
    y = narrowed(_rescale(y.reshape(x.shape), scale, bias), x)
    if ctx.num_outputs == 1:
        return (y,)
    shape = (*x.shape[:axis], *[1] * len(x.shape[axis:]))
    dtype = dtype_of(stash_type) if xp is np else getattr(xp, dtype_of(stash_type).name)
    return y, *(xp.astype(each.reshape(shape), dtype) for each in statistics)


@kernel("RMSNormalization", 23, portable=True)
def rms_normalization(
    x: Array, scale: Array, *, axis: int = -1, epsilon: float = 1e-5, stash_type: _StashType = 1
) -> Array:
    """Divide by the root of the mean square over the axes from `axis` on, and scale."""
    require_floats(x)
    require_floats(scale)
    xp = namespace(x)
    rows = _rows(xp, x, axis, stash_type)
    y = (rows * _inverse_rms(xp, rows, epsilon)).reshape(x.shape)
    if scale.dtype.itemsize > y.dtype.itemsize:
        y = xp.astype(y, scale.dtype)
    return narrowed(_rescale(y, scale), scale)


def _channels(x: Array) -> int:
    if x.ndim < 2:
        raise opcore.OperatorError("the input needs a batch and channels")
    return int(x.shape[1])


def _by_groups(
    x: Array, scale: Array, bias: Array, groups: int, parts: int, epsilon: float, stash_type: int
) -> Array:
    """Standardise each group of channels, and scale and shift each of `parts` runs of them."""
    require_floats(x, scale, bias)
    if groups < 1 or _channels(x) % groups:
        raise opcore.OperatorError(f"{_channels(x)} channels do not make {groups} equal groups")
    require_shape("the scale", scale, (parts,))
    require_shape("the bias", bias, (parts,))
    xp, batch, size = namespace(x), x.shape[0], math.prod(x.shape[1:])
    rows = _rows(xp, x.reshape((batch, groups, size // groups)), 2, stash_type)
    y = _standardized(xp, rows, epsilon)[0].reshape((batch, parts, size // max(parts, 1)))
    return narrowed(_rescale(y, scale[:, None], bias[:, None]).reshape(x.shape), x)


@kernel("InstanceNormalization", 1, portable=True)
def instance_normalization(x: Array, scale: Array, bias: Array, *, epsilon: float = 1e-5) -> Array:
    """Standardise each channel of each sample, then scale and shift it."""
    return _by_groups(x, scale, bias, max(_channels(x), 1), _channels(x), epsilon, 1)


@kernel("GroupNormalization", 18, portable=True)
def group_normalization_18(
    x: Array, scale: Array, bias: Array, *, num_groups: int, epsilon: float = 1e-5
) -> Array:
    """Standardise each group of channels of each sample, then scale and shift each group."""
    return _by_groups(x, scale, bias, num_groups, num_groups, epsilon, 1)


@kernel("GroupNormalization", 21, portable=True)
def group_normalization(
    x: Array,
    scale: Array,
    bias: Array,
    *,
    num_groups: int,
    epsilon: float = 1e-5,
    stash_type: _StashType = 1,
) -> Array:
    """Standardise each group of channels of each sample, then scale and shift each channel."""
    return _by_groups(x, scale, bias, num_groups, _channels(x), epsilon, stash_type)


def _batch_norm(
    x: Array,
    parameters: Sequence[Array],
    is_training: bool,
    epsilon: float,
    momentum: float,
    spatial: bool = True,
) -> tuple[Array, ...]:
    """The result. Training adds the running mean and variance, and then the batch's own."""
    xp, running = namespace(x), parameters[2:]
    for each in ((x,), parameters[:2], running):
        require_floats(*each)
    # A vector is a batch with one channel.
    shape = (x.shape[1:2] if spatial else x.shape[1:]) or (1,)
    for name, each in zip(("scale", "bias", "mean", "variance"), parameters, strict=True):
        require_shape(f"the {name}", each, shape)
    planes = widened(x).reshape((len(x), math.prod(shape), math.prod(x.shape[1 + len(shape) :])))
    scale, bias, mean, variance = (
        narrowed(each, planes).reshape((1, planes.shape[1], 1)) for each in parameters
    )
    statistics = []
    if is_training:
        y, *batch = _centred(xp, planes, (0, 2))
        pairs = zip((mean, variance), batch, strict=True)
        statistics = [*(old * momentum + new * (1 - momentum) for old, new in pairs), *batch]
        variance = batch[1]
    else:
        y = planes - mean
    y = _rescale(y, scale / xp.sqrt(variance + epsilon), bias).reshape(x.shape)
    return narrowed(y, x), *(narrowed(each.reshape(shape), running[0]) for each in statistics)


@kernel("BatchNormalization", 1, portable=True, outputs=(1, 5))
def batch_normalization_1(
    x: Array,
    scale: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    *,
    ctx: opcore.Context,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: bool = True,
    is_test: bool = False,
) -> tuple[Array, ...]:
    """Normalise each channel by the given statistics, or with more outputs by the batch's."""
    is_training = ctx.num_outputs > 1 or (ctx.definition.op_version < 7 and not is_test)
    return _batch_norm(x, (scale, bias, mean, variance), is_training, epsilon, momentum, spatial)


@kernel("BatchNormalization", 14, portable=True, outputs=(1, 3))
def batch_normalization(
    x: Array,
    scale: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    *,
    ctx: opcore.Context,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: bool = False,
) -> tuple[Array, ...]:
    """Normalise each channel by the given statistics, or in training by the batch's."""
    if ctx.num_outputs > 1 and not training_mode:
        raise opcore.OperatorError("it gives running statistics only with training_mode=1")
    return _batch_norm(x, (scale, bias, mean, variance), training_mode, epsilon, momentum)[:3]


@kernel("LRN", 1, portable=True)
def local_response_normalization(
    x: Array, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Array:
    """x / (bias + alpha * the mean square of `size` near channels) ** beta."""
    require_floats(x)
    if size < 1:
        raise opcore.OperatorError(f"size must be at least 1, not {size}")
    wide, channels = widened(x), _channels(x)
    # A wider window holds the same channels, and would only take longer.
    span = min(size, 2 * channels + 1)
    neighbours = Axis(channels, channels, span, 1, (span - 1) // 2, span // 2)
    y = window_sums(namespace(x), wide * wide, 1, neighbours)
    y *= alpha / size
    y += bias
    y **= -beta
    y *= wide
    return narrowed(y, x)


@kernel("LpNormalization", 1, portable=True)
def lp_normalization(x: Array, *, axis: int = -1, p: Literal[1, 2] = 2) -> Array:
    """Scale each vector along an axis to a p-norm of 1. One whose norm is 0 becomes zeros."""
    require_floats(x)
    xp, wide = namespace(x), widened(x)
    powers = abs(wide) if p == 1 else wide * wide
    norms = xp.sum(powers, axis=canonical_axis(axis, x.ndim), keepdims=True) ** (1 / p)
    return narrowed(wide / xp.where(norms == 0, math.inf, norms), x)


@kernel("MeanVarianceNormalization", 9, portable=True)
def mean_variance_normalization(
    x: Array, *, axes: Sequence[int] = (0, 2, 3), epsilon: float = 1e-9
) -> Array:
    """(x - mean) / (std + epsilon), with the statistics over `axes`, or over all if none."""
    require_floats(x)
    xp, over = namespace(x), {canonical_axis(axis, x.ndim) for axis in axes or range(x.ndim)}
    y, _, variance = _centred(xp, widened(x), tuple(over))
    y /= xp.sqrt(variance) + epsilon
    return narrowed(y, x)
