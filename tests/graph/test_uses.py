import pytest

from harness import net_of, operator
from opcore.graph._liveness import last_uses
from opcore.graph._uses import boundary, find_kernel, uses


def used(*operators):
    return [uses(each, find_kernel) for each in net_of(*operators).op]


def test_only_true_intermediates_have_a_last_use():
    net = used("Add x w -> a", "Relu a -> b", "Add a b -> c", "Add c w -> w", "Relu c -> d")
    assert last_uses(net, keep=["b"]) == {2: ["a"], 4: ["c"]}


def test_blobs_that_share_memory_have_no_last_use():
    assert last_uses(used("Relu x -> a", "Alias a -> b", "Relu b -> y"), keep=[]) == {}


def test_the_boundary_is_what_is_needed_and_what_is_left_unread():
    edge = boundary(net_of("Add x w -> a", "Split a -> b c", "Add b w -> w").op)
    assert (edge.needed, edge.written, edge.unread) == (["x", "w"], [*"abcw"], ["c", "w"])


def test_what_an_inner_net_reads_is_needed_and_what_it_writes_may_stay():
    inner = operator("If d ->", then_net=net_of("Add t w -> y"))
    edge = boundary([operator("If c ->", then_net=net_of("Relu x -> t", inner))])
    assert (edge.needed, edge.optional) == (["c", "x", "d", "w"], ["y", "t"])


def test_what_both_branches_update_is_needed():
    branch = net_of("Relu x -> x")
    assert boundary([operator("If c ->", then_net=branch, else_net=branch)]).needed == ["c", "x"]


@pytest.mark.parametrize("names", [("loop_net", "cond_net"), ("cond_net", "loop_net")])
def test_what_one_inner_net_makes_for_another_is_not_needed(names):
    nets = {"cond_net": net_of("Relu x -> t"), "loop_net": net_of("Relu t -> y")}
    loop = operator("While c ->", **{name: nets[name] for name in names})
    assert boundary([loop]).needed == ["c", "x"]


def test_the_names_of_a_net_with_its_own_scope_are_translated():
    inner = net_of("Alias p -> local", "Alias local -> q", "Relu p -> p")
    do = operator(
        "Do a scope -> b scope", net=inner, inner_blobs=["p", "q"], outer_blobs_idx=[0, 1]
    )
    (found,) = used(do)
    assert (set(found.reads), set(found.writes)) == ({"a", "scope"}, {"a", "b", "scope"})
    assert [set(pair) for pair in found.aliases] == [{"a", "b"}]


def test_an_omitted_input_or_output_is_no_use():
    definition = operator("Clip x -> y")
    definition.input.extend(["", "high"])
    definition.output.append("")
    assert uses(definition)[:3] == (["x", "high"], [], ["y"])
