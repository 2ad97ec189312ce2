"""Restating the products and convolutions of torch.export's graphs for the passes that fuse."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import torch

from opcore import Graph, Node, Pattern, Value
from opcore_torch.export_kernels._encoding import AUTOCAST, DOMAIN
from opcore_torch.export_kernels._operators import arguments_of
from opcore_torch.inference._linear import Layer
from opcore_torch.inference._linear_fusing import can_pack, linear_node, share_table

_Result: TypeAlias = Sequence[Node] | str | None
# These may show how a tensor lies in memory, and so may any operator with effects.
_SEES_LAYOUT = re.compile(r"stride|storage|is_contiguous|view_as_|view\.dtype|_reshape_alias")
_VIEWS = {"aten.view.default", "aten._unsafe_view.default", "aten.view_as.default"}
# Smaller products are as quick on the library that torch chooses.
_LEAST_WEIGHTS = 1 << 14


def _is_aten(node: Node, *names: str) -> bool:
    """Whether torch's own operator serves it, on the CPU and in the dtype of its inputs."""
    kind, kernel = node.definition.type, node.kernel
    is_own = node.definition.domain == DOMAIN and kernel and kernel.name == "*" and kernel.pure
    is_plain = node.device == "cpu" and not node.has_effects and AUTOCAST not in node.arguments
    is_named = kind.removeprefix("aten.") in names if names else kind.startswith("aten.")
    return bool(is_own and is_plain and is_named and len(node.outputs) == len(node.writes) == 1)


def _aten(*names: str) -> Pattern:
    return Pattern(lambda node: _is_aten(node, *names) and not node.writes[0].is_pinned)


def _floats(value: Value | None, ndim: int) -> Any:
    data: Any = value.constant if value else None
    is_floats = isinstance(data, np.ndarray) and data.dtype == np.float32
    return data if is_floats and data.ndim == ndim and data.size else None


def _allows_any_layout(graph: Graph) -> bool:
    for node in graph.nodes:
        kind = node.definition.type
        is_check = kind.startswith(("opcore.", "aten._assert", "aten.sym_constrain"))
        if _SEES_LAYOUT.search(kind) or (node.has_effects and not is_check):
            graph.decline(node, "it may depend on the layout of tensors, so only products change")
            return False
        if kind in _VIEWS and not (_is_aten(node) and kind != "aten.view_as.default"):
            return False
    return True


def restate_exported(graph: Graph) -> None:
    if not can_pack(graph):
        return
    for node in graph.nodes:
        if _is_aten(node, "linear.default") and len(node.inputs) == 2:
            share_table(graph, [node], *node.reads)
    rules = [(Pattern(lambda node: _is_aten(node, "linear.default", "addmm.default")), _product)]
    if _allows_any_layout(graph):
        graph.rewrite([(_aten("view.default", "_unsafe_view.default"), _as_reshape)])
        _simplify(graph)
        images = _Images()
        rules += [
            (_aten("conv2d.default"), images.conv),
            (_aten("batch_norm.default"), images.batch_norm),
            (_aten("relu.default", "add.Tensor"), images.elementwise),
        ]
    graph.rewrite(rules)


def _as_reshape(graph: Graph, node: Node) -> _Result:
    """That gives the same view where it can, and a copy where a layout has changed."""
    arguments = {"shape" if name == "size" else name: x for name, x in node.arguments.items()}
    arguments["@inputs"] = [x.replace(b"size", b"shape") for x in arguments["@inputs"]]
    kind = "aten.reshape.default"
    return [graph.node(kind, node.inputs, node.outputs, like=node, domain=DOMAIN, **arguments)]


def _simplify(graph: Graph) -> None:
    """Drop the dropouts that do nothing, and run what depends only on weights."""
    for node in graph.nodes:
        if not _is_aten(node) or (y := node.writes[0]).is_pinned:
            continue
        if _is_aten(node, "dropout.default"):
            if arguments_of(node.definition, node.inputs)["train"]:
                continue
            graph.redirect(y, node.reads[0])
        elif all(value.is_constant for value in node.reads) and (data := _result(graph, node)):
            graph.redirect(y, graph.constant(y.name, data[0]))
        else:
            continue
        graph.replace([node])


def _result(graph: Graph, node: Node) -> list[Any]:
    """Its result as an array of its own, or nothing if it has no such result."""
    try:
        (y,) = graph.evaluate(node)
        return [y.clone(memory_format=torch.contiguous_format).numpy()]
    except Exception:
        return []  # It gives a number or a dtype that NumPy lacks, or a run will show its error.


def _product(graph: Graph, node: Node) -> _Result:
    given = arguments_of(node.definition, node.inputs)
    is_linear = "weight" in given
    x, w, b = map(given.get, ("input", "weight", "bias") if is_linear else ("mat1", "mat2", "self"))
    if x is None or (matrix := _floats(w, 2)) is None or matrix.size < _LEAST_WEIGHTS:
        return "its matrix is small, or no float32 constant"
    layer = Layer.of(matrix if is_linear else matrix.T)
    bias = _floats(b, 1) if b else layer.bias
    if bias is None or bias.shape != layer.bias.shape:
        return "its addend is no constant with a value for each column"
    if given.get("alpha", 1) != 1 or given.get("beta", 1) != 1:
        return "it has factors"
    return [linear_node(graph, x, layer._replace(bias=bias.copy()), node.writes[0], node)]


class _Images:
    """An image is the float32 result of a restated convolution, or is made of such results."""

    def __init__(self) -> None:
        self._images: set[Value | None] = set()

    def conv(self, graph: Graph, node: Node) -> _Result:
        given = arguments_of(node.definition, node.inputs)
        w, bias = _floats(given["weight"], 4), given["bias"]
        if w is None or (bias and _floats(bias, 1) is None):
            return "its weights are no float32 constants"
        if not all(np.isfinite(each.constant).all() for each in node.reads[1:]):
            return "its weights are not finite"
        strides, pads, dilations = (
            np.broadcast_to(given[name], 2).tolist() for name in ("stride", "padding", "dilation")
        )
        window = {"kernels": w.shape[2:], "strides": strides, "dilations": dilations}
        inputs = [*filter(None, (given["input"], given["weight"], bias))]
        return self._as(graph, node, "Conv", inputs, group=given["groups"], pads=pads * 2, **window)

    def batch_norm(self, graph: Graph, node: Node) -> _Result:
        given = arguments_of(node.definition, node.inputs)
        inputs = [
            given[name] for name in ("input", "weight", "bias", "running_mean", "running_var")
        ]
        vectors = [_floats(value, 1) for value in inputs[1:]]
        if inputs[0] not in self._images or given["training"] or any(v is None for v in vectors):
            return None
        return self._as(graph, node, "SpatialBN", inputs, is_test=1, epsilon=float(given["eps"]))

    def elementwise(self, graph: Graph, node: Node) -> _Result:
        if node.arguments.keys() != {"@inputs"} or not self._images.issuperset(node.inputs):
            return None
        return self._as(graph, node, "Relu" if len(node.inputs) == 1 else "Add", node.inputs)

    def _as(
        self, graph: Graph, node: Node, kind: str, inputs: Sequence[Any], **arguments: Any
    ) -> _Result:
        self._images.update(node.writes)
        return [graph.node(kind, inputs, node.outputs, like=node, domain="", **arguments)]


def keep_images_strided(graph: Graph) -> None:
    """torch's operators take an image with its channels last as it is, and keep it so."""

    def is_lenient(node: Node, value: Value) -> bool:
        is_input = node.computes == "FusedConv" and value not in node.inputs[1:]
        return is_input or node.definition.domain == DOMAIN or node.computes == "FusedActivation"

    def as_view(graph: Graph, node: Node) -> _Result:
        (y,) = node.writes
        if y.is_pinned or not all(is_lenient(reader, y) for reader in y.readers):
            return None
        arguments = {"dims": node.arguments["axes"], "@inputs": ["self"]}
        kind = "aten.permute.default"
        return [graph.node(kind, node.inputs, [y], like=node, domain=DOMAIN, **arguments)]

    def is_transpose(node: Node) -> bool:
        is_default = node.definition.type == "Transpose" and not node.definition.domain
        return is_default and node.device == "cpu" and "axes" in node.arguments

    if any(node.definition.domain == DOMAIN for node in graph.nodes):
        graph.rewrite([(Pattern(is_transpose), as_view)])
