"""Folded weights are derived: the user's own stay, and any change to one is noticed."""

import signal
import sys

import numpy as np
import pytest

import opcore
from harness import net_of, operator, operator_types

X = np.float32([1, 2])
INIT = net_of(*(operator(f"ConstantFill -> {name}", shape=[2], value=3.0) for name in "wv"))
# x * w² + v² + w, where w is both folded and read in each call.
NET = net_of("Sqr w -> a", "Sqr v -> b", "Mul x a -> c", "Add c b -> c", "Add c w -> y")
TWO = np.float32([2, 2])


def expected(w):
    return (X * w * w + 9 + w).tolist()


def by_alias(ws):
    ws.run(operator("Alias w -> twin"))
    ws.blobs["twin"].value[...] = 2


def by_update(ws):
    ws.feed_blob("at", np.int32([0, 1]))
    ws.feed_blob("new", TWO)
    ws.run(operator("ScatterAssign w at new -> w"))


def by_removal(ws):
    ws.remove_blob("w")
    ws.feed_blob("w", TWO)


CHANGES = {
    "fed": lambda ws: ws.feed_blob("w", TWO),
    "an operator in place": lambda ws: ws.run(operator("Clip w -> w", max=2.0)),
    "from a child": lambda ws: opcore.Workspace(ws).run(operator("Clip w -> w", max=2.0)),
    "its array": lambda ws: ws.blobs["w"].value.fill(2),
    "a function": lambda ws: ws.run(
        opcore.CreatePythonOperator(lambda x, _: x[0].data.fill(2), ["w"], [])
    ),
    "an alias": by_alias,
    "an update": by_update,
    "removed and fed": by_removal,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_a_folded_weight_counts(change, without_loops):
    model = opcore.load(NET, INIT)
    assert (model(x=X)["y"].tolist(), operator_types(model)) == (expected(3), "Mul Add Add")
    CHANGES[change](model.workspace)
    assert (model(x=X)["y"].tolist(), operator_types(model)) == (expected(2), "Sqr Mul Add Add")


def test_a_change_through_an_array_that_was_taken_long_before_counts():
    model = opcore.load(NET, INIT)
    view = model.workspace.blobs["w"].value[:]
    assert [model(x=X)["y"].tolist() for _ in range(2)] == [expected(3)] * 2
    view[...] = 2
    del view
    assert model(x=X)["y"].tolist() == expected(2)


def test_looking_at_a_weight_or_giving_the_same_values_undoes_nothing():
    model = opcore.load(NET, INIT)
    executor = model.net.executor
    assert model.workspace.blobs["w"].value.tolist() == model.workspace.fetch_blob("v").tolist()
    assert model(x=X, w=np.float32([3, 3]))["y"].tolist() == expected(3)
    assert model.net.executor is executor


def test_a_weight_that_an_alias_in_the_init_net_can_change_is_not_folded():
    init = net_of(*INIT.op, "Alias w -> twin")
    net = net_of("Sqr w -> a", "Add twin x -> twin", "Add a x -> y", external_output=["y"])
    model = opcore.load(net, init)
    assert [model(x=X)["y"].tolist() for _ in range(2)] == [[10, 11], [17, 27]]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_any_moment_of_a_recompilation_loses_nothing():
    def interrupted_call(model, moment):
        calls = iter(range(10**9))

        def count(frame, event, argument):
            if event == "call" and next(calls) == moment:
                signal.raise_signal(signal.SIGINT)

        try:
            sys.setprofile(count)
            model(x=X)
        except KeyboardInterrupt:
            return True
        finally:
            sys.setprofile(None)
        return next(calls) > moment

    moment, was_interrupted = 0, True
    while was_interrupted:
        model = opcore.load(NET, INIT)
        model.workspace.blobs["w"].value.fill(2)
        was_interrupted = interrupted_call(model, moment)
        assert model(x=X)["y"].tolist() == expected(2), moment
        model.workspace.blobs["v"].value.fill(0)
        assert (model(x=X)["y"] + 9).tolist() == expected(2), moment
        moment += 1 + moment // 40
    assert moment > 300
