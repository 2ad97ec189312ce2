"""Operator arguments to and from Python values."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from google.protobuf.message import Error as ProtobufError
from google.protobuf.message import Message

from opcore._errors import NetError, also, shown
from opcore._limits import NET_DEPTH
from opcore._misuse import explains_misuse
from opcore.proto.caffe2_pb2 import Argument, NetDef, TensorProto

_REPEATED = {"i": "ints", "f": "floats", "s": "strings", "n": "nets", "t": "tensors"}


def make_argument(name: str, value: Any) -> Argument:
    """Store a number, string, message, array or sequence of those in an `Argument`."""
    try:
        if isinstance(value, np.ndarray):
            if value.dtype.kind == "f":
                return Argument(name=name, floats=value.ravel().tolist())
            value = value.ravel().tolist()
        if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
            field, stored = _scalar(value)
            return Argument(name=name, **{field: stored})
        items = [_scalar(item) for item in value]
        fields = {field for field, _ in items}
        if fields == {"i", "f"}:
            fields = {"f"}
        if len(fields) > 1:
            raise TypeError("its items are of different kinds")
        content: dict[str, Any] = {_REPEATED[f]: [stored for _, stored in items] for f in fields}
        return Argument(name=name, **content)
    except (TypeError, ValueError, OverflowError) as error:
        raise NetError(f"argument {shown(name)} cannot be stored: {error}") from None
    except ProtobufError as error:
        message = f"nets may lie at most {NET_DEPTH} deep within each other"
        raise also(NetError(message, where=f"argument {name!r}"), type(error)) from None


def _scalar(value: Any) -> tuple[str, Any]:
    if hasattr(type(value), "Proto"):
        value = value.Proto()
    match value:
        case int() | np.integer() | np.bool_():
            return "i", int(value)
        case float() | np.floating():
            return "f", float(value)
        case bytes():
            return "s", bytes(value)
        case NetDef():
            return "n", value
        case TensorProto():
            return "t", value
        case Message():
            return "s", value.SerializeToString()
    if isinstance(value, os.PathLike):
        return "s", os.fsencode(value)
    if isinstance(value, str) or hasattr(value, "GetUnscopedName"):
        return "s", str(value).encode(errors="surrogateescape")
    raise TypeError(f"{type(value).__name__} is not a number, a string or a message")


def stored_value(argument: Argument) -> tuple[Any, bool]:
    """What an argument holds, uncopied, and whether that is a sequence."""
    for field, repeated in _REPEATED.items():
        if argument.HasField(field):
            return getattr(argument, field), False
        if values := getattr(argument, repeated):
            return values, True
    return (), True


@explains_misuse
def argument_value(argument: Argument) -> Any:
    """What an argument holds: a number, bytes, a message, or a list of one of those."""
    value, is_sequence = stored_value(argument)
    return list(value) if is_sequence else value
