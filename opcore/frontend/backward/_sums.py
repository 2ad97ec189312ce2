"""Adding up the gradient of a blob that several operators read, under Caffe2's names."""

from collections.abc import Sequence
from typing import NamedTuple

from opcore._errors import NetError
from opcore.frontend.backward._values import GradientValue, Rows, Tape, Value, parts
from opcore.proto import DeviceOption, OperatorDef, make_argument

_MARK = "is_auto_gen_sum_ops:1"


class Share(NamedTuple):
    """One reader's part of a gradient."""

    gradient: GradientValue
    # The values that were computed for it. Any other is only passed on, and keeps its name.
    own: Sequence[Value]
    # None for a gradient that the pass starts from.
    device: DeviceOption | None


def add_up(tape: Tape, blob: str, shares: Sequence[Share]) -> GradientValue:
    """Dense if any share is dense."""
    device = _common_device(blob, shares)
    dense = [share for share in shares if isinstance(share.gradient, Value)]
    sparse = [share for share in shares if isinstance(share.gradient, Rows)]
    for part in (0, 1):
        owned = [value for s in sparse if (value := parts(s.gradient)[part]) in s.own]
        _split_names(owned)
    if not dense:
        return _joined(tape, blob, sparse, device)
    for share in sparse:
        # A dense share supplies the number of rows, as the blob itself may have been overwritten.
        inputs = [*parts(share.gradient), *parts(dense[0].gradient)]
        own = tape.append(_operator("SparseToDense", device), inputs, [f"{blob}_grad"])
        dense.append(Share(own[0], own, device))
    return _summed(tape, blob, dense, device)


def _summed(tape: Tape, blob: str, shares: Sequence[Share], device: DeviceOption) -> Value:
    terms = [parts(share.gradient)[0] for share in shares]
    owners = [position for position, share in enumerate(shares) if share.own]
    name = f"{blob}_grad"
    if owners:
        _split_names([terms[position] for position in owners[1:]])
        # The sum replaces the first computed share, and Sum works in place on its first input only.
        terms[0], terms[owners[0]] = terms[owners[0]], terms[0]
        name = terms[0].name
    (total,) = tape.append(_operator("Sum", device), terms, [name])
    tape.keep_past_last_operator(terms[1:])
    return total


def _joined(tape: Tape, blob: str, shares: Sequence[Share], device: DeviceOption) -> Rows:
    joined = []
    for part, kind in enumerate(Rows._fields):
        concat = _operator("Concat", device)
        concat.arg.append(make_argument("axis", 0))
        name = f"{blob}_grad_{kind}_concat"
        inputs = [parts(share.gradient)[part] for share in shares]
        joined.append(tape.append(concat, inputs, [name, f"{name}_split"])[0])
    return Rows(*joined)


def _split_names(values: Sequence[Value]) -> None:
    for number, value in enumerate(values):
        value.name = f"_{value.name}_autosplit_{number}"


def _operator(type: str, device: DeviceOption) -> OperatorDef:
    operator = OperatorDef(type=type, name="", device_option=device)
    operator.device_option.extra_info.append(_MARK)
    return operator


def _common_device(blob: str, shares: Sequence[Share]) -> DeviceOption:
    device, *others = [share.device for share in shares if share.device is not None]
    for another in others:
        if _memory_of(another) != _memory_of(device):
            first, other = (
                f"device {each.device_id} of type {each.device_type}" for each in (device, another)
            )
            raise NetError(
                f"the gradient of {blob!r} would be added up from {first} and from {other}",
                hint="Copy the blob to each device that reads it.",
            )
    return device


def _memory_of(device: DeviceOption) -> tuple[int, int]:
    """All CPUs, whose type is 0, share theirs."""
    return device.device_type, device.device_type and device.device_id
