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

    def __repr__(self) -> str:
        # Of the counts, only the first is shown when it is 0.
        counts = [(name, n) for name, n in self._asdict().items() if isinstance(n, int)]
        parts = [", ".join(f"{n} {name}" for name, n in counts if n or name == "succeeded")]
        if runs := sum(self.batch_sizes.values()):
            rows = sum(size * count for size, count in self.batch_sizes.items())
            parts.append(f"{rows / runs:.1f} rows a run")
        if self.latency:
            parts.append(", ".join(f"p{p} {s * 1000:.3f} ms" for p, s in self.latency.items()))
        return f"<ModelStats: {'; '.join(parts)}>"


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
