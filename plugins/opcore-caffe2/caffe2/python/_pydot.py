"""Graphs in Graphviz's DOT language, with the part of pydot's interface that programs use."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from opcore import dot

_FORMATS = ("dot", "raw", "svg", "png", "pdf")


class _Element:
    def __init__(self, attributes: dict[str, object]) -> None:
        self._attributes = attributes

    def get_attributes(self) -> dict[str, object]:
        return self._attributes

    def get(self, name: str) -> object:
        return self._attributes.get(name)

    def set(self, name: str, value: object) -> None:
        self._attributes[name] = value

    def __getattr__(self, name: str) -> Callable[..., Any]:
        verb, _, attribute = name.partition("_")
        if verb not in ("get", "set") or not attribute:
            raise AttributeError(name)
        return partial(getattr(self, verb), attribute)


class Node(_Element):
    def __init__(self, name: str, /, **attributes: object) -> None:
        super().__init__(attributes)
        self._name = name

    def get_name(self) -> str:
        return self._name

    def to_string(self) -> str:
        return dot.node(self._name, {"label": self._name} | self._attributes)


class Edge(_Element):
    def __init__(self, source: Node, destination: Node, /, **attributes: object) -> None:
        super().__init__(attributes)
        self._ends = source.get_name(), destination.get_name()

    def get_source(self) -> str:
        return self._ends[0]

    def get_destination(self) -> str:
        return self._ends[1]

    def to_string(self) -> str:
        return dot.edge(*self._ends, self._attributes)


class Graph(_Element):
    """`create_png()`, `write_svg(path)` and the like stand for `create` and `write`."""

    def __init__(self, name: str, /, **attributes: object) -> None:
        super().__init__(attributes)
        self._name = name
        self._nodes: list[Node] = []
        self._edges: list[Edge] = []
        self._subgraphs: list[Graph] = []

    def __getattr__(self, name: str) -> Callable[..., Any]:
        verb, _, format = name.partition("_")
        if verb in ("create", "write") and format in _FORMATS:
            return partial(getattr(self, verb), format=format)
        return super().__getattr__(name)

    def get_name(self) -> str:
        return self._name

    def get_nodes(self) -> list[Node]:
        return list(self._nodes)

    def get_edges(self) -> list[Edge]:
        return list(self._edges)

    get_node_list = get_nodes
    get_edge_list = get_edges

    def add_node(self, node: Node) -> Node:
        self._nodes.append(node)
        return node

    def add_edge(self, edge: Edge) -> None:
        self._edges.append(edge)

    def add_subgraph(self, subgraph: "Graph") -> None:
        self._subgraphs.append(subgraph)

    def to_string(self) -> str:
        return self._text("digraph") + "\n"

    def _text(self, kind: str) -> str:
        parts = [Graph._text(each, "subgraph") for each in self._subgraphs]
        parts += [each.to_string() for each in self._nodes]
        parts += [each.to_string() for each in self._edges]
        return dot.graph(self._name, parts, self._attributes, kind)

    def create(self, prog: str | None = None, format: str = "svg") -> bytes:
        return dot.render(self.to_string(), format, prog or "dot")

    def write(
        self, path: str | os.PathLike[str], prog: str | None = None, format: str = "raw"
    ) -> bool:
        Path(path).write_bytes(self.create(prog, format))
        return True
