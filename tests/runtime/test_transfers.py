"""The core's transfers, on a backend that has only the required members and counts its copies."""

import contextlib

import numpy as np
import pytest

import opcore
from harness import NET_TYPES, net_of, operator
from opcore.testing import SimulatedDevice

X = np.float32([-1, 2])
BOX = opcore.DeviceOption(61, 0)


class Boxed:
    """It has a NumPy dtype and a size, as OpenCL's arrays do, but NumPy cannot read it."""

    def __init__(self, array):
        self.array, self.dtype, self.shape, self.size = array, array.dtype, array.shape, array.size


class Boxes:
    """The backend, its stream and that stream's events."""

    device_type = 61
    falls_back_to_host = False

    def __init__(self):
        self.uploads = self.downloads = 0

    def device_count(self):
        return 2

    def owns(self, value):
        return isinstance(value, Boxed)

    def to_device(self, array, device_id):
        self.uploads += 1
        return Boxed(array.copy())

    def to_host(self, value):
        self.downloads += 1
        return value.array.copy()

    def stream(self, *_):
        return self

    record = wait = query = synchronize = stream

    def activate(self):
        return contextlib.nullcontext()


@pytest.fixture
def boxes():
    backend = Boxes()

    @opcore.hookimpl
    def opcore_devices():
        return {"box": backend}

    def on_box(name, **traits):
        return opcore.op(name, devices=("box",), pure=True, **traits)

    @on_box("Double", inplace=True)
    def double(x):
        return Boxed(x.array * 2)

    @on_box("Times", host_inputs=(1,))
    def times(x, factor):
        return Boxed(x.array * factor.item())

    with opcore.Registry().as_default() as registry:
        for thing in (opcore_devices, double, times):
            registry.add(thing)
        yield backend


def boxed(*texts, **arguments):
    return [operator(text, device_option=BOX, **arguments) for text in texts]


def workspace(device=None):
    ws = opcore.Workspace()
    ws.feed_blob("x", X, device)
    return ws


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_a_value_travels_once_a_run_however_many_read_it(boxes, net_type):
    ws, readers = workspace(), ("Relu a -> c", "Add a a -> d", "Add a d -> e")
    net = net_of(*boxed("Double x -> a", "Double x -> b"), *readers, type=net_type)
    ws.create_net(net).run(num_iter=3)
    assert (boxes.uploads, boxes.downloads) == (3, 3)
    assert [type(ws.blobs[name].value) for name in "xbe"] == [np.ndarray, Boxed, np.ndarray]
    np.testing.assert_array_equal(ws.fetch_blob("e"), 6 * X)


def test_a_blob_that_is_rewritten_between_its_readers_travels_again(boxes):
    ws = workspace()
    ws.run(net_of(*boxed("Double x -> a"), "Add x x -> x", *boxed("Double x -> b")))
    np.testing.assert_array_equal(ws.fetch_blob("b"), 4 * X)


def test_so_does_one_that_is_rewritten_through_an_alias(boxes):
    ws = workspace()
    reads = boxed("Double x -> a", "Double x -> b")
    ws.run(net_of("Alias x -> same", reads[0], "Add same same -> same", reads[1]))
    np.testing.assert_array_equal(ws.fetch_blob("b"), 4 * X)


def test_a_failed_run_leaves_no_copy_for_the_next(boxes):
    ws, reads = workspace(), boxed("Double x -> a", "Double x -> b")
    ws.feed_blob("ok", False)
    net = ws.create_net(net_of(reads[0], "Assert ok ->", reads[1], type="simple"))
    with pytest.raises(opcore.OperatorError):
        net.run()
    ws.feed_blob("ok", True)
    ws.blobs["x"].value[...] = 5
    net.run()
    assert ws.fetch_blob("a").tolist() == [10, 10]


def test_an_operator_in_place_moves_its_blob(boxes):
    ws = workspace()
    ws.run(boxed("Double x -> x", "Double x -> x"))
    assert (boxes.uploads, type(ws.blobs["x"].value)) == (1, Boxed)
    ws.run([operator("Add x x -> x")])
    np.testing.assert_array_equal(ws.blobs["x"].value, 8 * X)


def test_a_hot_net_from_before_any_device_reads_a_devices_blob(boxes):
    ws = workspace()
    net = ws.create_net(net_of("Add x x -> y", "Mul y x -> z"), late_passes_after=0)
    net.run(num_iter=4)
    assert not net.executor.frame.has_transfers
    ws.feed_blob("x", 3 * X, BOX)
    net.run(num_iter=4)
    np.testing.assert_array_equal(ws.fetch_blob("z"), 18 * X * X)
    assert boxes.downloads == 4


def test_operators_that_work_on_the_host_serve_any_device_without_a_warning(boxes):
    ws = workspace(BOX)
    ws.run([*boxed("EnsureCPUOutput x -> y"), *boxed("ConstantFill x -> z", value=3.0)])
    np.testing.assert_array_equal(ws.blobs["y"].value, X)
    assert ws.blobs["z"].value.array.tolist() == [3, 3]
    with pytest.raises(opcore.UnknownOperatorError, match="no kernel for box"):
        ws.run(boxed("Relu x -> y"))


def test_an_inner_net_gets_what_lies_on_the_device_with_no_copy(boxes):
    ws = workspace(BOX)
    ws.feed_blob("yes", True)
    ws.run(net_of(operator("If yes x -> y", then_net=net_of(*boxed("Double x -> y")))))
    assert (boxes.uploads, boxes.downloads) == (1, 0)
    np.testing.assert_array_equal(ws.fetch_blob("y"), 2 * X)


@pytest.mark.filterwarnings("ignore:Later has no kernel")
def test_an_asynchronous_kernel_that_falls_back_has_its_results_sent(boxes):
    @opcore.op("Later")
    async def later(x):
        return x + 1

    opcore.default_registry().add(later)
    boxes.falls_back_to_host, ws = True, workspace(BOX)
    ws.run(boxed("Later x -> y"), timeout=10)
    np.testing.assert_array_equal(ws.blobs["y"].value.array, X + 1)


def test_a_models_weights_go_to_the_device_once_unless_the_host_reads_them(boxes, tmp_path):
    np.savez(tmp_path / "weights.npz", w=X, factor=np.int64([3]))
    net = net_of("Double w -> a", "Times a factor -> y")
    model = opcore.load(net, tmp_path / "weights.npz", device="box")
    for _ in range(3):
        np.testing.assert_array_equal(model()["y"], 6 * X)
    assert (boxes.uploads, boxes.downloads) == (1, 3)


def test_only_a_kernel_on_a_device_has_a_stream(boxes):
    seen = []

    @opcore.op("Look", devices=("cpu", "box"))
    def look(*, ctx):
        seen.append(ctx.stream)

    @opcore.op("Around", devices=("box",))
    def around(*, ctx):
        ctx.run_net(ctx.create_net(net_of("Look ->")))

    for thing in (look, around):
        opcore.default_registry().add(thing)
    workspace().run([operator("Look ->"), *boxed("Look ->", "Around ->")], type="simple")
    assert seen == [None, boxes, None]


def test_a_net_that_a_kernel_runs_comes_after_that_kernels_stream():
    @opcore.op("Around", devices=("sim",), outputs=1)
    def around(a, *, ctx):
        ctx.run_net(ctx.create_net(net_of("Relu a -> y")))

    with SimulatedDevice() as device, opcore.Registry().as_default() as registry:
        for thing in (device.hook, device.kernel("Flip", np.negative), around):
            registry.add(thing)
        ws, texts = workspace(), ("Flip x -> a", "Around a -> y")
        ws.run([operator(text, device_option=device.option()) for text in texts])
    assert (ws.fetch_blob("y").tolist(), device.violations) == ([1, 0], [])


def test_a_device_option_takes_a_name(boxes):
    assert opcore.DeviceOption("box") == BOX
    assert opcore.DeviceOption("box:1") == opcore.DeviceOption("box", 1)
    assert opcore.DeviceOption("box:1") == opcore.DeviceOption(61, 1)
    assert opcore.DeviceOption("cpu") == opcore.DeviceOption(0)
    with pytest.raises(opcore.NetError, match="Did you mean 'box'"):
        opcore.DeviceOption("boxx")
    with pytest.raises(opcore.NetError, match="its id is given as 2"):
        opcore.DeviceOption("box:1", 2)
