"""Attention and normalisation of float32 tensors. They give None for what they leave to others."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from opcore import Graph, Node, Value
from opcore_numpy.kit import Array
from opcore_torch.inference._arrays import is_finite
from opcore_torch.inference._generated import generator
from opcore_torch.inference._shortcuts import put_shortcut

# More scores than these would leave the cache, so they are made and used a block at a time.
_MOST_SCORES = 1 << 20
# NumPy is quicker up to these sizes, at which its products stay on the calling thread.
_FEW_SCORES, _FEW_FEATURES = 1 << 12, 64
_GREATEST_SCORE = 1e30


def put_attention(
    graph: Graph,
    nodes: Iterable[Node],
    inputs: Sequence[Value],
    scale: float,
    axis: int,
    clears_nans: bool,
) -> None:
    """The inputs are q, k, v and perhaps a mask. `axis` is the softmax's."""
    fast = partial(_attend, scale=scale, axis=axis, clears_nans=clears_nans)
    generated = None
    if (found := generator()) and axis in (-1, 3):
        attention = found.layers.Attention(found.team, scale, clears_nans)
        generated = attention if axis == -1 else partial(_if_four_axes, attention)
    put_shortcut(graph, "FusedAttention", nodes, inputs, fast, generated=generated)


def _if_four_axes(attention: Callable[..., Array | None], q: Array, *others: Array) -> Array | None:
    return attention(q, *others) if q.ndim == 4 else None


def put_norm(
    graph: Graph,
    nodes: Iterable[Node],
    x: Value,
    is_centred: bool,
    epsilon: float,
    scale: Array | None = None,
    bias: Array | None = None,
) -> None:
    """A layer norm over the last axis, or an RMS norm if it is not `is_centred`."""
    found = generator() if scale is not None else None
    generated = found and found.layers.Norm(found.team, is_centred, epsilon, scale, bias)
    fast = _Norm(is_centred, epsilon, scale, bias)
    put_shortcut(graph, "FusedNorm", nodes, [x], fast, generated=generated)


def _attend(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    *,
    scale: float,
    axis: int,
    clears_nans: bool,
) -> Tensor | None:
    """softmax(q @ k * scale + mask) @ v."""
    rank = q.ndim
    if not rank == k.ndim == v.ndim >= 2 or axis not in (-1, rank - 1):
        return None
    if mask is not None and mask.ndim > rank:
        return None
    count = q.shape[:-1].numel() * k.shape[-1]
    if 0 < count <= _FEW_SCORES and max(q.shape[-1], v.shape[-1]) <= _FEW_FEATURES:
        arrays = q.numpy(), k.numpy(), v.numpy(), None if mask is None else mask.numpy()
        return torch.from_numpy(_attend_to_few(*arrays, scale, clears_nans))
    if count > _MOST_SCORES and _suits_blocks(q, k, v, mask, scale):
        # torch's blocked method needs the last axes to be dense.
        q, k, v = (x if x.stride(-1) == 1 else x.contiguous() for x in (q, k.mT, v))
        mask = None if mask is None else mask[(None,) * (rank - mask.ndim)]
        return functional.scaled_dot_product_attention(q, k, v, mask, scale=scale)
    scores = torch.matmul(q, k)
    if mask is not None:
        scores = torch.add(mask, scores, alpha=scale)
    elif scale != 1:
        scores.mul_(scale)
    weights = torch.softmax(scores, -1)
    return torch.matmul(weights.nan_to_num_(0) if clears_nans else weights, v)


def _attend_to_few(
    q: Array, k: Array, v: Array, mask: Array | None, scale: float, clears_nans: bool
) -> Array:
    scores = q @ k
    scores *= scale
    if mask is not None:
        scores = scores + mask
    scores -= np.maximum.reduce(scores, -1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= np.add.reduce(scores, -1, keepdims=True)
    # fmax takes the operand that is not NaN.
    return (np.fmax(scores, 0, out=scores) if clears_nans else scores) @ v


def _suits_blocks(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, scale: float) -> bool:
    """That method has its own answers for NaNs, infinities and rows that are masked throughout."""
    if q.ndim != 4 or not q.shape[:2] == k.shape[:2] == v.shape[:2] or not q.numel():
        return False
    reach = q.abs().amax().item() * k.abs().amax().item() * q.shape[-1] * max(scale, 1)
    if not (reach < _GREATEST_SCORE and is_finite(v)):
        return False
    return mask is None or bool((mask.amax(-1).abs() < _GREATEST_SCORE).all())


class _Norm:
    def __init__(
        self, is_centred: bool, epsilon: float, scale: Array | None, bias: Array | None
    ) -> None:
        self._is_centred, self._epsilon = is_centred, epsilon
        self._scale, self._bias = (
            None if each is None else torch.from_numpy(each.copy()) for each in (scale, bias)
        )

    def __call__(self, x: Tensor) -> Tensor | None:
        if not (x.ndim and x.numel()):
            return None
        if self._is_centred:
            y = torch.layer_norm(x, x.shape[-1:], self._scale, self._bias, self._epsilon)
            # torch finds the variance in another way, which overflows to NaN and not to infinity.
            return y if is_finite(y) else None
        y = x * (x * x).mean(-1, keepdim=True).add_(self._epsilon).rsqrt_()
        y = y if self._scale is None else y.mul_(self._scale)
        return y if self._bias is None else y.add_(self._bias)


def normalize_planes(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float) -> Tensor | None:
    """An instance norm."""
    y = torch.group_norm(x, x.shape[1], scale, bias, epsilon)
    return y if is_finite(y) else None
