"""The interface that a device's plugin fills in. The scheduler knows nothing else of a device."""

import contextlib
import re
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from opcore._errors import NetError, shown
from opcore.proto import DeviceOption, caffe2_pb2
from opcore.registry._registry import Registry

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Device(NamedTuple):
    """Where an operator runs. Its text, such as "cuda:1", is also torch's name for it."""

    type: str = "cpu"
    id: int = 0
    numa_node: int = -1

    def __str__(self) -> str:
        return "cpu" if self.type == "cpu" else f"{self.type}:{self.id}"


class DeviceEvent(Protocol):
    """A point in a stream. Either method may raise the error of a kernel that ran before it."""

    def query(self) -> bool:
        """Whether the stream has passed this point."""

    def synchronize(self) -> None:
        """Block until the stream has passed this point."""


class Stream(Protocol):
    """A queue of work on a device. Several threads may use one stream."""

    def activate(self) -> contextlib.AbstractContextManager[object]:
        """Within the block, kernels that this thread calls put their work on this stream."""

    def record(self) -> DeviceEvent:
        """Mark the end of what has been queued so far."""

    def wait(self, event: Any) -> None:
        """Hold later work back until an event of this backend has passed. Returns at once."""

    def query(self) -> bool:
        """Whether the stream is idle."""


class DeviceBackend(Protocol):
    """Supplies streams and copies. The core decides when to copy and when to wait.

    These members are optional:

    - `falls_back_to_host`: if true, an operator that has no kernel here uses the CPU's.
    - `device_id_of(value)`: which device holds it. Without this, any device may read any value.
    - `queue_to_device(value, device_id)`: a copy of a host array, or of a value on another of
      these devices, queued on the active stream. The array may change as soon as this returns.
    - `queue_to_host(value)`: for a value on the active stream's device, an array that is filled
      once that stream has got this far.
    """

    # The number that stands for this device in `DeviceOption.device_type`.
    device_type: int

    def device_count(self) -> int:
        """How many there are. May raise an error that says why there are none."""

    def stream(self, device_id: int, index: int) -> Stream:
        """The same stream whenever it is asked for by the same numbers."""

    def owns(self, value: object) -> bool:
        """Whether a blob's value lies on one of these devices."""

    def to_device(self, array: "NDArray[Any]", device_id: int) -> Any:
        """A copy, which any stream may read as soon as this returns."""

    def to_host(self, value: Any) -> "NDArray[Any]":
        """A copy in host memory."""


class ArrayType(Protocol):
    """Presents blobs to kernels as another library's arrays.

    An optional method `isolate(call)` gives a function that makes the same call, hidden from any
    state of that library that the calling thread has entered. An optional `passes_through = True`
    says that `wrap` and `unwrap` change nothing and that a kernel with one output always returns
    just that, so that the runtime may skip them.
    """

    # Whether that library spreads one CPU kernel over the cores itself.
    multithreaded: bool

    def wrap(self, value: Any, device: Device) -> Any:
        """A blob's value as the kernel sees it, sharing its memory where possible."""

    def is_view(self, wrapped: Any, value: Any) -> bool:
        """Whether what `wrap` made of `value` is no copy, and still shows it as the blob has it."""

    def unwrap(self, result: Any, device: Device, shared: bool) -> Any:
        """A blob's value that shares memory with nothing else, made from a kernel's result.

        `shared` is true if something else refers to the very object `result`. On the CPU a tensor
        becomes a C-contiguous, writable NumPy array. Other objects are returned as they are.
        """


CPU = Device()
_WIRE_NAMES = {
    n: name.removeprefix("PROTO_").lower() for name, n in caffe2_pb2.DeviceTypeProto.items()
}


def device_of(option: DeviceOption, registry: Registry) -> Device:
    numa_node = option.numa_node_id if option.HasField("numa_node_id") else -1
    if option.device_type == caffe2_pb2.PROTO_CPU:
        return Device("cpu", option.device_id, numa_node)
    registry.complete_index()
    for _, offer in registry.known_providers("device"):
        if offer.device_type == option.device_type:
            return Device(offer.name, option.device_id, numa_node)
    name = _WIRE_NAMES.get(option.device_type, f"number {option.device_type}")
    return Device(name, option.device_id, numa_node)


def backend_of(device: Device, registry: Registry) -> DeviceBackend:
    backend: DeviceBackend = registry.get("device", device.type)
    count = backend.device_count()
    if not 0 <= device.id < count:
        raise NetError(
            f"there is no device {device}: the number of {device.type} devices is {count}"
        )
    _note_use(backend, registry)
    return backend


def _note_use(backend: DeviceBackend, registry: Registry) -> None:
    if not any(backend is each for each in registry.backends_in_use):
        registry.backends_in_use.append(backend)


def device_named(name: str, registry: Registry) -> tuple[int, int]:
    """The device type and the id of a name such as "cuda:1", in any letter case."""
    # `str` lets a torch.device pass as its name.
    text = "" if isinstance(name, list | tuple) else str(name)
    if not (parts := re.fullmatch(r"(\w+)(?::([0-9]{1,4}))?", text)):
        raise NetError(f"a device is named like 'cpu', 'cuda' or 'cuda:1', not {shown(name)}")
    kind, number = parts.groups("0")
    if not kind.islower() and not registry.providers("device", kind):
        kind = kind.lower()
    if kind == "cpu":
        return caffe2_pb2.PROTO_CPU, 0
    return registry.get("device", kind).device_type, int(number)


def backend_owning(value: object, registry: Registry) -> DeviceBackend | None:
    """Only a backend that is loaded can have made the value, so this loads none."""
    for library in registry.libraries():
        for key, backend in library.contents.things.items() if library.contents else ():
            if key[0] == "device" and backend.owns(value):
                owner: DeviceBackend = backend
                _note_use(owner, registry)
                return owner
    return None
