"""Print every public name, signature and flag. tests/public_api.txt holds the released ones.

python tools/public_api.py --write
"""

import contextlib
import enum
import importlib
import inspect
import io
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import opcore
from opcore.cli import _list, _main
from opcore.registry._hooks import KINDS

PINNED = Path(__file__).parents[1] / "tests" / "public_api.txt"
PACKAGES = (
    "opcore.dot",
    "opcore.proto",
    "opcore.storage",
    "opcore.testing",
    "opcore.training",
    "opcore.pipeline",
    "opcore_numpy.kit",
    "opcore_onnx.backend",
    "opcore_torch.kit",
)
_SPECIAL = ("__init__", "__call__", "__enter__", "__await__", "__getitem__", "__iter__", "__len__")


def modules_under(name: str) -> Iterator[ModuleType]:
    yield (module := importlib.import_module(name))
    for each in pkgutil.iter_modules(getattr(module, "__path__", ())):
        if not each.name.startswith("_"):
            yield from modules_under(f"{name}.{each.name}")


def signature(function: Callable[..., Any]) -> str:
    """Without annotations, whose text differs between versions of Python."""
    parameters = [
        each.replace(annotation=each.empty, default=_plain(each.default))
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(parameters))


def _plain(default: object) -> object:
    is_plain = isinstance(default, int | float | str | bytes | tuple | None)
    return default if is_plain or default is inspect.Parameter.empty else ...


def public_modules() -> Iterator[ModuleType]:
    yield opcore
    for name in PACKAGES:
        yield from modules_under(name)
    # The rest of this package is libraries of kernels.
    yield importlib.import_module("opcore_torch")


def public_members(cls: type) -> Iterator[tuple[str, Any]]:
    """Each member's name and value. The value of a field that has no default is None."""
    # Only what we define: the members of Python's own classes differ between its versions.
    ours = [each for each in cls.__mro__ if each.__module__.startswith("opcore")]
    members = [key for each in ours for key in (*inspect.get_annotations(each), *vars(each))]
    for key in dict.fromkeys(members):
        if not key.startswith("_") or (key in _SPECIAL and not issubclass(cls, enum.Enum)):
            member = getattr(cls, key, None)
            is_internal = (getattr(member, "__doc__", None) or "").startswith("Internal")
            if getattr(member, "__module__", None) != "typing" and not is_internal:
                yield key, member


def describe(name: str, value: Any) -> Iterator[str]:
    if inspect.isfunction(value) or inspect.ismethod(value):
        yield name + signature(value)
        return
    if not inspect.isclass(value) or "_pb2" in value.__module__:
        yield name
        return
    bases = [each.__name__ for each in value.__mro__[1:] if issubclass(each, Exception)]
    yield name + (f": {', '.join(bases)}" if bases else "")
    for key, member in sorted(public_members(value)):
        yield from describe(f"{name}.{key}", None if inspect.isclass(member) else member)


def flags(main: Callable[[Sequence[str]], int], *command: str) -> set[str]:
    with contextlib.redirect_stdout(text := io.StringIO()), contextlib.suppress(SystemExit):
        main([*command, "--help"])
    usage = text.getvalue().partition("\n\n")[0]
    return set(re.findall(r"(?<![\w-])--?[a-z-]+", usage))


def grouped(title: str, words: set[str]) -> Iterator[str]:
    """A pinned line stays as it is while all its words hold. New words get a line of their own."""
    new = set(words)
    for line in PINNED.read_text().splitlines():
        if line.split()[: len(title.split())] == title.split():
            pinned = set(line.removeprefix(title).split())
            if pinned <= words:
                new -= pinned
                yield line
    if new:
        yield " ".join([title, *sorted(new)])


def lines() -> Iterator[str]:
    seen: dict[int, str] = {}
    for module in public_modules():
        for key in sorted(getattr(module, "__all__", ())):
            name, value = f"{module.__name__}.{key}", getattr(module, key)
            if inspect.isclass(value) and seen.setdefault(id(value), name) != name:
                yield f"{name} = {seen[id(value)]}"
            else:
                yield from describe(name, value)
    yield from (f"hook {key}" for key in KINDS)
    yield from grouped("opcore-list", flags(_list.main))
    for command in _main.COMMANDS:
        yield from grouped(f"opcore {command}", flags(_main.main, command))
    # Its signatures are Caffe2's, so the names are enough.
    for module in modules_under("caffe2"):
        names = {key for key, value in vars(module).items() if _is_offered(key, value)}
        yield from grouped(f"{module.__name__}:", names)


def _is_offered(key: str, value: object) -> bool:
    home = getattr(value, "__module__", None) or ""
    return not key.startswith("_") and callable(value) and home.startswith(("opcore", "caffe2"))


if __name__ == "__main__":
    os.environ["NO_COLOR"] = "1"
    listing = "".join(f"{line}\n" for line in lines())
    (PINNED.write_text if "--write" in sys.argv else sys.stdout.write)(listing)
