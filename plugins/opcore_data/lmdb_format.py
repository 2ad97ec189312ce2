"""The DB format LMDB."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import lmdb

import opcore
from opcore.storage import DBFormat
from opcore_data._lmdb_environment import DATA, Environment
from opcore_data._shared_handles import SharedHandles

OPCORE_REQUIRES = {"lmdb": 'Install the extra: pip install ".[db]" in opcore\'s folder.'}
# A transaction keeps all that it writes in memory, and so does the list that can repeat it.
_BYTES_PER_COMMIT = 1 << 24
_BYTES_PER_RECORD = 128
_open_locked = partial(Environment, max_readers=1024, mode=0o666)
_open_untouched = partial(Environment, readonly=True, lock=False)


class LMDB(DBFormat):
    folder_files = r"data\.mdb|lock\.mdb"
    _handles = SharedHandles(lmdb.Error)

    def read(self, path: Path) -> Iterator[tuple[bytes, bytes]]:
        is_writable = all(os.access(each, os.W_OK) for each in (path, *path.glob("*.mdb")))
        return self._records(path, _open_locked if is_writable else _open_untouched)

    def read_untouched(self, path: Path) -> Iterator[tuple[bytes, bytes]]:
        return self._records(path, _open_untouched)

    def _records(self, path: Path, opener: Callable[[Path], Any]) -> Iterator[tuple[bytes, bytes]]:
        if not (path / DATA).is_file() or not (path / DATA).stat().st_size:
            raise ValueError(f"it is not a folder with records in {DATA}")
        with self._handles.opened(path, opener) as environment:
            yield from environment.records()

    def write(self, path: Path, records: Iterable[tuple[bytes, bytes]]) -> None:
        remaining = iter(records)
        path.mkdir(exist_ok=True)
        with self._handles.opened(path, _open_locked) as environment:
            while batch := _next_batch(remaining):
                environment.commit(batch)
                del batch


def _next_batch(records: Iterator[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    batch, size = [], 0
    for key, value in records:
        batch.append((key, value))
        if (size := size + len(value) + _BYTES_PER_RECORD) > _BYTES_PER_COMMIT:
            break
    return batch


@opcore.hookimpl
def opcore_db_formats() -> Mapping[str, DBFormat]:
    return {"lmdb": LMDB()}
