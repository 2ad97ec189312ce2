"""What a frozen program needs of opcore and its plugins, worked out without importing them."""

import importlib.util
from collections.abc import Iterator
from importlib.machinery import all_suffixes
from pathlib import Path
from typing import NamedTuple

from opcore.registry._registry import Registry
from opcore.registry._sources import is_installed

# These would bring pytest and rich along, and no program reaches them through opcore's names.
_LEFT_OUT = ("opcore._pyinstaller", "opcore.__main__", "opcore.cli", "opcore.testing.fixtures")
# opcore imports these by name, when a model has their types.
_OPTIONAL = ("gguf", "ml_dtypes")


class Needs(NamedTuple):
    modules: list[str]
    # Each file with its folder in the bundle.
    data: list[tuple[str, str]]
    # Those whose metadata holds the entry points.
    distributions: list[str]


def needs_of_libraries() -> Needs:
    modules, packages, distributions = set(_OPTIONAL), {"opcore"}, set()
    data: set[tuple[str, str]] = set()
    for library in Registry().libraries():
        module, distribution = library.source.module, library.name_and_version[0]
        if library.source.file is None:
            continue
        top = module.partition(".")[0]
        # opcore's own libraries import their neighbours by name. Another's may be a small part of
        # a large package.
        packages.add(top if distribution == "opcore" else module)
        distributions.add(distribution)
        data.update(data_in(top))
        if module == top and library.source.file.stem != "__init__":
            data.update(
                (str(each), ".") for each in library.source.file.parent.glob(f"{top}.*.json")
            )
        modules.update(library.manifest.requires if library.manifest else ())
    modules = set(filter(is_installed, modules)).union(*map(modules_in, packages))
    wanted = sorted(each for each in modules if not each.startswith(_LEFT_OUT))
    return Needs(wanted, sorted(data), sorted(distributions - {""}))


def modules_in(package: str) -> list[str]:
    """A module, or a package and all the modules under it."""
    names = {package}
    for _, inner in _files_of(package.partition(".")[0]):
        parts = [*inner.parent.parts, inner.name.partition(".")[0]]
        if _is_code(inner) and all(map(str.isidentifier, parts)):
            names.add(".".join(parts).removesuffix(".__init__"))
    return sorted(name for name in names if f"{name}.".startswith(f"{package}."))


def data_in(package: str) -> list[tuple[str, str]]:
    """The files of a top-level package that are not modules, each with its folder in the bundle."""
    files = _files_of(package)
    return [(str(file), str(inner.parent)) for file, inner in files if not _is_code(file)]


def _is_code(file: Path) -> bool:
    return file.name.endswith(tuple(all_suffixes()))


def _files_of(package: str) -> Iterator[tuple[Path, Path]]:
    """Each file of a top-level package, with its path from the package's name on."""
    spec = importlib.util.find_spec(package)
    for folder in map(Path, (spec and spec.submodule_search_locations) or ()):
        for file in folder.rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                yield file, package / file.relative_to(folder)
