"""Support vector machines, whose attributes are laid out as libsvm's models are."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore_numpy.kit import Array, formulas
from opcore_onnx._lookup import one_of
from opcore_onnx.ml._scores import (
    Transform,
    for_both_classes,
    in_rows,
    ml_kernel,
    samples,
    transformed,
)

KernelType = Literal["LINEAR", "POLY", "RBF", "SIGMOID"]
_NONE = np.empty(0, np.float32)
# libsvm's limits, which scikit-learn's probabilities and ONNX Runtime's depend on.
_LEAST_PROBABILITY = 1e-7
_TOLERANCE = 0.005
_MOST_SWEEPS = 100


class _Kernel:
    """The similarity of samples to vectors. It uses float64, since large terms cancel in it."""

    def __init__(self, vectors: Array, kind: KernelType, parameters: Sequence[float]) -> None:
        if len(parameters) not in (0, 3):
            raise opcore.NetError("kernel_params must hold gamma, coef0 and the degree")
        self._gamma, self._offset, self._degree = list(parameters) or [0.0] * 3
        self._kind = kind
        # Distances do not depend on the origin, and lose least near it.
        self._origin = vectors.mean(0, np.float64) if kind == "RBF" else np.zeros(1)
        self._vectors = vectors - self._origin
        self._squares = np.square(self._vectors).sum(1)

    def __call__(self, x: Array) -> Array:
        x = samples(x, self._vectors.shape[1]) - self._origin
        products = x @ self._vectors.T
        if self._kind == "RBF":
            distances = np.square(x).sum(1, keepdims=True) + self._squares - 2 * products
            return np.exp(-self._gamma * distances)
        if self._kind == "LINEAR":
            return products
        scaled = self._gamma * products + self._offset
        return np.tanh(scaled) if self._kind == "SIGMOID" else scaled**self._degree


@ml_kernel("SVMRegressor")
class SVMRegressor:
    """A weighted sum of similarities to support vectors, or with `one_class` its sign."""

    def __init__(
        self,
        *,
        coefficients: NDArray[np.float32],
        rho: NDArray[np.float32],
        support_vectors: NDArray[np.float32] = _NONE,
        n_supports: int = 0,
        kernel_type: KernelType = "LINEAR",
        kernel_params: Sequence[float] = (),
        one_class: bool = False,
        post_transform: Transform = "NONE",
    ) -> None:
        if not len(rho) or n_supports not in (0, len(coefficients)):
            raise opcore.NetError("it needs rho, and a coefficient for each support vector")
        if n_supports:
            vectors = in_rows("support_vectors", support_vectors, n_supports)
        else:
            # The coefficients are then the weights of a linear model.
            vectors, coefficients, kernel_type = coefficients[None], np.ones(1, "f"), "LINEAR"
        self._kernel = _Kernel(vectors, kernel_type, kernel_params)
        self._coefficients, self._rho = coefficients[:, None].astype(np.float64), rho[0]
        self._one_class, self._transform = one_class, post_transform

    def __call__(self, x: Array) -> Array:
        scores = self._kernel(x) @ self._coefficients + self._rho
        if self._one_class:
            scores = np.where(scores > 0, 1.0, -1.0)
        return transformed(scores, self._transform)


@ml_kernel("SVMClassifier")
class SVMClassifier:
    """The class that wins most pairwise contests, and their scores or else probabilities."""

    def __init__(
        self,
        *,
        coefficients: NDArray[np.float32],
        rho: NDArray[np.float32],
        support_vectors: NDArray[np.float32] = _NONE,
        vectors_per_class: Sequence[int] = (),
        prob_a: NDArray[np.float32] = _NONE,
        prob_b: NDArray[np.float32] = _NONE,
        kernel_type: KernelType = "LINEAR",
        kernel_params: Sequence[float] = (),
        classlabels_ints: NDArray[np.int64] | None = None,
        classlabels_strings: NDArray[Any] | None = None,
        post_transform: Transform = "NONE",
    ) -> None:
        self._labels = one_of(
            classlabels_ints=classlabels_ints, classlabels_strings=classlabels_strings
        )
        self._rho, self._prob_a, self._prob_b = rho, prob_a, prob_b
        self._transform = post_transform
        classes, count = len(self._labels), sum(vectors_per_class)
        self._is_linear = not count
        if self._is_linear:
            self._kernel = _Kernel(in_rows("coefficients", coefficients, classes), "LINEAR", ())
            self._rho = in_rows("rho", rho, 1)[0, 0]
            return
        pairs = classes * (classes - 1) // 2
        if len(vectors_per_class) != classes or min(vectors_per_class) < 0:
            raise opcore.NetError(f"vectors_per_class needs a count for each of {classes} classes")
        if len(rho) != pairs or {len(prob_a), len(prob_b)} not in ({0}, {pairs}):
            raise opcore.NetError(f"rho, prob_a and prob_b need a value for each of {pairs} pairs")
        if len(coefficients) != (classes - 1) * count:
            raise opcore.NetError(f"it needs {classes - 1} coefficients for each support vector")
        vectors = in_rows("support_vectors", support_vectors, count)
        self._kernel = _Kernel(vectors, kernel_type, kernel_params)
        self._coefficients = in_rows("coefficients", coefficients, classes - 1).astype(np.float64)
        self._runs = [slice(*ends) for ends in pairwise(accumulate(vectors_per_class, initial=0))]
        self._firsts, self._seconds = np.triu_indices(classes, 1)

    def __call__(self, x: Array) -> tuple[Array, Array]:
        similarities = self._kernel(x)
        if self._is_linear:
            scores = similarities + self._rho
            return self._labels[scores.argmax(1)], transformed(scores, self._transform)
        # A support vector has a coefficient against each class but its own.
        shares = [similarities[:, run] @ self._coefficients[:, run].T for run in self._runs]
        against, firsts, seconds = np.stack(shares, 1), self._firsts, self._seconds
        scores = against[:, firsts, seconds - 1] + against[:, seconds, firsts] + self._rho
        labels = self._labels[self._contests(scores > 0).sum(2).argmax(1)]
        if len(self._prob_a):
            chances = formulas.sigmoid(np, -(scores * self._prob_a + self._prob_b))
            chances = chances.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
            scores = _coupled(self._contests(chances))
        elif len(self._labels) == 2:
            return labels, for_both_classes(scores, self._transform, self._transform != "NONE")
        return labels, transformed(scores, self._transform)

    def _contests(self, wins: Array) -> Array:
        """For each sample, a matrix of how far the class of a row beats that of a column."""
        table = np.zeros((len(wins), len(self._labels), len(self._labels)))
        table[:, self._firsts, self._seconds] = wins
        table[:, self._seconds, self._firsts] = 1 - wins
        return table


def _coupled(wins: Array) -> Array:
    """The probabilities of the classes that best explain their chances in pairs.

    This is the second method of Wu, Lin and Weng (2004), which minimises p'Qp where p sums to 1.
    Solving it exactly would differ in the third digit from the runtimes that stop early.
    """
    classes = wins.shape[1]
    forms = -wins * wins.mT
    forms[:, range(classes), range(classes)] = np.square(wins).sum(1)
    result = np.full(wins.shape[:2], 1 / classes)
    for _ in range(_MOST_SWEEPS):
        slopes = np.einsum("nij,nj->ni", forms, result)
        errors = np.abs(slopes - np.vecdot(slopes, result)[:, None]).max(1)
        (unsettled,) = np.nonzero(~(errors < _TOLERANCE / classes) & ~np.isnan(result[:, 0]))
        if not len(unsettled):
            break
        q, p = forms[unsettled], result[unsettled]
        for each in range(classes):
            slopes = np.einsum("nij,nj->ni", q, p)
            p[:, each] += (np.vecdot(slopes, p) - slopes[:, each]) / q[:, each, each]
            p /= p.sum(1, keepdims=True)
        result[unsettled] = p
    return result
