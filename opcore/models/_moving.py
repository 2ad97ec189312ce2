"""Moving a whole net to one device, wherever its file places its operators."""

from collections.abc import Mapping
from typing import Any

from opcore._errors import OpcoreError
from opcore.compiler._options import ExecutorOptions
from opcore.compiler._program import resolve
from opcore.compiler._resolution import Placement
from opcore.compiler._transfers import Place, input_place
from opcore.devices._devices import device_named
from opcore.devices._moving import is_numeric
from opcore.graph._uses import all_operators, device_option_of
from opcore.proto import DeviceOption, NetDef
from opcore.registry._registry import default_registry
from opcore.runtime._workspace import Workspace

# So few integers are taken for a shape or for axes, if their reader can use them on the host.
_MOST_SIZES = 64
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


def store_weights(weights: Mapping[str, Any], workspace: Workspace, net: NetDef) -> None:
    """Each goes to the device of its first reader that wants it there, once and for all."""
    for name, value in weights.items():
        workspace.create_blob(name).value = value
    options = (device_option_of(net, operator) for operator in net.op)
    if not any(option.device_type for option in options):
        return
    try:
        program = resolve(net, workspace.registry, ExecutorOptions())
    except OpcoreError:
        return  # Creating the model reports it.
    waiting = {name for name, value in weights.items() if is_numeric(value)}
    for instruction in program.instructions:
        option = device_option_of(net, instruction.definition)
        for index, name in enumerate(instruction.inputs) if option.device_type else ():
            if name in waiting and _belongs_on_device(weights[name], instruction.placement, index):
                workspace.create_blob(name).feed(weights[name], option)
                waiting.remove(name)


def _belongs_on_device(weight: Any, placement: Placement, index: int) -> bool:
    place = input_place(placement, index)
    if place in (Place.HOST, Place.DEVICE):
        return place is Place.DEVICE
    return weight.dtype.kind not in "iu" or weight.size > _MOST_SIZES


def device_option_named(device: str) -> DeviceOption:
    device_type, device_id = device_named(device, default_registry())
    return DeviceOption(device_type=device_type, device_id=device_id)


def _place(option: DeviceOption, target: DeviceOption) -> None:
    """The seed and the other fields are kept."""
    option.device_type, option.device_id = target.device_type, target.device_id
