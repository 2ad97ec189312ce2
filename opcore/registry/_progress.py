"""Telling an import that is slow from one that is stuck."""

import sys
import time
from collections.abc import Callable, Iterable
from types import FrameType

_LOOK_SECONDS = 0.02


def wait_for_imports(threads: Callable[[], Iterable[int]], patience: float) -> None:
    """Return once `threads` gives none, or they have reached no new line for `patience` seconds.

    Looks are counted rather than time, so that a stopped process, or a native library that is
    read from a slow disk with the GIL held, does not pass for stuck.
    """
    seen: set[tuple[str, int]] = set()
    idle_looks = 0
    while (importing := list(threads())) and idle_looks * _LOOK_SECONDS < patience:
        frames = sys._current_frames()  # noqa: SLF001
        lines = {_module_line(frames.get(thread)) for thread in importing}
        del frames
        idle_looks = idle_looks + 1 if lines <= seen else 0
        seen |= lines
        time.sleep(_LOOK_SECONDS)


def _module_line(frame: FrameType | None) -> tuple[str, int]:
    """The line that the innermost module has reached, whatever that line calls."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)
