"""Many callers of one model: frames, tasks, timeouts and the queue."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opcore
from harness import NET_TYPES, PATIENCE, net_of, operator
from serving_soak import soaks
from serving_tools import Gate, until

pytestmark = pytest.mark.timeout(3 * PATIENCE)


@pytest.fixture
def gate(opcore_registry):
    made = Gate()
    opcore_registry.add(made.kernel)
    return made


def one(n):
    return np.float32([n])


def test_threads_overlap_in_frames_of_their_own_over_one_set_of_weights(opcore_registry):
    barrier, weights_seen = threading.Barrier(4), set()

    @opcore.op("Meet")
    def meet(x, w):
        weights_seen.add(w.ctypes.data)
        barrier.wait(PATIENCE)
        return x

    opcore_registry.add(meet)
    net = net_of("Mul x w -> a", "Meet a w -> b", "Add a b -> y")
    model = opcore.load(net, {"w": one(3)}, concurrency=4)
    with ThreadPoolExecutor(12) as pool:
        results = pool.map(lambda n: model(x=one(n))["y"].item(), range(12))
        assert list(results) == [6 * n for n in range(12)]
    assert len(weights_seen) == 1


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_awaited_calls_overlap_up_to_the_limit_and_hold_no_thread(gate, net_type):
    net = net_of("Relu x -> a", "Gate a -> b", "Add a b -> y")
    model = opcore.load(net, concurrency=100, type=net_type, enable_profiling=False)

    async def main():
        threads = threading.active_count()
        calls = asyncio.gather(*(model.call_async(x=one(n)) for n in range(150)))
        await until(lambda: gate.entered == 100 and model.stats().waiting == 50)
        assert threading.active_count() - threads < 30
        gate.open()
        assert [each["y"].item() for each in await calls] == [2 * n for n in range(150)]
        assert gate.loops == {asyncio.get_running_loop()}

    asyncio.run(main())


def test_an_awaited_call_does_not_block_its_loop(opcore_registry):
    released = threading.Event()
    opcore_registry.add(opcore.op("Block")(lambda x: released.wait(PATIENCE) and x))
    model = opcore.load(net_of("Block x -> y"))

    async def main():
        asyncio.get_running_loop().call_later(0.01, released.set)
        assert (await model.call_async(x=one(1)))["y"].tolist() == [1]

    asyncio.run(main())


@pytest.mark.parametrize("is_safe", [False, True])
def test_an_instance_is_shared_only_if_it_says_so_and_sees_each_calls_own_token(
    opcore_registry, is_safe
):
    instances, tokens, barrier = [], set(), threading.Barrier(3)

    @opcore.op("Heavy", thread_safe=is_safe)
    class Heavy:
        def __init__(self, ctx):
            instances.append(self)
            self.ctx = ctx

        def __call__(self, x):
            barrier.wait(PATIENCE)
            tokens.add(self.ctx.cancellation)
            return x

    opcore_registry.add(Heavy)
    model = opcore.load(net_of("Heavy x -> y"), concurrency=3)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: model(x=one(n)), range(3)))
    assert (len(instances), len(tokens)) == (1 if is_safe else 3, 3)


@pytest.mark.parametrize("limit", [{"concurrency": 2}, {"max_batch": 2}])
@pytest.mark.parametrize(
    ("operators", "cause"),
    [
        (["Add w x -> w", "Copy w -> y"], r"its Add \(operator 0\) changes 'w'"),
        (["Alias w -> v", "Add v x -> v"], "its Add .* changes 'v'"),
        ([operator("If x", then_net=net_of("Copy x -> w")), "Copy w -> y"], "its If .* 'w'"),
        (["Iter -> n", "Add x w -> y"], "its Iter .* blobs that it does not list"),
    ],
)
def test_a_net_with_state_is_refused_by_name(limit, operators, cause):
    with pytest.raises(opcore.NetError, match=f"must take turns: {cause}"):
        opcore.load(net_of(*operators), {"w": one(1)}, **limit)


def test_a_net_with_state_takes_turns_by_default():
    model = opcore.load(net_of("Add w x -> w", "Copy w -> y"), {"w": one(0)})

    async def main():
        return await asyncio.gather(*(model.call_async(x=one(1)) for _ in range(50)))

    assert [each["y"].item() for each in asyncio.run(main())] == list(range(1, 51))


def maybe_feed(inputs, outputs):
    if inputs[0].data:
        outputs[0].feed(inputs[1].data)


@pytest.mark.parametrize(
    "skipper",
    [
        lambda: operator("If c x -> kept", then_net=net_of("Copy x -> kept")),
        lambda: operator("Maybe c x -> kept"),
        lambda: opcore.CreatePythonOperator(maybe_feed, ["c", "x"], ["kept"]),
    ],
)
@pytest.mark.parametrize("optimize", [False, True])
def test_a_blob_that_a_call_skips_never_has_an_earlier_calls_value(
    opcore_registry, skipper, optimize
):
    opcore_registry.add(opcore.op("Maybe", pure=True)(lambda c, x: x if c else None))
    shown = opcore.load(net_of(skipper(), external_output=["kept"]), optimize=optimize)
    assert [list(shown(c=c, x=one(7))) for c in (True, False)] == [["kept"], []]
    used = opcore.load(net_of(skipper(), "Relu kept -> y"), optimize=optimize)
    assert used(c=True, x=one(7))["y"].tolist() == [7]
    with pytest.raises(opcore.MissingBlobError, match="'kept' holds no value"):
        used(c=False, x=one(1))


def test_a_call_that_gives_a_weight_has_the_model_to_itself_and_keeps_its_place(gate):
    net = net_of("Negative w -> v", "Gate x -> a", "Mul a v -> y")
    model = opcore.load(net, {"w": one(1)}, concurrency=8)

    async def main():
        inputs = [{}, {}, {"w": one(5)}, {}, {}]
        calls = asyncio.gather(*(model.call_async(each, x=one(1)) for each in inputs))
        await until(lambda: gate.entered == 2)
        assert model.stats().waiting == 3
        gate.open()
        assert [each["y"].item() for each in await calls] == [-1, -1, -5, -5, -5]

    asyncio.run(main())


def test_an_input_that_the_init_net_fills_must_be_given_where_calls_mix():
    init = net_of(operator("ConstantFill -> x", shape=[1]))
    with pytest.raises(opcore.MissingBlobError, match="no value is given for 'x'"):
        opcore.load(net_of("Relu x -> y"), init, concurrency=2)()


def test_cancelling_a_task_cancels_that_call_alone(gate):
    model = opcore.load(net_of("Gate x -> y"), concurrency=2)

    async def main():
        tasks = [asyncio.create_task(model.call_async(x=one(n))) for n in range(4)]
        await until(lambda: gate.entered == 2)
        for index in (2, 0):
            tasks[index].cancel()
            with pytest.raises(asyncio.CancelledError):
                await tasks[index]
        await until(lambda: (gate.cancelled, gate.entered) == (1, 3))
        gate.open()
        assert [(await tasks[index])["y"].item() for index in (1, 3)] == [1, 3]

    asyncio.run(main())
    assert model.stats()[:7] == (2, 0, 2, 0, 0, 0, 0)


def test_a_timeout_counts_the_wait_and_may_be_one_calls(gate):
    model = opcore.load(net_of("Gate x -> y"), timeout=0.02)
    with ThreadPoolExecutor(1) as pool:
        patient = pool.submit(model, x=one(1), timeout=None)
        asyncio.run(until(lambda: gate.entered))
        with pytest.raises(opcore.RunTimeoutError, match=r"within 0\.02 s"):
            model(x=one(2))
        with pytest.raises(opcore.RunTimeoutError, match=r"within 0\.01 s"):
            asyncio.run(model.call_async(x=one(3), timeout=0.01))
        gate.open()
        assert patient.result()["y"].tolist() == [1]
    stats = model.stats()
    assert (stats.timed_out, gate.entered, list(stats.latency)) == (2, 1, [50, 90, 99, 100])
    assert stats.latency[50] >= 0.03


def test_an_input_may_still_be_named_timeout():
    model = opcore.load(net_of("Relu timeout -> y"))
    assert model(timeout=one(2))["y"].tolist() == [2]
    assert model({"timeout": one(3)}, timeout=PATIENCE)["y"].tolist() == [3]


@pytest.mark.parametrize("max_queue", [0, 3])
def test_a_full_queue_refuses_at_once(gate, max_queue):
    model = opcore.load(net_of("Gate x -> y"), concurrency=2, max_queue=max_queue)

    async def main():
        tasks = [asyncio.create_task(model.call_async(x=one(n))) for n in range(10)]
        await until(lambda: gate.entered == 2)
        with pytest.raises(opcore.OverloadedError, match="Try again later"):
            await model.call_async(x=one(0))
        gate.open()
        return await asyncio.gather(*tasks, return_exceptions=True)

    kinds = [type(each) for each in asyncio.run(main())]
    assert kinds == [dict] * (2 + max_queue) + [opcore.OverloadedError] * (8 - max_queue)
    assert model.stats().refused == 9 - max_queue


def test_a_call_that_would_block_the_loop_that_it_waits_for_is_refused(gate):
    model = opcore.load(net_of("Gate x -> y"))

    async def main():
        task = asyncio.create_task(model.call_async(x=one(1)))
        await until(lambda: gate.entered)
        with pytest.raises(opcore.NetError, match="would block the event loop"):
            model(x=one(2))
        gate.open()
        await task
        assert model(x=one(2))["y"].tolist() == [2]

    asyncio.run(main())


def test_a_model_that_calls_itself_is_refused(opcore_registry):
    opcore_registry.add(opcore.op("Again")(lambda x: model(x=x)["y"]))
    model = opcore.load(net_of("Again x -> y"), concurrency=2)
    with pytest.raises(opcore.NetError, match="called by one of its own operators"):
        model(x=one(1))


def test_a_loop_that_ends_during_a_call_leaves_the_model_usable(gate):
    model = opcore.load(net_of("Gate x -> y"))

    async def main():
        task = asyncio.create_task(model.call_async(x=one(1)))
        await until(lambda: gate.entered)
        return task

    asyncio.run(main())
    gate.open()
    assert model(x=one(2), timeout=PATIENCE)["y"].tolist() == [2]


def test_closing_cancels_the_calls_and_frees_the_weights(gate):
    with ThreadPoolExecutor(3) as pool:
        with opcore.load(net_of("Gate x -> a", "Add a w -> y"), {"w": one(1)}) as model:
            calls = [pool.submit(model, x=one(n)) for n in range(3)]
            asyncio.run(until(lambda: gate.entered and model.stats().waiting == 2))
        assert [type(each.exception()) for each in calls] == [opcore.RunCancelledError] * 3
    assert not model.workspace.has_blob("w")
    model.close()
    with pytest.raises(opcore.NetError, match="is closed"):
        model(x=one(1))


@pytest.mark.parametrize(
    "limits",
    [{"concurrency": 0}, {"max_batch": 1.5}, {"max_queue": -1}, {"max_wait": 1}, {"max_wait": "1"}],
    ids=str,
)
def test_wrong_limits_are_named(limits):
    with pytest.raises(opcore.NetError, match=next(iter(limits))):
        opcore.load(net_of("Relu x -> y"), **limits)


def test_threads_and_tasks_together_get_their_own_answers(opcore_registry):
    seen = set()
    for seed, soak in enumerate(soaks()):
        soak.run(300, seed)
        asyncio.run(until(lambda soak=soak: soak.model.stats()[5:7] == (0, 0)))
        assert soak.model.stats().succeeded >= soak.outcomes["dict"] > 0
        seen.update(soak.outcomes)
    assert seen == {"dict", "ValueError", "RunTimeoutError", "CancelledError", "OverloadedError"}
