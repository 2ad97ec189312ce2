"""What `Model.stats` tells."""

from collections import Counter, deque
from typing import NamedTuple

import numpy as np

from opcore._errors import OverloadedError, RunCancelledError

_LATENCIES_KEPT = 10_000
_PERCENTILES = (50, 90, 99, 100)


class ModelStats(NamedTuple):
    """Counts of calls since the model was loaded. docs/serving.md describes each."""

    succeeded: int
    failed: int
    cancelled: int
    timed_out: int
    refused: int
    # The calls that are under way now.
    waiting: int
    running: int
    # How many runs had each number of rows.
    batch_sizes: dict[int, int]
    # Seconds, by percentile, of the latest calls that succeeded. Their waits count.
    latency: dict[int, float]


class Tally:
    """Its owner's lock guards it."""

    def __init__(self) -> None:
        self.succeeded = 0
        self.latencies: deque[float] = deque(maxlen=_LATENCIES_KEPT)
        self.batch_sizes: Counter[int] = Counter()
        self._failures = dict.fromkeys(("failed", "cancelled", "timed_out", "refused"), 0)

    def count_failure(self, error: BaseException) -> None:
        if isinstance(error, OverloadedError):
            kind = "refused"
        elif isinstance(error, RunCancelledError):
            kind = "timed_out" if isinstance(error, TimeoutError) else "cancelled"
        else:
            # Ctrl-C and asyncio's cancellation are no Exceptions.
            kind = "failed" if isinstance(error, Exception) else "cancelled"
        self._failures[kind] += 1

    def stats(self, waiting: int, running: int) -> ModelStats:
        seconds = np.percentile(self.latencies, _PERCENTILES).tolist() if self.latencies else []
        return ModelStats(
            self.succeeded,
            **self._failures,
            waiting=waiting,
            running=running,
            batch_sizes=dict(sorted(self.batch_sizes.items())),
            latency=dict(zip(_PERCENTILES, seconds, strict=False)),
        )
