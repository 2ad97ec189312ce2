"""Reading a net from a file or bytes, whose content alone tells whether it is binary or text."""

import codecs
import contextlib
import os
import re
from typing import TypeVar, cast

from google.protobuf import text_format
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

from opcore._errors import FileFormatError, NetError
from opcore._limits import NET_DEPTH, NET_FILE_BYTES
from opcore._misuse import as_path, require
from opcore.proto._foreign import HEAD_BYTES, is_caffe_layer, recognise
from opcore.proto.caffe2_pb2 import NetDef

# Quoted strings and comments are matched first, so that the name is left alone inside them.
_OLD_DEVICE_FIELD = (
    r"""(?x) "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | \#.* | \b(cuda_gpu_id)\b """
)
_CONTROL_CHARACTER = r"[\x00-\x08\x0e-\x1f]"
_UNDECODED = r"[\udc80-\udcff]"
_TOO_DEEP = f"its nets lie more than {NET_DEPTH} deep within each other"
_M = TypeVar("_M", bound=Message)


class _BadBytes(FileFormatError, NetError):
    """A NetError too, like any other refusal of what was given as a net."""


def read_net(path: str | os.PathLike[str]) -> NetDef:
    """Read a binary or text net file, whatever its extension."""
    path = as_path(path)
    shown, data = repr(path), b""
    try:
        with open(path, "rb") as file:
            data = file.read(HEAD_BYTES)
            if os.fstat(file.fileno()).st_size > NET_FILE_BYTES:
                raise ValueError("it is larger than 2 GiB, which is protobuf's limit")
            if data and not data.strip(b"\0"):
                raise ValueError("it begins with nothing but zero bytes")
            data += file.read()
        return _parse(data)
    except OSError as error:
        raise FileFormatError(f"cannot read {shown}: {error.strerror}") from error
    except ValueError as error:
        # The init net of a model without weights is only a name.
        if re.fullmatch(rb"\n.[ -~]+", data, re.DOTALL) and data[1] == len(data) - 2:
            return NetDef.FromString(data)
        kind, _, hint = recognise(data).partition(". ")
        cause = f"it is {kind}" if kind else error
        raise FileFormatError(f"{shown} is not a Caffe2 net: {cause}", hint=hint) from None


def parse_message(kind: type[_M], data: bytes, what: str = "") -> _M:
    """A message from its bytes. Bad ones are diagnosed as by `read_net`, and called `what`."""
    require(data, bytes | bytearray | memoryview, what or "a serialized message", "bytes")
    data = bytes(data)
    message, cause = kind(), "it is cut short, damaged, or in another format"
    if isinstance(message, NetDef):
        try:
            return cast(_M, _parse(data))
        except ValueError as error:
            cause = str(error)
    with contextlib.suppress(DecodeError, UnicodeDecodeError):
        message.ParseFromString(data)
        # A file with no operators is a mistake, but a program may well serialize an empty net.
        if not (len(UnknownFieldSet(message)) or (isinstance(message, NetDef) and message.op)):
            return message
        if not isinstance(message, NetDef) and message.ListFields() and not recognise(data):
            return message  # It has fields of another version.
    found, _, hint = recognise(data).partition(". ")
    subject = f"{what} is" if what else "these bytes are"
    cause = f"it is {found}" if found else cause
    raise _BadBytes(f"{subject} not a serialized {kind.__name__}: {cause}", hint=hint)


def _parse(data: bytes) -> NetDef:
    if not data.strip():
        raise ValueError("the file is empty")
    # Text goes first: almost any bytes pass as a binary message of unknown fields, while a binary
    # net with an operator always holds a control character, the operator's tag.
    text = _as_text(data)
    net = _parse_binary(data) if text is None else _parse_text(text)
    if not net.op and not (text and net.ListFields()) and not net.external_output:
        raise ValueError("it holds no operators")
    if net.op and is_caffe_layer(net.op[0]):
        raise ValueError("its first operator is damaged")
    _check(net)
    return net


def _parse_binary(data: bytes) -> NetDef:
    try:
        return NetDef.FromString(data)
    except (DecodeError, UnicodeDecodeError) as error:
        is_deep = "depth" in str(error).lower()
        cause = _TOO_DEEP if is_deep else "it is cut short, damaged, or in another format"
        raise ValueError(cause) from None


def _check(top: NetDef) -> None:
    nets = [(top, 0)]
    for net, depth in nets:
        if depth > NET_DEPTH:
            raise ValueError(_TOO_DEEP)
        names = [net.name, net.type, *net.external_input, *net.external_output]
        for op in net.op:
            if not op.type:
                raise ValueError("it holds an operator with no type")
            names += op.type, op.engine, *op.input, *op.output, *op.control_input
            for argument in op.arg:
                names.append(argument.name)
                inner = [argument.n] if argument.HasField("n") else argument.nets
                nets += [(each, depth + 1) for each in inner]
        # protobuf gives bytes for a string that it cannot decode.
        if bytes in set(map(type, names)):
            raise ValueError("it is damaged: a name in it is not UTF-8")


def _as_text(data: bytes) -> str | None:
    if re.search(rb"[\x01-\x08\x0e-\x1f]", data[:4096]) and data[0] < 0xFE:
        return None  # Spares decoding a large file of weights.
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Bytes of another encoding are harmless in a comment, and are refused anywhere else.
    text = data.decode("utf-16", "replace") if wide else data.decode("utf-8-sig", "surrogateescape")
    return None if re.search(_CONTROL_CHARACTER, text) else re.sub(r"\r\n?", "\n", text)


def _parse_text(text: str) -> NetDef:
    if "cuda_gpu_id" in text:
        text = re.sub(_OLD_DEVICE_FIELD, lambda match: "device_id" if match[1] else match[0], text)
    if re.search(_UNDECODED, text) and re.search(
        _UNDECODED, re.sub(_OLD_DEVICE_FIELD, _uncommented, text)
    ):
        raise ValueError("its text is not UTF-8")
    try:
        return text_format.Parse(text, NetDef())
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except text_format.ParseError as error:
        is_at_end = (error.GetLine() or 0) > text.rstrip().count("\n")
        cut = "it seems cut short; " * (is_at_end and text.count("{") > text.count("}"))
        raise ValueError(f"{cut}read as text, {str(error)[:200]}") from None


def _uncommented(match: re.Match[str]) -> str:
    return "" if match[0].startswith("#") else match[0]
