"""The matrix products, bound to tensors, with faster calls for the usual fully connected layer."""

from functools import partial

import torch
from torch import Tensor

import opcore
from opcore_numpy import linalg
from opcore_numpy.kit import fitting
from opcore_torch._products import product
from opcore_torch.engine._declare import variant


def _is_usual(x: Tensor, w: Tensor, other: Tensor, axis: int, axis_w: int) -> bool:
    """A matrix of float32 weights that fits a batch of samples."""
    if not (x.dtype == w.dtype == other.dtype == torch.float32 and axis == axis_w == 1):
        return False
    return x.ndim > 1 and w.ndim == 2 and x.numel() == len(x) * w.shape[1] > 0


def _fc(
    x: Tensor, w: Tensor, b: Tensor, *, axis: int = 1, axis_w: int = 1, out: Tensor | None = None
) -> Tensor:
    if _is_usual(x, w, b, axis, axis_w) and b.shape == (len(w),):
        return product(x.flatten(1), w.T, b)
    y: Tensor = linalg.fc(x, w, b, axis=axis, axis_w=axis_w, out=out)
    return y


def _fc_gradient(
    x: Tensor,
    w: Tensor,
    dy: Tensor,
    *,
    axis: int = 1,
    axis_w: int = 1,
    ctx: opcore.Context,
    out: Tensor | None = None,
) -> tuple[Tensor | None, ...]:
    if not (_is_usual(x, w, dy, axis, axis_w) and dy.shape == (len(x), len(w))):
        return tuple(linalg.fc_gradient(x, w, dy, axis=axis, axis_w=axis_w, ctx=ctx, out=out))
    # One sample's outer product is written in a single pass; BLAS takes two. Both add it to zero.
    # The zeros are a row, since torch vectorises a loop only if at most one operand is a scalar.
    multiply = partial(torch.addcmul, x.new_zeros(w.shape[1])) if len(x) == 1 else torch.mm
    dw = multiply(dy.T, x.flatten(1), out=fitting(out, w.shape, w.dtype))
    dx = torch.mm(dy, w).view(x.shape) if ctx.num_outputs == 3 else None
    return dw, dy.sum(0), dx


_BOUND_AS_THEY_ARE = (
    linalg.fc_transposed,
    linalg.fc_transposed_gradient,
    linalg.mat_mul,
    linalg.batch_mat_mul,
)
KERNELS = [
    variant("FC", linalg.fc, _fc, "torch"),
    variant("FCGradient", linalg.fc_gradient, _fc_gradient, "torch"),
    *(variant(each.name, each, each.function, "torch") for each in _BOUND_AS_THEY_ARE),
]
