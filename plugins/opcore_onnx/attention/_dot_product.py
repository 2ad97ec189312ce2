"""Scaled dot-product attention. Its scores have the shape [batch, heads, queries, keys]."""

from functools import reduce
from math import inf
from operator import or_
from typing import TypeAlias, TypedDict, Unpack

import opcore
from opcore_numpy.kit import Array, namespace, require_shape
from opcore_numpy.kit.formulas import softmax
from opcore_onnx._common import dtype_of, integers, kernel, narrowed, require_floats, widened
from opcore_onnx.attention._heads import join_heads, share, split_heads

_Results: TypeAlias = tuple[Array, Array, Array, Array | None]
# The stages at which `qk_matmul_output_mode` may ask for the scores.
_PRODUCT, _CAPPED, _BIASED, _WEIGHTS = _STAGES = range(4)


class _Options(TypedDict, total=False):
    is_causal: bool
    kv_num_heads: int
    left_window_size: int
    q_num_heads: int
    qk_matmul_output_mode: int
    right_window_size: int
    scale: float
    softcap: float
    softmax_precision: int


def _after(past: Array | None, new: Array) -> Array:
    if past is None:
        return new
    batch, heads, _, size = new.shape
    require_shape("a cache", past, (batch, heads, *past.shape[2:3], size))
    return namespace(new).concat([past, new], axis=2)


def _penalty(is_barred: Array, scores: Array) -> Array:
    xp = namespace(scores)
    return xp.where(is_barred, -inf, xp.zeros((), dtype=scores.dtype, device=scores.device))


def _mask_bias(mask: Array, scores: Array) -> Array:
    """Keys beyond the end of a short mask are barred."""
    xp = namespace(scores)
    bias = _penalty(~mask, scores) if mask.dtype == xp.bool else narrowed(mask, scores)
    if mask.ndim and (missing := scores.shape[-1] - mask.shape[-1]) > 0:
        padding = xp.full((*mask.shape[:-1], missing), -inf, dtype=bias.dtype, device=bias.device)
        bias = xp.concat([bias, padding], axis=-1)
    pairs = zip(reversed(bias.shape), reversed(scores.shape), strict=False)
    if bias.ndim > 4 or any(size not in (1, wanted) for size, wanted in pairs):
        raise opcore.OperatorError(
            f"a mask of shape {list(mask.shape)} does not suit scores of {list(scores.shape)}"
        )
    return bias if bias.ndim else bias[None]


def _position_bias(
    scores: Array, cached: int, lengths: Array | None, options: _Options
) -> Array | None:
    """What bars the keys that are padding, in the future, or outside the window."""
    left, right = options.get("left_window_size", -1), options.get("right_window_size", -1)
    if min(left, right) < -1:
        raise opcore.OperatorError("the size of a window must be -1, for no limit, or more")
    right = 0 if options.get("is_causal") else right
    if lengths is None and left == right == -1:
        return None
    xp, (batch, _, queries, count) = namespace(scores), scores.shape
    keys, first_query, barred = xp.arange(count, device=scores.device), cached, []
    if lengths is not None:
        require_shape("the numbers of keys", lengths, (batch,))
        values = integers("the numbers of keys", lengths)
        if not all(0 <= value <= count for value in values):
            raise opcore.OperatorError(f"each number of keys must be from 0 to {count}")
        ends = xp.asarray(values, device=scores.device).reshape(batch, 1, 1, 1)
        barred.append(keys >= ends)
        first_query = cached or ends - queries
    ahead = keys - (xp.arange(queries, device=scores.device)[:, None] + first_query)
    if left >= 0:
        barred.append(ahead < -left)
    if right >= 0:
        barred.append(ahead > right)
    return _penalty(reduce(or_, barred), scores)


def _weights(scores: Array, precision: int | None) -> Array:
    """It may overwrite the scores."""
    xp = namespace(scores)
    if precision is None:
        return softmax(xp, scores, (-1,), scores)
    rounded = xp.astype(scores, getattr(xp, name := dtype_of(precision).name, name), copy=False)
    require_floats(rounded)
    return narrowed(narrowed(softmax(xp, widened(rounded), (-1,)), rounded), scores)


def _attend(
    q: Array,
    k: Array,
    v: Array,
    mask: Array,
    cached: int,
    lengths: Array,
    stage: int | None,
    options: _Options,
) -> tuple[Array, Array | None]:
    """The result, and the scores at a stage if one is given."""
    xp, (batch, heads, queries, size), (groups, keys) = namespace(q), q.shape, k.shape[1:3]
    require_shape("the keys", k, (batch, groups, keys, size))
    require_shape("the values", v, (batch, groups, keys, v.shape[3]))
    # The heads that share their keys act as one with more queries, so no key is copied.
    grouped = batch, groups, share(heads, groups) * queries
    scaled = q * options.get("scale", max(size, 1) ** -0.5)
    scores = (scaled.reshape(*grouped, size) @ k.mT).reshape(batch, heads, queries, keys)
    shown = xp.asarray(scores, copy=True) if stage == _PRODUCT else None
    if cap := options.get("softcap"):
        scores = xp.tanh(scores / cap) * cap
    shown = xp.asarray(scores, copy=True) if stage == _CAPPED else shown
    bias = _position_bias(scores, cached, lengths, options)
    if mask is not None:
        bias = _mask_bias(mask, scores) if bias is None else bias + _mask_bias(mask, scores)
    if bias is not None:
        scores += bias
    shown = xp.asarray(scores, copy=True) if stage == _BIASED else shown
    weights = _weights(scores, options.get("softmax_precision"))
    y = weights.reshape(*grouped, keys) @ narrowed(v, weights)
    y = y.reshape(batch, heads, queries, v.shape[3])
    if bias is not None:
        # The softmax of a query that may see no key is NaN, and its result is defined as 0.
        is_blind = xp.all(bias == -inf, axis=-1, keepdims=True)
        y = xp.where(is_blind, 0, y)
        weights = xp.where(is_blind, 0, weights) if stage == _WEIGHTS else weights
    return y, weights if stage == _WEIGHTS else shown


@kernel("Attention", 24, outputs=(1, 4), portable=True, host_inputs=(6,), multithreaded=True)
def attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None = None,
    past_k: Array | None = None,
    past_v: Array | None = None,
    lengths: Array | None = None,
    *,
    ctx: opcore.Context,
    **options: Unpack[_Options],
) -> _Results:
    """softmax(q @ k.T * scale + bias) @ v for each head. Also gives the caches and the scores."""
    require_floats(q, k, past_k)
    require_floats(v, past_v)
    if not q.ndim == k.ndim == v.ndim:
        raise opcore.OperatorError("the queries, keys and values must be of one rank")
    if (past_k is None) != (past_v is None):
        raise opcore.OperatorError("it needs the caches of both keys and values, or neither")
    if (stage := options.get("qk_matmul_output_mode", _PRODUCT)) not in _STAGES:
        raise opcore.OperatorError(f"qk_matmul_output_mode must be from 0 to 3, not {stage}")
    if is_joined := q.ndim != 4:
        q = split_heads("the queries", q, options.get("q_num_heads"))
        k = split_heads("the keys", k, options.get("kv_num_heads"))
        v = split_heads("the values", v, options.get("kv_num_heads"))
    k, v = _after(past_k, k), _after(past_v, v)
    cached = 0 if past_k is None else past_k.shape[2]
    wanted = stage if ctx.num_outputs == 4 else None
    y, scores = _attend(widened(q), widened(k), v, mask, cached, lengths, wanted, options)
    y = narrowed(join_heads(y) if is_joined else y, q)
    return y, k, v, None if scores is None else narrowed(scores, q)


@kernel("Attention", 23, outputs=(1, 4), portable=True, multithreaded=True)
def attention_23(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None = None,
    past_k: Array | None = None,
    past_v: Array | None = None,
    *,
    ctx: opcore.Context,
    **options: Unpack[_Options],
) -> _Results:
    """Scaled dot-product attention, in which a mask with one column serves every key."""
    if mask is not None and mask.shape[-1:] == (1,):
        keys = sum(each.shape[-2] for each in (k, past_k) if each is not None)
        mask = namespace(mask).broadcast_to(mask, (*mask.shape[:-1], keys))
    return attention(q, k, v, mask, past_k, past_v, ctx=ctx, **options)
