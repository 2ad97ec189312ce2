"""Running an import so that nothing from outside leaves it half done."""

import importlib
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from opcore._exit import guard_exit
from opcore._misuse import require
from opcore._runs import enclosing
from opcore.registry._forks import loads, prepare_for_forks, redoing_abandoned_imports
from opcore.registry._signals import holding_interrupts, was_interrupted

R = TypeVar("R")


def undisturbed(action: Callable[[], R]) -> R:
    """Call `action`, which imports. Ctrl-C and forks wait for it, and no run's end cancels it."""

    def run() -> R:
        guard_exit()
        prepare_for_forks()
        load = threading.get_ident(), action
        # A module may run nets of its own, which the caller's timeout would otherwise stop.
        runs = enclosing.set(())
        try:
            loads.add(load)
            return action()
        finally:
            loads.discard(load)
            enclosing.reset(runs)

    return holding_interrupts(run)


def import_whole(name: str, on_error: Callable[[Exception], object] | None = None) -> Any:
    """Import a module with the care that a library's load gets, and return it.

    Use it where a kernel, pass or format imports a heavy package late. Ctrl-C, other signals'
    exceptions and forks wait until the import has ended. With `on_error`, a module that fails is
    reported to that function, and the result is None. An interrupt is never taken for a failure.
    """
    require(name, str, "a module's name", "a string")
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is not None and not getattr(spec, "_initializing", False):
        return sys.modules[name]

    def attempt() -> Any:
        try:
            return redoing_abandoned_imports(lambda: importlib.import_module(name))
        except Exception as error:
            if on_error is None or was_interrupted():
                raise
            on_error(error)
            return None

    return undisturbed(attempt)
