"""activation(x @ weights.T + bias) * factors + other, in one pass."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from opcore_jit.layers._jobs import LEAST_TO_SHARE, Floats, JobCode, Team, aligned_zeros, part
from opcore_jit.layers._panels import HAS_AVX512, PANEL, ROWS_AT_ONCE, multiply
from opcore_jit.native.compiling import compiled
from opcore_jit.native.ir import INT, LANES, POINTER, Register
from opcore_jit.native.maths import FUNCTIONS, multiply_add

_MOST_ROWS = 132
_TASKS_PER_THREAD = 4
_TANH_FACTOR = 2 * math.sqrt(2 / math.pi)


class Tiling(NamedTuple):
    """How a product is cut up to suit the registers and the caches. It changes no result."""

    # The columns of a panel.
    width: int
    # All the rows of a band meet so many rows of a panel, before any meets the next ones.
    terms: int
    # A band of rows meets one panel after another, so it should stay in the second-level cache.
    floats_of_band: int


# Its panels are met whole, however deep they are.
NARROW = Tiling(PANEL, 1 << 40, 48 << 10)
# Its sums take 24 of AVX-512's registers, and 128 rows of its panel fit the first-level cache.
_WIDE = Tiling(4 * LANES, 128, 256 << 10)


def _tiling_for(columns: int) -> Tiling:
    """The wide one is about a fifth faster, unless its last panel is mostly padding."""
    narrow, wide = (columns + -columns % each.width for each in (NARROW, _WIDE))
    return _WIDE if HAS_AVX512 and wide < 1.2 * narrow else NARROW


def _times_sigmoid(x: Register, steep: Register) -> Register:
    return x / (FUNCTIONS["exp"](steep * -1) + 1)


ACTIVATIONS: dict[str, Callable[[Register], Register]] = {
    "": lambda x: x,
    "relu": lambda x: x.at_least(0),
    "gelu": lambda x: x * 0.5 * (FUNCTIONS["erf"](x * math.sqrt(0.5)) + 1),
    "gelu_by_tanh": lambda x: _times_sigmoid(x, x * (x * x * 0.044715 + 1) * _TANH_FACTOR),
    "silu": lambda x: _times_sigmoid(x, x),
}


class Matrix:
    """A copy of weights of shape [columns, depth], as panels."""

    def __init__(
        self,
        weights: Floats,
        bias: Floats,
        factors: Floats | float = 1,
        tiling: Tiling | None = None,
    ) -> None:
        self.columns, self.depth = columns, depth = weights.shape
        self.tiling = width, _, floats_of_band = tiling or _tiling_for(columns)
        self._count = -(-columns // width)
        # The first two rows of a panel are its bias and its factors.
        self.panels = aligned_zeros(self._count * (2 + depth) * width)
        ends = np.stack(np.broadcast_arrays(bias, factors))
        for number, panel in enumerate(self.panels.reshape(self._count, -1, width)):
            left, right = number * width, min((number + 1) * width, columns)
            panel[:2, : right - left] = ends[:, left:right]
            panel[2:, : right - left] = weights[left:right].T
        fitting = floats_of_band // depth // ROWS_AT_ONCE * ROWS_AT_ONCE
        self.most_rows = min(max(fitting, 5 * ROWS_AT_ONCE), _MOST_ROWS)

    def divide(self, rows: int, team: Team) -> tuple[int, tuple[int, ...]]:
        """The threads for a product with so many rows, and the first words of its job."""
        depth, columns = self.depth, self.columns
        # Reading the weights takes as long as a few rows' arithmetic.
        threads = team.size() if (rows + 4) * depth * columns > LEAST_TO_SHARE else 1
        bands = -(-rows // self.most_rows)
        groups = min(-(-threads * _TASKS_PER_THREAD // bands), self._count)
        return threads, (0, bands * groups, rows, depth, columns, bands, groups)


def write_product(
    code: JobCode,
    tiling: Tiling,
    band_of: Callable[[Register, Register], Register],
    finish: Callable[[Register, Register, Register], Register],
    limits: tuple[Register, Register] | None = None,
    step: Callable[..., Register] = multiply_add,
) -> None:
    """The job's arrays start with the panels, the result, and an addend if that is not the panels.

    `band_of(top, bottom)` gives those rows of the first factor. `finish(sums, bias, factors)` gives
    a vector of the result, as it is before the addend and the limits.
    """
    panels, y, other = map(code.array, (1, 2, 3))
    rows, depth, columns, bands, groups = code.sizes(5)
    width, terms, _ = tiling
    count, panel_size = (columns + (width - 1)) // width, (depth + 2) * width
    sums = code.buffer(_MOST_ROWS * width // LANES)
    # A band may be costly to make, and a thread's next task often has the same one.
    held_band, held_top = code.variable(panels), code.variable(rows)
    with code.tasks() as task:
        top, bottom = part(task // groups, bands, rows)
        with code.when(top.differs(held_top.load(INT))):
            held_band.store(band_of(top, bottom))
            held_top.store(top)
        band = held_band.load(POINTER)
        with code.loop(*part(task % groups, groups, count)) as number:
            panel, left = panels.at(number * panel_size), number * width
            with code.loop(0, depth, terms) as first:
                some, weights = (depth - first).at_most(terms), panel.at((first + 2) * width)
                operands = (band.at(first), depth), weights, (sums, width)
                upcoming = weights.at(some * width)
                multiply(code, bottom - top, some, *operands, upcoming, step, width, first > 0)

            def store(row: Register, column: Register, lanes: Register | None) -> None:
                bias, factors = panel.at(column).load(), panel.at(column + width).load()
                place = row * columns + left + column
                found = sums.at((row - top) * width + column).load()
                total = code.variable(finish(found, bias, factors))
                with code.when(other.differs(panels)):
                    total.store(total.load() + other.at(place).load_some(lanes))
                done = total.load()
                done = done.at_least(limits[0]).at_most(limits[1]) if limits else done
                y.at(place).store_some(done, lanes)

            with code.loop(top, bottom) as row:
                code.sweep((columns - left).at_most(width), partial(store, row))


class Product:
    """With weights of shape [columns, depth]. Threads may share one."""

    def __init__(
        self, team: Team, weights: Floats, bias: Floats, activation: str, factors: Floats | float
    ) -> None:
        self._matrix = Matrix(weights, bias, factors)
        self._team, self._function = team, _function(activation, self._matrix.tiling)

    def __call__(self, x: Floats, y: Floats, other: Floats | None) -> None:
        """Fill `y`. All are contiguous, with the same rows, at least one. Nothing is checked."""
        panels = self._matrix.panels
        threads, words = self._matrix.divide(x.size // self._matrix.depth, self._team)
        arrays = np.array(words), panels, y, panels if other is None else other, x
        self._team.run(self._function, arrays, threads)


@cache
def _function(activation: str, tiling: Tiling) -> int:
    code = JobCode()
    x, (_, depth) = code.array(4), code.sizes(2)
    write_product(
        code,
        tiling,
        lambda top, bottom: x.at(top * depth),
        lambda sums, bias, factors: ACTIVATIONS[activation](sums + bias) * factors,
    )
    return compiled(code)
