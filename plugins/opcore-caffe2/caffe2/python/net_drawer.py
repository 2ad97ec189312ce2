"""Pictures of nets and plans. The graphs stand in for pydot's, which is not needed."""

import json
import logging
import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import opcore
from caffe2.python._pydot import Edge, Graph, Node
from opcore.proto import OperatorDef, PlanDef, caffe2_pb2

OP_STYLE = {"shape": "box", "color": "#0F9D58", "style": "filled", "fontcolor": "#FFFFFF"}
BLOB_STYLE = {"shape": "octagon"}
_Producer = Callable[..., Node]


def _title(operator: OperatorDef) -> str:
    return f"{operator.name}/{operator.type}" if operator.name else operator.type


def GetOpNodeProducer(append_output: bool, **kwargs: Any) -> _Producer:
    def produce(op: OperatorDef, op_id: int) -> Node:
        name = f"{_title(op)} (op#{op_id})"
        return Node(name, **({"label": (name, *op.output)} if append_output else {}) | kwargs)

    return produce


def GetBlobNodeProducer(**kwargs: Any) -> _Producer:
    return lambda node_name, label: Node(node_name, label=label, **kwargs)


def _unpack(operators_or_net: Any) -> tuple[str, Sequence[OperatorDef]]:
    net = operators_or_net.Proto() if hasattr(operators_or_net, "Proto") else operators_or_net
    return (net.name, net.op) if hasattr(net, "op") else ("unnamed", list(net))


def _blobs_of(operator: OperatorDef) -> tuple[list[str], list[str]]:
    """What it reads and what it writes: the blobs that it lists, then those of its inner nets."""
    edge = opcore.boundary([operator])
    reads = [*operator.input, *(name for name in edge.needed if name not in operator.input)]
    writes = [*operator.output, *(name for name in edge.written if name not in operator.output)]
    return list(filter(None, reads)), list(filter(None, writes))


def reduce_transitively(parents: Sequence[Sequence[int]]) -> list[list[int]]:
    """From each operator's parents, in order, those that are not also ancestors of another."""
    # Bit n of an entry is set if operator n is an ancestor.
    ancestors: list[int] = []
    reduced = []
    for direct in parents:
        implied = reduce(or_, (ancestors[parent] for parent in direct), 0)
        reduced.append([parent for parent in direct if not implied >> parent & 1])
        ancestors.append(implied + sum(1 << parent for parent in reduced[-1]))
    return reduced


def _data_flow(operators: Sequence[OperatorDef]) -> tuple[list[Any], list[tuple[int, int]]]:
    """Nodes, each an operator's position or one version of a blob's name, and edges among them."""
    nodes: list[Any] = []
    edges: list[tuple[int, int]] = []
    latest: dict[str, int] = {}
    for index, operator in enumerate(operators):
        here = len(nodes)
        nodes.append(index)
        reads, writes = _blobs_of(operator)
        for name in reads:
            if name not in latest:
                latest[name] = len(nodes)
                nodes.append(name)
            edges.append((latest[name], here))
        for name in writes:
            latest[name] = len(nodes)
            nodes.append(name)
            edges.append((here, latest[name]))
    return nodes, edges


def GetPydotGraph(
    operators_or_net: Any,
    name: str | None = None,
    rankdir: str = "LR",
    op_node_producer: _Producer | None = None,
    blob_node_producer: _Producer | None = None,
) -> Graph:
    """Operators and blobs. A blob gets a new node each time it is written."""
    net_name, operators = _unpack(operators_or_net)
    for_operator = op_node_producer or GetOpNodeProducer(False, **OP_STYLE)
    for_blob = blob_node_producer or GetBlobNodeProducer(**BLOB_STYLE)
    graph = Graph(name or net_name, rankdir=rankdir)
    things, edges = _data_flow(operators)
    nodes = [
        graph.add_node(
            for_operator(operators[thing], thing)
            if isinstance(thing, int)
            else for_blob(f"blob_{number}", label=thing)
        )
        for number, thing in enumerate(things)
    ]
    for source, target in edges:
        graph.add_edge(Edge(nodes[source], nodes[target]))
    return graph


def GetPydotGraphMinimal(
    operators_or_net: Any,
    name: str | None = None,
    rankdir: str = "LR",
    minimal_dependency: bool = False,
    op_node_producer: _Producer | None = None,
) -> Graph:
    """Operators only. `minimal_dependency` drops each edge that a longer path implies."""
    net_name, operators = _unpack(operators_or_net)
    for_operator = op_node_producer or GetOpNodeProducer(False, **OP_STYLE)
    graph = Graph(name or net_name, rankdir=rankdir)
    nodes = [graph.add_node(for_operator(op, index)) for index, op in enumerate(operators)]
    writer: dict[str, int] = {}
    parents = []
    for index, operator in enumerate(operators):
        reads, writes = _blobs_of(operator)
        parents.append(sorted({writer[blob] for blob in reads if blob in writer}))
        writer.update(dict.fromkeys(writes, index))
    for index, direct in enumerate(reduce_transitively(parents) if minimal_dependency else parents):
        for parent in direct:
            graph.add_edge(Edge(nodes[parent], nodes[index]))
    return graph


def GetOperatorMapForPlan(plan_def: PlanDef) -> dict[str, Sequence[OperatorDef]]:
    return {
        f"{plan_def.name}_{net.name or f'network_{index}'}": net.op
        for index, net in enumerate(plan_def.network)
    }


def GetPlanGraph(plan_def: Any, name: str | None = None, rankdir: str = "TB") -> Graph:
    """Dashed lines lead from a step to its parts, and arrows to what runs next."""
    plan = plan_def.Proto() if hasattr(plan_def, "Proto") else plan_def
    graph = Graph(name or plan.name, rankdir=rankdir)

    def add(parts: Sequence[Any], owner: Node | None, is_concurrent: bool) -> None:
        previous = None
        for part in parts:
            is_step = isinstance(part, caffe2_pb2.ExecutionStep)
            style = OP_STYLE | {"label": tuple(_describe(part))} if is_step else {"label": part}
            node = graph.add_node(Node(f"part_{len(graph.get_nodes())}", **style))
            if previous and not is_concurrent:
                graph.add_edge(Edge(previous, node))
            elif owner:
                graph.add_edge(Edge(owner, node, style="dashed", arrowhead="dot"))
            if is_step:
                together = part.concurrent_substeps and bool(part.substep)
                add([*part.network, *part.substep], node, together)
            previous = node

    add(plan.execution_step, None, False)
    return graph


def _describe(step: caffe2_pb2.ExecutionStep) -> Iterator[str]:
    yield step.name
    for field, value in step.ListFields():
        is_usual = field.name == "num_iter" and value == 1
        if field.name not in ("name", "network", "substep") and value is not False and not is_usual:
            yield field.name if value is True else f"{field.name}: {value}"


def GetGraphInJson(operators_or_net: Any, output_filepath: str) -> None:
    _, operators = _unpack(operators_or_net)
    things, edges = _data_flow(operators)
    nodes = [
        {"id": number, "label": _title(operators[thing]), "op_id": thing, "type": "op"}
        if isinstance(thing, int)
        else {"id": number, "label": thing, "type": "blob"}
        for number, thing in enumerate(things)
    ]
    links = [{"source": source, "target": target} for source, target in edges]
    Path(output_filepath).write_text(json.dumps({"nodes": nodes, "edges": links}, default=repr))


def GetGraphPngSafe(func: Callable[..., Graph], *args: Any, **kwargs: Any) -> bytes:
    """The PNG of the graph that `func` returns; on any error, which is logged, one white pixel."""
    try:
        return func(*args, **kwargs).create(format="png")
    except Exception as error:
        logging.getLogger(__name__).error("the graph could not be drawn: %s", error)
    header = struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(b"\0\xff"), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
