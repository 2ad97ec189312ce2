"""A backend's real streams, with an event that reports an error on demand.

A real fault cannot be provoked in the same way on every device, and may leave it unusable.
"""

import threading
from typing import Any

from opcore.devices._devices import DeviceBackend, DeviceEvent, Stream


class InjectedError(Exception):
    """A failure that a check has caused on purpose."""


class _FailedEvent:
    def __init__(self, event: DeviceEvent) -> None:
        self.event = event

    def query(self) -> bool:
        if self.event.query():
            raise InjectedError
        return False

    def synchronize(self) -> None:
        self.event.synchronize()
        raise InjectedError


class _Stream:
    def __init__(self, stream: Stream, failing_threads: set[int]) -> None:
        self._stream = stream
        self._failing_threads = failing_threads

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def record(self) -> DeviceEvent:
        if threading.get_ident() not in self._failing_threads:
            return self._stream.record()
        self._failing_threads.remove(threading.get_ident())
        return _FailedEvent(self._stream.record())

    def wait(self, event: DeviceEvent) -> None:
        self._stream.wait(event.event if isinstance(event, _FailedEvent) else event)


class FaultyBackend:
    def __init__(self, backend: DeviceBackend) -> None:
        self._backend = backend
        self._failing_threads: set[int] = set()
        self._streams: dict[tuple[int, int], _Stream] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def stream(self, device_id: int, index: int) -> _Stream:
        stream = _Stream(self._backend.stream(device_id, index), self._failing_threads)
        return self._streams.setdefault((device_id, index), stream)

    def fail_next_event(self) -> None:
        """Called by a kernel: the next event that its thread records is that of its chain."""
        self._failing_threads.add(threading.get_ident())
