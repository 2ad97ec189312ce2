"""Which calls wait, which run in which frame, and which may start next.

Nothing here runs, waits or locks. The dispatcher calls it with its lock held.
"""

import itertools
import time
from collections import OrderedDict

from opcore._cores import core_count
from opcore.models.serving._calls import Batch, Call, Limits

# How many calls, for each row of a batch, are looked at in search of those that fit it.
_LOOK_AHEAD = 16


class CallQueue:
    """A model that is `paced` has batches and several frames, and never blocks a thread.

    A batch that started whenever a frame was free would stay small, and compete for the cores with
    the others. So it waits until those have ended or wait for I/O; a full one only for a core.
    """

    def __init__(self, limits: Limits, is_paced: bool) -> None:
        self._limits = limits
        self._is_paced = is_paced
        self._cores = core_count()
        self.waiting: OrderedDict[Call, None] = OrderedDict()
        # By the number of the frame.
        self.running: dict[int, Batch] = {}

    def can_start_alone(self, call: Call) -> bool:
        if call.key is not None and call.rows < self._limits.max_batch and self._limits.max_wait:
            return False
        if not (self.running or self.waiting):
            return True
        return not self.waiting and self._has_frame_for(call) and not self._computing()

    def is_full(self) -> bool:
        """Calls that are about to start, or to fill a batch that is, do not count."""
        limits = self._limits
        if limits.max_queue is None:
            return False
        frames = max(limits.concurrency - len(self.running), 0)
        frames = min(frames, not self._computing()) if self._is_paced else frames
        return len(self.waiting) >= limits.max_queue + frames * limits.max_batch

    def next_calls(self) -> list[Call] | float | None:
        """The calls to start now; or the seconds to wait for more; or None until a run pauses."""
        first = next(iter(self.waiting), None)
        if first is None or not self._has_frame_for(first):
            return None
        calls, is_full = self._gathered(first)
        if self._computing() >= (self._cores if is_full else 1):
            return None
        patience = first.since + self._limits.max_wait - time.perf_counter()
        return calls if is_full or patience <= 0 else patience

    def start(self, batch: Batch) -> None:
        """In the lowest free frame, so that few frames are ever made."""
        number = 0
        while number in self.running:
            number += 1
        batch.frame = number
        self.running[number] = batch

    def end(self, batch: Batch) -> None:
        """This may be called twice, and for a batch that has not started."""
        if self.running.get(batch.frame) is batch:
            del self.running[batch.frame]

    def retry_in_halves(self, calls: list[Call]) -> None:
        """The fault of one call is found in a few runs, which come before all others."""
        for half in (calls[len(calls) // 2 :], calls[: len(calls) // 2]):
            key = object()
            for call in reversed(half):
                call.key, call.batch, call.is_retried = key, None, True
                self.waiting[call] = None
                self.waiting.move_to_end(call, last=False)

    def _has_frame_for(self, call: Call) -> bool:
        if not self.running:
            return True
        if call.is_exclusive or (0 in self.running and self.running[0].calls[0].is_exclusive):
            return False
        return call.is_unlimited or len(self.running) < self._limits.concurrency

    def _computing(self) -> int:
        return sum(not each.is_waiting() for each in self.running.values()) if self._is_paced else 0

    def _gathered(self, first: Call) -> tuple[list[Call], bool]:
        """The first call's batch, and whether waiting could add nothing to it."""
        calls, room = [first], self._limits.max_batch - first.rows
        if first.key is None:
            return calls, True
        for call in itertools.islice(self.waiting, 1, _LOOK_AHEAD * self._limits.max_batch):
            # No call overtakes one that changes the weights.
            if room <= 0 or call.is_exclusive or (call.key == first.key and call.rows > room):
                return calls, True
            if call.key == first.key:
                calls.append(call)
                room -= call.rows
        return calls, room <= 0 or first.is_retried
