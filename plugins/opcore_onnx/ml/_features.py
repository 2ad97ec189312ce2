"""Preparing numeric features."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore_numpy.kit import Array, dtype_name
from opcore_numpy.kit.indexing import require_indices
from opcore_onnx._common import is_float
from opcore_onnx._lookup import one_of
from opcore_onnx.ml._scores import ml_kernel, require_numbers, samples


def _per_feature(name: str, values: Array, x: Array) -> Array:
    """An attribute that has one value, or one for each place on the last axis."""
    if len(values) == 1:
        return values[0]
    if x.shape[-1:] != values.shape:
        raise opcore.OperatorError(f"the {len(values)} {name} do not fit the shape {list(x.shape)}")
    return values


@ml_kernel("Scaler")
def scaler(
    x: Array, *, offset: NDArray[np.float32] | None = None, scale: NDArray[np.float32] | None = None
) -> Array:
    """(x - offset) * scale for each feature, as float32."""
    require_numbers(x)
    if offset is not None:
        x = x - _per_feature("offsets", offset, x)
    if scale is not None:
        x = x * _per_feature("scales", scale, x)
    return x.astype(np.float32, copy=False)


@ml_kernel("Normalizer")
def normalizer(x: Array, *, norm: Literal["MAX", "L1", "L2"] = "MAX") -> Array:
    """Each row as float32, divided by its largest value or by its norm, unless that is zero."""
    rows = samples(x).astype(np.float64)
    if norm == "MAX":
        divisors = rows.max(1, keepdims=True, initial=-np.inf)
    else:
        divisors = np.linalg.vector_norm(rows, axis=1, keepdims=True, ord=1 if norm == "L1" else 2)
    rows /= np.where(divisors == 0, 1, divisors)
    return rows.astype(np.float32).reshape(x.shape)


@ml_kernel("Imputer")
def imputer(
    x: Array,
    *,
    imputed_value_floats: NDArray[np.float32] | None = None,
    imputed_value_int64s: NDArray[np.int64] | None = None,
    replaced_value_float: float = 0.0,
    replaced_value_int64: int = 0,
) -> Array:
    """Replace a marker of missing values, which may be NaN, with a value for each feature."""
    require_numbers(x)
    values = one_of(
        imputed_value_floats=imputed_value_floats, imputed_value_int64s=imputed_value_int64s
    )
    imputed = values.astype(x.dtype)
    if is_float(values) != is_float(x) or (not is_float(x) and (imputed != values).any()):
        raise opcore.OperatorError(f"the imputed values do not suit {dtype_name(x)}")
    marker = replaced_value_float if is_float(x) else replaced_value_int64
    is_missing = np.isnan(x) if np.isnan(marker) else x == marker
    return np.where(is_missing, _per_feature("imputed values", imputed, x), x)


@ml_kernel("Binarizer", elementwise=True)
def binarizer(x: Array, *, threshold: float = 0.0) -> Array:
    """1 where a value is above the threshold, and 0 elsewhere."""
    require_numbers(x)
    return (x > threshold).astype(x.dtype)


@ml_kernel("FeatureVectorizer")
def feature_vectorizer(first: Array, *others: Array, inputdimensions: Sequence[int] = ()) -> Array:
    """The inputs side by side as float32, each cut or padded with zeros to its listed width."""
    parts = [samples(x.reshape(len(x), -1) if x.ndim > 2 else x) for x in (first, *others)]
    widths = inputdimensions or [x.shape[1] for x in parts]
    if len(widths) != len(parts) or min(widths) < 0 or len({len(x) for x in parts}) > 1:
        raise opcore.OperatorError("each input needs a width, and as many rows as the others")
    y, start = np.zeros((len(parts[0]), sum(widths)), np.float32), 0
    for x, width in zip(parts, widths, strict=True):
        y[:, start : start + min(width, x.shape[1])] = x[:, :width]
        start += width
    return y


@ml_kernel("ArrayFeatureExtractor")
def array_feature_extractor(x: Array, indices: Array) -> Array:
    """The listed places of the last axis. A vector gives a matrix of one row."""
    if not x.ndim:
        raise opcore.OperatorError("the input needs a dimension")
    require_indices(indices, x.shape[-1])
    return np.atleast_2d(x).take(indices.reshape(-1), -1)
