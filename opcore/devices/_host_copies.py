"""The array type through which a CPU kernel stands in for one that a device lacks."""

from typing import Any

import numpy as np

from opcore.devices._devices import CPU, ArrayType, Device, DeviceBackend


class HostCopies:
    """Its operator has no stream, so the scheduler starts it only once its inputs are complete."""

    def __init__(self, backend: DeviceBackend, on_host: ArrayType | None) -> None:
        self._backend = backend
        self._on_host = on_host
        self.isolate = getattr(on_host, "isolate", None)
        self.multithreaded = bool(on_host and on_host.multithreaded)

    def wrap(self, value: Any, device: Device) -> Any:
        if self._backend.owns(value):
            value = self._backend.to_host(value)
        return self._on_host.wrap(value, CPU) if self._on_host else value

    def is_view(self, wrapped: Any, value: Any) -> bool:
        """A blob that was on the host and is changed in place stays there."""
        if self._backend.owns(value):
            return False
        return self._on_host.is_view(wrapped, value) if self._on_host else wrapped is value

    def unwrap(self, result: Any, device: Device, shared: bool) -> Any:
        if self._on_host:
            result = self._on_host.unwrap(result, CPU, shared)
        if isinstance(result, np.str_ | np.bytes_):
            result = np.array(result.encode() if isinstance(result, str) else bytes(result), object)
        if isinstance(result, np.ndarray | np.generic | int | float | complex):
            return self._backend.to_device(np.asarray(result, order="C"), device.id)
        return result
