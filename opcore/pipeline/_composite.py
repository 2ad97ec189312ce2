"""Reading from several readers at once, with their batches kept together."""

import uuid
from collections.abc import Iterable, Sequence
from typing import Any

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._inner_nets import reads_and_writes, references
from opcore.frontend._net import Net
from opcore.frontend._steps import to_execution_step
from opcore.pipeline._flattening import flattened
from opcore.pipeline._limits import relaying_stop
from opcore.pipeline._protocol import Reader, ReaderBuilder, Reading, as_reader, unique_blob
from opcore.pipeline.schema import Struct


def _joined_schema(names: Sequence[str], parts: Sequence[Reader | ReaderBuilder]) -> Struct:
    if len(names) != len(parts) or not parts:
        raise NetError(f"each of one or more parts needs a name: {len(parts)} have {list(names)}")
    if len(set(names)) < len(names):
        raise NetError(f"the names of the parts must differ: {list(names)}")
    return Struct(*((name, part.schema()) for name, part in zip(names, parts, strict=True)))


class CompositeReader(Reader):
    """The n-th batch of every part as one record. It ends with the shortest part."""

    def __init__(self, names: Sequence[str], readers: Iterable[Reader]) -> None:
        self._readers = [as_reader(each) for each in readers]
        super().__init__(_joined_schema(list(names), self._readers))
        self._turn = uuid.uuid4().hex

    def setup_ex(self, init_net: Net, finish_net: Net) -> None:
        for reader in self._readers:
            reader.setup_ex(init_net, finish_net)

    def reset(self, net: Net) -> None:
        for reader in self._readers:
            reader.reset(net)

    def read(self, read_net: Net) -> tuple[BlobReference, Sequence[BlobReference]]:
        nets = [Net("composite_part") for _ in self._readers]
        parts = [([net], *each.read(net)) for net, each in zip(nets, self._readers, strict=True)]
        return self._read_together(read_net, parts)

    def read_ex(self, local_init_net: Net, local_finish_net: Net) -> Reading:
        net = Net("composite_reader")
        parts = [each.read_ex(local_init_net, local_finish_net) for each in self._readers]
        return [net], *self._read_together(net, parts)

    def _read_together(
        self, net: Net, parts: Sequence[Reading]
    ) -> tuple[BlobReference, Sequence[BlobReference]]:
        """One operator runs all the parts' nets, so no way out of a run can leave its lock held."""
        should_stop = unique_blob(net, "should_stop")
        inner = [each for nets, stop, _ in parts for each in relaying_stop(nets, stop, should_stop)]
        for each in to_execution_step(inner).Nets():
            net.take_attributes(each)
        nets = [flattened(each) for each in inner]
        reads, writes = reads_and_writes([op for each in nets for op in each.op])
        net.ReadTogether(
            references(reads),
            references([should_stop, *writes]),
            nets=nets,
            turn=self._turn,
        )
        return should_stop, [blob for _, _, blobs in parts for blob in blobs]


class CompositeReaderBuilder(ReaderBuilder):
    """Builds a CompositeReader from builders of its parts."""

    def __init__(self, names: Sequence[str], reader_builders: Iterable[ReaderBuilder]) -> None:
        self._names = list(names)
        self._builders = list(reader_builders)
        self._schema = _joined_schema(self._names, self._builders)

    def schema(self) -> Struct:
        return self._schema

    def setup(self, **kwargs: Any) -> dict[Any, Any]:
        """Merges what the parts return. Only the last is given `limiter`, which ends them all."""
        merged: dict[Any, Any] = {}
        unlimited = {key: value for key, value in kwargs.items() if key != "limiter"}
        for position, builder in enumerate(self._builders, 1):
            found = (
                builder.setup(**(kwargs if position == len(self._builders) else unlimited)) or {}
            )
            if repeated := [key for key in found if key in merged]:
                raise NetError(f"the setup of more than one part returns {repeated}")
            merged.update(found)
        return merged

    def new_reader(self, **kwargs: Any) -> CompositeReader:
        return CompositeReader(self._names, [each.new_reader(**kwargs) for each in self._builders])
