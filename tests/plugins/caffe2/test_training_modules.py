import importlib.util
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import caffe2
from caffe2.proto import caffe2_pb2
from caffe2.python import brew, cnn, core, helpers, modeling, optimizer, utils, workspace
from opcore import training


def test_brew_is_opcores_own_module():
    assert brew is training.brew


@pytest.mark.parametrize("package", [helpers, modeling])
def test_each_old_module_path_offers_something(package):
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        assert any(map(callable, vars(importlib.import_module(found.name)).values()))


def test_a_cnn_model_trains_with_an_injected_learning_rate():
    model = cnn.CNNModelHelper()
    model.AddGradientOperators([model.FC("x", "y", 1, 1, weight_init=model.ConstantInit(1.0))])
    optimizer.build_sgd(model, 0.25, allow_lr_injection=True)
    with workspace.WorkspaceGuard("cnn"):
        workspace.FeedBlob("x", np.float32([[1]]))
        workspace.RunNetOnce(model.param_init_net)
        optimizer.set_lr_injection(2)
        workspace.RunNetOnce(model.net)
        assert workspace.FetchBlob("y_w") == 0.5


@pytest.mark.parametrize(
    ("build", "before"),
    [
        (optimizer.build_sgd, []),
        (optimizer.build_adagrad, [None]),
        (optimizer.build_adadelta, [[]]),
    ],
)
def test_a_builder_takes_the_clipping_norm_in_caffe2s_position(build, before):
    model = cnn.CNNModelHelper()
    model.AddGradientOperators([model.FC("x", "y", 1, 1)])
    build(model, 0.1, *before, 7.0)
    with workspace.WorkspaceGuard(f"clipped {before}"):
        workspace.RunNetOnce(model.param_init_net)
        assert workspace.FetchBlob("norm_clipped_grad_update/clip_norm") == 7
        assert not workspace.HasBlob("lr_injection")


def test_a_program_that_resumes_from_its_checkpoint_ends_where_an_unbroken_one_does(tmp_path):
    db = core.C.create_db("minidb", tmp_path / "rows", core.C.Mode.new)
    transaction = db.new_transaction()
    for key, row in enumerate(np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)):
        tensors = map(utils.NumpyArrayToCaffe2Tensor, (row, np.array(row.argmax(), np.int32)))
        transaction.put(str(key), caffe2_pb2.TensorProtos(protos=tensors).SerializeToString())
    db.close()
    model = cnn.CNNModelHelper()
    x, label = brew.db_input(model, ["x", "label"], 4, tmp_path / "rows", "minidb")
    _, loss = model.SoftmaxWithLoss([model.FC(x, "y", 3, 3), label], ["softmax", "loss"])
    model.AddGradientOperators([loss])
    moments = optimizer.build_adam(model, 0.1).get_auxiliary_parameters().local
    state = ["optimizer_iteration", *model.params, *moments]
    model.Checkpoint(state, [], db="after_%d", db_type="minidb", every=4)

    def train(steps, *loads):
        workspace.ResetWorkspace(tmp_path)
        workspace.RunNetOnce(model.param_init_net)
        workspace.RunOperatorsOnce(loads)
        workspace.CreateNet(model.net)
        workspace.RunNet(model.net, steps)
        return workspace.FetchBlobs(state)

    with workspace.WorkspaceGuard("resumed"):
        unbroken = train(7)
        resumed = train(3, core.CreateOperator("Load", [], state, db="after_4", db_type="minidb"))
    np.testing.assert_equal(resumed, unbroken)


def test_a_lacking_optimizer_is_imported_and_then_refused():
    from caffe2.python.optimizer import build_ftrl

    with pytest.raises(RuntimeError, match="does not provide build_ftrl"):
        build_ftrl(cnn.CNNModelHelper())


@pytest.mark.parametrize(
    "statement",
    [
        "import caffe2.python.regularizer",
        "from caffe2.python import regularizer",
        "from caffe2.python.layers.fc import FC",
        "import importlib; importlib.import_module('caffe2.contrib')",
    ],
)
def test_a_lacking_module_points_to_the_coverage_table(statement):
    with pytest.raises(ModuleNotFoundError, match=r"does not provide it.*docs/caffe2\.md"):
        exec(statement, {})


def test_the_coverage_table_names_every_module():
    page = (Path(__file__).parents[3] / "docs" / "caffe2.md").read_text()
    table = page.partition("## Coverage")[2].partition("\n## ")[0]
    named = {word for code in re.findall(r"`([\w.]+)`", table) for word in code.split(".")}
    for found in pkgutil.walk_packages(caffe2.__path__, "caffe2."):
        package, _, module = found.name.rpartition(".")
        assert module in {*named, "python"} or module[0] == "_" or package.endswith("helpers")


def test_probing_for_a_lacking_module_finds_none():
    assert importlib.util.find_spec("caffe2.python.regularizer") is None


def guarded(body):
    script = "import threading\nfrom caffe2.python import timeout_guard as guard\n" + body
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60
    )


def test_the_guard_interrupts_a_hang_and_shows_where_it_is():
    ended = guarded("with guard.CompleteInTimeOrDie(0.2): threading.Event().wait()")
    assert ended.returncode != 0
    assert "has not ended after 0.2 s" in ended.stderr
    assert "KeyboardInterrupt" in ended.stderr


def test_the_guard_ends_a_process_that_ignores_the_interrupt():
    ended = guarded(
        "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); guard._GRACE_SECONDS = 0\n"
        "guard.EuthanizeIfNecessary(0); threading.Event().wait()"
    )
    assert ended.returncode == 1
    assert "the process has not ended" in ended.stderr


def test_a_block_that_ends_in_time_stops_its_guard():
    ended = guarded(
        "with guard.CompleteInTimeOrDie(1000): _, watcher = threading.enumerate()\nwatcher.join()"
    )
    assert (ended.returncode, ended.stderr) == (0, "")
