"""FusedLinear: a product with constant weights, and the steps that follow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

import opcore
from opcore_numpy.kit import Array
from opcore_torch._process import match_thread_count
from opcore_torch.inference import _matrices
from opcore_torch.inference._activations import ACTIVATIONS
from opcore_torch.inference._arrays import FLOAT32, LEAST_FOR_THREADS, floats_of, kernel
from opcore_torch.inference._generated import generator

# A larger matrix is packed in parts, since packing holds two more copies of one for a while.
_MOST_WEIGHTS = 1 << 22
# Parts are a multiple of this wide, as each of oneDNN's blocks is a divisor of it.
_COLUMNS_OF_BLOCKS = 192


@dataclass(frozen=True, eq=False)
class Scaling:
    """A step that multiplies by a number, or by one for each column."""

    factors: Array

    def __call__(self, y: Tensor) -> Tensor:
        return y.mul_(torch.from_numpy(self.factors))


class Layer(NamedTuple):
    """A FusedLinear's constant while the passes work on it. It may hold a user's weights."""

    # Of shape [columns, depth]. Their results lie side by side.
    matrices: tuple[Array, ...]
    bias: Array
    # If the matrices hold integers, the scale of each column. The input is then quantised too.
    scales: Array | None = None
    # An input with fewer axes is given more at the front.
    least_axes: int = 1
    # Each takes the result, and may overwrite it.
    steps: tuple[Callable[[Tensor], Tensor], ...] = ()

    @classmethod
    def of(cls, matrix: Array) -> "Layer":
        return cls((matrix,), np.zeros(len(matrix), np.float32))

    @classmethod
    def joined(cls, layers: Sequence["Layer"]) -> "Layer":
        scales = [each.scales for each in layers if each.scales is not None]
        return layers[0]._replace(
            matrices=tuple(matrix for each in layers for matrix in each.matrices),
            bias=np.concatenate([each.bias for each in layers]),
            scales=np.concatenate(scales) if scales else None,
        )


class PackedLayer(NamedTuple):
    """A layer with weights of its own, ready to run. Nothing changes it, so threads share it."""

    depth: int
    columns: int
    least_axes: int
    # One of these two. A generated product fills its second operand, and adds its third.
    generated: Callable[[Array, Array, Array | None], None] | None
    product: _matrices.Product | None
    # Those that the product leaves.
    steps: Sequence[Callable[[Tensor], Tensor]]


def packed(layer: Layer, dtype: torch.dtype) -> PackedLayer:
    first, *others = layer.matrices
    weights = np.concatenate(layer.matrices) if others else first
    sizes, steps = (weights.shape[1], len(weights), layer.least_axes), list(layer.steps)
    # With VNNI, oneDNN multiplies twice as many bytes at once as generated code does.
    has_better = dtype != torch.float32 or (layer.scales is not None and _matrices.has_vnni())
    if has_better or not (weights.size and (found := generator())):
        return PackedLayer(*sizes, None, _OneDNNProduct(weights, layer, dtype), steps)
    activation, factors = "", 1.0
    if steps and not isinstance(steps[0], Scaling):
        activation = (ACTIVATIONS | {torch.relu_: "relu"})[steps.pop(0)]
    if layer.scales is not None:
        kind = found.layers.QuantizedProduct
        product = kind(found.team, weights, layer.scales, layer.bias, activation)
        return PackedLayer(*sizes, partial(_quantize_for, product), None, steps)
    if steps and isinstance(scaling := steps[0], Scaling):
        factors, steps = scaling.factors, steps[1:]
    generated = found.layers.Product(found.team, weights, layer.bias, activation, factors)
    return PackedLayer(*sizes, generated, None, steps)


def _quantize_for(product: Callable[..., None], x: Array, y: Array, other: Array | None) -> None:
    product(x, *_matrices.scale_and_zero(x), y, other)


class _OneDNNProduct:
    def __init__(self, weights: Array, layer: Layer, dtype: torch.dtype) -> None:
        self._scales, self._bias = layer.scales, layer.bias
        self._integers: _matrices.IntegerProduct | None = None
        self._parts: list[_matrices.Product] = []
        if layer.scales is not None and _matrices.suits_integers(weights):
            self._integers = _matrices.IntegerProduct(weights, layer.scales, layer.bias)
            return
        bias = layer.bias if layer.scales is None else np.zeros_like(layer.bias)
        count = -(-weights.size // _MOST_WEIGHTS)
        width = -(-len(weights) // (count * _COLUMNS_OF_BLOCKS)) * _COLUMNS_OF_BLOCKS
        for start in range(0, len(weights), width):
            part = slice(start, start + width)
            self._parts.append(_matrices.float_product(weights[part], bias[part], dtype))

    def __call__(self, x: Array) -> Array:
        if self._scales is None:
            return self._product(x)
        codes, scale, zero = _matrices.quantized(x)
        if not scale > 0:
            return codes[:, :1] * (self._scales * scale) + self._bias
        if self._integers:
            return self._integers(codes, scale, zero)
        return self._product(codes - zero) * (self._scales * scale) + self._bias

    def _product(self, x: Array) -> Array:
        if len(self._parts) == 1:
            return self._parts[0](x)
        return torch.cat([torch.from_numpy(part(x)) for part in self._parts], 1).numpy()


@kernel("FusedLinear")
def fused_linear(
    x: Any,
    layer: PackedLayer,
    other: Any = None,
    *,
    precision: Literal["float32", "bfloat16"] = "float32",
) -> Array:
    """Made by `opcore.load`: a product, and the bias, activation, scaling and Add after it."""
    if not isinstance(layer, PackedLayer):
        raise opcore.OperatorError("only opcore.load can make its weights; use FC or MatMul")
    depth, columns, least_axes, generated, product, steps = layer
    match_thread_count()
    x, other = floats_of(x), None if other is None else floats_of(other)
    if (shape := x.shape)[-1:] != (depth,):
        raise opcore.OperatorError(f"the last axis must have size {depth}: {list(shape)}")
    sizes = (1,) * (least_axes - len(shape)) + shape[:-1] + (columns,)
    x = np.ascontiguousarray(x)
    if product and x.size:
        y = product(x.reshape(-1, depth)).reshape(sizes)
    else:
        y = np.empty(sizes, FLOAT32)
    if generated and x.size:
        if other is not None and other.shape == sizes and not steps:
            generated(x, y, np.ascontiguousarray(other))
            return y
        generated(x, y, None)
    for step in steps:
        y = step(torch.from_numpy(y)).numpy()
    if other is None:
        return y
    if other.shape != sizes:
        return np.add(y, other, order="C")
    if y.size < LEAST_FOR_THREADS:
        return np.add(y, other, out=y)
    torch.from_numpy(y).add_(torch.from_numpy(other))
    return y
