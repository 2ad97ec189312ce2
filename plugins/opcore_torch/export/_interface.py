"""The inputs and outputs that a program shows to its callers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import opcore
from opcore.proto import NetDef, OperatorDef, make_argument
from opcore_torch.export._schema import Json, member, value_of
from opcore_torch.export._sizes import declared_type, guard_conditions, size_conditions, size_of
from opcore_torch.export._steps import Names
from opcore_torch.export._trees import input_sources
from opcore_torch.export_kernels._encoding import DOMAIN

_NUMBERS = {"sym_int_values": np.int64, "sym_float_values": np.float64, "sym_bool_values": np.bool_}


@dataclass(frozen=True)
class Fixed(opcore.DeclaredType):
    """A Python value that the export has built in. Its blob holds an empty array."""

    value: Any = None

    def __str__(self) -> str:
        return repr(self.value)

    def to_blob(self, given: Any) -> Any:
        is_scalar = isinstance(given, np.ndarray | np.generic) and not given.ndim
        plain = given.item() if is_scalar else given
        is_number = isinstance(plain, int | float)
        if not (is_number and plain == self.value) and repr(plain) != repr(self.value):
            raise opcore.InputError(f"as it was at export, not {plain!r:.40}")
        return np.empty(0)

    def from_blob(self, fetched: Any) -> Any:
        return self.value


def type_of_value(graph: Json, argument: Json) -> opcore.DeclaredType:
    """That of an input or an output of a graph."""

    def named(name: str) -> opcore.DeclaredType:
        for table, dtype in _NUMBERS.items():
            if name in graph.get(table, ()):
                return opcore.DeclaredType(np.dtype(dtype), ())
        return declared_type(graph["tensor_values"][name])

    value = value_of(argument, named)
    if isinstance(value, int | float):
        return opcore.DeclaredType(np.array(value).dtype, ())
    return value if isinstance(value, opcore.DeclaredType) else Fixed(value=value)


def declared_inputs(module: Json) -> dict[str, opcore.DeclaredType]:
    """What callers give, by name."""
    inputs: dict[str, opcore.DeclaredType] = {}
    for kind, spec in map(member, module["signature"]["input_specs"]):
        if kind == "constant_input":
            inputs[spec["name"]] = Fixed(value=value_of(spec["value"], str))
        elif kind == "user_input":
            inputs[value_of(spec["arg"], str)] = type_of_value(module["graph"], spec["arg"])
    return inputs


def add_check(
    net: NetDef, document: Json, inputs: dict[str, opcore.DeclaredType], names: Names
) -> tuple[dict[str, str], str]:
    """Begin a net. Returns the blob of each input once checked, and a blob to wait for."""
    module = document["graph_module"]
    graph = module["graph"]
    shapes = {name: each.shape for name, each in inputs.items() if each.shape is not None}
    numbers = [name for name in shapes if name not in graph["tensor_values"]]
    sizes = {
        n: size_of(graph["sym_int_values"][n]) for n in numbers if n in graph["sym_int_values"]
    }
    for name in (name for name in shapes if name not in numbers):
        sizes[f"len({name}.shape)"] = len(shapes[name])
        sizes |= {f"{name}.shape[{axis}]": size for axis, size in enumerate(shapes[name])}
    sources = [*zip(input_sources(module), inputs, strict=True)]
    # A strict export numbers them instead.
    sources += [(f"L['flat_args'][{index}]", name) for index, name in enumerate(inputs)]
    spelt = {source: name for source, name in sources if name in shapes}
    conditions = [
        *size_conditions(sizes, document["range_constraints"]),
        *guard_conditions(document.get("guards_code", []), spelt),
    ]
    checked = {name: names.new(f"{name}_checked") for name in shapes}
    done = names.new("inputs_checked")
    arguments = {"names": list(shapes), "numbers": numbers, "conditions": conditions}
    net.op.append(
        OperatorDef(
            type="opcore.inputs",
            domain=DOMAIN,
            input=list(shapes),
            output=[*checked.values(), done],
            arg=[make_argument(name, value) for name, value in arguments.items() if value],
        )
    )
    return checked, done
