"""Choosing the format of one file or object from the manifests, and reading it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from opcore._errors import FileFormatError, InputError, NetError
from opcore._misuse import as_path
from opcore.models._contents import ModelContents
from opcore.models._foreign_arrays import as_blob_value
from opcore.proto import NetDef
from opcore.proto._foreign import HEAD_BYTES
from opcore.registry._format import class_names
from opcore.registry._manifest import Offer
from opcore.registry._registry import Registry
from opcore.runtime._workspace import Workspace, definition_of
from opcore.storage._database import Database

# A path, a NetDef, a Net, a mapping of weights, or an object that some format takes.
Source: TypeAlias = str | os.PathLike[str] | Any
Part: TypeAlias = NetDef | Database | ModelContents
OWN_FORMAT = "caffe2"


def read(source: Source, workspace: Workspace) -> Part:
    if isinstance(found := definition_of(source), NetDef):
        return found
    if isinstance(source, str | os.PathLike):
        source = Path(as_path(source))
        offer = format_of_file(source, workspace.registry)
    elif isinstance(source, Mapping):
        return ModelContents(weights={str(k): _weight(str(k), v) for k, v in source.items()})
    else:
        offer = _format_of_object(source, workspace.registry)
    try:
        part = workspace.registry.get("model format", offer.name).read(source, workspace)
    except NetError as error:
        error.where = error.where or _shown(source)
        raise
    except OSError as error:
        raise FileFormatError(f"cannot read {_shown(source)}: {error.strerror or error}") from error
    if not isinstance(part, NetDef | Database | ModelContents):
        given = type(part).__name__
        raise NetError(f"the model format {offer.name!r} gave a {given}, not a ModelContents")
    return part


def format_of_file(path: Path, registry: Registry) -> Offer:
    head = b""
    # A pipe could not be read a second time. The reader reports a file that cannot be opened.
    if os.path.isfile(path) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            head = file.read(HEAD_BYTES)

    def matched(offer: Offer) -> tuple[int, bool]:
        match = offer.magic and re.match(offer.magic.encode("latin-1"), head, re.DOTALL)
        return match.end() if match else -1, offer.name != OWN_FORMAT

    return max(_formats(registry), key=matched)


def _format_of_object(source: object, registry: Registry) -> Offer:
    offers = _formats(registry)
    for name in class_names(source):
        for offer in offers:
            if name in offer.classes.split():
                return offer
    if isinstance(source, bytes | bytearray | memoryview):
        raise NetError(
            "a net is a path or an object, not bytes",
            hint="Parse a file's bytes first: with opcore.proto.parse_message(NetDef, data) for a "
            "Caffe2 net, or with onnx.load_model_from_string(data) for an ONNX model.",
        )
    others = "".join(f", a {name}" for offer in offers for name in offer.classes.split())
    raise NetError(f"a net is a path{others}, a Net or a NetDef, not {type(source).__name__}")


def _formats(registry: Registry) -> list[Offer]:
    if not registry.providers("model format", OWN_FORMAT):
        # A registry that discovers nothing still reads opcore's own files.
        registry.register("opcore.models.caffe2_files")
        registry.complete_index()
    return [offer for _, offer in registry.known_providers("model format")]


def _weight(name: str, value: object) -> Any:
    try:
        return as_blob_value(value)
    except InputError as error:
        raise InputError(f"the weight {name!r} must be an array, {error}") from None


def _shown(source: Source) -> str:
    return repr(os.fspath(source)) if isinstance(source, Path) else f"the {type(source).__name__}"
