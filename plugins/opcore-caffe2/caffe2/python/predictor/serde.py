"""Messages to and from bytes."""

from typing import TypeVar

from google.protobuf.message import Message

from opcore.proto import parse_message

_M = TypeVar("_M", bound=Message)


def serialize_protobuf_struct(protobuf_struct: Message) -> bytes:
    return protobuf_struct.SerializeToString()


def deserialize_protobuf_struct(serialized_protobuf: bytes, struct_type: type[_M]) -> _M:
    return parse_message(struct_type, serialized_protobuf)
