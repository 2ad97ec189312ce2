"""Gradients through If, While and Do, against finite differences."""

import numpy as np
import pytest

import opcore
from opcore.pipeline.net_builder import NetBuilder, ops
from opcore.training import ModelHelper, brew

START = {"x": np.array([0.3, -0.7, 0.9]), "w": np.array([0.8, 0.5, -1.1]), "y": np.full(3, 0.4)}


def workspace(values):
    ws = opcore.Workspace()
    for name, value in values.items():
        ws.feed_blob(name, value)
    return ws


def check(net, wanted, start=START, **others):
    """The net leaves its result in `y`."""
    net.SumElements(net.Mul(["y", "y"], "squares"), "loss")
    forward = net.Clone("forward")
    gradients = net.AddGradientOperators({"loss": "one"})
    others["one"] = np.array(1.0)
    ws = workspace(start | others)
    compiled = ws.create_net(net)
    for _ in range(2):
        for name, value in (start | others).items():
            ws.feed_blob(name, value)
        ws.run(compiled)

    def loss(name, step):
        moved = workspace(start | others | {name: start[name] + step})
        moved.run(forward)
        return moved.fetch_blob("loss")

    for name in wanted:
        slopes = [(loss(name, step) - loss(name, -step)) / 2e-6 for step in np.eye(3) * 1e-6]
        np.testing.assert_allclose(ws.fetch_blob(gradients[name]), slopes, rtol=1e-5, atol=1e-7)
    return gradients


def counted(rounds):
    with ops.Condition():
        ops.Add(["i", ops.Const(1)], "i")
        ops.LE(["i", ops.Const(rounds)])


def builder():
    return NetBuilder(_use_control_ops=True, initial_scope=[*START, "i"])


@pytest.mark.parametrize("taken", [True, False])
@pytest.mark.parametrize("has_else", [True, False])
def test_the_gradient_follows_the_branch_that_ran_or_passes_a_skipped_one(taken, has_else):
    with builder() as built:
        with ops.IfNet(ops.Const(taken)):
            ops.Mul([ops.Tanh("x"), "w"], "y")
        if has_else:
            with ops.Else():
                ops.Mul(["x", "x"], "y")
    (net,) = built.get()
    check(net, "xw" if has_else else "xwy")


@pytest.mark.parametrize("rounds", [0, 1, 4])
def test_a_loop_may_overwrite_its_state_and_sums_the_gradients_of_its_weights(rounds):
    with builder() as built, ops.WhileNet():
        counted(rounds)
        ops.Mul(["y", "w"], "y")
        ops.Tanh(ops.Add(["y", "x"], "y"), "y")
    check(built.get()[0], "xwy", i=np.array(0))


def test_a_gradient_that_needs_several_rounds_to_reach_a_blob_reaches_it():
    with builder() as built, ops.WhileNet():
        counted(3)
        ops.Sin("x", "y")
        ops.Exp("w", "x")
        ops.Mul(["w", "w"], "w")
    check(built.get()[0], "xwy", i=np.array(0))


def test_branches_and_loops_nest():
    with builder() as built, ops.WhileNet():
        counted(3)
        with ops.IfNet(ops.LT(["i", ops.Const(3)])):
            ops.Const(0, "j")
            with ops.WhileNet():
                with ops.Condition():
                    ops.LE([ops.Add(["j", ops.Const(1)], "j"), "i"])
                ops.Sin(ops.Add([ops.Mul(["y", "w"]), "x"]), "y")
        ops.Mul(["x", ops.Cos("y")], "x")
        ops.Add(["x", "y"], "y")
    check(built.get()[0], "xwy", i=np.array(0))


@pytest.mark.parametrize("net_type", ["simple", "dag"])
def test_an_operator_need_not_list_its_blobs_and_its_condition_net_has_a_gradient(net_type):
    test, body, net = opcore.Net("test"), opcore.Net("body"), opcore.Net("loop")
    test.Mul(["y", "w"], "y")
    test.LE([test.Add(["i", test.Const(1)], "i"), test.Const(2)], "go")
    body.Add([body.Sin("y"), "x"], "y")
    for each in (test, body, net):
        each.Proto().type = net_type
    net.While([net.Const(True, "go")], [], cond_net=test.Proto(), loop_net=body.Proto())
    check(net, "xwy", i=np.array(0))


def test_do_translates_the_names_of_gradients():
    body, net = opcore.Net("body"), opcore.Net("outer")
    body.Mul([body.Exp("w", "y"), "a"], "x")
    bound = {"inner_blobs": ["w", "a", "x"], "outer_blobs_idx": [0, 1, 2]}
    net.Do(["x", "w", net.CreateScope([], "scope")], ["y", "scope"], net=body.Proto(), **bound)
    check(net, "xw")


@pytest.mark.parametrize("taken", [True, False])
def test_brew_cond_may_write_a_new_blob_and_look_up_rows(taken):
    model, first, second = (ModelHelper(name) for name in ("outer", "first", "second"))
    first.net.Gather(["x", first.net.Const(np.array([2, 0, 2]))], "y")
    second.net.Mul([second.net.StopGradient(second.net.Copy("x")), "w"], "y")
    brew.cond(model, "taken", ["x", "w", "y"], first, second)
    start = {name: START[name] for name in "xw"}
    check(model.net, "xw" if taken else "w", start, taken=np.array(taken))


def test_brew_loop_may_update_a_counter_before_it_writes_its_condition():
    model, body, test = (ModelHelper(name) for name in ("outer", "body", "test"))
    body.net.Tanh(body.net.Mul(["y", "w"]), "y")
    test.net.LE([test.net.Add(["i", test.net.Const(1)], "i"), test.net.Const(3)], "go")
    brew.loop(model, "go", ["i", "go", "w", "y"], body, test)
    check(model.net, "wy", i=np.array(0), go=np.array(True))


def test_a_blob_that_every_branch_overwrites_passes_nothing_to_its_earlier_writer():
    with builder() as built:
        ops.Floor("w", "y")
        with ops.IfNet(ops.Const(True)):
            ops.Exp("x", "y")
        with ops.Else():
            ops.Sin("x", "y")
    assert "w" not in check(built.get()[0], "x")


def test_the_gradient_uses_the_random_numbers_of_the_forward_run():
    with builder() as built, ops.IfNet(ops.Const(True)):
        ops.Dropout("x", ["y", "mask"], ratio=0.5, is_test=False)
    (net,) = built.get()
    gradients = net.AddGradientOperators(["y"])
    ws = workspace({"x": np.ones(100, "float32"), "y": np.ones(100, "float32")})
    ws.run(net)
    np.testing.assert_array_equal(ws.fetch_blob(gradients["x"]), ws.fetch_blob("y"))


def test_a_refusal_names_the_inner_operator_and_leaves_the_net_unchanged():
    with builder() as built:
        with ops.IfNet(ops.Const(True)):
            ops.Floor("w", "x")
        with ops.IfNet(ops.Const(True)):
            ops.Exp("x", "y")
    (net,) = built.get()
    before = str(net.Proto())
    with pytest.raises(opcore.NetError, match="Floor has no gradient"):
        net.AddGradientOperators(["y"])
    assert str(net.Proto()) == before


def test_a_tape_is_no_external_input():
    with builder() as built, ops.IfNet(ops.Const(True)):
        ops.Exp("x", "y")
    (net,) = built.get()
    net.AddGradientOperators(["y"])
    assert list(net.Proto().external_input) == ["x"]


def test_a_builder_with_control_ops_joins_its_nets_and_refuses_steps():
    with builder() as built:
        ops.Exp("x", "a")
        ops.net(name="later").Sin("a", "b")
    with builder():
        with pytest.raises(opcore.NetError, match="not steps"):
            ops.loop(3)
        with pytest.raises(opcore.NetError, match="cannot stop"):
            ops.stop_if("b")
    (net,) = built.get()
    assert [op.type for op in net.Proto().op] == ["Exp", "Sin"]
