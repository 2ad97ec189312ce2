"""Sums and activations of quantized tensors."""

import math
import warnings
from typing import Any, Unpack

import numpy as np

import opcore
from opcore_numpy.int8._tensor import (
    AWAY_FROM_ZERO,
    QuantizedTensor,
    Target,
    like,
    quantized,
    rounded,
)
from opcore_numpy.kit import Array, canonical_axis, formulas, kernel, require_shape

_BYTES = np.arange(256)
_PROBABILITIES: Target = {"Y_scale": 1 / 256, "Y_zero_point": 0}


def _declare_sum(name: str, relu: bool) -> opcore.Kernel[..., Any]:
    def add(
        first: QuantizedTensor,
        *others: QuantizedTensor,
        **target: Unpack[Target],
    ) -> QuantizedTensor:
        total = quantized(first).centred(np.float64) * first.scale
        for index, x in enumerate(others, 1):
            require_shape(f"input {index}", quantized(x, f"input {index}").data, first.data.shape)
            total += x.centred(np.float64) * x.scale
        return rounded(total, AWAY_FROM_ZERO, target, relu)

    doc = "Add quantized tensors of one shape" + ", and raise negative sums to 0" * relu + "."
    return kernel(name, inplace=True, doc=doc)(add)


SUMS = [
    _declare_sum(name + "Relu" * relu, relu)
    for name in ("Int8Add", "Int8Sum")
    for relu in (False, True)
]


def _meanings(x: QuantizedTensor) -> Array:
    """What each of the 256 bytes stands for. An activation need only be computed for those."""
    return (_BYTES - quantized(x).zero_point) * x.scale


def _looked_up(x: QuantizedTensor, results: Array, target: Target) -> QuantizedTensor:
    table = rounded(results, 1, target)
    return QuantizedTensor(table.data[x.data], table.scale, table.zero_point)


@kernel("Int8Relu", inplace=True)
def relu(x: QuantizedTensor, **target: Unpack[Target]) -> QuantizedTensor:
    """Raise the negative values of a quantized tensor to 0."""
    return like(x, np.maximum(quantized(x).data, x.zero_point), target)


@kernel("Int8LeakyRelu", inplace=True)
def leaky_relu(
    x: QuantizedTensor, *, alpha: float = 0.01, **target: Unpack[Target]
) -> QuantizedTensor:
    """Multiply the negative values of a quantized tensor by `alpha`."""
    values = _meanings(x)
    return _looked_up(x, np.where(values < 0, alpha * values, values), target)


@kernel("Int8Sigmoid", inplace=True)
def sigmoid(x: QuantizedTensor, **target: Unpack[Target]) -> QuantizedTensor:
    """The logistic function of a quantized tensor, by default in steps of 1/256."""
    return _looked_up(x, formulas.sigmoid(np, _meanings(x)), _PROBABILITIES | target)


@kernel("Int8Softmax", inplace=True)
def softmax(x: QuantizedTensor, *, axis: int = 1, **target: Unpack[Target]) -> QuantizedTensor:
    """The softmax over all of each example of a quantized batch, by default in steps of 1/256."""
    shape = quantized(x).data.shape
    if math.prod(shape[: canonical_axis(axis, max(len(shape), 2))]) != len(x.data):
        message = f"Int8Softmax spans all but the first axis, as in Caffe2, despite axis={axis}"
        warnings.warn(message, opcore.OpcoreWarning, stacklevel=1)
    axes = tuple(range(1, len(shape)))
    powers = np.exp((x.data.astype(float) - x.data.max(axes, keepdims=True, initial=0)) * x.scale)
    return rounded(powers / powers.sum(axes, keepdims=True), 1, _PROBABILITIES | target)
