"""The shapes for which the native loop gives a kernel's very result, and is the faster."""

import math
from collections.abc import Iterable
from typing import TypeAlias

from opcore import Blob
from opcore_jit import _instructions as code
from opcore_jit._instructions import Instruction
from opcore_numpy.kit import is_tiny_product

Shape: TypeAlias = tuple[int, ...]
# In elements: the largest tensors for a sweep that is vectorised, for NumPy's own functions, which
# take longer, and for a sweep that is not vectorised.
LARGEST, _LARGEST_CALLED, _LARGEST_SCALAR = 16384, 4096, 256


def extend_shapes(instructions: Iterable[Instruction], shapes: dict[Blob, Shape]) -> bool:
    """Add the results' shapes to the inputs'. A blob has one buffer, and so only one shape."""
    for each in instructions:
        shape = _result(each, shapes[each.a], shapes[each.b])
        if shape is None or shapes.setdefault(each.y, shape) != shape:
            return False
    return True


def matrix_sizes(instruction: Instruction, a: Shape, b: Shape) -> tuple[int, int, int, int]:
    """Of a product's factors as they are multiplied: rows, depth, depth again, and columns."""
    rows, depth = a[::-1] if instruction.detail & code.TRANSPOSE_A else a
    inner, columns = b[::-1] if instruction.detail & code.TRANSPOSE_B else b
    return rows, depth, inner, columns


def _result(instruction: Instruction, a: Shape, b: Shape) -> Shape | None:
    opcode, size_a, size_b = instruction.opcode, math.prod(a), math.prod(b)
    if max(size_a, size_b) > LARGEST:
        return None
    if opcode == code.FILL:
        return a
    if opcode == code.ADD_TO_ROWS:
        return a if a[1:] == b else None
    if opcode == code.PRODUCT:
        if len(a) != 2 or len(b) != 2:
            return None
        rows, depth, inner, columns = matrix_sizes(instruction, a, b)
        is_wanted = depth == inner and size_a * size_b and is_tiny_product(rows, depth, columns)
        return (rows, columns) if is_wanted and rows * columns <= LARGEST else None
    if instruction.detail == code.SAME_SHAPES or opcode >= code.TANH:
        return a if a == b and size_a <= _LARGEST_CALLED else None
    if a == b and opcode <= code.MULTIPLY and instruction.y not in (instruction.a, instruction.b):
        return a
    # One operand may be a single element that has no more axes than the other.
    for whole, other, size in ((a, b, size_b), (b, a, size_a)):
        if whole == other or (size == 1 and len(other) <= len(whole)):
            return whole if math.prod(whole) <= _LARGEST_SCALAR else None
    return None
