"""Where the windows of a quantized convolution or pooling lie. The channels always come last."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import opcore
from opcore_numpy.int8._tensor import Target
from opcore_numpy.kit.windows import Axis

_SAME, _ROUND_UP = 2, 3


class Windows(Target, total=False):
    kernel: int
    kernel_h: int
    kernel_w: int
    kernels: Sequence[int]
    stride: int
    stride_h: int
    stride_w: int
    strides: Sequence[int]
    dilation: int
    dilation_h: int
    dilation_w: int
    dilations: Sequence[int]
    pad: int
    pad_t: int
    pad_l: int
    pad_b: int
    pad_r: int
    pads: Sequence[int]
    legacy_pad: Literal[0, 1, 2, 3]
    global_pooling: bool
    order: str


def sizes(given: Mapping[str, Any], name: str, least: int, sides: str = "hw") -> Sequence[int]:
    """One number for each side, from whichever spelling is given, or else `least`."""
    by_side = [given[key] for side in sides if (key := f"{name}_{side}") in given]
    found = [given[name]] * len(sides) if name in given else by_side or given.get(f"{name}s")
    if found and (len(found) != len(sides) or min(found) < least):
        raise opcore.OperatorError(
            f"{name} needs {len(sides)} numbers of at least {least}, not {list(found)}"
        )
    return found or [least] * len(sides)


def as_given(given: Mapping[str, Any], extent: Sequence[int]) -> list[Axis]:
    """The arguments by dimension, before the windows are counted."""
    if given.get("order", "NCHW").upper() != "NHWC":
        raise opcore.OperatorError('it takes channels last only, and needs order="NHWC"')
    if not any(key.startswith("kernel") for key in given) and not given.get("global_pooling"):
        raise opcore.OperatorError("it needs the argument kernel, kernels or kernel_h and kernel_w")
    kernels = extent if given.get("global_pooling") else sizes(given, "kernel", 1)
    strides, dilations = sizes(given, "stride", 1), sizes(given, "dilation", 1)
    pads = sizes(given, "pad", 0, "tlbr")
    return [
        Axis(extent[i], 0, kernels[i], strides[i], pads[i], pads[i + 2], dilations[i])
        for i in range(2)
    ]


def span(axis: Axis) -> int:
    return (axis.kernel - 1) * axis.dilation + 1


def placed(given: Mapping[str, Any], extent: Sequence[int]) -> list[Axis]:
    """The windows down and across an image of this height and width."""
    axes = []
    for axis in as_given(given, extent):
        head, tail, room = axis.head, axis.tail, axis.size - span(axis)
        if given.get("legacy_pad") == _SAME:
            padding = (axis.size - 1) // axis.stride * axis.stride - room
            head = int(padding / 2)
            tail = padding - head
        elif given.get("legacy_pad") == _ROUND_UP:
            tail = head + -(room + 2 * head) % axis.stride
            # The last window may not start in the padding.
            if head and tail >= span(axis):
                tail -= axis.stride
        if head + room + tail < 0 or not axis.kernel:
            raise opcore.OperatorError(f"a window of {span(axis)} does not fit in {list(extent)}")
        count = (head + room + tail) // axis.stride + 1
        axes.append(axis._replace(windows=count, head=head, tail=tail))
    return axes
