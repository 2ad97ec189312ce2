"""Keeping torch's threads within a container's CPU quota, beyond which they only stall.

torch counts the machine's cores. It is told through the environment, before it is imported, so that
a program's own `torch.set_num_threads` has the last word.
"""

import os
import sys

import opcore

_VARIABLE = "OMP_NUM_THREADS"
_ours: str | None = None


def ask_for_fewer_threads() -> None:
    """Before torch is imported. A user's own choice stands."""
    global _ours
    is_chosen = "torch" in sys.modules or {_VARIABLE, "MKL_NUM_THREADS"} & os.environ.keys()
    if not is_chosen and (cores := opcore.core_count()) < _allowed_processors():
        _ours = os.environ[_VARIABLE] = str(cores)


def _allowed_processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0


def restore_environment() -> None:
    """After torch is imported, so that the programs which this one starts inherit nothing."""
    global _ours
    if _ours and os.environ.get(_VARIABLE) == _ours:
        torch = sys.modules["torch"]
        # Some builds would read the variable again on each new thread.
        torch.set_num_threads(torch.get_num_threads())
        del os.environ[_VARIABLE]
    _ours = None
