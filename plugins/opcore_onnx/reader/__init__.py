"""The model format "onnx", and the hook that leads to its writer."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import DecodeError

import opcore
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._messages import messages
from opcore_onnx.reader._functions import with_functions_expanded
from opcore_onnx.reader._graphs import Converter
from opcore_onnx.reader._opsets import check_opsets
from opcore_onnx.reader._types import declared_type

# Both encodings start with the IR version. In binary, the tag of one of the next fields follows.
_MAGIC = rb"\x08[\x01-\x7f](?:[\x12\x1a\x22\x28\x32\x3a\x42]|\Z)|\s*ir_version:"
_MOST_BYTES = 1 << 31
_MOST_CHARACTERS = 300


def _read(source: Any, workspace: opcore.Workspace) -> opcore.ModelContents:
    path = source if isinstance(source, Path) else None
    try:
        return _contents(_parse(path) if path else source, path, workspace.registry)
    # protobuf raises a TypeError for a name that is not UTF-8.
    except (ValueError, TypeError) as error:
        shown = repr(str(path)) if path else "the ModelProto"
        cause, _, hint = str(error).partition("\n")
        message = f"{shown} is not a usable ONNX model: {cause[:_MOST_CHARACTERS]}"
        raise opcore.FileFormatError(message, hint=hint[:_MOST_CHARACTERS]) from None


def _parse(path: Path) -> messages.ModelProto:
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError("it is larger than 2 GiB, which is protobuf's limit")
    data = path.read_bytes()
    try:
        if data.startswith(b"\x08"):
            return messages.ModelProto.FromString(data)
        return text_format.Parse(data, messages.ModelProto())
    except (DecodeError, text_format.ParseError, RecursionError) as error:
        raise ValueError(f"it is cut short or damaged ({error})") from None


def _contents(
    model: messages.ModelProto, path: Path | None, registry: opcore.Registry
) -> opcore.ModelContents:
    if not model.graph.output:
        raise ValueError("it has no graph with outputs, so it may be cut short")
    check_opsets(model)
    model = with_functions_expanded(model, registry)
    converter = Converter(model, path)
    net = converter.main_net()
    if path:
        # Exporters give every graph the same name.
        net.name = os.fsencode(path.stem).decode(errors="replace")
    graph = model.graph
    inputs = {each.name: declared_type(each.type) for each in graph.input}
    outputs = {each.name: declared_type(each.type) for each in graph.output}
    return opcore.ModelContents(net, converter.weights, inputs, outputs)


@opcore.hookimpl
def opcore_model_formats() -> dict[str, opcore.ModelFormat]:
    return {"onnx": opcore.ModelFormat(_read, _MAGIC, classes=["onnx.ModelProto"])}


def _write(contents: opcore.ModelContents, samples: Sequence[Mapping[str, Any]]) -> bytes:
    opcore.import_whole("onnx")
    from opcore_onnx.writer._model import (
        write,
    )  # It imports all of `onnx`, which reading is spared.

    return write(contents, samples)


@opcore.hookimpl
def opcore_model_writers() -> dict[str, Callable[..., bytes]]:
    return {".onnx": _write}
