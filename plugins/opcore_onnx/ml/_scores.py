"""What the classical models share: reading features, and turning scores into results."""

from collections.abc import Callable
from statistics import NormalDist
from typing import Any, Literal, TypeVar, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import Array, dtype_kind, dtype_name, formulas
from opcore_onnx._common import ML_DOMAIN, kernel

Declared = TypeVar("Declared", bound=Callable[..., Any])
# In the order of the numbers that TreeEnsemble uses for them.
Transform = Literal["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]
# ONNX Runtime takes a smaller score for a zero in SOFTMAX_ZERO.
_NEGLIGIBLE = 1e-7


def ml_kernel(
    name: str, version: int = 1, /, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Declared], opcore.Kernel[..., Any]]:
    """Declare an operator of ai.onnx.ml. None of them changes after it is made."""
    defaults: opcore.KernelOptions = {"domain": ML_DOMAIN, "thread_safe": True}
    return kernel(name, version, **(defaults | options))


def require_numbers(x: Array) -> None:
    if dtype_kind(x.dtype) not in "fiu":
        raise opcore.OperatorError(f"it takes numbers, not {dtype_name(x)}")


def samples(x: Array, features: int | None = None) -> Array:
    """A matrix with a row of features for each sample. A vector is one sample."""
    require_numbers(x)
    if x.ndim not in (1, 2):
        raise opcore.OperatorError(f"the input must have 1 or 2 dimensions, not {x.ndim}")
    if features not in (None, x.shape[-1]):
        raise opcore.OperatorError(f"it takes {features} features, not {x.shape[-1]}")
    return x if x.ndim == 2 else x[None]


def in_rows(name: str, values: Array, count: int) -> Array:
    """An attribute's flat list as a matrix of `count` rows."""
    if count < 1 or not len(values) or len(values) % count:
        raise opcore.NetError(f"the {len(values)} values of {name} do not make {count} rows")
    return values.reshape(count, -1)


def transformed(scores: Array, transform: Transform, dtype: Any = np.float32) -> Array:
    """Rows of scores after their `post_transform`."""
    if transform == "LOGISTIC":
        scores = formulas.sigmoid(np, scores)
    elif transform == "SOFTMAX":
        scores = formulas.softmax(np, scores, (1,))
    elif transform == "SOFTMAX_ZERO":
        is_zero = np.abs(scores) <= _NEGLIGIBLE
        shares = formulas.softmax(np, np.where(is_zero, -np.inf, scores), (1,))
        scores = np.where(is_zero, 0, shares)
    elif transform == "PROBIT":
        is_inside = (scores > 0) & (scores < 1)
        inside = scores[is_inside].tolist()
        scores = np.select([scores == 0, scores == 1], [-np.inf, np.inf], np.nan)
        scores[is_inside] = list(map(NormalDist().inv_cdf, inside))
    return scores.astype(dtype, copy=False)


def for_both_classes(score: Array, transform: Transform, is_probability: bool) -> Array:
    """Two columns from the one that a binary model computes, which speaks for the second class.

    ONNX does not say how. ONNX Runtime adds the complement of a probability or the negative of a
    margin, and applies no softmax to such a pair.
    """
    first = 1 - score if is_probability and transform != "LOGISTIC" else -score
    return transformed(np.hstack([first, score]), "NONE" if "SOFTMAX" in transform else transform)
