"""Moving a whole net to one device, wherever its file places its operators."""

import re

from opcore._errors import NetError
from opcore.graph._uses import all_operators
from opcore.proto import DeviceOption, NetDef, caffe2_pb2
from opcore.registry._registry import default_registry

# With everything on one device, there is nothing for these to cross.
_CROSSINGS = ("CopyCPUToGPU", "CopyGPUToCPU")


def moved(net: NetDef, device: str | None) -> NetDef:
    """A copy that runs on `device`, such as "cuda:1"; with None, the net itself."""
    if device is None:
        return net
    target, copy = device_option_named(device), NetDef()
    copy.CopyFrom(net)
    _place(copy.device_option, target)
    for operator in all_operators(copy.op):
        _place(operator.device_option, target)
        if operator.type in _CROSSINGS:
            operator.type = "Copy"
    return copy


def device_option_named(device: str) -> DeviceOption:
    if not (parts := re.fullmatch(r"(\w+)(?::([0-9]{1,4}))?", str(device))):
        raise NetError(f"a device is named like 'cpu', 'cuda' or 'cuda:1', not {device!r}")
    name, number = parts.groups("0")
    if name == "cpu":
        return DeviceOption(device_type=caffe2_pb2.PROTO_CPU)
    backend = default_registry().get("device", name)
    return DeviceOption(device_type=backend.device_type, device_id=int(number))


def _place(option: DeviceOption, target: DeviceOption) -> None:
    """The seed and the other fields are kept."""
    option.device_type, option.device_id = target.device_type, target.device_id
