"""The copies of a model on several devices, and the operators that keep them alike.

The first device is the master. Sums are taken there in the order of the devices, so that no result
depends on timing.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._net import Net
from opcore.frontend._scopes import DeviceScope, NameScope
from opcore.proto import DeviceOption, caffe2_pb2
from opcore.training._placement import written_on


class Replicas:
    def __init__(
        self, devices: Sequence[int], on_cpu: bool, engine: str, barrier_timeout: float | None
    ) -> None:
        self.devices = list(devices)
        self.master = self.devices[0]
        self.kind = "cpu" if on_cpu else "gpu"
        self.device_type = caffe2_pb2.PROTO_CPU if on_cpu else caffe2_pb2.PROTO_CUDA
        # Those that have trained parameters of their own.
        self.owners = self.devices
        # Where the blobs lie that the nets write; others lie on the device of their name scope.
        self.placed: dict[str, DeviceOption] = {}
        # The names of the copies of each blob that lasts from step to step, the master's first.
        self.state: dict[str, list[str]] = {}
        # In seconds, for `barrier_timeout`.
        self.barrier_timeout = barrier_timeout
        self._engine = engine

    def prefix(self, device: int) -> str:
        return f"{self.kind}_{device}/"

    def option(self, device: int) -> DeviceOption:
        return DeviceOption(device_type=self.device_type, device_id=device)

    @contextlib.contextmanager
    def scope(self, device: int) -> Iterator[None]:
        with DeviceScope(self.option(device)), NameScope(self.prefix(device)[:-1]):
            yield

    def device_of(self, blob: object) -> int | None:
        return next((d for d in self.devices if str(blob).startswith(self.prefix(d))), None)

    def groups(self, blobs: Iterable[object]) -> dict[str, list[str]]:
        """The copies among `blobs`, in the order of the devices, by their name within a scope.

        A blob outside the scopes of all devices is listed under its name after a slash.
        """
        found: dict[str, dict[int, str]] = {}
        for blob in map(str, blobs):
            if (device := self.device_of(blob)) is None:
                found.setdefault(f"/{blob}", {})[0] = blob
            else:
                name = blob.removeprefix(self.prefix(device))
                found.setdefault(name, {})[self.devices.index(device)] = blob
        return {name: [copies[i] for i in sorted(copies)] for name, copies in found.items()}

    def note_places(self, net: Net) -> None:
        for operator in net.definition.op:
            listed = dict.fromkeys(filter(None, operator.output), operator.device_option)
            for name, where in (written_on(operator) | listed).items():
                option = DeviceOption(device_type=where.device_type, device_id=where.device_id)
                self.placed[name] = option

    def broadcast(self, net: Net, copies: Sequence[str], world: BlobReference | None) -> None:
        """From the first copy, and with a world from that of shard 0."""
        first, *others = map(BlobReference, copies)
        if world:
            self._collective(net, "Broadcast", world, first, first)
        for other in others:
            net.Copy(first, other, device_option=self._place(other))

    def add_up(self, net: Net, copies: Sequence[str], world: BlobReference | None) -> None:
        """Leave the sum in the first copy."""
        first = BlobReference(copies[0])
        if len(copies) > 1:
            net.Sum(self._beside_first(net, copies), first, device_option=self._place(first))
        if world:
            self._collective(net, "Allreduce", world, first, first)

    def join(
        self, net: Net, parts: Sequence[str], copies: Sequence[str], world: BlobReference | None
    ) -> None:
        """Give each of `copies` the rows of all the `parts`, of all shards."""
        whole = BlobReference(copies[0])
        own = whole + "_of_shard" if world else whole
        inputs = self._beside_first(net, parts, copies[0])
        net.Concat(inputs, [own, own + "_sizes"], axis=0, device_option=self._place(whole))
        if world:
            self._collective(net, "Allgather", world, own, whole, ragged=True)
        self.broadcast(net, copies, None)

    def _beside_first(self, net: Net, copies: Sequence[str], stem: str = "") -> list[BlobReference]:
        blobs, stem = [BlobReference(each) for each in copies], stem or copies[0]
        if self.kind == "gpu":
            for index in range(1, len(blobs)):
                near = BlobReference(f"{stem}_from_{index}")
                blobs[index] = net.Copy(blobs[index], near, device_option=self._place(stem))
        return blobs

    def _collective(
        self, net: Net, kind: str, world: object, source: object, result: object, **arguments: bool
    ) -> None:
        device = self.device_of(result)
        name = str(result) if device is None else str(result).removeprefix(self.prefix(device))
        where = self._place(result)
        add = getattr(net, kind)
        add(
            [world, source],
            result,
            name=name,
            engine=self._engine,
            device_option=where,
            **arguments,
        )

    def _place(self, blob: object) -> DeviceOption:
        device = self.device_of(blob)
        return self.placed.get(str(blob), DeviceOption() if device is None else self.option(device))
