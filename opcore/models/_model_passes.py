"""The hook `opcore_model_passes`, whose functions rewrite lists of operators, as passes."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from opcore.graph._graph import Graph
from opcore.graph._nodes import Node
from opcore.graph._uses import boundary, inner_nets
from opcore.models._weights import Weights
from opcore.proto import OperatorDef
from opcore.registry._kernel import Kernel
from opcore.registry._pass import Pass
from opcore.runtime._workspace import Workspace


@dataclass(frozen=True)
class LoadedNet:
    """What a model pass is given: operators on the CPU that never block or change a weight."""

    operators: Sequence[OperatorDef]
    # The kernel that was chosen for each operator.
    kernels: Sequence[Kernel[..., Any]]
    workspace: Workspace
    # The blobs that the net only reads, and that have not been seen to change.
    constants: Collection[str]
    outputs: Sequence[str]


@dataclass(frozen=True)
class Rewrite:
    """What a model pass returns: operators that give the same outputs."""

    operators: Sequence[OperatorDef]
    # The constants whose values it has built in. It is undone when one of them changes.
    folded: Collection[str]
    # Removes the blobs that the pass added, and refills those that it emptied and still are empty.
    undo: Callable[[], None]


def adapters(
    operators: Sequence[OperatorDef], workspace: Workspace, weights: Weights, made: list[Rewrite]
) -> list[tuple[str, Pass]]:
    """A pass is named after an operator, so its library loads only for nets that have one.

    Each rewrite is appended to `made`, for the caller to undo.
    """
    registry = workspace.registry
    types_by_function: dict[Callable[[LoadedNet], Rewrite | None], list[str]] = {}
    for name in dict.fromkeys(operator.type for operator in operators):
        # Several libraries may each have a pass for one operator.
        for library, offer in {
            p.library.name: p for p in registry.providers("model pass", name)
        }.values():
            registry.loader.load(library)
            if library.contents:
                types_by_function.setdefault(library.contents.things[offer.key], []).append(name)
    return [
        (f"{types[0]} model pass", Pass(partial(_apply, f, types, workspace, weights, made)))
        for f, types in types_by_function.items()
    ]


def _apply(
    function: Callable[[LoadedNet], Rewrite | None],
    types: Collection[str],
    workspace: Workspace,
    weights: Weights,
    made: list[Rewrite],
    graph: Graph,
) -> Graph:
    """The function gets each stretch of the nodes that it can be trusted with."""
    net, operators = graph.to_net(), list[OperatorDef]()
    pairs = zip(graph.nodes, net.op, strict=True)
    for is_plain, group in itertools.groupby(pairs, lambda pair: _is_plain(pair[0])):
        nodes, definitions = zip(*group, strict=True)
        rewrite = None
        if is_plain and any(each.type in types for each in definitions):
            kernels = [node.kernel for node in nodes]
            constants = _constants(nodes, definitions)
            rewrite = function(LoadedNet(definitions, kernels, workspace, constants, _kept(nodes)))
        if rewrite:
            made.append(rewrite)
            for name in rewrite.folded:
                weights.read(name)
        for node in () if is_plain else nodes:
            if node.definition.type in types:
                graph.decline(node, "it may block, is off the CPU, or uses blobs it does not list")
        operators += rewrite.operators if rewrite else definitions
    rewritten = graph.to_net()
    del rewritten.op[:]
    rewritten.op.extend(operators)
    return graph.with_net(rewritten)


def _is_plain(node: Node) -> bool:
    kernel = node.kernel
    if not kernel or kernel.may_block or kernel.signature.is_async or inner_nets(node.definition):
        return False
    has_aliases = any(value.aliases for value in (*node.reads, *node.writes))
    return node.device == "cpu" and not (has_aliases or node.hidden_writes)


def _constants(nodes: Sequence[Node], definitions: Sequence[OperatorDef]) -> list[str]:
    """Not those that are read elsewhere too, since the function may empty what it has folded."""
    inside = set(nodes)
    read = (value for node in nodes for value in node.reads)
    names = {v.name for v in read if v.is_constant and inside.issuperset(v.readers)}
    return [name for name in boundary(definitions).needed if name in names]


def _kept(nodes: Sequence[Node]) -> list[str]:
    inside = set(nodes)
    latest = {value.name: value for node in nodes for value in node.writes}
    return [name for name, v in latest.items() if v.is_pinned or not inside.issuperset(v.readers)]
