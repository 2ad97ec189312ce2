"""torch.cuda's streams and events, as the scheduler expects them."""

import contextlib
import functools
from collections.abc import Iterator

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
def _make_convolutions_repeatable() -> None:
    """By default cuDNN may add in any order, and rounds float32 operands to 10 bits."""
    torch.backends.cudnn.deterministic = True
    torch.backends.cudnn.allow_tf32 = False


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
        _make_convolutions_repeatable()
        self._device_id = device_id
        self._stream = torch.cuda.Stream(device_id)  # type: ignore[no-untyped-call]

    @contextlib.contextmanager
    def activate(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(_thread_state.default_state())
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
