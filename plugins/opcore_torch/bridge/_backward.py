"""The gradient operator of every kernel that declares `gradient=opcore_torch.autograd`."""

from collections.abc import Sequence
from typing import Any

import torch

import opcore
from opcore.proto import OperatorDef
from opcore_torch._common import kernel


def _torch_kernel(ctx: opcore.Context, name: str) -> opcore.Kernel[..., Any]:
    registry = ctx.workspace.registry
    asked = [each.strip() for each in ctx.definition.engine.split(",")]
    for engine in (*asked, "", "TORCH"):
        try:
            found = registry.kernel(name, ctx.device.type, engine)
        except opcore.UnknownOperatorError:
            if not registry.is_operator(name):
                raise
            continue
        if found.arrays == "torch":
            return found
    raise opcore.NetError(f'autograd needs a kernel of {name} that declares arrays="torch"')


def _has_derivatives(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


def _recordable(value: Any) -> Any:
    """Autograd refuses a tensor that was made in inference mode, but not a copy of it."""
    return value.clone() if isinstance(value, torch.Tensor) and value.is_inference() else value


@kernel("AutogradGradient", pure=False, blocks=None, outputs=(1, None))
class AutogradGradient:
    """Run a torch kernel again under autograd, for the gradients of its inputs.

    The inputs are the forward operator's, then the gradients of its outputs `autograd_outputs`.
    The outputs are the gradients of its inputs `autograd_inputs`. Other arguments are passed on.
    """

    def __init__(
        self,
        /,
        *,
        ctx: opcore.Context,
        autograd_type: str,
        autograd_num_outputs: int,
        autograd_inputs: Sequence[int],
        autograd_outputs: Sequence[int],
        **passed_on: Any,
    ) -> None:
        count = ctx.num_inputs - len(autograd_outputs)
        if (
            len(autograd_inputs) != ctx.num_outputs
            or not all(0 <= index < count for index in autograd_inputs)
            or not all(0 <= index < autograd_num_outputs for index in autograd_outputs)
        ):
            raise opcore.NetError("autograd_inputs and autograd_outputs do not match its blobs")
        forward = OperatorDef()
        forward.CopyFrom(ctx.definition)
        forward.type = autograd_type
        del forward.input[count:], forward.arg[:]
        forward.arg.extend(each for each in ctx.definition.arg if each.name in passed_on)
        forward.output[:] = [f"{autograd_type}/{index}" for index in range(autograd_num_outputs)]
        found = _torch_kernel(ctx, autograd_type)
        if found.updates:
            raise opcore.NetError(f"autograd cannot repeat {autograd_type}: it updates its inputs")
        self._name, self._names = autograd_type, list(forward.input)
        self._wanted, self._given = autograd_inputs, autograd_outputs
        self._forward = ctx.bind_kernel(found, forward)
        self._is_known_to_repeat = found.pure

    def __call__(self, *blobs: Any) -> tuple[Any, ...]:
        inputs, dys = blobs[: len(self._names)], blobs[len(self._names) :]
        inputs = tuple(map(_recordable, inputs))
        leaves = {
            self._names[index]: inputs[index].detach().requires_grad_()
            for index in self._wanted
            if _has_derivatives(inputs[index])
        }
        inputs = tuple(map(leaves.get, self._names, inputs))
        outputs = self._run(inputs)
        if not self._is_known_to_repeat:
            self._check_repeats(outputs, self._run(inputs))
        found = dict(zip(leaves, self._gradients(outputs, dys, [*leaves.values()]), strict=True))
        return tuple(
            _or_zeros(found.get(self._names[index]), inputs[index]) for index in self._wanted
        )

    def _run(self, inputs: Sequence[Any]) -> list[Any]:
        returned = self._forward(*inputs)
        outputs = returned if isinstance(returned, tuple | list) else [returned]
        return [outputs[index] for index in self._given]

    def _check_repeats(self, outputs: list[Any], again: list[Any]) -> None:
        """The gradient of another random draw than the forward one would be silently wrong."""
        for first, second in zip(outputs, again, strict=True):
            if _has_derivatives(first) and not (
                first.shape == second.shape and torch.allclose(first, second, 1e-3, 1e-5, True)
            ):
                raise opcore.OperatorError(
                    f"autograd runs {self._name} again, but it is random or keeps state",
                    hint="Write a gradient operator for it.",
                )
        self._is_known_to_repeat = True

    def _gradients(
        self, outputs: list[Any], dys: Sequence[Any], leaves: list[torch.Tensor]
    ) -> Sequence[torch.Tensor | None]:
        pairs = zip(outputs, dys, strict=True)
        tracked = [(y, dy) for y, dy in pairs if _has_derivatives(y) and y.requires_grad]
        if tracked and leaves:
            ys, weights = zip(*tracked, strict=True)
            return torch.autograd.grad(ys, leaves, weights, allow_unused=True)
        if leaves and any(_has_derivatives(y) or not isinstance(y, torch.Tensor) for y in outputs):
            raise opcore.OperatorError(
                f"torch sees no path from {self._name}'s inputs to its outputs",
                hint="Compute them with torch throughout, or declare another gradient.",
            )
        return [None] * len(leaves)


def _or_zeros(gradient: torch.Tensor | None, value: Any) -> torch.Tensor | None:
    if gradient is None and isinstance(value, torch.Tensor):
        return torch.zeros_like(value)
    return gradient
