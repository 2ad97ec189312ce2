"""Reducing one row of floats to a number, which is given in every lane of a vector."""

import math
from collections.abc import Callable
from typing import TypeAlias

from opcore_jit.native.ir import DOUBLES, FLOATS, Code, Register

# Gives a vector of the row, like the body of `Code.sweep`.
Terms: TypeAlias = Callable[[Register, Register | None], Register]


def peak_of(code: Code, x: Register, width: Register) -> Register:
    """The largest value. A NaN need not count, as it spoils a softmax's sum later."""
    peaks = code.variable(code.constant(FLOATS, -math.inf))

    def compare(index: Register, lanes: Register | None) -> None:
        new, old = x.at(index).load_some(lanes, -math.inf), peaks.load()
        peaks.store((new > old).choose(new, old))

    code.sweep(width, compare)
    return code.call("float", "vector.reduce.fmax.v16f32", peaks.load(), flags="nnan").splat(FLOATS)


def sum_of(code: Code, terms: Terms, width: Register) -> Register:
    """It is taken in doubles, so that long rows stay accurate. Lanes past the end do not count."""
    sums = code.variable(code.constant(DOUBLES, 0))

    def add(index: Register, lanes: Register | None) -> None:
        wide = terms(index, lanes).first_lanes(lanes).cast("fpext", DOUBLES)
        sums.store(sums.load(DOUBLES) + wide)

    code.sweep(width, add)
    parts = code.constant("double", 0.0), sums.load(DOUBLES)
    exact = code.call("double", "vector.reduce.fadd.v16f64", *parts, flags="reassoc")
    return exact.cast("fptrunc", "float").splat(FLOATS)
