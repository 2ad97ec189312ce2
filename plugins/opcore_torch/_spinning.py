"""How long the idle threads of torch's OpenMP spin before they sleep.

GNU OpenMP reads that from the environment, once, when torch is imported. Its default is some
milliseconds, during which a waiting thread keeps a core from the very thread that it waits for,
if other programs hold the rest.
"""

import os
import sys

_VARIABLE = "GOMP_SPINCOUNT"
# About 0.1 ms, which still bridges the gap between two kernels of one model.
_SPINS = "4000"
_is_ours = False


def ask_for_short_spins() -> None:
    """Before torch is imported. A user's own choice stands."""
    global _is_ours
    if "torch" not in sys.modules and not {_VARIABLE, "OMP_WAIT_POLICY"} & os.environ.keys():
        os.environ[_VARIABLE], _is_ours = _SPINS, True


def restore_environment() -> None:
    """After torch is imported, so that the programs which this one starts inherit nothing."""
    global _is_ours
    if _is_ours and os.environ.get(_VARIABLE) == _SPINS:
        del os.environ[_VARIABLE]
    _is_ours = False
