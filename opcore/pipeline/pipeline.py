"""`pipe`: a task that moves batches from a reader, through a processor, to a writer."""

from typing import Any

from opcore.frontend._net import Net
from opcore.frontend._steps import ExecutionStep, execution_step
from opcore.pipeline import _setup
from opcore.pipeline._blocks import SetupBlock
from opcore.pipeline._builder import NetBuilder
from opcore.pipeline._processors import NetProcessor, Output, ProcessingReader
from opcore.pipeline._protocol import Reader, Writer, as_reader
from opcore.pipeline._scoped import BuildError
from opcore.pipeline.queue_util import Queue
from opcore.pipeline.task import Task, TaskGroup
from opcore.runtime.plans._exits import ENTER_MARK, EXIT_MARK

__all__ = [
    "DEFAULT_QUEUE_CAPACITY",
    "NetProcessor",
    "Output",
    "ProcessingReader",
    "pipe",
    "pipe_and_output",
]

DEFAULT_QUEUE_CAPACITY = 100


def pipe(
    input: Any,
    output: Any = None,
    num_threads: int = 1,
    processor: Any = None,
    name: str | None = None,
    capacity: int | None = None,
    group: TaskGroup | None = None,
    num_runtime_threads: int = 1,
) -> Any:
    """Add a task to the group, and return what the next pipe can read, if anything.

    Without an `output` that is a new queue of `capacity` batches. `num_runtime_threads` builds
    one loop and runs it in that many workspaces; `num_threads` builds that many loops in one.
    With no threads there is no task, and the result is a reader that applies the processor.
    """
    return pipe_and_output(
        input, output, num_threads, processor, name, capacity, group, num_runtime_threads
    )[0]


def pipe_and_output(
    input: Any,
    output: Any = None,
    num_threads: int = 1,
    processor: Any = None,
    name: str | None = None,
    capacity: int | None = None,
    group: TaskGroup | None = None,
    num_runtime_threads: int = 1,
    final_outputs: Any = None,
) -> tuple[Any, Any]:
    """Like `pipe`, and also returns the task's outputs for `final_outputs`."""
    reader = ProcessingReader(as_reader(input), processor)
    if min(num_threads, num_runtime_threads) not in (0, 1):
        raise BuildError("num_threads and num_runtime_threads are from 0 up, and only one above 1")
    if not num_threads or not num_runtime_threads:
        if output is not None or final_outputs is not None:
            raise BuildError("a pipe with no threads is a reader, and can have no output")
        return reader, None
    if output is not None and capacity is not None:
        raise BuildError("capacity is for the queue that a pipe makes when it has no output")
    if not isinstance(output, Writer | None) and not hasattr(output, "writer"):
        raise ValueError(f"{type(output).__name__} is not a Writer, and has no writer()")
    name = name or getattr(reader.processor, "name", None) or getattr(processor, "__name__", "pipe")
    with Task(group=group, name=name, num_instances=num_runtime_threads) as task:
        if output is None:
            output = Queue(DEFAULT_QUEUE_CAPACITY if capacity is None else capacity)
        writer = output if isinstance(output, Writer) else output.writer()
        init, finish = Net("reader_init"), Net("reader_finish")
        reader.setup_ex(init, finish)
        _once_per_task(init, is_exit=False)
        threads, writes = zip(*(_thread(reader, writer) for _ in range(num_threads)), strict=True)
        NetBuilder.current().add(execution_step("threads", threads, concurrent_substeps=True))
        _once_per_task(finish, is_exit=True)
        if any(writes):
            init, finish = Net("writer_init"), Net("writer_finish")
            writer.setup_ex(init, finish)
            _once_per_task(init, is_exit=False)
            # All that the default puts there is `commit`, which must not publish half of the rows.
            only_commits = type(writer).setup_ex is Writer.setup_ex
            _once_per_task(finish, is_exit=True, needs_success=only_commits)
        outputs = None if final_outputs is None else task.add_outputs(final_outputs)
    return (output if any(writes) and output is not writer else None), outputs


def _once_per_task(net: Net, *, is_exit: bool, needs_success: bool = False) -> None:
    with SetupBlock(_setup.TASK_SETUP, is_exit, needs_success=needs_success) as block:
        block.add(net)


def _thread(reader: Reader, writer: Writer) -> tuple[ExecutionStep, bool]:
    """One thread's loop, and whether it writes. All its nets share the reader's stop blob."""
    init, finish = Net("thread_init"), Net("thread_finish")
    nets, stop, record = reader.read_record_ex(init, finish)
    if record is not None:
        nets = [*nets, *writer.write_record_ex(record, init, finish, stop)[0]]
    init.Const(False, stop)
    steps = [
        execution_step(f"{init}{ENTER_MARK}", init),
        execution_step("batches", list(nets), should_stop_blob=stop),
        execution_step(f"{finish}{EXIT_MARK if finish.Proto().op else ''}", finish),
    ]
    return execution_step("thread", steps), record is not None
