"""Putting convolutions on oneDNN's own layout, and keeping the channels last from there on.

Each rule makes a node work on images, and adds a Transpose that gives its result back as it was.
The next rule reads the image from before that Transpose, so most of them end up with no reader.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch

from opcore import Graph, Node, Pattern, Value
from opcore_numpy.kit import Array
from opcore_torch._products import suits_onednn
from opcore_torch.inference._kernels import Filter, is_moderate

_Result: TypeAlias = Sequence[Node] | str | None
# Of element-wise operations, these are known to give float32 when they are given float32.
_KEEP_DTYPE = ("Add", "Clip", "Div", "Dropout", "Exp", "Mul", "Relu", "Sigmoid", "Sub", "Sum")


class _Image(NamedTuple):
    """A value with four axes, as another value holds it: with its channels last."""

    value: Value
    channels: int
    # Whether the net as written has its channels last too. The two values are then one.
    is_nhwc: bool
    is_float32: bool = True


def keep_channels_last(graph: Graph) -> None:
    if not suits_onednn(torch.ones(1, dtype=torch.float32, device="cpu")):
        graph.decline(None, "torch's oneDNN is absent or switched off")
        return
    rules = _Rules()
    graph.rewrite(
        [
            (Pattern("Conv"), rules.conv),
            (Pattern("SpatialBN"), rules.batch_norm),
            (Pattern(("Add", "Mul")), rules.by_channel),
            (Pattern(("AveragePool", "MaxPool")), rules.pool),
            (Pattern("Concat"), rules.concat),
            (Pattern("Dropout"), rules.dropout),
            (Pattern(rules.is_elementwise), rules.elementwise),
        ]
    )
    for transpose in rules.transposes:
        if not any(value.readers or value.is_pinned for value in transpose.writes):
            graph.replace([transpose])


class _Rules:
    def __init__(self) -> None:
        self._images: dict[Value | None, _Image] = {}
        self.transposes: list[Node] = []

    def conv(self, graph: Graph, node: Node) -> _Result:
        if node.device != "cpu":
            return "it is not on the CPU"
        (x, w, b), is_nhwc = [*node.inputs, None][:3], _is_nhwc(node)
        weights = _floats(w)
        if weights is None or weights.ndim != 4 or len(weights) % node.arguments.get("group", 1):
            return "its filter is no constant of finite float32 numbers with 4 axes"
        bias = _floats(b) if b else np.zeros(len(weights), np.float32)
        if bias is None or bias.shape != (len(weights),):
            return "its bias is no constant of finite float32 numbers, one for each filter"
        arguments, image = node.arguments, self._images.get(x)
        if image and image.is_nhwc == is_nhwc:
            x, arguments = image.value, arguments | {"order": "NHWC"}
        held = Filter.of(np.moveaxis(weights, -1, 1) if is_nhwc else weights, bias)
        inputs = [x, graph.constant(f"{node.reads[1].name} (folded)", held)]
        return self._emit(graph, node, "FusedConv", inputs, arguments, len(weights), is_nhwc)

    def batch_norm(self, graph: Graph, node: Node) -> _Result:
        image, epsilon = self._images.get(node.inputs[0]), node.arguments.get("epsilon", 1e-5)
        if not (image and image.is_nhwc == _is_nhwc(node)):
            return None
        if not node.arguments.get("is_test") or len(node.outputs) > 1:
            return "it is training"
        values = [_floats(value) for value in node.inputs[1:]] if image.is_float32 else [None]
        vectors = [v.ravel().astype(np.float64) for v in values if v is not None]
        if [len(v) for v in vectors] == [image.channels] * len(values):
            scale, bias, mean, variance = vectors[:4]
            if epsilon >= 0 and (variance + epsilon).min() > 0:
                scale /= np.sqrt(variance + epsilon)
                return self._scale(graph, node, image, scale, bias - mean * scale)
        graph.decline(node, "its statistics are no constants that can be folded")
        return self._carry(graph, node, [image], image.channels, order="NHWC")

    def by_channel(self, graph: Graph, node: Node) -> _Result:
        x, other = [*node.inputs, None][:2]
        if x not in self._images and not node.arguments:
            x, other = other, x
        image = self._images.get(x)
        factor = _floats(other) if image and image.is_float32 else None
        if not image or factor is None or not _is_by_channel(factor.shape, image, node.arguments):
            return None
        factor, ones = factor.ravel().astype(np.float64), np.ones(image.channels)
        # Adding -0.0 changes nothing, while adding 0.0 would lose the sign of a zero.
        scale, shift = (factor, -0.0 * ones) if node.computes == "Mul" else (ones, factor)
        return self._scale(graph, node, image, scale, shift)

    def pool(self, graph: Graph, node: Node) -> _Result:
        images = self._operands(node)
        if not images or images[0].is_nhwc != _is_nhwc(node):
            return None
        return self._carry(graph, node, images, images[0].channels, order="NHWC")

    def concat(self, graph: Graph, node: Node) -> _Result:
        images, arguments = self._operands(node), node.arguments
        axis = arguments.get("axis", 3 if _is_nhwc(node) else 1)
        if not images or arguments.get("add_axis") or axis != (3 if images[0].is_nhwc else 1):
            return None
        changes = {"axis": 3} if "axis" in arguments else {"order": "NHWC"}
        return self._carry(graph, node, images, sum(each.channels for each in images), **changes)

    def dropout(self, graph: Graph, node: Node) -> _Result:
        is_identity = node.arguments.get("is_test") and len(node.outputs) == 1
        return self.elementwise(graph, node) if is_identity else None

    def is_elementwise(self, node: Node) -> bool:
        kernel = node.kernel
        return bool(kernel and kernel.elementwise and kernel.pure and node.device == "cpu")

    def elementwise(self, graph: Graph, node: Node) -> _Result:
        """Beside images it may read constants with one element, or with one for each channel."""
        images = [self._images[value] for value in node.reads if value in self._images]
        has_axes = not {"axis", "axis_str", "broadcast"}.isdisjoint(node.arguments)
        is_uniform = len({each.is_nhwc for each in images}) == 1 and node.device == "cpu"
        if not is_uniform or len(node.outputs) > 1 or has_axes:
            return None
        others = {value: value.constant for value in node.reads if value not in self._images}
        widest = max(images, key=lambda image: image.channels)
        if not all(_suits_any_pixel(data, widest) for data in others.values()):
            return None
        turned: dict[Value | None, Value] = {
            value: graph.constant(f"{value.name} (NHWC)", np.moveaxis(data, -3, -1).copy())
            for value, data in others.items()
            if data.size > 1 and not widest.is_nhwc
        }
        inputs = [
            self._images[value].value if value in self._images else turned.get(value, value)
            for value in node.inputs
        ]
        is_float32 = (
            node.computes in _KEEP_DTYPE
            and all(each.is_float32 for each in images)
            and all(data.dtype == np.float32 for data in others.values())
        )
        kind, channels, is_nhwc = node.definition.type, widest.channels, widest.is_nhwc
        return self._emit(graph, node, kind, inputs, node.arguments, channels, is_nhwc, is_float32)

    def _operands(self, node: Node) -> list[_Image]:
        """The inputs, if all are images of one layout."""
        images = [self._images[value] for value in node.inputs if value in self._images]
        is_uniform = len(images) == len(node.inputs) and len({i.is_nhwc for i in images}) == 1
        return images if is_uniform and node.device == "cpu" else []

    def _scale(
        self, graph: Graph, node: Node, image: _Image, scale: Array, shift: Array
    ) -> _Result:
        if node.device != "cpu" or not is_moderate(scale, shift):
            return "it is not on the CPU, or its factors are too large or too small to fold"
        name = node.writes[0].name
        factors = [
            graph.constant(f"{name} ({part})", values.astype(np.float32))
            for part, values in (("scale", scale), ("shift", shift))
        ]
        inputs = [image.value, *factors]
        return self._emit(graph, node, "FusedScale", inputs, {}, image.channels, image.is_nhwc)

    def _carry(
        self, graph: Graph, node: Node, images: Sequence[_Image], channels: int, **changes: Any
    ) -> _Result:
        """Run the operator itself on images."""
        inputs = [*(image.value for image in images), *node.inputs[len(images) :]]
        kind, arguments, first = node.definition.type, node.arguments | changes, images[0]
        return self._emit(
            graph, node, kind, inputs, arguments, channels, first.is_nhwc, first.is_float32
        )

    def _emit(
        self,
        graph: Graph,
        node: Node,
        kind: str,
        inputs: Sequence[Value | None],
        arguments: dict[str, Any],
        channels: int,
        is_nhwc: bool,
        is_float32: bool = True,
    ) -> _Result:
        y, *others = node.outputs
        if y is None:
            return None
        image = y if is_nhwc else graph.value(f"{y.name} (NHWC)")
        # A node with effects may write into the blob that it reads, which the image would miss.
        if is_nhwc or not any(reader.has_effects for reader in y.readers):
            self._images[y] = _Image(image, channels, is_nhwc, is_float32)
        made = graph.node(kind, inputs, [image, *others], like=node, **arguments)
        if is_nhwc:
            return [made]
        self.transposes.append(graph.node("Transpose", [image], [y], like=node, axes=[0, 3, 1, 2]))
        return [made, self.transposes[-1]]


def _floats(value: Value | None) -> Array | None:
    """Its data, if it is a constant of finite float32 numbers."""
    data = value.constant if value else None
    if not isinstance(data, np.ndarray) or data.dtype != np.float32 or not data.size:
        return None
    return data if np.isfinite([data.min(), data.max()]).all() else None


def _is_nhwc(node: Node) -> bool:
    return bool(node.arguments.get("order", b"").upper() == b"NHWC")


def _suits_any_pixel(data: object, image: _Image) -> bool:
    """Whether an operand is an array that broadcasts alike over every pixel of an image."""
    if not isinstance(data, np.ndarray) or data.ndim > 4:
        return False
    return data.size == 1 or _is_by_channel(data.shape, image, {})


def _is_by_channel(shape: tuple[int, ...], image: _Image, arguments: dict[str, Any]) -> bool:
    """Whether the second operand of a Mul or an Add has one value for each channel."""
    axis, wanted = arguments.get("axis", -1), [1, 1, 1, 1]
    if "axis_str" in arguments or ("axis" in arguments and not arguments.get("broadcast")):
        return False
    start = 4 - len(shape) if axis == -1 else axis
    wanted[3 if image.is_nhwc else 1] = image.channels
    return start >= 0 and [*[1] * start, *shape, *[1] * (4 - start - len(shape))] == wanted
