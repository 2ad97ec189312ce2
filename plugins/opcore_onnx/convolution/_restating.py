"""Restating ONNX's operators on images as those of the default domain that give the same results.

The passes for convolutional nets read the default domain's arguments, and so serve both sets. Here
an image is a value that is known to be float32 with four axes: the result of a Conv whose filter
is such a constant, and what is made of it. Any other node is left as it is.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from onnx import defs

from opcore import Graph, Node, Pattern, Value
from opcore_numpy.kit import Array
from opcore_onnx._common import DOMAIN

_Result: TypeAlias = Sequence[Node] | str | None
# Values of the default domain's `legacy_pad`.
_SAME, _ROUND_UP = 2, 3
_UNUSUAL = "no operator of the default domain has its windows"
# The module of ONNX's own kernels. One that overrides them may compute something else.
_OWN_KERNELS = "opcore_onnx."


def restate(graph: Graph) -> None:
    graph.rewrite([(_onnx("Conv"), _with_two_axes)])
    graph.rewrite([(Pattern(_is_conv, _onnx("Pad")), _with_its_padding)])
    rules = _Rules()
    graph.rewrite(
        [
            (_onnx("Conv"), rules.conv),
            (_onnx("BatchNormalization"), rules.batch_norm),
            (_onnx("AveragePool", "MaxPool"), rules.pool),
            (_onnx("GlobalAveragePool", "GlobalMaxPool"), rules.global_pool),
            (_onnx("ReduceMean"), rules.mean),
            (_onnx("Concat"), rules.concat),
            (Pattern(_is_own), rules.follow),
        ]
    )


def _is_own(node: Node) -> bool:
    kernel = node.kernel
    if not (kernel and node.definition.domain == DOMAIN and node.device == "cpu"):
        return False
    has_one_result = len(node.outputs) == len(node.writes) == 1
    return has_one_result and kernel.function.__module__.startswith(_OWN_KERNELS)


def _onnx(*types: str) -> Pattern:
    return Pattern(lambda node: node.definition.type in types and _is_own(node))


def _is_conv(node: Node) -> bool:
    return node.definition.type == "Conv" and _is_own(node)


def _with_two_axes(graph: Graph, conv: Node) -> _Result:
    """A convolution along one axis is one of an image that has a single row."""
    (x, w, *bias), (y,), given = conv.reads, conv.writes, dict(conv.arguments)
    weights, pads = _floats(w), list(given.get("pads") or (0, 0))
    if weights is None or weights.ndim != 3 or len(pads) != 2:
        return None
    given |= {n: [1, *given[n]] for n in ("kernel_shape", "strides", "dilations") if given.get(n)}
    given |= {"pads": [0, pads[0], 0, pads[1]]} if given.get("pads") else {}
    row, result = graph.value(f"{x.name} (row)"), graph.value(f"{y.name} (row)")
    inputs = [row, graph.constant(w.name, weights[:, :, None].copy()), *bias]
    reshaping: dict[str, Any] = {"like": conv, "domain": DOMAIN, "version": 1, "axes": [2]}
    return [
        graph.node("Unsqueeze", [x], [row], **reshaping),
        graph.node("Conv", inputs, [result], like=conv, **given),
        graph.node("Squeeze", [result], [y], **reshaping),
    ]


def _with_its_padding(graph: Graph, conv: Node, pad: Node) -> _Result:
    """Converters from TensorFlow pad with an operator of its own."""
    x, listed, filler, axes = [*pad.inputs, None, None, None][:4]
    widths = np.asarray(listed.constant if listed else pad.arguments.get("pads"))
    value = _floats(filler) if filler else np.float32(pad.arguments.get("value", 0))
    if axes or pad.arguments.get("mode", b"constant") != b"constant" or value is None:
        return None
    if value.size != 1 or value.any() or widths.shape != (8,) or widths.dtype.kind != "i":
        return None
    own, sides = list(conv.arguments.get("pads") or (0,) * 4), widths.reshape(2, 4)
    is_explicit = conv.arguments.get("auto_pad", b"NOTSET") == b"NOTSET" and len(own) == 4
    if not is_explicit or sides[:, :2].any() or min(sides.min(), *own) < 0:
        return None
    arguments = conv.arguments | {"pads": (sides[:, 2:].ravel() + own).tolist()}
    return [graph.node("Conv", [x, *conv.inputs[1:]], conv.outputs, like=conv, **arguments)]


class _Rules:
    def __init__(self) -> None:
        # The number of channels of each image.
        self._channels: dict[Value | None, int] = {}

    def conv(self, graph: Graph, node: Node) -> _Result:
        w = _floats(node.inputs[1])
        if w is None or w.ndim != 4 or not w.size:
            return "its filter is no float32 constant with 4 axes"
        self._channels[node.writes[0]] = len(w)
        window = _window(node, w.shape[2:])
        if window is None:
            return _UNUSUAL
        group = node.arguments.get("group", 1)
        return self._as(graph, node, "Conv", node.inputs, len(w), group=group, **window)

    def batch_norm(self, graph: Graph, node: Node) -> _Result:
        if (channels := self._channels.get(node.inputs[0])) is None:
            return None
        given, epsilon = node.arguments, node.arguments.get("epsilon", 1e-5)
        is_test = given.get("is_test") or node.definition.op_version >= 7
        if given.get("training_mode") or not (is_test and given.get("spatial", 1)):
            return "it is training, or has statistics for each pixel"
        self._channels[node.writes[0]] = channels
        vectors: list[Any] = [_floats(value) for value in node.inputs[1:]]
        if any(vector is None or vector.shape != (channels,) for vector in vectors):
            return "its statistics are no float32 constants"
        scale, bias, mean, variance = vectors
        # SpatialBN scales first and subtracts afterwards, which is the same only without overflow.
        with np.errstate(all="ignore"):
            shift = bias - mean * (scale / np.sqrt(variance + epsilon))
        if epsilon < 0 or not np.isfinite(shift).all():
            return "its factors are not finite"
        return self._as(graph, node, "SpatialBN", node.inputs, channels, is_test=1, epsilon=epsilon)

    def pool(self, graph: Graph, node: Node) -> _Result:
        if (channels := self._channels.get(node.inputs[0])) is None:
            return None
        self._channels[node.writes[0]] = channels
        window = _window(node, node.arguments.get("kernel_shape", ()))
        if window is None or window.pop("dilations") != [1, 1]:
            return _UNUSUAL
        if node.arguments.get("count_include_pad"):
            if window.get("legacy_pad") == _ROUND_UP:
                return _UNUSUAL
            window["count_include_pad"] = 1
        return self._as(graph, node, node.definition.type, node.inputs, channels, **window)

    def global_pool(self, graph: Graph, node: Node) -> _Result:
        return self._over_planes(graph, node, node.definition.type.removeprefix("Global"))

    def mean(self, graph: Graph, node: Node) -> _Result:
        """torch's exporter writes a global average pooling in this way."""
        if node.inputs[0] not in self._channels:
            return None
        listed = [*node.inputs, None][1]
        axes = np.asarray(listed.constant if listed else node.arguments.get("axes", ()))
        if axes.shape != (2,) or axes.dtype.kind != "i" or not node.arguments.get("keepdims", 1):
            return None
        is_spatial = {axis + 4 * (axis < 0) for axis in axes.tolist()} == {2, 3}
        return self._over_planes(graph, node, "AveragePool") if is_spatial else None

    def concat(self, graph: Graph, node: Node) -> _Result:
        are_images = all(value in self._channels for value in node.inputs)
        if not are_images or node.arguments.get("axis") not in (1, -3):
            return None
        (y,) = node.writes
        self._channels[y] = sum(self._channels[value] for value in node.inputs)
        outputs = [y, graph.value(f"{y.name} (sizes)")]
        return [graph.node("Concat", node.inputs, outputs, like=node, domain="", axis=1)]

    def follow(self, graph: Graph, node: Node) -> None:
        """Note the result of any other operator that makes an image of images."""
        images = [self._channels[value] for value in node.reads if value in self._channels]
        if not (images and node.kernel and node.kernel.elementwise and _keeps_dtype(node)):
            return
        others = [_floats(value) for value in node.reads if value not in self._channels]
        shapes = [each.shape for each in others if each is not None and each.size > 0]
        if len(shapes) == len(others) and all(len(shape) <= 4 for shape in shapes):
            widths = (shape[-3] for shape in shapes if len(shape) > 2)
            self._channels[node.writes[0]] = max([*images, *widths])

    def _over_planes(self, graph: Graph, node: Node, kind: str) -> _Result:
        if (channels := self._channels.get(node.inputs[0])) is None:
            return None
        return self._as(graph, node, kind, node.inputs[:1], channels, global_pooling=1)

    def _as(
        self,
        graph: Graph,
        node: Node,
        kind: str,
        inputs: Sequence[Value | None],
        channels: int,
        **arguments: Any,
    ) -> _Result:
        self._channels[node.writes[0]] = channels
        return [graph.node(kind, inputs, node.outputs, like=node, domain="", **arguments)]


def _floats(value: Value | None) -> Array | None:
    data = value.constant if value else None
    return data if isinstance(data, np.ndarray) and data.dtype == np.float32 else None


def _keeps_dtype(node: Node) -> bool:
    """Whether the specification gives the result the type of the first input."""
    kind, version = node.definition.type, node.definition.op_version
    if not defs.has(kind, version):
        return False
    schema = defs.get_schema(kind, version)
    return bool(schema.outputs[0].type_str == schema.inputs[0].type_str)


def _window(node: Node, kernel_shape: Sequence[int]) -> dict[str, Any] | None:
    """The default domain's arguments for a node's windows, if it has any that mean the same."""
    given, kernels = node.arguments, list(kernel_shape)
    strides, dilations = (list(given.get(name) or (1, 1)) for name in ("strides", "dilations"))
    pads, auto_pad = list(given.get("pads") or (0,) * 4), given.get("auto_pad") or b"NOTSET"
    if [*map(len, (kernels, strides, dilations, pads))] != [2, 2, 2, 4]:
        return None
    if list(given.get("kernel_shape") or kernels) != kernels:
        return None
    window = {"kernels": kernels, "strides": strides, "dilations": dilations}
    # The two sets round and pad differently where windows are dilated or leave pixels out.
    is_dense = dilations == [1, 1] and all(s <= k for s, k in zip(strides, kernels, strict=True))
    if auto_pad == b"VALID":
        return window
    if auto_pad == b"NOTSET" and not given.get("ceil_mode"):
        return window | {"pads": pads}
    if auto_pad == b"NOTSET" and is_dense and pads[:2] == pads[2:]:
        return {**window, "pads": pads, "legacy_pad": _ROUND_UP}
    if auto_pad == b"SAME_UPPER" and is_dense:
        return {**window, "legacy_pad": _SAME}
    if auto_pad in (b"SAME_UPPER", b"SAME_LOWER") and strides == [1, 1]:
        missing = [(k - 1) * d for k, d in zip(kernels, dilations, strict=True)]
        less, more = [n // 2 for n in missing], [n - n // 2 for n in missing]
        return window | {"pads": less + more if auto_pad == b"SAME_UPPER" else more + less}
    return None
