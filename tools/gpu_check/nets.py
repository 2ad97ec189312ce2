"""Small nets for the kernels that need more than tensors: files, worlds and other kernels."""

import contextlib
import socket
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

import opcore
import opcore_torch
from gpu_check.sweep import assert_same, run_operators
from opcore import storage
from opcore.proto.caffe2_pb2 import TensorProto, TensorProtos

Builder = Callable[[opcore.Net, str], object]


def _files(net: opcore.Net, device: str) -> None:
    file = {"db_type": "minidb", "absolute_path": 1}
    net.Save([net.Add(["x", "x"], "doubled")], [], db="saved", **file)
    net.Load([], "loaded", db="saved", source_blob_names=["doubled"], **file)
    net.AtomicIter([net.CreateMutex([], "mutex"), "step"], "step")
    net.Checkpoint(["step", "doubled"], [], db="step_%d", **file)
    net.Load([], "kept", db="step_1", source_blob_names=["doubled"], **file)
    example = TensorProtos(protos=[TensorProto(dims=[2], float_data=[1, 2])])
    storage.Database("examples.minidb").replace([(b"0", example.SerializeToString())])
    reader = net.CreateDB([], "reader", db="examples.minidb", db_type="minidb")
    net.TensorProtosDBInput(reader, "batch", batch_size=3)


def _images(net: opcore.Net, device: str) -> None:
    image = TensorProto(dims=[4, 4, 3], data_type=TensorProto.BYTE, byte_data=bytes(range(48)))
    example = TensorProtos(protos=[image, TensorProto(data_type=TensorProto.INT32, int32_data=[7])])
    storage.Database("images.minidb").replace([(b"0", example.SerializeToString())])
    reader = net.CreateDB([], "reader", db="images.minidb", db_type="minidb")
    net.ImageInput(reader, ["images", "labels"], batch_size=2, scale=4, crop=2, is_test=1)


def _copies(net: opcore.Net, device: str) -> None:
    down, up = ("CopyGPUToCPU", "CopyCPUToGPU") if device == "cuda" else ("Copy", "Copy")
    getattr(net, up)(getattr(net, down)(net.Add(["x", "x"], "doubled"), "down"), "up")


def _local_sum(net: opcore.Net, device: str) -> None:
    net.NCCLAllreduce(["x", net.Add(["x", "x"], "doubled")], ["x", "doubled"])


def _collectives(engine: str, net: opcore.Net, device: str) -> None:
    """A world of one rank, which is all that a single GPU can have."""
    net.TCPStoreHandlerCreate([], "server", is_server=1, port=_free_port())
    store = net.FileStoreHandlerCreate([], "store", path=".")
    first = net.CreateCommonWorld(store, "first", size=1, rank=0)
    world = net.CloneCommonWorld(first, "world")
    net.Allreduce([world, "x", net.Add(["x", "x"], "doubled")], ["x", "doubled"])
    net.Broadcast([world, "x", net.Negative("x", "negated")], ["x", "negated"])
    net.Allgather([world, "x"], "gathered")
    shares = net.GivenTensorIntFill([], "shares", shape=[1], values=[4])
    net.ReduceScatter([world, "doubled", shares], ["doubled", shares])
    net.Barrier(world, [])
    for each in world, first:
        net.DestroyCommonWorld(each, each)
    for definition in net.Proto().op[2:]:
        definition.engine = engine if device == "cuda" or engine == "GLOO" else ""


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@opcore.op("CheckedWave", arrays="torch", devices=("cpu", "cuda"), gradient=opcore_torch.autograd)
def _wave(x: torch.Tensor) -> Any:
    return x.sin() * x


def _autograd(net: opcore.Net, device: str) -> None:
    if "CheckedWave" not in opcore.default_registry().names():
        opcore.default_registry().add(_wave)
    net.AddGradientOperators([net.CheckedWave("x", "y")])


BUILDERS: dict[str, Builder] = {
    "files": _files,
    "copies": _copies,
    "a sum within a process": _local_sum,
    "autograd": _autograd,
    "collectives": partial(_collectives, ""),
    "collectives on Gloo": partial(_collectives, "GLOO"),
    "collectives on NCCL": partial(_collectives, "NCCL"),
}
# A machine with no network may lack Pillow.
if find_spec("PIL"):
    BUILDERS["images"] = _images


def check_net(build: Builder, dtype: str, device: str) -> None:
    def results(device: str) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            net = opcore.Net("check")
            build(net, device)
            return run_operators(net.Proto().op, inputs, device)

    inputs = {"x": np.linspace(-1, 2, 6, dtype=dtype), "step": np.zeros(1, np.int64)}
    assert_same(results(device), results("cpu"))
