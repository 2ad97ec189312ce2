"""Going back from values to blobs: no value may be overwritten while it is still needed."""

from collections.abc import Iterable, Sequence

from opcore.graph._nodes import Node, Value
from opcore.registry._kernel import has_pair


def clashing_names(nodes: Sequence[Node], outputs: Iterable[Value]) -> set[str]:
    """The names under which some reader would find another value than the one that it means."""
    clashes = set()
    # A value with no producer is in its blob until something is written there.
    holder: dict[str, Value] = {}

    def expect(values: Iterable[Value]) -> None:
        for value in values:
            if holder.get(value.name, None if value.producer else value) is not value:
                clashes.add(value.name)

    for node in nodes:
        expect(node.reads)
        clashes.update(_refused_in_place(node))
        holder.update((value.name, value) for value in node.writes)
    expect(outputs)
    # The next run needs the inputs and constants too.
    given = (value for node in nodes for value in node.reads if value.producer is None)
    expect(value for value in given if value.overwritten_at is None)
    return clashes


def _refused_in_place(node: Node) -> Iterable[str]:
    permitted = (node.kernel.inplace, node.kernel.updates) if node.kernel else (True,)
    for o, name in enumerate(value and value.name for value in node.outputs):
        same = [i for i, value in enumerate(node.inputs) if value and value.name == name]
        if name and same and not any(has_pair(pairs, i, o) for pairs in permitted for i in same):
            yield name
