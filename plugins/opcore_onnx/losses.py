"""Losses of classification. The classes lie along axis 1."""

from typing import Literal, TypedDict, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import INDICES, Array, require_dtype, require_shape
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._common import kernel, narrowed, require_floats, widened


class _Options(TypedDict, total=False):
    ignore_index: int
    reduction: Literal["none", "sum", "mean"]


def _require_labelled(x: Array, labels: Array, weights: Array | None) -> None:
    require_floats(x, weights)
    require_dtype(INDICES, labels)
    if x.ndim < 2:
        raise opcore.OperatorError("the input must have an axis of examples and one of classes")
    require_shape("the labels", labels, (x.shape[0], *x.shape[2:]))
    if weights is not None:
        require_shape("the weights", weights, (x.shape[1],))


def _loss(logs: Array, labels: Array, weights: Array | None, options: _Options) -> Array:
    """From the logarithms of probabilities."""
    ignored, classes = options.get("ignore_index"), logs.shape[1]
    is_counted = np.ones(labels.shape, bool) if ignored is None else labels != ignored
    chosen = labels[is_counted]
    if (strays := chosen[(chosen < 0) | (chosen >= classes)]).size:
        raise opcore.OperatorError(f"label {strays[0]} is out of range for {classes} classes")
    examples, *places = np.nonzero(is_counted)
    losses = -widened(logs[examples, chosen, *places])
    shares = np.ones_like(losses) if weights is None else widened(weights)[chosen]
    losses *= shares
    match options.get("reduction", "mean"):
        case "none":
            y = np.zeros(labels.shape, losses.dtype)
            y[is_counted] = losses
            return y
        case "sum":
            return losses.sum()
    return losses.sum() / shares.sum()


@kernel("NegativeLogLikelihoodLoss", 12)
def negative_log_likelihood_loss(
    x: Array, labels: Array, weights: Array | None = None, **options: Unpack[_Options]
) -> Array:
    """Minus the log-probability of each example's class, weighted by class and reduced."""
    _require_labelled(x, labels, weights)
    return narrowed(_loss(x, labels, weights, options), x)


@kernel("SoftmaxCrossEntropyLoss", 12, outputs=(1, 2))
def softmax_cross_entropy_loss(
    x: Array, labels: Array, weights: Array | None = None, **options: Unpack[_Options]
) -> tuple[Array, Array]:
    """NegativeLogLikelihoodLoss of the scores' log-softmax, which is the second output."""
    _require_labelled(x, labels, weights)
    scores = widened(x)
    logs = scores - scores.max(1, keepdims=True)
    # One largest score adds 1 to the sum, and is kept out of it so that a small loss survives.
    # What stands in its place is its own entry of `logs`: 0, or a NaN that must spread.
    terms = np.exp(logs)
    peaks = logs.argmax(1, keepdims=True)
    np.put_along_axis(terms, peaks, np.take_along_axis(logs, peaks, 1), 1)
    logs -= np.log1p(terms.sum(1, keepdims=True))
    return narrowed(_loss(logs, labels, weights, options), x), narrowed(logs, x)
