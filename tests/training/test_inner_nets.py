"""Data parallelism over models whose inner nets use blobs that their operators do not list."""

import numpy as np
import pytest

import opcore
from opcore.training import Initializer, ModelHelper, blob_devices, brew, data_parallel


def parallel(forward, update=None, **options):
    model = ModelHelper("m")

    def feed(model):
        model.param_init_net.Const([True], "c")
        model.param_init_net.Const([2.0], "x")

    def with_weight(model, scale):
        weight = model.create_param("w", [1], Initializer("ConstantFill", value=3.0))
        return [forward(model, weight)]

    data_parallel.Parallelize(
        model, feed, with_weight, update, devices=[0, 1], cpu_device=True, **options
    )
    return model


def after_one_step(model):
    workspace = opcore.Workspace()
    workspace.run(model.param_init_net)
    workspace.run(model.net)
    return workspace.fetch_blob


def test_a_shared_weight_reaches_a_body_that_has_names_of_its_own():
    def forward(model, weight):
        body = ModelHelper("body")
        body.net.Mul(["x", weight], "y")
        brew.cond(model, "c", ["x", weight, "y"], body)

    assert after_one_step(parallel(forward, shared_model=True))("cpu_1/y") == 6


def test_state_that_an_inner_net_updates_goes_into_checkpoints():
    def update(model):
        total = model.param_init_net.Const([0.0], "total")
        steps = model.param_init_net.Const([0], "steps", np.int64)
        inner = opcore.Net("inner")
        inner.Add([total, "x"], total)
        inner.LearningRate(inner.Iter(steps, steps), "lr", base_lr=1.0, policy="fixed")
        model.net.If("c", [], then_net=inner.Proto())

    model = parallel(lambda model, weight: model.net.Mul(["x", weight], "loss"), update)
    assert data_parallel.GetCheckpointParams(model) == {"cpu_0/w", "cpu_0/total", "cpu_0/steps"}
    assert data_parallel.GetLearningRateBlobNames(model) == ["cpu_0/lr", "cpu_1/lr"]
    assert blob_devices(model)["cpu_1/lr"].device_id == 1


@pytest.mark.parametrize("option", ["optimize_gradient_memory", "dynamic_memory_management"])
def test_a_blob_that_an_inner_net_reads_late_is_neither_shared_nor_freed(option):
    def forward(model, weight):
        blob = weight
        for name in "abde":
            blob = model.net.Mul([blob, "x"], name)
        return blob

    def update(model):
        inner = opcore.Net("inner")
        inner.Add(["d_grad", "a"], "seen")
        model.net.If("c", [], then_net=inner.Proto())

    assert after_one_step(parallel(forward, update, **{option: True}))("cpu_1/seen") == 2 + 6
