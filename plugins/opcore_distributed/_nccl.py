"""A world's NCCL group, whose collectives take turns on their GPU and time out with an error."""

import contextlib
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

import torch.distributed as dist

import opcore

# With torch's or torchrun's settings, a watchdog ends the process when a collective fails or is
# late. A group reads these as it is made, so other groups of the process keep their own.
_WITHOUT_WATCHDOG = {"TORCH_NCCL_ASYNC_ERROR_HANDLING": "0", "TORCH_NCCL_ENABLE_MONITORING": "0"}
_POLL_SECONDS, _BACK_OFF_SECONDS = 0.0001, 0.005
_environment_lock = threading.Lock()
_gpu_locks: dict[int, threading.Lock] = {}
# Not the module's own generator, which a program may have seeded alike on all ranks.
_random = random.SystemRandom()


def make_group(keys: Any, rank: int, size: int, timeout: float) -> Any:
    if not dist.is_nccl_available():
        raise opcore.OperatorError("this torch has no NCCL", hint='Use engine="GLOO".')
    nccl: Any = dist.ProcessGroupNCCL
    options = nccl.Options()
    # Later than the timeout of `wait`, which is to be the one that acts.
    options._timeout = timedelta(seconds=2 * timeout)  # noqa: SLF001
    with _environment_lock:
        before = {name: os.environ[name] for name in _WITHOUT_WATCHDOG if name in os.environ}
        os.environ.update(_WITHOUT_WATCHDOG)
        try:
            return nccl(keys, rank, size, options)
        finally:
            for name in _WITHOUT_WATCHDOG:
                del os.environ[name]
            os.environ.update(before)


@contextlib.contextmanager
def turn(device_id: int, is_unanimous: Callable[[bool], bool]) -> Iterator[None]:
    """Hold this rank's GPU for one collective, at a time when all its other ranks hold theirs.

    NCCL may deadlock if two groups launch in different orders on different ranks, and worlds share
    no order: two nets may be using them. So the ranks vote on whether each has got its GPU. Unless
    all have, they let go and try again, since two worlds could each hold what the other needs.
    """
    lock = _gpu_locks.setdefault(device_id, threading.Lock())
    while True:
        has_gpu = lock.acquire(timeout=_BACK_OFF_SECONDS)
        try:
            if is_unanimous(has_gpu):
                yield
                return
        finally:
            if has_gpu:
                lock.release()
        time.sleep(_random.uniform(0, _BACK_OFF_SECONDS))


def wait(group: Any, work: Any, timeout: float, exiting: threading.Event) -> None:
    """Until the GPU has ended the collective. `work.wait()` alone only holds a stream back."""
    deadline = time.monotonic() + timeout
    while not work.is_completed():
        if exiting.wait(_POLL_SECONDS):
            raise opcore.OperatorError("the process is ending")
        if time.monotonic() >= deadline:
            # Otherwise its kernel would spin on the GPU for ever.
            group.abort()
            raise TimeoutError("NCCL timed out")
    work.wait()
