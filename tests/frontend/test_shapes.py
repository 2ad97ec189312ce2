import numpy as np
import pytest

import opcore
from harness import net_of, operator
from opcore import Net, infer_shapes
from opcore.proto import OperatorDef


def test_shapes_flow_through_init_forward_and_backward_nets():
    init, net = Net("init"), Net("n")
    weights = [init.XavierFill([], "w", shape=[4, 6]), init.ConstantFill([], "b", shape=[4])]
    hidden, _ = net.Dropout(net.FC(["x", *weights], "fc"), 2, is_test=0)
    _, loss = net.SoftmaxWithLoss([hidden, "label"], ["p", "loss"])
    net.Reshape(["p", net.Shape(net.Transpose("p"))], ["turned", "old"])
    net.AddGradientOperators([loss])
    found = infer_shapes([init, net.Proto()], {"x": [5, 2, 3], "label": [5]}, {"label": "int32"})
    shapes = {name: found[name].shape for name in ("fc", "loss", "turned", "w_grad", "x_grad")}
    assert shapes == {
        "fc": (5, 4),
        "loss": (),
        "turned": (4, 5),
        "w_grad": (4, 6),
        "x_grad": (5, 2, 3),
    }
    assert (found["fc"].dtype, found["old"].dtype) == (np.float32, np.int64)


def test_weights_keep_their_shape_through_an_update():
    net = Net("n")
    rate = net.LearningRate(net.Iter("iter", "iter"), base_lr=0.1, policy="fixed")
    net.WeightedSum(["w", net.Const([1.0]), "w_grad", rate], "w")
    shapes = {"iter": [1], "w": [2, 3], "w_grad": [2, 3]}
    assert infer_shapes([net], shapes, {"iter": "int64"})["w"].shape == (2, 3)


def test_unknown_lengths_do_not_stop_a_segment_sum():
    net = Net("n")
    net.SparseLengthsSum(["table", "ids", "lengths"], "y")
    shapes = {"table": [10, 3], "ids": [7], "lengths": [2]}
    assert infer_shapes([net], shapes, {"ids": "int64", "lengths": "int32"})["y"].shape == (2, 3)


def test_what_depends_on_values_or_on_unknown_blobs_is_left_out():
    net = Net("n")
    net.Relu(net.BooleanMask(["x", "mask"], "masked"), "after")
    net.Unique("ids", ["unique", "remap"])
    net.Relu("absent", "y")
    net.Relu("x", "rewritten")
    net.Relu("absent", "rewritten")
    net.MatMul(["x", "ids"], "refused")
    net.GatherRanges(["x", "ranges"], ["gathered", "lengths"])
    shapes = {"x": [4], "mask": [4], "ids": [4], "ranges": [3, 1, 2]}
    found = infer_shapes([net], shapes, {"mask": bool, "ids": "int32", "ranges": "int32"})
    assert set(found) == {*shapes, "remap", "lengths"}


def test_a_workspace_supplies_values_and_stays_as_it_was():
    net, workspace = Net("n"), opcore.Workspace()
    net.Negative("x", "x")
    net.Sqr("x", "y")
    net.Unique("ids", "unique")
    fed = {"x": np.ones(1000, "f"), "y": np.zeros(1000, "f"), "ids": np.int32([3, 3, 5])}
    for name, value in fed.items():
        workspace.feed_blob(name, value)
    assert infer_shapes([net], workspace=workspace)["unique"].shape == (2,)
    np.testing.assert_equal({n: blob.fetch() for n, blob in workspace.blobs.items()}, fed)


def test_operators_with_side_effects_are_not_run(opcore_registry):
    calls = []
    opcore_registry.add(opcore.op("Noisy")(lambda x: calls.append(x) or x))
    net = Net("n")
    net.Noisy("x", "y")
    assert set(infer_shapes([net], {"x": [1]})) == {"x"}
    assert not calls


def test_an_impossible_shape_is_refused():
    with pytest.raises(opcore.NetError, match=r"\[-1, 2\] is not a possible shape for blob 'x'"):
        infer_shapes([], {"x": [-1, 2]})


def inferred(operators, shapes, dtypes=None, **fed):
    """The shapes of the blobs that the operators write."""
    workspace = opcore.Workspace()
    for name, value in fed.items():
        workspace.feed_blob(name, value)
    found = infer_shapes([net_of(*operators)], shapes, dtypes, workspace=workspace)
    return {name: each.shape for name, each in found.items() if name not in {*shapes, *fed}}


@pytest.mark.parametrize(
    ("text", "arguments", "siblings"),
    [
        ("BooleanMask x mask -> y at", {}, {}),
        ("Unique ids -> y remap", {}, {"remap": (4,)}),
        ("Reshape x ids -> y old", {}, {"old": (1,)}),
        ("Slice x n n -> y", {}, {}),
        ("Range n -> y", {}, {}),
        ("Expand x n -> y", {}, {}),
        ("ConstantFill ids -> y", {"input_as_shape": 1}, {}),
        ("LengthsToSegmentIds ids -> y", {}, {}),
        ("SortedSegmentSum x ids -> y", {}, {}),
        ("SparseToDense ids x -> y", {}, {}),
    ],
)
def test_a_shape_is_left_out_even_if_the_stand_ins_agree_on_it(text, arguments, siblings):
    """No stand-in is negative or reaches 1, so both give one mask, and zeros as integers."""
    made = ["GT x zero -> mask", operator("Cast x -> ids", to="int32")]
    made += [operator("Cast one -> n", to="int32"), operator(text, **arguments)]
    found = inferred(made, {"x": [4], "one": [1]}, zero=np.float32(0))
    assert found == {"mask": (4,), "ids": (4,), "n": (1,), **siblings}


def test_a_mask_of_known_values_gives_its_shape():
    operators = ["GT x zero -> mask", "BooleanMask x mask -> y"]
    assert inferred(operators, {}, x=np.float32([1, -1, 2]), zero=np.float32(0))["y"] == (2,)


@pytest.mark.parametrize(
    ("text", "arguments", "shape"),
    [
        ("GaussianFill x -> y", {}, (4, 3)),
        ("SparseToDense ids x x -> y", {}, (4, 3)),
        ("SparseToDense ids x -> y", {"output_first_dim": 9}, (9, 3)),
        ("UnsortedSegmentSum x ids -> y", {"num_segments": 7}, (7, 3)),
        ("PackSegments ids x -> y", {"max_length": 2}, (4, 2, 3)),
        ("SegmentIdsToRanges ids x -> y", {}, (4, 2)),
    ],
)
def test_an_argument_or_another_input_may_settle_what_values_would(text, arguments, shape):
    found = inferred([operator(text, **arguments)], {"x": [4, 3], "ids": [4]}, {"ids": "int32"})
    assert found == {"y": shape}


def test_sizes_that_come_from_shapes_carry_gradients_through_concat_and_reshape():
    net = Net("n")
    joined, _ = net.Concat(["a", "b"], ["joined", "sizes"], axis=1)
    flat, _ = net.Reshape(joined, ["flat", "old"], shape=[-1])
    net.AddGradientOperators([net.ReduceFrontSum(flat)])
    found = infer_shapes([net], {"a": [2, 3], "b": [2, 4]})
    assert (found["a_grad"].shape, found["b_grad"].shape) == ((2, 3), (2, 4))


def test_a_write_makes_the_values_of_an_alias_unknown():
    operators = ["Alias n -> same", "Range same -> before", "Add n k -> n", "Range same -> after"]
    found = inferred(operators, {"k": [1]}, {"k": "int64"}, n=np.int64([3]))
    assert found == {"same": (1,), "before": (3,)}


def test_what_an_inner_net_may_overwrite_is_left_out():
    branch = operator("If c ->", then_net=net_of("FlattenToVec x -> y"))
    assert inferred(["Relu x -> y", branch], {"x": [2, 3], "c": []}, {"c": bool}) == {}


def test_counters_have_rules():
    operators = ["CreateCounter -> c", "CountUp c -> n", "Iter -> step", "Negative step -> y"]
    assert inferred(operators, {}, step=np.int64([[0]])) == {"n": (), "y": (1, 1)}


def test_a_rule_answers_for_a_kernel_that_is_not_run(opcore_registry):
    def rule(inputs, arguments):
        assert (inputs[1], arguments) == (None, {"times": 3})
        return [inputs[0], (inputs[0]._replace(shape=(inputs[0].shape[0] * arguments["times"],)))]

    @opcore.op("Repeat", outputs=2, shape=rule)
    def repeat(x, unused=None, last=None, *, times: int, other: int = 0):
        raise AssertionError("it is not pure, so it must not run")

    opcore_registry.add(repeat)
    definition = OperatorDef(type="Repeat", input=["x", "", "x"], output=["", "y"])
    definition.arg.add(name="times", i=3)
    assert inferred([definition, "Relu y -> z"], {"x": [2]}) == {"y": (6,), "z": (6,)}


def test_a_rule_that_raises_leaves_the_answer_to_a_trial(opcore_registry):
    opcore_registry.add(opcore.op("Head", pure=True, shape=lambda *_: 1 / 0)(lambda x: x[:1]))
    assert inferred(["Head x -> y"], {"x": [4]}) == {"y": (1,)}


@pytest.mark.parametrize(("version", "shape"), [(0, (7,)), (6, (5,)), (7, (7,)), (4, None)])
def test_the_domain_and_the_version_choose_the_kernel(opcore_registry, version, shape):
    def relu(first):
        rule = lambda inputs, arguments: [inputs[0]._replace(shape=(first,))]  # noqa: E731
        return opcore.op("Relu", domain="acme", version=first, shape=rule)(lambda x: x)

    opcore_registry.add(relu(5), relu(7))
    definition = operator("Relu x -> y")
    definition.domain, definition.op_version = "acme", version
    assert inferred([definition], {"x": [2]}).get("y") == shape


@pytest.mark.parametrize("text", ["FC x w b -> y", "MatMul x w -> y", "MatMul x v b -> y"])
def test_a_rule_gives_no_shape_for_factors_that_do_not_fit(text):
    assert inferred([text], {"x": [2, 3], "w": [5, 4], "v": [3, 4], "b": [5]}) == {}
