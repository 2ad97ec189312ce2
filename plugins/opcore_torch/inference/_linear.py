"""FusedLinear: a product with constant weights, and the steps that follow it."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

import opcore
from opcore_numpy.kit import Array, dtype_name
from opcore_torch._process import match_thread_count
from opcore_torch.inference import _matrices
from opcore_torch.inference._arrays import as_floats, kernel

# A larger matrix is packed in parts, since packing holds two more copies of one for a while.
_MOST_WEIGHTS = 1 << 22
# Parts are a multiple of this wide, as each of oneDNN's blocks is a divisor of it.
_COLUMNS_OF_BLOCKS = 192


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


class PackedLayer:
    """A layer with weights of its own, ready to run. Nothing changes it, so threads share it."""

    def __init__(self, layer: Layer, dtype: torch.dtype) -> None:
        first, *others = layer.matrices
        weights = np.concatenate(layer.matrices) if others else first
        self.columns, self.depth = weights.shape
        self.least_axes, self.steps = layer.least_axes, layer.steps
        self._scales, bias = None, layer.bias
        if layer.scales is not None:
            self._scales, self._bias = torch.from_numpy(layer.scales), torch.from_numpy(bias)
            bias = np.zeros_like(bias)
        self._totals = None
        self._parts: list[_matrices.Product] = []
        if layer.scales is not None and _matrices.suits_integers(weights):
            self._totals = torch.from_numpy(weights.sum(1, np.int32).astype(np.float32))
            self._parts.append(_matrices.IntegerProduct(weights))
            return
        count = -(-weights.size // _MOST_WEIGHTS)
        width = -(-self.columns // (count * _COLUMNS_OF_BLOCKS)) * _COLUMNS_OF_BLOCKS
        for start in range(0, self.columns, width):
            part = slice(start, start + width)
            self._parts.append(_matrices.float_product(weights[part], bias[part], dtype))

    def __call__(self, x: Tensor, rows: int) -> Tensor:
        if self._scales is None:
            return self._product(x, rows)
        codes, scale, zero = _matrices.quantized(x)
        if self._totals is None:
            sums = self._product(codes.sub_(zero), rows)
        else:
            sums = self._product(codes, rows).sub_(self._totals, alpha=zero)
        return torch.addcmul(self._bias, sums, self._scales * scale, out=sums)

    def _product(self, x: Tensor, rows: int) -> Tensor:
        if len(self._parts) == 1:
            return self._parts[0](x, rows)
        return torch.cat([part(x, rows) for part in self._parts], 1)


@kernel("FusedLinear")
def fused_linear(
    x: Any,
    layer: PackedLayer,
    other: Any = None,
    *,
    precision: Literal["float32", "bfloat16"] = "float32",
) -> Array:
    """Made by `opcore.load`: a product, with the bias, activation, scaling and Add that followed."""
    if not isinstance(layer, PackedLayer):
        raise opcore.OperatorError("only opcore.load can make its weights; use FC or MatMul")
    match_thread_count()
    x = _floats(x)
    if (shape := x.shape)[-1:] != (layer.depth,):
        raise opcore.OperatorError(f"the last axis must have size {layer.depth}: {list(shape)}")
    sizes = *[1] * (layer.least_axes - len(shape)), *shape[:-1], layer.columns
    rows = x.numel() // layer.depth
    y = layer(x.contiguous(), rows).view(sizes) if rows else x.new_empty(sizes)
    for step in layer.steps:
        y = step(y)
    if other is not None:
        other = _floats(other)
        y = y.add_(other) if other.shape == sizes else (y + other).contiguous()
    return y.numpy()


def _floats(x: Any) -> Tensor:
    if (tensor := as_floats(x)) is None:
        raise opcore.OperatorError(f"it cannot mix {dtype_name(x)} and float32")
    return tensor
