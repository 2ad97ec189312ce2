"""ONNX models as nets in a workspace. Their operators stay ONNX's, in the domain "ai.onnx"."""

import os
import zipfile
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
import onnx

import opcore
from caffe2.python.onnx.backend_rep import Caffe2Rep as Caffe2Rep
from caffe2.python.onnx.workspace import Workspace as Workspace
from caffe2.python.predictor.mobile_exporter import add_tensor
from opcore.proto import DeviceOption, NetDef, caffe2_pb2, make_argument, make_tensor
from opcore_onnx.backend import Backend

_ONNX, _CAFFE2 = "ai.onnx", "org.pytorch._caffe2"


class Caffe2Backend(Backend):
    @classmethod
    def prepare(  # type: ignore[override]
        cls,
        model: onnx.ModelProto,
        device: str = "CPU",
        raw_values_dict: Mapping[str, bytes] | None = None,
        **kwargs: Any,
    ) -> Caffe2Rep:
        """`raw_values_dict` replaces the bytes of initializers. Other keywords have no effect."""
        if raw_values_dict:
            model = onnx.ModelProto.FromString(model.SerializeToString())
            for tensor in model.graph.initializer:
                if tensor.name in raw_values_dict:
                    tensor.raw_data = raw_values_dict[tensor.name]
        net, weights, inputs = _read(model, device)
        workspace = Workspace()
        for name, value in {**weights, **_placeholders(inputs)}.items():
            workspace.inner.feed_blob(name, value, net.device_option)
        # An operator that is lacking is reported now.
        workspace.inner.create_net(net)
        init = NetDef(name=f"{model.graph.name}_init", device_option=net.device_option)
        return Caffe2Rep(init, net, workspace, list(inputs))

    @classmethod
    def prepare_zip_archive(
        cls, file: str | os.PathLike[str] | IO[bytes], device: str = "CPU", **kwargs: Any
    ) -> Caffe2Rep:
        """An archive of the model and a member for each weight, as early PyTorch wrote."""
        with zipfile.ZipFile(file) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        if "__MODEL_PROTO" not in members:
            raise opcore.FileFormatError("the archive has no member '__MODEL_PROTO'")
        model = onnx.ModelProto.FromString(members.pop("__MODEL_PROTO"))
        return cls.prepare(model, device, members, **kwargs)

    @classmethod
    def onnx_graph_to_caffe2_net(
        cls, model: Any, device: str = "CPU", opset_version: int | None = None
    ) -> tuple[NetDef, NetDef]:
        """The init net and the predict net. `opset_version` is for a bare `GraphProto`."""
        if isinstance(model, onnx.GraphProto):
            opset = onnx.helper.make_opsetid("", opset_version or 9)
            model = onnx.helper.make_model(model, opset_imports=[opset])
        net, weights, inputs = _read(model, device)
        init = NetDef(name=f"{model.graph.name}_init", device_option=net.device_option)
        for name, value in {**weights, **_placeholders(inputs)}.items():
            if value.dtype in ("float32", "int32", "int64", "bool"):
                add_tensor(init, name, value)
            else:
                argument = make_argument("value", make_tensor(value))
                init.op.add(type="Constant", domain=_ONNX, output=[name], arg=[argument])
        return init, net


def _read(
    model: onnx.ModelProto, device: str
) -> tuple[NetDef, Mapping[str, Any], dict[str, opcore.DeclaredType]]:
    """The net, its weights, and the inputs that have no value."""
    if not isinstance(model, onnx.ModelProto):
        raise opcore.NetError(f"a ModelProto is needed, not {type(model).__name__}")
    registry = opcore.default_registry()
    contents = registry.get("model format", "onnx").read(model, opcore.Workspace())
    net, weights = contents.net, contents.weights
    inputs = {name: each for name, each in contents.inputs.items() if name not in weights}
    net.name = f"{model.graph.name}_predict"
    # A predictor feeds a list of arrays to the first external inputs.
    net.external_input[:] = dict.fromkeys([*inputs, *net.external_input])
    net.device_option.CopyFrom(get_device_option(device))
    for op in net.op:
        # Exporters for Caffe2 wrote its own operators into ONNX files.
        is_foreign = op.domain == _ONNX and not registry.is_operator(op.type, domain=_ONNX)
        if op.domain == _CAFFE2 or (is_foreign and registry.is_operator(op.type)):
            op.ClearField("domain")
            op.ClearField("op_version")
    return net, weights, inputs


def _placeholders(inputs: Mapping[str, opcore.DeclaredType]) -> dict[str, Any]:
    """Programs create the predict net, and even run it, before they feed anything."""
    return {
        name: np.ones(
            [size if isinstance(size, int) else 1 for size in each.shape or ()],
            each.dtype if each.dtype is not None and each.dtype.kind != "O" else np.float32,
        )
        for name, each in inputs.items()
    }


def get_device_option(device: str) -> DeviceOption:
    kind, _, number = device.upper().partition(":")
    if kind not in ("CPU", "CUDA"):
        raise opcore.NetError(f"a device is 'CPU', 'CUDA' or 'CUDA:1', not {device!r}")
    if kind == "CPU":
        return DeviceOption(device_type=caffe2_pb2.PROTO_CPU)
    return DeviceOption(device_type=caffe2_pb2.PROTO_CUDA, device_id=int(number or 0))


is_compatible = Caffe2Backend.is_compatible
prepare = Caffe2Backend.prepare
prepare_zip_archive = Caffe2Backend.prepare_zip_archive
run_model = Caffe2Backend.run_model
run_node = Caffe2Backend.run_node
supports_device = Caffe2Backend.supports_device
