"""Functions on the process's current workspace."""

import contextlib
import importlib
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from google.protobuf.message import Message

import opcore
import opcore.proto
from caffe2.python import _import_c_extension
from caffe2.python._import_c_extension import Workspace as Workspace
from caffe2.python._import_c_extension import named as _named
from opcore import GlobalInit as GlobalInit
from opcore.proto import (
    DeviceOption,
    NetDef,
    OperatorDef,
    PlanDef,
    TensorProto,
    from_data_type,
    to_data_type,
)
from opcore.proto.caffe2_pb2 import PROTO_CUDA

_M = TypeVar("_M", bound=Message)

C = _import_c_extension
GetNameScope = opcore.CurrentNameScope
RegisteredOperators = C.registered_operators
Nets = C.nets
BenchmarkNet = C.benchmark_net
GetNetName = StringifyNetName = C.net_name
GetCUDAVersion = C.get_cuda_version
GetCuDNNVersion = C.get_cudnn_version
NumGpuDevices = NumCudaDevices = C.num_cuda_devices
GpuDeviceType = PROTO_CUDA
has_hip_support = False


def __getattr__(name: str) -> Any:
    # Answered on demand, because counting the GPUs imports their library.
    if name in ("has_gpu_support", "has_cuda_support"):
        return NumGpuDevices() > 0
    if name in ("FetchInt8Blob", "FetchInt8BlobRealVal", "Int8Tensor"):
        return getattr(importlib.import_module("caffe2.python._int8"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def CurrentWorkspace() -> str:
    return _named.name


def Workspaces() -> list[str]:
    return list(_named.all)


def SwitchWorkspace(name: str, create_if_missing: bool = False) -> None:
    if name not in _named.all:
        if not create_if_missing:
            hint = "Pass create_if_missing=True to make it."
            raise opcore.OpcoreError(f"there is no workspace {name!r}", hint=hint)
        _named.all.setdefault(name, Workspace())
    _named.choose(name)
    _named.name, _named.current = name, _named.all[name]


@contextlib.contextmanager
def WorkspaceGuard(workspace_name: str) -> Iterator[None]:
    """Work in another workspace, made if need be, for the length of the block."""
    previous, thread = CurrentWorkspace(), threading.current_thread()
    chosen = _named.chosen.get(thread, "default")
    try:
        SwitchWorkspace(workspace_name, create_if_missing=True)
        yield
    finally:
        _named.chosen[thread] = chosen
        _named.name, _named.current = previous, _named.all[previous]


def ResetWorkspace(root_folder: str | os.PathLike[str] | None = None) -> bool:
    if root_folder is not None:
        folder = opcore.Workspace(root_folder=root_folder).root_folder  # Checked, and with no `~`.
        os.makedirs(folder, exist_ok=True)
        _named.current.root_folder = folder
    _named.current.reset()
    return True


def RootFolder() -> str:
    return _named.current.root_folder


def Blobs() -> list[str]:
    return list(_named.current.blobs)


def HasBlob(name: object) -> bool:
    return _named.current.has_blob(name)


def CreateBlob(name: object) -> bool:
    _named.current.create_blob(name)
    return True


def ResetBlob(name: object) -> None:
    _blob(name).clear()


def FeedBlob(name: object, arr: Any, device_option: DeviceOption | None = None) -> bool:
    """The name takes no name scope, but the value follows the device scope."""
    if isinstance(arr, TensorProto):
        arr = opcore.proto.tensor_value(arr)
    device = opcore.CurrentDeviceScope() if device_option is None else device_option
    _named.current.feed_blob(StringifyBlobName(name), arr, _parsed(device, DeviceOption))
    return True


def FetchBlob(name: object) -> Any:
    """A copy of a tensor, or a string's bytes. For anything else, bytes that say what it is."""
    blob = _blob(name)
    if blob.is_empty:
        return f"{blob.name}, a blob that holds no value (uninitialized).".encode()
    value = blob.fetch()
    if isinstance(value, np.ndarray | bytes):
        return value
    return f"{blob.name}, an object of type {type(value).__name__}.".encode()


def FetchBlobs(names: Iterable[object]) -> list[Any]:
    return [FetchBlob(name) for name in names]


def SerializeBlob(name: object) -> bytes:
    from opcore.storage import serialize_blob

    text = StringifyBlobName(name)
    return serialize_blob(text, _blob(text).value, _named.current)


def DeserializeBlob(name: object, content: bytes) -> None:
    from opcore.storage import deserialize_blob

    value = deserialize_blob(content, _named.current)
    _named.current.create_blob(StringifyBlobName(name)).value = value


def GetBlobSizeBytes(name: object) -> int:
    """The size of a tensor's elements. Anything else counts as 0."""
    return getattr(_blob(name).value, "nbytes", 0)


class _Blobs:
    """`blobs[name]` fetches, and assigning to it feeds."""

    def __getitem__(self, name: object) -> Any:
        return FetchBlob(name)

    def __setitem__(self, name: object, value: Any) -> None:
        FeedBlob(name, value)

    def __contains__(self, name: object) -> bool:
        return HasBlob(name)

    def __iter__(self) -> Iterator[str]:
        return iter(Blobs())

    def __len__(self) -> int:
        return len(Blobs())


blobs = _Blobs()


def CreateNet(
    net: Any, overwrite: bool = False, input_blobs: Iterable[object] | None = None
) -> bool:
    for name in input_blobs or ():
        CreateBlob(name)
    _named.current.create_net(_parsed(net, NetDef), overwrite)
    return True


def RunNet(name: Any, num_iter: int = 1, allow_fail: bool = False) -> bool:
    return _named.net(name).run(num_iter, allow_fail=allow_fail)


def RunNetOnce(net: Any) -> bool:
    return _named.current.run(_parsed(net, NetDef))


def RunOperatorOnce(operator: Any) -> bool:
    return _named.current.run(_parsed(operator, OperatorDef))


def RunOperatorMultiple(operator: Any, num_runs: int) -> bool:
    net = NetDef(name="operators", op=[_parsed(operator, OperatorDef)])
    # A child holds the net, so that none is left behind, while the outputs go to the parent.
    for name in net.op[0].output:
        CreateBlob(name)
    return opcore.Workspace(_named.current).create_net(net).run(num_runs)


def RunOperatorsOnce(operators: Iterable[Any]) -> bool:
    """Each is created only after the one before it has run."""
    return all(RunOperatorOnce(operator) for operator in operators)


def RunPlan(plan_or_step: Any) -> bool:
    return _named.current.run(_parsed(plan_or_step, PlanDef))


def RunPlanInBackground(plan_or_step: Any) -> opcore.RunHandle:
    return _named.current.run_async(_parsed(plan_or_step, PlanDef))


def Predictor(init_net: Any, predict_net: Any) -> C.Predictor:
    return C.Predictor(StringifyProto(init_net), StringifyProto(predict_net))


def InferShapesAndTypes(
    nets: Iterable[Any],
    blob_dimensions: Mapping[Any, Sequence[int]] | None = None,
    nets_proto: bool = False,
    blob_types: Mapping[Any, int] | None = None,
) -> tuple[dict[str, list[int]], dict[str, int]]:
    """`opcore.infer_shapes` from the given inputs, or else from the current workspace."""
    found = opcore.infer_shapes(
        [_parsed(net, NetDef) for net in nets],
        blob_dimensions,
        {name: from_data_type(number) for name, number in (blob_types or {}).items()},
        workspace=_named.current if blob_dimensions is None else None,
    )
    types = {}
    for name, each in found.items():
        with contextlib.suppress(opcore.OpcoreError):
            types[name] = to_data_type(each.dtype)
    return {name: list(found[name].shape) for name in types}, types


def StringifyBlobName(name: object) -> str:
    if not isinstance(name, str | bytes | opcore.BlobReference):
        raise opcore.NetError(f"a blob is named by a string or a BlobReference, not by {name!r}")
    return name.decode() if isinstance(name, bytes) else str(name)


def StringifyProto(obj: Any) -> bytes:
    """The serialized form of a message, or of a net, step or plan."""
    message = obj.Proto() if hasattr(type(obj), "Proto") else obj
    if not isinstance(message, Message | bytes):
        raise opcore.NetError(f"{type(obj).__name__} is neither a message nor a serialized one")
    return message if isinstance(message, bytes) else message.SerializeToString()


def _blob(name: object) -> opcore.Blob:
    text, current = StringifyBlobName(name), _named.current
    blob = current.local_blobs.get(text) or current.blobs.get(text)
    if blob is None:
        current.fetch_blob(text)  # This raises, with the names that are close.
    return blob or current.blobs[text]


def _parsed(thing: Any, kind: type[_M]) -> Any:
    """A message in place of its serialized form. Anything else is for opcore to judge."""
    if not isinstance(thing, bytes):
        return thing
    opcore.GetImportedOpsLibraries()  # A library's failure is reported before a bad argument.
    return opcore.proto.parse_message(kind, thing)
