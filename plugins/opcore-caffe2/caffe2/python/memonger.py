"""Rewriting a net to hold less memory, by `opcore.training.share_blobs` and `free_blobs`.

Operators keep their order. Sizes, orderings and algorithms are accepted and have no effect: a blob
holds only its present value, so it does not matter which blobs share a name.
"""

import copy
import enum
import graphlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import opcore
from caffe2.python import workspace
from opcore.proto import NetDef, OperatorDef
from opcore.training import free_blobs, share_blobs


class LiveRange(NamedTuple):
    """The first operator that writes a blob and the last that reads it, or None."""

    defined: int | None
    used: int | None
    size: int | None


# Groups of blobs, each of which has one name in the new net.
_Assignments: TypeAlias = list[list[tuple[str, LiveRange]]]


class Optimization(NamedTuple):
    net: NetDef
    assignments: _Assignments
    blob_assignments: dict[str, str]


class Statistics(NamedTuple):
    baseline_nbytes: int
    optimized_nbytes: int


class AssignmentAlgorithm(enum.Enum):
    GREEDY = 0
    DYNAMIC_PROGRAMMING = 1


def share_grad_blobs(
    net: Any,
    losses: Iterable[Any],
    param_grads: Iterable[Any],
    namescope: str,
    dont_share_blobs: Iterable[Any] | None = None,
    share_activations: bool = False,
    blob_shapes: object = None,
) -> NetDef:
    """A copy in which a name scope's intermediate gradients share blobs.

    The activations are the outputs of layers with a weight NAME_w, except the last of them.
    """
    result = _copy(net)
    prefix = namescope and namescope.removesuffix("/") + "/"
    # The backward pass and some layers put an underscore before a whole name.
    own = [name for name in _written(result) if name.lstrip("_").startswith(prefix.lstrip("_"))]
    candidates = {name for name in own if "_grad" in name}
    if share_activations:
        layers = {name for op in result.op for name in op.output if f"{name}_w" in op.input}
        candidates.update([name for name in own if name in layers][:-1])
    share_blobs(result, candidates - _names([*losses, *param_grads, *(dont_share_blobs or ())]))
    return result


def optimize_inference_for_dag(net: Any, input_blobs: Iterable[Any], namescope: str = "") -> NetDef:
    """A copy in which a name scope's intermediate blobs share names."""
    result = _copy(net)
    own = {name for name in _written(result) if name.startswith(namescope)}
    share_blobs(result, own - _names(input_blobs))
    return result


def optimize_inference_fast(net: Any, static_blobs: Iterable[Any]) -> NetDef:
    """A copy in which all intermediate blobs but the static ones share names."""
    return optimize_inference_for_dag(net, static_blobs)


def optimize_interference(
    net: Any,
    static_blobs: Iterable[Any],
    ordering_function: object = None,
    blob_sizes: Mapping[str, int] | None = None,
    algo: AssignmentAlgorithm = AssignmentAlgorithm.GREEDY,
) -> Optimization:
    """`optimize_inference_fast`, with an account of which blobs share."""
    result = _copy(net)
    ranges = compute_ranges(result.op, blob_sizes)
    names = share_blobs(result, ranges.keys() - _names(static_blobs))
    groups: dict[str, list[tuple[str, LiveRange]]] = {}
    for name, life in ranges.items():
        groups.setdefault(names.get(name, name), []).append((name, life))
    return Optimization(result, list(groups.values()), names)


def release_blobs_when_used(
    netproto: Any, dont_free_blobs: Iterable[Any], selector_fun: Callable[[str], bool] | None = None
) -> NetDef:
    """A copy that frees each intermediate blob after its last use."""
    result = _copy(netproto)
    free_blobs(result, set(filter(selector_fun, _written(result))) - _names(dont_free_blobs))
    return result


def compute_ranges(
    linearized_ops: Iterable[OperatorDef], blob_sizes: Mapping[str, int] | None = None
) -> dict[str, LiveRange]:
    first_write: dict[str, int] = {}
    last_read: dict[str, int] = {}
    for index, op in enumerate(linearized_ops):
        last_read |= dict.fromkeys(op.input, index)
        for name in op.output:
            first_write.setdefault(name, index)
    return {
        name: LiveRange(first_write.get(name), last_read.get(name), (blob_sizes or {}).get(name))
        for name in first_write | last_read
    }


def blob_nbytes(blob: object) -> int:
    """In the current workspace. A blob that is not there counts as 0."""
    return workspace.GetBlobSizeBytes(blob) if workspace.HasBlob(blob) else 0


def collect_blob_sizes(net: NetDef) -> dict[str, int]:
    return {name: blob_nbytes(name) for name in compute_ranges(net.op)}


def compute_statistics(assignments: _Assignments) -> Statistics:
    """Run the original net first, since this measures the current workspace."""
    sizes = [[blob_nbytes(name) for name, _ in group] for group in assignments]
    return Statistics(sum(map(sum, sizes)), sum(map(max, sizes)))


def verify_graph_equality(net_a: NetDef, net_b: NetDef) -> bool:
    """Whether the same operators pass values to each other alike, whatever the blobs' names."""

    def wiring(net: NetDef) -> list[object]:
        found: list[object] = []
        source: dict[str, tuple[int, int]] = {}
        for index, op in enumerate(net.op):
            found.append((op.type, op.engine, op.device_option, [*map(source.get, op.input)]))
            source |= {name: (index, position) for position, name in enumerate(op.output)}
        return found

    return wiring(net_a) == wiring(net_b)


def verify_inplace_blobs(net_a: NetDef, net_b: NetDef) -> bool:
    """Whether all that works in place in the first net does so in the second."""

    def in_place(net: NetDef) -> set[tuple[int, int, int]]:
        return {
            (index, list(op.input).index(name), position)
            for index, op in enumerate(net.op)
            for position, name in enumerate(op.output)
            if name in op.input
        }

    return in_place(net_a) <= in_place(net_b)


def topological_sort_traversal(g: Any) -> list[Any]:
    """The nodes of a networkx graph, each after its predecessors."""
    return list(graphlib.TopologicalSorter(g.pred).static_order())


def topological_sort_traversal_longest_path(g: Any) -> list[Any]:
    """Such an order, in which the nodes with the longest path ahead come first."""
    ahead: dict[Any, int] = {}
    for node in reversed(order := topological_sort_traversal(g)):
        ahead[node] = 1 + max((ahead[each] for each in g.succ[node]), default=0)
    return sorted(order, key=lambda node: -ahead[node])


def _copy(net: Any) -> NetDef:
    definition = net.Proto() if isinstance(net, opcore.Net) else net
    if not isinstance(definition, NetDef):
        raise opcore.NetError(f"a net is a Net or a NetDef, not {type(net).__name__}")
    return copy.deepcopy(definition)


def _written(net: NetDef) -> Sequence[str]:
    return opcore.boundary(net.op).written


def _names(blobs: Iterable[Any]) -> set[str]:
    """A sparse gradient is two blobs."""
    parts = (each if isinstance(each, opcore.GradientSlice) else [each] for each in blobs)
    return {workspace.StringifyBlobName(blob) for each in parts for blob in each}
