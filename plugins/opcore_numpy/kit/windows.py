"""Sums and maxima of sliding windows along one dimension.

A box's sum or maximum is taken one dimension after another. A few vectorised passes over shifted
slices do that for any rank, layout and padding, and on the CPU they are several times as fast as
torch's pooling of channels-first images.

Each function takes the array namespace first, which may be the module `torch` itself. It checks
nothing, and gives a new array.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from opcore_numpy.kit import Array

__all__ = ["Axis", "spread", "taps", "window_maxima", "window_sums"]

_Index = tuple[slice, ...]


class Axis(NamedTuple):
    """The windows along one dimension. `head` and `tail` are padding; less than 0, they crop."""

    # The length of the input along it.
    size: int
    # The number of windows, which is the length of the output.
    windows: int
    # The number of elements in a window.
    kernel: int
    # The distance from the start of one window to the start of the next.
    stride: int
    # The padding before the input.
    head: int
    # The padding after the input.
    tail: int
    # The distance between neighbouring elements of a window.
    dilation: int = 1


@lru_cache(maxsize=1024)
def taps(dim: int, axis: Axis) -> tuple[tuple[_Index, _Index], ...]:
    """For each offset in a window: the windows in which it is no padding, and what it reads there.

    Offsets that serve the most windows come first. A lone window reads all its offsets at once.
    """
    before, end = (slice(None),) * dim, axis.kernel * axis.dilation - axis.head
    if axis.windows == 1:
        start = -axis.head % axis.dilation if axis.head > 0 else -axis.head
        return ((before, (*before, slice(start, max(end, 0), axis.dilation))),)
    spans = []
    for shift in range(-axis.head, end, axis.dilation):
        first = max(-(shift // axis.stride), 0)
        stop = min((axis.size - 1 - shift) // axis.stride + 1, axis.windows)
        if first < stop:
            start, last = first * axis.stride + shift, (stop - 1) * axis.stride + shift
            spans.append((slice(first, stop), slice(start, last + 1, axis.stride)))
    spans.sort(key=lambda span: span[0].start - span[0].stop)
    return tuple(((*before, windows), (*before, read)) for windows, read in spans)


def window_sums(xp: Any, x: Array, dim: int, axis: Axis) -> Array:
    """The sum of each window."""
    return _reduce(xp, xp.add, xp.sum, 0, x, dim, axis)


def window_maxima(xp: Any, x: Array, dim: int, axis: Axis, lowest: float = -math.inf) -> Array:
    """The largest value of each window, or `lowest` for one that holds only padding."""
    return _reduce(xp, xp.maximum, xp.amax, lowest, x, dim, axis)


def spread(xp: Any, y: Array, dim: int, axis: Axis) -> Array:
    """Add each window's value to every place in it. This is the gradient of `window_sums`."""
    x = xp.zeros(_resized(y, dim, axis.size), dtype=y.dtype, device=y.device)
    for windows, read in taps(dim, axis):
        part = x[read]
        part += y[windows]
    return x


def _resized(x: Array, dim: int, size: int) -> tuple[int, ...]:
    return (*x.shape[:dim], size, *x.shape[dim + 1 :])


def _reduce(
    xp: Any,
    of_pair: Callable[..., Array],
    of_dimension: Callable[..., Array],
    of_nothing: float,
    x: Array,
    dim: int,
    axis: Axis,
) -> Array:
    parts = [(windows, x[read]) for windows, read in taps(dim, axis)]
    if axis.windows == 1:
        if parts[0][1].shape[dim]:
            return of_dimension(parts[0][1], axis=dim, keepdims=True)
        parts = []
    if len(parts) > 1 and parts[1][1].shape[dim] == axis.windows:
        y = of_pair(parts.pop(0)[1], parts.pop(0)[1])
    else:
        y = xp.empty(_resized(x, dim, axis.windows), dtype=x.dtype, device=x.device)
        serves_all = parts and parts[0][1].shape[dim] == axis.windows
        y[...] = parts.pop(0)[1] if serves_all else of_nothing
    for windows, values in parts:
        part = y[windows]
        of_pair(part, values, out=part)
    return y
