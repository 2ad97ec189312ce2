"""Gathering arithmetic on shapes, and the rearrangements that it steers, into single operators.

Each new operator takes in all that leads to its result, even what others take in too. It is keyed
by the shapes of its own inputs, so it stays right where a shape depends on data.
"""

from operator import attrgetter
from typing import Any

from opcore import Graph, Node, Value
from opcore_onnx._common import DOMAIN
from opcore_onnx.passes._matching import is_cast_to_float32, kind_of
from opcore_onnx.passes._view_kernels import Memory, Recipe

VIEWS = (
    *("Expand", "Flatten", "Identity", "Reshape", "Slice", "Split"),
    *("Squeeze", "Transpose", "Unsqueeze"),
)
_READS_SHAPES = ("Shape", "Size")
# So that the copies of one long calculation do not add up to the square of the graph's size.
_MOST_NODES = 256
# A larger constant is given to the operator, which would otherwise keep a copy of it.
_MOST_COPIED_BYTES = 4096


def make_views(graph: Graph) -> None:
    _restate_transposes(graph)
    rules = _Rules(graph)
    # Backwards, so that a node is reached when it is known whether anything still reads it.
    for node in reversed(graph.nodes):
        if node.kernel and node.kernel.arrays == "torch_strided":
            if node.definition.type != "FusedLinear" and _may_be_strided(node.writes[0]):
                arguments: dict[str, Any] = node.arguments | {"strided": True}
                kind = node.definition.type
                made = graph.node(kind, node.inputs, node.outputs, like=node, **arguments)
                graph.replace([node], [made])
        elif kind_of(node) and not any(value.is_pinned for value in node.writes):
            rules.gather(node)


def _restate_transposes(graph: Graph) -> None:
    """Those that give images back with their channels first may then become views too."""
    for node in graph.nodes:
        is_plain = node.device == "cpu" and not (node.has_effects or node.definition.domain)
        if is_plain and node.definition.type == "Transpose" and "axes" in node.arguments:
            (y,), order = node.writes, node.arguments["axes"]
            if not y.is_pinned:
                where: dict[str, Any] = {"like": node, "domain": DOMAIN, "version": 1}
                graph.replace(
                    [node], [graph.node("Transpose", node.inputs, [y], perm=order, **where)]
                )


def _may_be_strided(value: Value) -> bool:
    def takes_any_strides(node: Node) -> bool:
        is_lenient = node.kernel and node.kernel.arrays.endswith("strided")
        is_input = node.computes == "FusedConv" and value not in node.inputs[1:]
        return bool(is_lenient or is_input or kind_of(node) in (*VIEWS, *_READS_SHAPES, "Concat"))

    return not value.is_pinned and all(map(takes_any_strides, value.readers))


class _Rules:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._memory = graph, Memory()
        # The values that depend only on constants and shapes, and the nodes that lead to each.
        self._sized: dict[Value, frozenset[Node]] = {}
        for node in graph.nodes:
            kind = kind_of(node)
            if not kind or any(value.is_pinned for value in node.writes):
                continue
            operands = [] if kind in _READS_SHAPES else node.reads
            if all(value.is_constant or value in self._sized for value in operands):
                leading = self._leading_to(operands) | {node}
                if len(leading) <= _MOST_NODES:
                    self._sized.update(dict.fromkeys(node.writes, leading))

    def _leading_to(self, values: list[Value]) -> frozenset[Node]:
        return frozenset().union(*(self._sized.get(value, ()) for value in values))

    def gather(self, node: Node) -> None:
        is_sized = bool(node.writes) and node.writes[0] in self._sized
        if not (is_sized or self._is_view(node)):
            return
        gathered = self._from_shapes if is_sized else self._view
        made = [gathered(node, y) for y in node.writes if y.readers]
        if all(made):
            self._graph.replace([node], filter(None, made))

    def _is_view(self, node: Node) -> bool:
        if not (kind_of(node) in VIEWS or is_cast_to_float32(node)):
            return False
        x, *sizes = node.reads
        is_data = not (x.is_constant or x in self._sized)
        return is_data and all(value.is_constant or value in self._sized for value in sizes)

    def _from_shapes(self, node: Node, y: Value) -> Node | None:
        nodes = self._sized[y]
        return self._made("FromShapes", node, nodes, [], [y]) if len(nodes) > 1 else None

    def _view(self, node: Node, y: Value) -> Node | None:
        nodes, stages, x = set[Node](), list[Value](), y
        while (step := x.producer) and self._is_view(step) and not x.is_pinned:
            nodes |= {step, *self._leading_to(step.reads[1:])}
            stages.insert(0, x)
            x = step.reads[0]
            # One that converts is not repeated for each of its readers.
            if is_cast_to_float32(x.producer) and len(x.readers) > 1:
                break
        return self._made("View", node, frozenset(nodes), [x], stages, strided=_may_be_strided(y))

    def _made(
        self,
        kind: str,
        like: Node,
        nodes: frozenset[Node],
        data: list[Value],
        outputs: list[Value],
        **arguments: Any,
    ) -> Node | None:
        graph, ordered = self._graph, sorted(nodes, key=attrgetter("order"))
        written = {value for node in nodes for value in node.writes}
        outer = (value for node in ordered for value in node.reads if value not in written)
        given = [v for v in outer if not v.is_constant or v.constant.nbytes > _MOST_COPIED_BYTES]
        inputs = list(dict.fromkeys([*data, *given]))
        if not all(value.lasts_until(like) for value in inputs):
            return None
        recipe = Recipe(graph.function(ordered, inputs, outputs), self._memory)
        held = graph.constant(f"{outputs[-1].name} (recipe)", recipe)
        return graph.node(kind, [held, *inputs], outputs[-1:], like=like, domain="", **arguments)
