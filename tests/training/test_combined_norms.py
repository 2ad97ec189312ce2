import numpy as np
import pytest

import opcore
from opcore.training import ModelHelper, brew, data_parallel, optimizer

IMAGES = np.random.default_rng(0).normal(size=(6, 2, 2, 2)).astype("float32")


def state_after_training(devices, order="NCHW", **options):
    def forward(model, scale):
        x = brew.spatial_bn(model, "data", "first", 2, is_test=False, order=order)
        bent = brew.tanh(model, x, "bent")
        y = brew.spatial_bn(model, bent, "second", 2, is_test=False, order=order)
        y = model.net.Sigmoid(model.net.Mul([y, x], "product"), "y")
        return [model.net.Scale(model.net.AveragedLoss(y, "mean"), "loss", scale=scale)]

    model, ws = ModelHelper("norms"), opcore.Workspace()
    data_parallel.Parallelize(
        model,
        id,
        forward,
        optimizer_builder_fun=lambda model: optimizer.build_sgd(model, 1.0),
        devices=range(devices),
        cpu_device=True,
        **options,
    )
    for device, rows in enumerate(np.split(IMAGES, devices)):
        ws.feed_blob(f"cpu_{device}/data", rows)
    ws.run(model.param_init_net)
    ws.create_net(model.net).run(3)
    return [ws.fetch_blob(name) for name in model.GetAllParams("cpu_0/")]


@pytest.mark.parametrize("order", ["NCHW", "NHWC"])
@pytest.mark.parametrize("other", ["", "shared_model", "optimize_gradient_memory"])
def test_combined_norms_train_as_one_device_with_the_whole_batch(order, other):
    options = {other: True} if other else {}
    whole = state_after_training(1, order)
    combined = state_after_training(3, order, combine_spatial_bn=True, **options)
    np.testing.assert_allclose(combined, whole, atol=1e-5)
    assert not np.allclose(state_after_training(3, order), whole, atol=1e-3)


def test_devices_with_different_norms_are_refused():
    names = iter(["one", "other"])

    def forward(model, scale):
        return [brew.spatial_bn(model, "data", next(names), 2, is_test=False)]

    with pytest.raises(opcore.NetError, match="the same SpatialBN layers"):
        data_parallel.Parallelize(
            ModelHelper(), id, forward, devices=[0, 1], cpu_device=True, combine_spatial_bn=True
        )
