"""torch.cuda's streams and events, as the scheduler expects them."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import torch

import opcore
from opcore_torch import _thread_state


@contextlib.contextmanager
def _late_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        hint = "A GPU reports errors late. Set CUDA_LAUNCH_BLOCKING=1 to find the operator."
        raise opcore.OperatorError(str(error).strip(), hint=hint) from error


@functools.cache
def _make_arithmetic_repeatable() -> None:
    """By default cuDNN may add in any order, and TF32 rounds float32 operands to 10 bits."""
    cudnn: Any = torch.backends.cudnn
    cudnn.deterministic = True
    # torch has an older and a newer set of switches, and raises when it finds them at odds.
    torch.set_float32_matmul_precision("highest")
    cudnn.allow_tf32 = False
    # That alone leaves these to follow `torch.backends.fp32_precision`.
    cudnn.conv.fp32_precision = cudnn.rnn.fp32_precision = "ieee"


class Event:
    """Recorded as it is made: torch would report an event that was never recorded as passed."""

    def __init__(self, stream: torch.cuda.Stream) -> None:
        with _late_errors():
            self.recorded = stream.record_event()

    def query(self) -> bool:
        with _late_errors():
            return bool(self.recorded.query())

    def synchronize(self) -> None:
        with _late_errors():
            self.recorded.synchronize()


class Stream:
    def __init__(self, device_id: int) -> None:
        _make_arithmetic_repeatable()
        self._device_id = device_id
        self._stream = torch.cuda.Stream(device_id)  # type: ignore[no-untyped-call]

    @contextlib.contextmanager
    def activate(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(_thread_state.default_state())
            # Leaving a stream selects the thread's earlier device, which makes a context there,
            # and a new thread's device is 0. Leaving a device takes care to make none.
            stack.enter_context(torch.cuda.device(self._device_id))
            # Blobs may hold tensors that the caller, or a kernel without a stream, is still making.
            with _late_errors():
                self._stream.wait_stream(torch.cuda.current_stream(self._device_id))
            stack.enter_context(torch.cuda.stream(self._stream))
            # A stand-in for torch.cuda enters its streams through a mode.
            stack.enter_context(_thread_state.keeping_function_modes())
            yield

    def record(self) -> Event:
        return Event(self._stream)

    def wait(self, event: Event) -> None:
        with _late_errors():
            self._stream.wait_event(event.recorded)

    def query(self) -> bool:
        with _late_errors():
            return bool(self._stream.query())
