"""Finding a model's net and its weights in what the user names: files in any order, or a folder."""

import contextlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from opcore._errors import FileFormatError, NetError, OpcoreError
from opcore.models._inputs import needed_blobs, written_blobs
from opcore.proto import NetDef, read_net
from opcore.runtime._workspace import Workspace, definition_of
from opcore.storage._database import Database
from opcore.storage._minidb import is_minidb
from opcore.storage._predictors import is_predictor

# A path, a NetDef or a Net.
Source: TypeAlias = str | os.PathLike[str] | Any
Part: TypeAlias = NetDef | Database
# Content alone decides what a file is. The name only decides whose fault is worth reporting.
_MODEL_NAME = re.compile(r"init|predict|\.(pb|pbtxt|prototxt|model|mdl|c2|minidb|onnx)$", re.I)


class Parts(NamedTuple):
    # A database here is a predictor file.
    net: Part
    # A database here is a checkpoint.
    init: Part | None


def find_parts(net: Source, init: Source | None, workspace: Workspace) -> Parts:
    """Nothing is run."""
    if _is_folder(net):
        parts = _search(Path(net), workspace, wants_init=init is None)
    else:
        parts = Parts(_read(net, workspace), None)
    if init is None:
        return parts
    if _is_folder(init):
        found = _search(Path(init), workspace, wants_init=True)
        second = found.init or found.net
    else:
        second = _read(init, workspace)
    is_swapped = _supplies(parts.net, second) and not _supplies(second, parts.net)
    return Parts(second, parts.net) if is_swapped else Parts(parts.net, second)


def _is_folder(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def _read(source: Source, workspace: Workspace) -> Part:
    if not isinstance(source, str | os.PathLike):
        if isinstance(found := definition_of(source), NetDef):
            return found
        raise NetError(f"a net is a path, a Net or a NetDef, not {type(source).__name__}")
    if is_minidb(source):
        return Database(source, workspace=workspace)
    net = read_net(source)
    net.name = net.name or os.fsencode(Path(source).stem).decode(errors="replace")
    return net


def _supplies(weights: Part, net: Part) -> bool:
    """Whether `weights` needs no input itself, and makes something that `net` needs."""
    if isinstance(net, Database):
        return False
    if isinstance(weights, Database):
        return bool(needed_blobs(net))
    return not needed_blobs(weights) and not written_blobs(weights).isdisjoint(needed_blobs(net))


def _search(folder: Path, workspace: Workspace, wants_init: bool) -> Parts:
    try:
        files = sorted(each for each in folder.iterdir() if each.is_file() and each.name[0] != ".")
    except OSError as error:
        raise FileFormatError(f"cannot read {str(folder)!r}: {error.strerror}") from error
    found: dict[str, Part] = {}
    faults = []
    for file in files:
        try:
            part = _read(file, workspace)
        except FileFormatError as fault:
            faults += [fault] if _MODEL_NAME.search(file.name) else []
            continue
        # Published models often come both as binary and as text.
        known = [each.op for each in found.values() if isinstance(each, NetDef)]
        if isinstance(part, Database) or part.op not in known:
            found[file.name] = part
    nets = {name: p for name, p in found.items() if isinstance(p, NetDef) and needed_blobs(p)}
    # A training run leaves checkpoints and data sets beside its predictor file.
    candidates = nets or _predictors_among(found) or found
    net = _only(candidates, "net", folder)
    inits = {name: p for name, p in found.items() if net and wants_init and _supplies(p, net)}
    # A database beside an init net is more likely a data set than a checkpoint.
    init_nets = {name: part for name, part in inits.items() if isinstance(part, NetDef)}
    init = _only(init_nets or inits, "set of weights", folder)
    if faults and (net is None or (wants_init and init is None and isinstance(net, NetDef))):
        raise faults[0]
    return Parts(net or _folder_database(folder, files, workspace), init)


def _predictors_among(found: Mapping[str, Part]) -> dict[str, Part]:
    return {n: p for n, p in found.items() if isinstance(p, Database) and is_predictor(p)}


def _only(candidates: Mapping[str, Part], what: str, folder: Path) -> Part | None:
    if len(candidates) > 1:
        raise FileFormatError(
            f"{str(folder)!r} holds more than one {what}: {', '.join(map(repr, candidates))}",
            hint="Name the files that you mean.",
        )
    return next(iter(candidates.values()), None)


def _folder_database(folder: Path, files: list[Path], workspace: Workspace) -> Database:
    for name in workspace.registry.names("DB format") if files else ():
        with contextlib.suppress(OpcoreError):  # Its extra may not be installed.
            database = Database(folder, name, workspace)
            pattern = database.format.folder_files
            if pattern and all(re.fullmatch(pattern, file.name) for file in files):
                return database
    raise FileFormatError(f"the folder {str(folder)!r} holds no net and no predictor file")
