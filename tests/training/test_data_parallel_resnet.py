"""ResNet-50 with all its layers, but a sixteenth of its channels, on two devices."""

import contextlib

import numpy as np
import pytest

import opcore
from fake_cuda import simulated_gpus
from opcore.training import ModelHelper, brew, data_parallel, optimizer

WIDTH, CLASSES, BATCH, SIDE = 4, 10, 4, 32
# The CPU's schedule changes once its chains have been timed. A GPU's does not, and is slow here.
STEPS = {"cpu": 2, "gpu": 1}


def add_resnet50(model, scale):
    def layer(x, name, channels_in, channels_out, kernel, stride=1):
        geometry = {"kernel": kernel, "stride": stride, "pad": kernel // 2}
        x = brew.conv(model, x, name, channels_in, channels_out, no_bias=True, **geometry)
        return brew.spatial_bn(model, x, f"{name}_bn", channels_out, is_test=False)

    def relu(x):
        return brew.relu(model, x, x)

    x, channels = relu(layer("image", "stem", 3, WIDTH, 7, 2)), WIDTH
    x = brew.max_pool(model, x, "stem_pool", kernel=3, stride=2, pad=1)
    for stage, blocks in enumerate([3, 4, 6, 3]):
        for block in range(blocks):
            name, inner, stride = f"s{stage}b{block}", WIDTH << stage, 1 + (stage and not block)
            y = relu(layer(x, f"{name}_in", channels, inner, 1))
            y = relu(layer(y, f"{name}_middle", inner, inner, 3, stride))
            y = layer(y, f"{name}_out", inner, 4 * inner, 1)
            if not block:
                x = layer(x, f"{name}_shortcut", channels, 4 * inner, 1, stride)
            x, channels = relu(model.net.Sum([x, y], name)), 4 * inner
    x = brew.average_pool(model, x, "pool", global_pooling=True)
    scores = brew.fc(model, x, "scores", channels, CLASSES)
    return [model.net.SoftmaxWithLoss([scores, "label"], ["softmax", "loss"], scale=scale)[1]]


def add_updates(model):
    optimizer.add_weight_decay(model, 1e-4)
    return optimizer.build_sgd(model, 0.01, momentum=0.9)


def train(model, net_type):
    """The bytes of each parameter at the start, and of those and the losses at the end."""
    ws, rng, kind = opcore.Workspace(), np.random.default_rng(0), model._device_prefix
    ws.run(model.param_init_net)
    names = [str(param) for param in model.GetAllParams()]
    start = {name: ws.fetch_blob(name).tobytes() for name in names}
    for device in model.GetDevices():
        images = rng.normal(size=(BATCH, 3, SIDE, SIDE)).astype("float32")
        for name, value in ("image", images), ("label", rng.integers(CLASSES, size=BATCH)):
            where = opcore.DeviceOption(model._device_type, device)
            ws.feed_blob(f"{kind}_{device}/{name}", value, where)
        names.append(f"{kind}_{device}/loss")
    ws.create_net(model.net, type=net_type, streams_per_device=2).run(STEPS[kind])
    end = {name: ws.fetch_blob(name) for name in names}
    assert all(np.isfinite(value).all() for value in end.values())
    return start, {name: value.tobytes() for name, value in end.items()}


@pytest.mark.timeout(300)
@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_training_gives_the_same_bits_under_every_net_type(kind):
    with simulated_gpus(2) if kind == "gpu" else contextlib.nullcontext():
        model = ModelHelper("resnet50")
        data_parallel.Parallelize(
            model,
            lambda model: None,
            add_resnet50,
            optimizer_builder_fun=add_updates,
            devices=[0, 1],
            cpu_device=kind == "cpu",
            optimize_gradient_memory=True,
        )
        model.param_init_net.set_rand_seed(0)
        assert sum(op.type == "Conv" for op in model.Proto().op) == 2 * 53

        start, expected = train(model, "simple")
        assert expected[f"{kind}_0/loss"] != expected[f"{kind}_1/loss"]
        for name, first in start.items():
            assert first != expected[name] == expected[name.replace("_1/", "_0/")], name
        for net_type in "dag", "async_dag", "async_polling", "async_scheduling":
            _, got = train(model, net_type)
            assert [name for name in got if got[name] != expected[name]] == [], net_type
