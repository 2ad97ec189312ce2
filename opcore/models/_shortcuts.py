"""Answering a call through the shortcut that a pass has offered, without running the net.

Supervising a run takes several times as long as the arithmetic of a small model.
"""

from collections.abc import Callable, Hashable
from typing import Any

from numpy import ndarray

from opcore.graph._graph import Shortcut
from opcore.models._contents import DeclaredType
from opcore.models._interface import Interface
from opcore.runtime._workspace import Workspace

_MOST_TYPES = 1024


class BoundShortcut:
    """It leaves the inputs and the outputs in the workspace, as a run does."""

    def __init__(self, shortcut: Shortcut, interface: Interface, workspace: Workspace) -> None:
        self._attempt: Callable[..., list[Any] | None] = shortcut.attempt
        self._interface = interface
        self._inputs = [workspace.create_blob(name) for name in shortcut.inputs]
        self._outputs = [
            (workspace.create_blob(name), shortcut.outputs.index(name))
            for name in interface.outputs
        ]
        # The names, shapes and dtypes that have passed the check against the declared types.
        self._accepted: set[Hashable] = set()

    @staticmethod
    def suits(shortcut: Shortcut, interface: Interface) -> bool:
        inputs, outputs = set(interface.inputs), set(interface.outputs)
        is_whole = (inputs, outputs) == (set(shortcut.inputs), set(shortcut.outputs))
        # A format's own types may convert values in any way.
        declared = (*interface.input_types.values(), *interface.output_types.values())
        return is_whole and all(type(each) is DeclaredType for each in declared)

    def answer(self, given: dict[str, Any]) -> dict[str, Any] | None:
        """None, with nothing done, for any call but a usual one. A run then finds its faults."""
        if len(given) != len(self._inputs) or self._interface.prefilled:
            return None
        arrays = []
        for blob in self._inputs:
            x = given.get(blob.name)
            if type(x) is not ndarray:
                return None
            if (blob.name, x.shape, x.dtype) not in self._accepted and not self._fits(blob.name, x):
                return None
            arrays.append(x)
        if (computed := self._attempt(*arrays)) is None:
            return None
        for blob in self._inputs:
            blob.value = given[blob.name].copy()
        results = {}
        for blob, position in self._outputs:
            results[blob.name] = y = computed[position]
            blob.value = y.copy()
        return results

    def _fits(self, name: str, x: Any) -> bool:
        if (declared := self._interface.input_types.get(name)) and not declared.fits(x):
            return False
        if len(self._accepted) >= _MOST_TYPES:
            self._accepted.clear()
        self._accepted.add((name, x.shape, x.dtype))
        return True
