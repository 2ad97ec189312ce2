"""Batch normalisation."""

import math

import torch
from torch import Tensor

import opcore
from opcore_torch._common import kernel
from opcore_torch._geometry import Order
from opcore_torch.normalization._checks import channel_dim, require_like, saved_statistic, vectors

# From this size of a channel's plane, measuring the planes one by one is the faster way.
_LARGE_PLANE = 32


def _planes(x: Tensor, order: Order) -> Tensor:
    """A view as (samples, channels, places); with the channels last, each place is a sample."""
    dim = channel_dim(x, order)
    return x.view(math.prod(x.shape[:dim]), x.shape[dim], math.prod(x.shape[dim + 1 :]))


def _apply(x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, var: Tensor, eps: float) -> Tensor:
    if not x.numel():
        return torch.empty_like(x)
    return torch.native_batch_norm(x, scale, bias, mean, var, False, 0.0, eps)[0]


def _variance(inverse_std: Tensor, epsilon: float) -> Tensor:
    return inverse_std.pow(-2).sub_(epsilon).clamp_min_(0)


def _train(x: Tensor, scale: Tensor, bias: Tensor, eps: float) -> tuple[Tensor, Tensor, Tensor]:
    """The result, the mean and 1 / std."""
    if not eps:
        # For a constant channel torch's batch norm would give 1 / std as 0, and not as infinite.
        var, mean = torch.var_mean(x, (0, 2), correction=0)
        return _apply(x, scale, bias, mean, var, eps), mean, var.rsqrt()
    if x.is_cpu and x.shape[2] >= _LARGE_PLANE:
        y, mean, inverse_std = _train_by_planes(x, scale, bias, eps)
        # The two methods disagree on infinite values, and on variances beyond the dtype's range.
        if math.isfinite(inverse_std.log().sum().item()):
            return y, mean, inverse_std
    return torch.native_batch_norm(x, scale, bias, None, None, True, 0.0, eps)


def _train_by_planes(
    x: Tensor, scale: Tensor, bias: Tensor, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    """On the CPU, torch's group norm has vectorised statistics, and its batch norm has not."""
    samples, channels, places = x.shape
    y, means, inverse_stds = torch.native_group_norm(
        x, scale, bias, samples, channels, places, channels, eps
    )
    if samples == 1:
        return y, means.view(-1), inverse_stds.view(-1)
    del y
    between, mean = torch.var_mean(means, 0, correction=0)
    var = _variance(inverse_stds, eps).mean(0).add_(between)
    return _apply(x, scale, bias, mean, var, eps), mean, (var + eps).rsqrt_()


def _gradient(g: opcore.Backward) -> None:
    statistics = g.x[3:5] if g.arguments.get("is_test") else g.y[3:5]
    gradients = [g.dx(0), g.dx(1), g.dx(2)]
    totals = gradients[1:] if g.arguments.get("num_batches", 1) > 1 else []
    g.add("SpatialBNGradient", [*g.x[:2], g.dy(0), *statistics, *totals], gradients)


@kernel(
    "SpatialBN",
    outputs=(1, 5),
    inplace={0: 0, 5: 3, 6: 4},
    updates={3: 1, 4: 2},
    gradient=_gradient,
    computes="SpatialBN",
)
def spatial_bn(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    var: Tensor,
    sums: Tensor | None = None,
    squares: Tensor | None = None,
    *,
    ctx: opcore.Context,
    is_test: bool,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    num_batches: int = 1,
    order: Order = "NCHW",
) -> tuple[Tensor, ...]:
    """Normalises each channel over the batch, or with `is_test` by the given mean and variance.

    Training also updates those two, and outputs the batch's mean and 1 / std. With `num_batches`
    above 1, these come from each channel's sum and sum of squares over that many batches.
    """
    if ctx.num_outputs != (1 if is_test else 5):
        raise opcore.OperatorError("it has 1 output with is_test=1, and 5 with is_test=0")
    if epsilon < 0 or not 0 <= momentum <= 1:
        raise opcore.OperatorError("epsilon must not be negative, and momentum must be 0 to 1")
    planes = _planes(x, order)
    samples, channels, places = planes.shape
    scale, bias, old_mean, old_var = vectors(
        x, channels, scale=scale, bias=bias, mean=mean, var=var
    )
    if is_test:
        return (_apply(planes, scale, bias, old_mean, old_var, epsilon).view(x.shape),)
    if not x.numel():
        return torch.empty_like(x), mean, var, x.new_zeros(channels), x.new_zeros(channels)
    count = samples * places
    if num_batches > 1:
        if sums is None or squares is None:
            raise opcore.OperatorError("num_batches above 1 needs the sums and sums of squares")
        sums, squares = vectors(x, channels, sums=sums, squares=squares)
        count *= num_batches
        new_mean = sums / count
        new_var = squares / count - new_mean.square()
        inverse_std = (new_var + epsilon).rsqrt_()
        y = _apply(planes, scale, bias, new_mean, new_var, epsilon)
    else:
        y, new_mean, inverse_std = _train(planes, scale, bias, epsilon)
        new_var = _variance(inverse_std, epsilon)
    old_mean.mul_(momentum).add_(new_mean, alpha=1 - momentum)
    old_var.mul_(momentum).add_(new_var, alpha=(1 - momentum) * count / max(count - 1, 1))
    # On a GPU, torch's statistics of float16 are float32.
    return y.view(x.shape), mean, var, new_mean.to(x.dtype), inverse_std.to(x.dtype)


@kernel("SpatialBNGradient", inplace={5: 1, 6: 2})
def spatial_bn_gradient(
    x: Tensor,
    scale: Tensor,
    dy: Tensor,
    mean: Tensor,
    spread: Tensor,
    dscale: Tensor | None = None,
    dbias: Tensor | None = None,
    *,
    is_test: bool = False,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    num_batches: int = 1,
    order: Order = "NCHW",
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of the input, the scale and the bias.

    `spread` is the batch's 1 / std, or with `is_test` the fixed variance. With `num_batches` above
    1, the last two inputs are the scale's and the bias's gradients, summed over that many batches.
    """
    require_like(x, dY=dy)
    planes, dy, shape = _planes(x, order), _planes(dy, order), scale.shape
    samples, channels, places = planes.shape
    scale, mean, spread = vectors(x, channels, scale=scale, mean=mean, spread=spread)
    if not x.numel():
        return torch.empty_like(x), x.new_zeros(shape), x.new_zeros(shape)
    if num_batches > 1:
        if dscale is None or dbias is None:
            raise opcore.OperatorError("num_batches above 1 needs the summed gradients as inputs")
        dscale, dbias = (v / num_batches for v in vectors(x, channels, dscale=dscale, dbias=dbias))
        normalized = (planes - mean[:, None]).mul_(spread[:, None])
        through_statistics = torch.addcmul(dbias[:, None], normalized, dscale[:, None])
        dx = dy.sub(through_statistics, alpha=1 / (samples * places))
        dx *= (scale * spread)[:, None]
    else:
        # torch's CUDA kernels may ask for the saved statistics also when they are the fixed ones.
        inverse_std = (saved_statistic(spread) + epsilon).rsqrt_() if is_test else spread
        saved = saved_statistic(mean), saved_statistic(inverse_std)
        statistics = (mean, spread, *saved) if is_test else (None, None, *saved)
        dx, dscale, dbias = torch.ops.aten.native_batch_norm_backward.default(
            dy, planes, scale, *statistics, not is_test, epsilon, [True] * 3
        )
    return dx.view(x.shape), dscale.view(shape), dbias.view(shape)
