"""Loading libraries across `fork`.

A child has none of its parent's other threads, but inherits the lock of each module that they were
importing, so that importing one of those would hang. A fork therefore waits for loads. If one goes
on all the same, the child runs such modules from their specs, which takes no lock.
"""

import contextlib
import importlib.util
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from opcore._errors import summarize
from opcore.registry._progress import wait_for_imports

R = TypeVar("R")
# How long a fork waits for a load that makes no progress.
_WAIT_SECONDS = 5.0
# The thread and the library or action of each load in progress, in any registry.
loads: set[tuple[int, object]] = set()
# The modules that the parent's other threads were importing.
_abandoned: set[str] = set()


def _loads_elsewhere() -> set[tuple[int, object]]:
    return {load for load in loads.copy() if load[0] != threading.get_ident()}


def _wait_for_loads() -> None:
    wait_for_imports(lambda: [thread for thread, _ in _loads_elsewhere()], _WAIT_SECONDS)


def prepare_for_forks() -> None:
    """Before a load. Only another thread can fork in the middle of it."""
    if threading.active_count() > 1 and hasattr(os, "register_at_fork"):
        _wait_before_locks_are_taken()


@cache
def _wait_before_locks_are_taken() -> None:
    """These modules lock themselves for a fork, which would stall a load that uses them.

    The hook that is registered last runs first.
    """
    for name in "logging", "concurrent.futures.thread":
        # The second cannot be imported once the main thread has ended.
        with contextlib.suppress(ImportError, RuntimeError):
            importlib.import_module(name)
    os.register_at_fork(before=_wait_for_loads)


def _abandon_loads() -> None:
    if interrupted := _loads_elsewhere():
        loads.difference_update(interrupted)
        # Only read. `sys.modules` would not show a module that was locked but not yet found.
        for name, lock in vars(sys.modules["_frozen_importlib"])["_module_locks"].copy().items():
            if getattr(lock(), "owner", None) not in (None, threading.get_ident()):
                _abandoned.add(name)
                # Python's own way to make an import raise, which it does without the lock.
                sys.modules[name] = None  # type: ignore[assignment]


def redoing_abandoned_imports(action: Callable[[], R]) -> R:
    """Call `action`. Each time that it needs an abandoned module, run that and start again."""
    while True:
        try:
            return action()
        except ModuleNotFoundError as error:
            name = error.name or ""
            if name not in _abandoned or sys.modules.get(name) is not None:
                raise
        try:
            _import_without_lock(name)
        except Exception as error:
            raise ImportError(
                f"another thread was importing {name} when this process was forked, and it cannot "
                f"be run again ({summarize(error)}). Load the library before forking"
            ) from error


def _import_without_lock(name: str) -> None:
    parent, _, child = name.rpartition(".")
    package = redoing_abandoned_imports(lambda: importlib.import_module(parent)) if parent else None
    if sys.modules[name] is not None:  # The package has just imported it.
        return
    specs = (finder.find_spec(name, getattr(package, "__path__", None)) for finder in sys.meta_path)
    if (spec := next(filter(None, specs), None)) is None or (loader := spec.loader) is None:
        raise ImportError(f"no module named {name!r}")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        redoing_abandoned_imports(lambda: loader.exec_module(module))
    except BaseException:
        sys.modules[name] = None  # type: ignore[assignment]
        raise
    if package:
        setattr(package, child, sys.modules[name])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_loads)
