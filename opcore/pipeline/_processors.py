"""Processors: what they may return, and the reader that applies one."""

from collections.abc import Callable, Sequence
from typing import Any

from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._net import Net
from opcore.frontend._net_records import clone_and_bind_net
from opcore.pipeline import _setup
from opcore.pipeline._builder import NetBuilder
from opcore.pipeline._protocol import Reader, Reading
from opcore.pipeline._scoped import BuildError
from opcore.pipeline.schema import Field, as_record


class Output:
    """A processor's result: nets to run, the record to pass on, and a blob that ends the loop."""

    def __init__(self, nets: Any = None, record: Any = None, should_stop: Any = None) -> None:
        self.nets = [] if nets is None else [nets] if isinstance(nets, Net) else list(nets)
        self.record = None if record is None else as_record(record)
        self.should_stop = should_stop


def _as_output(result: Any) -> Output:
    if isinstance(result, Output):
        return result
    if isinstance(result, Field | None):
        return Output(record=result)
    if isinstance(result, Net):
        return Output(result)
    if isinstance(result, list | tuple) and all(isinstance(each, Net) for each in result):
        return Output(result)
    match result:
        case (Field() as record, BlobReference() | str() as stop):
            return Output(None, record, stop)
        case (Net() | list() | tuple() | None, *others) if len(others) <= 2:
            return Output(*result)
    raise BuildError(
        f"a processor cannot return {result!r}",
        hint="Return a record, None, (record, stop_blob), nets, or an Output.",
    )


class NetProcessor:
    """A net with an input and an output record as a processor. Each call binds a copy of it."""

    def __init__(
        self,
        net: Net,
        stop_signal: BlobReference | None = None,
        thread_init_nets: Sequence[Net] | None = None,
        name: str | None = None,
    ) -> None:
        if not isinstance(net, Net) or net.input_record() is None:
            raise BuildError("a net that is a processor needs an input record")
        self.net = net
        self.name = name or net.Name()
        self.thread_init_nets = list(thread_init_nets or ())
        self._stop_signal = stop_signal
        self._blob_maps: list[dict[str, str]] = []

    def schema(self) -> Any:
        return self.net.output_record()

    def blob_maps(self) -> list[dict[str, str]]:
        """For each call so far, the copy's name of each blob."""
        return self._blob_maps

    def __call__(self, record: Any) -> Output:
        prefix = f"{Net(self.name)}/"
        names: dict[str, str] = {}
        inits = []
        for net in self.thread_init_nets:
            init, names = clone_and_bind_net(net, prefix + net.Name(), prefix, names)
            inits.append(init)
        copy, names = clone_and_bind_net(self.net, prefix + "body", prefix, names, record)
        if inits:
            copy.add_attribute(_setup.INSTANCE_SETUP, _setup.SetupNets(inits))
        self._blob_maps.append(names)
        stop = self._stop_signal
        stop = None if stop is None else BlobReference(names.get(str(stop), stop))
        return Output(copy, copy.output_record(), stop)


class ProcessingReader(Reader):
    """Gives what a processor makes of another reader's batches."""

    def __init__(self, reader: Reader, processor: Callable[[Any], Any] | Net | None) -> None:
        self.reader = reader
        self.processor: Any = NetProcessor(processor) if isinstance(processor, Net) else processor
        if processor is None:
            self._schema = reader.known_schema
        elif not callable(self.processor):
            raise BuildError(f"a processor is a function or a Net, not {type(processor).__name__}")
        elif hasattr(self.processor, "schema_func"):
            self._schema = self.processor.schema_func(reader)
        elif callable(schema := getattr(self.processor, "schema", None)):
            self._schema = schema()

    def setup_ex(self, init_net: Net, finish_net: Net) -> None:
        self.reader.setup_ex(init_net, finish_net)

    def reset(self, net: Net) -> None:
        self.reader.reset(net)

    def read_ex(self, local_init_net: Net, local_finish_net: Net) -> Reading:
        nets, stop, record = self.read_record_ex(local_init_net, local_finish_net)
        return nets, stop, record.field_blobs() if isinstance(record, Field) else record or []

    def read_record_ex(
        self, local_init_net: Net, local_finish_net: Net
    ) -> tuple[list[Net], BlobReference, Any]:
        nets, stop, record = self.reader.read_record_ex(local_init_net, local_finish_net)
        if self.processor is None:
            return nets, stop, record
        with NetBuilder(_stop_blob=stop) as builder:
            output = _as_output(self.processor(record))
            if output.nets and any(map(_has_work, builder.children)):
                raise BuildError("a processor returns nets or uses `ops`, never both")
            for net in output.nets:
                builder.add(net)
            if output.should_stop is not None:
                if output.nets:
                    builder.current_net("stop")  # The processor's own nets stay as they are.
                builder.stop_if(output.should_stop)
        if hasattr(self.processor, "setup"):
            local_init_net.add_attribute(_setup.LOCAL_SETUP, self.processor)
        if output.record is not None:
            self._schema = output.record.clone_schema()
        return [*nets, *builder.get()], stop, output.record


def _has_work(child: object) -> bool:
    return not isinstance(child, Net) or bool(child.Proto().op)
