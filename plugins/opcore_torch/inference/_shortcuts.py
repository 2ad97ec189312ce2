"""Operators that do the usual case quickly, and leave any other to the operators as written.

So unusual dtypes, shapes and values give what they gave before, errors included.
"""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from opcore import Graph, Node, Value
from opcore_numpy.kit import Array
from opcore_torch._process import match_thread_count
from opcore_torch.inference._arrays import FLOAT32, kernel


class Shortcut(NamedTuple):
    # Takes float32 tensors. Gives a new one, or None if they do not suit it.
    fast: Callable[..., Tensor | None]
    as_written: Callable[..., list[Any]]
    # `fast` is tried if some input has so many elements.
    least_size: int
    # Is tried first, on float32 arrays of NumPy, and likewise gives a new one or None.
    generated: Callable[..., Array | None] | None


def _as_tensors(inputs: Sequence[Any], least_size: int) -> list[Tensor]:
    """All the inputs if they are float32 and one is large enough, or else none."""
    is_large = False
    for x in inputs:
        is_array = type(x) is np.ndarray
        if getattr(x, "dtype", None) != (FLOAT32 if is_array else torch.float32):
            return []
        is_large = is_large or not is_array or x.size >= least_size
    return [torch.from_numpy(x) if type(x) is np.ndarray else x for x in inputs] if is_large else []


def _is_floats(x: Any) -> bool:
    return type(x) is np.ndarray and x.dtype == FLOAT32


def _run(shortcut: Shortcut, *inputs: Any, strided: bool = False) -> Any:
    fast, as_written, least_size, generated = shortcut
    if generated and all(map(_is_floats, inputs)) and (array := generated(*inputs)) is not None:
        return array if strided else np.ascontiguousarray(array)
    if tensors := _as_tensors(inputs, least_size):
        match_thread_count()
        try:
            y = fast(*tensors)
        except (RuntimeError, IndexError, ValueError):
            y = None  # The operators as written tell better what is wrong.
        if y is not None:
            if tensors[0] is inputs[0]:
                return y
            array = y.numpy()
            return array if strided or array.flags.c_contiguous else y.contiguous().numpy()
    (result,) = as_written(*inputs)
    if type(result) is np.ndarray and not (result.flags.carray and result.flags.owndata):
        return result.copy()
    return result


KERNELS = [
    kernel(name, outputs=1, doc=f"Made by `opcore.load`: {what}.")(_run)
    for name, what in {
        "FusedActivation": "GELU or SiLU, in place of the operators that spell it out",
        "FusedAttention": "two products, and the scaling, masking and softmax between them",
        "FusedNorm": "a layer or RMS norm over the last axis",
        "Threaded": "one operator, which runs on torch's threads if its input is large",
    }.items()
]


def put_shortcut(
    graph: Graph,
    kind: str,
    nodes: Iterable[Node],
    inputs: Sequence[Value],
    fast: Callable[..., Tensor | None],
    least_size: int = 1,
    generated: Callable[..., Array | None] | None = None,
) -> bool:
    """Put one node in the place of several, if only the result of the last is needed."""
    inside = set(nodes)
    *inner, last = ordered = sorted(inside, key=attrgetter("order"))
    values = [value for node in inner for value in node.writes]
    if any(v.is_pinned or v in inputs or not inside.issuperset(v.readers) for v in values):
        graph.decline(last, "a value within it is needed elsewhere too")
        return False
    if not all(value.lasts_until(last) for value in inputs):
        return False
    shortcut = Shortcut(fast, graph.function(ordered, inputs, last.writes), least_size, generated)
    held = graph.constant(f"{last.writes[0].name} (shortcut)", shortcut)
    graph.replace(ordered, [graph.node(kind, [held, *inputs], last.writes, like=last, domain="")])
    return True


def remove_unread(graph: Graph, nodes: Sequence[Node]) -> None:
    """At once, since a dead reader would keep the next rule from taking its operand in."""
    for node in reversed(nodes):
        if not node.has_effects and not any(v.is_pinned or v.readers for v in node.writes):
            graph.replace([node])
