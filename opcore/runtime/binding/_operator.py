"""An operator as a net holds it: bound to its kernel and blobs, and able to explain a failure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from opcore._errors import MissingBlobError, OpcoreError, OperatorError, RunCancelledError, add_note
from opcore.devices._devices import Device, DeviceBackend
from opcore.proto import OperatorDef
from opcore.registry._kernel import Kernel
from opcore.runtime.binding._steps import Step
from opcore.runtime.blobs._blob import Blob, describe


@dataclass(slots=True, eq=False, repr=False)
class Placement:
    """A kernel on a device, worked out once for all the operators of a net that share it."""

    kernel: Kernel[..., Any]
    device: Device
    # Set if the kernel only queues work on a stream. An asynchronous kernel ends its own event.
    backend: DeviceBackend | None
    arrays: Any
    is_async: bool
    may_block: bool
    multithreaded: bool


@dataclass(slots=True, eq=False, repr=False)
class Operator:
    """One for each of a net's definitions."""

    net_name: str
    index: int
    definition: OperatorDef
    placement: Placement
    input_names: list[str]
    output_names: list[str]
    inputs: Sequence[Blob]
    outputs: Sequence[Blob]
    step: Step
    # What the step amounts to on two float32 inputs, if the chain may call that in its place.
    ufunc: Callable[..., Any] | None = None

    def __str__(self) -> str:
        return locate(self.net_name, self.index, self.definition.type)

    def explain(self, error: BaseException) -> BaseException:
        """The error to raise for one that the kernel raised: usually itself, told where it was."""
        if isinstance(error, RunCancelledError) or not isinstance(error, Exception):
            return error
        shown = [
            f"{n!r} {describe(b.value)}"
            for n, b in zip(self.input_names[:8], self.inputs, strict=False)
        ]
        shown += ["..."] * (len(self.inputs) > 8)
        where = f"{self}; inputs {', '.join(shown)}" if shown else str(self)
        if any(note.startswith("in ") for note in getattr(error, "__notes__", ())):
            # It comes from an inner net or an observer, and is none of this kernel's doing.
            return attach(error, where)
        refusals = self.placement.kernel.input_errors
        empty = next((blob for blob in self.inputs if blob.is_empty), None)
        if empty and isinstance(error, (AttributeError, TypeError, *refusals)):
            explained: OpcoreError = MissingBlobError(
                f"input {empty.name!r} holds no value: nothing has written it", where=where
            )
            explained.__cause__ = error
            return explained
        return attach(error, where, refusals)


def locate(net_name: str, index: int, operator_type: str = "") -> str:
    shown = operator_type if operator_type.isprintable() else repr(operator_type)
    return f"net {net_name!r}, operator {index}" + (f", {shown}" if shown else "")


def attach(error: Exception, where: str, refusals: tuple[type[Exception], ...] = ()) -> Exception:
    """Say where an error arose. One of the kernel's `input_errors` becomes an OperatorError."""
    if isinstance(error, OpcoreError) and not error.where:
        error.where = where
    elif isinstance(error, refusals) and not isinstance(error, OpcoreError):
        refusal = OperatorError(str(error).strip() or type(error).__name__, where=where)
        refusal.__cause__ = error
        return refusal
    else:
        add_note(error, f"in {where}")
    return error
