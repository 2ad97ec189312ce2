"""The processes of one job, as a rendezvous describes them."""

import hashlib
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference, full_name
from opcore.frontend._net import Net
from opcore.frontend._scopes import DeviceScope, NameScope
from opcore.runtime._workspace import Workspace
from opcore.training._model_helper import ModelHelper

Rendezvous = Mapping[str, Any]
TIMEOUT_SECONDS = 30
BARRIER_TIMEOUT_SECONDS = 300


def launcher_rendezvous() -> dict[str, Any] | None:
    """The rendezvous of a job that torchrun has started, or None outside one."""
    if not {"RANK", "WORLD_SIZE", "MASTER_PORT"} <= os.environ.keys():
        return None
    return {"shard_id": int(os.environ["RANK"]), "num_shards": int(os.environ["WORLD_SIZE"])}


def rendezvous_of(model: ModelHelper) -> Rendezvous | None:
    """None if the model has just one shard."""
    rendezvous: Rendezvous | None = getattr(model, "_rendezvous", None)
    if rendezvous and (missing := {"shard_id", "num_shards"} - rendezvous.keys()):
        raise NetError(f"the rendezvous lacks {' and '.join(sorted(missing))}")
    return rendezvous if rendezvous and rendezvous["num_shards"] != 1 else None


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1000))


def add_world(
    net: Net, rendezvous: Rendezvous, world: BlobReference, name: str, timeout: float
) -> None:
    store = rendezvous.get("kv_handler")
    net.CreateCommonWorld(
        [] if store is None else [BlobReference(store)],
        world,
        name=name,
        size=rendezvous["num_shards"],
        rank=rendezvous["shard_id"],
        timeout_ms=_milliseconds(timeout),
        **{key: rendezvous[key] for key in ("interface", "transport") if rendezvous.get(key)},
    )


def run_together(
    workspace: Workspace,
    model: ModelHelper,
    timeout: float,
    add_operators: Callable[[Net, BlobReference], object] | None = None,
) -> None:
    """Wait for all shards and then run some operators, on one world that all such calls share."""
    rendezvous = rendezvous_of(model)
    assert rendezvous is not None
    world = BlobReference(f"{model.net.Name()}_sync_world")
    net = Net("sync")
    with NameScope("", reset=True), DeviceScope(None, reset=True):
        if not workspace.has_blob(world):
            add_world(net, rendezvous, world, f"{model.name}_sync", timeout)
        net.Barrier(world, [], timeout_ms=_milliseconds(timeout))
        if add_operators:
            add_operators(net, world)
    try:
        workspace.run(net)
    except BaseException:
        # It is broken, or was never made. The next call starts afresh.
        workspace.remove_blob(world)
        raise


def Synchronize(
    workspace: Workspace, model: ModelHelper, timeout_sec: float = BARRIER_TIMEOUT_SECONDS
) -> None:
    """Wait until every shard has called this."""
    if rendezvous_of(model):
        run_together(workspace, model, timeout_sec)


def differing_shards(workspace: Workspace, model: ModelHelper, blob: object) -> list[int]:
    """The shards whose blob is not this shard's, bit for bit. Every shard must call this."""
    rendezvous = rendezvous_of(model)
    if rendezvous is None:
        return []
    value = np.asarray(workspace.fetch_blob(full_name(blob)))
    content = repr(value.tolist()).encode() if value.dtype.hasobject else value.tobytes()
    digest = hashlib.sha256(f"{value.dtype}{value.shape}".encode() + content).digest()
    own, everyones = f"{model.net.Name()}_checksum", f"{model.net.Name()}_checksums"
    workspace.feed_blob(own, np.frombuffer(digest, np.uint8))
    run_together(
        workspace,
        model,
        rendezvous.get("timeout_sec", TIMEOUT_SECONDS),
        lambda net, world: net.Allgather([world, own], everyones),
    )
    digests = workspace.fetch_blob(everyones).reshape(-1, len(digest))
    return [shard for shard, each in enumerate(digests) if each.tobytes() != digest]
