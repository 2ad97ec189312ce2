"""Pickling a kernel, to which its function has given up its name in its module."""

import dataclasses
import importlib
import sys
from collections.abc import Iterator
from typing import Any

_SCRIPTS = ("__main__", "__mp_main__")


def reduced(kernel: Any) -> tuple[Any, ...]:
    """By reference if another process can import it, and else by its function and its options.

    cloudpickle then takes the function of a script or a notebook by value.
    """
    kind, function = type(kernel), kernel.function
    home = getattr(function, "__module__", None) or ""
    # One that a table or a helper made lies in another module than its function.
    for module in () if home in _SCRIPTS else (home, *sys.modules.copy()):
        if module not in _SCRIPTS and any(each is kernel for each in _held_by(module, kind)):
            return _imported, (module, kind, _key(kernel))
    name = getattr(function, "__qualname__", "")
    if type(getattr(sys.modules.get(home), name, None)) is kind:
        # Plain pickle looks a function up by this name.
        function.__qualname__ = f"{name}.function"
    fields = {each.name: getattr(kernel, each.name) for each in dataclasses.fields(kernel)}
    return _made, (kind, fields)


def _held_by(module: str, kind: Any) -> Iterator[Any]:
    for value in list(getattr(sys.modules.get(module), "__dict__", {}).values()):
        items = list(value.values()) if type(value) is dict else value
        for item in items if type(items) in (list, tuple) else [value]:
            if type(item) is kind:
                yield from item.stack


def _key(kernel: Any) -> tuple[Any, ...]:
    return kernel.domain, kernel.name, kernel.version, kernel.engine, tuple(kernel.devices)


def _imported(module: str, kind: type, key: tuple[Any, ...]) -> Any:
    importlib.import_module(module)
    for kernel in _held_by(module, kind):
        if _key(kernel) == key:
            return kernel
    raise ImportError(f"the module {module!r} has no kernel of the operator {key[1]!r} here")


def _made(kind: type, fields: dict[str, Any]) -> Any:
    return kind(**fields)
