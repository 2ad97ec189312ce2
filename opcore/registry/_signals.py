"""Holding back Ctrl-C, and whatever else a signal handler raises, until an import has ended.

Packages with native code, such as torch, cannot be imported again after half an import. The import
stays on the calling thread, since some modules work only if the main thread imports them.
"""

import _thread
import signal
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any, TypeVar

from opcore.registry._progress import wait_for_imports

R = TypeVar("R")
# An import that makes no progress for so long is interrupted after all.
_PATIENCE_SECONDS = 3.0


class _Hold:
    """Handlers still run at once. Only the exception is kept for later."""

    def __init__(self) -> None:
        self.is_active = False
        self.error: BaseException | None = None
        self._thread = threading.get_ident()
        self._is_stuck = False

    def handle(self, handler: Callable[..., Any], number: int, frame: FrameType | None) -> None:
        # A module may have kept this as the previous handler, and call it for ever after.
        if not self.is_active:
            handler(number, frame)
            return
        if self._is_stuck and self.error:
            raise self.error
        try:
            handler(number, frame)
        except BaseException as error:
            if self.error is None:
                self.error = error
                # Unlike threading, this takes no lock that the interrupted code may hold.
                _thread.start_new_thread(self._break_in_if_stuck, (number,))

    def _break_in_if_stuck(self, number: int) -> None:
        wait_for_imports(lambda: [self._thread] * self.is_active, _PATIENCE_SECONDS)
        if self.is_active:
            self._is_stuck = True
            if hasattr(signal, "pthread_kill"):
                signal.pthread_kill(self._thread, number)
            else:
                signal.raise_signal(number)


class _ThisThread(threading.local):
    hold: _Hold | None = None


_this_thread = _ThisThread()


def was_interrupted() -> bool:
    """Whether the import under way has been signalled, and so is not to blame if it fails."""
    hold = _this_thread.hold
    return hold is not None and hold.is_active and hold.error is not None


def holding_interrupts(action: Callable[[], R]) -> R:
    """Call `action`, and only then raise what a signal handler has raised meanwhile."""
    outer = _this_thread.hold
    if threading.current_thread() is not threading.main_thread() or (outer and outer.is_active):
        return action()
    hold = _this_thread.hold = _Hold()
    wrappers: dict[int, partial[None]] = {}
    try:
        hold.is_active = True
        for number in range(1, signal.NSIG):
            if callable(handler := signal.getsignal(number)):
                wrappers[number] = partial(hold.handle, handler)
                signal.signal(number, wrappers[number])
        return action()
    finally:
        hold.is_active, _this_thread.hold = False, None
        for number, wrapper in wrappers.items():
            original = wrapper.args[0]
            # A handler that the module has installed stays.
            if signal.getsignal(number) is wrapper:
                signal.signal(number, original)
        if hold.error is not None:
            raise hold.error
