"""Putting the body of a function in the place of each call that no kernel serves.

onnx.inliner is not used, since it drops the defaults of a function's attributes, and leaves a
function whose opsets are not the model's.
"""

from collections.abc import Iterator, Mapping, Sequence

import opcore
from opcore_onnx._messages import messages
from opcore_onnx.reader._opsets import (
    all_graphs,
    domain_of,
    inner_graphs,
    model_opsets,
    opsets_of,
    pin_version,
    schema_of,
    version_of,
)

_MOST_DEPTH = 100
# Functions that call each other twice double the size of a model at each level.
_MOST_NODES = 1_000_000


def with_functions_expanded(
    model: messages.ModelProto, registry: opcore.Registry
) -> messages.ModelProto:
    """The model itself if it calls none, or else a copy."""
    expander = _Expander(model, registry)
    if not expander.calls_in(model):
        return model
    opcore.import_whole("onnx")
    from onnx.shape_inference import InferenceError, infer_shapes

    copy = messages.ModelProto()
    copy.CopyFrom(model)
    # Each round expands one level of calls.
    for _ in range(_MOST_DEPTH):
        if not (calls := expander.calls_in(copy)):
            return copy
        # The types of values in a local function are known only once it is in the graph.
        needs_types = not any(map(expander.is_local, calls))
        try:
            copy = infer_shapes(copy) if needs_types else copy
        except InferenceError as error:
            raise ValueError(str(error)) from None
        expander.expand(copy.graph, {} if needs_types else None)
    raise ValueError(f"its function {calls[0].op_type!r} calls itself, or lies too deep")


class _Expander:
    def __init__(self, model: messages.ModelProto, registry: opcore.Registry) -> None:
        self._registry = registry
        self._opsets = model_opsets(model)
        self._local = {(domain_of(f.domain), f.name, f.overload): f for f in model.functions}
        self._has_kernel: dict[tuple[str, str], bool] = {}
        self._calls = self._nodes = 0

    def is_local(self, node: messages.NodeProto) -> bool:
        return (domain_of(node.domain), node.op_type, node.overload) in self._local

    def calls_in(self, model: messages.ModelProto) -> list[messages.NodeProto]:
        nodes = (node for graph in all_graphs(model.graph) for node in graph.node)
        return [node for node in nodes if self._is_call(node)]

    def _is_call(self, node: messages.NodeProto) -> bool:
        key = domain_of(node.domain), node.op_type
        if key not in self._has_kernel:
            self._has_kernel[key] = self._registry.is_operator(key[1], domain=key[0])
        if self._has_kernel[key]:
            return False
        if self.is_local(node):
            return True
        schema = schema_of(node, version_of(node, self._opsets))
        return bool(schema and (schema.has_function or schema.has_context_dependent_function))

    def expand(
        self, graph: messages.GraphProto, types: Mapping[str, messages.TypeProto] | None
    ) -> None:
        """Without `types`, only the local functions."""
        types = None if types is None else {**types, **_types_in(graph)}
        nodes: list[messages.NodeProto] = []
        for node in graph.node:
            for inner in inner_graphs(node):
                self.expand(inner, types)
            if self._is_call(node) and (types is not None or self.is_local(node)):
                nodes += self._body(node, types or {})
            else:
                nodes.append(node)
        # Extending copies them, so the old ones can go afterwards.
        count = len(graph.node)
        graph.node.extend(nodes)
        del graph.node[:count]

    def _body(
        self, call: messages.NodeProto, types: Mapping[str, messages.TypeProto]
    ) -> list[messages.NodeProto]:
        function = self._local.get((domain_of(call.domain), call.op_type, call.overload))
        function = function or _standard_function(call, version_of(call, self._opsets), types)
        if len(call.input) > len(function.input) or len(call.output) > len(function.output):
            raise ValueError(f"a call of {call.op_type!r} has too many inputs or outputs")
        self._calls += 1
        self._nodes += len(function.node)
        if self._nodes > _MOST_NODES:
            raise ValueError(f"its functions expand to more than {_MOST_NODES:,} nodes")
        site = _Call(call, function, f"{call.op_type}#{self._calls}/", self._opsets)
        return list(site.nodes())


class _Call:
    """A function's body in the terms of one of its callers."""

    def __init__(
        self,
        call: messages.NodeProto,
        function: messages.FunctionProto,
        prefix: str,
        opsets: Mapping[str, int],
    ) -> None:
        self._function, self._prefix = function, prefix
        self._opsets = {**opsets, **opsets_of(function.opset_import)}
        self._attributes = {a.name: a for a in (*function.attribute_proto, *call.attribute)}
        self._names = dict.fromkeys(("", *function.input), "")
        self._names.update(zip(function.input, call.input, strict=False))
        # An output that is an input, or that is listed twice, has a name already.
        self._copies: list[tuple[str, str]] = []
        for formal, actual in zip(function.output, call.output, strict=False):
            if actual and self._names.setdefault(formal, actual) != actual:
                self._copies.append((formal, actual))

    def nodes(self) -> Iterator[messages.NodeProto]:
        for original in self._function.node:
            node = messages.NodeProto()
            node.CopyFrom(original)
            self._adapt(node)
            yield node
        for formal, actual in self._copies:
            node = messages.NodeProto(
                op_type="Identity", input=[self._names[formal]], output=[actual]
            )
            pin_version(node, {domain_of(""): 1})
            yield node

    def _adapt(self, node: messages.NodeProto) -> None:
        node.input[:], node.output[:] = self._renamed(node.input), self._renamed(node.output)
        pin_version(node, self._opsets)
        # A graph that the caller passes in is in the caller's terms, so this comes first.
        for graph in inner_graphs(node):
            for value in (*graph.input, *graph.output, *graph.value_info):
                (value.name,) = self._renamed([value.name])
            for tensor in (*graph.initializer, *(s.values for s in graph.sparse_initializer)):
                (tensor.name,) = self._renamed([tensor.name])
            for inner in graph.node:
                self._adapt(inner)
        for attribute in [each for each in node.attribute if each.ref_attr_name]:
            if attribute.ref_attr_name in self._attributes:
                name = attribute.name
                attribute.CopyFrom(self._attributes[attribute.ref_attr_name])
                attribute.name = name
            else:
                node.attribute.remove(attribute)

    def _renamed(self, names: Sequence[str]) -> list[str]:
        return [self._names.get(name, self._prefix + name) for name in names]


def _types_in(graph: messages.GraphProto) -> dict[str, messages.TypeProto]:
    from onnx.helper import make_tensor_type_proto as make

    types = {each.name: make(each.data_type, each.dims[:]) for each in graph.initializer}
    return types | {v.name: v.type for v in (*graph.output, *graph.value_info, *graph.input)}


def _standard_function(
    call: messages.NodeProto, version: int, types: Mapping[str, messages.TypeProto]
) -> messages.FunctionProto:
    from onnx.checker import ValidationError

    schema = schema_of(call, version)
    fixed = [each for each in schema.function_opset_versions if each <= version]
    by_context = [v for v in schema.context_dependent_function_opset_versions if v <= version]
    try:
        if fixed:
            body = schema.get_function_with_opset_version(max(fixed))
        else:
            inputs = [
                types.get(name, messages.TypeProto()).SerializeToString() for name in call.input
            ]
            body = schema.get_context_dependent_function_with_opset_version(
                max(by_context), call.SerializeToString(), inputs
            )
    except (RuntimeError, ValueError, ValidationError) as error:
        raise ValueError(f"its {call.op_type} cannot be expanded: {error}") from None
    function = messages.FunctionProto.FromString(body)
    if not function.node:
        raise ValueError(f"its {call.op_type} has unknown types, or attributes that do not fit")
    defaults = (each.default_value for each in schema.attributes.values())
    function.attribute_proto.extend(each for each in defaults if each.name)
    return function
