"""Aliases see each other's writes, and an array that something has kept never changes."""

import threading

import numpy as np
import pytest

import opcore
from harness import NET_TYPES, PATIENCE, net_of, operator

SIZES = [4, 300, 80_000]
WRITERS = {
    "in place with a buffer": operator("Relu a -> a"),
    "not in place": operator("Copy x -> a"),
    "a ufunc's shortcut": operator("Add x x -> a"),
    "several outputs": operator("MomentumSGDUpdate x m one a -> x m a"),
    "an update": operator("ScatterWeightedSum a one first row one -> a"),
    "on torch": operator("Sum a x -> a", engine="TORCH"),
    "an inner net": operator("If yes", then_net=net_of("Relu a -> a")),
    "an inner net that lists it": operator("If yes a -> a", then_net=net_of("Relu a -> a")),
    "a Python function": opcore.CreatePythonOperator(lambda _, y: y[0].data.fill(5), [], ["a"]),
    "one in place": opcore.CreatePythonOperator(lambda x, _: x[0].data.fill(5), ["a"], ["a"]),
}


def workspace(size):
    ws = opcore.Workspace()
    for name, value in {"a": -2, "x": -3, "m": 1}.items():
        ws.feed_blob(name, np.full(size, value, "float32"))
    for name, value in {"one": np.float32([1]), "row": np.float32([9])}.items():
        ws.feed_blob(name, value)
    ws.feed_blob("first", np.int32([0]))
    ws.feed_blob("yes", [True])
    return ws


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("alias", ["Alias a -> b", "Alias b -> a"])
def test_an_alias_sees_a_write(alias, writer, size):
    alone, ws = workspace(size), workspace(size)
    ws.feed_blob("b", ws.fetch_blob("a"))
    ws.run(operator(alias))
    for each in (alone, ws):
        each.create_net(net_of(WRITERS[writer])).run(2)
    assert alone.fetch_blob("a")[0] != -2
    for name in "ab":
        np.testing.assert_array_equal(ws.fetch_blob(name), alone.fetch_blob("a"))


def test_an_alias_follows_its_blob_while_the_memory_would_do():
    ws = workspace(4)
    ws.run([operator("Alias a -> b"), operator("Reshape a -> a old", shape=[2, 2])])
    ws.feed_blob("a", np.float32([[1, 2], [3, 4]]))
    assert ws.fetch_blob("b").tolist() == [1, 2, 3, 4]
    ws.feed_blob("a", np.float32([5, 6, 7]))
    ws.run(operator("Negative a -> a"))
    assert ws.fetch_blob("b").tolist() == [1, 2, 3, 4]


def test_a_new_alias_leaves_the_old_one_behind():
    ws = workspace(1)
    ws.run(net_of("Alias a -> b", "Alias x -> b", "Negative b -> b"))
    assert [ws.fetch_blob(name).item() for name in "abx"] == [-2, 3, 3]


def test_an_alias_of_a_part_sees_writes_and_passes_its_own_on(opcore_registry):
    opcore_registry.add(opcore.op("Tail", pure=True, aliases={0: 0})(lambda x: x[2:]))
    ws = workspace(4)
    ws.run(net_of("Tail a -> b", "Copy x -> a", "Negative b -> b"))
    assert (ws.fetch_blob("a").tolist(), ws.fetch_blob("b").tolist()) == ([-3, -3, 3, 3], [3, 3])


BOUND = {"inner_blobs": ["p", "q"], "outer_blobs_idx": [0, 1]}
MAKERS = {
    "another net": [operator("Alias a -> b")],
    "a chain of them": [operator("Alias a -> c"), operator("Alias c -> b")],
    "an inner net": [operator("If yes", then_net=net_of("Alias a -> b"))],
    "a net with its own names": [
        operator("CreateScope -> s"),
        operator("Do a s -> b s", net=net_of("Alias p -> local", "Alias local -> q"), **BOUND),
    ],
}


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize("when", ["before", "after its creation", "within"])
def test_aliases_are_ordered_as_one_blob_whoever_made_them(maker, when):
    for seed in range(1, 12):
        ws, reader = workspace(1), net_of("Copy b -> y", "Negative a -> a")
        ws.feed_blob("b", np.float32([0]))
        if when == "before":
            ws.run(MAKERS[maker])
        net = net_of(*MAKERS[maker], *reader.op) if when == "within" else reader
        compiled = ws.create_net(net, type="dag", shuffle_seed=seed)
        if when == "after its creation":
            assert len(compiled.chains) == 2
            ws.run(MAKERS[maker])
        compiled.run()
        assert [ws.fetch_blob(name).item() for name in "yb"] == [-2, 2]


@pytest.mark.parametrize("when", ["before", "after its creation", "after a run"])
def test_a_pass_keeps_a_write_that_only_an_alias_reads(when):
    ws, net = workspace(1), net_of("Negative x -> a", "Copy b -> y", "Copy x -> a")
    ws.feed_blob("b", np.float32([0]))
    if when == "before":
        ws.run(operator("Alias a -> b"))
    compiled = ws.create_net(net, passes=["dead-code"])
    if when == "after a run":
        compiled.run()
        assert "2 operators" in repr(compiled)
    if when != "before":
        ws.run(operator("Alias a -> b"))
    compiled.run()
    assert [ws.fetch_blob(name).item() for name in "yb"] == [3, -3]


def test_two_names_for_one_blob_of_a_grandparent_are_ordered():
    child = opcore.Workspace(opcore.Workspace(workspace(1), forward={"p": "a", "q": "a"}))
    assert child.create_net(net_of("Copy p -> y", "Negative q -> q"), type="dag").chains == [[0, 1]]


KEEPERS = {
    "the array": {"function": lambda x: x},
    "a view": {"function": lambda x: x[:1]},
    "a tensor": {"function": lambda x: x[:1], "arrays": "torch"},
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("keeper", KEEPERS)
def test_a_kept_input_is_not_changed_by_a_later_write(opcore_registry, keeper, writer, size):
    kept, options = [], KEEPERS[keeper].copy()
    function = options.pop("function")
    keep = opcore.op("Keep", pure=True, **options)(
        lambda x: kept.append((function(x), x[0].item()))
    )
    opcore_registry.add(keep)
    alone, ws = workspace(size), workspace(size)
    alone.create_net(net_of(WRITERS[writer])).run(3)
    ws.create_net(net_of("Keep a", WRITERS[writer])).run(3)
    assert [array[0].item() for array, _ in kept] == [then for _, then in kept]
    np.testing.assert_array_equal(ws.fetch_blob("a"), alone.fetch_blob("a"))


@pytest.mark.parametrize("net_type", NET_TYPES)
@pytest.mark.parametrize("prelude", [[], ["Alias a -> b"]])
def test_an_array_that_nothing_has_kept_is_updated_where_it_is(net_type, prelude):
    ws = workspace(300)
    address = ws.blobs["a"].value.ctypes.data
    net = net_of(*prelude, WRITERS["an update"], "Relu a -> a")
    ws.create_net(net, type=net_type, enable_profiling=False).run(3)
    assert ws.blobs["a"].value.ctypes.data == address


def test_nets_that_run_at_once_on_one_blob_lose_no_update(opcore_registry):
    inside, go_on = threading.Event(), threading.Event()

    @opcore.op("Bump", updates={0: 0})
    def bump(x, *, waits: bool = False):
        if waits:
            inside.set()
            assert go_on.wait(PATIENCE)
        x += 1
        return x

    opcore_registry.add(bump)
    ws = workspace(1)
    slow = ws.run_async(operator("Bump a -> a", waits=1))
    assert inside.wait(PATIENCE)
    ws.run(operator("Bump a -> a"))
    go_on.set()
    slow.wait(PATIENCE)
    assert ws.fetch_blob("a").item() == 0
