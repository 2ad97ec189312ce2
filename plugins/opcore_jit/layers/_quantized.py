"""A product of integer weights with an input that is quantised on the way. It never saturates.

Both are held in 16 bits, and a pair of them takes the place of one float in a band or a panel.
"""

from functools import cache
from typing import Any

import numpy as np

from opcore_jit.layers._jobs import Floats, JobCode, Team, bits_of
from opcore_jit.layers._product import ACTIVATIONS, NARROW, Matrix, write_product
from opcore_jit.native.compiling import compiled
from opcore_jit.native.ir import FLOATS, INTS, LANES, Register

_SHORTS = f"<{LANES} x i16>"
_HALF = f"<{LANES // 2} x i32>"


class QuantizedProduct:
    """Like `Product`, with integer weights that have a scale for each column. It needs AVX2."""

    def __init__(
        self, team: Team, weights: Any, scales: Floats, bias: Floats, activation: str
    ) -> None:
        self._team, self._function = team, _function(activation)
        columns, self._depth = weights.shape
        pairs = np.zeros((columns, self._depth + self._depth % 2), np.int16)
        pairs[:, : self._depth] = weights
        self._matrix = Matrix(pairs.view(np.float32), bias, scales, NARROW)

    def __call__(self, x: Floats, scale: float, zero: int, y: Floats, other: Floats | None) -> None:
        """The codes of `x` go from 0 to 255, in steps of `scale`, and `zero` stands for 0."""
        matrix = self._matrix
        threads, first = matrix.divide(x.size // self._depth, self._team)
        room = matrix.most_rows * matrix.depth + LANES
        words = np.array((*first, self._depth, room, bits_of(scale), zero, 0))
        addend = matrix.panels if other is None else other
        arrays = words, matrix.panels, y, addend, x, np.empty(threads * room, np.float32)
        self._team.run(self._function, arrays, threads)


def _multiply_add_pairs(a: Register, b: Register, total: Register) -> Register:
    code, halves = a.code, []
    for first in (0, LANES // 2):
        operands = (x.cast("bitcast", INTS).lanes(first, LANES // 2) for x in (a, b))
        shorts = (x.cast("bitcast", _SHORTS) for x in operands)
        halves.append(code.call(_HALF, "x86.avx2.pmadd.wd", *shorts))
    return (halves[0].lanes(0, LANES, halves[1]) + total.cast("bitcast", INTS)).cast(
        "bitcast", FLOATS
    )


@cache
def _function(activation: str) -> int:
    code = JobCode()
    _, pairs, _, _, _, depth, room, scale, zero = code.sizes(9)
    x, own = code.array(4), code.array(5).at(code.thread_number(9) * room)
    scale, zero = code.number(scale), zero.cast("sitofp", "float").splat(FLOATS)
    low, high = zero * -1, zero.like(255) - zero

    def band_of(top: Register, bottom: Register) -> Register:
        with code.loop(top, bottom) as row:

            def quantize(index: Register, lanes: Register | None) -> None:
                """It writes up to a vector too much, which the next row overwrites."""
                steps = x.at(row * depth + index).load_some(lanes) / scale
                whole = code.call(FLOATS, "rint.v16f32", steps)
                # A NaN must become some number. The scale is then NaN too.
                codes = (whole > low).choose(whole, low).at_most(high).cast("fptosi", INTS)
                own.at((row - top) * pairs).at(index, "i16").store(codes.cast("trunc", _SHORTS))

            code.sweep(depth, quantize)
        return own

    def finish(sums: Register, bias: Register, scales: Register) -> Register:
        exact = sums.cast("bitcast", INTS).cast("sitofp", FLOATS)
        return ACTIVATIONS[activation](exact * (scales * scale) + bias)

    write_product(code, NARROW, band_of, finish, step=_multiply_add_pairs)
    return compiled(code)
