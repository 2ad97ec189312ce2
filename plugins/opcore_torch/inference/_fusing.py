"""Taking into a convolution what follows it: a scale and a shift, then a sum, then a Relu."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from opcore import Graph, Node, Pattern, Value
from opcore_torch.inference._activations import operation
from opcore_torch.inference._kernels import is_moderate
from opcore_torch.inference._matrices import has_bfloat16

_Result: TypeAlias = Sequence[Node] | str | None
_EXTREME = "its factors are too large or too small to fold"


def _is_open_conv(node: Node) -> bool:
    return node.computes == "FusedConv" and not {"join", "relu", "limits"} & node.arguments.keys()


def _is_open_scale(node: Node) -> bool:
    return node.computes == "FusedScale" and "relu" not in node.arguments


def _is_join(node: Node) -> bool:
    has_axes = not {"axis", "axis_str", "broadcast"}.isdisjoint(node.arguments)
    is_binary = len(set(node.reads)) == len(node.inputs) == 2
    return node.computes in ("Add", "Sum") and node.device == "cpu" and is_binary and not has_axes


def _scale_the_filter(graph: Graph, scaling: Node, conv: Node) -> _Result:
    x, w = conv.reads
    scaled = w.constant.scaled(*(value.constant for value in scaling.reads[1:]))
    if scaled is None:
        return _EXTREME
    return _changed(graph, conv, [x, graph.constant(w.name, scaled)], scaling)


def _merge_scales(graph: Graph, second: Node, first: Node) -> _Result:
    (a, b), (c, d) = ([v.constant.astype(np.float64) for v in n.reads[1:]] for n in (first, second))
    if not is_moderate(*(factors := (a * c, b * c + d))):
        return _EXTREME
    pairs = zip(second.reads[1:], factors, strict=True)
    constants = [graph.constant(old.name, new.astype(np.float32)) for old, new in pairs]
    return _changed(graph, first, [first.reads[0], *constants], second)


def _add_the_other(graph: Graph, join: Node, conv: Node) -> _Result:
    (other,) = (value for value in join.reads if value.producer is not conv)
    return _changed(graph, conv, [*conv.reads, other], join, join=join.computes)


def _add_relu(graph: Graph, relu: Node, fused: Node) -> _Result:
    if "limits" in fused.arguments:
        return None
    return _changed(graph, fused, fused.reads, relu, relu=True) if relu.device == "cpu" else None


def _add_limits(graph: Graph, clip: Node, conv: Node) -> _Result:
    """ONNX's Clip takes its limits as inputs, as in the ReLU6 of mobile nets."""
    limits = [value.constant for value in clip.reads[1:]]
    are_numbers = all(
        isinstance(x, np.ndarray) and (x.shape, x.dtype) == ((), np.float32) for x in limits
    )
    if len(limits) != 2 or not are_numbers or not limits[0] <= limits[1]:
        return None
    return _changed(graph, conv, conv.reads, clip, limits=[each.item() for each in limits])


def _changed(graph: Graph, node: Node, inputs: Sequence[Value], last: Node, **more: Any) -> _Result:
    """The node, now doing the work of `last` too."""
    arguments = node.arguments | more
    return [graph.node(node.definition.type, inputs, last.outputs, like=node, **arguments)]


_RULES = [
    (Pattern("FusedScale", Pattern(_is_open_conv)), _scale_the_filter),
    (Pattern("FusedScale", Pattern(_is_open_scale)), _merge_scales),
    (Pattern(_is_join, None, Pattern(_is_open_conv)), _add_the_other),
    (Pattern(_is_join, Pattern(_is_open_conv)), _add_the_other),
    (Pattern("Relu", Pattern(("FusedConv", "FusedScale"))), _add_relu),
    (Pattern(lambda node: operation(node) == "clip", Pattern(_is_open_conv)), _add_limits),
]


def _in_bfloat16(graph: Graph, conv: Node) -> _Result:
    x, w, *other = conv.reads
    inputs = [x, graph.constant(w.name, w.constant.in_bfloat16()), *other]
    return _changed(graph, conv, inputs, conv, precision="bfloat16")


def fuse_convolutions(graph: Graph) -> None:
    graph.rewrite(_RULES)
    if graph.precision == "bfloat16" and has_bfloat16():
        graph.rewrite([(Pattern("FusedConv"), _in_bfloat16)])
    for node in graph.nodes:
        if node.computes == "FusedConv" and len(node.reads) == 3 and node.writes:
            _add_in_place(node)


def _add_in_place(conv: Node) -> None:
    """Where the other operand of the sum is needed no more, the result takes over its blob."""
    (x, _, other), (y,) = conv.reads, conv.writes
    is_last_reader = all(reader.order <= conv.order for reader in other.readers)
    if (
        is_last_reader
        and other is not x
        and other.producer
        and not (other.is_pinned or y.is_pinned)
    ):
        y.name = other.name
