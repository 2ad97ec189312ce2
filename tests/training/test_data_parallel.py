"""Shards are threads here, each with a workspace. Expected values come from plain NumPy."""

import contextlib

import numpy as np
import pytest

import opcore
from caffe2.python import data_parallel_model, workspace
from fake_cuda import simulated_gpus
from opcore.training import ModelHelper, PseudoFP16Initializer, brew, data_parallel, optimizer
from ranks import in_all, in_threads, with_store

pytestmark = pytest.mark.filterwarnings("ignore:Gather has no kernel for cuda")
RATE, MOMENTUM, STEPS, BATCH = 0.1, 0.5, 3, 12
_rng = np.random.default_rng(0)
DATA = {
    "x": _rng.normal(size=(STEPS, BATCH, 4)).astype("float32"),
    "ids": _rng.integers(5, size=(STEPS, BATCH)),
    "target": _rng.normal(size=(STEPS, BATCH, 2)).astype("float32"),
}


def no_input(model):
    pass


def add_loss(model, y, scale):
    distances = model.net.SquaredL2Distance([y, model.net.StopGradient("target", "goal")], "d")
    return [model.net.Scale(model.net.AveragedLoss(distances, "mean"), "loss", scale=scale)]


def add_layers(model, scale):
    """tanh(x w' + b) + table[ids], so there are dense gradients and a sparse one."""
    table = model.param_init_net.GaussianFill([], "table", shape=[5, 2])
    model.AddParameter(table)
    dense = model.net.Tanh(brew.fc(model, "x", "fc", 4, 2), "dense")
    y = model.net.Add([dense, model.net.Gather([table, "ids"], "rows")], "y")
    return add_loss(model, y, scale)


def descend(start):
    """The parameters after plain SGD on whole batches."""
    w, b, table = (start[name].astype("float64") for name in ("fc_w", "fc_b", "table"))
    for x, ids, target in zip(*DATA.values(), strict=True):
        dense = np.tanh(x @ w.T + b)
        dy = (dense + table[ids] - target) / BATCH
        dz = dy * (1 - dense**2)
        w, b = w - RATE * dz.T @ x, b - RATE * dz.sum(axis=0)
        np.subtract.at(table, ids, RATE * dy)
    return {"fc_w": w, "fc_b": b, "table": table}


def sgd(model):
    return optimizer.build_sgd(model, RATE)


def with_momentum(model):
    return optimizer.build_sgd(model, RATE, momentum=MOMENTUM)


def update_by_hand(model):
    one = model.param_init_net.ConstantFill([], "one", shape=[1], value=1.0)
    rate = model.net.LearningRate(brew.iter(model, "step"), "rate", base_lr=-RATE, policy="fixed")
    for param in model.GetParams():
        grad = model.param_to_grad[param]
        if isinstance(grad, opcore.GradientSlice):
            model.net.ScatterWeightedSum([param, one, grad.indices, grad.values, rate], param)
        else:
            model.net.WeightedSum([param, one, grad, rate], param)


def build(layers=add_layers, **options):
    defaults = {"devices": [0, 1], "cpu_device": True}
    if "param_update_builder_fun" not in options:
        defaults["optimizer_builder_fun"] = sgd
    data_parallel.Parallelize(model := ModelHelper("m"), no_input, layers, **defaults | options)
    return model


def scopes(model):
    return [f"{model._device_prefix}_{device}/" for device in model.GetDevices()]


def feed(ws, model, step, rows=slice(None)):
    for name, values in DATA.items():
        parts = np.split(values[step, rows], len(scopes(model)))
        for scope, device, part in zip(scopes(model), model.GetDevices(), parts, strict=True):
            ws.feed_blob(scope + name, part, opcore.DeviceOption(model._device_type, device))


def parameters(ws, scope):
    return {name: ws.fetch_blob(scope + name) for name in ("fc_w", "fc_b", "table")}


def train(model, ws=None, rows=slice(None)):
    """The workspace, and the first device's parameters before the first step."""
    ws = ws or opcore.Workspace()
    ws.run(model.param_init_net)
    start = parameters(ws, scopes(model)[0])
    feed(ws, model, 0, rows)
    net = ws.create_net(model.net)
    for step in range(STEPS):
        feed(ws, model, step, rows)
        net.run()
    return ws, start


def assert_descended(ws, start, scopes):
    for name, expected in descend(start).items():
        np.testing.assert_allclose(ws.fetch_blob(scopes[0] + name), expected, atol=1e-5)
    for scope in scopes[1:]:
        np.testing.assert_equal(parameters(ws, scope), parameters(ws, scopes[0]))


@pytest.fixture(params=["cpu", "gpu"])
def place(request):
    with simulated_gpus(2) if request.param == "gpu" else contextlib.nullcontext():
        yield {"cpu_device": request.param == "cpu"}


OPTIONS = [
    {},
    {"param_update_builder_fun": update_by_hand},
    {"devices": [1, 0], "net_type": "async_scheduling"},
    {"devices": [1], "net_type": "simple"},
    {"optimize_gradient_memory": True},
    {"dynamic_memory_management": True},
]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: ",".join(options))
def test_devices_train_as_one_does_on_the_whole_batch(place, options):
    model = build(**place, **options)
    assert model.Proto().type == options.get("net_type", "dag")
    assert_descended(*train(model), scopes(model))


def test_each_builder_runs_in_the_scopes_of_its_device():
    seen = []

    def note(stage):
        device = opcore.CurrentDeviceScope()
        seen.append((stage, opcore.CurrentNameScope(), device and device.device_id))

    data_parallel.Parallelize(
        ModelHelper(),
        lambda model: note("input"),
        lambda model, scale: note(scale) or add_layers(model, scale),
        param_update_builder_fun=lambda model: note("update"),
        post_sync_builder_fun=lambda model: note("synced"),
        devices=[3, 5],
        cpu_device=True,
    )
    stages = ["input", 0.5, "update", "synced"]
    assert sorted(seen, key=lambda each: each[2]) == [
        (stage, f"cpu_{device}/", device) for device in (3, 5) for stage in stages
    ]


def test_post_sync_operators_see_the_broadcast_parameters():
    model = build(post_sync_builder_fun=lambda model: model.param_init_net.Copy("fc_w", "first_w"))
    ws, start = train(model)
    np.testing.assert_array_equal(ws.fetch_blob("cpu_1/first_w"), start["fc_w"])


def test_a_shared_model_has_one_copy_of_its_parameters():
    ws, start = train(model := build(shared_model=True, devices=[0, 1, 2]))
    assert_descended(ws, start, ["cpu_0/"])
    assert not ws.has_blob("cpu_1/fc_w")
    assert set(model.GetParams()) == {"cpu_0/fc_w", "cpu_0/fc_b", "cpu_0/table"}


def deep(model, scale):
    y = "x"
    for depth in range(6):
        y = model.net.Tanh(brew.fc(model, y, f"fc{depth}", 4, 4), f"tanh{depth}")
    return add_loss(model, brew.fc(model, y, "y", 4, 2), scale)


def test_gradient_memory_is_shared_within_a_device_and_changes_no_bit():
    def outcome(**options):
        model, ws = build(deep, **options), opcore.Workspace()
        model.param_init_net.set_rand_seed(1)
        ws.run(model.param_init_net)
        feed(ws, model, 0)
        ws.create_net(model.net).run(2)
        return ws, [ws.fetch_blob(param) for param in model.GetParams()]

    plain, expected = outcome()
    lean, got = outcome(optimize_gradient_memory=True, blobs_to_keep=["cpu_1/fc2_grad"])
    np.testing.assert_equal(got, expected)
    np.testing.assert_equal(lean.fetch_blob("cpu_1/fc2_grad"), plain.fetch_blob("cpu_1/fc2_grad"))
    assert len(lean.blobs) <= len(plain.blobs) - 2 * 8


def test_dynamic_memory_management_frees_all_but_the_losses_and_what_is_kept():
    ws, _ = train(build(dynamic_memory_management=True, blobs_to_keep=["cpu_1/y"]))
    assert ws.fetch_blob("cpu_1/y").shape == (BATCH // 2, 2)
    assert ws.fetch_blob("cpu_0/loss") > 0
    assert ws.blobs["cpu_0/y"].is_empty or not ws.fetch_blob("cpu_0/y").size


def test_transformers_change_the_net_before_and_after_its_gradients_are_added():
    calls = []

    def transform(model, *facts):
        kinds = {op.type for op in model.Proto().op}
        calls.append((facts, "FCGradient" in kinds, "WeightedSum" in kinds))
        for op in model.Proto().op:
            if op.type == "FCGradient":
                model.net.Scale(op.output[0], op.output[0], scale=0.0)

    ws, start = train(build(pre_grad_net_transformer_fun=transform, net_transformer_fun=transform))
    assert calls == [((), False, False), ((2, "cpu", 0), True, False)]
    np.testing.assert_array_equal(ws.fetch_blob("cpu_1/fc_w"), start["fc_w"])
    assert ws.fetch_blob("cpu_1/fc_b").any()


def test_a_model_without_updates_only_runs_forward():
    ws, start = train(build(optimizer_builder_fun=None))
    np.testing.assert_equal(parameters(ws, "cpu_0/"), start)
    assert ws.fetch_blob("cpu_1/loss") > 0
    assert not ws.has_blob("cpu_0/fc_w_grad")


def normalised(model, scale):
    image = model.net.ExpandDims(brew.fc(model, "x", "fc", 4, 2), "image", dims=[2, 3])
    y = model.net.Flatten(brew.spatial_bn(model, image, "bn", 2, is_test=False), "y")
    return add_loss(model, y, scale)


@pytest.mark.parametrize("is_broadcast", [True, False])
def test_computed_parameters_follow_the_first_device_if_asked(is_broadcast):
    model, ws = build(normalised, broadcast_computed_params=is_broadcast), opcore.Workspace()
    ws.run(model.param_init_net)
    feed(ws, model, 0)
    ws.run(model.net)
    first, second = (ws.fetch_blob(f"{scope}bn_rm") for scope in scopes(model))
    assert first.any()
    assert np.array_equal(first, second) == is_broadcast


def test_a_checkpoint_holds_the_first_devices_state_and_no_constant():
    model = build(normalised, optimizer_builder_fun=with_momentum, devices=[2, 1])
    trained = ["fc_w", "fc_b", "bn_s", "bn_b"]
    names = [*trained, *(f"{name}_momentum" for name in trained), "bn_rm", "bn_riv"]
    expected = {"optimizer_iteration", *(f"cpu_2/{name}" for name in names)}
    assert data_parallel.GetCheckpointParams(model) == expected


def test_the_float32_copies_of_float16_parameters_are_broadcast_and_checkpointed():
    def half(model, scale):
        kinds = dict.fromkeys(["WeightInitializer", "BiasInitializer"], PseudoFP16Initializer)
        y = brew.fc(model, model.net.FloatToHalf("x", "half"), "fc", 4, 2, **kinds)
        return add_loss(model, model.net.HalfToFloat(y, "y"), scale)

    model = build(half, optimizer_builder_fun=lambda m: optimizer.build_multi_precision_sgd(m, 0.1))
    (ws := opcore.Workspace()).run(model.param_init_net)
    np.testing.assert_equal(ws.fetch_blob("cpu_1/fc_w_fp32"), ws.fetch_blob("cpu_0/fc_w_fp32"))
    assert "cpu_0/fc_w_fp32" in data_parallel.GetCheckpointParams(model)


def test_a_blob_is_synchronised_on_request(place):
    data_parallel.AddBlobSync(model := build(**place), ["y"], net := opcore.Net())
    ws, _ = train(model)
    first, second = (scope + "y" for scope in scopes(model))
    expected = ws.fetch_blob(first)
    assert not np.array_equal(ws.fetch_blob(second), expected)
    ws.run(net)
    np.testing.assert_array_equal(ws.fetch_blob(second), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"devices": []}, "one or more devices"),
        ({"devices": [0, 0]}, "each given once"),
        ({"param_update_builder_fun": sgd, "optimizer_builder_fun": sgd}, "not both"),
        ({"shared_model": True, "cpu_device": False}, "shared_model needs cpu_device"),
        ({"ideep": True}, "not supported"),
        ({"rendezvous": {"shard_id": 0}}, "lacks num_shards"),
        ({"layers": lambda model, scale: None}, "must return a list of losses"),
    ],
)
def test_what_cannot_be_built_is_refused(options, message):
    with pytest.raises(opcore.NetError, match=message):
        build(**options)


def shards(folder, count=2, timeout=20, **options):
    """A workspace and a model for each."""
    meeting = {"kv_handler": "store", "num_shards": count, "engine": "GLOO", "timeout_sec": timeout}
    return [
        (with_store(folder), build(rendezvous=meeting | {"shard_id": shard}, **options))
        for shard in range(count)
    ]


def train_shards(job):
    rows = np.split(np.arange(BATCH), len(job))
    return in_all(lambda i: train(job[i][1], job[i][0], rows[i]), range(len(job)))


def assert_shards_descended(job, owners):
    trained = train_shards(job)
    for ws, _ in trained:
        assert_descended(ws, trained[0][1], owners)
        np.testing.assert_equal(parameters(ws, owners[0]), parameters(job[0][0], owners[0]))


@pytest.mark.parametrize("options", OPTIONS[::2], ids=lambda options: ",".join(options))
def test_shards_train_as_one_device_does_on_the_whole_batch(tmp_path, place, options):
    job = shards(tmp_path, **place, **options)
    assert_shards_descended(job, scopes(job[0][1]))


@pytest.mark.parametrize(
    ("net_type", "count"), [("simple", 7), ("dag", 1), ("async_scheduling", 1)]
)
def test_how_many_layers_are_differentiated_before_the_first_sum_starts(tmp_path, net_type, count):
    class Log(opcore.Observer):
        def run_started(self, net_name):
            runs.append([])

        def operator_started(self, info):
            runs[-1].append(info.definition.type)

    job = shards(tmp_path, layers=deep, devices=[0], net_type=net_type, num_threads_per_device=1)
    in_all(lambda shard: shard[0].run(shard[1].param_init_net), job)
    for ws, model in job:
        feed(ws, model, 0)
    nets, runs = [ws.create_net(model.net) for ws, model in job], []
    nets[0].add_observer(Log())
    in_all(lambda net: net.run(8), nets)
    # The scheduler goes by timings, so a busy machine may put off a sum in some of the runs.
    assert min(run[: run.index("Allreduce")].count("FCGradient") for run in runs) == count


def test_three_shards_train_a_shared_model(tmp_path):
    assert_shards_descended(shards(tmp_path, 3, shared_model=True), ["cpu_0/"])


@pytest.mark.parametrize("count", [1, 2])
def test_training_goes_on_from_a_checkpoint_that_one_device_has_loaded(tmp_path, place, count):
    def adam(model):
        return optimizer.build_adam(model, RATE)

    def step(job):
        for ws, model in job:
            feed(ws, model, 0)
        in_all(lambda shard: shard[0].run(shard[1].net), job)
        return [parameters(ws, scope) for ws, model in job for scope in scopes(model)]

    first, second = (shards(tmp_path, count, optimizer_builder_fun=adam, **place) for _ in "12")
    train_shards(first)
    in_all(lambda shard: shard[0].run(shard[1].param_init_net), second)
    ws, model = second[0]
    for name in data_parallel.GetCheckpointParams(model):
        ws.feed_blob(name, first[0][0].fetch_blob(name))
    in_all(lambda shard: data_parallel.FinalizeAfterCheckpoint(*shard), second)
    np.testing.assert_equal(step(second), step(first))


def test_only_the_listed_blobs_are_spread_after_a_checkpoint():
    ws, _ = train(model := build())
    for name in "cpu_0/fc_b", "cpu_0/fc_w":
        ws.feed_blob(name, np.zeros_like(ws.fetch_blob(name)))
    data_parallel.FinalizeAfterCheckpoint(ws, model, ["cpu_0/fc_b"])
    assert not ws.fetch_blob("cpu_1/fc_b").any()
    assert ws.fetch_blob("cpu_1/fc_w").any()


def test_synchronize_reuses_one_world_whatever_the_timeout(tmp_path):
    job, seen = shards(tmp_path), []
    for timeout in 20, 21, 20:
        in_all(lambda shard, timeout=timeout: data_parallel.Synchronize(*shard, timeout), job)
        seen += [blob.value for name, blob in job[0][0].blobs.items() if "world" in name]
    assert seen == [seen[0]] * 3


def test_shards_with_no_losses_can_still_meet(tmp_path):
    job = shards(tmp_path, layers=lambda model, scale: [], optimizer_builder_fun=no_input)
    in_all(lambda shard: shard[0].run(shard[1].param_init_net), job)
    assert in_threads(lambda shard: data_parallel.Synchronize(*shard), job) == [None, None]


def test_synchronize_times_out_without_a_peer_and_can_be_tried_again(tmp_path):
    job = shards(tmp_path)
    with pytest.raises(opcore.OperatorError, match=r"rank 1 of 2 did not join within 0\.05 s"):
        data_parallel.Synchronize(*job[0], 0.05)
    assert in_threads(lambda shard: data_parallel.Synchronize(*shard), job) == [None, None]
    with pytest.raises(opcore.OperatorError, match=r"no answer from a peer within 0\.05 s"):
        data_parallel.Synchronize(*job[0], 0.05)


def test_each_shard_learns_which_others_differ(tmp_path):
    job = shards(tmp_path, 3)
    for (ws, _), value in zip(job, [[1, 2], [-2, 1], [1, 2]], strict=True):
        ws.feed_blob("v", np.float32(value))
    found = in_all(lambda shard: data_parallel.differing_shards(*shard, "v"), job)
    assert found == [[1], [0, 2], [1]]


def test_caffe2s_names_train_in_the_current_workspace(place):
    kind = "CPU" if place["cpu_device"] else "GPU"
    parallelize = getattr(data_parallel_model, f"Parallelize_{kind}")
    devices = [0, 1] if kind == "CPU" else None
    parallelize(model := ModelHelper(), no_input, add_layers, update_by_hand, devices=devices)
    assert data_parallel_model.GetLearningRateBlobNames(model) == [
        f"{kind.lower()}_{device}/rate" for device in (0, 1)
    ]
    with workspace.WorkspaceGuard(f"parallel on {kind}"):
        ws = workspace.C.Workspace.current
        feed(ws, model, 0)
        data_parallel_model.RunInitNet(model)
        start = parameters(ws, scopes(model)[0])
        for step in range(STEPS):
            feed(ws, model, step)
            data_parallel_model.RunNet(model, 1)
        assert_descended(ws, start, scopes(model))
        workspace.ResetWorkspace()
