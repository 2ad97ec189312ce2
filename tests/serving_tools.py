"""What the tests of serving share."""

import asyncio
import concurrent.futures
import time

import opcore
from harness import PATIENCE


class Gate:
    """The asynchronous operator Gate, which holds every run, on any loop, until it is opened."""

    def __init__(self):
        self.entered = self.cancelled = 0
        self.loops = set()
        self._opened = concurrent.futures.Future()

        @opcore.op("Gate")
        async def gate(x):
            self.entered += 1
            self.loops.add(asyncio.get_running_loop())
            try:
                await asyncio.shield(asyncio.wrap_future(self._opened))
            except asyncio.CancelledError:
                self.cancelled += 1
                raise
            return x

        self.kernel = gate

    def open(self):
        self._opened.set_result(None)


async def until(condition):
    """For states that raise no event, such as the length of a queue."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.001)
