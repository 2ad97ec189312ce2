"""Ending a process that hangs. To stop one run and go on, give that run a `timeout` instead."""

import contextlib
import faulthandler
import os
import signal
import threading
from collections.abc import Iterator

__all__ = ["CompleteInTimeOrDie", "EuthanizeIfNecessary"]

# How long an interrupted process has to clean up.
_GRACE_SECONDS = 10.0


@contextlib.contextmanager
def CompleteInTimeOrDie(timeout_secs: float) -> Iterator[None]:
    """If the block takes too long, print all stacks and interrupt the process as Ctrl-C does.

    If the block still goes on ten seconds later, the process exits with status 1.
    """
    ended = _watch(timeout_secs, "the guarded block")
    try:
        yield
    finally:
        ended.set()


def EuthanizeIfNecessary(timeout_secs: float = 120) -> None:
    """The same for the rest of the process's life, against a hang on the way out."""
    _watch(timeout_secs, "the process")


def _watch(seconds: float, what: str) -> threading.Event:
    ended = threading.Event()

    def watch() -> None:
        if ended.wait(min(seconds, threading.TIMEOUT_MAX)):
            return
        # Straight to the descriptor: the thread that hangs may hold the lock of sys.stderr.
        with contextlib.suppress(OSError):
            os.write(2, f"timeout_guard: {what} has not ended after {seconds} s\n".encode())
            faulthandler.dump_traceback(2)
        if os.name == "nt":  # There `kill` ends the process on the spot.
            signal.raise_signal(signal.SIGINT)
        else:
            os.kill(os.getpid(), signal.SIGINT)
        if not ended.wait(_GRACE_SECONDS):
            os._exit(1)

    threading.Thread(target=watch, name="timeout guard", daemon=True).start()
    return ended
