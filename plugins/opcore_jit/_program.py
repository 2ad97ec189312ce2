"""A run of instructions with its buffers, planned for the shapes that its inputs have now."""

import math
from collections.abc import Sequence

import numpy as np

from opcore import Blob, PlannedBuffers, TensorType
from opcore_jit import _instructions as code
from opcore_jit._instructions import Instruction
from opcore_jit._loop import execute, new_scratch
from opcore_jit._shapes import Shape, extend_shapes, matrix_sizes

_FLOAT32 = np.dtype(np.float32)
# Planning costs as much as several ordinary runs, so a plan that serves fewer was not worth it.
_WORTHWHILE_RUNS = 16
_LONGEST_PAUSE = 1024


class Program:
    def __init__(self, instructions: Sequence[Instruction]) -> None:
        self._instructions = instructions
        self._inputs: dict[Blob, None] = {}
        self._outputs: set[Blob] = set()
        for each in instructions:
            self._inputs |= {x: None for x in (each.a, each.b) if x not in self._outputs}
            self._outputs.add(each.y)
        self._scratch = new_scratch()
        self._plan: tuple[PlannedBuffers, np.ndarray] | None = None
        # The runs that the plan has served, those still to be declined, and the next such pause.
        self._served = self._pause = self._next_pause = 0

    def attempt(self) -> bool:
        if self._plan is None:
            self._pause -= 1
            if self._pause >= 0:
                return False
            self._plan = self._make_plan()
        plan = self._plan
        if plan and plan[0].refresh():
            execute(plan[1], plan[0].addresses, self._scratch)
            self._served += 1
            return True
        self._plan = None
        if plan:
            plan[0].close()
        # One failure is a new shape. More are a habit, and lead to ever longer pauses.
        self._pause = 0 if self._served >= _WORTHWHILE_RUNS else self._next_pause
        self._served, self._next_pause = 0, min(2 * self._pause + 1, _LONGEST_PAUSE)
        return False

    def _make_plan(self) -> tuple[PlannedBuffers, np.ndarray] | None:
        shapes: dict[Blob, Shape] = {}
        for blob in self._inputs:
            found = TensorType.of(blob.value)
            if found is None or found.dtype != _FLOAT32:
                return None
            shapes[blob] = found.shape
        if not extend_shapes(self._instructions, shapes):
            return None
        slots = {blob: number for number, blob in enumerate(shapes)}
        rows = np.array([_row(each, slots, shapes) for each in self._instructions], np.uint32)
        types = {blob: TensorType(shape, _FLOAT32) for blob, shape in shapes.items()}
        return PlannedBuffers(types, self._inputs, self._outputs), rows


def _row(each: Instruction, slots: dict[Blob, int], shapes: dict[Blob, Shape]) -> list[int]:
    a, b, y = shapes[each.a], shapes[each.b], shapes[each.y]
    sizes = [math.prod(a), math.prod(b), math.prod(y)]
    if each.opcode == code.PRODUCT:
        rows, depth, _, columns = matrix_sizes(each, a, b)
        sizes = [rows, depth, columns]
    return [each.opcode, slots[each.a], slots[each.b], slots[each.y], each.detail, *sizes]
