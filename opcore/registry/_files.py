"""Reading the files that lie beside modules, on disk or in a zip archive on `sys.path`."""

import os
import zipimport
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def read_file(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        try:
            # The import system has the archive's table of contents in memory already.
            return zipimport.zipimporter(str(path.parent)).get_data(str(path))
        except (ImportError, OSError):
            return None


def is_file(path: Path) -> bool:
    return os.path.isfile(path) if os.path.isdir(path.parent) else _is_archived(path)


def _is_archived(path: Path) -> bool:
    try:
        return read_file(path) is not None
    except (OSError, ValueError):
        return False


def modules_with(suffix: str, root: Path) -> Iterator[str]:
    """The modules under an entry of `sys.path` that have a file NAME + `suffix` beside them."""
    if root.is_dir():
        return _search(root, suffix, [])
    import zipfile

    try:
        importer = zipimport.zipimporter(str(root))
    except ImportError:
        return iter(())
    return _search(zipfile.Path(importer.archive, importer.prefix.replace(os.sep, "/")), suffix, [])


def _search(folder: Any, suffix: str, package: list[str]) -> Iterator[str]:
    for entry in sorted(folder.iterdir(), key=str):
        name = entry.name.removesuffix(suffix)
        if not name.isidentifier():
            continue
        if name != entry.name:
            yield ".".join([*package, name]).removesuffix(".__init__")
        elif is_file(Path(str(entry), "__init__.py")) or is_file(Path(str(entry), "__init__.pyc")):
            yield from _search(entry, suffix, [*package, name])
