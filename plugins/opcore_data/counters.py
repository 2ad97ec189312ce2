"""Counters, flags, mutexes and timers, which nets that run side by side can share."""

import threading
import time
from _thread import LockType
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore_data._handles import expect


class Counter:
    def __init__(self, count: int) -> None:
        self.count = count
        self._lock = threading.Lock()

    def add(self, amount: int) -> int:
        """Returns the count before."""
        with self._lock:
            before = self.count
            self.count = before + amount
        return before

    def reset(self, count: int) -> int:
        """Returns the count before."""
        with self._lock:
            before, self.count = self.count, count
        return before


def _always(dtype: type, *shape: int) -> Callable[..., list[opcore.TensorType]]:
    """The shape rule of a kernel whose one output has this type, whatever it is given."""
    return lambda inputs, arguments: [opcore.TensorType(shape, np.dtype(dtype))]


def _counter(handle: object) -> Counter:
    return expect(handle, Counter, "CreateCounter")


class _StartsCounting:
    def __init__(self, *, init_count: int = 0) -> None:
        if init_count < 0:
            raise opcore.OperatorError(f"init_count cannot be negative: {init_count}")
        self._count = init_count


@opcore.op("CreateCounter", blocks=False, outputs=1)
class CreateCounter(_StartsCounting):
    """Make a counter that starts at `init_count`."""

    def __call__(self) -> Counter:
        return Counter(self._count)


@opcore.op("ResetCounter", blocks=False, outputs=(0, 1), shape=_always(np.int64))
class ResetCounter(_StartsCounting):
    """Set a counter to `init_count`, and give the count before."""

    def __call__(self, counter: object) -> NDArray[np.int64]:
        return np.array(_counter(counter).reset(self._count), np.int64)


@opcore.op("CountUp", blocks=False, fresh=True, shape=_always(np.int64))
def count_up(counter: object) -> NDArray[np.int64]:
    """Add 1 to a counter, and give the count before."""
    return np.array(_counter(counter).add(1), np.int64)


@opcore.op("CountDown", blocks=False, fresh=True, shape=_always(np.bool))
def count_down(counter: object) -> NDArray[np.bool_]:
    """Take 1 from a counter, and say whether it had reached 0 before."""
    return np.array(_counter(counter).add(-1) <= 0)


@opcore.op("CheckCounterDone", blocks=False, fresh=True, shape=_always(np.bool))
def check_counter_done(counter: object) -> NDArray[np.bool_]:
    """Whether a counter has reached 0."""
    return np.array(_counter(counter).count <= 0)


@opcore.op("RetrieveCount", blocks=False, fresh=True, shape=_always(np.int64))
def retrieve_count(counter: object) -> NDArray[np.int64]:
    """A counter's count."""
    return np.array(_counter(counter).count, np.int64)


@opcore.op("CreateAtomicBool", blocks=False, outputs=1)
def create_atomic_bool() -> threading.Event:
    """Make a flag that starts false."""
    return threading.Event()


@opcore.op("CheckAtomicBool", blocks=False, fresh=True, shape=_always(np.bool, 1))
def check_atomic_bool(flag: object) -> NDArray[np.bool_]:
    """Whether a flag is set."""
    return np.array([expect(flag, threading.Event, "CreateAtomicBool").is_set()])


@opcore.op("ConditionalSetAtomicBool", blocks=False)
def conditional_set_atomic_bool(flag: object, condition: object) -> None:
    """Set a flag if the condition is true. Nothing clears it."""
    event = expect(flag, threading.Event, "CreateAtomicBool")
    if _first("the condition", condition, "bool"):
        event.set()


def _first(what: str, tensor: object, dtype: str) -> Any:
    if not isinstance(tensor, np.ndarray) or tensor.dtype != dtype or not tensor.size:
        raise opcore.OperatorError(f"{what} must hold a value of type {dtype}")
    return tensor.flat[0]


@opcore.op("CreateMutex", blocks=False, outputs=1)
def create_mutex() -> LockType:
    """Make a mutex, which a kernel holds by `with mutex:`."""
    return threading.Lock()


@opcore.op("AtomicFetchAdd64", blocks=False, inplace={1: 0})
@opcore.op("AtomicFetchAdd", blocks=False, inplace={1: 0})
class AtomicFetchAdd:
    """Under a mutex, give a + b and the old a. The values are int32, or int64 for the 64 form."""

    def __init__(self, ctx: opcore.Context) -> None:
        self._dtype = "int64" if ctx.definition.type.endswith("64") else "int32"
        # The runtime reads inputs and writes outputs outside the mutex, so these two go round it.
        self._a = ctx.workspace.blobs[ctx.definition.input[1]]
        self._sum = ctx.workspace.blobs[ctx.definition.output[0]]

    def __call__(self, mutex: object, a: object, b: object) -> tuple[None, NDArray[Any]]:
        amount = _first("b", b, self._dtype)
        with expect(mutex, LockType, "CreateMutex"):
            before = _first("a", self._a.fetch(), self._dtype)
            self._sum.value = np.array(before + amount)
        return None, np.array(before)


class Timer:
    def __init__(self, name: str, run: opcore.Cancellation) -> None:
        self.name = name
        self.run = run
        self.is_running = True
        self.started_at = time.perf_counter_ns()


@opcore.op("TimerBegin", blocks=False, outputs=1)
class TimerBegin:
    """Start a timer. The one that this operator started before must have been ended."""

    def __init__(self, ctx: opcore.Context, *, counter_name: str = "") -> None:
        self._ctx = ctx
        self._name = counter_name or ctx.definition.output[0]
        self._timer: Timer | None = None

    def __call__(self) -> Timer:
        # A run that failed never reached its TimerEnd, and must not spoil the next one.
        if self._timer and self._timer.is_running and not self._timer.run.cancelled:
            raise opcore.OperatorError(f"the timer {self._name!r} is running already")
        self._timer = Timer(self._name, self._ctx.cancellation)
        return self._timer


def _nanoseconds(handle: object, *, stop: bool) -> int:
    timer = expect(handle, Timer, "TimerBegin")
    if not timer.is_running:
        raise opcore.OperatorError(f"the timer {timer.name!r} is not running")
    if stop:
        timer.is_running = False
    return time.perf_counter_ns() - timer.started_at


@opcore.op("TimerGet", blocks=False, fresh=True, shape=_always(np.int64))
def timer_get(timer: object) -> NDArray[np.int64]:
    """The nanoseconds since a running timer was started."""
    return np.array(_nanoseconds(timer, stop=False), np.int64)


@opcore.op("TimerGetAndEnd", blocks=False, fresh=True, shape=_always(np.int64, 1))
def timer_get_and_end(timer: object) -> NDArray[np.int64]:
    """Stop a timer, and give the nanoseconds for which it ran."""
    return np.array([_nanoseconds(timer, stop=True)], np.int64)


@opcore.op("TimerEnd", blocks=False)
def timer_end(timer: object) -> None:
    """Stop a timer."""
    _nanoseconds(timer, stop=True)
