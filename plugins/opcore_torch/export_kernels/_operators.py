"""What the type of an operator in the domain "torch" means, and what a call of it does."""

import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

import opcore
from opcore.proto import OperatorDef
from opcore_torch.bridge import _dispatcher
from opcore_torch.bridge._refusals import refusal
from opcore_torch.export_kernels._encoding import input_places, stored_arguments

_ARITHMETIC = "add sub mul truediv floordiv mod pow neg pos and_ or_ lshift rshift"
# On sizes and other numbers. Their parameters are called a, b and c.
PYTHON_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in f"{_ARITHMETIC} eq ne lt le gt ge".split()},
    "constant": lambda a: a,
    "trunc": math.trunc,
    "sym_float": float,
    "sym_int": int,
    "sym_ite": lambda a, b, c: b if a else c,
    "sym_max": torch.sym_max,
    "sym_min": torch.sym_min,
    "sym_not": operator.not_,
    "sym_sqrt": math.sqrt,
}
# These may return an input or a view of one, though their schemas do not say so.
_UNDECLARED_VIEWS = re.compile(
    r"aten::(\w*dropout|atleast_\dd|_?unsafe_(view|split\w*|chunk)|broadcast_tensors|meshgrid|"
    r"cartesian_prod|type_as|sum_to_size|einsum|conj_physical|to_dense|dequantize|lift|data|"
    r"linalg_matrix_power|matrix_power|_cast_\w+)"
)
_STATISTICS = ("running_mean", "running_var")


@dataclass(frozen=True)
class Operator:
    """A dispatcher operator, or with no `schema` one of `PYTHON_FUNCTIONS`."""

    function: Callable[..., Any]
    # The names of those that may be given by position.
    positional: Sequence[str] = "abc"
    schema: Any = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    is_seeded: bool = False

    @property
    def parameters(self) -> Sequence[Any]:
        return self.schema.arguments if self.schema else ()

    @property
    def is_custom(self) -> bool:
        return bool(self.schema) and not self.schema.name.startswith(("aten::", "prims::"))

    def written(self, arguments: Mapping[str, Any]) -> list[str]:
        """The parameters that it writes into."""
        names = [p.name for p in self.parameters if p.alias_info and p.alias_info.is_write]
        # The schemas of the normalisations leave out that they update their statistics.
        if arguments.get("training") or arguments.get("use_input_stats"):
            names += _STATISTICS
        return [name for name in names if arguments.get(name) is not None]

    def viewed(self) -> list[str]:
        """The parameters whose memory its results may share."""
        if self.schema and _UNDECLARED_VIEWS.fullmatch(self.schema.name):
            return [p.name for p in self.parameters if p.name != "other"]
        return [p.name for p in self.parameters if p.alias_info]

    def is_pure(self, arguments: Mapping[str, Any]) -> bool:
        """A custom operator is not trusted to be, since nothing makes its author say so."""
        given = {**self.defaults, **arguments}
        switches = (given.get(name) for name in ("train", "training", "dropout_p", "dropout"))
        is_random = self.is_seeded and 0 not in switches
        return not (is_random or self.is_custom or self.written(arguments))


def find_operator(name: str) -> Operator:
    """For a type such as "aten.add.Tensor" or "python.add"."""
    if name.startswith("python.") and (function := PYTHON_FUNCTIONS.get(name[len("python.") :])):
        return Operator(function)
    parts = re.fullmatch(r"(\w+)\.(\w+)\.(\w+)", name, re.ASCII)
    if parts and (reason := refusal(parts[1], parts[2])):
        raise opcore.NetError(f"a net may not call {name}, which {reason}")
    qualified = parts and f"{parts[1]}::{parts[2]}.{parts[3]}".removesuffix(".default")
    if not qualified or not _dispatcher.source_file(qualified):
        hint = "If it is a custom operator, first import the module that defines it."
        raise opcore.UnknownOperatorError(f"torch has no operator {name!r}", hint=hint)
    overload, schema = _dispatcher.find(qualified)
    return Operator(
        overload.op,
        [p.name for p in schema.arguments if not p.kwarg_only],
        schema,
        {p.name: p.default_value for p in schema.arguments if p.has_default_value()},
        torch.Tag.nondeterministic_seeded in overload.tags,
    )


def arguments_of(definition: OperatorDef, inputs: Sequence[Any]) -> dict[str, Any]:
    """An operator's arguments by their names in its schema, with the defaults.

    `inputs` are put where its inputs go. A pass gives `node.inputs`. If the key `AUTOCAST` is
    there, the operator does not compute in the dtype of its inputs.
    """
    arguments = {**find_operator(definition.type).defaults, **stored_arguments(definition)}
    for (name, index), value in zip(input_places(definition), inputs, strict=True):
        if index is None:
            arguments[name] = value
        else:
            arguments[name][index] = value
    return arguments
