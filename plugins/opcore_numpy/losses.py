"""Softmax, cross-entropy losses and accuracy."""

from math import prod
from typing import Any, Literal, TypedDict, Unpack

import opcore
from opcore_numpy._dense import WIDE_FLOATS, as_matrix, at_least, reshaped
from opcore_numpy.kit import (
    FLOATS,
    INDICES,
    Array,
    canonical_axis,
    fitting,
    formulas,
    kernel,
    namespace,
    require_dtype,
    require_shape,
)

# Smaller probabilities are raised to this, so that their logarithm stays finite.
_LEAST_PROBABILITY = 1e-20
# How far rounding may take the sum of a row of probabilities from 1.
_SUM_TOLERANCE = 1e-4


def _class_axes(x: Array, axis: int) -> tuple[int, ...]:
    return tuple(range(canonical_axis(axis, x.ndim), x.ndim))


def _below_peak(x: Array, axes: tuple[int, ...], out: Array | None) -> Array:
    """Scores moved so that the largest is 0, and no exponential overflows."""
    xp = namespace(x)
    peak = xp.max(x, axis=axes, keepdims=True) if prod(x.shape) else x
    return xp.subtract(x, peak, out=fitting(out, x.shape, x.dtype))


def _exponentiate_to_shares(scores: Array, axes: tuple[int, ...]) -> Array:
    """Turn scores into probabilities in place, and return the sums that they were divided by."""
    xp = namespace(scores)
    totals = xp.sum(xp.exp(scores, out=scores), axis=axes, keepdims=True)
    scores /= totals
    return totals


def _labelled(rows: Array, labels: Array) -> tuple[Array, Array]:
    """The index of each row's labelled class."""
    require_dtype(INDICES, labels)
    count, classes = rows.shape
    labels = reshaped("the labels", labels, (count,))
    outside = (labels < 0) | (labels >= classes)
    if outside.any():
        label = int(labels[outside][0])
        raise opcore.OperatorError(f"label {label} is out of range for {classes} classes")
    return namespace(rows).arange(count, device=rows.device), labels


def _surprisal(p: Array) -> Array:
    return -namespace(p).log(at_least(p, _LEAST_PROBABILITY))


@kernel("Softmax", fresh=True, portable=True, gradient="SoftmaxGradient(y0, dy0) -> dx0")
def softmax(x: Array, *, axis: int = 1, out: Array | None = None) -> Array:
    """Exponentials, scaled to sum to 1 over all the dimensions from `axis` on."""
    require_dtype(FLOATS, x)
    return formulas.softmax(namespace(x), x, _class_axes(x, axis), out)


@kernel("SoftmaxGradient", fresh=True, portable=True)
def softmax_gradient(y: Array, dy: Array, *, axis: int = 1, out: Array | None = None) -> Array:
    """The gradient of Softmax's input, from its output."""
    require_dtype(FLOATS, y, dy)
    xp = namespace(y)
    dy = reshaped("the output's gradient", dy, y.shape)
    dx = xp.multiply(y, dy, out=fitting(out, y.shape, y.dtype))
    xp.subtract(dy, xp.sum(dx, axis=_class_axes(y, axis), keepdims=True), out=dx)
    dx *= y
    return dx


class _SoftmaxLoss(TypedDict, total=False):
    axis: int
    scale: float
    label_prob: bool
    average_by_batch_size: bool
    only_loss: bool
    order: Literal["NCHW"]


def _row_shares(rows: Array, weights: Array | None, options: _SoftmaxLoss) -> Any:
    """What each row's loss is multiplied by: a number, or a column."""
    scale = options.get("scale", 1.0)
    count = len(rows)
    if weights is None:
        return scale / max(count, 1)
    require_dtype(None, rows, weights)
    weights = reshaped("the weights", weights, (count, 1))
    if options.get("average_by_batch_size"):
        return weights * (scale / max(count, 1))
    total = weights.sum()
    return weights * namespace(rows).where(total == 0, 0, scale / total)


def _soft_labels(rows: Array, labels: Array) -> Array:
    require_dtype(None, rows, labels)
    labels = reshaped("the labels", labels, rows.shape)
    if not ((labels >= 0).all() & (abs(labels.sum(1) - 1) <= _SUM_TOLERANCE).all()):
        raise opcore.OperatorError("with label_prob=1, labels must be 0 or more and sum to 1 a row")
    return labels


@kernel("SoftmaxWithLoss", portable=True, gradient="SoftmaxWithLossGradient(x*, y0, dy1) -> dx0")
def softmax_with_loss(
    x: Array,
    labels: Array,
    weights: Array | None = None,
    *,
    out: Array | None = None,
    **options: Unpack[_SoftmaxLoss],
) -> tuple[Array, Array]:
    """Softmax's probabilities, and the weighted mean of their cross entropy with the labels."""
    require_dtype(WIDE_FLOATS, x)
    axis = options.get("axis", 1)
    p = _below_peak(x, _class_axes(x, axis), out)
    rows = as_matrix(p, axis)
    shares = _row_shares(rows, weights, options)
    if options.get("label_prob"):
        _exponentiate_to_shares(rows, (1,))
        losses = (_soft_labels(rows, labels) * _surprisal(rows)).sum(1)[:, None]
    else:
        # Taken from the scores, since a probability may have underflowed.
        scores = rows[_labelled(rows, labels)][:, None]
        losses = namespace(x).log(_exponentiate_to_shares(rows, (1,))) - scores
    return p, (losses * shares).sum()


@kernel("SoftmaxWithLossGradient", portable=True)
def softmax_with_loss_gradient(
    x: Array,
    labels: Array,
    weights_or_p: Array,
    p_or_dloss: Array,
    dloss: Array | None = None,
    *,
    out: Array | None = None,
    **options: Unpack[_SoftmaxLoss],
) -> Array:
    """The gradient of SoftmaxWithLoss's scores, from its inputs, probabilities and dloss."""
    weights, p, dloss = (
        (None, weights_or_p, p_or_dloss) if dloss is None else (weights_or_p, p_or_dloss, dloss)
    )
    require_dtype(WIDE_FLOATS, x, p, dloss)
    xp = namespace(x)
    dx = xp.empty_like(x) if fitting(out, x.shape, x.dtype) is None else out
    rows = as_matrix(dx, options.get("axis", 1))
    p = reshaped("the probabilities", p, rows.shape)
    if options.get("label_prob"):
        require_dtype(None, x, labels)
        xp.subtract(p, reshaped("the labels", labels, rows.shape), out=rows)
    else:
        rows[...] = p
        rows[_labelled(rows, labels)] -= 1
    rows *= _row_shares(rows, weights, options) * reshaped("the loss's gradient", dloss, ())
    return dx


def _examples(p: Array) -> Array:
    """A row for each example. A vector is one example."""
    require_dtype(WIDE_FLOATS, p)
    return as_matrix(p, 1 if p.ndim > 1 else 0)


@kernel(
    "LabelCrossEntropy", portable=True, gradient="LabelCrossEntropyGradient(x0, x1, dy0) -> dx0"
)
def label_cross_entropy(p: Array, labels: Array) -> Array:
    """Minus the logarithm of the probability that each row gives to its label."""
    rows = _examples(p)
    return _surprisal(rows[_labelled(rows, labels)])


@kernel("LabelCrossEntropyGradient", portable=True)
def label_cross_entropy_gradient(p: Array, labels: Array, dy: Array) -> Array:
    """The gradient of LabelCrossEntropy's probabilities."""
    require_dtype(None, p, dy)
    rows = _examples(p)
    chosen = _labelled(rows, labels)
    dy = reshaped("the output's gradient", dy, (len(rows),))
    dx = namespace(p).zeros_like(rows)
    dx[chosen] = -dy / at_least(rows[chosen], _LEAST_PROBABILITY)
    return dx.reshape(p.shape)


def _examples_and_targets(p: Array, targets: Array) -> tuple[Array, Array]:
    require_dtype(None, p, targets)
    rows, targets = _examples(p), _examples(targets)
    require_shape("the targets", targets, rows.shape)
    return rows, targets


@kernel("CrossEntropy", portable=True, gradient="CrossEntropyGradient(x0, x1, dy0) -> dx0")
def cross_entropy(p: Array, targets: Array) -> Array:
    """The cross entropy of each row of probabilities with a row of target probabilities."""
    rows, targets = _examples_and_targets(p, targets)
    return (targets * _surprisal(rows)).sum(1)


@kernel("CrossEntropyGradient", portable=True)
def cross_entropy_gradient(p: Array, targets: Array, dy: Array) -> Array:
    """The gradient of CrossEntropy's probabilities."""
    require_dtype(None, p, dy)
    rows, targets = _examples_and_targets(p, targets)
    dy = reshaped("the output's gradient", dy, (len(rows), 1))
    return (-dy * targets / at_least(rows, _LEAST_PROBABILITY)).reshape(p.shape)


def _require_alike(logits: Array, targets: Array, weights: Array | None = None) -> None:
    require_dtype(FLOATS, logits, targets)
    require_shape("the targets", targets, logits.shape)
    if weights is not None:
        require_dtype(None, logits, weights)
        require_shape("the weights", weights, logits.shape)


def _logistic_loss(logits: Array, targets: Array | float) -> Array:
    """Arranged so that nothing overflows, and large terms cancel before a small one is added."""
    xp = namespace(logits)
    return (at_least(logits, 0) - logits * targets) + xp.log1p(xp.exp(-xp.abs(logits)))


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + namespace(x).exp(-x))


def _last_axis_mean(x: Array) -> Array:
    return x.sum(-1) / max(x.shape[-1], 1) if x.ndim else x


def _last_axis_mean_gradient(x: Array, dy: Array) -> Array:
    require_dtype(None, x, dy)
    dy = reshaped("the output's gradient", dy, x.shape[:-1])
    return dy[..., None] / max(x.shape[-1], 1) if x.ndim else dy


def _require_one_variant(log_d_trick: bool, unjoined_lr_loss: bool) -> None:
    if log_d_trick and unjoined_lr_loss:
        raise opcore.OperatorError("log_D_trick and unjoined_lr_loss cannot both be set")


@kernel(
    "SigmoidCrossEntropyWithLogits",
    portable=True,
    gradient="SigmoidCrossEntropyWithLogitsGradient(dy0, x0, x1) -> dx0",
)
def sigmoid_cross_entropy(
    logits: Array, targets: Array, *, log_D_trick: bool = False, unjoined_lr_loss: bool = False
) -> Array:
    """The logistic loss of logits against targets from 0 to 1, averaged over the last dimension."""
    _require_one_variant(log_D_trick, unjoined_lr_loss)
    _require_alike(logits, targets)
    if log_D_trick:
        return _last_axis_mean((2 * targets - 1) * _logistic_loss(logits, 1))
    if unjoined_lr_loss:
        return _last_axis_mean((1 - targets) * _logistic_loss(logits, 0) - logits * targets)
    return _last_axis_mean(_logistic_loss(logits, targets))


@kernel("SigmoidCrossEntropyWithLogitsGradient", portable=True)
def sigmoid_cross_entropy_gradient(
    dy: Array,
    logits: Array,
    targets: Array,
    *,
    log_D_trick: bool = False,
    unjoined_lr_loss: bool = False,
) -> Array:
    """The gradient of SigmoidCrossEntropyWithLogits's logits."""
    _require_one_variant(log_D_trick, unjoined_lr_loss)
    _require_alike(logits, targets)
    dy = _last_axis_mean_gradient(logits, dy)
    if log_D_trick:
        return dy * (1 - 2 * targets) * _sigmoid(-logits)
    if unjoined_lr_loss:
        return dy * ((1 - targets) * _sigmoid(logits) - targets)
    return dy * (_sigmoid(logits) - targets)


@kernel(
    "WeightedSigmoidCrossEntropyWithLogits",
    portable=True,
    gradient="WeightedSigmoidCrossEntropyWithLogitsGradient(dy0, x*) -> dx0",
)
def weighted_sigmoid_cross_entropy(logits: Array, targets: Array, weights: Array) -> Array:
    """The logistic loss times a weight for each logit, averaged over the last dimension."""
    _require_alike(logits, targets, weights)
    return _last_axis_mean(weights * _logistic_loss(logits, targets))


@kernel("WeightedSigmoidCrossEntropyWithLogitsGradient", portable=True)
def weighted_sigmoid_cross_entropy_gradient(
    dy: Array, logits: Array, targets: Array, weights: Array
) -> Array:
    """The gradient of WeightedSigmoidCrossEntropyWithLogits's logits."""
    _require_alike(logits, targets, weights)
    return weights * sigmoid_cross_entropy_gradient(dy, logits, targets)


@kernel("AveragedLoss", portable=True, gradient="AveragedLossGradient(x0, dy0) -> dx0")
def averaged_loss(x: Array) -> Array:
    """The mean of all values, or 0 if there are none."""
    require_dtype(FLOATS, x)
    return x.mean() if prod(x.shape) else x.sum()


@kernel("AveragedLossGradient", portable=True)
def averaged_loss_gradient(x: Array, dy: Array) -> Array:
    """The gradient of AveragedLoss's input."""
    require_dtype(FLOATS, x, dy)
    share = reshaped("the output's gradient", dy, ()) / max(prod(x.shape), 1)
    return namespace(x).broadcast_to(share, x.shape)


@kernel("Accuracy", portable=True)
def accuracy(scores: Array, labels: Array, *, top_k: int = 1) -> Array:
    """The share of rows whose label is among the `top_k` best scores. Lower classes win ties."""
    require_dtype(FLOATS, scores)
    if scores.ndim != 2:
        raise opcore.OperatorError("the scores must be a matrix, with a row for each example")
    xp = namespace(scores)
    rows, labels = _labelled(scores, labels)
    own = scores[rows, labels][:, None]
    is_lower_class = xp.arange(scores.shape[1], device=scores.device) < labels[:, None]
    ranks = ((scores > own) | ((scores == own) & is_lower_class)).sum(1)
    return xp.sum(ranks < top_k, dtype=xp.float32) / len(scores)


@kernel("MakeTwoClass", portable=True, gradient="MakeTwoClassGradient(dy0) -> dx0")
def make_two_class(p: Array) -> Array:
    """Turn each probability p into the pair (1 - p, p), along a new last dimension."""
    require_dtype(FLOATS, p)
    return namespace(p).stack([1 - p, p], axis=-1)


@kernel("MakeTwoClassGradient", portable=True)
def make_two_class_gradient(dy: Array) -> Array:
    """The gradient of MakeTwoClass's input."""
    require_dtype(FLOATS, dy)
    require_shape("the output's gradient", dy, (*dy.shape[:-1], 2))
    return dy[..., 1] - dy[..., 0]
