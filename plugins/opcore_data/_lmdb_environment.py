"""An open LMDB, whose map of the file grows as needed."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import lmdb

DATA = "data.mdb"
# Address space only. It is also the most that Caffe2 lets a database hold.
_WHOLE_MAP = 1 << 40
# What a small map has beyond the end of the file.
_ROOM = 1 << 26


def _is_address_space_free() -> bool:
    if sys.platform == "win32":  # There the file is made as large as its map.
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY


class Environment:
    """Growing the map ends every transaction, so the largest is taken where that costs nothing."""

    def __init__(self, folder: Path, **options: Any) -> None:
        self._file = folder / DATA
        # Held during each use of the map. The collector may end an abandoned reader meanwhile.
        self._lock = threading.RLock()
        self._growths = 0
        self._lmdb = self._open(lambda size: lmdb.open(str(folder), map_size=size, **options))
        # Touching a mapped page beyond the end of the file would kill the process.
        if self._file_size() < (self._lmdb.info()["last_pgno"] + 1) * self._lmdb.stat()["psize"]:
            self.close()
            raise ValueError(f"{DATA} is cut short")

    def _open(self, with_map: Callable[[int], Any]) -> Any:
        try:
            if _is_address_space_free():
                return with_map(_WHOLE_MAP)
        except (lmdb.MemoryError, OverflowError):  # Some processors have fewer addresses.
            pass
        return with_map(self._file_size() + _ROOM)

    def close(self) -> None:
        self._lmdb.close()

    def records(self) -> Iterator[tuple[bytes, bytes]]:
        """After a growth they go on from the last key, in the database as it then is."""
        last_key = b""
        while True:
            with self._lock:
                view, growths = self._begin(write=False), self._growths
                cursor = view.cursor()
                # The least key that follows the last one may be too long to look for.
                has_record = cursor.set_range(last_key)
                if has_record and cursor.key() == last_key:
                    has_record = cursor.next()
            try:
                while True:
                    with self._lock:
                        if not has_record:
                            return
                        if growths != self._growths:
                            break
                        last_key, value = cursor.item()
                        has_record = cursor.next()
                    yield last_key, value
            finally:
                with self._lock:
                    if growths == self._growths:
                        view.abort()

    def commit(self, records: Sequence[tuple[bytes, bytes]]) -> None:
        room = _ROOM
        with self._lock:
            while True:
                try:
                    with self._begin(write=True) as transaction:
                        for key, value in records:
                            transaction.put(key, value)
                    return
                except lmdb.MapFullError:
                    self._grow(room)
                    room *= 2

    def _begin(self, write: bool) -> Any:
        while True:
            try:
                return self._lmdb.begin(write=write)
            except lmdb.MapResizedError:  # Another process has written beyond this map.
                self._grow(_ROOM)

    def _grow(self, room: int) -> None:
        size = max(self._file_size(), self._lmdb.info()["map_size"]) + room
        if sys.platform != "win32":
            import mmap

            # LMDB gives up its old map first, and would be left with none.
            try:
                mmap.mmap(-1, size - self._lmdb.info()["map_size"], mmap.MAP_PRIVATE, 0).close()
            except OSError:
                raise ValueError(f"the address limit leaves no room to map {size} bytes") from None
        self._growths += 1
        self._lmdb.set_mapsize(size)

    def _file_size(self) -> int:
        return self._file.stat().st_size if self._file.exists() else 0
