"""Spelling out a net's copies between devices. `core` offers these names.

opcore makes such copies by itself, so this matters to programs that look at the result.
"""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeAlias

from opcore import BlobReference, Net, NetError
from opcore.proto import DeviceOption, NetDef, OperatorDef
from opcore.proto.caffe2_pb2 import PROTO_CPU, PROTO_CUDA, PROTO_HIP
from opcore.training import operator_devices

__all__ = [
    "InferBlobDevices",
    "InferOpDeviceAsBlobDevices",
    "InjectCrossDeviceCopies",
    "InjectDeviceCopiesAmongNets",
    "InjectDeviceCopiesAmongNetsWithoutB2D",
    "copy_func_between_devices",
    "device_equal",
    "remap_input",
]

_Devices: TypeAlias = dict[str, DeviceOption]
# For each blob, the names of its copies that are up to date, by the memory that holds them.
_Copies: TypeAlias = dict[str, dict[str, str]]


def device_equal(src: DeviceOption, dst: DeviceOption) -> bool:
    return (src.device_type, src.device_id) == (dst.device_type, dst.device_id)


def remap_input(op: OperatorDef, blob_name_remapping: Mapping[str, str]) -> None:
    op.input[:] = [blob_name_remapping.get(name, name) for name in op.input]


def InferOpDeviceAsBlobDevices(op: OperatorDef) -> tuple[list[DeviceOption], list[DeviceOption]]:
    return [op.device_option] * len(op.input), [op.device_option] * len(op.output)


def InferBlobDevices(net: Net) -> _Devices:
    """For each blob that the net writes, the device of the last operator that does."""
    operators = (_placed(op, net.Proto()) for op in net.Proto().op)
    return {name: op.device_option for op in operators for name in op.output}


def copy_func_between_devices(
    src: DeviceOption, dst: DeviceOption
) -> Callable[[Net, Any, Any], Any] | None:
    """A function `(net, source, target)` that adds the copy, or None if none is needed."""
    if (source := _memory(src)) == (target := _memory(dst)):
        return None
    kind = "CopyCPUToGPU" if source == "cpu" else "CopyGPUToCPU" if target == "cpu" else "Copy"
    device = src if target == "cpu" else dst
    return lambda net, *blobs: net.add_operator(kind, *blobs, device_option=device)


def InjectCrossDeviceCopies(
    net: Net,
    blob_to_device: _Devices | None = None,
    blob_remap: _Copies | None = None,
    placeHolderOps: Collection[str] | None = None,
) -> tuple[Net, _Devices]:
    """A net in which each operator reads blobs of its own device, and where each blob lies.

    Inputs that `blob_to_device` does not list lie on the net's device. Both dicts are updated, for
    the next net. Operators of the types `placeHolderOps` have all their blobs on their own device.
    """
    devices = {} if blob_to_device is None else blob_to_device
    copies = {} if blob_remap is None else blob_remap
    original = net.Proto()
    result = net.Clone(f"{original.name}_cross_device", op_id_mask=[])
    taken = {name for op in original.op for name in (*op.input, *op.output)}

    def add_copy(source: str, target: str) -> None:
        if add := copy_func_between_devices(devices[source], devices[target]):
            add(result, BlobReference(source), BlobReference(target))

    def name_on(device: DeviceOption, name: str) -> str:
        local = f"{name}_{_memory(device)}"
        while local in taken:
            local += "_copy"
        devices[local] = device
        return local

    def copy_on(device: DeviceOption, name: str) -> str:
        memory, known = _memory(device), copies.setdefault(name, {})
        if memory == _memory(devices.setdefault(name, original.device_option)):
            return name
        if memory not in known:
            known[memory] = name_on(device, name)
            add_copy(name, known[memory])
        elif not result.BlobIsDefined(known[memory]):
            result.AddExternalInput(BlobReference(known[memory]))
        return known[memory]

    for op in map(copy.deepcopy, original.op):
        is_placeholder = op.type in (placeHolderOps or ())
        infer = InferOpDeviceAsBlobDevices if is_placeholder else operator_devices
        reads_on, writes_on = infer(_placed(op, original))
        read, written = list(op.input), list(op.output)
        op.input[:] = [name and copy_on(d, name) for name, d in zip(read, reads_on, strict=True)]
        for index, (name, device) in enumerate(zip(written, writes_on, strict=True)):
            if name and _memory(devices.setdefault(name, device)) != _memory(device):
                if name not in read and not is_placeholder:
                    raise NetError(
                        f"{op.type} writes {name!r} on {_memory(device)}, "
                        f"and that blob lies on {_memory(devices[name])}",
                        hint="Give each device's blob a name of its own.",
                    )
                op.output[index] = copies.get(name, {}).get(_memory(device)) or name_on(
                    device, name
                )
        result.Proto().op.append(op)
        for name, local in zip(written, op.output, strict=True):
            copies.pop(name, None)
            if local != name:  # It was updated away from its device.
                add_copy(local, name)
                copies[name] = {_memory(devices[local]): local}
    return result, devices


def InjectDeviceCopiesAmongNets(
    nets: Iterable[Net], blob_to_device_init: _Devices | None = None
) -> tuple[list[Net], _Devices]:
    """For nets that run in this order. Each reuses the copies that those before it have made."""
    devices = dict(blob_to_device_init or {})
    copies: _Copies = {}
    return [InjectCrossDeviceCopies(net, devices, copies)[0] for net in nets], devices


def InjectDeviceCopiesAmongNetsWithoutB2D(
    nets: Iterable[Net], blob_to_device_init: _Devices | None = None
) -> list[Net]:
    return InjectDeviceCopiesAmongNets(nets, blob_to_device_init)[0]


def _memory(device: DeviceOption) -> str:
    """The end of the name of a copy that lies there. All CPUs share their memory."""
    if device.device_type not in (PROTO_CPU, PROTO_CUDA, PROTO_HIP):
        raise NetError(f"copies go between CPUs and GPUs, not device type {device.device_type}")
    return "cpu" if device.device_type == PROTO_CPU else f"gpu_{device.device_id}"


def _placed(op: OperatorDef, net: NetDef) -> OperatorDef:
    """An operator's type and blobs, with the device that it has within the net."""
    placed = OperatorDef(type=op.type, input=op.input, output=op.output, domain=op.domain)
    placed.device_option.MergeFrom(net.device_option)
    placed.device_option.MergeFrom(op.device_option)
    return placed
