"""A chain: operators that one thread runs back to back, and its place in the net's graph."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import length_hint
from typing import Any

from numpy import asarray, dtype, ndarray

from opcore.runtime.binding._operator import Operator
from opcore.runtime.binding._steps import Step
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._events import Event

# One of three forms:
#   (None, None, None, None, step)
#   (ufunc, a, b, y, step)                 the step has a shortcut between these blobs
#   (None, attempt, chain, None, None)     a fusion, and what to run if it declines
_Instruction = tuple[Any, Any, Any, Any, Step | None]
_FLOAT32 = dtype("float32")
# Up to this many elements, a new result costs less than checking the old one as a buffer.
_SHORTCUT_SIZE = 16384


class Chain:
    __slots__ = (
        "_cursor",
        "_program",
        "_sources",
        "backend",
        "cost",
        "device",
        "early_children",
        "index",
        "lane",
        "last_sample",
        "late_children",
        "launched_parents",
        "may_block",
        "multithreaded",
        "operators",
    )

    def __init__(self, index: int, operators: Sequence[Operator]) -> None:
        self.index = index
        self.operators = operators
        self.use_steps(None)
        self.may_block = self.multithreaded = False
        for operator in operators:
            self.may_block |= operator.placement.may_block
            self.multithreaded |= operator.placement.multithreaded
        self.device = operators[0].placement.device
        self.backend = operators[0].placement.backend
        self.lane = 0
        # Children are numbers, so that a dropped net is freed at once and without recursion.
        # Early ones may start when this chain is launched, late ones when its work has ended.
        self.early_children: list[int] = []
        self.late_children: list[int] = []
        # The parents that may still be running when this chain starts.
        self.launched_parents: list[int] = []
        # Seconds: the lesser of the last two timings, or None before the first.
        self.cost: float | None = None
        self.last_sample = float("inf")
        self._cursor: Iterator[_Instruction] | None = None

    def use_steps(self, steps: Mapping[int, Step] | None) -> None:
        """Run these, given by the operators' positions, or else the operators' own."""
        # The operator behind each instruction, or the chain that a fused one stands for.
        self._sources: Sequence[Operator | Chain] = self.operators
        self._program: list[_Instruction] = [
            (each.ufunc, each.inputs[0], each.inputs[1], each.outputs[0], each.step)
            if each.ufunc and steps is None
            else (None, None, None, None, each.step if steps is None else steps[each.index])
            for each in self.operators
        ]

    def fuse(self, fusions: Sequence[tuple[int, int, Callable[[], bool]]]) -> None:
        """Try each function in place of the operators from its start up to its stop."""
        self.use_steps(None)
        sources: list[Operator | Chain] = list(self.operators)
        for start, stop, attempt in reversed(fusions):
            unfused = Chain(self.index, self.operators[start:stop])
            sources[start:stop] = [unfused]
            self._program[start:stop] = [(None, attempt, unfused, None, None)]
        self._sources = sources

    def run(self, token: Cancellation) -> Event | None:
        """Returns the last operator's event if that is asynchronous."""
        # The iterator's position tells which operator is running, at no cost per operator.
        self._cursor = cursor = iter(self._program)
        event = None
        try:
            for ufunc, a, b, y, step in cursor:
                if token.cancelled:
                    return None
                # Written out here, because a call would cost a third as much as a small Add.
                if ufunc is not None:
                    a, b = a.value, b.value
                    try:
                        if a.dtype is _FLOAT32 and b.dtype is _FLOAT32 and a.size <= _SHORTCUT_SIZE:
                            a = ufunc(a, b)
                            y.value = a if type(a) is ndarray else asarray(a)
                            continue
                    except (AttributeError, ValueError):
                        pass  # The kernel knows how to explain it.
                    finally:
                        a = b = None  # They would count as holders of the arrays.
                if step is None:
                    event = None if a() else b.run(token)
                    continue
                event = step()
        except Exception as error:
            source = self._sources[-1 - length_hint(cursor)]
            explained = source.explain(error) if isinstance(source, Operator) else error
            if explained is error:
                raise
            raise explained from error
        finally:
            self._cursor = None
        return event

    def running(self) -> Operator | None:
        cursor = self._cursor
        source = (
            None
            if cursor is None
            else self._sources[max(-len(self._sources), -1 - length_hint(cursor))]
        )
        return source.running() if isinstance(source, Chain) else source
