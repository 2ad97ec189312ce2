import numpy as np
import pytest

import opcore
from caffe2.python import brew, core, data_parallel_model, memonger, model_helper
from caffe2.python.models import resnet, shufflenet
from opcore.storage import Database

X = np.random.default_rng(0).normal(size=(4, 3)).astype("float32")


def branching(model, scale=1.0):
    x = "data"
    for index in range(4):
        left, right = (brew.fc(model, x, f"{side}{index}", 3, 3) for side in ("left", "right"))
        x = model.net.Add([model.net.Tanh(left, f"bent{index}"), right], f"sum{index}")
    return [model.net.AveragedLoss(x, "loss")]


def trained():
    model = model_helper.ModelHelper("branching")
    model.AddGradientOperators(branching(model))
    return model


def after_two_runs(model, net, inputs=("data",)):
    model.param_init_net.set_rand_seed(1)
    ws = opcore.Workspace()
    ws.run(model.param_init_net)
    for name in inputs:
        ws.feed_blob(name, X)
    ws.create_net(net, type="dag", num_workers=4).run(2)
    held = sum(not blob.is_empty for blob in ws.blobs.values())
    return [ws.fetch_blob(each).tolist() for each in model.param_to_grad.values()], held


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda net, kept: memonger.share_grad_blobs(net, ["loss"], kept, ""),
        lambda net, kept: memonger.share_grad_blobs(net, ["loss"], kept, "", None, True),
        lambda net, kept: memonger.optimize_inference_for_dag(net, kept),
        lambda net, kept: memonger.optimize_inference_fast(net.Proto(), kept),
        lambda net, kept: memonger.optimize_interference(net.Proto(), kept).net,
        lambda net, kept: memonger.release_blobs_when_used(net.Proto(), kept),
    ],
)
def test_a_rewritten_net_holds_fewer_blobs_and_gives_the_same_bits(rewrite):
    model = trained()
    rewritten = rewrite(model.net, list(model.param_to_grad.values()))
    (plain, before), (found, held) = (after_two_runs(model, net) for net in (model.net, rewritten))
    assert found == plain
    assert held < before


def test_each_device_shares_its_own_gradients_except_the_excluded():
    model = model_helper.ModelHelper("spread")
    data_parallel_model.Parallelize_CPU(model, id, branching, id, devices=[0, 1])
    inputs = ["cpu_0/data", "cpu_1/data"]
    plain, before = after_two_runs(model, model.net, inputs)
    data_parallel_model.OptimizeGradientMemory(model, {}, {"left1_grad"}, False)
    found, held = after_two_runs(model, model.net, inputs)
    written = opcore.boundary(model.Proto().op).written
    assert found == plain
    assert held < before
    assert ("cpu_1/left1_grad" in written, "cpu_1/left2_grad" in written) == (True, False)


def test_a_saved_blob_keeps_its_name(tmp_path):
    net, ws = core.Net("saving"), opcore.Workspace(root_folder=tmp_path)
    net.Save(net.Relu(net.Relu("x", "a"), "b"), [], db="out", db_type="minidb")
    ws.feed_blob("x", X)
    ws.run(memonger.optimize_inference_fast(net.Proto(), []))
    assert [key[:1] for key, _ in Database(tmp_path / "out").read()] == [b"b"]


def test_sharing_is_accounted_for_and_verified():
    net = core.Net("chain")
    for before, after in zip("xabc", "abcy", strict=True):
        net.Relu(before, after)
    result = memonger.optimize_interference(net.Proto(), [])
    groups = sorted([name for name, _ in group] for group in result.assignments)
    assert groups == [["a", "c"], ["b"], ["x"], ["y"]]
    assert memonger.verify_graph_equality(net.Proto(), result.net)
    result.net.op[2].input[0] = "x"
    assert not memonger.verify_graph_equality(net.Proto(), result.net)


def size_of_parameters(model):
    shapes = {op.output[0]: op.arg[0].ints for op in model.InitProto().op}
    return sum(np.prod(shapes[str(param)]) for param in model.params)


def test_the_resnets_have_their_published_sizes():
    plain, grouped = model_helper.ModelHelper(), model_helper.ModelHelper()
    resnet.create_resnet50(plain, "data", 3, 1000, no_bias=1)
    resnet.create_resnext(grouped, "data", 3, 1000, 50, 32, 4)
    assert [size_of_parameters(each) for each in (plain, grouped)] == [25_557_032, 25_028_904]


@pytest.mark.parametrize(
    ("build", "side"),
    [
        (lambda model: resnet.create_resnet_32x32(model, "data", 3, 1, 5, is_test=True), 32),
        (lambda model: shufflenet.create_shufflenet(model, "data", 3, 5, None, True, True), 224),
    ],
)
def test_a_model_scores_each_image(build, side):
    model = model_helper.ModelHelper()
    scores = str(build(model))
    loaded = opcore.load(model.net, model.param_init_net, optimize=False)
    assert loaded(data=np.ones((2, 3, side, side), "float32"))[scores].shape == (2, 5)
