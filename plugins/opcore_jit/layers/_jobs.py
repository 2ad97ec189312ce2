"""A *job* is one call of a generated function, which several threads enter at once.

The function takes a tuple of arrays. The first holds integers: a counter from which the threads
draw their tasks, the number of tasks, and then the job's sizes. Which thread does a task never
changes its bits.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from opcore_jit.native.driver import data_address
from opcore_jit.native.ir import FLOATS, INT, LANES, POINTER, Code, Register

Floats: TypeAlias = NDArray[np.float32]
# The time of so many multiplications, a few microseconds, repays a second thread.
LEAST_TO_SHARE = 1 << 18


class Team(Protocol):
    def size(self) -> int:
        """The number of threads."""

    def run(self, function: int, arrays: tuple[Any, ...], threads: int, /) -> None:
        """Call the function at that address on up to so many threads, and wait for them all."""


class JobCode(Code):
    def __init__(self) -> None:
        super().__init__(POINTER)
        self._words = self.array(0)
        self.task_count = self._words.word(1)

    def array(self, number: int) -> Register:
        return data_address(self.parameters[0], number).cast("inttoptr", POINTER)

    def sizes(self, count: int) -> list[Register]:
        return [self._words.word(2 + n) for n in range(count)]

    def thread_number(self, sizes: int) -> Register:
        """From 0 on. It needs another counter, which follows so many sizes."""
        return self._words.at(2 + sizes, INT).count_up()

    @contextmanager
    def tasks(self) -> Iterator[Register]:
        # No thread can be given more than all of them.
        with self.loop(0, self.task_count):
            task = self._words.count_up()
            with self.when(task >= self.task_count):
                self.lines += ["ret void", f"unreached{len(self.lines)}:"]
            yield task

    def number(self, word: Register) -> Register:
        """A vector of the float whose bits `bits_of` gave."""
        return word.cast("trunc", "i32").cast("bitcast", "float").splat(FLOATS)


def part(number: Register, parts: Register, size: Register) -> tuple[Register, Register]:
    """The start and the end of one of some nearly equal parts."""
    return number * size // parts, (number + 1) * size // parts


def bits_of(number: float) -> int:
    return int.from_bytes(struct.pack("<f", number), "little")


def aligned_zeros(count: int) -> Floats:
    """No vector of these lies across two cache lines."""
    room = np.zeros(count + LANES, np.float32)
    start = -room.ctypes.data // 4 % LANES
    return room[start : start + count]
