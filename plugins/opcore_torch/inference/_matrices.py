"""Constant matrices in oneDNN's layouts, and products with them.

Each class holds weights of shape [columns, depth], and multiplies a contiguous float32 array of
shape [rows, depth]. They reshape with NumPy: a product empties the caches, after which each call of
torch takes several microseconds.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from opcore_numpy.kit import Array

Product: TypeAlias = Callable[[Array], Array]
_ONEDNN: Any = torch.ops.mkldnn
_QUANTIZED: Any = torch.ops.onednn
# The number of rows that weights are packed for.
_USUAL_ROWS = 128
_CACHED_RESULTS = 1 << 19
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

    def __call__(self, x: Array) -> Array:
        operands = torch.from_numpy(x).to(self._dtype), self._weights, self._bias
        return _ONEDNN._linear_pointwise.default.op(*operands, *_NOTHING_AFTER).float().numpy()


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

    def __call__(self, x: Array) -> Array:
        rows, columns, depth = len(x), self._columns, self._depth
        if not (arranged := _arrangement(columns, depth, rows, torch.get_num_threads())):
            parts = _padded(x, rows + -rows % _USUAL_ROWS).reshape(-1, _USUAL_ROWS, depth)
            return np.concatenate([self(part) for part in parts])[:rows]
        batch, width = arranged
        if batch * width > rows:
            x = _padded(x, batch * width)
        image = torch.from_numpy(x.reshape(batch, 1, width, depth).transpose(0, 3, 1, 2))
        y = self._convolve(image, self._weights, self._bias, *_POINTWISE, *_NOTHING_AFTER)
        return y.numpy().transpose(0, 2, 3, 1).reshape(-1, columns)[:rows]


def _padded(x: Array, rows: int) -> Array:
    return np.concatenate([x, np.zeros((rows - len(x), x.shape[1]), x.dtype)])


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
    for pixels, part in zip(torch.split(table, step), torch.split(y, step, 1), strict=True):
        image = pixels[None, None].permute(0, 3, 1, 2)
        part.copy_(torch.mkldnn_convolution(image, filters, None, *_POINTWISE)[0, :, 0])
    return y.view(*x.shape[:-1], columns)


def scale_and_zero(x: Array) -> tuple[float, int]:
    """Of codes from 0 to 255 over a range that holds x and 0. An infinite one has the scale NaN."""
    low, high = x.min(initial=0), x.max(initial=0)
    scale = np.float32(1) if low == high else (high - low) / np.float32(255)
    if not 0 < scale < math.inf:
        return 0.0 if scale == 0 else math.nan, 0
    return float(scale), int(min(np.rint(-low / scale), 255))


def quantized(x: Array) -> tuple[Array, float, int]:
    """The codes as floats, their scale and their zero point."""
    scale, zero = scale_and_zero(x)
    if not scale > 0:
        return np.zeros_like(x), scale, zero
    codes = x / scale
    np.rint(codes, out=codes)
    codes += zero
    return codes.clip(0, 255, out=codes), scale, zero


class IntegerProduct:
    """Of bytes, summed in 32-bit integers, and then scaled and shifted by column."""

    def __init__(self, weights: Array, scales: Array, bias: Array) -> None:
        packed = _QUANTIZED.qlinear_prepack(_copied(weights, torch.int8), None)
        zeros = torch.zeros(len(weights), dtype=torch.int64)
        self._operands = packed, _copied(scales), zeros, _copied(bias), 1.0, 0, torch.float32

    def __call__(self, codes: Array, scale: float, zero: int) -> Array:
        x = torch.from_numpy(codes.astype(np.uint8))
        multiply = _QUANTIZED.qlinear_pointwise.default.op
        return multiply(x, scale, zero, *self._operands, *_NOTHING_AFTER).numpy()


def suits_integers(weights: Array) -> bool:
    """Without VNNI, x86 adds pairs of products in 16 bits, which only 7-bit weights cannot fill."""
    low, high = int(weights.min()), int(weights.max())
    return low >= -128 and high < 128 and _is_exact(64 if max(-low, high) <= 64 else 127)


def has_vnni() -> bool:
    return _is_exact(127)


@cache
def _is_exact(weight: int) -> bool:
    try:
        product = IntegerProduct(np.full((64, 64), weight, np.int8), np.ones(64), np.zeros(64))
        y = product(np.full((4, 64), 255), 1.0, 0)
    except (RuntimeError, AttributeError):
        return False
    return bool((y == 64 * 255 * weight).all())
