"""A formula: what a run of operators computes, in terms of steps and for any shapes."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from opcore_jit.native.ir import LANES

Shape: TypeAlias = tuple[int, ...]
Floats: TypeAlias = NDArray[np.float32]
# The shape of a result from those of its operands, or None if the steps cannot compute it.
ShapeRule: TypeAlias = Callable[..., Shape | None]


def broadcast(first: Shape, *others: Shape) -> Shape | None:
    if all(each in (first, ()) for each in others):
        return first
    try:
        return np.broadcast_shapes(first, *others)
    except (ValueError, RuntimeError):  # The second is for too many axes.
        return None


def alike(first: Shape, *others: Shape) -> Shape | None:
    return first if all(each == first for each in others) else None


@dataclass(eq=False)
class Constant:
    data: Floats


class Instruction(NamedTuple):
    """One step. A value is a `Constant`, or any other object that serves as its name."""

    step: str
    operands: Sequence[Hashable]
    result: Hashable
    shape: ShapeRule = broadcast


class Translation(NamedTuple):
    """One operator. Its last instruction gives its result."""

    instructions: Sequence[Instruction]
    inputs: Sequence[Hashable]
    # The operator's own rule for its inputs, which may refuse shapes that its steps would take.
    shape: ShapeRule


class Formula:
    """Its values are numbers: first the inputs, and then constants and results as they come."""

    def __init__(
        self,
        translations: Sequence[Translation],
        inputs: Sequence[Hashable],
        outputs: Sequence[Hashable],
        constants: Mapping[Any, Floats],
    ) -> None:
        numbers = {name: number for number, name in enumerate(inputs)}

        def numbered(*names: Hashable) -> list[Hashable]:
            return [numbers.setdefault(name, len(numbers)) for name in names]

        self._translations = [
            Translation(
                [
                    Instruction(step, numbered(*operands), numbered(result)[0], shape)
                    for step, operands, result, shape in each.instructions
                ],
                numbered(*each.inputs),
                each.shape,
            )
            for each in translations
        ]
        self.instructions = [i for each in self._translations for i in each.instructions]
        self.outputs = numbered(*outputs)
        self._fill_pool(
            {
                number: name.data if isinstance(name, Constant) else constants[name]
                for name, number in numbers.items()
                if isinstance(name, Constant) or name in constants
            }
        )

    def _fill_pool(self, constants: Mapping[Hashable, Floats]) -> None:
        """All constants lie in one array, each on a cache line. One number fills a vector."""
        self._constant_shapes = {value: data.shape for value, data in constants.items()}
        self.offsets: dict[Hashable, int] = {}
        end = 0
        for value, data in constants.items():
            self.offsets[value], end = end, end + data.size + -data.size % LANES
        memory = np.zeros(end + LANES, np.float32)
        self.pool = memory[-memory.ctypes.data // 4 % LANES :]
        for value, data in constants.items():
            self.pool[self.offsets[value] :][: LANES if data.size == 1 else data.size] = data.flat

    def shapes_for(self, inputs: Sequence[Shape]) -> dict[Hashable, Shape] | None:
        """Those of all values. None if one is empty, or if an operator would refuse its own."""
        shapes = dict(enumerate(inputs)) | self._constant_shapes
        for instructions, given, rule in self._translations:
            for each in instructions:
                shape = each.shape(*(shapes[x] for x in each.operands))
                if shape is None or not math.prod(shape):
                    return None
                shapes[each.result] = shape
            if rule(*(shapes[x] for x in given)) != shapes[instructions[-1].result]:
                return None
        return shapes
