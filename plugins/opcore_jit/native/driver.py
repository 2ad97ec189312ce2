"""The driver, which runs a table of steps on one *tile* of rows after another.

It takes a tuple of arrays, a first row and an end. The tuple starts with the table and a scratch
array. A table is the rows of a tile, the count of steps, and then the words of each step.
"""

import ctypes
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from opcore_jit.native.ir import INT, LANES, POINTER, Code, Operand, Register

TABLE, SCRATCH = range(2)
# Where a tuple has its items and an array the address of its data. Asking NumPy for one address
# would take longer than a small model's arithmetic.
_ITEMS, _DATA = tuple.__basicsize__, object.__basicsize__
_PLACES = 4
# A step's function, its own length, and three words for each place come before its details.
_DETAILS = 2 + 3 * _PLACES


class Place(NamedTuple):
    """Where a step finds a value. The offset is in floats, and grows by `stride` with each row."""

    array: int
    offset: int = 0
    stride: int = 0


def step_words(address: int, places: Sequence[Place], details: Sequence[int]) -> list[int]:
    """The first place is the result's."""
    padded = [*places, *[Place(SCRATCH)] * (_PLACES - len(places))]
    return [address, _DETAILS + len(details), *(n for each in padded for n in each), *details]


def data_address(arrays: Register, number: Operand) -> Register:
    """Of one array in a tuple, as an integer."""
    return arrays.at(_ITEMS, "i8").at(number, POINTER).load(POINTER).at(_DATA, "i8").load(INT)


def driver_code() -> Code:
    _check_layouts()
    code = Code(POINTER, INT, INT)
    arrays, start, stop = code.parameters
    data_of = partial(data_address, arrays)
    table = data_of(start.like(TABLE)).cast("inttoptr", POINTER)
    # The scratch array has a vector to spare, so that its tiles can start on cache lines.
    scratch = (data_of(start.like(SCRATCH)) + (4 * LANES - 1)) & (-4 * LANES)
    tile = table.word(0)
    with code.loop(start, stop, tile) as row:
        rows = (stop - row < tile).choose(stop - row, tile)
        cursor = code.variable(table.at(2, INT))
        with code.loop(0, table.word(1)):
            step, given = cursor.load(POINTER), []
            for first in range(2, _DETAILS, 3):
                array, offset, stride = map(step.word, range(first, first + 3))
                base = array.equals(SCRATCH).choose(scratch, data_of(array))
                given.append(base.cast("inttoptr", POINTER).at(offset + row * stride))
            arguments = ", ".join(map(str, [*given, step.at(_DETAILS, INT), row, rows]))
            code.emit("void", f"call void {step.load(POINTER).name}({arguments})")
            cursor.store(step.at(step.word(1), INT))
    return code


def _check_layouts() -> None:
    sample = (np.zeros(1),)
    item = ctypes.c_int64.from_address(id(sample) + _ITEMS).value
    data = ctypes.c_int64.from_address(id(sample[0]) + _DATA).value
    if (item, data) != (id(sample[0]), sample[0].ctypes.data):
        raise ImportError("it needs the tuples and arrays of a 64-bit CPython")
