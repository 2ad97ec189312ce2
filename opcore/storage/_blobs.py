"""A blob's value to and from BlobProto."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError, EncodeError

from opcore._errors import FileFormatError, OpcoreError
from opcore._misuse import explains_misuse
from opcore.devices._devices import backend_owning
from opcore.proto import DeviceOption, TensorProto, make_tensor, tensor_value
from opcore.proto.caffe2_pb2 import BlobProto
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import describe

TENSOR = "Tensor"
_STRING = "std::string"


@dataclass(frozen=True)
class BlobType:
    """How objects of one class are saved: `save` fills in a BlobProto, and `load` reads one."""

    kind: type
    save: Callable[[Any, BlobProto], None]
    load: Callable[[BlobProto, Workspace], Any]


@explains_misuse
def serialize_blob(name: str, value: Any, workspace: Workspace | None = None) -> bytes:
    """A value as one BlobProto."""
    _, (message,) = encode(name, value, -1, workspace or Workspace())
    return message


@explains_misuse
def deserialize_blob(data: bytes, workspace: Workspace | None = None) -> Any:
    """The value in one BlobProto. A tensor is in host memory."""
    try:
        proto = parse(data)
        value = decode(proto, workspace or Workspace())
        if is_tensor(proto) and value.size != math.prod(proto.tensor.dims):
            raise ValueError("they hold only one chunk of a tensor")
    except ValueError as error:
        raise FileFormatError(f"these bytes are not a serialized blob: {error}") from None
    return value


def encode(
    name: str, value: Any, chunk_size: int, workspace: Workspace
) -> tuple[list[str], Iterator[bytes]]:
    """The keys of a blob's records, and their values, which for a tensor are made on demand."""
    registry = workspace.registry
    if isinstance(value, np.generic | np.ndarray):
        # This drops a subclass too: a matrix cannot be flattened.
        value = np.asarray(value)
    backend = None if isinstance(value, np.ndarray) else backend_owning(value, registry)
    if backend is None and not isinstance(value, np.ndarray):
        with _saving(name):
            return [name], iter([_encode_object(name, value, workspace).SerializeToString()])
    size = math.prod(value.shape)
    step = chunk_size if chunk_size > 0 else size or 1
    starts = range(0, size or 1, step)
    device = DeviceOption(device_type=backend.device_type if backend else 0)
    if device_id_of := getattr(backend, "device_id_of", None):
        device.device_id = device_id_of(value)
    elif backend and isinstance(index := getattr(getattr(value, "device", None), "index", 0), int):
        device.device_id = index

    def chunks() -> Iterator[bytes]:
        flat = (backend.to_host(value) if backend else value).reshape(-1)
        for begin in starts:
            with _saving(name):
                tensor = make_tensor(flat[begin : begin + step], name)
                tensor.dims[:] = value.shape
                tensor.device_detail.CopyFrom(device)
                tensor.segment.begin, tensor.segment.end = begin, min(begin + step, size)
                record = BlobProto(name=name, type=TENSOR, tensor=tensor).SerializeToString()
            yield record

    return [f"{name}#%{number}" for number in range(len(starts))], chunks()


@contextlib.contextmanager
def _saving(name: str) -> Iterator[None]:
    try:
        yield
    except (OpcoreError, DecodeError, EncodeError) as error:
        cause = error if isinstance(error, OpcoreError) else "a record must be less than 2 GiB"
        raise OpcoreError(f"blob {name!r} cannot be saved: {cause}") from None


def _encode_object(name: str, value: Any, workspace: Workspace) -> BlobProto:
    if isinstance(value, bytes):
        return BlobProto(name=name, type=_STRING, content=value)
    for type_name in workspace.registry.names("blob type"):
        blob_type: BlobType = workspace.registry.get("blob type", type_name)
        if isinstance(value, blob_type.kind):
            blob_type.save(value, proto := BlobProto(name=name, type=type_name))
            return proto
    hint = "Numbers and text are saved as NumPy arrays or as bytes."
    raise OpcoreError(f"it holds {describe(value)}", hint=hint)


def parse(data: bytes) -> BlobProto:
    try:
        proto = BlobProto.FromString(data)
    except DecodeError:
        proto = BlobProto()
    # Protobuf gives text that is not UTF-8 as bytes.
    if not proto.type or not isinstance(proto.type, str):
        raise ValueError("it holds something other than blobs, such as examples, or is damaged")
    if proto.tensor.data_type == TensorProto.UNDEFINED and 0 in proto.tensor.dims:
        # Caffe2 lets an empty tensor go without a type, and reads it as this.
        proto.tensor.data_type = TensorProto.FLOAT
    return proto


def is_tensor(proto: BlobProto) -> bool:
    return proto.type == TENSOR


def decode(proto: BlobProto, workspace: Workspace) -> Any:
    """Of a tensor's chunk, the flat values."""
    if proto.type == _STRING:
        return proto.content
    try:
        if is_tensor(proto):
            return tensor_value(proto.tensor)
        return workspace.registry.get("blob type", proto.type).load(proto, workspace)
    except (OpcoreError, DecodeError) as error:
        raise ValueError(f"in blob {proto.name!r}, {error}") from error
