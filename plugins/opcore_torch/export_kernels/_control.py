"""The higher-order operators that choose or repeat an inner net."""

from collections.abc import Sequence
from typing import Any

import opcore
from opcore.proto import NetDef
from opcore_torch.export_kernels._views import kernel


class _Function:
    """A net with names of its own, from its external inputs to its external outputs."""

    def __init__(self, ctx: opcore.Context, net: NetDef, inputs: int, outputs: int) -> None:
        if (len(net.external_input), len(net.external_output)) != (inputs, outputs):
            raise opcore.NetError(f"an inner net must have {inputs} inputs and {outputs} outputs")
        scope = opcore.Workspace(ctx.workspace, forward={})
        self._inputs = [scope.create_blob(name) for name in net.external_input]
        self._net, self._run = ctx.create_net(net, scope), ctx.run_net
        self._outputs = [scope.create_blob(name) for name in net.external_output]
        self._blobs = list(scope.local_blobs.values())

    def __call__(self, values: Sequence[Any]) -> tuple[Any, ...]:
        """This raises once the outer run is cancelled."""
        try:
            for blob, value in zip(self._inputs, values, strict=True):
                blob.value = value
            self._run(self._net)
            return tuple(None if blob.is_empty else blob.value for blob in self._outputs)
        finally:
            for blob in self._blobs:
                blob.clear()


@kernel("higher_order.cond", scope=lambda _: {})
class Cond:
    """The results of `if_true` or of `if_false` on the operands, as the predicate says."""

    def __init__(self, ctx: opcore.Context, *, if_true: NetDef, if_false: NetDef) -> None:
        counts = ctx.num_inputs - 1, len(if_true.external_output)
        self._branches = [_Function(ctx, net, *counts) for net in (if_false, if_true)]

    def __call__(self, predicate: Any, *operands: Any) -> tuple[Any, ...]:
        return (*self._branches[bool(predicate)](operands), None)


@kernel("higher_order.while_loop", scope=lambda _: {})
class WhileLoop:
    """Replace the first inputs by the results of `body` for as long as `condition` gives true."""

    def __init__(self, ctx: opcore.Context, *, condition: NetDef, body: NetDef) -> None:
        self._condition = _Function(ctx, condition, ctx.num_inputs, 1)
        self._body = _Function(ctx, body, ctx.num_inputs, ctx.num_outputs)
        self._carried = ctx.num_outputs

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        carried, fixed = inputs[: self._carried], inputs[self._carried :]
        while self._condition(carried + fixed)[0]:
            carried = self._body(carried + fixed)
        return carried
