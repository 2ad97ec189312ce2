"""A blob: the cell that holds one value, to which operators are bound when a net is created."""

from typing import Any, NoReturn

import numpy as np
from google.protobuf.message import Message

from opcore._errors import MissingBlobError, OpcoreError
from opcore._misuse import require
from opcore.devices._devices import backend_of, backend_owning, device_of
from opcore.devices._moving import is_numeric
from opcore.proto import DeviceOption
from opcore.registry._registry import Registry, default_registry


class _Empty:
    """Not None, which would make an empty blob pass for an optional input that was left out."""

    def __repr__(self) -> str:
        return "<no value>"

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("the blob holds no value")


EMPTY = _Empty()


class Blob:
    """`feed` and `fetch` copy. `value` is the thing itself, for kernels that use a workspace."""

    # The slots for aliases and watchers are filled when it becomes a `TrackedBlob`.
    __slots__ = ("__weakref__", "_aliases", "_registry", "_watchers", "name", "value")

    def __init__(self, name: str, registry: Registry | None = None) -> None:
        self.name = name
        self.value: Any = EMPTY
        self._registry = registry

    def __repr__(self) -> str:
        return f"<Blob {self.name!r}: {describe(self.value)}>"

    @property
    def is_empty(self) -> bool:
        return self.value is EMPTY

    def clear(self) -> None:
        self.value = EMPTY

    def feed(self, value: Any, device_option: DeviceOption | None = None) -> None:
        """Store a copy of an array, number or list. Text becomes bytes.

        Any other object is stored itself, as is a list that makes no tensor.
        """
        if device_option is not None and not hasattr(device_option, "device_type"):
            require(device_option, DeviceOption, "the device option", "a DeviceOption")
        try:
            value = stored_form(value if type(value) is np.ndarray else self._readable(value))
        except (ValueError, OverflowError) as error:
            raise OpcoreError(f"blob {self.name!r} cannot hold that value: {error}") from error
        if device_option and device_option.device_type and is_numeric(value):
            registry = self._registry or default_registry()
            device = device_of(device_option, registry)
            value = backend_of(device, registry).to_device(value, device.id)
        self.value = value

    def _readable(self, value: Any) -> Any:
        """A device's array may claim to convert to NumPy's, and then refuse."""
        registry = self._registry or default_registry()
        if str(getattr(value, "device", "cpu")) != "cpu":
            # Its library may have made it with no help from the backend, which is then not loaded.
            name = str(value.device).partition(":")[0]
            if registry.providers("device", name):
                registry.get("device", name)
        is_plain = isinstance(value, int | float | list | tuple | str | bytes | np.generic)
        backend = None if is_plain else backend_owning(value, registry)
        return backend.to_host(value) if backend and hasattr(value, "__array__") else value

    def fetch(self) -> Any:
        """A copy of a tensor, in host memory. Any other object is returned itself."""
        return self._fetched(self.value)

    def _fetched(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.copy()
        if value is EMPTY:
            raise MissingBlobError(f"blob {self.name!r} holds no value: nothing has written it")
        backend = backend_owning(value, self._registry or default_registry())
        return backend.to_host(value) if backend else value


def stored_form(value: Any) -> Any:
    if type(value) is np.ndarray and value.dtype.kind in "fiub" and value.dtype.isnative:
        return value.copy()
    if isinstance(value, Message):
        return value.SerializeToString()
    if isinstance(value, str | bytes):
        return _as_bytes(value)
    if not isinstance(value, int | float | list | tuple) and not hasattr(value, "__array__"):
        return value
    is_list = isinstance(value, list | tuple)
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, OverflowError):
        if is_list:
            return value  # It is ragged, or has more levels than a tensor can.
        raise
    if array.dtype.kind in "SUTO":
        # From the value itself, since NumPy's own string types drop trailing zero bytes.
        texts = np.array(np.frompyfunc(_as_bytes, 1, 1)(np.array(value, object)), object, order="C")
        is_text = not is_list or all(isinstance(each, bytes) for each in texts.ravel())
        return texts if is_text else value
    return array.astype(array.dtype if array.dtype.isnative else array.dtype.newbyteorder(), "C")


def _as_bytes(item: Any) -> Any:
    return item.encode(errors="surrogateescape") if isinstance(item, str) else item


def describe(value: Any) -> str:
    if hasattr(value, "dtype") and hasattr(value, "shape"):
        return f"{'string' if value.dtype == object else value.dtype}{list(value.shape)}"
    return "no value" if value is EMPTY else type(value).__name__
