"""Operators that read or write blobs themselves, among GPUs whose streams run late."""

import numpy as np
import onnx.parser
import pytest

import opcore
from fake_cuda import simulated_gpus
from harness import net_of, operator

GPU, OTHER_GPU = opcore.DeviceOption(1, 0), opcore.DeviceOption(1, 1)
X = np.arange(-3, 3, dtype="float32").reshape(2, 3)
pytestmark = pytest.mark.filterwarnings("ignore:.*has no kernel for cuda")


@pytest.fixture
def ws(tmp_path):
    with simulated_gpus(2, max_delay=0.003):
        made = opcore.Workspace(root_folder=tmp_path)
        made.feed_blob("x", X, GPU)
        yield made


def on(device, *texts, **arguments):
    return [operator(text, device_option=device, **arguments) for text in texts]


def run(ws, *operators):
    ws.run(net_of(*operators, type="async_scheduling"), streams_per_device=3, timeout=20)


@pytest.mark.parametrize(
    ("writer", "saver", "place"),
    [("CopyGPUToCPU a -> y", GPU, "cpu"), ("Copy a -> y", OTHER_GPU, "cuda:0")],
)
def test_save_stores_finished_values_and_where_they_lay(ws, writer, saver, place):
    db = {"db": "saved", "db_type": "minidb"}
    run(ws, *on(GPU, "Add x x -> a", writer), *on(saver, "Save y ->", **db))
    ws.blobs["y"].clear()
    run(ws, operator("Load -> y", keep_device=1, **db), "Add y y -> z")
    assert str(ws.blobs["y"].value.device) == place
    np.testing.assert_array_equal(ws.fetch_blob("z"), 4 * X)


@pytest.mark.parametrize("count", ["Iter n -> n", "Iter -> n"])
def test_a_checkpoint_is_named_by_a_counter_from_the_gpu(ws, tmp_path, count):
    ws.feed_blob("n", np.int64([4]), GPU)
    run(ws, *on(GPU, count), *on(GPU, "Checkpoint n x ->", db="at_%d", db_type="minidb"))
    assert [path.name for path in tmp_path.iterdir()] == ["at_5"]


@pytest.mark.parametrize("device", [GPU, opcore.DeviceOption(0)])
def test_a_python_operator_sees_a_gpus_blobs(ws, device):
    def total(inputs, outputs):
        outputs[0].reshape((1,))
        outputs[0].data[0] += inputs[0].data.sum()
        outputs[1].data[...] += 1

    net = opcore.Net("python")
    ws.feed_blob("sum", np.float32([10]), GPU)
    ws.feed_blob("count", np.float32([0]), GPU)
    with opcore.DeviceScope(device):
        net.Python(total)([net.Add(["x", "x"], "a"), "count"], ["sum", "count"])
    ws.create_net(net).run(num_iter=2)
    assert [ws.fetch_blob(name).item() for name in ("sum", "count")] == [-2, 2]


def test_do_saves_a_copy_of_a_gpus_blob(ws):
    body = net_of(*on(GPU, "Add a a -> b"))
    bindings = {"inner_blobs": ["a", "b"], "outer_blobs_idx": [0, 1], "copy_external_blobs": 1}
    do = on(GPU, "Do x scope -> y scope", net=body, **bindings)
    run(ws, "CreateScope -> scope", *do, *on(GPU, "Add x x -> x"))
    np.testing.assert_array_equal(ws.blobs["scope"].value.frames[0]["a"].fetch(), X)


def test_rows_are_appended_and_read_back(ws):
    ws.feed_blob("rows", X, GPU)
    run(ws, *on(GPU, "Add x x -> a", "Append rows a -> rows", "Append rows x -> rows"))
    np.testing.assert_array_equal(ws.fetch_blob("rows"), np.concatenate([X, 2 * X, X]))
    ws.feed_blob("batch", X, GPU)
    cursor = operator("CreateTreeCursor -> cursor", fields=["rows"])
    run(ws, cursor, *on(GPU, *["ReadNextBatch cursor rows -> batch"] * 2, batch_size=2))
    np.testing.assert_array_equal(ws.fetch_blob("batch"), 2 * X)


def test_a_counter_on_a_gpu_is_added_to_under_its_mutex(ws):
    for name in "ab":
        ws.feed_blob(name, np.int32(3), GPU)
    adds = on(GPU, "AtomicFetchAdd mutex a b -> a old", "AtomicFetchAdd mutex b a -> sum old")
    run(ws, "CreateMutex -> mutex", *adds)
    assert [ws.fetch_blob(name).item() for name in ("a", "sum", "old")] == [6, 9, 3]


def test_a_queue_keeps_what_a_gpus_blob_held(ws):
    make = operator("CreateBlobsQueue -> queue", capacity=1, num_blobs=1)
    steps = on(GPU, "EnqueueBlobs queue x -> x", "Add x x -> x")
    run(ws, make, *steps)
    run(ws, *on(GPU, "DequeueBlobs queue -> y"))
    np.testing.assert_array_equal(ws.fetch_blob("y"), X)


def test_strings_are_chosen_and_scattered_by_a_gpus_tensors(ws):
    ws.feed_blob("pick", [True, False], GPU)
    ws.feed_blob("at", [1], GPU)
    for name, texts in {"a": ["a", "b"], "b": ["c", "d"], "new": ["e"]}.items():
        ws.feed_blob(name, texts, GPU)
    run(ws, *on(GPU, "Where pick a b -> y", "ScatterAssign a at new -> a"))
    assert [ws.fetch_blob(name).tolist() for name in "ya"] == [[b"a", b"d"], [b"a", b"e"]]


@pytest.mark.parametrize(("device", "place"), [(None, "cpu"), (OTHER_GPU, "cuda:1")])
def test_a_gpus_tensor_can_be_fed(ws, device, place):
    ws.feed_blob("y", ws.blobs["x"].value, device)
    assert str(ws.blobs["y"].value.device) == place
    np.testing.assert_array_equal(ws.fetch_blob("y"), X)


def test_readers_on_several_streams_wait_for_one_queued_copy(ws):
    ws.feed_blob("h", X)
    run(ws, *on(GPU, "Relu h -> a", "Negative h -> b", "Add h h -> c", "Sum a b c -> y"))
    np.testing.assert_array_equal(ws.fetch_blob("y"), np.maximum(X, 0) + X)


def test_the_weights_that_an_onnx_branch_captures_stay_on_the_gpu(ws, monkeypatch):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        choose (bool c, float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
            y = If(c) <
                then_branch = sum () => (float[2] s) { s = Add(x, w) },
                else_branch = product () => (float[2] p) { p = Mul(x, w) }>
        }""")
    loaded, moved = opcore.load(model, device="cuda"), []
    backend = opcore.default_registry().get("device", "cuda")
    for name in ("to_host", "queue_to_host", "to_device", "queue_to_device"):

        def noting(value, *rest, copy=getattr(backend, name)):  # noqa: B008
            moved.append(value.tolist())
            return copy(value, *rest)

        monkeypatch.setattr(backend, name, noting)
    assert loaded(c=True, x=np.float32([3, 4]))["y"].tolist() == [4, 6]
    assert moved == [[3, 4], [4, 6]]
