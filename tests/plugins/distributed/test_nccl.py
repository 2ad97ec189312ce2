"""NCCL's calls on simulated GPUs, with Gloo to carry them."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import opcore
from fake_cuda import simulated_gpus, simulated_nccl
from harness import PATIENCE, net_of, operator
from ranks import in_all, in_threads, worlds

ERROR_HANDLING = "TORCH_NCCL_ASYNC_ERROR_HANDLING"


@pytest.fixture
def nccl():
    with simulated_gpus(2), simulated_nccl() as made:
        os.environ.pop("NCCL_SOCKET_IFNAME", None)
        yield made


def run_on_gpu(ws, rank, *texts, engine=""):
    operators = (operator(each, engine=engine) for each in texts)
    net = net_of(*operators, device_option=opcore.DeviceOption(1, rank), name=" ".join(texts))
    ws.run(net, type="async_scheduling", streams_per_device=2)


def pair_with_blobs(folder, **arguments):
    pair = worlds(folder, 2, **arguments)
    for rank, ws in enumerate(pair):
        ws.feed_blob("x", np.float32([rank + 1, -1]), opcore.DeviceOption(1, rank))
        ws.feed_blob("y", np.float32([0]), opcore.DeviceOption(1, rank))
    return pair


@pytest.mark.parametrize("engine", ["GLOO", "NCCL", ""])
def test_a_gpus_tensors_are_summed_and_stay_on_their_gpu(tmp_path, nccl, engine):
    texts = ["Relu x -> x", "Allreduce world x -> x", "Add x x -> x", "Broadcast world x -> x"]
    texts.append("Allgather world x -> all")
    pair = pair_with_blobs(tmp_path)
    in_all(lambda rank: run_on_gpu(pair[rank], rank, *texts, engine=engine), [0, 1])
    assert [str(ws.blobs["all"].value.device) for ws in pair] == ["cuda:0", "cuda:1"]
    assert [ws.fetch_blob("all").tolist() for ws in pair] == [[6, 0, 6, 0]] * 2
    assert len(nccl.groups) == (0 if engine == "GLOO" else 2)
    assert os.environ.get("NCCL_SOCKET_IFNAME") == (None if engine == "GLOO" else "=lo")


@pytest.mark.parametrize("nets", [1, 2])
def test_two_worlds_launch_in_one_order_on_all_ranks(tmp_path, nccl, nets):
    def allreduce(group, tensors):
        launched[group.rank()].append(len(tensors[0]))
        return group.allreduce(tensors)

    def work(job):
        rank, texts = job
        for _ in range(30):
            run_on_gpu(pair[rank], rank, *texts)

    launched, nccl.allreduce, pair = ([], []), allreduce, pair_with_blobs(tmp_path)
    in_all(lambda ws: ws.run(operator("CloneCommonWorld world -> other")), pair)
    sums = ["Allreduce world x -> x", "Allreduce other y -> y"]
    parts = [sums] if nets == 1 else [sums[:1], sums[1:]]
    in_all(work, [(rank, texts) for rank in (0, 1) for texts in parts])
    assert len(launched[0]) == 60
    assert launched[0] == launched[1]


def test_a_timeout_is_an_error_and_torchs_watchdog_is_off(tmp_path, nccl):
    os.environ[ERROR_HANDLING] = "1"  # As torchrun sets it.
    nccl.allreduce = lambda *_: SimpleNamespace(is_completed=lambda: False, wait=lambda: True)
    pair = pair_with_blobs(tmp_path, timeout=2)
    errors = in_threads(lambda rank: run_on_gpu(pair[rank], rank, "Allreduce world x -> x"), [0, 1])
    for error, group in zip(errors, nccl.groups, strict=True):
        assert isinstance(error, opcore.OperatorError)
        assert "got no answer from a peer within 2 s" in str(error)
        assert (group.error_handling, group.abort.call_count) == ("0", 1)
    assert os.environ[ERROR_HANDLING] == "1"
    assert pair[0].fetch_blob("x").tolist() == [1, -1]


def test_a_chain_runs_while_a_collective_holds_its_stream(tmp_path, nccl):
    def allreduce(group, tensors):
        # As NCCL's kernel does until the peers have sent their parts.
        torch.cuda.current_stream(group.rank()).queue(lambda: overlaps.append(ran.wait(PATIENCE)))
        launched.wait(PATIENCE)
        return group.allreduce(tensors)

    overlaps, ran, launched = [], threading.Event(), threading.Barrier(3)
    nccl.allreduce, pair = allreduce, pair_with_blobs(tmp_path)
    with ThreadPoolExecutor(2) as pool:
        sums = [pool.submit(run_on_gpu, pair[r], r, "Allreduce world x -> x") for r in (0, 1)]
        launched.wait(PATIENCE)
        run_on_gpu(pair[0], 0, "Relu y -> z")
        ran.set()
    assert [each.result() for each in sums] == [None] * 2
    assert overlaps == [True] * 2
