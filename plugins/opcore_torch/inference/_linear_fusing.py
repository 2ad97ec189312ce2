"""Taking into a product what follows it: a bias, an activation or a scaling, and then a sum."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from opcore import Graph, Node, Pattern, Value
from opcore_torch._process import return_freed_memory
from opcore_torch._products import suits_onednn
from opcore_torch.inference._activations import operation
from opcore_torch.inference._linear import Layer, Scaling, packed
from opcore_torch.inference._matrices import has_bfloat16, product_with_table
from opcore_torch.inference._shortcuts import put_shortcut

_Result: TypeAlias = Sequence[Node] | str | None
# The elements from which a matrix that is also an embedding table is not worth a packed copy.
_LEAST_TABLE = 1 << 24


def can_pack(graph: Graph) -> bool:
    if suits_onednn(torch.ones(1, dtype=torch.float32, device="cpu")):
        return True
    graph.decline(None, "torch's oneDNN is absent or switched off")
    return False


def linear_node(graph: Graph, x: Value, layer: Layer, y: Value, like: Node, *more: Value) -> Node:
    inputs = [x, graph.constant(f"{y.name} (weights)", layer), *more]
    return graph.node("FusedLinear", inputs, [y], like=like, domain="")


def share_table(graph: Graph, nodes: Sequence[Node], x: Value, table: Value) -> bool:
    """Let the nodes' x @ table.T use the table itself, if it is large and is needed elsewhere."""
    data = table.constant
    is_large = isinstance(data, np.ndarray) and data.ndim == 2 and data.size >= _LEAST_TABLE
    is_narrow = graph.precision == "bfloat16" and has_bfloat16()
    if not is_large or is_narrow or x.is_constant or set(nodes).issuperset(table.readers):
        return False
    return put_shortcut(graph, "Threaded", nodes, [x, table], product_with_table)


def _is_open(node: Node) -> bool:
    is_bare = node.computes == "FusedLinear" and len(node.reads) == 2
    return is_bare and isinstance(node.reads[1].constant, Layer)


def _binary_rules(name: str, rule: Callable[..., _Result]) -> list[Any]:
    def matches(node: Node) -> bool:
        return operation(node) == name and len(set(node.reads)) == len(node.inputs) == 2

    def with_other(graph: Graph, node: Node, linear: Node) -> _Result:
        (other,) = (value for value in node.reads if value.producer is not linear)
        return rule(graph, node, linear, other)

    linear = Pattern(_is_open)
    return [(Pattern(matches, None, linear), with_other), (Pattern(matches, linear), with_other)]


def _by_column(value: Value, layer: Layer) -> Any:
    data = value.constant
    is_vector = isinstance(data, np.ndarray) and data.shape in ((), (1,), layer.bias.shape)
    return data if is_vector and data.dtype == np.float32 else None


def _changed(graph: Graph, linear: Node, last: Node, *more: Value, **changes: Any) -> _Result:
    x, held = linear.reads
    return [linear_node(graph, x, held.constant._replace(**changes), last.writes[0], linear, *more)]


def _add_bias(graph: Graph, add: Node, linear: Node, other: Value) -> _Result:
    layer = linear.reads[1].constant
    if layer.steps or layer.bias.any() or (bias := _by_column(other, layer)) is None:
        return None
    return _changed(graph, linear, add, bias=layer.bias + bias)


def _then(graph: Graph, linear: Node, last: Node, step: Callable[[Tensor], Tensor]) -> _Result:
    return _changed(graph, linear, last, steps=(*linear.reads[1].constant.steps, step))


def _add_scaling(graph: Graph, mul: Node, linear: Node, other: Value) -> _Result:
    if (factors := _by_column(other, linear.reads[1].constant)) is None:
        return None
    return _then(graph, linear, mul, Scaling(factors.copy()))


def _add_activation(graph: Graph, activation: Node, linear: Node) -> _Result:
    return _then(graph, linear, activation, activation.reads[0].constant.fast)


def _add_relu(graph: Graph, relu: Node, linear: Node) -> _Result:
    # oneDNN could do this as it writes the result, but would turn NaN into 0.
    return _then(graph, linear, relu, torch.relu_)


def _add_the_other(graph: Graph, add: Node, linear: Node, other: Value) -> _Result:
    # torch's own addition also takes numbers and other dtypes.
    is_strict = not add.definition.type.startswith("aten.")
    return _changed(graph, linear, add, other) if is_strict else None


def fold_biases(graph: Graph) -> None:
    graph.rewrite(_binary_rules("add", _add_bias))


def fuse_products(graph: Graph) -> None:
    graph.rewrite(
        [
            *_binary_rules("add", _add_bias),
            *_binary_rules("mul", _add_scaling),
            (Pattern("FusedActivation", None, Pattern(_is_open)), _add_activation),
            (Pattern(lambda node: operation(node) == "relu", Pattern(_is_open)), _add_relu),
            *_binary_rules("add", _add_the_other),
        ]
    )
    is_narrow = graph.precision == "bfloat16" and has_bfloat16()
    for node in graph.nodes:
        if node.computes == "FusedLinear" and isinstance(node.reads[1].constant, Layer):
            _pack(graph, node, is_narrow and node.reads[1].constant.scales is None)
    return_freed_memory()


def _pack(graph: Graph, node: Node, is_narrow: bool) -> None:
    x, held, *other = node.reads
    layer = packed(held.constant, torch.bfloat16 if is_narrow else torch.float32)
    inputs = [x, graph.constant(held.name, layer), *other]
    arguments: dict[str, Any] = {"precision": "bfloat16"} if is_narrow else {}
    graph.replace([node], [graph.node("FusedLinear", inputs, node.outputs, like=node, **arguments)])
