"""Linear models."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore_numpy.kit import Array
from opcore_onnx._lookup import one_of
from opcore_onnx.ml._scores import (
    Transform,
    for_both_classes,
    in_rows,
    ml_kernel,
    samples,
    transformed,
)


@ml_kernel("LinearRegressor")
class LinearRegressor:
    """A weighted sum of the features, plus an intercept, for each target."""

    def __init__(
        self,
        *,
        coefficients: NDArray[np.float32],
        intercepts: NDArray[np.float32] | None = None,
        targets: int = 1,
        post_transform: Transform = "NONE",
    ) -> None:
        self._weights = in_rows("coefficients", coefficients, targets).T
        self._intercepts = intercepts if intercepts is not None and len(intercepts) else 0
        if np.shape(self._intercepts) not in ((), (targets,)):
            raise opcore.NetError(f"it needs an intercept for each of its {targets} targets")
        self._transform = post_transform

    def __call__(self, x: Array) -> Array:
        scores = samples(x, len(self._weights)) @ self._weights + self._intercepts
        return transformed(scores, self._transform)


@ml_kernel("LinearClassifier")
class LinearClassifier:
    """The class with the largest weighted sum of the features, and the scores of all classes."""

    def __init__(
        self,
        *,
        coefficients: NDArray[np.float32],
        intercepts: NDArray[np.float32] | None = None,
        classlabels_ints: NDArray[np.int64] | None = None,
        classlabels_strings: NDArray[Any] | None = None,
        multi_class: int = 0,
        post_transform: Transform = "NONE",
    ) -> None:
        self._labels = one_of(
            classlabels_ints=classlabels_ints, classlabels_strings=classlabels_strings
        )
        classes = len(self._labels)
        self._intercepts = np.zeros(classes, np.float32)
        if intercepts is not None and len(intercepts):
            self._intercepts = intercepts
        # Two classes may share one row.
        rows = len(self._intercepts)
        if rows != classes and (rows, classes) != (1, 2):
            raise opcore.NetError(f"it has {rows} intercepts for {classes} classes")
        self._weights = in_rows("coefficients", coefficients, rows).T
        self._transform = post_transform

    def __call__(self, x: Array) -> tuple[Array, Array]:
        scores = samples(x, len(self._weights)) @ self._weights + self._intercepts
        if scores.shape[1] == len(self._labels):
            return self._labels[scores.argmax(1)], transformed(scores, self._transform)
        labels = self._labels.take(scores[:, 0] > 0)
        return labels, for_both_classes(scores, self._transform, is_probability=True)
