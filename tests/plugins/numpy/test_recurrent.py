"""The units, padded sequences, and RecurrentNetwork as files hold it."""

import threading

import numpy as np
import pytest
from google.protobuf import text_format

import opcore
from harness import PATIENCE, net_of, operator
from opcore.testing import check_op, run_op

LENGTHS, STEP = np.int32([3, 1, 2]), np.int32([1])
RUNNING = np.array([True, False, True])[:, None]


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def workspace_with(**blobs):
    workspace = opcore.Workspace()
    for name, value in blobs.items():
        workspace.feed_blob(name, value)
    return workspace


def logistic(x):
    return (1 + np.tanh(x / 2)) / 2


@pytest.mark.parametrize("drops", [False, True])
def test_an_lstm_unit_steps_only_the_sequences_that_have_not_ended(drops):
    def reference(hidden, cell, gates, *_):
        i, f, o, g = np.split(gates, 4, axis=2)
        new = logistic(f + 0.5) * cell + logistic(i) * np.tanh(g)
        pairs = (logistic(o) * np.tanh(new), hidden), (new, cell)
        return tuple(np.where(RUNNING, after, before * (not drops)) for after, before in pairs)

    inputs = [normal(1, 3, 2), normal(1, 3, 2) + 1, normal(1, 3, 8), LENGTHS, STEP]
    arguments = {"forget_bias": 0.5, "drop_states": drops}
    for seeded in [0], [1], [0, 1]:
        check_op(
            "LSTMUnit",
            inputs,
            arguments,
            outputs=2,
            reference=reference,
            gradients=[0, 1, 2],
            gradient_outputs=seeded,
        )


@pytest.mark.parametrize("drops", [False, True])
def test_a_gru_unit_steps_only_the_sequences_that_have_not_ended(drops):
    def reference(hidden, gates, *_):
        _, update, candidate = np.split(gates, 3, axis=2)
        new = np.tanh(candidate) + logistic(update) * (hidden - np.tanh(candidate))
        return np.where(RUNNING, new, hidden * (not drops))

    inputs = [normal(1, 3, 2), normal(1, 3, 6), LENGTHS, STEP]
    check_op("GRUUnit", inputs, {"drop_states": drops}, reference=reference, gradients=[0, 1])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([normal(3, 2), normal(3, 6), LENGTHS, STEP], r"shape \[1, batch, size\]"),
        ([normal(1, 3, 2), normal(1, 3, 8), LENGTHS, STEP], "the gates must have shape"),
        ([normal(1, 3, 2), normal(1, 3, 6), STEP], "the lengths and the timestep"),
        ([normal(1, 3, 2), normal(1, 3, 6), STEP, STEP], "3 lengths"),
    ],
)
def test_a_unit_names_what_is_wrong_with_its_inputs(inputs, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_op("GRUUnit", inputs)


def test_padded_sequences_are_packed_reversed_and_unpacked():
    rows, lengths = np.arange(1.0, 6).reshape(5, 1), np.int32([2, 0, 3])
    padded = np.array([[1.0, 0, 3], [2, 0, 4], [0, 0, 5]])[..., None]
    backwards = np.array([[2.0, 0, 5], [1, 0, 4], [0, 0, 3]])[..., None]
    for name, given, expected in [
        ("PackRNNSequence", rows, padded),
        ("UnpackRNNSequence", padded, rows),
        ("ReversePackedSegs", padded, backwards),
    ]:
        check_op(name, [given, lengths], reference=lambda *_, y=expected: y, gradients=[0])
    filled = np.where(padded, padded, np.nan)
    check_op("VariableLengthSequencePadding", [filled, lengths], reference=lambda *_: padded)
    with pytest.raises(opcore.OperatorError, match="from 0 to 3"):
        run_op("ReversePackedSegs", [padded, lengths + 1])


def running_sum(**changes):
    """The arguments of a loop over [x, initial], with the outputs [all, last, steps]."""
    return {
        "step_net": net_of(operator("Add before row -> after")),
        "recurrent_states": ["sums"],
        "initial_recurrent_state_ids": [1],
        "link_internal": ["before", "after", "row"],
        "link_external": ["sums", "sums", "x"],
        "link_offset": [0, 1, 0],
        "alias_src": ["sums", "sums"],
        "alias_dst": ["all", "last"],
        "alias_offset": [1, -1],
    } | changes


def loop(**changes):
    outputs = ["all", "last", "steps"]
    return opcore.CreateOperator(
        "RecurrentNetwork", ["x", "initial"], outputs, **running_sum(**changes)
    )


@pytest.mark.parametrize("steps", [0, 4])
@pytest.mark.parametrize("shape", [(2,), (3, 2), (1, 3, 2)])
def test_a_loop_carries_its_state_from_any_form_of_initial_value(steps, shape):
    x, initial = normal(steps, 3, 2), normal(*shape)
    workspace = workspace_with(x=x, initial=initial)
    workspace.run(loop())
    np.testing.assert_allclose(workspace.fetch_blob("all"), x.cumsum(0) + initial)
    np.testing.assert_allclose(workspace.fetch_blob("last"), x.sum(0, keepdims=True) + initial)
    assert sorted(workspace.blobs) == ["all", "initial", "last", "steps", "x"]


def test_a_step_net_may_be_text_as_in_the_earliest_files():
    step = text_format.MessageToString(net_of(operator("Sum before row extra -> after")))
    workspace = workspace_with(x=np.ones((3, 1, 1)), initial=[0.0], extra=np.ones((1, 1, 1)))
    workspace.run(loop(step_net=step))
    assert workspace.fetch_blob("all").ravel().tolist() == [2, 4, 6]


def test_a_window_shows_what_the_same_step_has_written():
    step = net_of(
        operator("Copy row -> newest"),
        operator("ReduceFrontSum window -> total"),
    )
    moving_sum = opcore.CreateOperator(
        "RecurrentNetwork",
        ["x", "padding", "initial"],
        ["all", "steps"],
        step_net=step,
        recurrent_states=["seen", "sums"],
        initial_recurrent_state_ids=[1, 2],
        link_internal=["row", "newest", "window", "total"],
        link_external=["x", "seen", "seen", "sums"],
        link_offset=[0, 2, 0, 1],
        link_window=[1, 1, 3, 1],
        alias_src=["sums"],
        alias_dst=["all"],
        alias_offset=[1],
    )
    x = np.array([1.0, 2, 4, 8]).reshape(4, 1, 1)
    workspace = workspace_with(x=x, padding=np.zeros((2, 1, 1)), initial=[0.0])
    workspace.run(moving_sum)
    assert workspace.fetch_blob("all").ravel().tolist() == [1, 3, 7, 14]


def test_a_step_that_works_in_place_leaves_the_sequence_alone():
    workspace = workspace_with(x=np.ones((3, 1, 1)), initial=[1.0])
    step = net_of(operator("Add row before -> row"), operator("Copy row -> after"))
    workspace.run(loop(step_net=step))
    assert workspace.fetch_blob("all").ravel().tolist() == [2, 3, 4]
    assert workspace.fetch_blob("x").ravel().tolist() == [1, 1, 1]


def test_the_core_learns_of_the_outer_blobs_of_a_step_net_and_of_no_others():
    step = net_of(operator("Mul row w -> scaled"), operator("Add before scaled -> after"))
    edge = opcore.boundary([loop(step_net=step)])
    assert (edge.needed, edge.written) == (["x", "initial", "w"], ["all", "last", "steps"])


def test_a_loop_is_cancelled_between_steps(opcore_registry):
    entered, calls = threading.Event(), []

    @opcore.op("Pause")
    def pause(x, ctx: opcore.Context):
        calls.append(x)
        cancelled = threading.Event()
        ctx.cancellation.on_cancel(lambda *_: cancelled.set())
        entered.set()
        assert cancelled.wait(PATIENCE)
        return x

    opcore_registry.add(pause)
    workspace = workspace_with(x=np.ones((5, 1, 1)), initial=[0.0])
    handle = workspace.run_async(loop(step_net=net_of(operator("Pause row -> after"))))
    assert entered.wait(PATIENCE)
    handle.cancel()
    with pytest.raises(opcore.RunCancelledError):
        handle.wait(PATIENCE)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"link_offset": [0, 1]}, "must have the same length"),
        ({"link_offset": [0, 2, 0]}, "reaches past"),
        ({"link_external": ["sums", "sums", "initial"]}, "only the states and the first input"),
        ({"alias_src": ["sums", "other"]}, "alias_src names"),
        ({"initial_recurrent_state_ids": [2]}, "among the 2 inputs"),
        ({"step_net": None}, "needs a net"),
        ({"step_net": "op {"}, "is not a net"),
        ({"step_net": net_of(operator("SumElements row -> after"))}, "'after' must be float64"),
    ],
)
def test_a_loop_names_what_is_wrong_with_it(changes, message):
    with pytest.raises(opcore.OpcoreError, match=message):
        workspace_with(x=normal(2, 3, 2), initial=normal(2)).run(loop(**changes))
