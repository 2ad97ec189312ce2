"""Feeding a net from a database of examples."""

import warnings
from typing import Any

import numpy as np

import opcore
from opcore.storage import Database
from opcore_data._db_reader import DBReader, Use
from opcore_data._handles import expect
from opcore_data._paths import from_working_folder
from opcore_data._placing import DEVICES, on_device


@opcore.op("CreateDB", outputs=1, devices=DEVICES, gradient=opcore.no_gradient)
class CreateDB:
    """Make a reader that goes round a database, over the records of one shard."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        db: str,
        db_type: str = "leveldb",
        num_shards: int = 1,
        shard_id: int = 0,
    ) -> None:
        if not 0 <= shard_id < num_shards:
            raise opcore.OperatorError(f"there is no shard {shard_id} among {num_shards}")
        self._ctx = ctx
        self._settings = db, db_type, ctx.workspace, num_shards, shard_id
        # Not the reader itself, which would keep its database open.
        self._last_use: Use | None = None

    def __call__(self) -> DBReader:
        reader = DBReader(*self._settings)
        # A database that cannot be opened fails here rather than in the training loop.
        next(reader.db.read(), None)
        self._warn_if_stuck(reader)
        return reader

    def _warn_if_stuck(self, reader: DBReader) -> None:
        """Readers that are replaced after one batch each never get to the second."""
        name = self._ctx.definition.output[0]
        before, self._last_use = self._last_use, reader.use
        # A net that is run once, time and again, has a new operator each time. One such restart
        # may well be meant.
        tolerated, blob = int(before is None), self._ctx.workspace.blobs.get(name)
        if before is None and blob is not None and not blob.is_empty:
            old = blob.value
            before = old.use if isinstance(old, DBReader) and old.source == reader.source else None
        if before is not None and before.batches == 1:
            reader.use.restarts = before.restarts + 1
        if reader.use.restarts == tolerated + 1:
            warnings.warn(
                f"CreateDB has replaced the reader {name!r} after one batch, so {reader.db} "
                "gives its first batch again. Put CreateDB in the init net, which runs once.",
                opcore.OpcoreWarning,
                stacklevel=2,
            )


@opcore.op("DBExists", outputs=1)
def db_exists(
    ctx: opcore.Context, *, db_name: str, db_type: str = "minidb", absolute_path: bool = False
) -> np.bool_:
    """Whether the path `db_name` holds a file, or a folder with files, as the format needs."""
    db = Database(
        from_working_folder(db_name) if absolute_path else db_name, db_type, ctx.workspace
    )
    return np.bool_(any(db.path.glob("*")) if db.format.folder_files else db.path.is_file())


@opcore.op("TensorProtosDBInput", outputs=(1, None), devices=DEVICES, gradient=opcore.no_gradient)
def tensor_protos_db_input(
    ctx: opcore.Context, reader: object, *, batch_size: int = 0, no_prefetch: bool = False
) -> tuple[Any, ...]:
    """The tensors of the next `batch_size` records, stacked; with 0, one record's as they are."""
    if batch_size < 0:
        raise opcore.OperatorError(f"batch_size cannot be negative: {batch_size}")
    reader = expect(reader, DBReader, "CreateDB")
    examples = reader.take(batch_size or 1, ctx.cancellation)
    for count in set(map(len, examples)) - {ctx.num_outputs}:
        raise opcore.OperatorError(
            f"a record of {reader.db} has {count} tensors, for {ctx.num_outputs} outputs"
        )
    if not no_prefetch:
        reader.prefetch(len(examples))
    batch = []
    for name, column in zip(ctx.definition.output, zip(*examples, strict=True), strict=True):
        if len({(each.shape, each.dtype) for each in column}) > 1:
            raise opcore.OperatorError(
                f"the tensors for {name!r} in {reader.db} differ in shape or type"
            )
        batch.append(on_device(np.stack(column) if batch_size else column[0], ctx))
    return tuple(batch)
