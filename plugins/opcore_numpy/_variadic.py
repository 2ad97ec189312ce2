"""Operators that combine any number of tensors of one shape."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

import opcore
from opcore_numpy._pointwise import FLOAT32, NUMBERS
from opcore_numpy.kit import FLOATS, Array, kernel, namespace, require_dtype, require_shape
from opcore_numpy.kit._blocks import BLOCK, blocks, buffer_like, is_large, store


def _require_alike(dtypes: tuple[str, ...], first: Array, others: Sequence[Array]) -> None:
    require_dtype(dtypes, first, *others)
    for other in others:
        require_shape("every input", other, first.shape)


def _fold(function: str, first: Array, others: Sequence[Array], out: Array | None) -> Array:
    _require_alike(NUMBERS, first, others)
    combine = getattr(namespace(first), function)
    if type(first) is not np.ndarray or not others:
        return reduce(combine, others, first)
    # A blob that is both the output and a later input must be read before it changes.
    out = buffer_like(first, None if any(x is out for x in others[1:]) else out)
    for x in others:
        first = combine(first, x, out=out)
    return out


def _share_gradient(g: opcore.Backward) -> None:
    g.input_gradients[:] = [g.output_gradients[0]] * len(g.x)


@kernel("SumInt", inplace={0: 0}, computes="Sum", elementwise=True, portable=True)
@kernel(
    "Sum", inplace={0: 0}, computes="Sum", elementwise=True, portable=True, gradient=_share_gradient
)
def sum_(x: Array, *others: Array, out: Array | None = None) -> Array:
    """Add tensors of one shape."""
    return _fold("add", x, others, out)


@kernel(
    "Max",
    inplace={0: 0},
    elementwise=True,
    portable=True,
    gradient="MaxGradient(y0, dy0, x*) -> dx*",
)
def max_(x: Array, *others: Array, out: Array | None = None) -> Array:
    """The largest value at each position of tensors of one shape."""
    return _fold("maximum", x, others, out)


@kernel(
    "Min",
    inplace={0: 0},
    elementwise=True,
    portable=True,
    gradient="MinGradient(y0, dy0, x*) -> dx*",
)
def min_(x: Array, *others: Array, out: Array | None = None) -> Array:
    """The smallest value at each position of tensors of one shape."""
    return _fold("minimum", x, others, out)


@kernel(
    "MaxGradient",
    outputs=(1, None),
    elementwise=True,
    portable=True,
    doc="The gradient of Max. Each tied input gets it all.",
)
@kernel(
    "MinGradient",
    outputs=(1, None),
    elementwise=True,
    portable=True,
    doc="The gradient of Min. Each tied input gets it all.",
)
def extreme_gradient(y: Array, dy: Array, x: Array, *others: Array) -> tuple[Array, ...]:
    _require_alike(NUMBERS, y, [dy, x, *others])
    return tuple(dy * (each == y) for each in (x, *others))


@kernel(
    "Mean", inplace={0: 0}, elementwise=True, portable=True, gradient="MeanGradient(dy0) -> dx*"
)
def mean(x: Array, *others: Array, out: Array | None = None) -> Array:
    """Average tensors of one shape."""
    require_dtype(FLOATS, x)
    total = _fold("add", x, others, out)
    if others:
        total /= 1 + len(others)
    return total


@kernel("MeanGradient", inplace={0: 0}, outputs=(1, None), elementwise=True, portable=True)
def mean_gradient(dy: Array, *, ctx: opcore.Context) -> tuple[Array, ...]:
    """The gradient of Mean."""
    require_dtype(FLOATS, dy)
    return (dy / ctx.num_outputs,) * ctx.num_outputs


def _terms(like: Array, pairs: Sequence[Array]) -> tuple[list[Array], list[Array]]:
    """The tensors in the shape of `like`, and their weights as 0-d arrays."""
    if len(pairs) % 2:
        raise opcore.OperatorError("each tensor must be followed by its weight")
    require_dtype(FLOATS, like, *pairs)
    xs, weights = [], []
    for x, weight in zip(pairs[::2], pairs[1::2], strict=True):
        if math.prod(weight.shape) != 1:
            raise opcore.OperatorError(f"a weight must be one value, not {list(weight.shape)}")
        if x.shape != like.shape and math.prod(x.shape) != math.prod(like.shape):
            raise opcore.OperatorError(
                f"the tensors must have one size, not {list(like.shape)} and {list(x.shape)}"
            )
        xs.append(x if x.shape == like.shape else x.reshape(like.shape))
        weights.append(weight.reshape(()))
    return xs, weights


def _weighted_sum_rule(g: opcore.Backward) -> None:
    positions = [*range(0, len(g.x), 2)]
    if g.arguments.get("grad_on_w"):
        positions += range(1, len(g.x), 2)
    g.add("WeightedSumGradient", [g.dy(0), *g.x], [g.dx(index) for index in positions])


def _update(x: Array, weight: Array, step: Array, rate: Array) -> bool:
    """x += rate * step, if that is what is asked. Training does it for every parameter."""
    if not (x.dtype is weight.dtype is step.dtype is rate.dtype is FLOAT32):
        return False
    if x.shape != step.shape or x.size > 2 * BLOCK or not weight.size == rate.size == 1:
        return False
    if rate.ndim > x.ndim or weight.item() != 1:
        return False
    x += step * rate
    return True


@kernel("WeightedSum", inplace={0: 0}, fresh=True, portable=True, gradient=_weighted_sum_rule)
def weighted_sum(
    x: Array, weight: Array, *pairs: Array, grad_on_w: bool = False, out: Array | None = None
) -> Array:
    """Add tensors of one size, each times the one-element weight that follows it."""
    if out is x and len(pairs) == 2 and _update(x, weight, pairs[0], pairs[1]):
        return x
    xs, weights = _terms(x, (x, weight, *pairs))
    if not is_large(x):
        total = x * weights[0]
        for other, factor in zip(xs[1:], weights[1:], strict=True):
            total += other * factor
        return store(total, x, out)
    is_update = out is x and weights[0] == 1
    out = buffer_like(x, out)
    for target, first, *others in blocks(out, *xs):
        # Taken before the target changes, since it may be one of the others too.
        terms = list(map(np.multiply, others, weights[1:]))
        if not is_update:
            np.multiply(first, weights[0], target)
        for term in terms:
            target += term
    return out


@kernel("WeightedSumGradient", outputs=(1, None), portable=True)
def weighted_sum_gradient(
    dy: Array, x: Array, weight: Array, *pairs: Array, grad_on_w: bool = False
) -> tuple[Array, ...]:
    """The gradient of WeightedSum: the tensors', then with `grad_on_w` the weights'."""
    given = (x, weight, *pairs)
    xs, weights = _terms(dy, given)
    gradients = [dy.reshape(each.shape) * w for each, w in zip(given[::2], weights, strict=True)]
    if grad_on_w:
        gradients += [namespace(dy).sum(dy * each).reshape(1) for each in xs]
    return tuple(gradients)


KERNELS: list[object] = [
    sum_,
    max_,
    min_,
    extreme_gradient,
    mean,
    mean_gradient,
    weighted_sum,
    weighted_sum_gradient,
]
