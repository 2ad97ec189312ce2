"""Restating products with constant matrices as FusedLinear, and merging those of one input."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from opcore import Graph, Node, Pattern, Value
from opcore_onnx._common import DOMAIN
from opcore_onnx.passes._matching import (
    floats,
    is_cast_to_float32,
    kind_of,
    maker,
    matrix_of,
    only_reader,
    other_operand,
)
from opcore_torch.inference import (
    Layer,
    can_pack,
    fold_biases,
    linear_node,
    remove_unread,
    share_table,
)

_Result: TypeAlias = Sequence[Node] | str | None


def restate_products(graph: Graph) -> None:
    if not can_pack(graph):
        return
    for node in graph.nodes:
        turning = maker(node.inputs[1], "Transpose") if kind_of(node) == "MatMul" else None
        if turning and matrix_of(turning.writes[0]) is not None:
            share_table(graph, [turning, node], node.reads[0], turning.reads[0])
    before = set(graph.nodes)
    graph.rewrite([(Pattern(lambda node: kind_of(node) in ("MatMul", "Gemm")), _of_floats)])
    for node in graph.nodes:
        if kind_of(node) == "MatMulInteger":
            _of_integers(graph, node)
    remove_unread(graph, [node for node in graph.nodes if node in before])


def _of_floats(graph: Graph, node: Node) -> _Result:
    (x, w, c), given = [*node.inputs, None][:3], node.arguments
    matrix = matrix_of(w)
    if x is None or x.is_constant or matrix is None or matrix.dtype != np.float32:
        return None
    layer = Layer.of(matrix if given.get("transB") else matrix.T)
    if kind_of(node) == "Gemm":
        if given.get("transA") or given.get("alpha", 1) != 1 or given.get("beta", 1) != 1:
            return "it transposes its input, or has factors"
        bias = floats(c) if c else layer.bias
        if bias is None or bias.shape != layer.bias.shape:
            return "its addend is no constant with a value for each column"
        takes_vectors = node.definition.op_version >= 29
        layer = layer._replace(bias=bias.copy(), least_axes=1 if takes_vectors else 2)
    return [linear_node(graph, x, layer, node.writes[0], node)]


def _of_integers(graph: Graph, product: Node) -> None:
    """Quantisers write Cast(MatMulInteger(codes, w, zero, w_zero)) * (scale * w_scale)."""
    codes, w, zero, w_zero = [*product.inputs, None, None][:4]
    quantizer, matrix = maker(codes, "DynamicQuantizeLinear"), matrix_of(w)
    cast = only_reader(product.writes[0], "Cast")
    scaling = only_reader(cast.writes[0], "Mul") if cast and is_cast_to_float32(cast) else None
    if not (quantizer and cast and scaling) or matrix is None or matrix.dtype.itemsize != 1:
        return
    factors = maker(other_operand(scaling, cast.writes[0]), "Mul")
    scale = quantizer.outputs[1]
    if quantizer.outputs[::2] != [codes, zero] or not (factors and scale in factors.reads):
        return
    assert scale
    columns, x = matrix.shape[1:], quantizer.reads[0]
    scales: Any = floats(other_operand(factors, scale))
    zeros: Any = w_zero.constant if w_zero else np.zeros((), matrix.dtype)
    for each in (scales, zeros):
        if not isinstance(each, np.ndarray) or each.shape not in ((), (1,), columns):
            return
    if zeros.dtype != matrix.dtype or matrix.dtype.kind not in "iu" or not x.lasts_until(scaling):
        return
    if np.isfinite(scales).all():
        centred = matrix.astype(np.int16) - zeros if zeros.any() else matrix
        layer = Layer.of(centred.T)._replace(scales=np.broadcast_to(scales, columns).copy())
        graph.replace([scaling], [linear_node(graph, x, layer, scaling.writes[0], scaling)])


def merge_products(graph: Graph) -> None:
    """One product serves the queries, keys and values, whose results are then views of it."""
    fold_biases(graph)
    groups: dict[object, list[Node]] = {}
    for node in graph.nodes:
        if node.computes == "FusedLinear" and isinstance(layer := node.reads[1].constant, Layer):
            key = node.reads[0], layer.least_axes, layer.scales is None
            groups.setdefault(key, []).append(node)
    for nodes in groups.values():
        if len(nodes) > 1:
            _merge(graph, nodes)


def _merge(graph: Graph, nodes: list[Node]) -> None:
    first, layers = nodes[0], [node.reads[1].constant for node in nodes]
    whole: Value = graph.value(f"{first.writes[0].name} (merged)")
    made, start = [linear_node(graph, first.reads[0], Layer.joined(layers), whole, first)], 0
    for node, layer in zip(nodes, layers, strict=True):
        end = start + len(layer.bias)
        box: dict[str, Any] = {"starts": [start], "ends": [end], "axes": [-1]}
        part = graph.node(
            "Slice", [whole], node.outputs, like=node, domain=DOMAIN, version=1, **box
        )
        graph.replace([node], [*made, part])
        made, start = [], end
