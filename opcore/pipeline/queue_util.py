"""Bounded queues between tasks."""

from collections.abc import Sequence
from typing import Any

from opcore.frontend._blob_reference import BlobReference, blob_names
from opcore.frontend._net import Net
from opcore.frontend._operators import CreateOperator
from opcore.frontend._steps import ExecutionStep, execution_step
from opcore.graph._uses import all_operators
from opcore.pipeline import _setup
from opcore.pipeline._protocol import Pipe, Reader, Writer, unique_blob
from opcore.pipeline._scoped import BuildError
from opcore.pipeline.schema import Field, as_record
from opcore.proto import NetDef

__all__ = ["Queue", "QueueWrapper", "close_queue", "dequeue", "enqueue"]


class QueueWrapper(Pipe):
    """Readers and writers for a queue that exists. Each closes it when its task ends."""

    def __init__(
        self, handler: Any, schema: Field | None = None, num_dequeue_records: int = 1
    ) -> None:
        super().__init__(schema, _setup.LOCAL_SETUP)
        self._handle = handler
        self._num_dequeue_records = num_dequeue_records

    def reader(self) -> Reader:
        return _QueueReader(self)

    def writer(self) -> Writer:
        return _QueueWriter(self)

    def queue(self) -> Any:
        """The blob that holds the queue."""
        return self._handle

    def add_read(self, net: Net) -> tuple[BlobReference, Sequence[BlobReference]]:
        """Internal: what `read` of its readers does."""
        columns = self._columns()
        self._new_reader(net)
        blobs, status = dequeue(
            net, self._handle, len(columns), None, columns, self._num_dequeue_records
        )
        return status, blobs

    def add_write(
        self, net: Net, schema: Field, fields: Sequence[BlobReference], status: Any
    ) -> None:
        """Internal: what `write` of its writers does."""
        self._new_writer(schema, net)
        if len(columns := self._columns()) != len(fields):
            raise BuildError(f"the queue has the columns {columns}, and is given {len(fields)}")
        enqueue(net, self._handle, fields, status)

    def add_end(self, finish_net: Net, *, of_writer: bool) -> None:
        """Internal: add what runs when a task that reads or writes it has ended."""
        self._attach_to(finish_net)
        if of_writer:
            self._end_writing(finish_net)
        else:
            finish_net.CloseBlobsQueue([self._handle], [])

    def _columns(self) -> list[str]:
        if self._schema is None:
            raise BuildError(
                f"the queue {str(self._handle)!r} has no schema",
                hint="Give it one, or build the task that writes it first.",
            )
        return self._schema.field_names()

    def _end_writing(self, finish_net: Net) -> None:
        finish_net.CloseBlobsQueue([self._handle], [])


class Queue(QueueWrapper):
    """Holds up to `capacity` batches. Each group that uses it creates it anew, empty.

    It closes when the last task that writes it ends, or the first that reads it.
    """

    def __init__(
        self,
        capacity: int,
        schema: Field | None = None,
        name: str = "queue",
        num_dequeue_records: int = 1,
    ) -> None:
        if capacity < 1:
            raise BuildError(f"a queue holds at least one batch, not {capacity}")
        handle = unique_blob(Net(name), "handle")
        super().__init__(handle, schema, num_dequeue_records)
        self._capacity = capacity
        self._writers_left = handle + "_writers"
        # Once a program has the handle, it may use the queue in ways that no net shows.
        self._is_handle_out = False
        self._is_read = True
        self._writing_tasks = 1

    def queue(self) -> Any:
        self._is_handle_out = True
        return self._handle

    def setup(self, global_init_net: Net) -> None:
        columns = self._columns()
        global_init_net.CreateBlobsQueue(
            [],
            self._handle,
            capacity=self._capacity,
            num_blobs=len(columns),
            field_names=columns,
            has_no_reader=None if self._is_read else True,
        )
        others = max(self._writing_tasks - 1, 0)
        global_init_net.CreateCounter([], self._writers_left, init_count=others)

    def survey_tasks(self, tasks: ExecutionStep) -> None:
        """Internal: called before `setup`, with all that the group will run."""
        names = (str(self._handle), str(self._writers_left))
        operators = all_operators(op for net in tasks.Nets() for op in net.definition.op)
        users = [op.type for op in operators if any(name in op.input for name in names)]
        self._writing_tasks = users.count("CountDown")
        self._is_read = self._is_handle_out or "SafeDequeueBlobs" in users
        if self._is_read and not self._is_handle_out and "SafeEnqueueBlobs" not in users:
            raise BuildError(
                f"the queue {names[0]!r} is read, and no task of the group writes it",
                hint="A queue does not outlive its group; a Dataset does.",
            )

    def _end_writing(self, finish_net: Net) -> None:
        close = NetDef(name="close", op=[CreateOperator("CloseBlobsQueue", [self._handle], [])])
        is_last = finish_net.CountDown(self._writers_left)
        finish_net.If([is_last, self._handle], [], then_net=close)


class _QueueReader(Reader):
    def __init__(self, queue: QueueWrapper) -> None:
        self._queue = queue

    @property
    def _schema(self) -> Any:
        # Its writer may be built after this reader is made.
        return self._queue.schema()

    def setup_ex(self, init_net: Net, finish_net: Net) -> None:
        self._queue.add_end(finish_net, of_writer=False)

    def read(self, read_net: Net) -> tuple[BlobReference, Sequence[BlobReference]]:
        return self._queue.add_read(read_net)


class _QueueWriter(Writer):
    def __init__(self, queue: QueueWrapper) -> None:
        self._queue = queue

    def setup_ex(self, init_net: Net, finish_net: Net) -> None:
        self._queue.add_end(finish_net, of_writer=True)

    def write(self, writer_net: Net, fields: Sequence[BlobReference]) -> None:
        self._enqueue(writer_net, fields, None)

    def write_ex(
        self,
        fields: Sequence[BlobReference],
        local_init_net: Net,
        local_finish_net: Net,
        stop_blob: BlobReference,
    ) -> list[Net]:
        net = Net("enqueue")
        self._enqueue(net, fields, stop_blob)
        return [net]

    def _enqueue(self, net: Net, fields: Sequence[BlobReference], status: Any) -> None:
        record = as_record(list(fields)) if self._schema is None else self._schema
        self._queue.add_write(net, record.clone_schema(), fields, status)


def enqueue(net: Net, queue: Any, data_blobs: Sequence[Any], status: Any = None) -> BlobReference:
    """Add a write of one batch. The result is true if the queue was closed."""
    blobs: list[BlobReference] = []
    for blob in map(BlobReference, blob_names(data_blobs)):
        blobs.append(net.Copy(blob) if blob in blobs else blob)
    status = unique_blob(net, "is_closed") if status is None else status
    written: BlobReference = net.SafeEnqueueBlobs([queue, *blobs], [*blobs, status])[-1]
    return written


def dequeue(
    net: Net,
    queue: Any,
    num_blobs: int,
    status: Any = None,
    field_names: Sequence[str] | None = None,
    num_records: int = 1,
) -> tuple[list[BlobReference], BlobReference]:
    """Add a read of `num_records` batches as one. The status is true if none was left."""
    names = ["data"] * num_blobs if field_names is None else field_names
    if len(names) != num_blobs:
        raise BuildError(f"there are {len(names)} field names for {num_blobs} blobs")
    outputs = [unique_blob(net, name or "data") for name in names]
    outputs.append(unique_blob(net, "is_drained") if status is None else status)
    *blobs, status = net.SafeDequeueBlobs([queue], outputs, num_records=num_records)
    return blobs, status


def close_queue(step: Any, *queues: Any) -> ExecutionStep:
    """A step that runs `step` and then closes the queues."""
    net = Net("close_queue")
    for queue in queues:
        net.CloseBlobsQueue([queue], [])
    return execution_step(f"{net}_step", [step, execution_step(str(net), net)])
