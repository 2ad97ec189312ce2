"""Finding a model's net and its weights in what the user names: files in any order, or a folder."""

import contextlib
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from opcore._errors import FileFormatError, NetError, OpcoreError
from opcore._misuse import as_path
from opcore.models._contents import ModelContents
from opcore.models._inputs import likely_inputs, needed_blobs, written_blobs
from opcore.models._reading import OWN_FORMAT, Part, Source, format_of_file, read
from opcore.proto import NetDef
from opcore.runtime._workspace import Workspace
from opcore.storage._database import Database
from opcore.storage._predictors import is_predictor

# Content alone decides what a file is. The name only decides whose fault is worth reporting.
_MODEL_NAME = re.compile(r"init|predict|^model\.|\.(pb|pbtxt|prototxt|model|mdl|c2|minidb)$", re.I)


class Parts(NamedTuple):
    # A database here is a predictor file.
    net: Part
    # A database here is a checkpoint.
    init: Part | None


def find_parts(net: Source, init: Source | None, workspace: Workspace) -> Parts:
    """Nothing is run."""
    if _is_folder(net):
        parts = _search(Path(as_path(net)), workspace, wants_init=init is None)
    else:
        parts = Parts(read(net, workspace), None)
    if init is None:
        return parts
    if _is_folder(init):
        found = _search(Path(as_path(init)), workspace, wants_init=True)
        second = found.init or found.net
    else:
        second = read(init, workspace)
    is_swapped = _supplies(parts.net, second) and not _supplies(second, parts.net)
    parts = Parts(second, parts.net) if is_swapped else Parts(parts.net, second)
    if isinstance(parts.init, ModelContents) and parts.init.net is not None:
        raise NetError("the weights are a whole model too", hint="Load one model at a time.")
    return parts


def _is_folder(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(as_path(source))


def _supplies(weights: Part, net: Part) -> bool:
    """Whether `weights` needs no input itself, and makes something that `net` needs."""
    if isinstance(weights, ModelContents):
        return weights.net is None
    needs = net.net if isinstance(net, ModelContents) else net
    if not isinstance(needs, NetDef):
        return False
    if isinstance(weights, Database):
        return bool(needed_blobs(needs))
    return not needed_blobs(weights) and not written_blobs(weights).isdisjoint(needed_blobs(needs))


def _search(folder: Path, workspace: Workspace, wants_init: bool) -> Parts:
    """opcore's own files come first. Those of other formats are read only if they are needed."""
    try:
        files = sorted(each for each in folder.iterdir() if each.is_file() and each.name[0] != ".")
    except OSError as error:
        raise FileFormatError(f"cannot read {str(folder)!r}: {error.strerror}") from error
    formats = {file: format_of_file(file, workspace.registry) for file in files}
    models = [f for f, of in formats.items() if of.name != OWN_FORMAT and not of.weights_only]
    weights = [file for file, offer in formats.items() if offer.weights_only]
    own = [f for f in files if formats[f].name == OWN_FORMAT or f.name.startswith("init_net")]
    found, faults = _read_own(own, workspace)
    nets = {name: p for name, p in found.items() if isinstance(p, NetDef) and needed_blobs(p)}
    # A training run leaves checkpoints and data sets beside its predictor file.
    nets_or_predictors = nets or _predictors_among(found)
    if not nets_or_predictors and (others := models or (not found and not faults and weights)):
        _require_one([file.name for file in others], "net" if models else "set of weights", folder)
        return Parts(read(others[0], workspace), None)
    net = _only(nets_or_predictors or found, "net", folder)
    inits = {name: p for name, p in found.items() if net and wants_init and _supplies(p, net)}
    # A database beside an init net is more likely a data set than a checkpoint.
    init_nets = {name: part for name, part in inits.items() if isinstance(part, NetDef)}
    if wants_init and not inits and isinstance(net, NetDef):
        inits = _weights_among(weights, net, workspace)
    init = _only(init_nets or inits, "set of weights", folder)
    if faults and (net is None or (wants_init and init is None and isinstance(net, NetDef))):
        raise faults[0]
    return Parts(net or _folder_database(folder, files, workspace), init)


def _read_own(files: list[Path], workspace: Workspace) -> tuple[dict[str, Part], list[Exception]]:
    found: dict[str, Part] = {}
    faults: list[Exception] = []
    for file in files:
        try:
            part = read(file, workspace)
        except FileFormatError as fault:
            faults += [fault] if _MODEL_NAME.search(file.name) else []
            continue
        # Published models often come both as binary and as text.
        known = [each.op for each in found.values() if isinstance(each, NetDef)]
        if not isinstance(part, NetDef) or part.op not in known:
            found[file.name] = part
    return found, faults


def _weights_among(files: list[Path], net: NetDef, workspace: Workspace) -> dict[str, Part]:
    """A file that holds an input, or nothing that the net reads, is a sample of data."""
    needed, inputs = set(needed_blobs(net)), set(likely_inputs(net))
    found: dict[str, Part] = {}
    for file in files if needed > inputs else ():
        with contextlib.suppress(OpcoreError):  # Its extra may not be installed.
            part = read(file, workspace)
            names = part.weights if isinstance(part, ModelContents) else ()
            if inputs.isdisjoint(names) and not needed.isdisjoint(names):
                found[file.name] = part
    return found


def _predictors_among(found: Mapping[str, Part]) -> dict[str, Part]:
    return {n: p for n, p in found.items() if isinstance(p, Database) and is_predictor(p)}


def _only(candidates: Mapping[str, Part], what: str, folder: Path) -> Part | None:
    _require_one(candidates, what, folder)
    return next(iter(candidates.values()), None)


def _require_one(names: Collection[str], what: str, folder: Path) -> None:
    if len(names) > 1:
        raise FileFormatError(
            f"{str(folder)!r} holds more than one {what}: {', '.join(map(repr, names))}",
            hint="Name the files that you mean.",
        )


def _folder_database(folder: Path, files: list[Path], workspace: Workspace) -> Database:
    for name in workspace.registry.names("DB format") if files else ():
        with contextlib.suppress(OpcoreError):  # Its extra may not be installed.
            database = Database(folder, name, workspace)
            pattern = database.format.folder_files
            if pattern and all(re.fullmatch(pattern, file.name) for file in files):
                return database
    raise FileFormatError(f"the folder {str(folder)!r} holds no net and no predictor file")
