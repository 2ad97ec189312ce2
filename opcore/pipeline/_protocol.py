"""What readers and writers promise to whoever builds a loop round them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._net import Net
from opcore.frontend._steps import ExecutionStep, execution_step
from opcore.pipeline.schema import Field, from_blob_list

# The nets that fetch one batch, the blob that says there was none, and the batch's columns.
Reading: TypeAlias = tuple[list[Net], BlobReference, Sequence[BlobReference]]


class Reader:
    """A source of batches. A subclass defines `read`, or `read_ex` if it needs several nets."""

    # Here too, for subclasses that do not call `__init__`.
    _schema: Any = None

    def __init__(self, schema: Field | None = None) -> None:
        if not isinstance(schema, Field | None):
            raise NetError(f"a reader's schema is a Field, not {type(schema).__name__}")
        self._schema = schema

    def schema(self) -> Any:
        if self._schema is None:
            raise NetError(f"this {type(self).__name__} was given no schema")
        return self._schema

    @property
    def known_schema(self) -> Any:
        """Internal: its schema, or None while it has none."""
        return self._schema

    def _set_schema(self, schema: Field | None) -> None:
        self._schema = schema

    def setup_ex(self, init_net: Net, finish_net: Net) -> None:
        """Add what runs once for a task, before and after all its threads."""

    def read(self, read_net: Net) -> tuple[BlobReference, Sequence[BlobReference]]:
        """Add thread-safe operators that fetch a batch, and give the stop blob and the columns."""
        raise NotImplementedError(f"{type(self).__name__} does not define read")

    def read_ex(self, local_init_net: Net, local_finish_net: Net) -> Reading:
        """The two arguments run once in each thread. The stop blob is tested after each net."""
        net = Net("reader_body")
        should_stop, blobs = self.read(net)
        return [net], should_stop, blobs

    def read_record(self, read_net: Net) -> tuple[BlobReference, Any]:
        should_stop, blobs = self.read(read_net)
        return should_stop, self._as_record(blobs)

    def read_record_ex(
        self, local_init_net: Net, local_finish_net: Net
    ) -> tuple[list[Net], BlobReference, Any]:
        nets, should_stop, blobs = self.read_ex(local_init_net, local_finish_net)
        return nets, should_stop, self._as_record(blobs)

    def reset(self, net: Net) -> None:
        """Add operators that go back to the first row."""
        raise NotImplementedError(f"{type(self).__name__} cannot be reset")

    def execution_step(
        self, reader_net_name: str | None = None, external_should_stop: BlobReference | None = None
    ) -> tuple[ExecutionStep, Any]:
        """A step that reads until either stop blob is true, and the record that it reads into."""
        name = reader_net_name or "reader"
        net = Net(name)
        should_stop, record = self.read_record(net)
        if external_should_stop is not None:
            should_stop = net.Or([external_should_stop, should_stop])
        return execution_step(f"{name}_step", net, should_stop_blob=should_stop), record

    def _as_record(self, blobs: Sequence[BlobReference]) -> Any:
        return blobs if self._schema is None else from_blob_list(self._schema, blobs)


class Writer:
    """A sink of batches. A subclass defines `write`, or `write_ex` if it needs several nets."""

    _schema: Any = None

    def schema(self) -> Any:
        """That of the last record written, or None."""
        return self._schema

    def setup_ex(self, init_net: Net, finish_net: Net) -> None:
        """Add what runs once for a task, before and after all its threads."""
        self.commit(finish_net)

    def commit(self, finish_net: Net) -> None:
        """Add what must run after the last batch."""

    def write(self, writer_net: Net, fields: Sequence[BlobReference]) -> None:
        """Add thread-safe operators that store a batch."""
        raise NotImplementedError(f"{type(self).__name__} does not define write")

    def write_ex(
        self,
        fields: Sequence[BlobReference],
        local_init_net: Net,
        local_finish_net: Net,
        stop_blob: BlobReference,
    ) -> list[Net]:
        """The nets that store a batch. They may set `stop_blob` to end the loop."""
        net = Net("write_net")
        self.write(net, fields)
        return [net]

    def write_record(self, writer_net: Net, fields: Any) -> None:
        self.write(writer_net, self._blobs_of(fields))

    def write_record_ex(
        self,
        fields: Any,
        local_init_net: Net,
        local_finish_net: Net,
        stop_blob: BlobReference | None = None,
    ) -> tuple[list[Net], BlobReference]:
        if stop_blob is None:
            stop_blob = unique_blob(local_init_net, "stop_writing")
        blobs = self._blobs_of(fields)
        return self.write_ex(blobs, local_init_net, local_finish_net, stop_blob), stop_blob

    def _blobs_of(self, fields: Any) -> Sequence[BlobReference]:
        if not isinstance(fields, Field):
            return list(fields)
        self._schema = fields
        return fields.field_blobs()


class ReaderBuilder:
    """Knows a reader's schema before the reader exists."""

    def schema(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define schema")

    def setup(self, **kwargs: Any) -> Any:
        """Prepare once, before any `new_reader`. It may return a dict."""
        raise NotImplementedError(f"{type(self).__name__} does not define setup")

    def new_reader(self, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define new_reader")


class PipedReaderBuilder(ReaderBuilder):
    """Passes each reader of `builder` through `piper(reader=..., **kwargs)`."""

    def __init__(self, builder: ReaderBuilder, piper: Callable[..., Any]) -> None:
        self._builder = builder
        self._piper = piper

    def schema(self) -> Any:
        return self._builder.schema()

    def setup(self, **kwargs: Any) -> Any:
        return self._builder.setup(**kwargs)

    def new_reader(self, **kwargs: Any) -> Reader:
        return as_reader(self._piper(reader=self._builder.new_reader(**kwargs), **kwargs))


class Pipe:
    """Something that tasks write to and read from, such as a queue."""

    def __init__(self, schema: Field | None = None, obj_key: str | None = None) -> None:
        self._schema = schema
        self._obj_key = obj_key
        self._num_readers = 0
        self._num_writers = 0

    def schema(self) -> Any:
        return self._schema

    def setup(self, global_init_net: Net) -> None:
        """Add what creates it."""

    def reader(self) -> Reader:
        raise NotImplementedError(f"{type(self).__name__} does not define reader")

    def writer(self) -> Writer:
        raise NotImplementedError(f"{type(self).__name__} does not define writer")

    def num_readers(self) -> int:
        return self._num_readers

    def num_writers(self) -> int:
        return self._num_writers

    # A subclass's readers and writers announce themselves through these.
    def _new_reader(self, reader_init_net: Net) -> None:
        self._num_readers += 1
        self._attach_to(reader_init_net)

    def _new_writer(self, writer_schema: Field | None, writer_init_net: Net) -> None:
        self._num_writers += 1
        if self._schema is None:
            self._schema = writer_schema
        self._attach_to(writer_init_net)

    def _attach_to(self, net: Net) -> None:
        if self._obj_key is not None:
            net.add_attribute(self._obj_key, self)


def as_reader(source: Any) -> Reader:
    if not isinstance(source, Reader) and hasattr(source, "reader"):
        source = source.reader()
    if not isinstance(source, Reader):
        raise ValueError(
            f"{type(source).__name__} is not a Reader, and has no reader() to give one"
        )
    return source


def unique_blob(net: Net, name: str) -> BlobReference:
    """A blob that no other net names, since no other has this net's name."""
    return net.NextScopedBlob(f"{net.Name()}/{name}")
