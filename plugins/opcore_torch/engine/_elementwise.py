"""Element-wise operators that hand large float32 arrays to torch, and all else to NumPy's kernels.

They take NumPy arrays, so that the many small operators of a net pay nothing for tensors.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import from_numpy

# The array type is imported for what it sets up in the process.
import opcore_torch.arrays  # noqa: F401
from opcore_numpy import activations, arithmetic
from opcore_numpy.kit import Array, fitting
from opcore_torch._process import match_thread_count
from opcore_torch._thread_state import isolate
from opcore_torch.engine._declare import variant

# torch uses a single thread for fewer values.
_LARGE = 1 << 15


def _buffer(out: Array | None, x: Array, *others: Array) -> Any:
    """Where torch should write, or None unless the inputs are large float32 arrays of one shape."""
    if x.size < _LARGE or x.dtype != np.float32:
        return None
    if any(other.shape != x.shape or other.dtype != x.dtype for other in others):
        return None
    match_thread_count()
    return np.empty_like(x) if fitting(out, x.shape, x.dtype) is None else out


def _relu(x: Array, out: Array | None = None) -> Array:
    if (y := _buffer(out, x)) is None:
        return activations.relu.function(x, out)
    _write_relu(y, x)
    return y


def _relu_gradient(y: Array, dy: Array, out: Array | None = None) -> Array:
    if (dx := _buffer(out, y, dy)) is None:
        return activations.relu_gradient.function(y, dy, out)
    _write_relu_gradient(dx, y, dy)
    return dx


def _sum(x: Array, *others: Array, out: Array | None = None) -> Array:
    y = _buffer(out, x, *others)
    if y is None or not others or any(other is y for other in others):
        return arithmetic.sum_.function(x, *others, out=out)
    _write_sum(y, x, others)
    return y


def _weighted_sum(
    x: Array, weight: Array, *pairs: Array, grad_on_w: bool = False, out: Array | None = None
) -> Array:
    others, weights = pairs[::2], (weight, *pairs[1::2])
    y = _buffer(out, x, *others)
    if (
        y is None
        or len(pairs) % 2
        or any(other is y for other in others)
        or any(each.size != 1 or each.dtype != x.dtype for each in weights)
    ):
        return arithmetic.weighted_sum.function(x, weight, *pairs, out=out)
    _write_weighted_sum(y, x, others, weights)
    return y


# The runtime isolates only the kernels that take tensors.
@isolate
def _write_relu(y: Array, x: Array) -> None:
    """Like the default kernel, and unlike torch's relu, this turns -0.0 into 0.0."""
    torch.ops.aten.threshold.out(from_numpy(x), 0, 0, out=from_numpy(y))


@isolate
def _write_relu_gradient(dx: Array, y: Array, dy: Array) -> None:
    """dy * (y > 0) in one pass. The gradient of torch's own relu passes dy where y is NaN."""
    with_slope = torch.ops.aten.leaky_relu_backward.grad_input
    with_slope(from_numpy(dy), from_numpy(y), 0.0, False, grad_input=from_numpy(dx))


@isolate
def _write_sum(y: Array, x: Array, others: Sequence[Array]) -> None:
    total = torch.add(from_numpy(x), from_numpy(others[0]), out=from_numpy(y))
    for other in others[1:]:
        total += from_numpy(other)


@isolate
def _write_weighted_sum(
    y: Array, x: Array, others: Sequence[Array], weights: Sequence[Array]
) -> None:
    total, (first, *factors) = from_numpy(y), (each.item() for each in weights)
    if y is not x or first != 1:
        torch.mul(from_numpy(x), first, out=total)
    for other, factor in zip(others, factors, strict=True):
        total.add_(from_numpy(other), alpha=factor)


KERNELS = [
    variant("Relu", activations.relu, _relu, "numpy"),
    variant("ReluGradient", activations.relu_gradient, _relu_gradient, "numpy"),
    variant("Sum", arithmetic.sum_, _sum, "numpy"),
    variant("WeightedSum", arithmetic.weighted_sum, _weighted_sum, "numpy"),
]
