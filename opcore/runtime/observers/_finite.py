"""The option `check_finite`: failing the first operator that writes a NaN or an infinity."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from opcore._errors import OperatorError
from opcore.devices._moving import current_stream, owner_of
from opcore.registry._registry import Registry
from opcore.runtime.binding._frame import Frame
from opcore.runtime.binding._thunks import Thunk
from opcore.runtime.blobs._tracking import peek
from opcore.runtime.concurrency._events import Event


class NotFiniteError(OperatorError, FloatingPointError):
    """An operator has written a NaN or an infinity."""


def checking_finite(frame: Frame, index: int) -> Thunk:
    """An instruction's thunk, followed by a look at each of its outputs."""
    instruction, thunk = frame.program.instructions[index], frame.thunks[index]
    registry = frame.program.resolver.registry

    def first_fault(names: Iterable[str]) -> str:
        for name in filter(None, names):
            if fault := _fault(peek(frame.blobs[name]), registry):
                return f"{name[:200]!r} holds {fault}"
        return ""

    def check_outputs(inherited: str) -> None:
        if fault := first_fault(instruction.outputs):
            hint = f"Before the operator ran: input {inherited}." if inherited else ""
            raise NotFiniteError(f"output {fault}", hint=hint)

    def checked_thunk() -> Event | None:
        # Afterwards an input may have been overwritten or freed.
        inherited = first_fault(instruction.inputs)
        event = thunk()
        if event is None:
            if launch := current_stream.get():
                launch[1].record().synchronize()
            check_outputs(inherited)
            return None
        checked = Event()

        def pass_on(ended: Event) -> None:
            try:
                if ended.exception is None:
                    check_outputs(inherited)
            except Exception as error:
                checked.fail(error)
            else:
                checked.succeed() if ended.exception is None else checked.fail(ended.exception)

        event.add_callback(pass_on)
        return checked

    return checked_thunk


def _fault(value: Any, registry: Registry) -> str:
    """Words for the first value that is not finite, in a tensor or in a sequence of tensors."""
    if isinstance(value, list | tuple):
        return next(filter(None, (_fault(each, registry) for each in value)), "")
    if backend := owner_of(value, registry):
        value = backend.to_host(value)
    if not isinstance(value, np.ndarray | np.generic | float | complex):
        return ""
    array = np.asarray(value)
    # By name, since bfloat16 and the smaller floats are of no kind that NumPy knows.
    if not ("float" in array.dtype.name or array.dtype.kind == "c"):
        return ""
    with np.errstate(invalid="ignore"):
        is_finite = np.isfinite(array)
    if is_finite.all():
        return ""
    place = np.unravel_index(np.argmin(is_finite), array.shape)
    count = array.size - np.count_nonzero(is_finite)
    first = str(array[place]).replace("nan", "NaN")
    return f"{first} at {list(map(int, place))}, with {count} of {array.size} values not finite"
