"""Where the windows of a convolution or a pooling lie, from ONNX's attributes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypedDict

import opcore
from opcore_numpy.kit.windows import Axis

# Work is done for each offset in a window, and only padding lets a window outgrow the input.
_MOST_PADDING = 1 << 20


class WindowAttributes(TypedDict, total=False):
    kernel_shape: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    pads: Sequence[int]
    auto_pad: Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""]


class Window(NamedTuple):
    """The attributes. An empty list stands for the default in every dimension."""

    kernel_shape: Sequence[int] = ()
    strides: Sequence[int] = ()
    dilations: Sequence[int] = ()
    pads: Sequence[int] = ()
    auto_pad: str = "NOTSET"
    ceil_mode: bool = False


def spatial_sizes(shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) < 3:
        raise opcore.OperatorError("the input needs a batch, channels and a spatial dimension")
    return shape[2:]


@lru_cache(maxsize=1024)
def place(window: Window, sizes: tuple[int, ...], kernels: tuple[int, ...]) -> tuple[Axis, ...]:
    """The windows over each spatial dimension of an input."""
    axes = []
    for size, kernel, stride, dilation, head, tail in _by_dimension(window, sizes, kernels):
        span = (kernel - 1) * dilation + 1
        if window.auto_pad.startswith("SAME"):
            head, tail = _halves(window, (-(-size // stride) - 1) * stride + span - size)
        if max(head, tail) > _MOST_PADDING:
            raise opcore.OperatorError(f"it pads by at most {_MOST_PADDING}, not {max(head, tail)}")
        steps, left_over = divmod(head + size + tail - span, stride)
        if window.ceil_mode and window.auto_pad in ("NOTSET", ""):
            steps += left_over > 0
            # A last window that would start beyond the input is dropped.
            steps -= steps * stride >= head + size
        if steps < 0:
            raise opcore.OperatorError(
                f"a window of {span} does not fit in a size of {size}, padded by {head + tail}"
            )
        axes.append(Axis(size, steps + 1, kernel, stride, head, tail, dilation))
    return tuple(axes)


@lru_cache(maxsize=1024)
def place_transposed(
    window: Window,
    sizes: tuple[int, ...],
    kernels: tuple[int, ...],
    output_padding: Sequence[int] = (),
    output_shape: Sequence[int] = (),
) -> tuple[Axis, ...]:
    """The windows over the output of a transposed operator: one for each place in its input."""
    axes, rank = [], len(sizes)
    extras = _each("output_padding", output_padding, rank, least=0)
    # Some exporters list the batch and the channels too.
    wanted = output_shape[2:] if len(output_shape) == rank + 2 else output_shape
    for dimension, extra, size in zip(
        _by_dimension(window, sizes, kernels),
        extras,
        _each("output_shape", wanted, rank, least=1),
        strict=True,
    ):
        windows, kernel, stride, dilation, head, tail = dimension
        covered = (windows - 1) * stride + (kernel - 1) * dilation + 1
        if wanted or window.auto_pad.startswith("SAME"):
            size = size if wanted else windows * stride
            head, _ = _halves(window, covered + extra - size)
        elif (size := covered + extra - head - tail) < 1:
            raise opcore.OperatorError(f"the padding leaves an output of size {size}")
        axes.append(Axis(size, windows, kernel, stride, head, covered - head - size, dilation))
    return tuple(axes)


def _halves(window: Window, padding: int) -> tuple[int, int]:
    smaller, odd = divmod(max(padding, 0), 2)
    return (smaller, smaller + odd) if window.auto_pad == "SAME_UPPER" else (smaller + odd, smaller)


def _each(name: str, values: Sequence[int], count: int, least: int) -> Sequence[int]:
    """An attribute's value for each dimension. Its default is the least that it may be."""
    if values and (len(values) != count or min(values) < least):
        raise opcore.OperatorError(
            f"{name} must be {count} numbers of at least {least}, not {list(values)}"
        )
    return values or (least,) * count


def _by_dimension(
    window: Window, sizes: tuple[int, ...], kernels: tuple[int, ...]
) -> list[tuple[int, ...]]:
    if window.kernel_shape and tuple(window.kernel_shape) != kernels:
        raise opcore.OperatorError(
            f"kernel_shape is {list(window.kernel_shape)}, but the filter's is {list(kernels)}"
        )
    if not kernels:
        raise opcore.OperatorError("it needs the attribute kernel_shape")
    rank = len(sizes)
    # Exporters leave stale pads beside auto_pad, which wins.
    pads = _each("pads", window.pads if window.auto_pad in ("NOTSET", "") else (), 2 * rank, 0)
    columns = (
        _each("kernel_shape", kernels, rank, least=1),
        _each("strides", window.strides, rank, least=1),
        _each("dilations", window.dilations, rank, least=1),
    )
    return list(zip(sizes, *columns, pads[:rank], pads[rank:], strict=True))
