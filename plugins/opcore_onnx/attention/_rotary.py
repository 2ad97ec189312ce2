"""Rotary embeddings of positions."""

from math import prod

import opcore
from opcore_numpy.kit import INDICES, Array, namespace, require_dtype, require_shape
from opcore_onnx._common import kernel, narrowed, require_floats, widened
from opcore_onnx.attention._heads import split_heads


def _require_rows(positions: Array, table: Array) -> None:
    require_dtype(INDICES, positions)
    if table.ndim != 2:
        raise opcore.OperatorError("with positions, the cosines and sines must be matrices")
    xp = namespace(positions)
    if (
        prod(positions.shape)
        and not 0 <= int(xp.min(positions)) <= int(xp.max(positions)) < table.shape[0]
    ):
        raise opcore.OperatorError(f"each position must be from 0 to {table.shape[0] - 1}")


@kernel("RotaryEmbedding", 23, portable=True)
def rotary_embedding(
    x: Array,
    cos: Array,
    sin: Array,
    positions: Array | None = None,
    *,
    interleaved: bool = False,
    num_heads: int | None = None,
    rotary_embedding_dim: int = 0,
) -> Array:
    """Turn pairs of each head's features through angles that depend on the token's position."""
    require_floats(x, cos, sin)
    require_shape("the sines", sin, cos.shape)
    if positions is not None:
        _require_rows(positions, cos)
        cos, sin = cos[positions], sin[positions]
    xp, wide = namespace(x), widened(x)
    y = xp.empty(x.shape, dtype=wide.dtype, device=x.device)
    source, target = (
        z if x.ndim == 4 else split_heads("the input", z, num_heads) for z in (wide, y)
    )
    batch, _, times, size = source.shape
    turned = rotary_embedding_dim or size
    if turned % 2 or not 0 <= turned <= size:
        raise opcore.OperatorError(f"it cannot turn {turned} of a head's {size} features in pairs")
    half = turned // 2
    # One row of angles may serve the whole batch.
    require_shape("the tokens' cosines", cos, (1 if cos.shape[:1] == (1,) else batch, times, half))
    cos, sin = widened(cos)[:, None], widened(sin)[:, None]
    if interleaved:
        firsts, seconds = slice(0, turned, 2), slice(1, turned, 2)
    else:
        firsts, seconds = slice(half), slice(half, turned)
    target[..., firsts] = source[..., firsts] * cos - source[..., seconds] * sin
    target[..., seconds] = source[..., firsts] * sin + source[..., seconds] * cos
    target[..., turned:] = source[..., turned:]
    return narrowed(y, x)
