"""A chain: operators that one thread runs back to back, and its place in the net's graph."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import length_hint
from typing import Any

from numpy import asarray, dtype, ndarray

from opcore.runtime.binding._frame import Frame
from opcore.runtime.binding._thunks import Thunk
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.blobs._tracking import peek
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._events import Event

# What the loop does at one point, and the operator's index in the frame. One of three forms:
#   (None, None, None, None, thunk, index)
#   (ufunc, a, b, y, thunk, index)              a ufunc on these blobs may stand in for the thunk
#   (None, attempt, chain, None, None, None)    a fusion, and what to run if it declines
_Entry = tuple[Any, Any, Any, Any, Thunk | None, int | None]
_FLOAT32 = dtype("float32")
# Up to this many elements, a new result costs less than checking the old one as a buffer.
_SHORTCUT_SIZE = 16384


class Chain:
    __slots__ = (
        "_cursor",
        "_entries",
        "backend",
        "cost",
        "device",
        "early_children",
        "frame",
        "index",
        "last_sample",
        "late_children",
        "launched_parents",
        "may_block",
        "multithreaded",
        "operators",
        "pool",
    )

    def __init__(self, index: int, frame: Frame, operators: Sequence[int]) -> None:
        self.index = index
        self.frame = frame
        # Their indices in the frame.
        self.operators = operators
        self._entries = self._plain_entries()
        instructions = frame.program.instructions
        placements = {instructions[each].placement for each in operators}
        self.may_block = any(each.may_block for each in placements)
        self.multithreaded = any(each.multithreaded for each in placements)
        first = instructions[operators[0]].placement
        self.device, self.backend = first.device, first.backend
        # The number of the pool whose threads run it.
        self.pool = 0
        # Children are numbers, so that a dropped net is freed at once and without recursion.
        # Early ones may start when this chain is launched, late ones when its work has ended.
        self.early_children: list[int] = []
        self.late_children: list[int] = []
        # The parents that may still be running when this chain starts.
        self.launched_parents: list[int] = []
        # Seconds: the lesser of the last two timings, or None before the first.
        self.cost: float | None = None
        self.last_sample = float("inf")
        self._cursor: Iterator[_Entry] | None = None

    def _plain_entries(self) -> list[_Entry]:
        program, blobs, thunks = self.frame.program, self.frame.blobs, self.frame.thunks
        # The shortcut would skip the emptying of small blobs.
        frees = () if program.free_from_bytes else program.frees
        entries: list[_Entry] = []
        for index in self.operators:
            _, placement, inputs, outputs, arguments, _ = program.instructions[index]
            ufunc = placement.kernel.ufunc
            is_plain = ufunc and not arguments and index not in self.frame.transferring
            if is_plain and len(inputs) == 2 and len(outputs) == 1:
                a, b, y = blobs.get(inputs[0]), blobs.get(inputs[1]), blobs.get(outputs[0])
                if a and b and y and y is not a and y is not b and index not in frees:
                    entries.append((ufunc, a, b, y, thunks[index], index))
                    continue
            entries.append((None, None, None, None, thunks[index], index))
        return entries

    def wrap_thunks(self, wrap: Callable[[int], Thunk]) -> None:
        """Run other thunks, made from the operators' indices, with no shortcut or fusion."""
        self._entries = [(None, None, None, None, wrap(index), index) for index in self.operators]

    def fuse(self, fusions: Sequence[tuple[Sequence[int], Callable[[], bool]]]) -> None:
        """Try each function in place of the operators at some consecutive places in this chain."""
        entries = self._plain_entries()
        for places, attempt in sorted(fusions, key=lambda fusion: -fusion[0][0]):
            span = slice(places[0], places[-1] + 1)
            unfused = Chain(self.index, self.frame, self.operators[span])
            watched = [b for i in unfused.operators for b in self.frame.transferring.get(i, ())]
            guarded = partial(_attempt_on_host, attempt, watched) if watched else attempt
            entries[span] = [(None, guarded, unfused, None, None, None)]
        self._entries = entries

    def run(self, token: Cancellation) -> Event | None:
        """Returns the last operator's event if that is asynchronous."""
        # The iterator's position tells other threads which operator is running, at no cost.
        self._cursor = cursor = iter(self._entries)
        event = index = None
        try:
            for ufunc, a, b, y, thunk, index in cursor:  # noqa: B007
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
                if thunk is None:
                    event = None if a() else b.run(token)
                    continue
                event = thunk()
        except Exception as error:
            explained = error if index is None else self.frame.explain(index, error)
            if explained is error:
                raise
            raise explained from error
        finally:
            self._cursor = None
        return event

    def locate(self, index: int) -> str:
        program = self.frame.program
        return program.locate(program.instructions[index])

    def running(self) -> str | None:
        """Where it is now, if it is running."""
        entries, cursor = self._entries, self._cursor
        if cursor is None:
            return None
        _, _, unfused, _, _, index = entries[max(0, len(entries) - 1 - length_hint(cursor))]
        return unfused.running() if index is None else self.locate(index)


def _attempt_on_host(attempt: Callable[[], bool], inputs: Sequence[Blob]) -> bool:
    """A fusion reads the blobs themselves, so it cannot serve if one lies on a device."""
    return all(type(peek(blob)) is ndarray for blob in inputs) and attempt()
