"""Small declarations of the shapes of graph that a pass looks for."""

from collections.abc import Callable, Sequence

from opcore.graph._nodes import Node


class Pattern:
    """A node, and the nodes that make its first inputs: `Pattern("Relu", Pattern("Conv"))`.

    A node is described by what its kernel `computes`, by several such names, or by a test. An
    input that is None, or that is left off the end, may be anything.
    """

    def __init__(
        self, node: str | Sequence[str] | Callable[[Node], object], *inputs: "Pattern | None"
    ) -> None:
        self._node = [node] if isinstance(node, str) else node
        self._inputs = inputs

    def match(self, node: Node | None) -> list[Node] | None:
        """The nodes that match, in the order in which the pattern names them."""
        if node is None or len(node.inputs) < len(self._inputs):
            return None
        if not (self._node(node) if callable(self._node) else node.computes in self._node):
            return None
        found = [node]
        for pattern, value in zip(self._inputs, node.inputs, strict=False):
            inner = pattern.match(value.producer if value else None) if pattern else []
            if inner is None:
                return None
            found += inner
        return found
