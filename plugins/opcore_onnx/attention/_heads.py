"""Between heads that lie side by side in the last axis and heads with an axis of their own."""

import opcore
from opcore_numpy.kit import Array, namespace


def split_heads(what: str, x: Array, heads: int | None) -> Array:
    """[batch, time, heads * size] as [batch, heads, time, size]."""
    if x.ndim != 3:
        raise opcore.OperatorError(f"{what} cannot have {x.ndim} dimensions")
    if heads is None:
        raise opcore.OperatorError(f"with 3 dimensions it needs the number of heads of {what}")
    batch, times, width = x.shape
    if heads < 1 or width % heads:
        raise opcore.OperatorError(f"{what}, of width {width}, cannot be cut into {heads} heads")
    return namespace(x).permute_dims(x.reshape(batch, times, heads, width // heads), (0, 2, 1, 3))


def join_heads(x: Array) -> Array:
    """The reverse of `split_heads`."""
    batch, heads, times, size = x.shape
    return namespace(x).permute_dims(x, (0, 2, 1, 3)).reshape(batch, times, heads * size)


def share(heads: int, among: int) -> int:
    """How many heads of one kind use each head of another."""
    if among < 1 or heads % among:
        raise opcore.OperatorError(f"{heads} heads cannot be shared equally among {among}")
    return heads // among
