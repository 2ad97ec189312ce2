"""The part of `Net` that says, as records, what it takes and what it gives."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, Self, TypeVar

from opcore._errors import NetError
from opcore._misuse import explains_misuse
from opcore.frontend._blob_reference import BlobReference, full_name
from opcore.frontend._scopes import NameScope
from opcore.frontend.net_parts._blobs import NetBlobs
from opcore.proto import NetDef


class Record(Protocol):
    """A field of `opcore.pipeline.schema`, which is a layer above this one."""

    def field_names(self) -> list[str]: ...
    def field_blobs(self) -> list[Any]: ...
    def has_blobs(self) -> bool: ...
    def all_scalars(self) -> list[Any]: ...
    def clone_schema(self) -> Self: ...


_R = TypeVar("_R", bound=Record)


def with_new_blobs(schema: _R, net: NetBlobs) -> _R:
    """The same tree with blobs that are new to `net`, named for the columns."""
    names = (name or "unnamed_scalar" for name in schema.field_names())
    return _with_blobs(schema, map(net.NextScopedBlob, names))


def _with_blobs(schema: _R, blobs: Iterable[BlobReference]) -> _R:
    record = schema.clone_schema()
    for scalar, blob in zip(record.all_scalars(), blobs, strict=True):
        scalar.set_value(blob, unsafe=True)
    return record


class NetRecords(NetBlobs):
    def __init__(self, net: NetDef) -> None:
        super().__init__(net)
        self._input_record: Any = None
        self._output_record: Any = None

    def input_record(self) -> Any:
        return self._input_record

    def output_record(self) -> Any:
        return self._output_record

    @explains_misuse
    def set_input_record(self, input_record: Record) -> Any:
        """Declare the inputs, and return their record. A bare schema is given new blobs."""
        if not input_record.has_blobs():
            with NameScope(self.Name()):
                input_record = with_new_blobs(input_record, self)
        self._check_unchanged("input", self._input_record, input_record)
        for name in map(full_name, input_record.field_blobs()):
            if not self.is_external_input(name):
                self._add_external_input(name)
        self._input_record = input_record
        return input_record

    @explains_misuse
    def set_output_record(self, record: Record) -> None:
        self._check_unchanged("output", self._output_record, record)
        self._list_outputs(record)
        self._output_record = record

    def AppendOutputRecordField(self, field_name: str, record: Record) -> None:
        """Add a field to the output record, which must be a Struct."""
        struct = self._output_record
        if not hasattr(type(struct), "get_children"):
            raise NetError(f"net {self.Name()!r} needs a Struct as its output record first")
        extended = struct + type(struct)((field_name, record))
        self._list_outputs(extended)
        self._output_record = extended

    def _list_outputs(self, record: Record) -> None:
        listed = set(self._net.external_output)
        self.AddExternalOutput([b for b in dict.fromkeys(record.field_blobs()) if b not in listed])

    def _check_unchanged(self, role: str, old: Record | None, new: Record) -> None:
        if old is not None and set(old.field_blobs()) != set(new.field_blobs()):
            raise NetError(f"net {self.Name()!r} has another {role} record already")

    def take_records(self, source: "NetRecords", names: Mapping[str, str]) -> None:
        """Internal: have another net's records, with their blobs renamed."""

        def renamed(record: Record | None) -> Record | None:
            if record is None:
                return None
            blobs = map(str, record.field_blobs())
            return _with_blobs(record, (self._reference(names.get(each, each)) for each in blobs))

        self._input_record = renamed(source.input_record())
        self._output_record = renamed(source.output_record())
