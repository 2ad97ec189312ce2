"""Finding one operator's gradient rule, and applying it."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

from opcore._errors import NetError, OpcoreWarning, UnknownOperatorError
from opcore.frontend._blob_reference import full_name
from opcore.proto import OperatorDef
from opcore.registry._gradient import Backward, Gradient, GradientSlice
from opcore.registry._registry import default_registry
from opcore.registry._signature import Signature

GradientName: TypeAlias = str | GradientSlice
# From an operator and its outputs' gradients to new operators and its inputs' gradients.
GradientFunction: TypeAlias = Callable[[OperatorDef, list[Any]], tuple[Any, Sequence[Any]]]
# Their gradients take an input that they may overwrite, but as a rule only for its shape. Neither
# a kernel nor a gradient rule says what it takes an input for.
_SAFE_IN_PLACE = frozenset({"Add", "Div", "Python", "Sub", "WeightedSum"})


class Rules:
    """`functions` are those given to `RegisterGradient`. Each type is looked up once."""

    def __init__(self, functions: Mapping[str, GradientFunction]) -> None:
        self._functions = functions
        self._rule = cache(default_registry().gradient)
        self._signature = cache(_signature)

    def has_rule(self, name: str) -> bool:
        """Whether that operator of the default domain has a rule of either kind."""
        return name in self._functions or self._rule(name, domain="") is not None

    def apply(self, op: OperatorDef, gradients: Sequence[GradientName | None]) -> Backward:
        backward, registry, domain = Backward(op, gradients), default_registry(), op.domain
        if not domain and (function := self._functions.get(op.type)):
            added, backward.input_gradients[:] = function(op, list(gradients))
            for each in [added] if isinstance(added, OperatorDef) else added or ():
                # Copied, since the backward pass renames blobs.
                backward.operators.append(OperatorDef())
                backward.operators[-1].CopyFrom(each)
        elif rule := self._rule(op.type, domain=domain):
            _check_counts(op, self._signature(op.type, domain, op.op_version))
            rule(backward)
            _warn_of_lost_inputs(rule, backward)
        elif registry.is_operator(op.type, domain=domain):
            raise NetError(
                f"{op.type}{f' of the domain {domain!r}' if domain else ''} has no gradient",
                hint="Pass its outputs through StopGradient, or declare one with opcore.gradient.",
            )
        else:
            raise registry.missing_operator(op.type, domain=domain, version=op.op_version)
        if len(backward.input_gradients) != len(op.input):
            raise NetError(
                f"the gradient rule of {op.type} gives {len(backward.input_gradients)} gradients "
                f"for {len(op.input)} inputs"
            )
        backward.input_gradients = [as_names(each) for each in backward.input_gradients]
        if "" in backward.x:
            _drop_gradients_of_omitted(backward)
        return backward


def _drop_gradients_of_omitted(backward: Backward) -> None:
    unwanted = set()
    for index, name in enumerate(backward.x):
        if not name:
            unwanted.add(backward.input_gradients[index])
            backward.input_gradients[index] = None
    unwanted.difference_update(backward.input_gradients, *(op.input for op in backward.operators))
    for operator in backward.operators:
        operator.output[:] = ["" if name in unwanted else name for name in operator.output]


def _signature(name: str, domain: str, version: int) -> Signature | None:
    try:
        return default_registry().kernel(name, domain=domain, version=version).signature
    except UnknownOperatorError:
        return None  # It has kernels only on other devices.


def _check_counts(op: OperatorDef, signature: Signature | None) -> None:
    """Rules take for granted what creating the net would check only later."""
    if signature is None:
        return
    for kind, count, blobs in (
        ("inputs", signature.inputs, op.input),
        ("outputs", signature.outputs, op.output),
    ):
        if not count.admits(len(blobs)):
            raise NetError(f"{op.type} takes {count} {kind}, and has {len(blobs)}")


def _warn_of_lost_inputs(rule: Gradient, backward: Backward) -> None:
    """In place, one name stands for an input and an output, so ask the rule which it meant.

    Only a warning, as Caffe2 allows this and the result may still be of use: after `Mul([x, mask],
    x)` only the mask's gradient is wrong.
    """
    op = backward.forward
    lost = set(op.input).intersection(op.output) - {""}
    if not lost or (op.type in _SAFE_IN_PLACE and not op.domain):
        return
    apart = OperatorDef()
    apart.CopyFrom(op)
    apart.input[:] = [name + "\0" * (name in lost) for name in op.input]
    trial = Backward(apart, backward.output_gradients)
    rule(trial)
    for real, tried in zip(backward.operators, trial.operators, strict=False):
        for name, meant in zip(real.input, tried.input, strict=False):
            if meant == name + "\0":
                warnings.warn(
                    f"the gradient of {op.type} reads its input {name!r}, which it overwrites in "
                    "place, so it is likely to be wrong. Give the output a name of its own.",
                    OpcoreWarning,
                    stacklevel=2,
                )
                return


def as_names(gradient: Any) -> GradientName | None:
    if isinstance(gradient, tuple) and len(gradient) == 2:
        return GradientSlice(*map(full_name, gradient))
    return None if gradient is None else full_name(gradient)
