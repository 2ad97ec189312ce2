"""Where quantized tensors come from and go to: floats, a net's arguments, and files."""

import math
from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore.proto import TensorProto, caffe2_pb2, from_data_type
from opcore.storage import BlobType
from opcore_numpy.int8._tensor import QuantizedTensor, Target, quantized, rounded, scale_of
from opcore_numpy.kit import Array, kernel, require_dtype


@kernel("Int8Quantize", inplace=True)
def quantize(x: Array, **target: Unpack[Target]) -> QuantizedTensor:
    """Round floats to uint8 steps of `Y_scale`, counted from `Y_zero_point`. NaN becomes step 0."""
    if isinstance(x, QuantizedTensor):
        raise opcore.OperatorError("the input is quantized already")
    require_dtype(("float32",), x)
    return rounded(np.fmax(x, -np.inf), 1, target)


@kernel("Int8Dequantize", inplace=True)
def dequantize(x: QuantizedTensor, **unused: Unpack[Target]) -> Array:
    """The float32 numbers that a quantized tensor stands for."""
    return quantized(x).centred() * np.float32(x.scale)


def _shaped(values: Array, shape: Sequence[int]) -> Array:
    if min(shape, default=0) < 0 or values.size != math.prod(shape):
        raise opcore.OperatorError(f"{values.size} values cannot take the shape {list(shape)}")
    return values.reshape(shape)


def _narrowed(values: Array, dtype: np.dtype[np.generic]) -> Array:
    narrow = values.astype(dtype)
    if (narrow != values).any():
        raise opcore.OperatorError(f"a value does not fit in {dtype}")
    return narrow


@kernel("Int8GivenTensorFill", gradient=opcore.no_gradient)
def given_bytes(
    *, values: bytes = b"", shape: Sequence[int] = (), **target: Unpack[Target]
) -> QuantizedTensor:
    """A quantized tensor with one byte of `values` for each element."""
    return QuantizedTensor(_shaped(np.frombuffer(values, np.uint8), shape), *scale_of(target))


@kernel("Int8GivenIntTensorFill", gradient=opcore.no_gradient)
def given_integers(
    *, values: NDArray[np.int64], shape: Sequence[int] = (), **target: Unpack[Target]
) -> QuantizedTensor:
    """A quantized tensor of int32, which is how a bias is given."""
    data = _narrowed(_shaped(values, shape), np.dtype(np.int32))
    return QuantizedTensor(data, *scale_of(target))


def _save(x: QuantizedTensor, proto: caffe2_pb2.BlobProto) -> None:
    stored = proto.qtensor
    stored.name, stored.precision, stored.is_signed = proto.name, 8, False
    stored.scale, stored.bias = x.scale, x.zero_point
    stored.data_type = TensorProto.UINT8 if x.data.dtype == np.uint8 else TensorProto.INT32
    stored.dims.extend(x.data.shape)
    stored.data.extend(x.data.ravel().tolist())


def _load(proto: caffe2_pb2.BlobProto, workspace: opcore.Workspace) -> QuantizedTensor:
    stored = proto.qtensor
    if stored.is_multiparam or not stored.bias.is_integer():
        raise ValueError(f"{proto.name!r} does not have one scale and one whole zero point")
    data = _shaped(np.array(stored.data, np.int32), stored.dims)
    data = _narrowed(data, from_data_type(stored.data_type))
    return QuantizedTensor(data, stored.scale, int(stored.bias))


@opcore.hookimpl
def opcore_blob_types() -> Mapping[str, BlobType]:
    return {"Int8TensorCPU": BlobType(QuantizedTensor, _save, _load)}
