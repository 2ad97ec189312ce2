"""One contestant on one workload, in its own process: `worker CONTESTANT FOLDER WARM_UP`.

It reports its first result, warms up, and then for each line of input runs for that many seconds.
"""

from __future__ import annotations

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarking.contestants import CONTESTANTS, Work

# By then a small net has been fused.
WARM_UP_OPERATORS = 600_000


def seconds_per_run(run: Callable[[], Any], duration: float, most: int = sys.maxsize) -> float:
    start, runs, elapsed = time.perf_counter(), 0, 0.0
    while runs == 0 or (elapsed < duration and runs < most):
        run()
        runs, elapsed = runs + 1, time.perf_counter() - start
    return elapsed / runs


def peak_bytes() -> int:
    if sys.platform == "linux":
        # There, ru_maxrss starts from the size of the parent.
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def report(value: object) -> None:
    print(json.dumps(value), flush=True)


def answer_turns(run: Callable[[], Any], warm_up_seconds: float, warm_up_runs: int) -> None:
    report(np.ravel(run())[:1000].tolist())
    report(seconds_per_run(run, warm_up_seconds, warm_up_runs))
    for line in sys.stdin:
        report([seconds_per_run(run, float(line)), peak_bytes()])


def main() -> None:
    work = Work(Path(sys.argv[2]))
    run = CONTESTANTS[sys.argv[1]][0](work)
    answer_turns(run, float(sys.argv[3]), WARM_UP_OPERATORS // work.operators)


if __name__ == "__main__":
    main()
