"""TensorProto's data types as NumPy's. A string tensor is an object array of bytes."""

import importlib
from typing import Any

import numpy as np

from opcore._errors import OpcoreError
from opcore._misuse import explains_misuse
from opcore.proto.caffe2_pb2 import TensorProto

_DTYPES: dict[int, np.dtype[Any]] = {
    TensorProto.FLOAT: np.dtype("float32"),
    TensorProto.INT32: np.dtype("int32"),
    TensorProto.STRING: np.dtype(object),
    TensorProto.BOOL: np.dtype(bool),
    TensorProto.UINT8: np.dtype("uint8"),
    TensorProto.INT8: np.dtype("int8"),
    TensorProto.UINT16: np.dtype("uint16"),
    TensorProto.INT16: np.dtype("int16"),
    TensorProto.INT64: np.dtype("int64"),
    TensorProto.FLOAT16: np.dtype("float16"),
    TensorProto.DOUBLE: np.dtype("float64"),
    TensorProto.UINT32: np.dtype("uint32"),
    TensorProto.UINT64: np.dtype("uint64"),
}
_DATA_TYPES = {dtype: data_type for data_type, dtype in _DTYPES.items()}
# The data types that Caffe2 lacks, with their dtypes' names. Those not above are from ml_dtypes.
OWN_TYPES: dict[int, str] = {
    number: name.lower()
    for name, number in TensorProto.DataType.items()
    if number >= TensorProto.UINT32
}


@explains_misuse
def from_data_type(data_type: int) -> np.dtype[Any]:
    """The NumPy dtype of a `TensorProto.DataType`."""
    if data_type == TensorProto.BYTE:
        data_type = TensorProto.UINT8
    if data_type in _DTYPES:
        return _DTYPES[data_type]
    if data_type not in OWN_TYPES:
        raise OpcoreError(f"{data_type} is not the number of a supported tensor data type")
    name = OWN_TYPES[data_type]
    try:
        found: np.dtype[Any] = np.dtype(getattr(importlib.import_module("ml_dtypes"), name))
    except (ImportError, AttributeError) as error:
        hint = "Run pip install --upgrade ml_dtypes."  # An old one lacks some of the types.
        raise OpcoreError(f"{name} needs the package ml_dtypes", hint=hint) from error
    return found


@explains_misuse
def to_data_type(dtype: Any) -> int:
    """The `TensorProto.DataType` of a NumPy dtype."""
    dtype = np.dtype(dtype)
    dtype = dtype if dtype.isnative else dtype.newbyteorder("=")
    if dtype.kind in "SU":
        return TensorProto.STRING
    if dtype in _DATA_TYPES:
        return _DATA_TYPES[dtype]
    for data_type, name in OWN_TYPES.items():
        if name == dtype.type.__name__:
            return data_type
    raise OpcoreError(f"the wire format has no data type for {dtype}")
