"""An endless reader of a database, which reads one batch ahead."""

import contextlib
import dataclasses
import itertools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError
from numpy.typing import NDArray

import opcore
from opcore.proto import caffe2_pb2, tensor_value
from opcore.storage import Database
from opcore_data._paths import from_working_folder

Example = list[NDArray[Any]]
Decoder = Callable[[Database, bytes, bytes], Example]
_SECONDS_BETWEEN_CHECKS = 0.05
_THREAD_NAME = "opcore-prefetch"
# Less than the Python objects of a record take, besides its values.
_BYTES_PER_RECORD = 200
_MEMORY = (
    sys.maxsize if os.name == "nt" else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
)


class _Ready(NamedTuple):
    position: int
    example: Example


@dataclasses.dataclass
class Use:
    """The batches that a reader has given, and how many readers before it gave just one each."""

    batches: int = 0
    restarts: int = 0


class DBReader:
    """Reading ahead is done here, not by operators, so timing never decides who gets a record.

    It starts at `key`, or else at the first key above that, and opens nothing until it is used.
    """

    def __init__(
        self,
        source: str,
        db_type: str,
        workspace: opcore.Workspace,
        shards: int = 1,
        shard: int = 0,
        key: bytes = b"",
    ) -> None:
        # Caffe2's readers start from the working folder, not from the workspace's root.
        self.db = Database(source and from_working_folder(source), db_type, workspace)
        self.source = source
        self.use = Use()
        self._shards, self._shard = shards, shard
        self._position, self._sought = shard, key
        self._decode: Decoder = _decoded
        self._after_fork()
        opcore.call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        self._lock = threading.Lock()
        self._rewind()

    def _rewind(self) -> None:
        self._ready: deque[_Ready] = deque()
        self._examples: Iterator[_Ready] | None = None

    def take(
        self, count: int, cancellation: opcore.Cancellation, decode: Decoder | None = None
    ) -> list[Example]:
        """After an error or a cancellation, no record has been used up.

        Records are read as TensorProtos, unless there is another way to `decode` them.
        """
        while not self._lock.acquire(timeout=_SECONDS_BETWEEN_CHECKS):
            cancellation.raise_if_cancelled()
        try:
            if (decode := decode or _decoded) is not self._decode:
                self._decode = decode
                self._rewind()
            if not self._ready:
                self._read_one()
            _require_room(count, self._ready[0].example)
            while len(self._ready) < count:
                cancellation.raise_if_cancelled()
                self._read_one()
            taken = [self._ready.popleft() for _ in range(count)]
            self._position, self._sought = taken[-1].position + self._shards, b""
            self.use.batches += 1
        finally:
            self._lock.release()
        return [each.example for each in taken]

    def prefetch(self, count: int) -> None:
        threading.Thread(target=self._read_ahead, args=[count], name=_THREAD_NAME).start()

    def next_key(self) -> bytes:
        """Empty if the next record is the first again."""
        records = itertools.islice(self.db.read(), self._position, None)
        return self._sought or next(records, (b"", b""))[0]

    def _read_ahead(self, count: int) -> None:
        # The run that needs a bad record meets the same error, and reports it.
        with self._lock, contextlib.suppress(Exception):
            while len(self._ready) < count:
                self._read_one()

    def _read_one(self) -> None:
        try:
            if self._examples is None:
                self._examples = _endless(
                    self.db, self._start(), self._shards, self._shard, self._decode
                )
            self._ready.append(next(self._examples))
        except BaseException:
            self._rewind()
            raise

    def _start(self) -> int:
        if not self._sought:
            return self._position
        first_above = None
        for position, (key, _) in enumerate(self.db.read()):
            if key == self._sought:
                return position
            if first_above is None and key > self._sought:
                first_above = position
        return first_above or 0


def _finish_prefetching() -> None:
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME and thread.is_alive():
            thread.join()


# A child could neither close a database that a lost thread was reading, nor open it again.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_prefetching)


def _require_room(count: int, example: Example) -> None:
    """The reader goes round and round, so nothing else would stop it from filling the memory."""
    size = count * (_BYTES_PER_RECORD + sum(each.nbytes for each in example))
    if size > _MEMORY:
        raise opcore.OperatorError(
            f"a batch of {count} records takes {size >> 30:,} GiB, "
            f"and the machine has {_MEMORY >> 30:,} GiB of memory"
        )


def _endless(
    db: Database, start: int, shards: int, shard: int, decode: Decoder
) -> Iterator[_Ready]:
    while True:
        position = None
        for position, record in itertools.islice(enumerate(db.read()), start, None, shards):
            yield _Ready(position, decode(db, *record))
        if position is None and start == shard:
            whose = f" for shard {shard}" if shards > 1 else ""
            raise opcore.FileFormatError(f"{db} has no records{whose}")
        start = shard


def _decoded(db: Database, key: bytes, value: bytes) -> Example:
    try:
        return [tensor_value(each) for each in caffe2_pb2.TensorProtos.FromString(value).protos]
    except (DecodeError, opcore.OpcoreError) as error:
        raise opcore.FileFormatError(
            f"the record {key[:100]!r} of {db} is not a usable TensorProtos: {error}"
        ) from None
