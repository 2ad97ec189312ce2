"""The engine GENERATED of FusedConv, and the pass that chooses it."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
import torch

import opcore
from opcore import Graph, Node
from opcore_numpy.kit import Array, require_shape
from opcore_numpy.kit.windows import Axis
from opcore_torch import _geometry
from opcore_torch._process import match_thread_count, return_freed_memory
from opcore_torch.convolution import ConvArguments
from opcore_torch.inference._arrays import FLOAT32, floats_of, kernel
from opcore_torch.inference._generated import generator
from opcore_torch.inference._kernels import Filter, checked_axes

_ENGINE = "GENERATED"
_NO_LIMITS = -math.inf, math.inf


class _GeneratedFilter(NamedTuple):
    shape: tuple[int, ...]
    # Takes an image, its axes, the result to fill, an addend, and the limits of the result.
    convolve: Callable[[Array, Sequence[Axis], Array, Array | None, Sequence[float]], None]


def generate_convolutions(graph: Graph) -> None:
    for node in graph.nodes:
        is_fused = node.computes == "FusedConv" and isinstance(node.reads[1].constant, Filter)
        if is_fused and "precision" not in node.arguments:
            _generate(graph, node)
    return_freed_memory()


def _generate(graph: Graph, node: Node) -> None:
    x, held, *other = node.reads
    w, group = held.constant, node.arguments.get("group", 1)
    if (found := generator()) is None:
        graph.decline(node, "it needs the extra `jit`, and an x86 processor with AVX2")
    elif not all(w.shape) or (group > 1 and w.shape[:2] != (group, 1)):
        graph.decline(node, "it is neither dense nor depthwise")
    else:
        kind = found.layers.Convolution if group == 1 else found.layers.DepthwiseConvolution
        made = _GeneratedFilter(w.shape, kind(found.team, w.weights(), w.bias.numpy()))
        inputs = [x, graph.constant(held.name, made), *other]
        options: dict[str, Any] = node.arguments | {"engine": _ENGINE}
        graph.replace([node], [graph.node("FusedConv", inputs, node.outputs, like=node, **options)])
        if not held.readers:
            w.discard()


@kernel("FusedConv", engine=_ENGINE, inplace={2: 0})
class GeneratedConv:
    """Made by `opcore.load`: the same, in generated code."""

    def __init__(
        self,
        *,
        join: Literal["Sum", "Add"] = "Sum",
        relu: bool = False,
        limits: Sequence[float] = (),
        **arguments: Unpack[ConvArguments],
    ) -> None:
        self._window = _geometry.read_window(arguments)
        self._group = arguments.get("group", 1)
        self._broadcasts = join == "Add"
        self._limits = tuple(limits) or ((0, math.inf) if relu else _NO_LIMITS)
        # The last input's shape and the filter's, which passed the checks, and the windows.
        self._checked: tuple[object, tuple[Axis, ...]] = None, ()

    def __call__(self, x: Any, w: _GeneratedFilter, other: Any = None) -> Array:
        if not isinstance(w, _GeneratedFilter):
            raise opcore.OperatorError("only opcore.load can make its filter; use Conv")
        if (key := (x.shape, x.dtype, w.shape)) != self._checked[0]:
            self._checked = key, checked_axes(self._window, self._group, x, w.shape)
        match_thread_count()
        x, axes = floats_of(x), self._checked[1]
        image = _dense(x if self._window.channels_last else x.transpose(0, 2, 3, 1))
        y = np.empty((len(x), axes[0].windows, axes[1].windows, w.shape[0]), FLOAT32)
        other = None if other is None else _dense(floats_of(other))
        if other is None or other.shape == y.shape:
            if y.size:
                w.convolve(image, axes, y, other, self._limits)
            return y
        if not self._broadcasts:
            require_shape("the Sum's other input, with its channels last,", other, y.shape)
        if y.size:
            w.convolve(image, axes, y, None, _NO_LIMITS)
        return np.clip(other + y, *self._limits)


def _dense(x: Array) -> Array:
    """torch transposes on all cores."""
    if x.flags.c_contiguous or not x.flags.writeable or min(x.strides) < 0:
        return np.asarray(x, order="C")
    return torch.from_numpy(x).contiguous().numpy()
