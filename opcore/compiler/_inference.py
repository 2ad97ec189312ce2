"""Carrying known types forward through the kernels' shape rules."""

import contextlib

from opcore.compiler._arguments import parse_arguments
from opcore.graph._graph import Graph


def infer_types(graph: Graph) -> None:
    """Values keep the types that they have where no rule says more."""
    for node in graph.nodes:
        if not (node.kernel and node.kernel.shape):
            continue
        # Asking for a weight's type ties the program to that weight, so it is asked for last.
        variables = [value for value in node.inputs if value and not value.is_constant]
        if not variables or not all(value.type for value in variables):
            continue
        # A rule that fails has met inputs that the kernel will refuse, with a better message.
        with contextlib.suppress(Exception):
            arguments = parse_arguments(node.definition, node.kernel.signature, lambda _: None)
            types = node.kernel.shape([x.type if x else None for x in node.inputs], arguments)
            for value, found in zip(node.outputs, types, strict=False):
                if value and found:
                    value.type = found
