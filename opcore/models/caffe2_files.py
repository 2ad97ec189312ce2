"""The library of Caffe2's model formats: nets in binary or text, checkpoints and predictors."""

import os
from pathlib import Path

from opcore.proto import NetDef, read_net
from opcore.registry._format import ModelFormat
from opcore.registry._hooks import hookimpl
from opcore.runtime._workspace import Workspace
from opcore.storage._database import Database
from opcore.storage._minidb import is_minidb


def _read(path: Path, workspace: Workspace) -> NetDef | Database:
    if is_minidb(path):
        return Database(path, workspace=workspace)
    net = read_net(path)
    net.name = net.name or os.fsencode(path.stem).decode(errors="replace")
    return net


@hookimpl
def opcore_model_formats() -> dict[str, ModelFormat]:
    # These files have no magic number, so the format gets whatever no other claims.
    return {"caffe2": ModelFormat(_read, magic=b".?")}
