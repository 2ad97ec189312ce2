"""`GradientRegistry`: the gradient operators of one operator, or of a list of them."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

from opcore._errors import NetError, OpcoreWarning, UnknownOperatorError
from opcore.frontend._blob_reference import BlobReference, full_name
from opcore.frontend._gradient_pass import BackwardPass, GradientName
from opcore.proto import OperatorDef
from opcore.registry._gradient import Backward, Gradient, GradientSlice
from opcore.registry._registry import default_registry

# From an operator and its outputs' gradients to new operators and its inputs' gradients.
_Function: TypeAlias = Callable[[OperatorDef, list[Any]], tuple[Any, Sequence[Any]]]
# Their gradients take an input that they may overwrite, but as a rule only for its shape.
_SAFE_IN_PLACE = frozenset({"Add", "Div", "Python", "Sub", "WeightedSum"})


class GradientRegistry:
    """A gradient is a blob's name, a `GradientSlice` of two names, or None for no gradient."""

    gradient_registry_: ClassVar[dict[str, _Function]] = {}

    @classmethod
    def RegisterGradient(cls, op_type: str) -> Callable[[_Function], _Function]:
        """Decorates `f(op, output_gradients) -> (operators, input_gradients)`, which then wins
        over any library's rule."""

        def register(function: _Function) -> _Function:
            cls.gradient_registry_[op_type] = function
            return function

        return register

    @classmethod
    def GetGradientForOp(
        cls, op: OperatorDef, g_output: Sequence[Any]
    ) -> tuple[list[OperatorDef], list[GradientName | None]]:
        """One operator's gradient operators, and the gradient of each of its inputs."""
        if len(g_output) != len(op.output):
            raise NetError(
                f"{op.type} has {len(op.output)} outputs, but {len(g_output)} gradients are given"
            )
        backward = cls._apply_rule(op, [_as_names(gradient) for gradient in g_output])
        return backward.operators, backward.input_gradients

    @classmethod
    def GetBackwardPass(
        cls, operators: Iterable[OperatorDef], ys: Any, ys_generate_gradient: bool = False
    ) -> tuple[list[OperatorDef], dict[BlobReference, Any]]:
        """The operators that differentiate `ys`, and a map from blobs to their gradients.

        `ys` lists blobs, whose gradients are then all ones, or maps blobs to their gradients.
        `ys_generate_gradient` has no effect, as in Caffe2.
        """
        return differentiate(list(operators), ys)

    @classmethod
    def _apply_rule(cls, op: OperatorDef, gradients: Sequence[GradientName | None]) -> Backward:
        backward = Backward(op, gradients)
        if function := cls.gradient_registry_.get(op.type):
            added, backward.input_gradients[:] = function(op, list(gradients))
            for each in [added] if isinstance(added, OperatorDef) else added or ():
                # Copied, since the backward pass renames blobs.
                backward.operators.append(OperatorDef())
                backward.operators[-1].CopyFrom(each)
        elif rule := default_registry().gradient(op.type):
            _check_counts(op)
            rule(backward)
            _warn_of_lost_inputs(rule, backward)
        elif default_registry().is_operator(op.type):
            raise NetError(
                f"{op.type} has no gradient",
                hint="Pass its outputs through StopGradient, or declare one with opcore.gradient.",
            )
        else:
            raise default_registry().missing_operator(op.type)
        if len(backward.input_gradients) != len(op.input):
            raise NetError(
                f"the gradient rule of {op.type} gives {len(backward.input_gradients)} gradients "
                f"for {len(op.input)} inputs"
            )
        backward.input_gradients = [_as_names(each) for each in backward.input_gradients]
        return backward


def differentiate(
    operators: Sequence[OperatorDef], ys: Any, net_name: str = "", skipped: int = 0
) -> tuple[list[OperatorDef], dict[BlobReference, Any]]:
    """The last two parameters only serve to say where an error is."""
    if isinstance(ys, list | tuple):
        ys = dict.fromkeys(ys)
    if not isinstance(ys, Mapping):
        raise NetError(f"ys is a list of blobs or a dict from blobs to their gradients, not {ys!r}")

    def locate(position: int) -> str:
        net = f"net {net_name!r}, " if net_name else ""
        return f"{net}operator {skipped + position}, {operators[position].type}"

    seeds = {full_name(blob): _as_names(gradient) for blob, gradient in ys.items()}
    added, gradients = BackwardPass(operators, GradientRegistry._apply_rule, locate).build(seeds)
    return added, {BlobReference(name): _as_references(each) for name, each in gradients.items()}


def _check_counts(op: OperatorDef) -> None:
    """Rules take for granted what creating the net would check only later."""
    try:
        signature = default_registry().kernel(op.type).signature
    except UnknownOperatorError:
        return  # It has kernels only on other devices.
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
    lost = set(op.input).intersection(op.output)
    if not lost or op.type in _SAFE_IN_PLACE:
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


def _as_names(gradient: Any) -> GradientName | None:
    if isinstance(gradient, tuple) and len(gradient) == 2:
        return GradientSlice(*map(full_name, gradient))
    return None if gradient is None else full_name(gradient)


def _as_references(gradient: GradientName) -> BlobReference | GradientSlice:
    if isinstance(gradient, str):
        return BlobReference(gradient)
    return GradientSlice(*map(BlobReference, gradient))
