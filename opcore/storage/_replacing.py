"""Replacing a file or a folder so that a crash leaves either the old one or the new."""

import contextlib
import ctypes
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A free path beside `target`. What the block makes there takes the target's place."""
    aside = Path(tempfile.mkdtemp(".partial", f".{target.name[:50]}.", target.parent))
    new, old = aside / "new", aside / "old"
    try:
        yield new
        if target.exists():
            shutil.copymode(target, new)
        for each in [*new.rglob("*"), new]:
            _sync(each)
        if not (_exchange if target.is_dir() else _overwrite)(new, target):
            target.rename(old)
            new.rename(target)
        _sync(target.parent)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(aside, ignore_errors=True)


def _sync(path: Path) -> None:
    is_folder = path.is_dir()
    # Some systems cannot open or sync a folder.
    with contextlib.suppress(*[OSError] * is_folder):
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _overwrite(new: Path, target: Path) -> bool:
    """False on Windows for a file that is open, which can only be moved aside."""
    try:
        new.replace(target)
    except PermissionError:
        if not target.exists():
            raise
        return False
    return True


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, which only Linux can, and not on every file system."""
    renameat2 = getattr(ctypes.CDLL(None), "renameat2", None) if os.name == "posix" else None
    arguments = _AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE
    return renameat2 is not None and renameat2(*arguments) == 0
