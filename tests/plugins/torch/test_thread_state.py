"""What the caller's thread has entered reaches no kernel, and is there again afterwards."""

import contextlib
import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import opcore
import opcore_torch
from harness import net_of, operator, run_python
from opcore.testing import run_op

DENORMAL = math.nextafter(0, 1)


def doubled(mode):
    """A mode that spoils every float tensor that torch returns."""

    def spoil(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        return result * 2 if getattr(result, "dtype", None) == torch.float32 else result

    hook = "__torch_function__" if mode is TorchFunctionMode else "__torch_dispatch__"
    return type("Doubled", (mode,), {hook: spoil})


@contextlib.contextmanager
def setting(setter, value, usual):
    setter(value)
    try:
        yield
    finally:
        setter(usual)


@contextlib.contextmanager
def together(*makers):
    with contextlib.ExitStack() as stack:
        for make in makers:
            stack.enter_context(make())
        yield


STATES = {
    "autocast": lambda: torch.autocast("cpu", torch.float16),
    "cuda autocast": lambda: setting(
        lambda on: torch.set_autocast_enabled("cuda", on), True, False
    ),
    "no_grad": torch.no_grad,
    "inference": torch.inference_mode,
    "inference with grad": lambda: together(torch.inference_mode, torch.enable_grad),
    "device": lambda: torch.device("meta"),
    "default device": lambda: setting(torch.set_default_device, "meta", None),
    "function mode": doubled(TorchFunctionMode),
    "dispatch mode": doubled(TorchDispatchMode),
    "flush denormal": lambda: setting(torch.set_flush_denormal, True, False),
}
ALL = list(STATES.values())
STATES["all"] = lambda: together(*ALL)


@pytest.fixture(params=STATES)
def entered(request):
    return STATES[request.param]


@pytest.fixture(params=["simple", "dag", "async_polling"])
def options(request):
    """A thread inherits the flushing of denormals, so these nets must not start shared ones."""
    return {"type": request.param, "per_net_pools": True}


def state():
    return (
        torch.is_grad_enabled(),
        torch.is_inference_mode_enabled(),
        *map(torch.is_autocast_enabled, ["cpu", "cuda"]),
        torch.get_autocast_dtype("cpu"),
        torch.get_default_device().type,
        torch.ones(1, device="cpu").item(),
        DENORMAL + DENORMAL > 0,
    )


DEFAULT = (True, False, False, False, torch.bfloat16, "cpu", 1, True)


def workspace(*declared, **blobs):
    ws = opcore.Workspace(registry=opcore.Registry())
    ws.registry.add(*declared)
    for name, value in blobs.items():
        ws.feed_blob(name, value)
    return ws


def test_every_kind_of_kernel_sees_the_default_state(entered, options):
    seen = []

    @opcore.op("Class", arrays="torch")
    class Class:
        def __init__(self):
            seen.append(state())

        def __call__(self):
            seen.append(state())

    @opcore.op("Event", arrays="torch")
    def ends_event(*, event):
        seen.append(state())
        event.succeed()

    @opcore.op("Binder")
    def binder(ctx: opcore.Context):
        ctx.bind_kernel(Class, operator("Class"))()

    ws = workspace(Class, ends_event, binder)
    with entered():
        before = state()
        ws.run(net_of("Class", "Event", "Binder"), **options)
        assert state() == before
    assert seen == [DEFAULT] * 5
    assert state() == DEFAULT


def test_the_callers_state_is_back_after_an_error(entered, options):
    ws = workspace(opcore.op("Divide", arrays="torch")(lambda: 1 / 0))
    with entered():
        before = state()
        with pytest.raises(ZeroDivisionError):
            ws.run(net_of("Divide"), **options)
        assert state() == before


def test_a_kernel_may_hold_parameters_use_autograd_and_update_its_input(entered, options):
    @opcore.op("Descend", arrays="torch", updates={0: 0}, outputs=2)
    class Descend:
        def __init__(self):
            self.weight = torch.nn.Parameter(torch.full([1], 3.0))

        def __call__(self, x):
            y = x * self.weight
            return x.sub_(torch.autograd.grad(y.square(), self.weight)[0]), y

    ws = workspace(Descend, x=np.full(1, 2, "float32"))
    with entered():
        ws.run(net_of("Descend x -> x y"), **options)
    assert [ws.fetch_blob(name).item() for name in "xy"] == [2 - 2 * 6 * 2, 6]


def training_step(options, entered=contextlib.nullcontext):
    """Its images are large enough for the TORCH engine's element-wise kernels."""
    wave = opcore.op("Wave", arrays="torch", gradient=opcore_torch.autograd)(lambda x: x.sin())
    shapes = {"x": (2, 2, 64, 64), "w": (4, 2, 3, 3), "v": (5, 4096), "b": 5, "rate": 1}
    shapes |= dict.fromkeys(["scale", "shift", "mean", "var"], 4)
    rng = np.random.default_rng(0)
    ws = workspace(wave, **{k: rng.standard_normal(n, np.float32) for k, n in shapes.items()})
    net = opcore.Net("step")
    with ws.registry.as_default():
        y = net.Conv(["x", "w"], "convolved", kernel=3, pad=1)
        outputs = ["normal", "mean", "var", "batch_mean", "spread"]
        y = net.SpatialBN([y, "scale", "shift", "mean", "var"], outputs, is_test=0)[0]
        y = net.WeightedSum([net.Sum([net.Relu(y, "positive"), y], "sum"), "rate"], "weighted")
        y = net.AveragePool(y, "pooled", kernel=3, stride=2, pad=1)
        net.AddGradientOperators([net.Wave(net.FC([y, "v", "b"], "scores"), "wave")])
    with entered():
        ws.run(net, **options)
    return {name: ws.fetch_blob(name).tobytes() for name in ws.blobs}


def test_a_training_step_gives_the_same_bits(entered, options):
    assert training_step(options, entered) == training_step({})


@pytest.mark.parametrize("dtype", [torch.float64, torch.float16])
def test_the_default_dtype_is_left_alone_and_changes_no_bits(dtype, options):
    expected = training_step({})
    with setting(torch.set_default_dtype, dtype, torch.float32):
        assert training_step(options) == expected
        assert torch.get_default_dtype() == dtype


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"operator": "rand", "size": [2]}, "float32"),
        ({"operator": "linspace", "start": 0, "end": 4, "steps": 3}, "float32"),
        ({"operator": "arange", "end": 2.5}, "float32"),
        ({"operator": "arange", "end": 2}, "int64"),
        ({"operator": "full", "size": [2], "fill_value": 3}, "int64"),
        ({"operator": "randperm", "n": 2}, "int64"),
        ({"operator": "ones", "size": [2], "dtype": "float16"}, "float16"),
    ],
)
def test_atens_factories_ignore_the_default_dtype(arguments, expected):
    with setting(torch.set_default_dtype, torch.float64, torch.float32):
        assert run_op("ATen", [], arguments)[0].dtype == expected


def test_the_plugin_may_be_imported_in_any_state():
    script = """
    import numpy as np, torch, opcore
    torch.set_flush_denormal(True)
    with torch.inference_mode(), torch.device("meta"):
        arrays = opcore.default_registry().get("array type", "torch")
    torch.set_flush_denormal(False)
    result = torch.ones(4).view(2, 2)
    print(arrays.unwrap(result, opcore.Device(), False).ctypes.data == result.data_ptr())
    print(float("5e-324") > 0, arrays.isolate(float)("5e-324") > 0, float("5e-324") > 0)
    """
    assert run_python(script).split() == ["True"] * 4


def test_a_library_that_makes_tensors_as_it_loads_sees_no_mode(tmp_path):
    (tmp_path / "ones.py").write_text(
        "import opcore, torch\n"
        "ONE = torch.ones(1)\n"
        "add_one = opcore.op('AddOne', arrays='torch')(lambda x: x + ONE)\n"
    )
    subprocess.run([sys.executable, "-m", "opcore", "manifest", "ones"], cwd=tmp_path, check=True)
    script = f"""
    import numpy as np, torch, opcore, opcore.testing
    opcore.RegisterOpsLibrary({str(tmp_path / "ones.py")!r})
    with torch.device("meta"):
        print(opcore.testing.run_op("AddOne", [np.float32([1])])[0])
    """
    assert run_python(script).strip() == "[2.]"
