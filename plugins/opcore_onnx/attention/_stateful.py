"""Layers that carry a state of fixed size from one call to the next, in place of a cache."""

from typing import Literal

import opcore
from opcore_numpy.kit import Array, namespace, require_shape
from opcore_numpy.kit.formulas import sigmoid
from opcore_onnx._common import kernel, narrowed, require_floats, widened
from opcore_onnx.attention._heads import join_heads, share, split_heads


def _per_head(what: str, x: Array, v: Array, *shapes: tuple[int, int]) -> Array:
    """A gate as [batch, time, heads, size, 1], for the first (heads, size) that fits its width."""
    batch, _, times, _ = v.shape
    heads, size = next((each for each in shapes if x.shape[2:] == (each[0] * each[1],)), shapes[0])
    require_shape(what, x, (batch, times, heads * size))
    return widened(x).reshape(batch, times, heads, size, 1)


@kernel("LinearAttention", 27, outputs=(1, 3), portable=True)
def linear_attention(
    query: Array,
    key: Array,
    value: Array,
    past: Array | None = None,
    decay: Array | None = None,
    beta: Array | None = None,
    *,
    q_num_heads: int,
    kv_num_heads: int,
    v_num_heads: int = 0,
    update_rule: Literal["linear", "gated", "delta", "gated_delta"] = "gated_delta",
    scale: float = 0.0,
    chunk_size: int = 64,
    ctx: opcore.Context,
) -> tuple[Array, Array, Array | None]:
    """Attention through one matrix for each head, which every token updates and then reads."""
    require_floats(query, key, value, decay, beta)
    for name, given, rule in ("decay", decay, "gated"), ("beta", beta, "delta"):
        if (given is not None) != (rule in update_rule):
            verb = "needs" if given is None else "takes no"
            raise opcore.OperatorError(f"the rule {update_rule!r} {verb} {name}")
    xp, heads = namespace(query), v_num_heads or kv_num_heads
    q = split_heads("the queries", widened(query), q_num_heads)
    k = split_heads("the keys", widened(key), kv_num_heads)
    v = split_heads("the values", widened(value), heads)
    (batch, _, times, depth), width = q.shape, v.shape[3]
    require_shape("the keys", key, (batch, times, kv_num_heads * depth))
    require_shape("the values", value, (batch, times, heads * width))
    if v_num_heads:
        if q_num_heads != kv_num_heads:
            raise opcore.OperatorError("with v_num_heads, the queries and keys need equal heads")
        used = xp.arange(heads, device=q.device) // share(heads, kv_num_heads)
        q, k = q[:, used], k[:, used]
    readers = share(q.shape[1], heads)
    q = q.reshape(batch, heads, readers, times, depth) * (scale or max(depth, 1) ** -0.5)
    state = xp.zeros((batch, heads, depth, width), dtype=q.dtype, device=q.device)
    if past is not None:
        require_floats(past)
        require_shape("the past state", past, state.shape)
        state[...] = narrowed(past, state)
    if decay is not None:
        decay = xp.exp(_per_head("the decay", decay, v, (heads, 1), (heads, depth)))
    if beta is not None:
        beta = _per_head("beta", beta, v, (heads, 1), (1, 1))
    y = xp.empty((batch, heads, readers, times, width), dtype=q.dtype, device=q.device)
    states, like = None, query if past is None else past
    if ctx.num_outputs == 3:
        states = xp.empty((batch, times, heads, depth, width), dtype=like.dtype, device=q.device)
    for time in range(times):
        address, update = k[:, :, time, None], v[:, :, time, None]
        if decay is not None:
            state *= decay[:, time]
        if beta is not None:
            update = beta[:, time] * (update - address @ state)
        state += address.mT * update
        y[:, :, :, time] = q[:, :, :, time] @ state
        if states is not None:
            states[:, time] = narrowed(state, like)
    y = join_heads(y.reshape(batch, heads * readers, times, width))
    return narrowed(y, query), narrowed(state, like), states


@kernel("CausalConvWithState", 27, outputs=(1, 2), portable=True)
def causal_conv_with_state(
    x: Array,
    weights: Array,
    bias: Array | None = None,
    past: Array | None = None,
    *,
    activation: Literal["none", "silu", "swish"] = "none",
    dilation: int = 1,
) -> tuple[Array, Array]:
    """Convolve each channel with its own past. Also gives the samples that the next call needs."""
    require_floats(x, weights, bias, past)
    if x.ndim != 3 or weights.ndim != 3:
        raise opcore.OperatorError("the input and the weights must have 3 dimensions")
    xp, (batch, channels, length), taps = namespace(x), x.shape, weights.shape[2]
    require_shape("the weights", weights, (channels, 1, taps))
    if min(taps, dilation) < 1:
        raise opcore.OperatorError("the kernel's size and the dilation must be positive")
    history = batch, channels, (taps - 1) * dilation
    past = xp.zeros(history, dtype=x.dtype, device=x.device) if past is None else past
    require_shape("the past state", past, history)
    samples = xp.concat([past, x], axis=2)
    wide, weights = widened(samples), widened(weights)
    y = wide[..., :length] * weights[..., 0]
    for tap in range(1, taps):
        y += wide[..., tap * dilation : tap * dilation + length] * weights[..., tap]
    if bias is not None:
        require_shape("the bias", bias, (channels,))
        y += widened(bias)[:, None]
    if activation != "none":
        y *= sigmoid(xp, y)
    return narrowed(y, x), samples[..., length:]
