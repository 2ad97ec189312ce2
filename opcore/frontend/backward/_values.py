"""A backward pass under construction, in which each write to a blob is a value of its own.

Gradient rules reuse names freely: every reader of `x` calls its share `x_grad`. Tracking values
instead of names lets a share be renamed after the fact, and shows when a name is reused too early.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from opcore.proto import OperatorDef


class Value:
    """One content of a blob. `order` ranks the backward pass's writes, and is -1 for the rest."""

    __slots__ = ("last_read", "name", "order")

    def __init__(self, name: str, order: int = -1) -> None:
        self.name = name
        self.order = order
        self.last_read = -1


class Rows(NamedTuple):
    """A sparse gradient."""

    indices: Value
    values: Value


GradientValue: TypeAlias = Value | Rows


def parts(gradient: GradientValue) -> Sequence[Value]:
    return gradient if isinstance(gradient, Rows) else (gradient,)


class Tape:
    """The operators so far, with the values that each reads and writes."""

    def __init__(self) -> None:
        self.writes = 0
        self._steps: list[tuple[OperatorDef, Sequence[Value], Sequence[Value]]] = []
        self._existing: dict[str, Value] = {}

    def existing(self, name: str) -> Value:
        """What a blob holds when the backward pass starts."""
        return self._existing.get(name) or self._existing.setdefault(name, Value(name))

    def append(
        self, operator: OperatorDef, inputs: Sequence[Value], outputs: Iterable[str]
    ) -> list[Value]:
        """The operator's own blob names are ignored; `finish` fills them in."""
        for value in inputs:
            value.last_read = len(self._steps)
        written = [Value(name, order) for order, name in enumerate(outputs, self.writes)]
        self.writes += len(written)
        self._steps.append((operator, inputs, written))
        return written

    def keep_past_last_operator(self, values: Iterable[Value]) -> None:
        """Forbid the operator that was just appended to write over these inputs."""
        for value in values:
            value.last_read = len(self._steps)

    def finish(self, results: Iterable[Value], forward_names: Iterable[str]) -> list[OperatorDef]:
        """Name the values, moving aside each write that would destroy one still needed."""
        for value in results:
            value.last_read = len(self._steps)
        taken = {*forward_names, *self._existing}
        taken.update(value.name for _, _, outputs in self._steps for value in outputs)
        numbers = itertools.count()
        holders = dict(self._existing)
        for position, (operator, inputs, outputs) in enumerate(self._steps):
            for value in outputs:
                holder = holders.get(value.name)
                is_taken = holder and (
                    holder.last_read > position or holder.order >= outputs[0].order
                )
                if is_taken and value.name:
                    spares = (f"_{value.name}_spare_{number}" for number in numbers)
                    value.name = next(name for name in spares if name not in taken)
                holders[value.name] = value
            operator.input[:] = [value.name for value in inputs]
            operator.output[:] = [value.name for value in outputs]
        return [operator for operator, _, _ in self._steps]
