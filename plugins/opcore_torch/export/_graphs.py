"""Turning the nodes of a graph, and of the graphs inside it, into steps."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

import opcore
from opcore.proto import NetDef
from opcore_torch.export._functionalized import on_copies
from opcore_torch.export._mutations import order_writes
from opcore_torch.export._schema import DTYPES, Json
from opcore_torch.export._scope import Scope, flat, names_in
from opcore_torch.export._steps import Names, Step, add_steps, call
from opcore_torch.export_kernels._encoding import AUTOCAST, DOMAIN, Input
from opcore_torch.export_kernels._operators import PYTHON_FUNCTIONS, Operator, find_operator

# Decompositions write these where they know the indices to be valid. A file is not trusted so.
_CHECKED_FORMS = {
    "aten._unsafe_index.Tensor": "aten.index.Tensor",
    "aten._unsafe_index_put.default": "aten.index_put.default",
}
# It repeats what the types of the inputs imply, and would keep passes away from its operand.
_LEFT_OUT = "aten._assert_tensor_metadata.default"


def type_of(target: str) -> str:
    """The operator's type for the target of a node."""
    module, _, name = target.rpartition(".")
    if module in ("_operator", "math", "torch") and name.lstrip("_") in PYTHON_FUNCTIONS:
        return f"python.{name.lstrip('_')}"
    name = target.removeprefix("torch.ops.")
    return _CHECKED_FORMS.get(name, name)


def require_operators(graph: Json, registry: opcore.Registry) -> None:
    """Refuse a program with operators that cannot run, and name them all."""
    lacking = []
    for name in sorted({*_types_in(graph)} - _HIGHER_ORDER.keys()):
        try:
            find_operator(name)
        except opcore.UnknownOperatorError:
            is_reserved = name.startswith("opcore.")
            if is_reserved or registry.kernel(name, domain=DOMAIN).name != name:
                lacking.append(name)
        except opcore.NetError as refusal:
            lacking.append(f"{name} ({refusal})")
    if lacking:
        listed = "".join(f"\n  {each}" for each in lacking)
        raise opcore.UnknownOperatorError(
            f"these operators of the program are not available:{listed}",
            hint="For a custom operator, first import the module that defines it.",
        )


def _types_in(graph: Json) -> Iterator[str]:
    for node in graph["nodes"]:
        yield type_of(node["target"])
        for argument in (each["arg"] for each in node["inputs"]):
            if "as_graph" in argument:
                yield from _types_in(argument["as_graph"]["graph"])
            elif "as_operator" in argument:
                yield type_of(argument["as_operator"])


class Converter:
    """Collects the steps of one net."""

    def __init__(self, names: Names, autocast: Mapping[str, torch.dtype | None]) -> None:
        self.steps: list[Step] = []
        self.dtypes: dict[str, torch.dtype] = {}
        self._names = names
        # By the type of device, for the region that is being converted.
        self._autocast = autocast

    def add_graph(self, graph: Json, operands: Sequence[Any]) -> list[Any]:
        """Operands and results are constants or `Input`s."""
        if len(operands) != len(graph["inputs"]):
            raise ValueError(f"a graph of {len(graph['inputs'])} inputs is given {len(operands)}")
        scope = Scope(graph, self.dtypes)
        scope.define(graph["inputs"], operands)
        for node in graph["nodes"]:
            name = type_of(node["target"])
            if name != _LEFT_OUT:
                convert = _HIGHER_ORDER.get(name, Converter.add_call)
                scope.define(node["outputs"], convert(self, node, scope))
        return [scope.value(each) for each in graph["outputs"]]

    def blob_of(self, value: Any) -> str:
        """A blob that holds an operand or a result, even a constant one."""
        if isinstance(value, Input):
            return value.name
        self.steps.append(Step("python.constant", {"a": value}, [self._names.new("constant")]))
        return self.steps[-1].outputs[0]

    def add_call(self, node: Json, scope: Scope) -> list[Any]:
        name = type_of(node["target"])
        arguments = {each["name"]: scope.value(each["arg"]) for each in node["inputs"]}
        if name.startswith("python."):
            arguments = dict(zip("abc", arguments.values(), strict=False))
        results = names_in(node["outputs"])
        if name == "aten.conv2d.default" and len(scope.tensors[results[0]]["sizes"]) == 3:
            # The passes know no ranks, and so take every convolution to have a batch.
            arguments["input"] = self._emit("aten.unsqueeze.default", arguments["input"], dim=0)
            (batch,) = self._add_step(name, arguments, results, scope)
            return [self._emit("aten.squeeze.dim", batch, dim=0)]
        return self._add_step(name, arguments, results, scope)

    def add_without_grad_mode(self, node: Json, scope: Scope) -> list[Any]:
        _, body, *operands = _positional(node)
        return self.add_graph(body["as_graph"]["graph"], scope.flat_values(operands))

    def add_under_autocast(self, node: Json, scope: Scope) -> list[Any]:
        arguments, outer = _positional(node), self._autocast
        device, dtype, is_enabled = map(scope.value, arguments[:3])
        dtype = dtype or outer.get(device) or torch.get_autocast_dtype(device)
        self._autocast = {**outer, device: dtype if is_enabled else None}
        body, operands = arguments[4]["as_graph"]["graph"], scope.flat_values(arguments[5:])
        results = self.add_graph(body, operands)
        self._autocast = outer
        return results

    def add_cond(self, node: Json, scope: Scope) -> list[Any]:
        predicate, if_true, if_false, *operands = _positional(node)
        graphs = {"if_true": if_true, "if_false": if_false}
        return self._add_control(node, graphs, scope.flat_values([predicate, *operands]))

    def add_while_loop(self, node: Json, scope: Scope) -> list[Any]:
        condition, body, *operands = _positional(node)
        graphs = {"condition": condition, "body": body}
        return self._add_control(node, graphs, scope.flat_values(operands))

    def add_on_copies(self, node: Json, scope: Scope) -> list[Any]:
        """An operator that writes into copies of its operands, which follow its own results."""
        target, *others = node["inputs"]
        name = type_of(target["arg"]["as_operator"])
        given = {each["name"]: scope.value(each["arg"]) for each in others}
        arguments, copies = on_copies(find_operator(name), given, self._emit)
        own = names_in(node["outputs"][: len(node["outputs"]) - len(copies)])
        return [*self._add_step(name, arguments, own, scope), *flat(copies)]

    def _emit(self, name: str, tensor: Input, **arguments: Any) -> Input:
        step = call(name, tensor.name, self._names.new(tensor.name), **arguments)
        step.viewed = step.blobs_of(find_operator(name).viewed())
        self.steps.append(step)
        return Input(step.outputs[0])

    def _add_step(
        self, name: str, arguments: dict[str, Any], results: list[str], scope: Scope
    ) -> list[Any]:
        step = Step(name, arguments, [each and self._names.new(each) for each in results])
        self.steps.append(step)
        try:
            operator = find_operator(name)
        except opcore.UnknownOperatorError:
            # A library's kernel serves it. With no schema, its results may be views of anything.
            step.viewed, step.is_pure = step.inputs, False
        else:
            step.written = step.blobs_of(operator.written(arguments))
            step.viewed = step.blobs_of(operator.viewed())
            step.is_pure = operator.is_pure(arguments)
            if meta := scope.tensors.get(results[0] if results else ""):
                self._settle_defaults(step, operator, meta)
        return [Input(each) if each else None for each in step.outputs]

    def _settle_defaults(self, step: Step, operator: Operator, result: Json) -> None:
        """Write down what the state of the exporting thread decided."""
        if dtype := self._autocast.get(result["device"]["type"]):
            step.arguments[AUTOCAST] = dtype
        if not operator.is_custom and self.dtypes.keys().isdisjoint(step.inputs):
            as_exported = {"dtype": DTYPES[result["dtype"]], "device": torch.device("cpu")}
            for name, value in as_exported.items():
                if name in operator.defaults and step.arguments.get(name) is None:
                    step.arguments[name] = value

    def _add_control(self, node: Json, graphs: dict[str, Json], operands: list[Any]) -> list[Any]:
        inputs = [Input(self.blob_of(each)) for each in operands]
        outputs = [name and self._names.new(name) for name in names_in(node["outputs"])]
        step = Step(type_of(node["target"]), {"operands": inputs}, outputs, is_pure=False)
        step.viewed = step.inputs
        for name, argument in graphs.items():
            step.nets[name], writes_operands = self._inner_net(name, argument["as_graph"]["graph"])
            if writes_operands:
                step.written = step.inputs
        self.steps.append(step)
        return [Input(each) if each else None for each in outputs]

    def _inner_net(self, name: str, graph: Json) -> tuple[NetDef, bool]:
        """The net, and whether it writes into any of its inputs."""
        inner = Converter(self._names, self._autocast)
        inputs = [self._names.new(each or "constant") for each in names_in(graph["inputs"])]
        results = inner.add_graph(graph, [Input(each) for each in inputs])
        outputs = [inner.blob_of(each) for each in results]
        written = order_writes(inner.steps, outputs, inner.dtypes)
        net = NetDef(name=name, external_input=inputs, external_output=outputs)
        add_steps(net, inner.steps, self._names, "", {})
        return net, not written.isdisjoint(inputs)


def _positional(node: Json) -> list[Json]:
    return [each["arg"] for each in node["inputs"]]


_HIGHER_ORDER = {
    "higher_order.wrap_with_set_grad_enabled": Converter.add_without_grad_mode,
    "higher_order.wrap_with_autocast": Converter.add_under_autocast,
    "higher_order.cond": Converter.add_cond,
    "higher_order.while_loop": Converter.add_while_loop,
    "higher_order.auto_functionalized": Converter.add_on_copies,
    "higher_order.auto_functionalized_v2": Converter.add_on_copies,
}
