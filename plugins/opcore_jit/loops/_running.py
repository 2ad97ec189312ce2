"""Running a formula on the arrays that arrive, with a plan for each set of shapes."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import empty, ndarray

from opcore_jit.loops._formula import Formula
from opcore_jit.loops._phases import Phase, phases_of
from opcore_jit.loops._sharing import run_shared
from opcore_jit.native.compiling import drive_briefly, step_address

_FLOAT32 = np.dtype(np.float32)
# Work up to this long keeps the GIL, and is neither shared nor cancelled.
_BRIEF_SECONDS = 2e-4
_MOST_PLANS = 256


class _Plan(NamedTuple):
    # Each with the values that are not needed after it.
    phases: Sequence[tuple[Phase, Sequence[Hashable]]]
    is_brief: bool


class Runner:
    """Any number of threads may use one at once."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self._plans: dict[Hashable, _Plan | None] = {}
        # Now, so that no call has to wait for the compiler.
        step_address("broadcast", 1)
        for each in formula.instructions:
            step_address(each.step, len(each.operands))

    def run_if_brief(self, *inputs: Any) -> list[Any] | None:
        return self.run(inputs, None)

    def run(self, inputs: Sequence[Any], check: Callable[[], object] | None) -> list[Any] | None:
        """New arrays, or None if the inputs do not suit the steps.

        Long work calls `check` now and then, and is declined if there is none.
        """
        shapes = []
        for x in inputs:
            if type(x) is not ndarray or x.dtype != _FLOAT32:
                return None
            if not ((flags := x.flags).c_contiguous and flags.aligned):
                return None
            shapes.append(x.shape)
        plan = self._plans.get(key := tuple(shapes)) or self._plan(key)
        if plan is None or not (plan.is_brief or check):
            return None
        values: dict[Hashable, Any] = dict(enumerate(inputs))
        for phase, ended in plan.phases:
            table, scratch_size, reads, writes, results, rows, seconds = phase
            arrays = [self._formula.pool]
            for x in reads:
                arrays.append(values[x])
            for y, shape in zip(writes, results):  # noqa: B905 - The keyword would triple its cost.
                values[y] = array = empty(shape, _FLOAT32)
                arrays.append(array)
            if check and seconds > _BRIEF_SECONDS:
                run_shared(phase, arrays, check)
            else:
                drive_briefly((table, empty(scratch_size, _FLOAT32), *arrays), 0, rows)
            for x in ended:
                del values[x]
        return list(map(values.__getitem__, self._formula.outputs))

    def _plan(self, key: tuple[Any, ...]) -> _Plan | None:
        if key in self._plans:
            return self._plans.get(key)
        formula, plan = self._formula, None
        if shapes := formula.shapes_for(key):
            phases = phases_of(formula, shapes)
            needed, steps = set(formula.outputs), []
            for phase in reversed(phases):
                steps.append((phase, [x for x in phase.reads if x not in needed]))
                needed.update(phase.reads)
            plan = _Plan(steps[::-1], sum(each.seconds for each in phases) <= _BRIEF_SECONDS)
        if len(self._plans) >= _MOST_PLANS:
            self._plans.clear()
        self._plans[key] = plan
        return plan
