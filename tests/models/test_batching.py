"""max_batch: gathering calls, and keeping them apart."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opcore
from harness import PATIENCE, net_of, operator
from serving_tools import Gate, until

pytestmark = pytest.mark.timeout(3 * PATIENCE)


@pytest.fixture
def shapes(opcore_registry):
    """The shapes that the operator Check has seen. It refuses a negative number."""
    seen = []

    @opcore.op("Check", pure=True)
    def check(x):
        seen.append(x.shape)
        if (x < 0).any():
            raise ValueError(f"{x.min():g} is negative")
        return x * 2

    opcore_registry.add(check)
    return seen


def together(model, calls):
    async def main():
        return await asyncio.gather(*map(model.call_async, calls), return_exceptions=True)

    return asyncio.run(main())


def rows(value, count=1, width=2, dtype="float32"):
    return {"x": np.full((count, width), value, dtype)}


def test_calls_whose_other_axes_and_dtypes_agree_are_joined_up_to_the_limit(shapes):
    model = opcore.load(net_of("Check x -> y"), max_batch=4)
    calls = [rows(0), rows(1, width=3), rows(2, 2), rows(3, dtype="int64"), rows(4), rows(5, 9)]
    calls += [rows(6, width=3), rows(7, 0)]
    for call, result in zip(calls, together(model, calls), strict=True):
        np.testing.assert_array_equal(result["y"], call["x"] * 2, strict=True)
        assert result["y"].base is None
    assert shapes == [(4, 2), (2, 3), (1, 2), (9, 2), (0, 2)]
    assert model.stats().batch_sizes == {1: 2, 2: 1, 4: 1, 9: 1}


def test_an_input_with_no_rows_must_be_equal_within_a_batch(shapes):
    model = opcore.load(net_of("Check x -> a", "Mul a k -> y"), max_batch=8)
    results = together(model, [rows(1) | {"k": np.float32(k)} for k in (1, 5, 1, 5, 5)])
    assert [each["y"][0, 0] for each in results] == [2, 10, 2, 10, 10]
    assert shapes == [(2, 2), (3, 2)]


def test_a_lone_caller_runs_at_once_on_its_own_thread(opcore_registry):
    threads = []
    opcore_registry.add(opcore.op("Note")(lambda x: threads.append(threading.get_ident()) or x))
    opcore.load(net_of("Note x -> y"), max_batch=8)(rows(1))
    assert threads == [threading.get_ident()]


def test_max_wait_holds_a_batch_until_it_is_full_or_the_time_is_up(shapes):
    model = opcore.load(net_of("Check x -> y"), max_batch=4, max_wait=10 * PATIENCE)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model, map(rows, range(4))))
    assert ([each["y"][0, 0] for each in results], shapes) == ([0, 2, 4, 6], [(4, 2)])
    brief = opcore.load(net_of("Check x -> y"), max_batch=4, max_wait=0.02)
    assert brief(rows(1))["y"].tolist() == [[2, 2]]
    assert brief.stats().latency[50] >= 0.02


def test_a_bad_call_fails_alone_with_its_own_error(shapes):
    model = opcore.load(net_of("Check x -> y"), max_batch=16)
    results = together(model, [rows(-n if n in (3, 12) else n) for n in range(16)])
    assert [str(results[n]) for n in (3, 12)] == ["-3 is negative", "-12 is negative"]
    assert all(results[n]["y"].tolist() == [[2 * n] * 2] for n in range(16) if n not in (3, 12))
    assert len(shapes) < 16


def test_a_batch_runs_on_until_its_last_caller_has_gone(opcore_registry):
    opcore_registry.add((gate := Gate()).kernel)
    model = opcore.load(net_of("Gate x -> y"), max_batch=3)

    async def main():
        for count in (3, 2):
            tasks = [asyncio.create_task(model.call_async(rows(n))) for n in range(3)]
            await until(lambda count=count: gate.entered == 4 - count)
            for task in tasks[:count]:
                task.cancel()
            await asyncio.wait(tasks[:count])
            await until(lambda: gate.cancelled == 1)
        gate.open()
        assert (await tasks[2])["y"].tolist() == [[2, 2]]
        assert (gate.entered, gate.cancelled) == (2, 1)

    asyncio.run(main())


@pytest.mark.parametrize("count", [1, 3])
def test_an_output_without_rows_is_a_clear_error(count):
    model = opcore.load(net_of(operator("SumElements x -> total")), max_batch=4)
    for error in together(model, [rows(1)] * count):
        assert f"'total' is float32[] for a batch of {count}, so it cannot be split" in str(error)
    with pytest.raises(opcore.NetError, match="cannot be split"):
        model(rows(1))


def test_with_many_frames_a_batch_fills_while_another_computes_but_not_while_it_waits(
    opcore_registry,
):
    gate, computed = Gate(), threading.Event()
    compute = opcore.op("Compute", blocks=False)(lambda x: computed.wait(PATIENCE) and x)
    opcore_registry.add(gate.kernel, compute)
    model = opcore.load(net_of("Compute x -> a", "Gate a -> y"), concurrency=8, max_batch=8)

    async def main():
        tasks = []
        for n in range(5):
            tasks.append(asyncio.create_task(model.call_async(rows(n))))
            await until(lambda n=n: model.stats()[5:7] == (n, 1))
        computed.set()
        await until(lambda: gate.entered == 2)
        gate.open()
        assert [(await task)["y"][0, 0] for task in tasks] == list(range(5))

    asyncio.run(main())
    assert model.stats().batch_sizes == {1: 1, 4: 1}
