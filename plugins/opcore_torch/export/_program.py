"""A whole program as a net: its weights and inputs, its graph, its outputs and its state."""

from typing import Any

import numpy as np

import opcore
from opcore.proto import NetDef
from opcore_torch.export._archive import Tensors
from opcore_torch.export._graphs import Converter, require_operators
from opcore_torch.export._interface import Fixed, add_check, declared_inputs, type_of_value
from opcore_torch.export._mutations import order_writes
from opcore_torch.export._schema import Json, example_of, member, value_of
from opcore_torch.export._sizes import declared_type
from opcore_torch.export._steps import Names, Step, add_steps, call
from opcore_torch.export._trees import output_names
from opcore_torch.export_kernels._encoding import DOMAIN, Input

_WEIGHTS = ("parameter", "buffer", "tensor_constant")
_UPDATES = ("parameter_mutation", "buffer_mutation")


def to_contents(
    name: str, document: Json, tensors: Tensors, registry: opcore.Registry
) -> opcore.ModelContents:
    require_operators(document["graph_module"]["graph"], registry)
    return _Program(name, document, tensors).contents()


class _Program:
    def __init__(self, name: str, document: Json, tensors: Tensors) -> None:
        self._document, self._tensors = document, tensors
        self._module = document["graph_module"]
        self._graph = self._module["graph"]
        self._net, self._names = NetDef(name=name), Names()
        # What callers see is named first, so that any clash renames an intermediate.
        self._inputs = declared_inputs(self._module)
        for each in self._inputs:
            self._names.new(each)
        self._weights: Tensors = {}
        # By the identity of the array, so that tied weights have the blob of their first key.
        self._blobs: dict[int, str] = {}
        for key, array in tensors.items():
            if id(array) not in self._blobs:
                self._blobs[id(array)] = blob = self._names.new(key)
                self._weights[blob] = array
        self._output_names = [self._names.new(each) for each in output_names(self._module)]
        self._converter = Converter(self._names, {})
        # The description of each tensor that the graph is given, by its blob.
        self._given: dict[str, Json] = {}

    def contents(self) -> opcore.ModelContents:
        net, converter = self._net, self._converter
        checked, last = add_check(net, self._document, self._inputs, self._names)
        specs = self._module["signature"]["input_specs"]
        operands = [self._operand(*member(spec), checked) for spec in specs]
        types, outputs, state = self._results(converter.add_graph(self._graph, operands))
        results = [*outputs.values(), *state.values()]
        written = order_writes(converter.steps, results, converter.dtypes)
        copying, copies = self._working_copies(written)
        last = add_steps(net, copying, self._names, last, {})
        last = add_steps(net, converter.steps, self._names, last, copies)
        # The state is stored last, so that a call which fails leaves it as it was.
        state = {blob: blob for blob in self._weights if blob in written} | state
        for blob, value in (outputs | state).items():
            waits = [last] if state or written else []
            waits += outputs if blob in state else []
            source = copies.get(value, value)
            net.op.add(
                type="opcore.output",
                domain=DOMAIN,
                input=[source],
                output=[blob],
                control_input=waits,
            )
        defaults = {n: np.empty(0) for n, each in self._inputs.items() if isinstance(each, Fixed)}
        net.external_input.extend([*checked, *self._weights])
        net.external_output.extend(outputs)
        return opcore.ModelContents(net, self._weights | defaults, self._inputs, types)

    def _operand(self, kind: str, spec: Json, checked: dict[str, str]) -> Any:
        if kind == "constant_input":
            return value_of(spec["value"], str)
        if kind == "user_input":
            name = value_of(spec["arg"], str)
            blob = checked[name]
        elif kind in _WEIGHTS:
            name, blob = spec["arg"]["name"], self._weight_blob(spec[f"{kind}_name"])
            declared, array = declared_type(self._graph["tensor_values"][name]), self._weights[blob]
            if (found := opcore.DeclaredType(array.dtype, array.shape)) != declared:
                raise ValueError(f"the tensor {blob!r} is {found}, but the graph takes {declared}")
        else:
            raise ValueError(f"inputs of the kind {kind!r} are not supported")
        if name in self._graph["tensor_values"]:
            self._given[blob] = self._graph["tensor_values"][name]
        return Input(blob)

    def _weight_blob(self, key: str) -> str:
        if key not in self._tensors:
            raise ValueError(f"it has no values for the tensor {key!r}")
        return self._blobs[id(self._tensors[key])]

    def _results(
        self, values: list[Any]
    ) -> tuple[dict[str, opcore.DeclaredType], dict[str, str], dict[str, str]]:
        """The types of the outputs, and the blob to fill each output and each updated weight."""
        specs = map(member, self._module["signature"]["output_specs"])
        returned, state = [], {}
        for (kind, spec), value in zip(specs, values, strict=True):
            if kind == "user_output":
                returned.append((type_of_value(self._graph, spec["arg"]), value))
            elif kind in _UPDATES:
                blob = self._weight_blob(spec[kind.replace("mutation", "name")])
                if value.name != blob:
                    state[blob] = self._as_weight(value.name, blob)
            elif kind != "user_input_mutation":
                raise ValueError(f"outputs of the kind {kind!r} are not supported")
        types, outputs = {}, {}
        for name, (declared, value) in zip(self._output_names, returned, strict=True):
            types[name] = declared
            outputs[name] = self._converter.blob_of(0 if isinstance(declared, Fixed) else value)
        return types, outputs, state

    def _as_weight(self, value: str, weight: str) -> str:
        """torch copies the new value into the buffer, which may cast and broadcast it.

        The copy also keeps a value that is another buffer from seeing that one's update.
        """
        result = self._names.new(f"{weight}_new")
        self._converter.steps.append(call("aten.copy.default", weight, result, src=Input(value)))
        return result

    def _working_copies(self, written: set[str]) -> tuple[list[Step], dict[str, str]]:
        """Steps that copy the inputs and weights which are written, or were not in C order.

        The graph's views rely on the order that the axes had in memory at export.
        """
        steps = []
        copies: dict[str, str] = {}
        for blob, meta in self._given.items():
            order = _axes_in_memory(meta)
            calls: list[tuple[str, dict[str, Any]]] = []
            if order != sorted(order):
                back = [order.index(axis) for axis in range(len(order))]
                calls = [("permute", {"dims": order}), ("contiguous", {})]
                calls.append(("permute", {"dims": back}))
            calls += [("clone", {})] * (blob in written)
            for operator, arguments in calls:
                source, copies[blob] = copies.get(blob, blob), self._names.new(f"{blob}_{operator}")
                steps.append(call(f"aten.{operator}.default", source, copies[blob], **arguments))
                steps[-1].is_ordered = blob in written
        return steps, copies


def _axes_in_memory(meta: Json) -> list[int]:
    """From the outermost to the innermost. Where an axis makes no difference, it stays."""
    sizes, strides = ([example_of(each) for each in meta[key]] for key in ("sizes", "strides"))
    movable = [axis for axis, size in enumerate(sizes) if size > 1 and strides[axis]]
    by_stride = iter(sorted(movable, key=lambda axis: -strides[axis]))
    return [next(by_stride) if axis in movable else axis for axis in range(len(sizes))]
