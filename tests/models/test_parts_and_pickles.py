"""A model inside another net, and in another process."""

import asyncio
import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opcore
from harness import PATIENCE, net_of, run_python
from serving_tools import Gate, until

pytestmark = pytest.mark.timeout(3 * PATIENCE)
X = np.float32([[1, -2]])


def scaler(factor, **options):
    net = net_of("Negative w -> v", "Mul x v -> y", name="scaler")
    return opcore.load(net, {"w": np.float32(-factor)}, **options)


def test_models_keep_their_weights_names_and_passes_inside_a_net():
    net = opcore.Net("outer")
    first = scaler(2).add_to(net, x=net.Relu("text", "v"))["y"]
    second = scaler(10).add_to(net, {"x": first})["y"]
    net.Add([first, second], "w")
    outer = opcore.load(net)
    assert (outer.inputs, outer(text=X)["w"].tolist()) == (("text",), [[22, 0]])
    assert outer.explain().count("constant-folding (simplify): removed 1 Negative") == 2
    workspace = opcore.Workspace()
    workspace.feed_blob("text", X)
    workspace.run(net)
    assert workspace.fetch_blob("w").tolist() == [[22, 0]]


def test_wrong_inputs_are_refused_as_the_model_is_added():
    with pytest.raises(opcore.NetError, match="no input 'X'"):
        scaler(2).add_to(opcore.Net(), X="a")
    with pytest.raises(opcore.NetError, match="must be a blob of the net, not ndarray"):
        scaler(2).add_to(opcore.Net(), x=X)


def test_the_outer_nets_concurrency_reaches_a_model_inside(opcore_registry):
    barrier = threading.Barrier(4)
    opcore_registry.add(opcore.op("Meet")(lambda x: x + 0 * barrier.wait(PATIENCE)))
    opcore.load(net_of("Meet x -> y")).add_to(net := opcore.Net())
    outer = opcore.load(net, concurrency=4)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: outer(x=[n])["y"].item(), range(4))) == [0, 1, 2, 3]


def test_an_inner_model_awaits_on_the_callers_loop_and_is_cancelled_with_it(opcore_registry):
    opcore_registry.add((gate := Gate()).kernel)
    opcore.load(net_of("Gate x -> y")).add_to(net := opcore.Net())
    outer = opcore.load(net, concurrency=3)

    async def main():
        tasks = [asyncio.create_task(outer.call_async(x=[n])) for n in range(3)]
        await until(lambda: gate.entered == 3)
        tasks[0].cancel()
        await until(lambda: gate.cancelled == 1)
        gate.open()
        assert [(await task)["y"].item() for task in tasks[1:]] == [1, 2]
        assert gate.loops == {asyncio.get_running_loop()}

    asyncio.run(main())


def test_an_inner_model_with_limits_of_its_own_batches_the_outer_calls():
    inner = scaler(3, max_batch=4, max_wait=10 * PATIENCE)
    inner.add_to(net := opcore.Net())
    outer = opcore.load(net, concurrency=4)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: outer(x=X * n)["y"][0, 0], range(4))) == [0, 3, 6, 9]
    assert inner.stats().batch_sizes == {4: 1}


def test_a_copy_has_the_present_weights_and_limits_but_no_callers_data():
    model = scaler(2, max_batch=4, max_queue=0)
    secret = np.float32([[1234.5]])
    model(x=secret, w=np.float32(-5))
    assert secret.tobytes() not in pickle.dumps(model)
    twin = copy.deepcopy(model)
    model.workspace.feed_blob("w", np.float32(0))
    assert twin(x=X)["y"].tolist() == [[5, -10]]
    assert twin.workspace.is_confined


def test_an_installed_kernel_pickles_as_itself():
    for name in ("Relu", "Add", "Sqrt", "Python"):
        kernel = opcore.default_registry().kernel(name)
        assert pickle.loads(pickle.dumps(kernel)) is kernel


SCRIPT = """
import multiprocessing, pickle, sys
import cloudpickle, numpy as np, opcore

@opcore.op("Shift", pure=True)
def shift(x, *, by: float):
    return x + by

def double(inputs, outputs):
    outputs[0].feed(inputs[0].data * 2)

def answer(model):
    return model(x=[1.0])["z"].item()

if __name__ == "__main__":
    opcore.default_registry().add(shift)
    opcore.RegisterOpsLibrary("cube.py")
    inner, outer = opcore.Net(), opcore.Net()
    inner.Mul([inner.Shift("x", "a", by=2.0), "w"], "y")
    y = opcore.load(inner, {"w": np.ones(1)}).add_to(outer)["y"]
    outer.Cubed(outer.Python(double)(y, "b"), "z")
    model = opcore.load(outer)
    open("model.pickle", "wb").write(cloudpickle.dumps(model))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(answer, [model]))
"""


def test_a_model_carries_its_kernels_functions_and_parts_to_another_process(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "cube.py").write_text("import opcore\nk = opcore.op('Cubed')(lambda x: x ** 3)")
    run = "import subprocess, sys; subprocess.run([sys.executable, 'script.py'], check=True)"
    assert run_python(run, cwd=tmp_path) == "216.0"
    (tmp_path / "script.py").unlink()
    load = "import pickle; print(pickle.load(open('model.pickle', 'rb'))(x=[0.0])['z'])"
    assert run_python(load, cwd=tmp_path) == "[64.]"
