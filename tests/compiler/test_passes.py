"""The hook for passes, and what a pass sees and may do."""

import numpy as np
import pytest

import opcore
from harness import net_of, operator, operator_types
from opcore import Pass, Pattern
from opcore.registry._manifest import Manifest, manifest_path

X = np.float32([-1, 2])
INIT = net_of(operator("ConstantFill -> w", shape=[2], value=3.0))


@pytest.fixture
def add_passes(opcore_registry):
    def add(hook="opcore_passes", library="added", **passes):
        def provide():
            return passes

        provide.__name__ = hook
        opcore_registry.add(opcore.hookimpl(provide), name=library)

    return add


@pytest.fixture
def graph_of(add_passes):
    def load(*operators):
        seen = []
        add_passes(look=Pass(seen.append))
        opcore.load(net_of(*operators, external_output=["y"]), INIT)
        return seen[0]

    return load


@pytest.mark.usefixtures("without_loops")
def test_each_write_is_a_value_of_its_own(graph_of):
    graph = graph_of("Mul x w -> h", "Relu h -> h", "Add h h -> y")
    mul, relu, add = graph.nodes
    assert (relu.inputs, add.inputs) == (mul.outputs, relu.outputs * 2)
    assert (mul.outputs[0].readers, relu.outputs[0].readers) == ([relu], [add, add])
    assert [(v.name, v.is_constant) for v in graph.inputs] == [("x", False), ("w", True)]
    assert [node.outputs[0].is_pinned for node in graph.nodes] == [False, False, True]
    assert graph.inputs[1].type == ((2,), np.float32)


def test_a_node_reads_and_writes_what_its_inner_nets_and_aliases_do(graph_of):
    branch = operator("If c", then_net=net_of("Add b w -> b"))
    graph = graph_of("Relu x -> a", "Alias a -> b", branch, "Relu a -> y")
    *_, condition, last = graph.nodes
    assert {value.name for value in condition.reads} == {"c", "a", "b", "w"}
    assert (last.inputs[0].producer, last.inputs[0].aliases) == (condition, {"a", "b"})
    assert [node.computes for node in graph.inner_graphs(condition)[0].nodes] == ["Add"]


def test_passes_run_by_stage_and_then_by_order(add_passes):
    calls = []
    stages = {"a": ("clean", 0), "b": ("fuse", 2), "c": ("fuse", -3), "d": ("simplify", 9)}
    add_passes(**{n: Pass(lambda _, n=n: calls.append(n), *at) for n, at in stages.items()})
    opcore.load(net_of("Relu x -> y"))
    assert calls == ["d", "c", "b", "a"]


def once(graph, outer, inner):
    return [graph.node("Relu", inner.inputs, outer.outputs, like=outer)]


def drop_second_relu(graph):
    graph.rewrite([(Pattern("Relu", Pattern("Relu")), once)])


@pytest.mark.usefixtures("without_loops")
def test_a_rule_replaces_each_match_that_nothing_else_needs(add_passes):
    add_passes(relus=Pass(drop_second_relu))
    operators = "Tanh x -> a", "Relu a -> a", "Relu a -> a", "Relu a -> b", "Relu b -> c"
    model = opcore.load(net_of(*operators, "Add b c -> y"))
    assert operator_types(model) == "Tanh Relu Relu Add"
    np.testing.assert_allclose(model(x=X)["y"], [0, 2 * np.tanh(2)], rtol=1e-6)
    assert (
        "relus (simplify): removed 2 Relu\n  left Relu (operator 4): the result" in model.explain()
    )


def test_a_workspaces_net_runs_only_the_exact_passes_that_it_names(add_passes):
    add_passes(exact=Pass(drop_second_relu, exact=True), rounding=Pass(drop_second_relu))
    ws, net = opcore.Workspace(), net_of("Relu x -> a", "Relu a -> a", "Relu a -> b")
    ws.feed_blob("x", X)
    assert "3 operators" in repr(ws.create_net(net))
    assert "2 operators" in repr(ws.create_net(net, overwrite=True, passes=["exact"]))
    ws.run("demo")
    assert [ws.fetch_blob(name).tolist() for name in "ab"] == [[0, 2]] * 2
    with pytest.raises(opcore.NetError, match="'rounding' may change rounding"):
        ws.run(net, passes=["rounding"])


def test_a_pass_of_the_first_stage_may_replace_what_has_no_kernel(add_passes):
    def expand(graph):
        for node in graph.nodes:
            graph.replace([node], [graph.node("Add", node.inputs * 2, node.outputs, like=node)])

    add_passes(expand=Pass(expand, "source", exact=True))
    assert opcore.load(net_of("Double x -> y"), passes=["expand"])(x=X)["y"].tolist() == [-2, 4]


def test_a_library_is_imported_only_for_a_net_with_its_operators(site):
    code = """
        @opcore.hookimpl
        def opcore_passes():
            return {"tanh": opcore.Pass(lambda graph: None, operators=["Tanh"])}
    """
    offer = {"kind": "pass", "name": "tanh", "stage": "simplify", "operators": "Tanh"}
    manifest_path(site.install("acme", code=code)).write_text(Manifest([offer]).text())
    text = opcore.load(net_of("Relu x -> y")).explain()
    assert "tanh (simplify): the net has no Tanh" in text
    assert "acme" not in opcore.GetImportedOpsLibraries()
    assert "tanh (simplify): changed nothing" in opcore.load(net_of("Tanh x -> y")).explain()


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda graph: graph.replace(graph.nodes[:1]), "is needed where it is unwritten"),
        (lambda graph: graph.replace(graph.nodes[1:]), "'y' is needed"),
        (lambda graph: graph.redirect(graph.outputs[0], graph.inputs[0]), "'y' is pinned"),
        (lambda graph: graph.nodes, "returns a Graph or None, not list"),
    ],
)
def test_a_pass_that_breaks_the_graph_is_named(add_passes, function, cause):
    add_passes(faulty=Pass(function))
    with pytest.raises(opcore.NetError, match=cause) as caught:
        opcore.load(net_of("Relu x -> a", "Tanh a -> y"))
    assert caught.value.__notes__ == ["in the pass 'faulty'"]


def test_a_hot_pass_sees_types_and_composes_with_one_of_the_older_hook(add_passes, opcore_registry):
    rule = {"pure": True, "shape": lambda inputs, _: [inputs[0]._replace(shape=(1,))]}
    opcore_registry.add(opcore.op("First", **rule)(lambda x: x[:1]), name="kernels")
    calls, types = [], []

    def late(operators):
        yield opcore.Fusion(0, 2, lambda: calls.append("late"))

    def hot(graph):
        types.extend(node.outputs[0].type.shape for node in graph.nodes[1:])
        graph.fuse(graph.nodes[1:], lambda: calls.append("hot"))

    add_passes("opcore_late_passes", "older", late=late)
    add_passes(a_hot=Pass(hot, "hot", exact=True), inexact=Pass(calls.append, "hot"))
    # The blob "c" ends with two elements, so only the rule can tell that its first value has one.
    net = net_of("Sin x -> a", "Sin a -> b", "First b -> c", "Add b c -> d", "Sin d -> c")
    model = opcore.load(net, late_passes_after=0)
    results = [model(x=X)["c"].tolist() for _ in range(2)]
    assert (calls, types, results[0]) == (["late", "hot"], [(1,), (2,), (2,)], results[1])
    assert "inexact (hot): it may change bits" in model.explain()


def scaling(kind, log):
    """A pass of the older hook that builds a weight into an argument, and empties the weight."""

    def rewrite(net):
        if "w" not in net.constants and kind == "Mul":
            return None
        operators, weight = list(net.operators), net.workspace.blobs["w"]
        index = next(i for i, op in enumerate(operators) if op.type == kind)
        source, target, saved = operators[index].input[0], operators[index].output[0], weight.value
        factor = float(saved[0]) if kind == "Mul" else -1.0
        operators[index] = operator(f"Scale {source} -> {target}", scale=factor)
        if kind != "Mul":
            return opcore.Rewrite(operators, [], lambda: log.append("second undone"))
        weight.clear()

        def undo():
            log.append("first undone")
            weight.value = saved if weight.is_empty else weight.value

        return opcore.Rewrite(operators, ["w"], undo)

    return rewrite


def test_model_passes_of_the_older_hook_compose_around_an_async_operator(
    add_passes, opcore_registry
):
    async def later(x):
        return x

    log = []
    opcore_registry.add(opcore.op("Later")(later), name="kernels")
    add_passes("opcore_model_passes", "one", Mul=scaling("Mul", log))
    add_passes("opcore_model_passes", "two", Negative=scaling("Negative", log))
    model = opcore.load(net_of("Mul x w -> a", "Later a -> b", "Negative b -> y"), INIT)
    assert (operator_types(model), model(x=X)["y"].tolist()) == ("Scale Later Scale", [3, -6])
    assert model(x=X, w=X)["y"].tolist() == [-1, -4]
    assert (operator_types(model), log) == ("Mul Later Scale", ["second undone", "first undone"])
