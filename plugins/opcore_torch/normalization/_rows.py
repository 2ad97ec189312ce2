"""Normalising the rows of an input that is seen as a matrix, cut at `axis`."""

import math

import torch
from torch import Tensor

import opcore
from opcore_numpy.kit import FLOATS, canonical_axis, require_dtype
from opcore_torch._common import kernel
from opcore_torch.normalization._checks import require_like, saved_statistic, vectors


def _rows(x: Tensor, axis: int) -> Tensor:
    require_dtype(FLOATS, x)
    axis = canonical_axis(axis, x.ndim)
    return x.view(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def _layer_norm_rule(g: opcore.Backward) -> None:
    inputs, gradients = [g.dy(0), *g.y, g.x[0]], [g.dx(0)]
    if g.arguments.get("elementwise_affine"):
        inputs.append(g.x[1])
        gradients += [g.dx(1), g.dx(2)]
    g.add("LayerNormGradient", inputs, gradients)


@kernel("LayerNorm", gradient=_layer_norm_rule)
def layer_norm(
    x: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    axis: int = 1,
    epsilon: float = 1e-5,
    elementwise_affine: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """Normalises over the dimensions from `axis` on; also outputs the mean and the std."""
    rows = _rows(x, axis)
    if not elementwise_affine:
        scale = bias = None
    elif scale is None or bias is None:
        raise opcore.OperatorError("elementwise_affine needs a scale and a bias as inputs")
    else:
        scale, bias = vectors(x, rows.shape[1], scale=scale, bias=bias)
    y, mean, inverse_std = torch.native_layer_norm(rows, rows.shape[1:], scale, bias, epsilon)
    shape = (*x.shape[:axis], 1)
    # On a GPU, torch's statistics of float16 are float32.
    mean, std = mean.to(x.dtype), inverse_std.reciprocal_().to(x.dtype)
    return y.view(x.shape), mean.view(shape), std.view(shape)


@kernel("LayerNormGradient", outputs=(1, 3))
def layer_norm_gradient(
    dy: Tensor,
    y: Tensor,
    mean: Tensor,
    std: Tensor,
    x: Tensor,
    scale: Tensor | None = None,
    *,
    axis: int = 1,
    epsilon: float = 1e-5,
    elementwise_affine: bool = False,
) -> tuple[Tensor, ...]:
    """The gradient of the input, and with `elementwise_affine` those of the scale and the bias."""
    require_like(x, dY=dy)
    rows = _rows(x, axis)
    mean, std = map(saved_statistic, vectors(x, len(rows), mean=mean, std=std))
    flat, shape = None, x.shape[axis:]
    if elementwise_affine:
        if scale is None:
            raise opcore.OperatorError("elementwise_affine needs the scale as an input")
        (flat,), shape = vectors(x, rows.shape[1], scale=scale), scale.shape
    wanted = [True, elementwise_affine, elementwise_affine]
    # The scale stands in for the bias, of which only the shape is used.
    dx, *affine = torch.ops.aten.native_layer_norm_backward.default(
        _rows(dy, axis), rows, rows.shape[1:], mean, std.reciprocal(), flat, flat, wanted
    )
    return dx.view(x.shape), *(each.view(shape) for each in affine if elementwise_affine)


@kernel("RMSNorm", gradient="RMSNormGradient(dy0, x0, x1, y1) -> dx0, dx1, dx2")
def rms_norm(
    x: Tensor, scale: Tensor, bias: Tensor, *, axis: int = 1, eps: float = 0.0
) -> tuple[Tensor, Tensor]:
    """Divides by the root mean square of the dimensions from `axis` on; also outputs 1 / that."""
    rows = _rows(x, axis)
    scale, bias = vectors(x, rows.shape[1], scale=scale, bias=bias)
    inverse_rms = rows.square().mean(1).add_(eps).rsqrt_()
    y = torch.addcmul(bias, rows * inverse_rms[:, None], scale)
    return y.view(x.shape), inverse_rms.view(x.shape[:axis])


@kernel("RMSNormGradient")
def rms_norm_gradient(
    dy: Tensor, x: Tensor, scale: Tensor, inverse_rms: Tensor, *, axis: int = 1, eps: float = 0.0
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of the input, the scale and the bias."""
    require_like(x, dY=dy)
    rows, dy, shape = _rows(x, axis), _rows(dy, axis), scale.shape
    (scale,) = vectors(x, rows.shape[1], scale=scale)
    inverse_rms = vectors(x, len(rows), inverse_rms=inverse_rms)[0][:, None]
    normalized, dx = rows * inverse_rms, dy * scale
    dx.addcmul_(normalized, (dx * normalized).mean(1, keepdim=True), value=-1).mul_(inverse_rms)
    return dx.view(x.shape), normalized.mul_(dy).sum(0).view(shape), dy.sum(0).view(shape)
