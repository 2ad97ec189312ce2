"""Constant matrices in oneDNN's layouts, and products with them.

Each class holds weights of shape [columns, depth], and multiplies a contiguous float32 tensor whose
last axis is the depth. Its result is contiguous, and has a row for each of the input's.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from opcore_numpy.kit import Array

Product: TypeAlias = Callable[[Tensor, int], Tensor]
_ONEDNN: Any = torch.ops.mkldnn
_QUANTIZED: Any = torch.ops.onednn
# The number of rows that weights are packed for.
_USUAL_ROWS = 128
_CACHED_RESULTS = 1 << 17
_POINTWISE = [0, 0], [1, 1], [1, 1], 1
_NOTHING_AFTER: tuple[Any, ...] = "none", [], ""


def _copied(array: Array, dtype: torch.dtype = torch.float32) -> Tensor:
    source = array if array.flags.writeable else array.copy()
    return torch.from_numpy(source).to(dtype, copy=True, memory_format=torch.contiguous_format)


def has_bfloat16() -> bool:
    """Whether the processor has instructions for it. Emulating it is slower than float32."""
    is_emulated = torch.cpu._is_avx2_supported() and not torch.cpu._is_avx512_bf16_supported()
    return bool(_ONEDNN._is_mkldnn_bf16_supported()) and not is_emulated


def float_product(weights: Array, bias: Array, dtype: torch.dtype) -> Product:
    is_narrow = torch.backends.cpu.get_cpu_capability() == "AVX2" and dtype == torch.float32
    return _AsConvolution(weights, bias) if is_narrow else _InnerProduct(weights, bias, dtype)


class _InnerProduct:
    def __init__(self, weights: Array, bias: Array, dtype: torch.dtype) -> None:
        self._weights = _ONEDNN._reorder_linear_weight(_copied(weights, dtype), _USUAL_ROWS)
        self._bias, self._dtype = _copied(bias, dtype), dtype

    def __call__(self, x: Tensor, rows: int) -> Tensor:
        x = x.view(rows, -1).to(self._dtype)
        y: Tensor = _ONEDNN._linear_pointwise.default(x, self._weights, self._bias, *_NOTHING_AFTER)
        return y.float()


class _AsConvolution:
    """With AVX2, oneDNN's 1x1 convolution is about a sixth faster than its inner product.

    But the layout that it wants depends on the shape of the image, and adapting the weights takes
    far longer than the product. So the rows are arranged as an image that wants the one they have.
    """

    def __init__(self, weights: Array, bias: Array) -> None:
        self._columns, self._depth = weights.shape
        self._weights = _packed(_copied(weights), 1, _USUAL_ROWS)
        self._bias = _copied(bias)
        self._convolve = _ONEDNN._convolution_pointwise.default.op

    def __call__(self, x: Tensor, rows: int) -> Tensor:
        columns, depth = self._columns, self._depth
        if not (arranged := _arrangement(columns, depth, rows, torch.get_num_threads())):
            padded = functional.pad(x.view(rows, depth), (0, 0, 0, -rows % _USUAL_ROWS))
            return torch.cat([self(part, _USUAL_ROWS) for part in padded.split(_USUAL_ROWS)])[:rows]
        batch, width = arranged
        if batch * width > rows:
            x = functional.pad(x.view(rows, depth), (0, 0, 0, batch * width - rows))
        image = x.as_strided((batch, depth, 1, width), (width * depth, 1, width * depth, depth))
        y: Tensor = self._convolve(image, self._weights, self._bias, *_POINTWISE, *_NOTHING_AFTER)
        return y.as_strided((rows, columns), (columns, 1))


def _packed(weights: Tensor, batch: int, width: int) -> Any:
    image = [batch, weights.shape[1], 1, width]
    return _ONEDNN._reorder_convolution_weight(weights[:, :, None, None], *_POINTWISE, image)


@lru_cache(maxsize=4096)
def _layout(columns: int, depth: int, batch: int, width: int, threads: int) -> bytes:
    packed = _packed(torch.empty(columns, depth, dtype=torch.float32), batch, width)
    return bytes(_ONEDNN._get_mkldnn_serialized_md(packed).numpy())


@lru_cache(maxsize=4096)
def _arrangement(columns: int, depth: int, rows: int, threads: int) -> tuple[int, int] | None:
    """A batch size and a width that hold the rows, and for which the usual layout is wanted."""
    usual = _layout(columns, depth, 1, _USUAL_ROWS, threads)
    fitting = (each for each in _images(rows) if _layout(columns, depth, *each, threads) == usual)
    return next(fitting, None)


def _images(rows: int) -> Iterator[tuple[int, int]]:
    yield 1, rows
    if rows > _USUAL_ROWS:
        counts = {2, -(-rows // (2 * _USUAL_ROWS)), -(-rows // _USUAL_ROWS)} - {1}
        yield from ((batch, -(-rows // batch)) for batch in sorted(counts))
    yield from ((1, rows + extra) for extra in range(1, 7 if rows > 32 else 32))


def product_with_table(x: Tensor, table: Tensor) -> Tensor | None:
    """x @ table.T with no copy of the table, whose rows are the pixels and x the filters."""
    columns, depth = table.shape
    if x.shape[-1:] != (depth,) or not x.numel():
        return None
    filters = x.reshape(-1, depth, 1, 1)
    y = x.new_empty(len(filters), columns)
    # Each part of the result is transposed while it is still in the cache.
    step = max(_CACHED_RESULTS // len(filters), _USUAL_ROWS)
    for pixels, part in zip(table.split(step), y.split(step, 1), strict=True):
        image = pixels[None, None].permute(0, 3, 1, 2)
        part.copy_(torch.mkldnn_convolution(image, filters, None, *_POINTWISE)[0, :, 0])
    return y.view(*x.shape[:-1], columns)


def quantized(x: Tensor) -> tuple[Tensor, float, int]:
    """Codes from 0 to 255 over a range that holds x and 0, as floats; their scale and zero point.

    The scale is NaN if that range is not finite.
    """
    least, greatest = (np.float32(each.item()) for each in torch.aminmax(x))
    low, high = np.minimum(least, 0), np.maximum(greatest, 0)
    scale = np.float32(1) if low == high else (high - low) / np.float32(255)
    if not 0 < scale < math.inf:
        return torch.zeros_like(x), 0.0 if scale == 0 else math.nan, 0
    zero = int(min(np.rint(-low / scale), 255))
    return (x / float(scale)).round_().add_(zero).clamp_(0, 255), float(scale), zero


class IntegerProduct:
    """Of bytes, in 32-bit integers. It gives the sums as floats, for the caller to scale."""

    def __init__(self, weights: Array) -> None:
        self._weights = _QUANTIZED.qlinear_prepack(_copied(weights, torch.int8), None)
        self._ones = torch.ones(1, dtype=torch.float32)
        self._zeros = torch.zeros(1, dtype=torch.int64)

    def __call__(self, codes: Tensor, rows: int) -> Tensor:
        inputs = codes.view(rows, -1).to(torch.uint8), 1.0, 0
        weights = self._weights, self._ones, self._zeros, None
        result = 1.0, 0, torch.float32, *_NOTHING_AFTER
        y: Tensor = _QUANTIZED.qlinear_pointwise.default(*inputs, *weights, *result)
        return y


def suits_integers(weights: Array) -> bool:
    """Without VNNI, x86 adds pairs of products in 16 bits, which only 7-bit weights cannot fill."""
    reach = max(-int(weights.min()) - 1, int(weights.max()))
    return reach < 128 and _is_exact(64 if max(reach, -int(weights.min())) <= 64 else 127)


@cache
def _is_exact(weight: int) -> bool:
    try:
        y = IntegerProduct(np.full((64, 64), weight, np.int8))(torch.full((4, 64), 255.0), 4)
    except (RuntimeError, AttributeError):
        return False
    return bool((y == 64 * 255 * weight).all())
