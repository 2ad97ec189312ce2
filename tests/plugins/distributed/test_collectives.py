import threading

import numpy as np
import pytest

import opcore
from harness import NET_TYPES, PATIENCE, net_of, operator
from ranks import in_all, join, with_store, worlds


@pytest.fixture
def pair(tmp_path):
    return worlds(tmp_path, 2)


@pytest.fixture
def trio(tmp_path):
    return worlds(tmp_path, 3)


def feed(spaces, **blobs):
    for name, values in blobs.items():
        for ws, value in zip(spaces, values, strict=True):
            ws.feed_blob(name, value)


def run(spaces, *operators, **options):
    in_all(lambda ws: ws.run(net_of(*operators), **options), spaces)


def assert_all_hold(spaces, name, expected):
    for ws in spaces:
        np.testing.assert_array_equal(ws.fetch_blob(name), expected, strict=True)


def small_numbers(*shape, dtype="float32"):
    """Sums of these are exact in any order."""
    return np.random.default_rng(0).integers(0, 9, shape).astype(dtype)


@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3), (70_000,)])
def test_allreduce_gives_each_input_the_sum_of_all(trio, shape):
    for dtype in "float16", "float32", "float64", "int8", "uint8", "int32", "int64":
        a, b = small_numbers(2, 3, *shape, dtype=dtype)
        feed(trio, a=a, b=b)
        run(trio, operator("Allreduce world a b -> a b", engine="GLOO"))
        for name in "ab":
            assert_all_hold(trio, name, (a + b).sum(axis=0, dtype=dtype))


def test_the_outputs_of_a_collective_share_no_memory(pair):
    feed(pair, a=np.ones((2, 4), "float32"), b=np.ones((2, 4), "float32"))
    run(pair, "Allreduce world a b -> a b", operator("Scale a -> a", scale=0.0))
    assert_all_hold(pair, "b", np.full(4, 4, "float32"))


def test_a_size_may_change_between_runs(pair):
    for ws in pair:
        ws.create_blob("x")
        ws.create_net(net_of("Allreduce world x -> x"))
    for size in 2, 5:
        feed(pair, x=np.ones((2, size), "float32"))
        in_all(lambda ws: ws.run("demo"), pair)
        assert_all_hold(pair, "x", np.full(size, 2, "float32"))


@pytest.mark.parametrize("dtype", ["float32", "int16", "uint16", "bool"])
def test_broadcast_gives_each_input_the_first_of_the_root(trio, dtype):
    a, b = small_numbers(2, 3, 4, 5).astype(dtype)
    feed(trio, a=a, b=b)
    run(trio, operator("Broadcast world a b -> a b", root=2))
    assert_all_hold(trio, "a", a[2])
    assert_all_hold(trio, "b", a[2])


@pytest.mark.parametrize("shape", [(), (0,), (4,), (2, 3)])
def test_allgather_is_flat_by_rank_and_then_by_input(trio, shape):
    values = small_numbers(3, 2, *shape, dtype="int64")
    feed(trio, a=values[:, 0], b=values[:, 1])
    run(trio, "Allgather world a b -> all")
    assert_all_hold(trio, "all", values.ravel())


def test_a_ragged_allgather_joins_any_numbers_of_rows(trio):
    rows = small_numbers(5, 2)
    feed(trio, x=[rows[:1], rows[1:1], rows[1:]])
    run(trio, operator("Allgather world x -> all", ragged=True))
    assert_all_hold(trio, "all", rows)


@pytest.mark.parametrize("outputs", ["x", "x shares"])
def test_reduce_scatter_puts_each_share_of_the_sum_first(pair, outputs):
    feed(pair, x=np.float32([[1, 2, 3], [10, 20, 30]]), shares=np.int32([[1, 2]] * 2))
    run(pair, f"ReduceScatter world x shares -> {outputs}")
    assert [ws.fetch_blob("x").tolist() for ws in pair] == [[11, 0, 0], [22, 33, 0]]
    assert_all_hold(pair, "shares", np.int32([1, 2]))


def test_a_barrier_holds_a_rank_until_the_last_has_come(trio):
    early = [ws.run_async(operator("Barrier world")) for ws in trio[:2]]
    with pytest.raises(TimeoutError):
        early[0].wait(0.05)
    trio[2].run(operator("Barrier world"))
    assert all(handle.wait(PATIENCE) for handle in early)


def test_a_clone_has_an_order_and_a_life_of_its_own(pair):
    feed(pair, a=np.float32([[1], [2]]), b=np.float32([[10], [20]]))
    run(pair, "CloneCommonWorld world -> clone")
    sums = ["Allreduce world a -> a", "Allreduce clone b -> b"]
    handles = [pair[0].run_async(operator(each)) for each in sums]
    for each in reversed(sums):
        pair[1].run(operator(each))
    assert all(handle.wait(PATIENCE) for handle in handles)
    assert_all_hold(pair, "a", np.float32([3]))
    run(pair, "DestroyCommonWorld world -> world", sums[1])
    assert_all_hold(pair, "b", np.float32([60]))
    with pytest.raises(opcore.OperatorError, match="it was destroyed"):
        pair[0].run(operator("Barrier world"))


def test_a_store_serves_one_job_after_another(tmp_path):
    with pytest.raises(opcore.OperatorError, match="did not join"):
        join(with_store(tmp_path), 0, 2, timeout=0.01)
    for size in 2, 3, 1, 2:
        feed(spaces := worlds(tmp_path, size), x=np.ones((size, 1), "int32"))
        run(spaces, "Allreduce world x -> x")
        assert_all_hold(spaces, "x", np.int32([size]))


@pytest.mark.parametrize("late", [0, 1])
def test_collectives_keep_the_order_of_the_net_whichever_is_ready_first(pair, late):
    """On one rank `a` is held back until the sum of `b` has been handed to its kernel."""
    b_is_under_way = threading.Event()

    class Watcher(opcore.Observer):
        def operator_started(self, info):
            if info.definition.type == "Barrier":
                b_is_under_way.set()

    def hold(inputs, outputs):
        assert b_is_under_way.wait(PATIENCE)

    sums = ["Allreduce world a -> a", "Allreduce world b -> b", "Barrier world"]
    feed(pair, a=np.float32([[1], [2]]), b=np.float32([[10], [20]]))
    held = [opcore.CreatePythonOperator(hold, ["a"], ["a"])]
    for rank, ws in enumerate(pair):
        net = net_of(*held * (rank == late), *sums)
        ws.create_net(net, type="async_scheduling", num_workers=2)
    pair[late].nets["demo"].add_observer(Watcher())
    in_all(lambda ws: ws.run("demo"), pair)
    assert_all_hold(pair, "a", np.float32([3]))
    assert_all_hold(pair, "b", np.float32([30]))


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_ranks_that_schedule_at_random_sum_the_right_blobs(pair, net_type):
    values = dict(zip("abcdefgh", small_numbers(8, 2, 3), strict=True))
    feed(pair, **values)
    steps = [(f"Relu {x} -> {x}", f"Allreduce world {x} -> {x}") for x in values]
    net = net_of(*(each for step in steps for each in step), external_output=list(values))
    nets = [ws.create_net(net, type=net_type, shuffle_seed=i + 1) for i, ws in enumerate(pair)]
    in_all(lambda compiled: compiled.run(4), nets)
    for name, value in values.items():
        assert_all_hold(pair, name, 8 * value.sum(axis=0))


@pytest.mark.parametrize("net_type", ["dag", "async_dag", "async_polling", "async_scheduling"])
def test_one_worker_goes_on_computing_while_a_collective_waits(pair, net_type):
    """Rank 1 takes part only after rank 0 has run an operator that is listed after its sum."""
    feed(pair, x=np.float32([[1], [2]]))
    tell = operator("StoreAdd store -> count", blob_name="computed")
    net = net_of("Allreduce world x -> x", tell)
    handle = pair[0].run_async(net, type=net_type, num_workers=1)
    pair[1].run(net_of("StoreGet store -> computed", "Allreduce world x -> x"))
    assert handle.wait(PATIENCE)
    assert_all_hold(pair, "x", np.float32([3]))


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("Allreduce store x -> x", {}, "a blob that CreateCommonWorld has made"),
        ("Allreduce world x -> y", {}, "in place"),
        ("Allreduce world x shares -> x shares", {}, "one dtype and one size"),
        ("Allreduce world flags -> flags", {}, "the dtype must be one of"),
        ("Broadcast world store -> store", {}, "tensors of numbers"),
        ("Broadcast world x -> x", {"root": 1}, "has no root 1"),
        ("ReduceScatter world x x -> x", {}, "as integers"),
        ("ReduceScatter world x shares -> x", {}, "cannot be cut"),
        ("CreateCommonWorld store -> other", {"size": 2, "rank": 2}, "has no rank 2"),
        ("CreateCommonWorld x -> other", {"size": 1, "rank": 0}, "FileStoreHandlerCreate"),
        ("CreateCommonWorld store -> other", {"size": 1, "rank": 0, "interface": "no0"}, "no0"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_world_usable(tmp_path, text, arguments, message):
    feed(alone := worlds(tmp_path, 1), x=[np.float32([1, 2])], shares=[[3]], flags=[[True]])
    with pytest.raises(opcore.OpcoreError, match=message):
        run(alone, operator(text, **arguments))
    run(alone, "Allreduce world x -> x")
    assert_all_hold(alone, "x", np.float32([1, 2]))
