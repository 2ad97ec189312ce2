"""Arrays to and from TensorProto."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opcore._errors import OpcoreError
from opcore._misuse import explains_misuse
from opcore.proto._dtypes import OWN_TYPES, from_data_type, to_data_type
from opcore.proto._packed import packed_field, packed_values
from opcore.proto.caffe2_pb2 import TensorProto

# Every other type of Caffe2's is stored as int32, and float16 as its bits.
_FIELDS: dict[int, str] = {
    TensorProto.FLOAT: "float_data",
    TensorProto.DOUBLE: "double_data",
    TensorProto.INT64: "int64_data",
    TensorProto.STRING: "string_data",
}
# Fewer integers than this are quicker one by one than through NumPy.
_FEW = 512
# NumPy's limit. Multiplying out a million dimensions would take minutes.
_MOST_DIMENSIONS = 64


@explains_misuse
def make_tensor(array: NDArray[Any], name: str | None = None) -> TensorProto:
    """An array as a message."""
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    data_type: Any = to_data_type(array.dtype)
    tensor = TensorProto(name=name, dims=array.shape, data_type=data_type)
    field = _FIELDS.get(data_type, "int32_data")
    values = array.ravel().view(np.uint16) if array.dtype == np.float16 else array.ravel()
    if data_type == TensorProto.STRING:
        tensor.string_data.extend(map(_as_bytes, values.tolist()))
    elif data_type in OWN_TYPES:
        bits = f"u{values.itemsize}"
        tensor.data_format = TensorProto.FMT_RAW
        tensor.raw_data = values.view(bits).astype(f"<{bits}", copy=False).tobytes()
    elif values.dtype.kind != "f" and len(values) < _FEW:
        getattr(tensor, field).extend(values.astype(np.int64).tolist())
    else:
        tensor.MergeFromString(packed_field(_number_of(field), values))
    return tensor


@explains_misuse
def tensor_value(tensor: TensorProto) -> NDArray[Any]:
    """A message as a new array. Of a `segment` that is not the whole tensor, the flat values."""
    try:
        if len(tensor.dims) > _MOST_DIMENSIONS:
            raise ValueError(f"it has more than {_MOST_DIMENSIONS} dimensions")
        values, shape = _flat_values(tensor), tensor.dims[:]
        size = wanted = math.prod(shape)
        if min(shape, default=0) < 0:
            raise ValueError(f"its shape is {shape}")
        if tensor.HasField("segment"):
            begin, end = tensor.segment.begin, tensor.segment.end
            if not 0 <= begin <= end <= size:
                raise ValueError(f"the shape {shape} has no elements {begin} to {end}")
            wanted = end - begin
        if len(values) != wanted:
            raise ValueError(f"it has {len(values)} values where {wanted} are needed")
        return values.reshape(shape) if wanted == size else values
    except (ValueError, IndexError, OpcoreError) as error:
        raise OpcoreError(f"tensor {tensor.name!r} cannot be read: {error}") from None


def _flat_values(tensor: TensorProto) -> NDArray[Any]:
    dtype = from_data_type(tensor.data_type)
    if tensor.data_type in OWN_TYPES:
        if tensor.data_format != TensorProto.FMT_RAW:
            raise ValueError(f"{dtype} cannot have the data format {tensor.data_format}")
        bits = f"u{dtype.itemsize}"
        return np.frombuffer(tensor.raw_data, f"<{bits}").astype(bits).view(dtype)
    if tensor.data_format == TensorProto.FMT_RAW:
        # Protobuf gives FLOAT for a data type that it does not know.
        raise ValueError("its data type needs a later opcore")
    field = _FIELDS.get(tensor.data_type, "int32_data")
    stored = getattr(tensor, field)
    if tensor.data_type == TensorProto.STRING:
        return np.array(stored[:], object)
    if tensor.data_format == TensorProto.FMT_BFLOAT16 and dtype == np.float32:
        return (np.frombuffer(tensor.raw_data, "<u2").astype(np.uint32) << 16).view(dtype)
    if tensor.data_format != TensorProto.FMT_PROTOBUF:
        raise ValueError(f"its data format, {tensor.data_format}, is unknown")
    if not stored:
        raw = tensor.byte_data or tensor.raw_data
        return np.frombuffer(raw, dtype.newbyteorder("<")).astype(dtype)
    if field in ("float_data", "double_data"):
        return packed_values(tensor.SerializePartialToString(), _number_of(field), dtype)
    if len(stored) < _FEW:
        numbers = np.array(stored[:], np.int64)
    else:
        wire = tensor.SerializePartialToString()
        numbers = packed_values(wire, _number_of(field), np.dtype(np.int64))
    if dtype == np.float16:
        return numbers.astype(np.uint16).view(dtype)
    return numbers.astype(dtype, copy=False)


def _number_of(field: str) -> int:
    return int(TensorProto.DESCRIPTOR.fields_by_name[field].number)


def _as_bytes(item: object) -> bytes:
    if not isinstance(item, str | bytes):
        raise OpcoreError(f"a string tensor cannot hold a {type(item).__name__}")
    return item.encode(errors="surrogateescape") if isinstance(item, str) else item
