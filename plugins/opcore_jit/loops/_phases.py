"""Cutting a formula into *phases* for given shapes, and writing the driver's table for each.

A phase is one pass over memory. Its results have the same rows, so all its steps can run on one
tile before the next, and a value that only the phase reads never leaves the scratch array. The
steps check nothing, so it is this module that keeps them within their arrays.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from opcore_jit.loops._formula import Formula, Instruction, Shape
from opcore_jit.native.compiling import step_address
from opcore_jit.native.driver import SCRATCH, Place, step_words
from opcore_jit.native.ir import LANES
from opcore_jit.native.maths import COSTLY, FUNCTIONS
from opcore_jit.native.steps import ROWS_AT_ONCE

# The arrays of a phase: the driver's two, the constants, and then what it reads and writes.
_POOL = SCRATCH + 1
# In floats. Several tiles fit in the first cache.
_TILE = 2048
# Rough seconds for an element of a step, and for one multiplication of a product.
_CHEAP, _COSTLY, _MULTIPLICATION = 1.5e-10, 6e-10, 3e-11


class Phase(NamedTuple):
    table: NDArray[np.int64]
    scratch_size: int
    reads: Sequence[Hashable]
    writes: Sequence[Hashable]
    # Of what it writes.
    shapes: Sequence[Shape]
    rows: int
    seconds: float


def phases_of(formula: Formula, shapes: Mapping[Hashable, Shape]) -> list[Phase]:
    groups: list[dict[Hashable, Instruction]] = []
    for each in formula.instructions:
        if not (groups and _can_join(each, groups[-1], shapes)):
            groups.append({})
        groups[-1][each.result] = each
    kept = {x for group in groups for i in group.values() for x in i.operands if x not in group}
    kept.update(formula.outputs)
    return [_Writer(group, kept, formula.offsets, shapes).phase() for group in groups]


def _can_join(
    new: Instruction, group: Mapping[Hashable, Instruction], shapes: Mapping[Hashable, Shape]
) -> bool:
    shape, first = shapes[new.result], shapes[next(iter(group))]
    if shape[:-1] != first[:-1] or (shape != first and max(shape[-1:] + first[-1:]) > _TILE):
        return False
    # Only the rows of the tile are there, so they cannot be broadcast.
    return new.step not in FUNCTIONS or all(shapes[x] == shape for x in new.operands if x in group)


class _Writer:
    def __init__(
        self,
        group: Mapping[Hashable, Instruction],
        kept: set[Hashable],
        constants: Mapping[Hashable, int],
        shapes: Mapping[Hashable, Shape],
    ) -> None:
        self._instructions = instructions = list(group.values())
        self._constants, self._shapes = constants, shapes
        self._last_reader = {x: each for each in instructions for x in each.operands}
        self._reads = [x for x in self._last_reader if x not in group and x not in constants]
        self._writes = [y for y in group if y in kept]
        self._arrays = {x: n for n, x in enumerate([*self._reads, *self._writes], _POOL + 1)}
        results = {shapes[y] for y in group}
        # Without a step that needs whole rows, each element may be a row.
        is_flat = len(results) == 1 and all(each.step in FUNCTIONS for each in instructions)
        self._rows = math.prod(min(results) if is_flat else min(results)[:-1])
        tile = max(_TILE * self._rows // max(map(math.prod, results)), 1)
        if any(each.step == "product" for each in instructions):
            tile = max(tile // ROWS_AT_ONCE, 4) * ROWS_AT_ONCE
        self._tile = min(tile, self._rows)
        self._steps: list[list[int]] = []
        self._seconds = 0.0
        self._in_scratch: dict[Hashable, tuple[int, int]] = {}
        # By width, the offsets of the tiles that are not in use.
        self._free: defaultdict[int, list[int]] = defaultdict(list)
        self._scratch_size = 0

    def phase(self) -> Phase:
        for each in self._instructions:
            self._write(each)
        words = [self._tile, len(self._steps), *(word for step in self._steps for word in step)]
        table, shapes = np.array(words, np.int64), [self._shapes[y] for y in self._writes]
        size = self._scratch_size + LANES
        return Phase(table, size, self._reads, self._writes, shapes, self._rows, self._seconds)

    def _write(self, instruction: Instruction) -> None:
        step, operands, y, _ = instruction
        shape, width = self._shapes[y], self._width(y)
        places, details, ended = [], [], []
        cost = _CHEAP if step in FUNCTIONS and step not in COSTLY else _COSTLY
        for x in operands:
            size = math.prod(self._shapes[x])
            is_number = size == 1 and x in self._constants
            if step not in FUNCTIONS or size == math.prod(shape):
                places.append(self._place(x))
            elif is_number:
                places.append(self._place(x)._replace(stride=0))
            else:
                ended.append(stretched := object())
                places.append(self._allocate(stretched, width))
                source, axes = self._place(x)._replace(stride=0), _axes(self._shapes[x], shape)
                self._add("broadcast", [places[-1], source], [width, len(axes) // 2, *axes], _CHEAP)
            details.append(0 if is_number else -1)
        if step == "product":
            depth = self._width(operands[0])
            places[1] = places[1]._replace(stride=0)
            details, cost = [depth], depth * _MULTIPLICATION
        result = self._place(y) if y in self._arrays else self._allocate(y, width)
        self._add(step, [result, *places], [width, *details], cost)
        ended += [x for x in operands if self._last_reader[x] is instruction]
        for x in ended:
            if tile := self._in_scratch.pop(x, None):
                self._free[tile[0]].append(tile[1])

    def _add(self, step: str, places: list[Place], details: list[int], cost: float) -> None:
        self._steps.append(step_words(step_address(step, len(places) - 1), places, details))
        self._seconds += cost * details[0] * self._rows

    def _width(self, x: Hashable) -> int:
        return math.prod(self._shapes[x]) // self._rows

    def _place(self, x: Hashable) -> Place:
        if x in self._in_scratch:
            return Place(SCRATCH, self._in_scratch[x][1])
        return Place(self._arrays.get(x, _POOL), self._constants.get(x, 0), self._width(x))

    def _allocate(self, x: Hashable, width: int) -> Place:
        if not self._free[width]:
            self._free[width].append(self._scratch_size)
            # With the vector of room that broadcasting needs.
            self._scratch_size += (self._tile * width // LANES + 2) * LANES
        self._in_scratch[x] = width, self._free[width].pop()
        return self._place(x)


def _axes(operand: Shape, result: Shape) -> list[int]:
    """Sizes and strides, from the last axis on. Neighbours that repeat or move alike are one."""
    axes: list[int] = []
    stride = 1
    for own, size in zip([*operand[::-1], *[1] * len(result)], result[::-1], strict=False):
        if size > 1 and axes and bool(axes[-1]) == (own > 1):
            axes[-2] *= size
        elif size > 1:
            axes += [size, stride if own > 1 else 0]
        stride *= own
    return axes
