"""Where the windows of a convolution or a pooling lie, from the many spellings of its arguments."""

import warnings
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import opcore
from opcore_numpy.kit.windows import Axis

Order: TypeAlias = Literal["NCHW", "NHWC", "nchw", "nhwc"]
# One number stands for every spatial dimension.
_Sizes: TypeAlias = int | tuple[int, ...]
# The values of `legacy_pad`.
EXPLICIT, VALID, SAME, ROUND_UP = range(4)


class WindowArguments(TypedDict, total=False):
    kernel: int
    kernels: Sequence[int]
    kernel_h: int
    kernel_w: int
    stride: int
    strides: Sequence[int]
    stride_h: int
    stride_w: int
    pad: int
    pads: Sequence[int]
    pad_t: int
    pad_l: int
    pad_b: int
    pad_r: int
    legacy_pad: Literal[0, 1, 2, 3]
    order: Order


class DilatedWindowArguments(WindowArguments, total=False):
    dilation: int
    dilations: Sequence[int]
    dilation_h: int
    dilation_w: int
    global_pooling: bool


class Window(NamedTuple):
    """What the arguments say. Without a kernel, one window covers the whole input."""

    kernel: _Sizes | None
    stride: _Sizes
    dilation: _Sizes
    pad: _Sizes
    legacy_pad: int
    channels_last: bool


def is_channels_last(order: Order) -> bool:
    return order.upper() == "NHWC"


def read_window(arguments: Mapping[str, Any]) -> Window:
    stride = read_sizes(arguments, "stride", least=1) or 1
    dilation = read_sizes(arguments, "dilation", least=1) or 1
    pad = read_sizes(arguments, "pad", least=0, sides="tlbr")
    legacy_pad = arguments.get("legacy_pad", EXPLICIT)
    if legacy_pad in (VALID, SAME) and pad is not None:
        raise opcore.OperatorError(f"legacy_pad={legacy_pad} sets the padding, so give no pads")
    if legacy_pad in (SAME, ROUND_UP) and largest(dilation) > 1:
        raise opcore.OperatorError(f"legacy_pad={legacy_pad} takes no dilation")
    if arguments.get("global_pooling"):
        if largest(stride) > 1 or largest(pad or 0) > 0:
            raise opcore.OperatorError("global_pooling takes no stride and no padding")
        kernel = None
    elif (kernel := read_sizes(arguments, "kernel", least=1)) is None:
        raise opcore.OperatorError("it needs the argument kernel, kernels or kernel_h and kernel_w")
    channels_last = is_channels_last(arguments.get("order", "NCHW"))
    return Window(kernel, stride, dilation, pad or 0, legacy_pad, channels_last)


def read_sizes(
    arguments: Mapping[str, Any], name: str, least: int, sides: str = "hw"
) -> _Sizes | None:
    """`name` wins over a full set such as `name_h` and `name_w`, which wins over `names`."""
    names = [f"{name}_{side}" for side in sides]
    by_side = tuple(arguments[each] for each in names if each in arguments)
    if 0 < len(by_side) < len(names):
        # Saved nets have been trained with it ignored, so it cannot be honoured or refused.
        message = f"{', '.join(names)} are ignored unless all of them are given"
        warnings.warn(message, opcore.OpcoreWarning, stacklevel=1)
        by_side = ()
    sizes: _Sizes | None = arguments.get(name, by_side or arguments.get(f"{name}s") or None)
    if sizes is not None and min(sizes if isinstance(sizes, tuple) else [sizes]) < least:
        raise opcore.OperatorError(f"{name} must be at least {least}, not {sizes}")
    return sizes


def largest(sizes: _Sizes) -> int:
    return max(sizes) if isinstance(sizes, tuple) else sizes


def expand(name: str, sizes: _Sizes, count: int) -> tuple[int, ...]:
    if isinstance(sizes, int):
        return (sizes,) * count
    if len(sizes) != count:
        raise opcore.OperatorError(f"this input needs {count} {name}s, not {list(sizes)}")
    return sizes


@lru_cache(maxsize=1024)
def place(window: Window, shape: tuple[int, ...]) -> tuple[Axis, ...]:
    """The windows over each spatial dimension of an input of this shape."""
    axes = []
    for size, kernel, stride, dilation, head, tail in _by_dimension(window, shape):
        span = (kernel - 1) * dilation + 1
        if window.legacy_pad == SAME:
            missing = (-(-size // stride) - 1) * stride + span - size
            head = int(missing / 2)
            tail = missing - head
        elif window.legacy_pad == ROUND_UP:
            steps = -(-(size + 2 * head - span) // stride)
            # A last window that would start in the padding is dropped.
            steps -= head > 0 and steps * stride >= size + head
            tail = steps * stride + span - size - head if steps >= 0 else head
        if not 0 < span <= head + size + tail:
            raise opcore.OperatorError(
                f"a window of {span} does not fit in a size of {size}, padded by {head + tail}"
            )
        windows = (head + size + tail - span) // stride + 1
        axes.append(Axis(size, windows, kernel, stride, head, tail, dilation))
    return tuple(axes)


@lru_cache(maxsize=1024)
def place_transposed(window: Window, adj: _Sizes, shape: tuple[int, ...]) -> tuple[Axis, ...]:
    """The windows over the output of a transposed convolution: one for each place in its input."""
    axes = []
    dimensions = _by_dimension(window, shape)
    extras = expand("adj", adj, len(dimensions))
    for (windows, kernel, stride, _, head, tail), extra in zip(dimensions, extras, strict=True):
        if extra > stride:
            raise opcore.OperatorError(f"adj {extra} is larger than the stride {stride}")
        size = (windows - 1) * stride + kernel + extra - head - tail
        if size < 1:
            raise opcore.OperatorError(f"the padding leaves an output of size {size}")
        axes.append(Axis(size, windows, kernel, stride, head, tail - extra))
    return tuple(axes)


def _by_dimension(window: Window, shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    sizes = shape[1:-1] if window.channels_last else shape[2:]
    rank = len(sizes)
    if not rank:
        raise opcore.OperatorError("the input needs a batch, channels and a spatial dimension")
    kernel = expand("kernel", window.kernel or sizes, rank)
    stride = expand("stride", window.stride, rank)
    dilation = expand("dilation", window.dilation, rank)
    pad = expand("pad", window.pad, 2 * rank)
    return list(zip(sizes, kernel, stride, dilation, pad[:rank], pad[rank:], strict=True))
