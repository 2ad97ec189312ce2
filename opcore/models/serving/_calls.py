"""One call of a model, and the limits within which calls are served."""

import time
from collections.abc import Callable, Hashable
from contextvars import Context
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from opcore._errors import NetError, shown
from opcore.runtime.concurrency._cancellation import Cancellation

if TYPE_CHECKING:
    import asyncio


@dataclass(frozen=True)
class Limits:
    """The keywords of `load` that docs/serving.md describes."""

    concurrency: int = 1
    max_batch: int = 1
    max_wait: float = 0.0
    max_queue: int | None = None

    def __post_init__(self) -> None:
        counts = {"concurrency": 1, "max_batch": 1} | (
            {} if self.max_queue is None else {"max_queue": 0}
        )
        for name, least in counts.items():
            if not (isinstance(value := getattr(self, name), Integral) and int(value) >= least):
                raise NetError(f"{name} is a whole number from {least} up, not {shown(value)}")
        if not (isinstance(self.max_wait, Real) and 0 <= self.max_wait < float("inf")):
            given = shown(self.max_wait)
            raise NetError(f"max_wait is a number of seconds from 0 up, not {given}")
        if self.max_wait and self.max_batch == 1:
            raise NetError("max_wait is the wait for a fuller batch, so it needs max_batch")

    @property
    def mixes_calls(self) -> bool:
        return self.concurrency > 1 or self.max_batch > 1


class Call:
    """The class holds the defaults, so that a call that never waits sets few attributes."""

    # Calls with equal keys may share a batch, and one with None shares none.
    key: Hashable = None
    rows = 1
    # One that gives weights has the model to itself.
    is_exclusive = False
    # One from a net that the model was added to is limited by that net's callers alone.
    is_unlimited = False
    # Of one that waits: where it runs, and what tells its caller of the end.
    context: Context
    loop: "asyncio.AbstractEventLoop | None" = None
    notify: Callable[[], object]
    batch: "Batch | None" = None
    is_retried = False
    # Set when its caller has gone.
    is_abandoned = False
    outcome: dict[str, Any] | BaseException | None = None

    def __init__(self, inputs: dict[str, Any], timeout: float | None) -> None:
        self.inputs = inputs
        self.timeout = timeout
        self.since = time.perf_counter()

    @property
    def seconds_left(self) -> float:
        return (
            float("inf")
            if self.timeout is None
            else self.since + self.timeout - time.perf_counter()
        )


class Batch:
    """The calls of one run."""

    # The number of its frame.
    frame = -1
    # Whether its run holds no thread at the moment.
    is_waiting: Callable[[], bool] = bool

    def __init__(self, calls: list[Call]) -> None:
        self.calls = calls
        self.token = Cancellation()
