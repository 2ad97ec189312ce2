"""The backend: a stream is an in-order command queue, and a tensor is a buffer.

A tensor carries no events, so only opcore's waits order the queues. Nothing here keeps memory
alive either, since OpenCL frees a released buffer only after the commands that use it have ended.
"""

import atexit
import contextlib
import math
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

import opcore
from opcore.proto import caffe2_pb2


@dataclass(frozen=True, eq=False)
class Tensor:
    """C-contiguous. Only the operator that makes it writes to it, so blobs may share one."""

    buffer: cl.Buffer
    shape: tuple[int, ...]
    dtype: "np.dtype[Any]"

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@contextlib.contextmanager
def _driver_errors() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise opcore.OperatorError(f"OpenCL reports: {error}") from error


class Event:
    def __init__(self, marker: cl.Event) -> None:
        self.marker = marker

    def query(self) -> bool:
        # The status counts down to 0, which is "complete". Below that it is an error's code.
        if (status := self.marker.command_execution_status) < 0:
            raise opcore.OperatorError(f"OpenCL reports: a command ended with the error {status}")
        return status == 0

    def synchronize(self) -> None:
        with _driver_errors():
            self.marker.wait()


class Stream:
    def __init__(self, backend: "OpenCL", device: cl.Device) -> None:
        self.backend = backend
        self.queue = cl.CommandQueue(backend.context, device)
        self._last: cl.Event | None = None
        self._lock = threading.Lock()

    def enqueue(self, command: Any, *arguments: Any, **keywords: Any) -> cl.Event:
        """Call one of pyopencl's `enqueue_` functions."""
        self.backend.refuse_after_fork()
        with self._lock, _driver_errors():
            event: cl.Event = command(self.queue, *arguments, **keywords)
            self._last = event
            # Until this, the command need not start, and no other queue may wait for it.
            self.queue.flush()
        return event

    def activate(self) -> contextlib.AbstractContextManager[object]:
        """OpenCL has no current queue. Kernels take theirs from `ctx.stream`."""
        return contextlib.nullcontext()

    def record(self) -> Event:
        return Event(self.enqueue(cl.enqueue_marker))

    def wait(self, event: Event) -> None:
        self.enqueue(cl.enqueue_barrier, wait_for=[event.marker])

    def query(self) -> bool:
        return self._last is None or self._last.command_execution_status <= 0


class OpenCL:
    """Its devices share one context, as queues must if they are to wait for each other's events."""

    device_type: int = caffe2_pb2.PROTO_OPENCL
    falls_back_to_host = True

    def __init__(self) -> None:
        self._context: cl.Context | None = None
        self._process: int | None = None
        self._streams: dict[tuple[int, int], Stream] = {}
        self._lock = threading.Lock()

    @property
    def context(self) -> cl.Context:
        self.refuse_after_fork()
        with self._lock:
            if self._context is None:
                self._process = os.getpid()
                try:
                    self._context = cl.Context(cl.choose_devices(interactive=False))
                except (cl.Error, RuntimeError) as error:
                    hint = 'Install a driver, or "opcore-opencl[pocl]"; check PYOPENCL_CTX.'
                    raise opcore.NetError(
                        f"there is no OpenCL device: {error}", hint=hint
                    ) from None
            return self._context

    def refuse_after_fork(self) -> None:
        """A forked child lacks the driver's threads, and would wait for them for ever."""
        if self._process not in (None, os.getpid()):
            hint = 'Start processes with multiprocessing\'s method "spawn".'
            raise opcore.NetError("OpenCL was in use before this process was forked", hint=hint)

    def device_count(self) -> int:
        return len(self.context.devices)

    def stream(self, device_id: int, index: int) -> Stream:
        if (device_id, index) not in self._streams:
            made = Stream(self, self.context.devices[device_id])
            self._streams.setdefault((device_id, index), made)
        return self._streams[device_id, index]

    def owns(self, value: object) -> bool:
        return isinstance(value, Tensor)

    def empty(self, shape: tuple[int, ...], dtype: Any = np.float32) -> Tensor:
        # A buffer cannot have no bytes.
        size = max(math.prod(shape) * np.dtype(dtype).itemsize, 1)
        with _driver_errors():
            buffer = cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size)
        return Tensor(buffer, shape, np.dtype(dtype))

    def to_device(self, array: NDArray[Any], device_id: int) -> Tensor | NDArray[Any]:
        if array.dtype.hasobject:
            return array.copy()
        if not array.size:
            return self.empty(array.shape, array.dtype)
        with _driver_errors():
            flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
            buffer = cl.Buffer(self.context, flags, hostbuf=array.ravel().view(np.uint8))
        return Tensor(buffer, array.shape, array.dtype)

    def to_host(self, value: Tensor) -> NDArray[Any]:
        array = np.empty(value.shape, value.dtype)
        if array.size:
            # A queue that no kernel uses, so that the copy waits for no unrelated work.
            self.stream(0, -1).enqueue(cl.enqueue_copy, array.ravel().view(np.uint8), value.buffer)
        return array

    def drain(self) -> None:
        """After Ctrl-C work may be left, and the driver can crash if it is unloaded under it."""
        if self._process == os.getpid():
            for stream in list(self._streams.values()):
                stream.queue.finish()


# One for all registries, so that each program is built once.
_BACKEND = OpenCL()
atexit.register(_BACKEND.drain)


@opcore.hookimpl
def opcore_devices() -> dict[str, opcore.DeviceBackend]:
    return {"opencl": _BACKEND}
