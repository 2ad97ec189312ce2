"""Call models from threads and tasks at once: python tools/soak_serving.py [CALLS] [SEED]

Every answer is checked. Memory and threads are printed after each tenth, and must stay level.
"""

import importlib
import sys
import threading
import time
from collections import Counter
from pathlib import Path

_ROUNDS = 10


def resident_mebibytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256


def main(calls: int = 100_000, seed: int = 0) -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
    # Threads that switch often meet more races.
    sys.setswitchinterval(1e-4)
    soaks, started = importlib.import_module("serving_soak").soaks(), time.monotonic()
    for number in range(_ROUNDS):
        for soak in soaks:
            soak.run(calls // (_ROUNDS * len(soaks)), seed * _ROUNDS + number)
        outcomes: Counter[str] = sum((soak.outcomes for soak in soaks), Counter())
        print(
            f"{outcomes.total()} calls in {time.monotonic() - started:.0f} s; "
            f"{resident_mebibytes():.0f} MiB, {threading.active_count()} threads",
            flush=True,
        )
    print(dict(outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
