"""From ONNX's graphs to nets, and to the weights that those read.

A graph within a node becomes an inner net with names of its own. What it reads from around it is
appended to the operator's inputs, and the argument `captured` gives the inner names of those.
"""

import graphlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import opcore
from opcore.proto import NetDef, OperatorDef, make_argument, make_tensor
from opcore_onnx._common import DOMAIN, dtype_of
from opcore_onnx._messages import messages
from opcore_onnx.reader._early import restated
from opcore_onnx.reader._opsets import all_graphs, domain_of, model_opsets, version_of
from opcore_onnx.reader._tensors import sparse_value, tensor_value

# A writer that uses proto3 leaves out a field that has its default.
_ZEROS: dict[int, object] = {
    messages.AttributeProto.FLOAT: 0.0,
    messages.AttributeProto.INT: 0,
    messages.AttributeProto.STRING: b"",
}


class Converter:
    def __init__(self, model: messages.ModelProto, model_file: Path | None) -> None:
        self._graph = model.graph
        self._opsets = model_opsets(model)
        self._file = model_file
        # The initializers and the tensor constants, those of inner graphs too.
        self.weights: dict[str, Any] = {}
        self._taken = {name for graph in all_graphs(model.graph) for name in _names_in(graph)}

    def main_net(self) -> NetDef:
        net = self._net(self._graph, is_inner=False)
        for name in net.external_input[len(self._graph.input) :]:
            if name not in self.weights:
                reader = next((f"its {op.type}" for op in net.op if name in op.input), "an output")
                raise ValueError(f"nothing defines the value {name!r}, which {reader} needs")
        return net

    def _net(self, graph: messages.GraphProto, is_inner: bool) -> NetDef:
        """Its external inputs are the graph's own, and then all else that it does not compute."""
        formal = [each.name for each in graph.input]
        constants = [(t.name, tensor_value(t, self._file)) for t in graph.initializer]
        constants += [
            (s.values.name, sparse_value(s, self._file)) for s in graph.sparse_initializer
        ]
        given = list(dict.fromkeys([*formal, *(name for name, _ in constants)]))
        operators: list[OperatorDef] = []
        made: list[str] = []
        for node in graph.node:
            made += filter(None, node.output)
            if (value := self._constant(node)) is None:
                operators += restated(self._operator(node), self._hoisted)
            else:
                constants.append((node.output[0], value))
        _require_distinct(formal)
        _require_distinct([*given, *made])
        # Old files list an inner graph's initializers among its inputs, which no caller gives.
        formal = [n for n in formal if n not in dict(constants)] if is_inner else formal
        renamed = {name: self._hoisted(name) for name, _ in constants} if is_inner else {}
        self.weights.update((renamed.get(name, name), value) for name, value in constants)
        for operator in operators if renamed else ():
            operator.input[:] = [renamed.get(name, name) for name in operator.input]
        outputs = [renamed.get(each.name, each.name) for each in graph.output]
        known = {"", *formal, *(name for operator in operators for name in operator.output)}
        read = dict.fromkeys([*(name for op in operators for name in op.input), *outputs])
        return NetDef(
            name=graph.name,
            op=_in_order(operators),
            external_input=[*formal, *(name for name in read if name not in known)],
            external_output=outputs,
        )

    def _hoisted(self, name: str) -> str:
        """A name that no graph has, such as for an inner graph's constant among the weights."""
        unique = f"{name}@{len(self._taken)}"
        while unique in self._taken:
            unique += "'"
        self._taken.add(unique)
        return unique

    def _constant(self, node: messages.NodeProto) -> Any:
        """As a weight, a large constant is not in memory twice, nor within protobuf's limits."""
        is_constant = (domain_of(node.domain), node.op_type) == (DOMAIN, "Constant")
        if is_constant and len(node.attribute) == len(node.output) == 1 and node.output[0]:
            return self._tensor(node.attribute[0])
        return None

    def _tensor(self, attribute: messages.AttributeProto) -> Any:
        if attribute.HasField("t"):
            return tensor_value(attribute.t, self._file)
        if attribute.HasField("sparse_tensor"):
            return sparse_value(attribute.sparse_tensor, self._file)
        return None

    def _operator(self, node: messages.NodeProto) -> OperatorDef:
        if not node.op_type:
            raise ValueError("it holds a node with no type")
        operator = OperatorDef(
            type=node.op_type,
            name=node.name or None,
            domain=domain_of(node.domain),
            op_version=version_of(node, self._opsets),
            input=node.input,
            output=node.output,
        )
        captured: dict[str, None] = {}
        for attribute in node.attribute:
            try:
                operator.arg.append(make_argument(attribute.name, self._value(attribute, captured)))
            except opcore.OpcoreError as error:
                raise ValueError(f"{attribute.name!r} of its {node.op_type}: {error}") from None
            if attribute.name == "body" and attribute.HasField("g"):
                empties = [make_tensor(_empty_stack(each.type)) for each in attribute.g.output]
                operator.arg.append(make_argument("empty_stacks", empties))
        if captured:
            operator.input.extend(captured)
            operator.arg.append(make_argument("captured", list(captured)))
        for names in (operator.input, operator.output):
            while (
                names and not names[-1] and not any(each.HasField("g") for each in node.attribute)
            ):
                names.pop()
        return operator

    def _value(self, attribute: messages.AttributeProto, captured: dict[str, None]) -> Any:
        if attribute.HasField("g"):
            return self._inner_net(attribute.g, captured)
        if (tensor := self._tensor(attribute)) is not None:
            return make_tensor(tensor)
        # Old files give no `type`, so the field that is set tells. An empty list sets none.
        for single in ("f", "i", "s", "tp"):
            if attribute.HasField(single):
                return getattr(attribute, single)
        if attribute.type in _ZEROS:
            return _ZEROS[attribute.type]
        return [
            *attribute.floats,
            *attribute.ints,
            *attribute.strings,
            *attribute.type_protos,
            *(self._inner_net(each, captured) for each in attribute.graphs),
            *(make_tensor(tensor_value(each, self._file)) for each in attribute.tensors),
            *(make_tensor(sparse_value(each, self._file)) for each in attribute.sparse_tensors),
        ]

    def _inner_net(self, graph: messages.GraphProto, captured: dict[str, None]) -> NetDef:
        net, formal = self._net(graph, is_inner=True), {each.name for each in graph.input}
        captured.update((name, None) for name in net.external_input if name not in formal)
        return net


def _names_in(graph: messages.GraphProto) -> list[str]:
    named: tuple[Any, ...] = (
        *graph.input,
        *graph.initializer,
        *(s.values for s in graph.sparse_initializer),
    )
    used = (name for node in graph.node for name in (*node.input, *node.output))
    return [*(each.name for each in named), *used]


def _require_distinct(names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"it defines the value {name!r} twice")
        seen.add(name)


def _in_order(operators: list[OperatorDef]) -> list[OperatorDef]:
    """Files should list each node after those that it reads, but edited ones often do not."""
    maker = {name: i for i, operator in enumerate(operators) for name in operator.output if name}
    parents = {i: [maker[n] for n in op.input if n in maker] for i, op in enumerate(operators)}
    if all(parent < i for i, each in parents.items() for parent in each):
        return operators
    try:
        return [operators[i] for i in graphlib.TopologicalSorter(parents).static_order()]
    except graphlib.CycleError as error:
        circle = [next(filter(None, operators[i].output)) for i in error.args[1]]
        raise ValueError(f"its graph has a cycle: {' -> '.join(map(repr, circle[:8]))}") from None


def _empty_stack(declared: messages.TypeProto) -> Any:
    """What a loop gives for an output that it stacks, if it runs no iteration."""
    tensor = declared.tensor_type
    dtype = dtype_of(tensor.elem_type or messages.TensorProto.FLOAT)
    shape = [0, *(max(dimension.dim_value, 0) for dimension in tensor.shape.dim)]
    # The wire format has no complex types.
    return np.empty(shape, np.float32 if dtype.kind == "c" else dtype)
