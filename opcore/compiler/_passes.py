"""The pass manager: finding the passes that suit a graph, running them, and keeping a record."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from opcore._errors import LibraryLoadError, NetError, add_note
from opcore.compiler._inference import infer_types
from opcore.graph._graph import Graph
from opcore.graph._nodes import Node
from opcore.registry._pass import Pass, Stage
from opcore.registry._registry import Registry

_MOST_NAMED = 3


class Report(NamedTuple):
    """What one pass did to one graph."""

    name: str
    stage: Stage
    # By operator type.
    removed: Mapping[str, int]
    added: Mapping[str, int]
    has_edited: bool
    # The nodes that it left, by reason. A reason with no node is about the whole graph.
    declined: Mapping[str, Sequence[str]]

    def __str__(self) -> str:
        changes = [
            f"{verb} {', '.join(f'{count} {name}' for name, count in counts.items())}"
            for verb, counts in (("removed", self.removed), ("added", self.added))
            if counts
        ]
        whole = [reason for reason, nodes in self.declined.items() if not nodes]
        idle = "rearranged the graph" if self.has_edited else "changed nothing"
        lines = [f"{self.name} ({self.stage}): {'; '.join(changes + whole) or idle}"]
        for reason, nodes in self.declined.items():
            more = f" and {len(nodes) - _MOST_NAMED} more" * (len(nodes) > _MOST_NAMED)
            lines += [f"  left {', '.join(nodes[:_MOST_NAMED])}{more}: {reason}"] * bool(nodes)
        return "\n".join(lines)


class PassManager:
    """Runs the passes that libraries provide, and the `adapters` of the hooks of older kinds.

    With `only`, it runs just those of the libraries' passes.
    """

    def __init__(
        self,
        registry: Registry,
        adapters: Iterable[tuple[str, Pass]] = (),
        only: Collection[str] | None = None,
    ) -> None:
        self._registry = registry
        self._adapters = list(adapters)
        self._only = only
        self.reports: list[Report] = []

    def run(self, graph: Graph, stages: Iterable[Stage]) -> Graph:
        for stage in stages:
            # Adapters keep the order that they are given in, and other ties go by name.
            passes = [pair for pair in self._adapters if pair[1].stage == stage]
            passes += self._load(stage, graph)
            for name, each in sorted(passes, key=lambda pair: pair[1].order):
                if stage == "hot" and not each.exact:
                    self._skip(name, stage, "it may change bits, which no hot pass may")
                else:
                    graph = self._apply(name, each, graph)
        return graph

    def _load(self, stage: Stage, graph: Graph) -> Iterator[tuple[str, Pass]]:
        present = {name for node in graph.nodes for name in _names_of(node)}
        self._registry.complete_index()
        offers = {offer.name: offer for _, offer in self._registry.known_providers("pass")}
        for name, offer in sorted(offers.items()):
            if offer.stage != stage or not (self._only is None or name in self._only):
                continue
            if offer.operators and present.isdisjoint(wanted := offer.operators.split()):
                self._skip(name, stage, f"the net has no {' or '.join(wanted)}")
                continue
            try:
                yield name, self._registry.get("pass", name)
            except (LibraryLoadError, NetError) as error:
                # The net runs as well without it, and the error handler has been told.
                self._skip(name, stage, " ".join(str(error).split()))

    def _skip(self, name: str, stage: Stage, reason: str) -> None:
        self.reports.append(Report(name, stage, {}, {}, False, {reason: ()}))

    def _apply(self, name: str, each: Pass, graph: Graph) -> Graph:
        before, edits, graph.declined = _census(graph), graph.edits, {}
        try:
            infer_types(graph)
            result = each.function(graph)
            if not isinstance(result, Graph | None):
                raise NetError(f"a pass returns a Graph or None, not {type(result).__name__}")
            graph = result or graph
            if graph.edits != edits:
                graph.check()
        except Exception as error:
            add_note(error, f"in the pass {name!r}")
            raise
        after, has_edited = _census(graph), graph.edits != edits
        report = Report(
            name, each.stage, before - after, after - before, has_edited, graph.declined
        )
        self.reports.append(report)
        return graph


def _names_of(node: Node) -> tuple[str, ...]:
    """As a pass's `operators` may spell it."""
    definition = node.definition
    return "/".join(filter(None, (definition.domain, definition.type))), node.computes


def _census(graph: Graph) -> Counter[str]:
    return Counter(node.definition.type for node in graph.nodes)
