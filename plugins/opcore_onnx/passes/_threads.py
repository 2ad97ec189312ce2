"""Giving to torch what is left of a graph that runs on it: large operands, and all products.

torch spreads an operator over the cores. NumPy does so only for products, on threads that would
spin against torch's.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from opcore import Graph, Node
from opcore_onnx.passes._kinds import ELEMENTWISE, MULTIPLYING, PORTABLE
from opcore_onnx.passes._matching import kind_of
from opcore_torch.inference import LEAST_FOR_THREADS, normalize_planes, put_shortcut


def spread_over_cores(graph: Graph) -> None:
    for node in graph.nodes:
        kind, inputs = kind_of(node), node.reads
        if len(node.outputs) != 1 or not node.kernel:
            continue
        fast: Callable[..., Any] | None = None
        if kind in ELEMENTWISE:
            fast = getattr(torch, kind.lower())
        elif kind == "Softmax" and node.definition.op_version >= 13:
            fast = partial(torch.softmax, dim=node.arguments.get("axis", -1))
        elif kind == "InstanceNormalization":
            fast = partial(normalize_planes, epsilon=node.arguments.get("epsilon", 1e-5))
        elif kind in MULTIPLYING + PORTABLE and (inputs := _on_tensors(node)):
            fast = partial(_first_result, graph.function([node], inputs, node.writes))
        if fast:
            least = 0 if kind in MULTIPLYING else LEAST_FOR_THREADS
            put_shortcut(graph, "Threaded", [node], inputs, fast, least_size=least)


def _on_tensors(node: Node) -> list[Any]:
    """The inputs that become tensors, if those that must stay arrays are all constant."""
    on_host: Any = node.kernel.host_inputs if node.kernel else ()
    given = [(index in on_host, value) for index, value in enumerate(node.inputs) if value]
    if any(stays and not value.is_constant for stays, value in given):
        return []
    return [value for stays, value in given if not stays]


def _first_result(function: Callable[..., list[Tensor]], *inputs: Tensor) -> Tensor:
    # A kernel may return its input, whose memory the result's blob must not share.
    y = function(*inputs)[0]
    return y.clone() if y.data_ptr() == inputs[0].data_ptr() else y
