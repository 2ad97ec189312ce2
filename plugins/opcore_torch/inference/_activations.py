"""Recognising GELU and SiLU, in any format and however their formulas are arranged.

A candidate is a small formula of one value and some numbers, with one smooth function in it and
otherwise only arithmetic. It is run on a range of inputs, and its results tell which it is.
"""

import math
from collections.abc import Callable
from operator import attrgetter

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from opcore import Graph, Node, Value
from opcore_torch.inference._shortcuts import put_shortcut

_SMOOTH = {"erf", "gelu", "sigmoid", "silu", "swish", "tanh"}
_ARITHMETIC = {"add", "div", "mul", "pow"}
_MOST_NODES = 10
_EXTREMES = 1e-4, -1e3, 1e3, -1e9, 1e9, np.inf, -np.inf, np.nan
_PROBES = np.array([*np.linspace(-8, 8, 97), *_EXTREMES], np.float32)
_TANH_FACTOR = 2 * math.sqrt(2 / math.pi)
_TANH_OFFSET = torch.tensor(_TANH_FACTOR, dtype=torch.float32, device="cpu")


def _gelu(x: Tensor) -> Tensor:
    y = functional.gelu(x)
    # torch has several kernels for it, and promises of none that it keeps +inf.
    return y if _KEEPS_INFINITY else torch.where(x == math.inf, x, y)


def _gelu_by_tanh(x: Tensor) -> Tensor:
    """(1 + tanh(u)) / 2 is sigmoid(2u), which torch computes three times as fast."""
    steep = torch.addcmul(_TANH_OFFSET, x, x, value=0.044715 * _TANH_FACTOR)
    return steep.mul_(x).sigmoid_().mul_(x)


_INFINITIES = torch.full((64,), math.inf, dtype=torch.float32, device="cpu")
_KEEPS_INFINITY = bool(functional.gelu(_INFINITIES).isinf().all())
# With the names that generated products know them by.
ACTIVATIONS: dict[Callable[[Tensor], Tensor], str] = {
    _gelu: "gelu",
    _gelu_by_tanh: "gelu_by_tanh",
    functional.silu: "silu",
}


def operation(node: Node) -> str:
    """The lower-case name of a pure element-wise operator on the CPU, in any format, or ""."""
    kernel, kind = node.kernel, node.definition.type
    if not (kernel and kernel.pure) or node.has_effects or node.device != "cpu":
        return ""
    if len(node.outputs) != 1 or not kernel.function.__module__.startswith("opcore_"):
        return ""
    if {"axis", "axis_str", "broadcast", "alpha", "@autocast"} & node.arguments.keys():
        return ""
    return kind.split(".")[1] if kind.startswith("aten.") else kind.lower() * kernel.elementwise


def fuse_activations(graph: Graph) -> None:
    for node in graph.nodes:
        if operation(node) in _SMOOTH and node.writes[0].producer is node:
            _fuse_around(graph, node)


def _variables(node: Node) -> list[Value]:
    def is_number(value: Value) -> bool:
        return isinstance(value.constant, np.ndarray) and value.constant.shape == ()

    return [value for value in node.reads if not is_number(value)]


def _fuse_around(graph: Graph, smooth: Node) -> None:
    """Try ever later results, each as a function of ever earlier values."""
    last: Node | None = smooth
    for _ in range(5):
        if last is None:
            return
        nodes = {last}
        while len(nodes) <= _MOST_NODES:
            inputs = {v for node in nodes for v in _variables(node) if v.producer not in nodes}
            if len(inputs) == 1 and smooth in nodes and _fuse(graph, nodes, *inputs):
                return
            makers = [value.producer for value in inputs if value.producer]
            latest = max(makers, key=attrgetter("order"), default=None)
            if latest is None or not (latest is smooth or operation(latest) in _ARITHMETIC):
                break
            nodes.add(latest)
        readers = last.writes[0].readers
        last = readers[0] if len(readers) == 1 and operation(readers[0]) in _ARITHMETIC else None


def _fuse(graph: Graph, nodes: set[Node], x: Value) -> bool:
    ordered = sorted(nodes, key=attrgetter("order"))
    try:
        with np.errstate(all="ignore"):
            found = np.asarray(graph.function(ordered, [x], ordered[-1].writes)(_PROBES.copy())[0])
    except Exception:
        return False  # It is a formula for another dtype.
    if (found.dtype, found.shape) != (_PROBES.dtype, _PROBES.shape):
        return False
    for activation in ACTIVATIONS:
        wanted = activation(torch.from_numpy(_PROBES)).numpy()
        if np.allclose(found, wanted, rtol=2e-6, atol=2e-6, equal_nan=True):
            return put_shortcut(graph, "FusedActivation", nodes, [x], activation)
    return False
