"""Some pure nodes of a model's graph as a plain function, for the kernels that passes put in."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

import numpy as np

from opcore._errors import NetError
from opcore.compiler._arguments import parse_arguments
from opcore.compiler._locations import attach, locate
from opcore.devices._devices import CPU
from opcore.graph._nodes import Node, Value
from opcore.registry._registry import Registry
from opcore.runtime._workspace import Workspace
from opcore.runtime.binding._calls import prepare_call
from opcore.runtime.binding._state import SharedState
from opcore.runtime.blobs._blob import EMPTY, describe


class NodeFunction:
    """It has no blobs, so it copies no result, and any number of threads may call it at once."""

    def __init__(
        self,
        registry: Registry,
        net_name: str,
        nodes: Sequence[Node],
        inputs: Sequence[Value],
        outputs: Sequence[Value],
    ) -> None:
        # Every value has a slot. The one of None stands for an input that is omitted.
        slots: dict[Value | None, int] = {value: slot for slot, value in enumerate(inputs)}
        self._count, self._others = len(inputs), list[Any]()

        def slot_of(value: Value | None, is_written: bool = False) -> int:
            if value and value not in slots and not (is_written or value.is_constant):
                raise NetError(f"{value.name!r} is neither an input of the function nor constant")
            if value not in slots or is_written:
                # A copy, since a weight that anything holds is compared before each call.
                self._others.append(deepcopy(value.constant) if value else None)
                slots[value or Value("")] = self._count + len(self._others) - 1
            return slots.get(value, self._count + len(self._others) - 1)

        self._steps = [
            (
                _Call(registry, net_name, node),
                [slot_of(value) for value in node.inputs],
                [slot_of(value, is_written=True) for value in node.outputs],
            )
            for node in nodes
        ]
        self._outputs = [slot_of(value) for value in outputs]
        # For each step, the slots that no later one needs.
        last = {slot: n for n, step in enumerate(self._steps) for slot in (*step[1], *step[2])}
        self._ended: list[list[int]] = [[] for _ in self._steps]
        for slot in last.keys() - self._outputs:
            self._ended[last[slot]].append(slot)

    def __call__(self, *inputs: Any) -> list[Any]:
        values = [*inputs, *self._others]
        for (call, reads, writes), ended in zip(self._steps, self._ended, strict=True):
            for slot, result in zip(writes, call([values[i] for i in reads]), strict=False):
                values[slot] = np.asarray(result) if isinstance(result, np.generic) else result
            for slot in ended:
                values[slot] = None
        return [values[slot] for slot in self._outputs]


class _Call:
    """Most are never made, so a kernel is prepared only when it is first needed."""

    def __init__(self, registry: Registry, net_name: str, node: Node) -> None:
        if node.has_effects or not (node.kernel and node.kernel.pure) or node.device != "cpu":
            raise NetError(f"{node} is not pure or not on the CPU, so no function can hold it")
        self._registry, self._kernel = registry, node.kernel
        self._definition = node.definition
        self._counts = len(node.inputs), len(node.outputs)
        self._where = locate(net_name, node.index, node.definition.type)
        self._names = [value.name if value else "" for value in node.inputs]

    @cached_property
    def _prepared(self) -> tuple[Callable[..., Any], Any]:
        kernel, definition, registry = self._kernel, self._definition, self._registry
        arrays = None if kernel.arrays == "numpy" else registry.get("array type", kernel.arrays)
        context = None
        if kernel.signature.init_services or "ctx" in kernel.signature.call_services:
            scratch = Workspace(registry=registry, allow_write=())
            context = scratch.make_context(definition, CPU, None, SharedState())
            context.num_inputs, context.num_outputs = self._counts
        arguments = parse_arguments(definition, kernel.signature, lambda _: None)
        prepare = partial(prepare_call, kernel, arguments, context, arrays)
        if isinstance(kernel.function, type) and not kernel.thread_safe:
            return lambda *inputs: prepare()(*inputs), arrays
        return prepare(), arrays

    def __call__(self, inputs: list[Any]) -> Sequence[Any]:
        call, arrays = self._prepared
        try:
            result = call(*([arrays.wrap(x, CPU) for x in inputs] if arrays else inputs))
        except Exception as error:
            # The frame knows which blob is empty, and says so.
            if any(x is EMPTY for x in inputs):
                raise
            shown = [f"{n!r} {describe(x)}" for n, x in zip(self._names, inputs, strict=True) if n]
            where = f"{self._where}; inputs {', '.join(shown[:8])}"
            explained = attach(error, where, self._kernel.input_errors)
            raise explained from explained.__cause__
        results = result if type(result) is tuple else (result,)
        return [arrays.unwrap(y, CPU, True) for y in results] if arrays else results
