"""Records in nets and workspaces."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from opcore._errors import NetError, OpcoreError
from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._net import Net
from opcore.frontend.net_parts._records import with_new_blobs
from opcore.pipeline._current import default_workspace
from opcore.pipeline.schema._building import checked, from_blob_list
from opcore.pipeline.schema._field import Field, column_label
from opcore.pipeline.schema._scalar import UNTYPED
from opcore.proto import TensorProto, from_data_type, to_data_type
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import Blob

_F = TypeVar("_F", bound=Field)


def NewRecord(net: Net, schema: _F) -> _F:
    """The same tree with blobs that are new to `net`, named for the columns. Adds no operator."""
    return with_new_blobs(checked(schema), net)


def FeedRecord(
    blob_record: Field, arrays: Field | Sequence[Any], ws: Workspace | None = None
) -> None:
    """Feed a record of arrays, or a list of them, column by column."""
    blobs = blob_references(blob_record)
    values = arrays.field_blobs() if isinstance(arrays, Field) else list(arrays)
    if len(values) != len(blobs):
        raise NetError(
            f"{len(values)} arrays are given for the columns {blob_record.field_names()}"
        )
    if any(isinstance(value, BlobReference) for value in values):
        raise NetError("the values to feed are arrays, not BlobReferences")
    # A column that is refused must not leave the earlier ones fed.
    workspace = ws or default_workspace()
    staged = [Blob(str(blob), workspace.own_registry) for blob in blobs]
    for column, value in zip(staged, values, strict=True):
        column.feed(value)
    for column in staged:
        workspace.create_blob(column.name).value = column.value


def FetchRecord(
    blob_record: _F, ws: Workspace | None = None, throw_on_type_mismatch: bool = False
) -> _F:
    """A record of arrays, cast to the declared types unless it is to throw."""
    arrays = map((ws or default_workspace()).fetch_blob, blob_references(blob_record))
    return from_blob_list(blob_record, arrays, throw_on_type_mismatch)


def ConstRecord(net: Net, array_record: _F) -> _F:
    """A new record that the net fills with these arrays, as `Net.Const` does."""
    record = NewRecord(net, array_record)
    for blob, array in zip(record.field_blobs(), array_record.field_blobs(), strict=True):
        net.Const(array, blob)
    return record


def InitEmptyRecord(net: Net, schema_or_record: _F, enforce_types: bool = False) -> _F:
    """A record that the net fills with no rows. An untyped column is float32."""
    record = checked(schema_or_record)
    data_types = []
    for name, dtype in zip(record.field_names(), record.field_types(), strict=True):
        if dtype == UNTYPED and enforce_types:
            raise TypeError(f"{column_label(name)} has no type")
        data_types.append(TensorProto.FLOAT if dtype == UNTYPED else data_type_for_dtype(dtype))
    if not record.has_blobs():
        record = NewRecord(net, record)
    for blob, dtype, number in zip(
        blob_references(record), record.field_types(), data_types, strict=True
    ):
        net.ConstantFill([], blob, shape=[0, *dtype.shape], dtype=number)
    return record


def data_type_for_dtype(dtype: Any) -> int:
    """The `DataType` of a column's elements."""
    try:
        return to_data_type(np.dtype(dtype).base)
    except OpcoreError as error:
        raise TypeError(str(error)) from None


def dtype_for_core_type(core_type: int) -> type:
    try:
        return str if core_type == TensorProto.STRING else from_data_type(core_type).type
    except OpcoreError as error:
        raise TypeError(str(error)) from None


def blob_references(record: Field) -> list[BlobReference]:
    blobs = checked(record).field_blobs()
    for name, blob in zip(record.field_names(), blobs, strict=True):
        if not isinstance(blob, BlobReference):
            raise NetError(
                f"{column_label(name)} holds an array, where a blob is needed",
                hint="NewRecord makes blobs for it, and FeedRecord fills them.",
            )
    return blobs
