"""Convolutions of images with their channels last, with a sum and a clamp after them.

A dense one is a product, whose rows are the windows. They are gathered a band at a time.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from opcore_jit.layers._jobs import LEAST_TO_SHARE, Floats, JobCode, Team, bits_of, part
from opcore_jit.layers._product import Matrix, Tiling, write_product
from opcore_jit.native.compiling import compiled
from opcore_jit.native.ir import FLOATS, LANES, POINTER, Code, Register
from opcore_jit.native.maths import multiply_add
from opcore_numpy.kit.windows import Axis

_TASKS_PER_THREAD = 4


class _Axis(NamedTuple):
    """`Axis`, in generated code."""

    size: Register
    windows: Register
    kernel: Register
    stride: Register
    head: Register
    tail: Register
    dilation: Register

    def start(self, window: Register) -> Register:
        return window * self.stride - self.head

    def taps(self, start: Register) -> tuple[Register, Register]:
        """The first and the end of those that are no padding."""

        def reaching(place: Register) -> Register:
            return ((place - start).at_least(0) + self.dilation - 1) // self.dilation

        return reaching(start.like(0)), reaching(self.size).at_most(self.kernel)


def _axes(words: Sequence[Register]) -> tuple[_Axis, _Axis]:
    count = len(_Axis._fields)
    return _Axis(*words[:count]), _Axis(*words[count:])


class Convolution:
    """With weights of shape [filters, channels, height, width]. Threads may share one.

    A call fills `y` from contiguous images, and checks nothing.
    """

    def __init__(self, team: Team, weights: Floats, bias: Floats) -> None:
        self._matrix = Matrix(weights.transpose(0, 2, 3, 1).reshape(len(weights), -1), bias)
        self._team, self._function = team, _dense(self._matrix.tiling)

    def __call__(
        self,
        x: Floats,
        axes: Sequence[Axis],
        y: Floats,
        other: Floats | None,
        limits: Sequence[float],
    ) -> None:
        matrix, (down, across) = self._matrix, axes
        threads, first = matrix.divide(y.size // matrix.columns, self._team)
        # The pixels of these are already the rows.
        is_pointwise = down[2:6] == across[2:6] == (1, 1, 0, 0) and x.shape[:3] == y.shape[:3]
        room = 0 if is_pointwise else matrix.most_rows * matrix.depth + LANES
        words = np.array((*first, *map(bits_of, limits), room, x.shape[3], *down, *across, 0))
        scratch, addend = (
            np.empty(threads * room, np.float32),
            matrix.panels if other is None else other,
        )
        self._team.run(self._function, (words, matrix.panels, y, addend, x, scratch), threads)


@cache
def _dense(tiling: Tiling) -> int:
    code = JobCode()
    x, scratch = code.array(4), code.array(5)
    _, depth, _, _, _, low, high, room, channels, *rest = code.sizes(23)
    own, (down, across) = scratch.at(code.thread_number(23) * room), _axes(rest)

    def band_of(top: Register, bottom: Register) -> Register:
        with code.when(room > 0), code.loop(top, bottom) as pixel:
            line = pixel // across.windows
            image = x.at(line // down.windows * down.size * across.size * channels)
            corner = down.start(line % down.windows), across.start(pixel % across.windows)
            _gather(code, image, (down, across), corner, channels, own.at((pixel - top) * depth))
        return (room > 0).choose(own, x.at(top * depth))

    limits = code.number(low), code.number(high)
    write_product(code, tiling, band_of, lambda sums, bias, _: sums + bias, limits)
    return compiled(code)


def _gather(
    code: Code,
    image: Register,
    axes: tuple[_Axis, _Axis],
    corner: tuple[Register, Register],
    channels: Register,
    target: Register,
) -> None:
    """Copy one window. It writes up to a vector too much, which the next window overwrites."""
    (down, across), (top, left) = axes, corner
    is_whole = (left >= 0) & (left + across.kernel <= across.size) & across.dilation.equals(1)
    # A line of a window that lies in one piece is copied as one.
    taps_at_once = is_whole.choose(across.kernel, 1)
    length, cursor = taps_at_once * channels, code.variable(target)
    with code.loop(0, down.kernel) as i, code.loop(0, across.kernel, taps_at_once) as j:
        row, column = top + i * down.dilation, left + j * across.dilation
        is_inside = (row >= 0) & (row < down.size) & (column >= 0) & (column < across.size)
        source, place = image.at((row * across.size + column) * channels), cursor.load(POINTER)
        with code.when(is_inside):
            code.sweep(length, lambda n, lanes: place.at(n).store(source.at(n).load_some(lanes)))
        with code.when(is_inside.equals(0)), code.loop(0, length, LANES) as n:
            place.at(n).store(code.constant(FLOATS, 0))
        cursor.store(place.at(length))


class DepthwiseConvolution:
    """Like `Convolution`, with one filter for each channel. The weights must be finite."""

    def __init__(self, team: Team, weights: Floats, bias: Floats) -> None:
        self._team, self._function = team, _depthwise()
        self._weights = np.vstack([bias, weights.reshape(len(weights), -1).T]).copy(order="C")

    def __call__(
        self,
        x: Floats,
        axes: Sequence[Axis],
        y: Floats,
        other: Floats | None,
        limits: Sequence[float],
    ) -> None:
        weights, (down, across) = self._weights, axes
        # Each product here needs a load of its own, and so takes several times as long.
        threads = self._team.size() if 4 * y.size * len(weights) > LEAST_TO_SHARE else 1
        sizes = len(y) * down.windows, x.shape[3], *map(bits_of, limits), *down, *across
        words = np.array((0, threads * _TASKS_PER_THREAD, *sizes))
        arrays = words, weights, y, weights if other is None else other, x
        self._team.run(self._function, arrays, threads)


@cache
def _depthwise() -> int:
    code = JobCode()
    weights, y, other, x = map(code.array, range(1, 5))
    lines, channels, low, high, *rest = code.sizes(18)
    (down, across), low, high = _axes(rest), code.number(low), code.number(high)
    with code.tasks() as task, code.loop(*part(task, code.task_count, lines)) as line:
        image = x.at(line // down.windows * down.size * across.size * channels)
        top = down.start(line % down.windows)
        rows = down.taps(top)
        with code.loop(0, across.windows) as window:
            left, place = across.start(window), (line * across.windows + window) * channels
            columns = across.taps(left)

            def compute(first: Register, lanes: Register | None) -> None:
                total = code.variable(weights.at(first).load_some(lanes))
                with code.loop(*rows) as i:
                    pixels = image.at(((top + i * down.dilation) * across.size + left) * channels)
                    factors = weights.at((i * across.kernel + 1) * channels)
                    with code.loop(*columns) as j:
                        a = pixels.at(j * across.dilation * channels + first).load_some(lanes)
                        b = factors.at(j * channels + first).load_some(lanes)
                        total.store(multiply_add(a, b, total.load()))
                with code.when(other.differs(weights)):
                    total.store(total.load() + other.at(place + first).load_some(lanes))
                y.at(place + first).store_some(total.load().at_least(low).at_most(high), lanes)

            code.sweep(channels, compute)
    return compiled(code)
