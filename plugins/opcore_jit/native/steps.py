"""The steps. Each computes some rows of a result `y` from the operands `a`, `b` and `c`.

It is given pointers to the first of those rows, its *details*, the number of the first row, and
the count of rows. The first detail is always the width of `y`. No step checks anything.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from opcore_jit.native.ir import FLOATS, INT, LANES, POINTER, Code, Register
from opcore_jit.native.maths import FUNCTIONS, multiply_add
from opcore_jit.native.rows import peak_of, sum_of

# The sums of so many rows fill the registers of AVX2. A lone row takes several panels instead.
ROWS_AT_ONCE, _PANELS_AT_ONCE = 6, 4


class _Given(NamedTuple):
    y: Register
    a: Register
    b: Register
    c: Register
    details: Register
    first_row: Register
    rows: Register


def step_code(name: str, operands: int) -> Code:
    code = Code(*[POINTER] * 5, INT, INT)
    write = _OTHERS.get(name) or partial(_elementwise, FUNCTIONS[name], operands)
    write(code, _Given(*code.parameters))
    return code


def _elementwise(function: Callable[..., Register], count: int, code: Code, given: _Given) -> None:
    """Details: for each operand -1, or else 0 if it is one vector that serves throughout."""
    operands = [(x, given.details.word(1 + n)) for n, x in enumerate(given[1 : 1 + count])]

    def compute(index: Register, lanes: Register | None) -> None:
        y = function(*(x.at(index & moves).load_some(lanes) for x, moves in operands))
        given.y.at(index).store_some(y, lanes)

    code.sweep(given.rows * given.details.word(0), compute)


def _broadcast(code: Code, given: _Given) -> None:
    """Details: a count of axes, and then for each, from the last, its size and its stride in `a`.

    `a` is the start of the whole operand. `y` must have a vector of room at its end.
    """
    width, axes, length, is_dense = map(given.details.word, range(4))
    size, start = given.rows * width, given.first_row * width
    # A tile may begin within a run of the last axis.
    with code.loop(size.like(0) - start % length, size, length) as run_start:
        begin = (run_start > 0).choose(run_start, 0)
        count = (run_start + length < size).choose(run_start + length, size) - begin
        offset = code.variable((begin - run_start) * is_dense)
        rest = code.variable((start + run_start) // length)
        with code.loop(1, axes) as axis:
            extent, stride = given.details.word(2 * axis + 2), given.details.word(2 * axis + 3)
            offset.store(offset.load(INT) + rest.load(INT) % extent * stride)
            rest.store(rest.load(INT) // extent)
        source, target = given.a.at(offset.load(INT)), given.y.at(begin)
        with code.when(is_dense.equals(1)):
            code.sweep(count, lambda i, lanes: target.at(i).store(source.at(i).load_some(lanes)))
        with code.when(is_dense.equals(0)):
            repeated = source.load("float").splat(FLOATS)
            with code.loop(0, count, LANES) as index:
                target.at(index).store(repeated)


def packed(matrix: NDArray[np.float32], bias: NDArray[np.float32] | None) -> NDArray[np.float32]:
    """A product's `b`: *panels* of one vector's width, each with its bias as the first row."""
    depth, width = matrix.shape
    padded = np.zeros((1 + depth, width + -width % LANES), np.float32)
    padded[0, :width], padded[1:, :width] = 0 if bias is None else bias, matrix
    return padded.reshape(1 + depth, -1, LANES).swapaxes(0, 1).ravel()


def _product(code: Code, given: _Given) -> None:
    """Detail: the depth. Every sum runs in one order, so a row does not depend on its batch."""
    width, depth = given.details.word(0), given.details.word(1)

    def block(top: Register, height: int, left: Register, panels: int) -> None:
        columns = [left + LANES * n for n in range(panels)]
        weights = [given.b.at(column * (depth + 1)) for column in columns]
        rows = [given.a.at((top + n) * depth) for n in range(height)]
        cells = list(product(range(height), range(panels)))
        sums = {(i, j): code.variable(weights[j].load()) for i, j in cells}
        with code.loop(0, depth) as k:
            factors = [each.at((k + 1) * LANES).load() for each in weights]
            for i, j in cells:
                x = rows[i].at(k).load("float").splat(FLOATS)
                sums[i, j].store(multiply_add(x, factors[j], sums[i, j].load()))

        def store(lanes: Register | None) -> None:
            for i, j in cells:
                given.y.at((top + i) * width + columns[j]).store_some(sums[i, j].load(), lanes)

        if panels > 1:
            store(None)
            return
        with code.when(width - left >= LANES):
            store(None)
        with code.when(width - left < LANES):
            store(width - left)

    in_blocks, wide = given.rows - given.rows % ROWS_AT_ONCE, LANES * _PANELS_AT_ONCE
    with code.loop(0, width, LANES) as left, code.loop(0, in_blocks, ROWS_AT_ONCE) as top:
        block(top, ROWS_AT_ONCE, left, 1)
    with code.loop(in_blocks, given.rows) as top:
        with code.loop(0, width & -wide, wide) as left:
            block(top, 1, left, _PANELS_AT_ONCE)
        with code.loop(width & -wide, width, LANES) as left:
            block(top, 1, left, 1)


def _subtract_peak(code: Code, given: _Given) -> None:
    """Each row less its largest value."""
    width = given.details.word(0)
    with code.loop(0, given.rows * width, width) as start:
        x, y = given.a.at(start), given.y.at(start)
        peak = peak_of(code, x, width)
        code.sweep(width, lambda i, n: y.at(i).store_some(x.at(i).load_some(n) - peak, n))


def _normalize(code: Code, given: _Given) -> None:
    """Each row divided by its sum."""
    width = given.details.word(0)
    with code.loop(0, given.rows * width, width) as start:
        x, y = given.a.at(start), given.y.at(start)
        total = sum_of(code, lambda i, n: x.at(i).load_some(n), width)
        code.sweep(width, lambda i, n: y.at(i).store_some(x.at(i).load_some(n) / total, n))


_OTHERS: dict[str, Callable[[Code, _Given], None]] = {
    "broadcast": _broadcast,
    "product": _product,
    "subtract_peak": _subtract_peak,
    "normalize": _normalize,
}
