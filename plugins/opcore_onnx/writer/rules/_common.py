"""What the families of rules share."""

from collections.abc import Callable
from typing import Any, TypeAlias

from opcore_onnx.writer._builder import Builder, Value

Rules: TypeAlias = dict[str, Callable[..., Any]]


def is_channels_last(order: str) -> bool:
    return order.upper() == "NHWC"


def channels_first(g: Builder, x: Value, order: str) -> Value:
    """ONNX has no other layout."""
    return g.transpose(x, [0, x.ndim - 1, *range(1, x.ndim - 1)]) if is_channels_last(order) else x


def in_order(g: Builder, y: Value, order: str) -> Value:
    """A result with its channels first, in the operator's own layout."""
    return g.transpose(y, [0, *range(2, g.results[0].ndim), 1]) if is_channels_last(order) else y


def by_channel(g: Builder, vector: Value, x: Value, order: str) -> Value:
    """One number for each channel, shaped to broadcast over `x`."""
    return g.with_trailing_axes(vector, 0 if is_channels_last(order) else x.ndim - 2)


def as_matrix(g: Builder, x: Value, axis: int) -> Value:
    return x if x.ndim == 2 and axis in (1, -1) else g.add("Flatten", x, axis=axis)


def shaped_like(g: Builder, y: Value, x: Value) -> Value:
    return g.add("Reshape", y, g.add("Shape", x), allowzero=1)
