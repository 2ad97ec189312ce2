"""Blobs that an operator uses without listing them: in an inner net, or through an alias."""

import numpy as np
import pytest

import opcore
from harness import net_of, operator
from opcore import GradientRegistry, Net
from opcore.proto import NetDef
from opcore.training import ExtractPredictorNet


def branch(*inner, listed=""):
    return operator(f"If c -> {listed}", then_net=net_of(*inner))


def run(net, output, **blobs):
    workspace = opcore.Workspace()
    for name, value in {"c": np.array([True]), **blobs}.items():
        workspace.feed_blob(name, value if name == "c" else np.float32([value]))
    workspace.run(NetDef(op=net.Proto().op))
    return workspace.fetch_blob(output).item()


DOUBLE_A = operator("Scale a -> a", scale=2.0)


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (["Mul x w -> y", branch("Relu z -> w")], "needs blob 'w', which is overwritten by .*If"),
        (["Mul x w -> y", branch(branch("Relu z -> w"))], "needs blob 'w', which is overwritten"),
        (["Alias w -> a", "Mul x w -> y", DOUBLE_A], "needs blob 'w', which is overwritten"),
        (["Alias a -> w", "Mul x w -> y", DOUBLE_A], "needs blob 'w', which is overwritten"),
        (["Alias b -> w", "Alias b -> a", "Mul x w -> y", DOUBLE_A], "needs blob 'w', which is"),
        ([branch("Alias w -> a"), "Mul x w -> y", DOUBLE_A], "needs blob 'w', which is overwr"),
        (["Alias w -> a", "Mul x w -> y", branch(DOUBLE_A)], "needs blob 'w', which is overwr"),
        (["Alias x -> a", DOUBLE_A, "Sqr x -> y"], "'x', which is overwritten through an alias"),
        (
            [operator("Twice c -> ", net=net_of("Sqr w -> y"))],
            "'y', which is overwritten by an inner",
        ),
        ([branch("Alias w -> a", DOUBLE_A, "Sqr w -> y")], "overwrites 'w' through an alias"),
        (["Relu x -> y", branch("Mul y w -> y")], "'y', which is overwritten by .*If"),
    ],
)
def test_a_gradient_that_would_be_wrong_is_refused(forward, message):
    with pytest.raises(opcore.NetError, match=message):
        GradientRegistry.GetBackwardPass(net_of(*forward).op, ["y"])


@pytest.mark.parametrize(
    ("forward", "slope"),
    [
        (["Alias w -> a", "Mul a w -> y"], 6),
        (["Alias w -> a", "StopGradient a -> a", "Mul a w -> y"], 3),
        (["Alias w -> a", "Sqr w -> y", "Alias x -> a", DOUBLE_A], 6),
        (["Sqr w -> y", "StopGradient w -> s", branch("Relu s -> t")], 6),
        ([branch("Mul x x -> h"), "StopGradient h -> h", "Mul h w -> y"], 25),
        ([branch("Mul x w -> h"), "Add h w -> y"], 6),
    ],
)
def test_a_gradient_that_they_leave_right_is_given(forward, slope):
    net = Net(net_of(*forward))
    assert run(net, net.AddGradientOperators(["y"])["w"], w=3, x=5) == slope


def test_an_alias_among_the_skipped_operators_counts():
    net = Net(net_of("Alias w -> a", "Mul x w -> y", DOUBLE_A))
    with pytest.raises(opcore.NetError, match=r"'w', which is overwritten by .*operator 2"):
        net.AddGradientOperators(["y"], skip=1)


def test_a_rule_cannot_quietly_leave_out_what_only_the_inner_net_reads(monkeypatch):
    rules = {"If": lambda op, gradients: ([], [None, *gradients])}
    monkeypatch.setattr(GradientRegistry, "gradient_registry_", rules)
    add = operator("If c x -> h", then_net=net_of("Add x w -> h"))
    with pytest.raises(opcore.NetError, match="'w' would get no gradient"):
        GradientRegistry.GetBackwardPass([add, operator("Mul h w -> y")], ["y"])
    with pytest.warns(opcore.OpcoreWarning, match="'w' would get no gradient"):
        GradientRegistry.GetBackwardPass([add], ["h"])


def test_questions_about_names_see_into_inner_nets():
    net = Net("n")
    assert not net.BlobIsDefined("h")
    net.If("c", [], then_net=net_of("Mul x w -> h"))
    assert net.UsesBlob("w")
    assert net.GetBlobRef("h") == "h"
    assert net.UsedBlobNames() == {"c", "x", "w", "h"}
    assert net.NextBlob("w") != "w"
    assert net.Clone("all", update_external_list=True).Proto().external_input == ["c", "x", "w"]
    net.Proto().op.pop()
    assert not net.BlobIsDefined("h")


@pytest.mark.parametrize(
    ("forward", "condition", "expected"),
    [
        (["Sqr w -> v", branch("Add x v -> y", listed="y")], True, 14),
        (["Sqr w -> v", branch("Add x v -> y")], True, 14),
        (["Sqr w -> y", branch("Add x w -> y", listed="y")], False, 9),
        (["Sqr w -> v", "Alias v -> a", DOUBLE_A, "Add x v -> y"], True, 23),
    ],
)
def test_a_partial_copy_has_all_that_its_outputs_depend_on(forward, condition, expected):
    net = Net(net_of("Relu x -> unrelated", *forward))
    part, (y,) = net.ClonePartial("part", {"x": "given"}, ["y"])
    assert len(part.Proto().op) == len(forward)
    assert "w" in part.Proto().external_input
    assert run(part, y, given=5, w=3, c=np.array([condition])) == expected


def test_a_partial_copy_keeps_the_writer_of_a_control_input():
    net = Net(net_of("Relu x -> first", operator("Relu x -> y", control_input="first")))
    assert net.ClonePartial("p", ["x"], ["y"])[0].Proto().op[0].output == ["p/first"]


def test_a_bound_copy_has_its_own_names_for_what_inner_nets_write():
    net = Net(net_of(branch("Mul x w -> h", "Relu h -> y")))
    _, names = opcore.clone_and_bind_net(net, "copy", "p/")
    assert names == {"c": "c", "x": "x", "w": "w", "h": "p/h", "y": "p/y"}


def test_renaming_follows_the_scope_that_a_kernel_declares(opcore_registry):
    def captures(definition):
        return {name: name for op in definition.arg[0].n.op for name in op.input if name != "item"}

    @opcore.op("Each", scope=captures)
    def each(xs, *, body: NetDef):
        return xs

    opcore_registry.add(each)
    do = operator(
        "Do w s -> s", net=net_of("Relu w -> item"), inner_blobs=["w"], outer_blobs_idx=[0]
    )
    net = Net(net_of(operator("Each item -> y", body=net_of("Add item w -> item")), do))
    by_name, by_position = net.Clone("copy", {"item": "i2", "w": "w2"}).Proto().op
    assert (by_name.input, by_name.arg[0].n.op[0].input) == (["i2"], ["item", "w2"])
    assert (by_position.input, by_position.arg) == (["w2", "s"], do.arg)


def test_a_predictor_is_cut_by_what_inner_nets_and_aliases_use():
    whole = net_of("Relu raw -> x", branch("Add x w -> y"), "Alias y -> a", DOUBLE_A, "Sqr y -> z")
    net, parameters = ExtractPredictorNet(whole, ["x"], ["y"])
    assert parameters == ["c", "w"]
    assert run(net, "y", x=5, w=3) == 16


def test_a_predictor_leaves_out_an_inner_net_that_needs_a_disabled_input():
    whole = net_of("Relu x -> h", branch("Add h label -> e"), "Sqr e -> loss", "Sqr h -> y")
    net, _ = ExtractPredictorNet(whole, ["x"], ["y"], disabled_inputs=["label"])
    assert [op.type for op in net.Proto().op] == ["Relu", "Sqr"]


def test_a_predictor_refuses_training_mode_in_an_inner_net():
    whole = net_of(branch(operator("Dropout x -> y mask", is_test=0)))
    with pytest.raises(opcore.NetError, match="is_test=0"):
        ExtractPredictorNet(whole, ["x"], ["y"])
