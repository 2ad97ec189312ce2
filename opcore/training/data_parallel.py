"""Training one model on several devices and in several processes, each with data of its own."""

from collections.abc import Iterable
from typing import Any

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference, full_name
from opcore.frontend._net import Net
from opcore.runtime._workspace import Workspace
from opcore.training import _shards
from opcore.training._model_helper import ModelHelper
from opcore.training._parallelize import Parallelize, written_by
from opcore.training._replicas import Replicas
from opcore.training._shards import Synchronize, differing_shards, launcher_rendezvous

__all__ = [
    "AddBlobSync",
    "FinalizeAfterCheckpoint",
    "GetCheckpointParams",
    "GetLearningRateBlobNames",
    "Parallelize",
    "Synchronize",
    "barrier_timeout",
    "differing_shards",
    "launcher_rendezvous",
]


def _replicas_of(model: ModelHelper) -> Replicas:
    if model.device_replicas is None:
        raise NetError(f"model {model.name!r} was not built by Parallelize")
    return model.device_replicas


def barrier_timeout(model: ModelHelper) -> float | None:
    """The `barrier_net_timeout_sec` that `Parallelize` was given, to pass to `Synchronize`."""
    return model.device_replicas.barrier_timeout if model.device_replicas else None


def GetCheckpointParams(model: ModelHelper) -> set[BlobReference]:
    """What a checkpoint needs: the first device's parameters, and the optimizer's state."""
    return {BlobReference(copies[0]) for copies in _replicas_of(model).state.values()}


def FinalizeAfterCheckpoint(
    workspace: Workspace, model: ModelHelper, blobs: Iterable[Any] | None = None
) -> None:
    """Spread what shard 0 has loaded to every device of every shard. Each shard calls this."""
    replicas = _replicas_of(model)
    groups = dict(replicas.state)
    if blobs is not None:
        groups = {
            name: groups.get(name) or _copies(replicas, name)
            for name in sorted(replicas.groups(map(full_name, blobs)))
        }

    def spread(net: Net, world: BlobReference | None) -> Net:
        for copies in groups.values():
            replicas.broadcast(net, copies, world)
        return net

    if _shards.rendezvous_of(model):
        _shards.run_together(workspace, model, _shards.BARRIER_TIMEOUT_SECONDS, spread)
    else:
        workspace.run(spread(Net("checkpoint_sync"), None))


def AddBlobSync(model: ModelHelper, blobs: Iterable[Any], net: Net | None = None) -> None:
    """Copy blobs, named without a device's scope, from the first device to the others."""
    replicas = _replicas_of(model)
    for blob in blobs:
        replicas.broadcast(net or model.net, _copies(replicas, full_name(blob)), None)


def GetLearningRateBlobNames(model: ModelHelper) -> list[str]:
    return written_by(model.net.definition.op, lambda kind: kind == "LearningRate")


def _copies(replicas: Replicas, name: str) -> list[str]:
    if name.startswith("/"):
        return [name[1:]]
    return [replicas.prefix(device) + name for device in replicas.devices]
