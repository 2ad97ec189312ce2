"""Kernels with asynchronous set-up and clean-up."""

import asyncio
import gc
import threading

import numpy as np
import pytest

import opcore
from harness import PATIENCE, net_of, run_python, workspace_with
from serving_tools import until

pytestmark = pytest.mark.timeout(3 * PATIENCE)
X = np.ones(1, "float32")


def session_kernel(log, failures=0, **options):
    @opcore.op("Session", **options)
    class Session:
        async def __aenter__(self):
            self.loop = asyncio.get_running_loop()
            log.append("set-up")
            await asyncio.sleep(0)
            if len(log) <= failures:
                raise ConnectionError("no route")

        async def __aexit__(self, *error):
            await asyncio.sleep(0)
            log.append("clean-up" if self.loop is asyncio.get_running_loop() else "wrong loop")

        async def __call__(self, x):
            assert self.loop is asyncio.get_running_loop()
            return x + 1

    return Session


def test_one_set_up_serves_every_frame_and_closing_cleans_up(opcore_registry):
    opcore_registry.add(session_kernel(log := [], thread_safe=True))

    async def main():
        async with opcore.load(net_of("Session x -> y"), concurrency=8) as model:
            results = await asyncio.gather(*(model.call_async(x=X) for _ in range(20)))
            assert ({each["y"].item() for each in results}, log) == ({2}, ["set-up"])
        assert log == ["set-up", "clean-up"]

    asyncio.run(main())


def test_each_loop_has_an_instance_which_its_end_cleans_up(opcore_registry):
    opcore_registry.add(session_kernel(log := []))
    with opcore.load(net_of("Session x -> y")) as model:
        for _ in range(2):
            asyncio.run(model.call_async(x=X))
        assert log == ["set-up", "clean-up"] * 2
        assert model(x=X)["y"].tolist() == [2]
    assert log == ["set-up", "clean-up"] * 3


def test_closing_on_the_loop_that_must_clean_up_does_not_block_it(opcore_registry):
    opcore_registry.add(session_kernel(log := []))

    async def main():
        with opcore.load(net_of("Session x -> y")) as model:
            await model.call_async(x=X)
        await until(lambda: log == ["set-up", "clean-up"])

    asyncio.run(main())


def test_a_set_up_that_fails_fails_its_call_and_is_tried_again(opcore_registry):
    opcore_registry.add(session_kernel(log := [], failures=1))
    with opcore.load(net_of("Session x -> y")) as model:
        with pytest.raises(ConnectionError, match="no route"):
            model(x=X)
        assert model(x=X)["y"].tolist() == [2]
    assert log == ["set-up", "set-up", "clean-up"]


def test_a_net_that_is_dropped_or_reset_cleans_up():
    workspace = workspace_with(session_kernel(log := []))
    workspace.run(net_of("Session x -> y"))
    gc.collect()
    asyncio.run(until(lambda: len(log) == 2))
    (net := workspace.create_net(net_of("Session x -> y"))).run(2)
    workspace.reset()
    asyncio.run(until(lambda: len(log) == 4))
    assert (net.name, log) == ("demo", ["set-up", "clean-up"] * 2)


def test_the_end_of_the_process_cleans_up():
    printed = run_python("""
        import opcore

        @opcore.op("Session")
        class Session:
            async def __aenter__(self): pass
            async def __aexit__(self, *error): print("clean-up")
            async def __call__(self, x): return x

        opcore.default_registry().add(Session)
        net = opcore.Net()
        net.Session("x", "y")
        model = opcore.load(net)
        model(x=1)
    """)
    assert printed == "clean-up"


def test_a_synchronous_kernel_cannot_have_one():
    @opcore.op("Wrong")
    class Wrong:
        __aenter__ = None

        def __call__(self, x):
            return threading.get_ident()

    with pytest.raises(TypeError, match="needs an `async def __call__`"):
        _ = Wrong.signature
