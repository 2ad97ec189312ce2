"""`opcore.training.data_parallel`, on the current workspace."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from caffe2.python import memonger, workspace
from caffe2.python._import_c_extension import named as _named
from opcore.proto import DeviceOption
from opcore.training import ModelHelper, data_parallel
from opcore.training.data_parallel import AddBlobSync as AddBlobSync
from opcore.training.data_parallel import GetCheckpointParams as GetCheckpointParams
from opcore.training.data_parallel import GetLearningRateBlobNames as GetLearningRateBlobNames
from opcore.training.data_parallel import Parallelize as Parallelize

Parallelize_GPU = partial(Parallelize, cpu_device=False)
Parallelize_CPU = partial(Parallelize, cpu_device=True)


def CreateNet(model: ModelHelper, overwrite: bool = False) -> None:
    workspace.CreateNet(model.net, overwrite=overwrite)


def RunInitNet(model: ModelHelper) -> None:
    workspace.RunNetOnce(model.param_init_net)
    CreateNet(model)


def RunNet(model: ModelHelper, num_iterations: int) -> None:
    """First wait for the other shards, which may be busy for longer than a collective waits."""
    if timeout := data_parallel.barrier_timeout(model):
        Synchronize(model, timeout)
    workspace.RunNet(model.net, num_iterations)


def Synchronize(model: ModelHelper, timeout_sec: float = 300) -> None:
    data_parallel.Synchronize(_named.current, model, timeout_sec)


def FinalizeAfterCheckpoint(
    model: ModelHelper, blobs: Iterable[Any] | None = None, cpu_mode: bool = False
) -> None:
    data_parallel.FinalizeAfterCheckpoint(_named.current, model, blobs)


def OptimizeGradientMemory(
    model: ModelHelper,
    input_shapes: object,
    excluded_blobs: Iterable[Any],
    recycle_activations: bool,
) -> None:
    """`memonger.share_grad_blobs` on each device. Excluded blobs are named without its scope."""
    excluded, state = list(excluded_blobs), vars(model)
    for device in model.GetDevices():
        scope = f"{state['_device_prefix']}_{device}/"
        kept = [f"{scope}{blob}" for blob in excluded]
        losses, gradients = state["_losses_by_gpu"][device] or (), model.param_to_grad.values()
        model.Proto().CopyFrom(
            memonger.share_grad_blobs(
                model.net, losses, gradients, scope, kept, recycle_activations
            )
        )


def _RunComparison(model: ModelHelper, blob_name: Any, device: DeviceOption | None = None) -> bool:
    if others := data_parallel.differing_shards(_named.current, model, blob_name):
        shard = vars(model)["_rendezvous"]["shard_id"]
        raise AssertionError(f"blob {str(blob_name)!r} of shard {shard} differs in shards {others}")
    return True
