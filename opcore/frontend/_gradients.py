"""`GradientRegistry`: the gradient operators of one operator, or of a list of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference, full_name
from opcore.proto import OperatorDef
from opcore.registry._gradient import GradientSlice

# The package `backward` is imported on first use, since start-up time counts.
if TYPE_CHECKING:
    from opcore.frontend.backward._rules import GradientFunction, GradientName


class GradientRegistry:
    """A gradient is a blob's name, a `GradientSlice` of two names, or None for no gradient."""

    gradient_registry_: ClassVar[dict[str, GradientFunction]] = {}

    @classmethod
    def RegisterGradient(cls, op_type: str) -> Callable[[GradientFunction], GradientFunction]:
        """Decorates `f(op, output_gradients) -> (operators, input_gradients)`, which then wins
        over any library's rule for that type in the default domain."""

        def register(function: GradientFunction) -> GradientFunction:
            cls.gradient_registry_[op_type] = function
            return function

        return register

    @classmethod
    def GetGradientForOp(
        cls, op: OperatorDef, g_output: Sequence[Any]
    ) -> tuple[list[OperatorDef], list[GradientName | None]]:
        """One operator's gradient operators, and the gradient of each of its inputs."""
        from opcore.frontend.backward._rules import Rules, as_names

        if len(g_output) != len(op.output):
            raise NetError(
                f"{op.type} has {len(op.output)} outputs, but {len(g_output)} gradients are given"
            )
        backward = Rules(cls.gradient_registry_).apply(op, [as_names(each) for each in g_output])
        return backward.operators, backward.input_gradients

    @classmethod
    def GetBackwardPass(
        cls, operators: Iterable[OperatorDef], ys: Any, ys_generate_gradient: bool = False
    ) -> tuple[list[OperatorDef], dict[BlobReference, Any]]:
        """The operators that differentiate `ys`, and a map from blobs to their gradients.

        `ys` lists blobs, whose gradients are then all ones, or maps blobs to their gradients.
        `ys_generate_gradient` has no effect, as in Caffe2. An `If`, `While` or `Do` that a gradient
        passes is changed in place, so that it records what its gradient needs.
        """
        return differentiate(list(operators), ys)


def differentiate(
    operators: Sequence[OperatorDef], ys: Any, net_name: str = "", skipped: int = 0
) -> tuple[list[OperatorDef], dict[BlobReference, Any]]:
    """The first `skipped` operators get no gradient. `net_name` is for errors."""
    from opcore.frontend.backward._control import Differentiation
    from opcore.frontend.backward._rules import Rules, as_names

    if isinstance(ys, list | tuple):
        ys = dict.fromkeys(ys)
    if not isinstance(ys, Mapping):
        raise NetError(f"ys is a list of blobs or a dict from blobs to their gradients, not {ys!r}")

    def locate(position: int) -> str:
        net = f"net {net_name!r}, " if net_name else ""
        return f"{net}operator {position}, {operators[position].type}"

    seeds = {full_name(blob): as_names(gradient) for blob, gradient in ys.items()}
    rules = Rules(GradientRegistry.gradient_registry_)
    added, gradients = Differentiation(operators, rules, set()).build(seeds, skipped, locate)
    return added, {BlobReference(name): _as_references(each) for name, each in gradients.items()}


def _as_references(gradient: GradientName) -> BlobReference | GradientSlice:
    if isinstance(gradient, str):
        return BlobReference(gradient)
    return GradientSlice(*map(BlobReference, gradient))
