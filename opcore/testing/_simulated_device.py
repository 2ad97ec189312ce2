"""A device that behaves like a GPU, for testing without one.

Its streams are threads that run late, by seeded delays. Whether a read is ordered after its write
is decided when it is queued, by vector clocks, so a missing wait is reported even if the timing
happens to hide it.
"""

import contextlib
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from opcore.proto import DeviceOption
from opcore.registry._hooks import hookimpl
from opcore.registry._kernel import Kernel, KernelOptions, op

# For each stream, how many of its pieces of work are known to come before.
_Clock = dict["_Stream", int]


def _advance(clock: _Clock, other: _Clock) -> None:
    for stream, count in other.items():
        clock[stream] = max(count, clock.get(stream, 0))


class _State:
    def __init__(self, seed: int) -> None:
        self.lock = threading.RLock()
        self.host_clock: _Clock = {}
        self.random = random.Random(seed)
        # Its attribute `stream` is the calling thread's current one.
        self.active = threading.local()


class _Tensor:
    def __init__(
        self, device: "SimulatedDevice", name: str, content: "Future[Any]", written: _Clock
    ) -> None:
        self.device = device
        self.name = name
        self.content = content
        self.written = written

    def check_read(self, reader: str, clock: _Clock) -> None:
        if any(clock.get(stream, 0) < count for stream, count in self.written.items()):
            self.device.violations.append(f"{reader} reads the output of {self.name} unordered")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        with self.device.state.lock:
            self.check_read("the host", self.device.state.host_clock)
        return np.array(self.content.result(), dtype)


class _Event:
    def __init__(self, device: "SimulatedDevice", passed: "Future[Any]", clock: _Clock) -> None:
        self._device = device
        self.passed = passed
        self.clock = clock

    def query(self) -> bool:
        if done := self.passed.done():
            self.synchronize()
        return done

    def synchronize(self) -> None:
        error = self.passed.result()
        with self._device.state.lock:
            _advance(self._device.state.host_clock, self.clock)
        if error is not None:
            raise error


class _Stream:
    def __init__(self, device: "SimulatedDevice", device_id: int, index: int) -> None:
        self._device = device
        self._numbers = device_id, index
        self._thread = ThreadPoolExecutor(1, f"{device.name}:{device_id}-stream-{index}")
        self._clock: _Clock = {self: 0}
        self._last_work: Future[Any] | None = None
        self._error: Exception | None = None

    @contextlib.contextmanager
    def activate(self) -> Iterator[None]:
        active = self._device.state.active
        outer, active.stream = getattr(active, "stream", None), self
        try:
            yield
        finally:
            active.stream = outer

    def record(self) -> _Event:
        with self._device.state.lock:
            return _Event(self._device, self._thread.submit(self._take_error), dict(self._clock))

    def wait(self, event: _Event) -> None:
        with self._device.state.lock:
            self._thread.submit(event.passed.result)
            _advance(self._clock, event.clock)

    def query(self) -> bool:
        return self._last_work is None or self._last_work.done()

    def launch(self, name: str, function: Callable[..., Any], inputs: tuple[Any, ...]) -> _Tensor:
        device = self._device
        tensors = [x if isinstance(x, _Tensor) else device.to_device(x, 0) for x in inputs]

        def work(delay: float) -> Any:
            time.sleep(delay)
            try:
                return function(*(tensor.content.result() for tensor in tensors))
            except Exception as error:
                self._error = self._error or error
                raise

        with device.state.lock:
            _advance(self._clock, device.state.host_clock)
            for tensor in tensors:
                tensor.check_read(name, self._clock)
            self._clock[self] += 1
            device.launches.append((name, *self._numbers))
            self._last_work = self._thread.submit(
                work, device.state.random.uniform(0, device.max_delay)
            )
            return _Tensor(device, name, self._last_work, {self: self._clock[self]})

    def close(self) -> None:
        self._thread.shutdown()

    def _take_error(self) -> Exception | None:
        """As on a GPU, a kernel's error shows only at a later event."""
        error, self._error = self._error, None
        return error


class SimulatedDevice:
    """A `DeviceBackend`. Add its `hook` and the results of `kernel` to a registry.

    A host kernel reads one of its tensors with `numpy.asarray`. `violations` lists each read that
    no event ordered, and `launches` the operator, device id and stream of each kernel.
    """

    def __init__(
        self,
        name: str = "sim",
        *,
        device_type: int = 100,
        count: int = 2,
        seed: int = 0,
        max_delay: float = 0.001,
    ) -> None:
        self.name = name
        self.device_type = device_type
        self.max_delay = max_delay
        self.violations: list[str] = []
        self.launches: list[tuple[str, int, int]] = []
        self._count = count
        self._state = _State(seed)
        self._streams: dict[tuple[int, int], _Stream] = {}

        @hookimpl
        def opcore_devices() -> dict[str, SimulatedDevice]:
            return {name: self}

        self.hook = opcore_devices

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Ends the streams' threads."""
        for stream in self._streams.values():
            stream.close()

    @property
    def state(self) -> _State:
        """Internal: what it shares with its streams, events and tensors."""
        return self._state

    def option(self, device_id: int = 0) -> DeviceOption:
        """The `DeviceOption` that puts an operator on the device of this number."""
        return DeviceOption(device_type=self.device_type, device_id=device_id)

    def kernel(
        self, name: str, function: Callable[..., Any], **options: Unpack[KernelOptions]
    ) -> Kernel[..., Any]:
        """A kernel of one output, which queues a function of NumPy arrays on the current stream."""

        def launch(*inputs: Any) -> _Tensor:
            stream: _Stream = self._state.active.stream
            return stream.launch(name, function, inputs)

        defaults: KernelOptions = {"devices": (self.name,), "pure": True, "inplace": True}
        return op(name, **(defaults | options))(launch)

    @property
    def is_idle(self) -> bool:
        """Whether every stream has finished the work that was queued on it."""
        with self._state.lock:
            return all(stream.query() for stream in self._streams.values())

    def device_count(self) -> int:
        """How many devices it simulates."""
        return self._count

    def stream(self, device_id: int, index: int) -> _Stream:
        """One stream of one device, which is made when it is first asked for."""
        with self._state.lock:
            if (device_id, index) not in self._streams:
                self._streams[device_id, index] = _Stream(self, device_id, index)
            return self._streams[device_id, index]

    def owns(self, value: object) -> bool:
        """Whether the value is a tensor of this backend."""
        return isinstance(value, _Tensor) and value.device is self

    def to_device(self, array: NDArray[Any], device_id: int) -> _Tensor:
        """A tensor of this backend that holds a copy of the array."""
        content: Future[Any] = Future()
        content.set_result(np.array(array))
        return _Tensor(self, "a copy", content, {})

    def to_host(self, value: _Tensor) -> NDArray[Any]:
        """A NumPy copy of the tensor. A read that no event ordered goes into `violations`."""
        return np.asarray(value)
