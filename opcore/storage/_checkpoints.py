"""Saving blobs into a database, and loading them from one."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from opcore._errors import FileFormatError, OpcoreError
from opcore._misuse import explains_misuse
from opcore.proto import DeviceOption
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.storage._blobs import decode, encode, is_tensor, parse
from opcore.storage._chunks import Assembly
from opcore.storage._database import Database
from opcore.storage._format import Record
from opcore.storage._seals import sealed, verified

_Place: TypeAlias = Database | str | os.PathLike[str]
_CHUNK_SIZE = 1_000_000
_CHUNK_MARK = "#%"


@explains_misuse
def save_blobs(
    db: _Place,
    blobs: Mapping[Any, Any],
    *,
    chunk_sizes: Mapping[str, int] | None = None,
    cancellation: Cancellation | None = None,
) -> None:
    """Replace a database, or the minidb file at a path, with these values by name.

    A tensor is cut into records of a million elements, or of its chunk size; -1 keeps it whole.
    """
    db = db if isinstance(db, Database) else Database(db)
    blobs = {str(name): value for name, value in blobs.items()}
    if not blobs:
        raise OpcoreError(f"there are no blobs to save in {db}")
    for name in blobs:
        if not name or _CHUNK_MARK in name:
            raise OpcoreError(f"a saved blob needs a name without {_CHUNK_MARK!r}, not {name!r}")
    encoded = [
        encode(name, value, (chunk_sizes or {}).get(name) or _CHUNK_SIZE, db.workspace)
        for name, value in blobs.items()
    ]
    keys = [key.encode() for keys, _ in encoded for key in keys]
    values = itertools.chain.from_iterable(values for _, values in encoded)
    db.replace(_until_cancelled(sealed(keys, values), cancellation))


@explains_misuse
def load_blobs(
    db: _Place,
    rename: Callable[[str], str | None] = str,
    *,
    devices: dict[str, DeviceOption] | None = None,
    cancellation: Cancellation | None = None,
) -> dict[str, Any]:
    """The values in a database, or in the minidb file at a path. All of it is checked.

    `rename` gives the name for each stored one, or None to leave that blob out. Tensors are in
    host memory, and `devices` is told where each was when it was saved.
    """
    db = db if isinstance(db, Database) else Database(db)
    found: dict[str, Any] = {}
    stored_names: dict[str, str] = {}
    try:
        for key, record in verified(_until_cancelled(db.read(), cancellation)):
            stored = key.decode(errors="backslashreplace").partition(_CHUNK_MARK)[0]
            if (name := rename(stored)) is None:
                continue
            if stored_names.setdefault(name, stored) != stored:
                raise ValueError(f"both {stored_names[name]!r} and {stored!r} would be {name!r}")
            proto = parse(record)
            if name in found and not (is_tensor(proto) and isinstance(found[name], Assembly)):
                raise ValueError(f"it holds blob {stored!r} twice")
            value = decode(proto, db.workspace)
            if not is_tensor(proto):
                found[name] = value
                continue
            if name not in found:
                found[name] = Assembly(stored, proto.tensor)
                if devices is not None:
                    # A copy, since a part of a message keeps the whole in memory.
                    devices.setdefault(name, DeviceOption()).CopyFrom(proto.tensor.device_detail)
            found[name].add(proto.tensor, value)
        return {name: v.finish() if isinstance(v, Assembly) else v for name, v in found.items()}
    except ValueError as error:
        raise FileFormatError(f"cannot load {db}: {error}") from error.__cause__


def _until_cancelled(records: Iterable[Record], token: Cancellation | None) -> Iterator[Record]:
    for record in records:
        if token is not None:
            token.raise_if_cancelled()
        yield record
