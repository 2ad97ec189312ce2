"""Letting the process end with its own status while other threads are in native kernels.

Python does not wait for daemon threads, and with glibc that can kill the process in two ways:

- Python ends such a thread when it next asks for the GIL, by unwinding its stack. C++ code such as
  torch's forbids that, and calls `std::terminate`, which aborts.
- `exit` destroys the globals of native libraries under a kernel that still uses them.

Waiting for the kernels would be no cure: one may take minutes, and a thread may start the next.
"""

import atexit
import contextlib
import os
import sys
import threading
from functools import cache
from types import FrameType

# What an idle thread of opcore's has on its stack.
_IDLE_PACKAGE, _IDLE_FUNCTION = "opcore.runtime.concurrency.", "_serve"


class _AfterExitHandlers:
    """atexit drops its handlers once all have run, which is the last moment that threads run."""

    def __call__(self) -> None:
        pass

    def __del__(self) -> None:
        if len(sys._current_frames()) > 1:  # noqa: SLF001
            # Other C libraries lack `on_exit`, and do not unwind a thread's stack.
            with contextlib.suppress(OSError, AttributeError):
                _disarm_native_code()


@cache
def guard_exit() -> None:
    if sys.platform == "linux":
        atexit.register(_AfterExitHandlers())


def _disarm_native_code() -> None:
    import ctypes

    # These calls keep the GIL, so that other threads stay where they are seen to be.
    libc = ctypes.PyDLL(None)
    on_exit, call_at_exit = libc.on_exit, libc["__cxa_atexit"]
    with contextlib.suppress(OSError):
        set_terminate = ctypes.PyDLL("libstdc++.so.6", os.RTLD_NOLOAD)["_ZSt13set_terminatePFvvE"]
        set_terminate.restype = ctypes.c_void_p
        # The thread sleeps instead, as all do from Python 3.14 on.
        previous = set_terminate(libc.pause)
        # A fault in a library's own clean-up must still abort, rather than hang.
        call_at_exit(set_terminate, ctypes.c_void_p(previous), None)
    frames = sys._current_frames()  # noqa: SLF001
    del frames[threading.get_ident()]
    if any(map(_is_at_work, frames.values())):
        # The last to be registered runs first: C's files are flushed, and `_exit` gets the status.
        on_exit(libc["_exit"], None)
        call_at_exit(libc.fflush, None, None)


def _is_at_work(frame: FrameType | None) -> bool:
    """Whether the thread is inside opcore or a first-party plugin, for more than to await a job."""
    while frame:
        module = str(frame.f_globals.get("__name__"))
        is_idle = module.startswith(_IDLE_PACKAGE) or frame.f_code.co_name == _IDLE_FUNCTION
        if module.startswith("opcore") and not is_idle:
            return True
        frame = frame.f_back
    return False
