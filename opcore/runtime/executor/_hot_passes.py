"""Passes over a net that has run often, which may do the work of several operators at once."""

import contextlib
import itertools
import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from opcore._errors import LibraryLoadError, NetError
from opcore.compiler._lowering import to_graph
from opcore.compiler._passes import PassManager, Report
from opcore.graph._building import Environment
from opcore.graph._graph import Graph
from opcore.graph._types import TensorType
from opcore.proto import OperatorDef
from opcore.registry._kernel import Kernel
from opcore.registry._pass import Pass
from opcore.registry._registry import Registry
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.blobs._tracking import peek
from opcore.runtime.executor._chain import Chain


class BoundOperator(NamedTuple):
    """An operator as a late pass sees it. The blobs hold what the last run left in them."""

    definition: OperatorDef
    kernel: Kernel[..., Any]
    inputs: Sequence[Blob]
    outputs: Sequence[Blob]


class Fusion(NamedTuple):
    """Stands in for the operators from `start` up to `stop`.

    `attempt` gives their outputs the very same bits and returns True, or else changes nothing and
    returns False, upon which they run as usual.
    """

    start: int
    stop: int
    attempt: Callable[[], bool]


# Takes operators that one thread runs in this order, on the host.
LatePass: TypeAlias = Callable[[Sequence[BoundOperator]], Iterable[Fusion]]


def apply_hot_passes(chains: Iterable[Chain], registry: Registry, label: str) -> list[Report]:
    """Each chain on the host is a graph of its own, so that a fusion never adds a wait."""
    manager = PassManager(registry, _adapters(registry))
    fused: set[int] = set()
    for chain in chains:
        instructions = [chain.frame.program.instructions[index] for index in chain.operators]
        if instructions[-1].placement.is_async:
            instructions.pop()
        if len(instructions) < 2 or any(i.placement.device.type != "cpu" for i in instructions):
            continue
        graph = to_graph(chain.frame.program, Environment(), instructions)
        for value in (value for node in graph.nodes for value in (*node.reads, *node.writes)):
            value.blob = chain.frame.blobs.get(value.name)
            value.type = TensorType.of(peek(value.blob)) if value.blob else None
        manager.run(graph, ["hot"])
        chain.fuse(graph.fusions)
        fused.update(chain.operators[place] for places, _ in graph.fusions for place in places)
    if fused:
        logging.getLogger("opcore").info("%d operators of %s are now fused", len(fused), label)
    return manager.reports


def _adapters(registry: Registry) -> list[tuple[str, Pass]]:
    found = []
    for name in registry.names("late pass"):
        # The net runs as well without one that is not installed or that fails to load.
        with contextlib.suppress(LibraryLoadError, NetError):
            function = partial(_on_operators, registry.get("late pass", name))
            found.append((name, Pass(function, "hot", exact=True)))
    return found


def _on_operators(late_pass: LatePass, graph: Graph) -> None:
    """The adapter of the hook `opcore_late_passes`, which gets each stretch that is not fused."""
    for _, group in itertools.groupby(graph.nodes, lambda node: node.kernel is None):
        nodes = list(group)
        bound = [
            BoundOperator(node.definition, node.kernel, _blobs(node.inputs), _blobs(node.outputs))
            for node in nodes
            if node.kernel
        ]
        taken = 0
        for start, stop, attempt in sorted(late_pass(bound), key=lambda f: f[:2]) if bound else ():
            if taken <= start < stop <= len(nodes):
                graph.fuse(nodes[start:stop], attempt)
                taken = stop


def _blobs(values: Iterable[Any]) -> list[Blob]:
    return [value.blob if value else Blob("") for value in values]
