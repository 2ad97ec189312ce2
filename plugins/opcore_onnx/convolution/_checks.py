"""The checks of the shapes of a convolution's operands."""

import opcore
from opcore_numpy.kit import Array, require_shape
from opcore_numpy.kit.windows import Axis
from opcore_onnx._windows import Window, WindowAttributes, place


def require_ranks(x: Array, w: Array) -> None:
    if not 3 <= x.ndim == w.ndim <= 5:
        raise opcore.OperatorError("the input and the filter must both have 3, 4 or 5 axes")


def require_groups(what: str, count: int, group: int) -> None:
    if group < 1 or count % group:
        raise opcore.OperatorError(f"{count} {what} do not make {group} equal groups")


def checked_axes(
    x: Array, w: Array, b: Array | None, group: int, window: WindowAttributes
) -> tuple[Axis, ...]:
    """The windows of a convolution whose operands fit each other."""
    require_ranks(x, w)
    require_groups("filters", w.shape[0], group)
    if x.shape[1] != (channels := w.shape[1] * group):
        raise opcore.OperatorError(f"the filter takes {channels} channels, not {x.shape[1]}")
    if b is not None:
        require_shape("the bias", b, w.shape[:1])
    return place(Window(**window), tuple(x.shape[2:]), tuple(w.shape[2:]))
