import numpy as np
import pytest

import opcore
from harness import net_of, operator, operator_types

X = np.float32([-1, 2])
INIT = net_of(operator("ConstantFill -> w", shape=[2], value=3.0))
NOISE = operator("GaussianFill -> n", shape=[2], random_seed=1)
NETS = {
    "constants": (["Sqr w -> a", "Add a w -> a", "Add x a -> a", "Relu a -> y"], "Add Relu"),
    "a constant output": (["Sqr w -> a", "Add x a -> b", "Negative a -> y"], "Negative"),
    "a constant that is updated": (
        [
            "Sqr w -> a",
            operator("ConstantFill -> i", shape=[1], dtype=2),
            "Copy x -> c",
            operator("Slice c -> r", starts=[0], ends=[1]),
            "ScatterAssign a i r -> a",
            "Copy a -> y",
        ],
        "Sqr ConstantFill Copy Slice ScatterAssign Copy",
    ),
    "random numbers": ([NOISE, "Copy n -> m", NOISE, "Add n m -> a", "Add a x -> y"], None),
    "a weight that the net changes": (["Sqr w -> a", "Add w x -> w", "Add a x -> y"], None),
    "dead code": (["Tanh x -> a", "Exp a -> y", "Relu x -> y"], "Relu"),
    "a check with no reader": (["NanCheck x -> a", "EnforceFinite x", "Relu x -> y"], None),
    "what only an inner net reads": (
        [
            "Tanh x -> a",
            "IsEmpty x -> c",
            operator("If c", then_net=net_of(), else_net=net_of("Relu a -> y")),
        ],
        None,
    ),
    "repeats": (
        ["Tanh x -> a", "Tanh x -> b", "Exp a -> c", "Exp b -> d", "Add c d -> y"],
        "Tanh Exp Add",
    ),
    "a repeat whose first result is overwritten": (
        ["Tanh x -> a", "Exp a -> a", "Tanh x -> b", "Add a b -> y"],
        "Tanh Exp Add",
    ),
    "a repeat on a new value": (
        ["Tanh x -> a", "Relu x -> x", "Tanh x -> b", "Add a b -> y"],
        None,
    ),
    "other arguments": (
        [operator("Scale x -> a", scale=0.0), operator("Scale x -> b", scale=-0.0), "Div b a -> y"],
        None,
    ),
}


@pytest.mark.parametrize("name", NETS)
def test_only_what_is_constant_repeated_or_dead_goes(name, without_loops):
    operators, left = NETS[name]
    net = net_of(*operators, external_output=["y"])
    fast, plain = (opcore.load(net, INIT, optimize=each) for each in (True, False))
    assert operator_types(fast) == (left or operator_types(plain))
    for x in (X, -X, X):
        assert fast(x=x)["y"].tobytes() == plain(x=x)["y"].tobytes()


def test_a_constant_operator_that_fails_does_so_in_the_call_under_its_own_number():
    bad = operator("Reshape w -> a old", shape=[5])
    net = net_of("Tanh x -> dead", bad, "Add x a -> y", external_output=["y"])
    model = opcore.load(net, INIT)
    assert "left Reshape (operator 1): it fails with OperatorError" in model.explain()
    with pytest.raises(opcore.OperatorError, match="operator 1, Reshape"):
        model(x=X)


def test_a_function_that_is_given_the_workspace_finds_every_blob():
    def peek(inputs, outputs, workspace):
        outputs[0].feed(workspace.fetch_blob("a"))

    python = opcore.CreatePythonOperator(peek, [], ["y"], pass_workspace=True)
    model = opcore.load(net_of("Mul x w -> a", python, external_output=["y"]), INIT)
    assert model(x=X)["y"].tolist() == [-3, 6]
