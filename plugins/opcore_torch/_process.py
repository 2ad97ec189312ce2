"""Settings of the whole process that torch's CPU kernels depend on: memory, threads and fork."""

import ctypes
import os
import platform

import torch

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# From omp.h.
_OMP_PAUSE_SOFT = 1
_latest_thread_count = torch.get_num_threads()


def keep_freed_memory() -> None:
    """Stop glibc from handing large blocks back to the system, only to fault them in again.

    torch allocates every result and scratch buffer anew, and touching fresh pages can cost as
    much as the arithmetic.
    """
    if os.environ.get("OPCORE_KEEP_MALLOC", "0") not in ("", "0"):
        return
    if platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    # Older versions refuse a threshold above 32 MiB.
    if mallopt(_M_MMAP_THRESHOLD, 1 << 30) or mallopt(_M_MMAP_THRESHOLD, 32 << 20):
        mallopt(_M_TRIM_THRESHOLD, (1 << 31) - 1)


def return_freed_memory() -> None:
    """After freeing something of a size that will not be asked for again."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def survive_fork() -> None:
    """GNU OpenMP in a forked child waits for ever for the parent's threads, unless they have ended.

    They start again on demand, so parent and child keep their thread count and thus their bits.
    """
    if not hasattr(os, "register_at_fork"):
        return
    # A look-up in torch's extension also searches the libraries that it is linked with.
    extension = ctypes.CDLL(torch._C.__file__)  # noqa: SLF001
    end_threads = getattr(extension, "omp_pause_resource_all", None)
    if end_threads is None:
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
    else:
        os.register_at_fork(before=lambda: end_threads(_OMP_PAUSE_SOFT))


def match_thread_count() -> None:
    """Give the calling thread the process's number of kernel threads, which decides the rounding.

    OpenMP and MKL keep that number per thread. torch copies its setting to a thread once, in the
    first loop of its own or the first `get_num_threads`, but not before calling oneDNN or MKL. A
    later `set_num_threads` spreads from the first kernel that runs on a thread which has it.
    """
    global _latest_thread_count
    if torch.get_num_threads() != _latest_thread_count:
        # Not done every time, because it empties oneDNN's cache.
        torch.init_num_threads()
        _latest_thread_count = torch.get_num_threads()
