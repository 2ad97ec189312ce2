"""The names of one graph, and what they stand for."""

from collections.abc import Sequence
from typing import Any

import torch

from opcore_torch.export._schema import DTYPES, Json, value_of
from opcore_torch.export_kernels._encoding import Input, inputs_in


class Scope:
    """It notes in `dtypes` the dtype of each blob that holds one of the graph's tensors."""

    def __init__(self, graph: Json, dtypes: dict[str, torch.dtype]) -> None:
        self.tensors: Json = graph["tensor_values"]
        self._nodes = graph["nodes"]
        self._dtypes = dtypes
        self._values: dict[str, Any] = {}

    def define(self, arguments: Sequence[Json], values: Sequence[Any]) -> None:
        names = names_in(arguments)
        if any(names) and len(names) != len(values):
            raise ValueError(f"{len(values)} values are given for {', '.join(names)}")
        for name, value in zip(names, values, strict=False):
            if name in self._values:
                raise ValueError(f"the value {name!r} is defined twice")
            if name:
                self._values[name] = value
            for blob in inputs_in(value) if name in self.tensors else ():
                self._dtypes[blob] = DTYPES[self.tensors[name]["dtype"]]

    def value(self, argument: Json) -> Any:
        return value_of(argument, self._named)

    def flat_values(self, arguments: Sequence[Json]) -> list[Any]:
        return flat([self.value(each) for each in arguments])

    def _named(self, name: str) -> Any:
        if name in self._values:
            return self._values[name]
        if any(name in names_in(node["outputs"]) for node in self._nodes):
            raise ValueError(
                f"the value {name!r} is used before it is made: there is a cycle, "
                "or the nodes are out of order"
            )
        raise ValueError(f"the value {name!r} is used, but is undefined")


def flat(values: Sequence[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def names_in(arguments: Sequence[Json]) -> list[str]:
    """One for each tensor or number, which is "" for a constant."""
    values = flat([value_of(each, Input) for each in arguments])
    return [each.name if isinstance(each, Input) else "" for each in values]
