"""Lending torch's threads to generated layers, where there can be any.

Threads of their own would spin against torch's.
"""

import ctypes
import logging
from functools import cache
from typing import Any, NamedTuple

import torch

import opcore


class _OpenMPTeam:
    size = staticmethod(torch.get_num_threads)

    def __init__(self, parallel: Any) -> None:
        parallel.argtypes = ctypes.c_void_p, ctypes.py_object, ctypes.c_uint, ctypes.c_uint
        parallel.restype = None
        self._parallel = parallel

    def run(self, function: int, arrays: tuple[Any, ...], threads: int) -> None:
        self._parallel(function, arrays, threads, 0)


class Generator(NamedTuple):
    layers: Any
    team: _OpenMPTeam


@cache
def generator() -> Generator | None:
    """None without the extra `jit`, GNU OpenMP's interface, or an x86 processor with AVX2."""
    # A look-up in torch's extension also searches the libraries that it is linked with.
    parallel = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)  # noqa: SLF001
    if parallel is None or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return None
    layers = opcore.import_whole("opcore_jit.layers", _warn_unless_absent)
    return None if layers is None else Generator(layers, _OpenMPTeam(parallel))


def _warn_unless_absent(error: Exception) -> None:
    if not isinstance(error, ModuleNotFoundError):
        message = "no layers are generated, as llvmlite failed: %r"
        logging.getLogger("opcore").warning(message, error)
