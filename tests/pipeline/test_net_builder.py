import numpy as np
import pytest

import opcore
from opcore.pipeline.net_builder import NetBuilder, ops


def run(builder, **blobs):
    ws = opcore.Workspace()
    for name, value in blobs.items():
        ws.feed_blob(name, value)
    ws.run(opcore.to_execution_step(builder), timeout=20)
    return ws


def add_to(total, amount):
    ops.Add([total, amount if opcore.BlobReference is type(amount) else ops.Const(amount)], total)


def test_an_inner_loop_restarts_and_takes_its_count_from_a_blob():
    with NetBuilder() as builder:
        total = ops.Const(0)
        with ops.loop(5) as outer, ops.loop(outer.iter()) as inner:
            add_to(total, inner.iter())
    assert run(builder).fetch_blob(total) == sum(sum(range(n)) for n in range(5))


def test_a_loop_that_stopped_can_be_entered_again():
    with NetBuilder() as builder:
        total = ops.Const(0)
        with ops.loop(3), ops.loop() as inner:
            add_to(total, 1)
            ops.stop_if(ops.Reshape(ops.GE([inner.iter(), ops.Const(1)]), 2, shape=[1])[0])
    assert run(builder).fetch_blob(total) == 6


def test_a_stop_inside_if_leaves_only_the_if():
    with NetBuilder() as builder:
        total = ops.Const(0)
        with ops.loop(4):
            with ops.If(ops.Const(True)):
                ops.stop()
                add_to(total, 100)
            add_to(total, 1)
    assert run(builder).fetch_blob(total) == 4


@pytest.mark.parametrize(("x", "expected"), [(9, 1), (4, 10), (0, 100)])
def test_one_branch_runs_even_if_it_overwrites_its_condition(x, expected):
    with NetBuilder() as builder:
        total, is_large = ops.Const(0), ops.GT(["x", ops.Const(5)])
        with ops.If(is_large) as branch:
            ops.Const(False, is_large)
            add_to(total, 1)
        with branch.Elif(ops.GT(["x", ops.Const(2)])) as branch:
            add_to(total, 10)
        with branch.Else():
            add_to(total, 100)
    assert run(builder, x=x).fetch_blob(total) == expected


@pytest.mark.parametrize("stops", [False, True])
def test_a_guard_tells_whether_it_ended_early(stops):
    with NetBuilder() as builder:
        total = ops.Const(0)
        with ops.stop_guard() as guard:
            ops.stop_if(ops.Const(stops))
            add_to(total, 1)
    ws = run(builder)
    assert (ws.fetch_blob(guard.has_stopped()), ws.fetch_blob(total)) == (stops, not stops)


def test_operator_blocks_nest_and_keep_their_new_blobs():
    with NetBuilder(initial_scope=["last"]) as builder:
        n, evens, odds = ops.Const(0), ops.Const(0), ops.Const(0)
        with ops.WhileNet():
            with ops.Condition():
                add_to(n, 1)
                ops.LE([n, ops.Const(5)])
            rest = ops.Mod(n, divisor=2)
            ops.Copy(n, "last")
            with ops.IfNet(ops.EQ([rest, ops.Const(0)])):
                add_to(evens, n)
            with ops.Else():
                add_to(odds, n)
    ws = run(builder, last=0)
    assert [ws.fetch_blob(each) for each in (evens, odds, "last")] == [6, 9, 5]
    assert not ws.has_blob(rest)


def test_constants_take_their_types_from_python():
    with NetBuilder() as builder:
        blobs = [ops.Const(each) for each in (1, 1.5, True, "text")]
    assert [run(builder).fetch_blob(each).dtype for each in blobs] == [
        np.int64,
        np.float32,
        bool,
        object,
    ]


def test_a_builder_prefixes_the_names_of_nets_only_while_it_is_open():
    with NetBuilder("outer"), NetBuilder("inner"):
        assert opcore.Net("x").Name().startswith("outer/inner/x")
    assert opcore.Net("x").Name().startswith("x")


@pytest.mark.parametrize(
    ("blocks", "inside", "message"),
    [
        (ops.loop, lambda: None, "never end"),
        (ops.Else, lambda: None, "right after"),
        (ops.WhileNet, lambda: None, "must start with"),
        (ops.Condition, lambda: None, "comes first"),
        (lambda: ops.IfNet("c"), ops.stop, "cannot stop"),
    ],
)
def test_misplaced_blocks_are_refused(blocks, inside, message):
    with pytest.raises(opcore.NetError, match=message), NetBuilder(), blocks():
        inside()
    assert not hasattr(ops, "Add")


def test_a_builder_that_requires_a_stop_refuses_to_end_without_one():
    with pytest.raises(AssertionError, match="needs a stop"), NetBuilder(_stop_blob_required=True):
        ops.Const(1)
