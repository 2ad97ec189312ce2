"""Threads and tasks call models at once, with planted failures.

tools/soak_serving.py runs it for long.
"""

import asyncio
import collections
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import opcore
from harness import PATIENCE, net_of, operator

# A call's first number is its tag. These tags go wrong, and the last one until it is given up.
FAILS, FAILS_LATER, STICKS = -1, -2, -3
THREADS, TASKS = 4, 12
SETTINGS = [
    {},
    {"concurrency": 6},
    {"max_batch": 8},
    {"concurrency": 4, "max_batch": 8, "max_wait": 0.0005},
    {"concurrency": 3, "max_batch": 4, "max_queue": 2, "type": "simple"},
]


@opcore.op("Check", pure=True)
def check(x):
    if (x[:, 0] == FAILS).any():
        raise ValueError("planted")
    return x


@opcore.op("Visit")
async def visit(x):
    await asyncio.sleep(0.03 if (x[:, 0] == STICKS).any() else 0)
    if (x[:, 0] == FAILS_LATER).any():
        raise ValueError("planted")
    return x


class Soak:
    """y = x * w * w, where the square is folded and w only ever grows."""

    def __init__(self, settings, has_async):
        middle = "Visit a -> b" if has_async else "Copy a -> b"
        echo = operator("If flag a -> echo", then_net=net_of("Copy a -> echo"))
        operators = ["Check x -> a", middle, "Sqr w -> v", "Mul b v -> y", *[echo] * has_async]
        outputs = ["y", "echo"][: 1 + has_async]
        net = net_of(*operators, external_output=outputs)
        self.model = opcore.load(net, {"w": np.float64(1)}, late_passes_after=-1, **settings)
        self.has_async = has_async
        self.outcomes = collections.Counter()
        self._lock = threading.Lock()
        # The weights that have been asked for, and the last that is known to be in place.
        self._asked = self._settled = 1

    def run(self, calls, seed):
        share = calls // (THREADS + 2 * TASKS) + 1
        seeds = iter(range(seed * 100, seed * 100 + 100))
        with ThreadPoolExecutor(THREADS + 2) as pool:
            jobs = [pool.submit(self._thread, share, next(seeds), i == 0) for i in range(THREADS)]
            for _ in range(2):
                jobs.append(pool.submit(asyncio.run, self._loop(share, next(seeds))))
            for job in jobs:
                job.result()

    def _request(self, rng):
        tag = rng.choice([FAILS, FAILS_LATER, STICKS]) if rng.random() < 0.05 else rng.random()
        x = np.full((rng.choice([1, 1, 1, 2, 11]), rng.choice([2, 3, 700])), rng.random())
        x[:, 0] = tag
        inputs = {"x": x} | ({"flag": np.array(rng.random() < 0.5)} if self.has_async else {})
        is_hasty = tag == STICKS or rng.random() < 0.03
        return inputs, rng.random() * 0.004 if is_hasty else PATIENCE, self._settled

    def _judge(self, request, outcome):
        (inputs, timeout, least), kind = request, type(outcome).__name__
        x = inputs["x"]
        is_bad = x[0, 0] == FAILS or (x[0, 0] == FAILS_LATER and self.has_async)
        if isinstance(outcome, dict):
            weight = round(np.sqrt(outcome["y"][0, 1] / x[0, 1]))
            assert least <= weight <= self._asked
            assert not is_bad
            np.testing.assert_array_equal(outcome["y"], x * weight**2, strict=True)
            assert ("echo" in outcome) == bool(inputs.get("flag"))
            np.testing.assert_array_equal(outcome.get("echo", x), x)
        elif isinstance(outcome, ValueError):
            assert is_bad
        elif isinstance(outcome, opcore.RunTimeoutError):
            assert timeout < PATIENCE, "a call hung"
        elif not isinstance(outcome, opcore.OverloadedError | asyncio.CancelledError):
            raise outcome
        with self._lock:
            self.outcomes[kind] += 1

    def _thread(self, count, seed, changes_weights):
        rng = random.Random(seed)
        for _ in range(count):
            inputs, timeout, _ = request = self._request(rng)
            weight = self._asked + 1 if changes_weights and rng.random() < 0.1 else None
            if weight:
                self._asked = weight
            if weight and rng.random() < 0.5:
                self.model.workspace.feed_blob("w", np.float64(weight))
                self._settled, weight = weight, None
            try:
                outcome = self.model(
                    inputs | ({"w": float(weight)} if weight else {}), timeout=timeout
                )
                if weight:
                    self._settled = weight
            except Exception as error:
                outcome = error
            self._judge(request, outcome)

    async def _loop(self, count, seed):
        await asyncio.gather(
            *(self._task(count, random.Random(f"{seed} {i}")) for i in range(TASKS))
        )

    async def _task(self, count, rng):
        for _ in range(count):
            inputs, timeout, _ = request = self._request(rng)
            call = asyncio.create_task(self.model.call_async(inputs, timeout=timeout))
            is_cancelled = rng.random() < 0.05
            if is_cancelled:
                asyncio.get_running_loop().call_later(rng.random() * 0.003, call.cancel)
            (outcome,) = await asyncio.gather(call, return_exceptions=True)
            assert is_cancelled or not isinstance(outcome, asyncio.CancelledError)
            self._judge(request, outcome)


def soaks():
    """In the default registry, which gets two operators."""
    opcore.default_registry().add(check, visit, name="soak")
    return [Soak(settings, has_async) for settings in SETTINGS for has_async in (False, True)]
