"""Removing work that is constant, repeated or unused. They ask only for the kernels' traits."""

from collections.abc import Hashable

import numpy as np

import opcore


def fold_constants(graph: opcore.Graph) -> None:
    """Run now each node whose inputs are all constant."""
    for node in graph.nodes:
        if not _is_function(node) or not all(value.is_constant for value in node.reads):
            continue
        if node.device != "cpu":
            graph.decline(node, "it is not on the CPU")
        elif any(value.is_pinned for value in node.writes):
            graph.decline(node, "its result must be in its blob")
        else:
            _fold(graph, node)


def _fold(graph: opcore.Graph, node: opcore.Node) -> None:
    try:
        results = graph.evaluate(node)
    except Exception as error:
        graph.decline(node, f"it fails with {type(error).__name__}, as a run will show")
        return
    pairs = [(old, data) for old, data in zip(node.outputs, results, strict=True) if old]
    # Any other object may have state, which each run expects to be new.
    if not all(isinstance(data, np.ndarray) for _, data in pairs):
        graph.decline(node, "its result is no tensor")
        return
    for old, data in pairs:
        graph.redirect(old, graph.constant(old.name, data))
    graph.replace([node])


def merge_common_subexpressions(graph: opcore.Graph) -> None:
    """Keep the first of the nodes that do the same to the same values."""
    first_of: dict[Hashable, opcore.Node] = {}
    for node in graph.nodes:
        if not _is_function(node):
            continue
        arguments = sorted(each.SerializeToString() for each in node.definition.arg)
        outputs = tuple(map(bool, node.outputs))
        key = node.kernel, node.definition.type, node.device, (*node.inputs,), outputs, *arguments
        if (first := first_of.setdefault(key, node)) is node:
            continue
        pairs = list(zip(node.writes, first.writes, strict=True))
        if any(old.is_pinned for old, _ in pairs):
            graph.decline(node, "its result must be in its blob")
        elif not all(new.lasts_until(reader) for old, new in pairs for reader in old.readers):
            graph.decline(node, "the earlier result is overwritten too soon")
        else:
            for old, new in pairs:
                graph.redirect(old, new)
            graph.replace([node])


def remove_dead_code(graph: opcore.Graph) -> None:
    """Drop the nodes whose results nothing needs."""
    for node in reversed(graph.nodes):
        if not node.has_effects and not any(v.is_pinned or v.readers for v in node.writes):
            graph.replace([node])


def _is_function(node: opcore.Node) -> bool:
    """Whether it gives the same whenever it runs, and does nothing else."""
    return not node.has_effects and node.kernel is not None and node.kernel.pure


@opcore.hookimpl
def opcore_passes() -> dict[str, opcore.Pass]:
    return {
        # Early, so that nothing dead is folded, and late, for what the other passes leave.
        "dead-code": opcore.Pass(remove_dead_code, order=10, exact=True),
        "common-subexpressions": opcore.Pass(merge_common_subexpressions, order=20, exact=True),
        "constant-folding": opcore.Pass(fold_constants, order=30, exact=True),
        "leftover-code": opcore.Pass(remove_dead_code, stage="clean", order=100, exact=True),
    }
