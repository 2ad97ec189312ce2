import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import opcore
from harness import NET_TYPES, PATIENCE, THREADED, increment, net_of, operator, workspace_with
from opcore.runtime.executor import _executor, _ready_queue


def meeting(parties, **options):
    """An operator that ends only when `parties` of it run at once, and tells nobody it waits."""
    barrier = threading.Barrier(parties, timeout=PATIENCE)
    return opcore.op("Meet", **options)(lambda *_: barrier.wait())


def where(threads, **options):
    return opcore.op("Where", **options)(lambda *_: threads.append(threading.current_thread()))


def fan(kind, count, **fields):
    return net_of(*[f"{kind} x -> y{i}" for i in range(count)], **fields)


@pytest.fixture
def never_stalls(monkeypatch):
    monkeypatch.setattr(_ready_queue, "_STALL_SECONDS", 10 * PATIENCE)


@pytest.mark.parametrize("net_type", THREADED)
def test_independent_operators_that_may_block_run_together(net_type, never_stalls):
    ws = workspace_with(meeting(3))
    ws.create_net(fan("Meet", 3, type=net_type, num_workers=3)).run(3)
    assert sorted(int(ws.fetch_blob(f"y{i}")) for i in range(3)) == [0, 1, 2]


@pytest.mark.parametrize(
    "options", [{"type": each} for each in THREADED] + [{"type": "dag", "root_tasks_inline": True}]
)
def test_blocked_operators_do_not_starve_a_small_pool(options):
    assert workspace_with(meeting(3)).run(fan("Meet", 3, num_workers=1), **options)


def test_an_operator_that_waits_through_its_token_gives_up_its_place_at_once(never_stalls):
    changed, arrived = threading.Condition(), []

    @opcore.op("Gather")
    def gather(x, ctx):
        with changed:
            arrived.append(x)
            changed.notify_all()
            return ctx.cancellation.wait_for(changed, lambda: len(arrived) == 20, PATIENCE)

    ws = workspace_with(gather)
    ws.run(fan("Gather", 20, type="async_scheduling", num_workers=1))
    assert all(ws.fetch_blob(f"y{i}") for i in range(20))


@pytest.mark.parametrize("net_type", THREADED)
def test_no_more_operators_run_at_once_than_there_are_workers(net_type, never_stalls):
    barrier, places = threading.Barrier(2, timeout=PATIENCE), threading.Semaphore(2)

    @opcore.op("Pair")
    def pair(x):
        assert places.acquire(blocking=False)
        barrier.wait()
        places.release()

    assert workspace_with(pair).run(fan("Pair", 40, type=net_type, num_workers=2))


def test_long_pure_chains_are_shared_out():
    assert workspace_with(meeting(2, pure=True)).run(fan("Meet", 2, type="dag", num_workers=2))


def test_cheap_operators_come_to_run_as_one_loop_on_the_callers_thread(monkeypatch):
    monkeypatch.setattr(_executor, "WORTH_A_THREAD_SECONDS", PATIENCE)
    order = []
    note = opcore.op("Note", pure=True)(lambda x, *, n: order.append((n, threading.get_ident())))
    operators = [operator(f"Note x -> y{n}", n=n) for n in range(50)]
    net = workspace_with(note).create_net(
        net_of(*operators, type="async_scheduling", num_workers=4)
    )
    net.run(3)
    assert order[-50:] == [(n, threading.get_ident()) for n in range(50)]


def test_a_net_that_becomes_slow_goes_back_to_threads():
    barrier, mode = threading.Barrier(2, timeout=PATIENCE), ["cheap"]
    actions = {"cheap": int, "slow": lambda: time.sleep(0.05), "meet": barrier.wait}
    ws = workspace_with(opcore.op("Vary", pure=True)(lambda x: actions[mode[0]]()))
    net = ws.create_net(fan("Vary", 2, type="async_scheduling", num_workers=2))
    net.run(10)
    mode[0] = "slow"
    net.run(3)
    mode[0] = "meet"
    assert net.run()


@pytest.mark.parametrize(
    ("options", "kernel_options"),
    [
        ({"type": "simple"}, {}),
        ({"type": "dag", "root_tasks_inline": True}, {"blocks": False}),
        ({"type": "dag", "depth_first": True}, {"pure": True}),
        ({"type": "dag"}, {"pure": True, "multithreaded": True}),
    ],
)
def test_work_that_is_not_to_be_shared_stays_on_the_callers_thread(options, kernel_options):
    threads = []
    workspace_with(where(threads, **kernel_options)).run(fan("Where", 8, num_workers=4), **options)
    assert threads == [threading.current_thread()] * 8


def test_the_polling_thread_runs_no_operator():
    threads = []
    workspace_with(where(threads, pure=True)).run(fan("Where", 4, type="async_polling"))
    assert len(threads) == 4
    assert threading.current_thread() not in threads


@pytest.mark.parametrize(("single_pool", "name"), [(False, "opcore-cpu:3"), (True, "MainThread")])
def test_each_numa_node_has_its_own_pool(single_pool, name):
    threads, far = [], opcore.DeviceOption(0, numa_node_id=3)
    net = net_of("Where x -> a", operator("Where a -> b", device_option=far), type="parallel")
    compiled = workspace_with(where(threads)).create_net(net, single_pool=single_pool)
    compiled.run()
    assert (compiled.chains, threads[1].name) == ([[0], [1]], name)


@pytest.mark.parametrize(("net_type", "shared"), [("async_scheduling", True), ("dag", False)])
def test_nets_share_pools_unless_their_type_says_otherwise(net_type, shared):
    first, second = (
        workspace_with(increment).create_net(fan("Inc", 2), type=net_type) for _ in "12"
    )
    assert (first.executor.schedule.pools == second.executor.schedule.pools) is shared


def test_a_control_input_orders_but_is_not_passed():
    ws = workspace_with(increment)
    late = operator("Inc x -> b", control_input=["a", "absent"])
    net = ws.create_net(net_of("Inc x -> a", late, type="dag"))
    net.run()
    assert (net.chains, ws.fetch_blob("b")[0]) == ([[0, 1]], 2)


def test_the_blobs_of_a_nested_net_count_as_hazards():
    holder = opcore.op("Holder")(lambda *, body: None)
    net = net_of(operator("Holder", body=net_of("Inc x -> x")), "Inc x -> y", type="dag")
    assert workspace_with(holder, increment).create_net(net).chains == [[0, 1]]


def test_inference_mode_makes_one_group_of_a_synchronous_net():
    net = workspace_with(increment).create_net(fan("Inc", 3, type="dag"), inference_mode=True)
    assert net.chains == [[0, 1, 2]]


def test_simple_refcount_empties_intermediates_only():
    ws = workspace_with(increment)
    operators = ["Inc x -> a", "Inc a -> b", "Inc b -> c", "Inc x -> x"]
    ws.create_net(net_of(*operators, type="simple_refcount", external_output=["b"])).run(2)
    assert [name for name, blob in ws.blobs.items() if blob.is_empty] == ["a"]
    assert ws.fetch_blob("c")[0] == 5


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_one_net_run_from_several_threads_takes_turns(net_type):
    @opcore.op("Slow", inplace=True)
    def slow(x):
        time.sleep(0)  # Invites a switch between the read and the write.
        return x + 1

    ws = workspace_with(slow, y=0)
    net = ws.create_net(net_of("Slow x -> x", "Slow y -> y", type=net_type))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: net.run(5), range(20)))
    assert ws.fetch_blob("y") == 100


def test_threads_with_their_own_workspaces_do_not_disturb_each_other():
    def work(number):
        def add(x):
            return x + 1 if number % 2 else 1 / 0

        ws = workspace_with(opcore.op("Add")(add), x=number)
        try:
            ws.create_net(fan("Add", 6, type="async_scheduling", num_workers=2)).run(10)
        except ZeroDivisionError:
            return None
        return ws.fetch_blob("y5")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(16))) == [n + 1 if n % 2 else None for n in range(16)]


def test_a_net_that_runs_itself_is_refused():
    ws = workspace_with(opcore.op("Again")(lambda ctx: ctx.workspace.run("demo")))
    with pytest.raises(opcore.NetError, match="run by one of its own operators"):
        ws.create_net(net_of("Again -> y")).run()


# For operator i, the two earlier operators whose outputs it reads.
SHAPES = {
    "line": lambda i, rng: (i - 1, i - 1),
    "fan": lambda i, rng: (0, 0),
    "ladder": lambda i, rng: (i - 1 - i % 2, i - 2 - i % 2),
    "random": lambda i, rng: (rng.randrange(-1, i), rng.randrange(-1, i)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_net_needs_no_recursion(shape):
    rng, net, depths = random.Random(0), net_of(type="dag"), {-1: 0}
    for i in range(10_000):
        parents = [max(-1, min(parent, i - 1)) for parent in SHAPES[shape](i, rng)]
        net.op.add(type="Deeper", input=[f"n{parent}" for parent in parents], output=[f"n{i}"])
        depths[i] = max(depths[parent] for parent in parents) + 1
    deeper = opcore.op("Deeper", pure=True)(lambda a, b: max(a, b) + 1)
    ws = workspace_with(deeper, **{"n-1": 0})
    for options in ({}, {"shuffle_seed": 1}):
        ws.remove_blob("n9999")
        ws.run(net, **options)
        assert ws.fetch_blob("n9999") == depths[9999]
