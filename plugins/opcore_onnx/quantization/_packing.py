"""Small codes packed into words.

A group of codes makes one number, whose digits they are. The numbers' bits follow each other with
no gap. Digits, bits and bytes all come lowest first.
"""

from typing import NamedTuple, TypedDict, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import Array, canonical_axis, require_dtype
from opcore_onnx._common import dtype_of, integers, kernel

_WORDS = ("uint8", "uint32")


class _Options(TypedDict, total=False):
    axis: int
    bits: int
    radix: int
    group_size: int


class _Grouping(NamedTuple):
    radix: int
    size: int

    @property
    def largest(self) -> int:
        return int(self.radix**self.size - 1)

    @property
    def width(self) -> int:
        return self.largest.bit_length()

    @property
    def place_values(self) -> Array:
        """In a type that also holds the radix, and the number of any group."""
        dtype = np.min_scalar_type(max(self.largest, self.radix)).newbyteorder("<")
        return np.array([self.radix**place for place in range(self.size)], dtype)


def _grouping(options: _Options) -> _Grouping:
    match options.get("bits"), options.get("radix"), options.get("group_size"):
        case int(bits), None, None if 1 <= bits <= 8:
            return _Grouping(2**bits, 1)
        case None, int(radix), int(size) if 2 <= radix <= 256 and 0 < size < 63:
            if radix**size < 2**63:
                return _Grouping(radix, size)
    raise opcore.OperatorError(
        "it needs either bits from 1 to 8, or a radix from 2 to 256 and a positive group_size "
        "with radix ** group_size below 2 ** 63"
    )


def _in_runs(rows: Array, size: int) -> Array:
    """The last axis cut into runs, of which the last is filled with zeros."""
    runs = -(-rows.shape[-1] // size)
    padded = np.zeros((*rows.shape[:-1], runs * size), rows.dtype)
    padded[..., : rows.shape[-1]] = rows
    return padded.reshape(*rows.shape[:-1], runs, size)


def _joined(runs: Array) -> Array:
    return runs.reshape(*runs.shape[:-2], runs.shape[-2] * runs.shape[-1])


@kernel("Pack", 29)
def pack(x: Array, *, output_type: int = 2, **options: Unpack[_Options]) -> Array:
    """Pack small codes into words along an axis, by bits or as digits in some radix."""
    require_dtype(("uint8",), x)
    grouping, word = _grouping(options), dtype_of(output_type)
    axis = canonical_axis(options.get("axis", -1), x.ndim)
    if word.name not in _WORDS:
        raise opcore.OperatorError(f"its words are uint8 or uint32, not {word}")
    if int(x.max(initial=0)) >= grouping.radix:
        raise opcore.OperatorError(f"a code must be below {grouping.radix}, and one is {x.max()}")
    numbers = _in_runs(np.moveaxis(x, axis, -1), grouping.size) @ grouping.place_values[:, None]
    bits = np.unpackbits(numbers.view(np.uint8), -1, bitorder="little")[..., : grouping.width]
    packed = np.packbits(_in_runs(_joined(bits), 8 * word.itemsize), -1, bitorder="little")
    return np.moveaxis(_joined(packed.view(word)), -1, axis)


@kernel("Unpack", 29, sized_by=(1,))
def unpack(x: Array, count: Array, **options: Unpack[_Options]) -> Array:
    """Take `count` codes along an axis out of the words that Pack made."""
    require_dtype(_WORDS, x)
    grouping, axis = _grouping(options), canonical_axis(options.get("axis", -1), x.ndim)
    (codes,) = integers("the count", count)
    groups, places = -(-codes // grouping.size), grouping.place_values
    if codes < 0 or x.shape[axis] != -(-groups * grouping.width // (8 * x.itemsize)):
        raise opcore.OperatorError(f"{x.shape[axis]} words do not hold exactly {codes} codes")
    rows = np.ascontiguousarray(np.moveaxis(x, axis, -1)).view(np.uint8)
    bits = np.unpackbits(rows, -1, bitorder="little")[..., : groups * grouping.width]
    packed = np.packbits(_in_runs(bits, grouping.width), -1, bitorder="little")
    numbers = _joined(_in_runs(packed, places.itemsize).view(places.dtype))
    if numbers.max(initial=0) > grouping.largest:
        raise opcore.OperatorError(f"a group is above {grouping.largest}, so it has no digits")
    digits = _joined(numbers // places % grouping.radix)[..., :codes]
    return np.moveaxis(digits.astype(np.uint8), -1, axis)
