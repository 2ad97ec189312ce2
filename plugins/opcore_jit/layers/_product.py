"""activation(x @ weights.T + bias) * factors + other, in one pass."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from opcore_jit.layers._jobs import LEAST_TO_SHARE, Floats, JobCode, Team, aligned_zeros, part
from opcore_jit.layers._panels import PANEL, ROWS_AT_ONCE, VECTORS, multiply
from opcore_jit.native.compiling import compiled
from opcore_jit.native.ir import Register
from opcore_jit.native.maths import FUNCTIONS, multiply_add

# A band of rows meets one panel after another, so it must stay in the second-level cache.
_FLOATS_OF_BAND, _MOST_ROWS = 48 << 10, 132
_TASKS_PER_THREAD = 4
_TANH_FACTOR = 2 * math.sqrt(2 / math.pi)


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

    def __init__(self, weights: Floats, bias: Floats, factors: Floats | float = 1) -> None:
        self.columns, self.depth = columns, depth = weights.shape
        self._count = -(-columns // PANEL)
        # The first two rows of a panel are its bias and its factors.
        self.panels = aligned_zeros(self._count * (2 + depth) * PANEL)
        ends = np.stack(np.broadcast_arrays(bias, factors))
        for number, panel in enumerate(self.panels.reshape(self._count, -1, PANEL)):
            left, right = number * PANEL, min((number + 1) * PANEL, columns)
            panel[:2, : right - left] = ends[:, left:right]
            panel[2:, : right - left] = weights[left:right].T
        fitting = _FLOATS_OF_BAND // depth // ROWS_AT_ONCE * ROWS_AT_ONCE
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
    count, panel_size = (columns + (PANEL - 1)) // PANEL, (depth + 2) * PANEL
    sums = code.buffer(_MOST_ROWS * VECTORS)
    with code.tasks() as task:
        top, bottom = part(task // groups, bands, rows)
        band = band_of(top, bottom), depth
        with code.loop(*part(task % groups, groups, count)) as number:
            panel, left = panels.at(number * panel_size), number * PANEL
            weights, upcoming = panel.at(2 * PANEL), panel.at(panel_size)
            multiply(code, bottom - top, depth, band, weights, (sums, PANEL), upcoming, step)

            def store(column: Register, lanes: Register | None) -> None:
                bias, factors = panel.at(column).load(), panel.at(column + PANEL).load()
                with code.loop(top, bottom) as row:
                    place = row * columns + left + column
                    found = sums.at((row - top) * PANEL + column).load()
                    total = code.variable(finish(found, bias, factors))
                    with code.when(other.differs(panels)):
                        total.store(total.load() + other.at(place).load_some(lanes))
                    done = total.load()
                    done = done.at_least(limits[0]).at_most(limits[1]) if limits else done
                    y.at(place).store_some(done, lanes)

            code.sweep((columns - left).at_most(PANEL), store)


class Product:
    """With weights of shape [columns, depth]. Threads may share one."""

    def __init__(
        self, team: Team, weights: Floats, bias: Floats, activation: str, factors: Floats | float
    ) -> None:
        self._team, self._function = team, _function(activation)
        self._matrix = Matrix(weights, bias, factors)

    def __call__(self, x: Floats, y: Floats, other: Floats | None) -> None:
        """Fill `y`. All are contiguous, with the same rows, at least one. Nothing is checked."""
        panels = self._matrix.panels
        threads, words = self._matrix.divide(x.size // self._matrix.depth, self._team)
        arrays = np.array(words), panels, y, panels if other is None else other, x
        self._team.run(self._function, arrays, threads)


@cache
def _function(activation: str) -> int:
    code = JobCode()
    x, (_, depth) = code.array(4), code.sizes(2)
    write_product(
        code,
        lambda top, bottom: x.at(top * depth),
        lambda sums, bias, factors: ACTIVATIONS[activation](sums + bias) * factors,
    )
    return compiled(code)
