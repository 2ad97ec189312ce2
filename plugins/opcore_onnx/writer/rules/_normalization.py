"""Rules for the normalisations, and for softmax."""

from typing import Any

import numpy as np

from opcore_onnx.writer._builder import Builder, Value
from opcore_onnx.writer.rules._common import (
    Rules,
    as_matrix,
    by_channel,
    channels_first,
    in_order,
    shaped_like,
)


def _batch_norm(
    g: Builder, x: Value, *others: Value, epsilon: float = 1e-5, order: str = ""
) -> Value:
    x = channels_first(g, x, order)
    return in_order(g, g.add("BatchNormalization", x, *others[:4], epsilon=epsilon), order)


def _instance_norm(
    g: Builder, x: Value, scale: Value, bias: Value, *, epsilon: float = 1e-5, order: str = ""
) -> Value:
    x = channels_first(g, x, order)
    return in_order(g, g.add("InstanceNormalization", x, scale, bias, epsilon=epsilon), order)


def _group_norm(
    g: Builder, x: Value, *affine: Value, group: int = 32, epsilon: float = 1e-5, order: str = ""
) -> Value:
    x = channels_first(g, x, order)
    neutral = np.ones(group, x.dtype), np.zeros(group, x.dtype)
    groups = g.add("Reshape", x, [0, group, -1])
    y = shaped_like(g, g.add("InstanceNormalization", groups, *neutral, epsilon=epsilon), x)
    scale, bias = (by_channel(g, each, x, "NCHW") for each in affine)
    return in_order(g, g.add("Add", g.add("Mul", y, scale), bias), order)


def _layer_norm(
    g: Builder, x: Value, *affine: Value, axis: int = 1, epsilon: float = 1e-5
) -> tuple[Value, ...]:
    axis %= x.ndim
    axes = list(range(axis, x.ndim))
    mean = g.add("ReduceMean", x, axes)
    centred = g.add("Sub", x, mean)
    variance = g.add("ReduceMean", g.add("Mul", centred, centred), axes)
    deviation = g.add("Sqrt", g.add("Add", variance, epsilon))
    y = g.add("Div", centred, deviation)
    for kind, each in zip(("Mul", "Add"), affine, strict=False):
        y = g.add(kind, y, g.add("Reshape", each, g.add("Shape", x, start=axis)))
    return y, *(g.add("Reshape", each, [0] * axis + [1]) for each in (mean, deviation))


def _local_response(g: Builder, x: Value, /, **arguments: Any) -> tuple[Value, ...]:
    size, order = arguments["size"], arguments.get("order", "")
    alpha, beta = (float(arguments.get(name, 0)) for name in ("alpha", "beta"))
    bias, x = float(arguments.get("bias", 1)), channels_first(g, x, order)
    squares = g.add("Unsqueeze", g.add("Mul", x, x), [1])
    window = {"kernel_shape": [size, 1, 1], "pads": [size // 2, 0, 0] * 2, "count_include_pad": 1}
    means = g.add("Squeeze", g.add("AveragePool", squares, **window), [1])
    scale = g.add("Add", g.add("Mul", means, alpha), bias)
    # ONNX Runtime takes no other values.
    if alpha > 0 and beta > 0:
        y = g.add("LRN", x, size=size, alpha=alpha, beta=beta, bias=bias)
    else:
        y = g.add("Div", x, g.add("Pow", scale, beta))
    return in_order(g, y, order), in_order(g, scale, order)


def _softmax(g: Builder, x: Value, *, axis: int = 1) -> Value:
    """Caffe2's covers all the axes from `axis` on."""
    if axis in (-1, x.ndim - 1):
        return g.add("Softmax", x, axis=-1)
    return shaped_like(g, g.add("Softmax", as_matrix(g, x, axis), axis=-1), x)


def _normalize(g: Builder, x: Value, *, axis: int = -1) -> Value:
    return g.add("Div", x, g.add("Max", g.add("ReduceL2", x, [axis]), 1e-12))


def _normalize_l1(g: Builder, x: Value, *, axis: int = -1) -> Value:
    norm = g.add("ReduceL1", x, [axis])
    return g.add("Div", x, g.add("Where", g.add("Equal", norm, 0), 1, norm))


RULES: Rules = {
    "GroupNorm": _group_norm,
    "InstanceNorm": _instance_norm,
    "LRN": _local_response,
    "LayerNorm": _layer_norm,
    "Normalize": _normalize,
    "NormalizeL1": _normalize_l1,
    "Softmax": _softmax,
    "SpatialBN": _batch_norm,
}
