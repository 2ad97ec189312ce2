"""The dtypes in which pixels are interpolated."""

import opcore
from opcore_numpy.kit import Array, dtype_kind, namespace
from opcore_onnx._common import narrowed, widened


def blendable(x: Array) -> Array:
    """Pixels in a dtype that can hold their weighted sums."""
    kind, xp = dtype_kind(x.dtype), namespace(x)
    if kind == "O":
        raise opcore.OperatorError("text cannot be interpolated; use the mode nearest")
    return widened(x) if kind in "fc" else xp.astype(x, xp.float64)


def restored(y: Array, like: Array, *, rounds: bool) -> Array:
    """Weighted sums in the pixels' dtype. Integers saturate, and are rounded or else truncated."""
    kind, xp = dtype_kind(like.dtype), namespace(like)
    if kind in "iub":
        # Weights may sum to just under 1, which must not darken a plain area.
        y = xp.round(y) if rounds else xp.trunc(y * (1 + 2.0**-48))
    if kind in "iu":
        limits = xp.iinfo(like.dtype)
        # As a float, the greatest 64-bit integer would round up and out of range.
        y = xp.clip(y, float(limits.min), float(limits.max - (limits.max >> 53)))
    return narrowed(y, like)
