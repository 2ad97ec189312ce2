"""Caffe2's wire messages, and conversions between them and Python values."""

from opcore.proto._arguments import argument_value, make_argument
from opcore.proto._dtypes import from_data_type, to_data_type
from opcore.proto._files import parse_message, read_net
from opcore.proto._tensors import make_tensor, tensor_value
from opcore.proto.caffe2_pb2 import (
    Argument,
    DeviceOption,
    NetDef,
    OperatorDef,
    PlanDef,
    TensorProto,
)

__all__ = [
    "Argument",
    "DeviceOption",
    "NetDef",
    "OperatorDef",
    "PlanDef",
    "TensorProto",
    "argument_value",
    "from_data_type",
    "make_argument",
    "make_tensor",
    "parse_message",
    "read_net",
    "tensor_value",
    "to_data_type",
]
