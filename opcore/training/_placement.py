"""Which devices an operator's inputs and outputs lie on."""

from collections.abc import Collection

from opcore.graph._uses import device_option_of, find_kernel, inner_nets, uses
from opcore.proto import DeviceOption, NetDef, OperatorDef, caffe2_pb2

# The blobs that Caffe2 says stay in host memory, by operator type and position. Programs place
# their copies by these answers, which are not the kernels' traits: those count more inputs, and
# cannot name one output of several.
_HOST_INPUTS = {
    "Adam": [5],
    "CopyCPUToGPU": [0],
    "CopyFromCPUInput": [0],
    "LearningRate": [0],
    "RowWiseSparseAdam": [6],
    "SparseAdam": [6],
    "Split": [1],
    "SplitByLengths": [1],
}
_HOST_OUTPUTS = {"Concat": [1], "CopyGPUToCPU": [0], "EnsureCPUOutput": [0]}


def is_gpu(device: DeviceOption) -> bool:
    return device.device_type in (caffe2_pb2.PROTO_CUDA, caffe2_pb2.PROTO_HIP)


def operator_devices(op: OperatorDef) -> tuple[list[DeviceOption], list[DeviceOption]]:
    """The device of each input, and of each output."""
    own = op.device_option.SerializeToString()

    def devices(count: int, on_host: Collection[int] | bool) -> list[DeviceOption]:
        hosted = range(count) if on_host is True else on_host or ()
        return [DeviceOption.FromString(b"" if i in hosted else own) for i in range(count)]

    inputs, outputs = _on_host(op)
    return devices(len(op.input), inputs), devices(len(op.output), outputs)


def _on_host(op: OperatorDef) -> tuple[Collection[int] | bool, Collection[int] | bool]:
    if not op.domain:
        return _HOST_INPUTS.get(op.type, ()), _HOST_OUTPUTS.get(op.type, ())
    kernel = find_kernel(op)
    return (kernel.host_inputs, kernel.host_outputs) if kernel else ((), ())


def written_on(operator: OperatorDef) -> dict[str, DeviceOption]:
    """The device of each blob that an operator writes, through its inner nets too."""
    devices = dict(zip(operator.output, operator_devices(operator)[1], strict=True))
    devices.pop("", None)
    if operator.arg and (nets := inner_nets(operator)):
        inner: dict[str, DeviceOption] = {}
        for net in nets:
            for each in net.op:
                inner |= written_on(each) if each.HasField("device_option") else {}
        own = device_option_of(NetDef(), operator)
        devices = {name: inner.get(name, own) for name in uses(operator).writes} | devices
    return devices
