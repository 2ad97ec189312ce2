"""Copying one value between the host and the devices, with the waits that this takes."""

from contextvars import ContextVar
from typing import Any

from numpy import ndarray

from opcore.devices._devices import Device, DeviceBackend, Stream
from opcore.registry._registry import Registry

# The number and the stream on which the running chain queues its work.
current_stream: ContextVar[tuple[int, Stream] | None] = ContextVar("opcore_stream", default=None)


def is_numeric(value: object) -> bool:
    """Whether it is a host array that a device could hold. Strings and other objects stay."""
    return isinstance(value, ndarray) and value.dtype.kind not in "OSUT"


def owner_of(value: object, registry: Registry) -> DeviceBackend | None:
    if type(value) is not ndarray:
        for backend in registry.backends_in_use:
            if backend.owns(value):
                owner: DeviceBackend = backend
                return owner
    return None


class Mover:
    """Moves values for the operators of one device, on whose current stream it may queue copies.

    A copy on the host is finished on return. One on the device is finished too, or else queued on
    that stream.
    """

    def __init__(
        self, device: Device, backend: DeviceBackend | None, has_stream: bool, registry: Registry
    ) -> None:
        self._device_id = device.id
        self._backend: Any = backend
        self._has_stream = has_stream
        self._registry = registry
        self._device_id_of = getattr(backend, "device_id_of", None)
        self.queues_copies = has_stream and hasattr(backend, "queue_to_device")

    @property
    def stream(self) -> Stream | None:
        launch = current_stream.get() if self._has_stream else None
        return launch[1] if launch else None

    def is_elsewhere(self, value: object, to_host: bool) -> bool:
        owner = owner_of(value, self._registry)
        if owner is None:
            return not to_host and is_numeric(value)
        if to_host or owner is not self._backend:
            return True
        return self._device_id_of is not None and self._device_id_of(value) != self._device_id

    def move(self, value: Any, to_host: bool) -> Any:
        """A copy of a value that `is_elsewhere`."""
        owner = owner_of(value, self._registry)
        if owner is not None and (to_host or not (self.queues_copies and owner is self._backend)):
            value = self._download(value, owner)
        if to_host:
            return value
        upload = self._backend.queue_to_device if self.queues_copies else self._backend.to_device
        return upload(value, self._device_id)

    def _download(self, value: Any, owner: Any) -> Any:
        # The scheduler has finished a value's writer, unless it could leave that to our stream.
        stream = self.stream if owner is self._backend else None
        if stream is None:
            return owner.to_host(value)
        queue = getattr(owner, "queue_to_host", None)
        # Another device would queue the copy on a stream of its own.
        array = queue(value) if queue and not self.is_elsewhere(value, False) else None
        stream.record().synchronize()
        return owner.to_host(value) if array is None else array
