"""What old programs get wrong, or ask for in vain, and what they are told."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opcore
from caffe2.python import brew, core, workspace
from caffe2.python.predictor import serde
from harness import operator
from opcore.proto import NetDef, caffe2_pb2, make_tensor
from opcore.storage import Database

UPDATES = [
    "SparseAdagrad w h rows g lr -> w h",
    "RowWiseSparseAdagrad w r rows g lr -> w r",
    "SparseAdam w h k rows g lr step -> w h k",
    "RowWiseSparseAdam w h r rows g lr step -> w h r",
    "SparseAdadelta w h k rows g lr -> w h k",
    "SparseMomentumSGDUpdate g h lr w rows -> g h w",
    "Adagrad w h g lr -> w h",
    "Adam w h k g lr step -> w h k",
    "Adadelta w h k g lr -> w h k",
    "MomentumSGDUpdate g h lr w -> g h w",
    "RmsProp g h k lr -> g h k",
]


def updated(text, dtype, start=0):
    ws, update = opcore.Workspace(), operator(text)
    for name, value in {"w": [[1, 2]], "g": [[3, -4]], "lr": [-0.5]}.items():
        ws.feed_blob(name, np.float32(value))
    for name, shape in {"h": (1, 2), "k": (1, 2), "r": 1}.items():
        ws.feed_blob(name, np.full(shape, start, dtype))
    ws.feed_blob("rows", np.int64([0]))
    ws.feed_blob("step", np.int64([0]))
    ws.run([update, update])
    return [ws.fetch_blob(name).tobytes() for name in update.output]


@pytest.mark.parametrize("text", UPDATES)
def test_an_optimizers_state_may_start_as_zeros_of_any_dtype(text):
    assert updated(text, "int64") == updated(text, "float64") == updated(text, "float32")
    with pytest.raises(opcore.OperatorError, match="cannot mix"):
        updated(text, "int64", start=1)


@pytest.fixture
def reading(tmp_path):
    """A net that opens a database, and one that reads a batch."""
    rows = (caffe2_pb2.TensorProtos(protos=[make_tensor(np.int32([i]))]) for i in range(9))
    Database(tmp_path / "db").replace((b"k", row.SerializeToString()) for row in rows)
    init, net = core.Net("opening"), core.Net("reading")
    reader = init.CreateDB([], "reader", db=str(tmp_path / "db"), db_type="minidb")
    net.TensorProtosDBInput(reader, "row", no_prefetch=True)
    return init, net


@pytest.mark.parametrize("is_created", [True, False])
def test_a_database_that_is_opened_for_every_batch_warns(reading, is_created):
    both, ws = reading[0].AppendNet(reading[1]), opcore.Workspace()
    runnable = ws.create_net(both) if is_created else both
    with pytest.warns(opcore.OpcoreWarning, match="CreateDB .* init net") as caught:
        rows = [ws.run(runnable) and ws.fetch_blob("row").item() for _ in range(4)]
    assert (rows, len(caught)) == ([0] * 4, 1)


def test_a_database_may_be_opened_anew_for_each_epoch(reading):
    ws = opcore.Workspace()
    for _ in range(4):
        ws.run(reading[0])
        ws.create_net(reading[1], overwrite=True).run(3)
    assert ws.fetch_blob("row").item() == 2


def visit(name):
    with workspace.WorkspaceGuard(name):
        return workspace.CurrentWorkspace()


def test_switching_under_another_threads_guard_warns():
    with ThreadPoolExecutor(1) as pool:
        with workspace.WorkspaceGuard("mine"):
            assert pool.submit(visit, "mine").result() == "mine"
            with pytest.warns(opcore.OpcoreWarning, match=threading.current_thread().name):
                pool.submit(visit, "other").result()
        # Guards that take turns are safe.
        assert [pool.submit(visit, "other").result(), visit("mine")] == ["other", "mine"]


def linear(order):
    init, net = core.Net("init"), core.Net("linear")
    init.ConstantFill([], "w", shape=[2], value=2.0)
    init.ConstantFill([], "x", shape=[1])
    net.AddExternalInput(*order)
    net.Mul(["x", "w"], "y")
    return init, net


def test_a_list_that_overwrites_a_weight_warns_and_names_the_input():
    x = np.float32([1, 2])
    assert workspace.Predictor(*linear("xw")).run([x])[0].tolist() == [2, 4]
    assert workspace.Predictor(*linear("wx")).run([x, x])[0].tolist() == [1, 4]
    with pytest.warns(opcore.OpcoreWarning, match="weight 'w'. If you mean 'x'"):
        workspace.Predictor(*linear("wx")).run([x])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b"<!DOCTYPE html><html>", "HTML page"),
        (linear("xw")[0].Proto().SerializeToString()[:-3], "cut short"),
    ],
)
@pytest.mark.parametrize(
    "entry",
    [
        workspace.CreateNet,
        workspace.RunNetOnce,
        workspace.RunOperatorOnce,
        workspace.RunPlan,
        workspace.C.Workspace().create_net,
        lambda data: workspace.InferShapesAndTypes([data]),
        lambda data: workspace.Predictor(b"", data),
        lambda data: workspace.C.Predictor(data, b""),
        lambda data: serde.deserialize_protobuf_struct(data, NetDef),
    ],
)
def test_every_entry_diagnoses_bad_bytes(entry, data, cause):
    with pytest.raises(opcore.FileFormatError, match=cause):
        entry(data)


def test_a_serialized_net_may_have_no_operators_unless_it_is_to_predict():
    assert workspace.RunNetOnce(NetDef(name="nothing", type="dag").SerializeToString())
    with pytest.raises(opcore.FileFormatError, match="the predict net is empty"):
        workspace.Predictor(b"", b"")


@pytest.mark.parametrize(
    "statement",
    [
        "core.Net().VideoInput",
        "core.Net().AddObserver",
        "opcore.load(opcore.proto.NetDef(op=[{'type': 'Ftrl', 'output': ['y']}]))",
        "workspace.StartImmediate",
        "workspace.C.get_stats",
        "brew.packed_fc",
        "from caffe2.python.core import IR",
        "from caffe2.python import regularizer",
    ],
)
def test_a_lacking_part_of_caffe2_is_called_so(statement):
    with pytest.raises((RuntimeError, AttributeError, ImportError), match=r"Caffe2's.*not provide"):
        exec(statement, dict(globals()))


@pytest.mark.parametrize(
    "statement",
    ["core.Net().Reul", "workspace.FeedBlub", "brew.fcc", "from caffe2.python import cor"],
)
def test_a_typing_error_is_not_called_caffe2s(statement):
    with pytest.raises((AttributeError, ImportError)) as caught:
        exec(statement, dict(globals()))
    assert "Caffe2's" not in str(caught.value)


def test_modules_offer_those_that_caffe2s_import_and_hasattr_still_works():
    assert workspace.caffe2_pb2.CUDA == core.caffe2_pb2.CUDA == 1
    assert not hasattr(brew, "packed_fc")
