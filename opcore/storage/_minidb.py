"""minidb: one file of records, each two lengths, a key and a value."""

import os
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from opcore.proto._foreign import HEAD_BYTES, recognise
from opcore.storage._format import DBFormat, Record

_LENGTHS = struct.Struct("<ii")
_LONGEST = 2**31 - 1


class MiniDB(DBFormat):
    # The file as the last write left it, which spares each commit a walk through all records.
    _left: tuple[int, ...] = ()

    def read(self, path: Path) -> Iterator[Record]:
        with open(path, "rb", opener=_open_movable) as file:
            for key_length, value_length in _walk(file):
                yield file.read(key_length), file.read(value_length)

    def write(self, path: Path, records: Iterable[Record]) -> None:
        path.open("ab").close()
        end = path.stat().st_size
        if _identity(path) != self._left:
            # Records that followed damage or a line end could never be read.
            with path.open("rb") as file:
                end = sum(_LENGTHS.size + sum(lengths) for lengths in _walk(file))
            os.truncate(path, end)
        try:
            with path.open("ab") as file:
                for key, value in records:
                    if not key or max(len(key), len(value)) > _LONGEST:
                        raise ValueError("a record needs a key, and a value of less than 2 GiB")
                    file.writelines((_LENGTHS.pack(len(key), len(value)), key, value))
        except BaseException:
            os.truncate(path, end)
            raise
        self._left = _identity(path)


def is_minidb(path: str | os.PathLike[str]) -> bool:
    """Whether a file starts with a short key's length, whose two zero bytes no net file has."""
    # A pipe could not be read a second time.
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        head = file.read(4)
    return any(head[:2]) and head[2:] == b"\0\0"


def _open_movable(path: str, flags: int) -> int:
    """Windows lets a file be renamed only if all who have it open have agreed to that."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        share_read_write_delete = 7
        access, how = _winapi.GENERIC_READ, _winapi.OPEN_EXISTING
        handle = _winapi.CreateFile(os.fspath(path), access, share_read_write_delete, 0, how, 0, 0)
        return msvcrt.open_osfhandle(handle, flags)
    return os.open(path, flags)


def _walk(file: BinaryIO) -> Iterator[tuple[int, int]]:
    """The lengths of each record, once they are known to fit, with the file at its key."""
    size, start = os.fstat(file.fileno()).st_size, 0
    while start < size:
        file.seek(start)
        head = file.read(_LENGTHS.size)
        # Editors and version control add a line end, which Caffe2 passes over.
        if start and len(head) < 4 and head.isspace():
            return
        lengths = _LENGTHS.unpack(head) if len(head) == _LENGTHS.size else (0, 0)
        end = start + _LENGTHS.size + sum(lengths)
        if lengths[0] < 1 or lengths[1] < 0 or end > size:
            raise ValueError(_diagnosis(file, start))
        yield lengths
        start = end


def _diagnosis(file: BinaryIO, start: int) -> str:
    file.seek(0)
    if not start and not is_minidb(file.name) and (kind := recognise(file.read(HEAD_BYTES))):
        return f"it is {kind}"
    return f"it is cut short, damaged or in another format, from byte {start}"


def _identity(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
