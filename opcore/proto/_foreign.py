"""Naming a file that turned out to be no net, so that its owner knows what to do with it."""

import re
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

HEAD_BYTES = 4096
_CAFFE = "a Caffe model. opcore reads Caffe2's files, so translate it to those first"
_DOWNLOAD = "Download the raw file again"
_VARINT, _DELIMITED = 0, 2
# The first pattern that matches the start of the file decides.
_SIGNATURES = {
    rb"\s*version https://(git-lfs|hawser)": "a Git LFS pointer. Fetch it with `git lfs pull`",
    rb"(?i)\s*(<[?!][^>]*>\s*)*<(!doctype html|html|head|body)": f"an HTML page. {_DOWNLOAD}",
    rb"\s*<\?xml": f"an XML document, such as a server's error. {_DOWNLOAD}",
    rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]": (
        "a protobuf message of another kind. If it is a model, `opcore.load` may take it"
    ),
    rb"PK\x03\x04.{26}[^\0]{0,300}\.pkl|\x80\x02\x8a\x0a\x6c\xfc\x9c\x46": (
        "a PyTorch file of pickles, which opcore never opens. Export the model, or its weights"
    ),
    rb"\x93NUMPY": "one NumPy array, which can be a net's input",
    rb"PK\x03\x04|\x1f\x8b|BZh|\xfd7zXZ|.{257}ustar": "an archive. Unpack it first",
    rb"\x80[\x02-\x05]": "a Python pickle, which opcore never opens",
    rb"(?m).*^\s*(layers?\s*:?\s*\{|input_dim\s*:)": _CAFFE,
    rb"[^\0].\0\0|.[^\0]\0\0": "a database, such as a checkpoint or a predictor file",
}


def recognise(data: bytes) -> str:
    """Words such as "an HTML page", with advice after a full stop; or "" for unknown content."""
    head = data[:HEAD_BYTES]
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        head = head.decode("utf-16", "replace").encode()
    head = head.removeprefix(b"\xef\xbb\xbf")
    for pattern, kind in _SIGNATURES.items():
        if re.match(pattern, head, re.DOTALL):
            return kind
    try:
        fields = _unknown_fields(Empty.FromString(data))
        old_layers = (f.data for f in fields if (f.field_number, f.wire_type) == (2, _DELIMITED))
        has_old_layers = is_caffe_layer(Empty.FromString(next(old_layers, b"")))
    except DecodeError:
        return ""
    return _CAFFE if has_old_layers or any(f.field_number == 100 for f in fields) else ""


def is_caffe_layer(operator: Message) -> bool:
    """Caffe's older layers lie where operators do, and have a number where arguments lie."""
    return any((f.field_number, f.wire_type) == (5, _VARINT) for f in _unknown_fields(operator))


def _unknown_fields(message: Message) -> list[Any]:
    found = UnknownFieldSet(message)
    return [found[index] for index in range(len(found))]
