"""Where a library comes from, found without running any of its code."""

import importlib.util
import os
import sys
import zlib
from collections.abc import Sequence
from functools import reduce
from importlib.machinery import ModuleSpec, all_suffixes
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

from opcore.registry._files import is_file
from opcore.registry._manifest import SUFFIX

_PYTHON_SUFFIXES = (".py", ".pyc")
_FILE_SUFFIXES = (*_PYTHON_SUFFIXES, ".so", ".dylib", ".dll", ".pyd")
# The top-level packages that have been looked up, since one often holds many libraries.
Specs: TypeAlias = dict[str, ModuleSpec | None]
LibrarySource: TypeAlias = str | os.PathLike[str] | ModuleType
# A library that was asked for: by name or build label, by absolute path, or as an object.
Request: TypeAlias = str | Path | ModuleType | SimpleNamespace


class Source(NamedTuple):
    """A module (or an object in it), a native `file`, or a `namespace` that exists already."""

    module: str = ""
    attribute: str = ""
    file: Path | None = None
    namespace: Any = None
    # Why it cannot be loaded, where that is known beforehand.
    problem: Exception | None = None

    @property
    def identity(self) -> object:
        """Equal for two spellings of one library."""
        if self.namespace is not None:
            return id(self.namespace)
        return self.file or self.module or str(self.problem), self.attribute

    def __str__(self) -> str:
        by_path = not self.module or self.module in _by_path.files
        return str(self.file or "") if by_path else self.module

    def found_file(self) -> Path | None:
        """Its file or, where the module is missing, that of the nearest package around it."""
        file, module = self.file, self.module
        while module and not (file and is_file(file)):
            module = module.rpartition(".")[0]
            file = _locate(module)
        return file

    def import_module(self) -> Any:
        """None if its code has not run to the end yet, as in a circle of imports."""
        if self.namespace is not None:
            return self.namespace
        # Unlike import_module, this gives the half-made module when two threads would deadlock.
        __import__(self.module)
        module = sys.modules[self.module]
        is_half_made = getattr(getattr(module, "__spec__", None), "_initializing", False)
        return None if is_half_made else module

    def forget_import(self) -> None:
        """Have the next import read its files again."""
        if self.file and self.module not in ("", "__main__"):
            for name in [each for each in sys.modules.copy() if _is_within(each, self.module)]:
                sys.modules.pop(name, None)

    def namespace_in(self, module: Any) -> Any:
        return reduce(getattr, filter(None, self.attribute.split(".")), module)


def _is_within(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


class _PathFinder:
    """Sends libraries named by path through the import system, whose locks detect deadlock."""

    def __init__(self) -> None:
        self.files: dict[str, Path] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        file = self.files.get(name)
        return importlib.util.spec_from_file_location(name, file) if file else None


_by_path = _PathFinder()


def as_request(source: LibrarySource) -> Request:
    """Paths are made absolute at once, since the working folder may change before the load."""
    if isinstance(source, ModuleType):
        return source
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a library is a name, a path or a module, not a {type(source).__name__}")
    text = os.fsdecode(source)
    if not text:
        raise ValueError("the name of a library cannot be empty")
    if is_build_label(text) or (isinstance(source, str) and not _looks_like_path(text)):
        return text
    return Path(os.path.abspath(os.path.expanduser(text)))


def is_build_label(text: str) -> bool:
    return text.startswith(("@/", "//")) and ":" in text


def _looks_like_path(text: str) -> bool:
    if "/" in text or os.sep in text or text in (".", "..") or text.startswith("~"):
        return True
    # A project's folder often bears the name of its entry point, and must not hide it.
    exists = os.path.isfile(text if "." in text else os.path.join(text, "__init__.py"))
    return (exists or text.endswith(_FILE_SUFFIXES)) and _locate(text) is None


def module_source(module: str, attribute: str = "", specs: Specs | None = None) -> Source:
    return Source(module, attribute, _locate(module, specs))


def path_source(path: Path) -> Source:
    # As with an import, compiled code stands in for a source file that was left out of a bundle.
    wanted = path / "__init__.py" if os.path.isdir(path) or not path.suffix else path
    candidates = [path, wanted, *([wanted.with_suffix(".pyc")] * (wanted.suffix == ".py"))]
    file = Path(os.path.realpath(next(filter(os.path.isfile, candidates), wanted)))
    if not os.path.isfile(file):
        if file.suffix in _PYTHON_SUFFIXES and (bundled := _importable_name(file)):
            return module_source(bundled)
        reason = "is a folder with no __init__.py" if os.path.isdir(path) else "does not exist"
        return Source(problem=FileNotFoundError(f"{path} {reason}"))
    if file.suffix not in _PYTHON_SUFFIXES:
        return Source(file=file)
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    if script and file == Path(os.path.realpath(script)):
        return module_source("__main__")  # Importing it would run the program a second time.
    if importable := _importable_name(file):
        return Source(importable, file=file)
    # A package keeps its name if that is free, since its modules may import each other by it.
    name = file.parent.name if file.stem == "__init__" else file.stem
    if file.stem != "__init__" or not name.isidentifier() or _find_top_level(name):
        name = f"_opcore_{zlib.crc32(bytes(file)):08x}_{name.replace('.', '_')}"
    _by_path.files[name] = file
    if _by_path not in sys.meta_path:
        sys.meta_path.append(_by_path)
    return Source(name, file=file)


def _importable_name(file: Path) -> str | None:
    """The name under which a plain import reaches this file, so that it is not run twice."""
    parts = list(file.parent.parts if file.stem == "__init__" else file.with_suffix("").parts)
    first = len(parts) - 1
    while first > 1 and any(
        is_file(Path(*parts[:first], f"__init__{s}")) for s in _PYTHON_SUFFIXES
    ):
        first -= 1
    name = ".".join(parts[first:])
    found = _locate(name)
    is_same = found and found.suffix in _PYTHON_SUFFIXES and found.with_suffix(file.suffix) == file
    return name if is_same else None


def _find_top_level(name: str) -> ModuleSpec | None:
    try:
        return importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None


def is_installed(module: str) -> bool:
    top, dot, _ = module.partition(".")
    if sys.modules.get(top) is not None:
        return True
    # Any folder of that name is found too, but has no origin.
    spec = _find_top_level(top)
    return spec is not None and bool(spec.origin or dot)


def _locate(module: str, specs: Specs | None = None) -> Path | None:
    """A module's file. Unlike `find_spec`, this does not import the packages around it."""
    top, *inner = module.split(".")
    specs = {} if specs is None else specs
    if top not in specs:
        specs[top] = _find_top_level(top) if top else None
    if (spec := specs[top]) is None:
        return None
    if not inner:
        return Path(os.path.realpath(spec.origin)) if spec.origin and spec.has_location else None
    folders = [os.path.join(folder, *inner) for folder in spec.submodule_search_locations or ()]
    stems = [stem for folder in folders for stem in (os.path.join(folder, "__init__"), folder)]
    found = next((f"{stem}.py" for stem in stems if os.path.isfile(f"{stem}.py")), None)
    found = found or _bundled_file(stems)
    return Path(os.path.realpath(found)) if found else None


def _bundled_file(stems: list[str]) -> str | None:
    """A module that is compiled or archived. A frozen one leaves only its manifest to be seen."""
    for suffix in (*all_suffixes(), SUFFIX):
        for stem in stems:
            if is_file(Path(stem + suffix)):
                return stem + (".py" if suffix == SUFFIX else suffix)
    return None
