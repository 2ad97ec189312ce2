import json
import shutil
import zlib

import pytest

import opcore
from caffe2.python import net_drawer
from harness import net_of

NET = net_of("Relu x -> y", "Add x y -> y", "Sub y x -> z", "Mul y z -> w")


def edges(graph):
    labels = {node.get_name(): node.get_label() or node.get_name() for node in graph.get_nodes()}
    return [
        (labels[each.get_source()], labels[each.get_destination()]) for each in graph.get_edges()
    ]


def test_a_blob_gets_a_node_for_each_write():
    graph = net_drawer.GetPydotGraph(NET.op[:2], rankdir="TB")
    relu, add = "Relu (op#0)", "Add (op#1)"
    assert edges(graph) == [("x", relu), (relu, "y"), ("x", add), ("y", add), (add, "y")]
    assert len(graph.get_nodes()) == 5
    assert 'rankdir="TB"' in graph.to_string()


def test_the_minimal_graph_can_drop_implied_edges():
    full = edges(net_drawer.GetPydotGraphMinimal(opcore.Net(NET)))
    reduced = edges(net_drawer.GetPydotGraphMinimal(NET, minimal_dependency=True))
    assert set(full) - set(reduced) == {("Add (op#1)", "Mul (op#3)")}
    assert len(reduced) == 3


def test_a_producer_styles_the_nodes():
    producer = net_drawer.GetOpNodeProducer(True, shape="oval")
    text = net_drawer.GetPydotGraphMinimal(NET, op_node_producer=producer).to_string()
    assert r'[label="Relu (op#0)\ny", shape="oval"]' in text


def test_a_plan_shows_what_runs_in_turn_and_what_runs_side_by_side():
    a, b = opcore.Net("a"), opcore.Net("b")
    parts = [opcore.execution_step("one", [a, b], 3), opcore.execution_step("two", b)]
    plan = opcore.Plan(opcore.execution_step("top", parts, concurrent_substeps=True)).Proto()
    top, one, two = ("top", "concurrent_substeps"), ("one", "num_iter: 3"), ("two",)
    expected = [(top, one), (one, a.Name()), (a.Name(), b.Name()), (top, two), (two, b.Name())]
    assert edges(net_drawer.GetPlanGraph(plan)) == expected
    assert list(net_drawer.GetOperatorMapForPlan(plan)) == [f"top_{a}", f"top_{b}"]


def test_a_graph_can_be_written_as_json(tmp_path):
    net_drawer.GetGraphInJson(NET.op[:1], tmp_path / "net.json")
    found = json.loads((tmp_path / "net.json").read_text())
    assert [node["label"] for node in found["nodes"]] == ["Relu", "x", "y"]
    assert found["edges"] == [{"source": 1, "target": 0}, {"source": 0, "target": 2}]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_a_graph_renders_like_one_of_pydots(tmp_path):
    graph = net_drawer.GetPydotGraph(NET)
    assert graph.create_png() == net_drawer.GetGraphPngSafe(net_drawer.GetPydotGraph, NET)
    graph.write_svg(tmp_path / "net.svg")
    assert "Mul (op#3)</text>" in (tmp_path / "net.svg").read_text()


def test_the_safe_png_logs_an_error_and_is_one_white_pixel(caplog):
    png = net_drawer.GetGraphPngSafe(lambda: 1 / 0)
    assert png.startswith(b"\x89PNG")
    assert zlib.decompressobj().decompress(png.partition(b"IDAT")[2]) == b"\0\xff"
    assert "division by zero" in caplog.text


def test_an_inner_nets_blobs_are_drawn_and_omitted_ones_are_not():
    branch = opcore.CreateOperator("If", ["c", ""], [""], then_net=net_of("Relu y -> z"))
    operators = [NET.op[0], branch]
    assert edges(net_drawer.GetPydotGraph(operators))[2:] == [
        ("c", "If (op#1)"),
        ("y", "If (op#1)"),
        ("If (op#1)", "z"),
    ]
    assert edges(net_drawer.GetPydotGraphMinimal(operators)) == [("Relu (op#0)", "If (op#1)")]
