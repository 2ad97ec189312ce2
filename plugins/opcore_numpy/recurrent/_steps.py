"""A step net, created once in a workspace of its own and run for every step."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

import opcore
from opcore.proto import NetDef
from opcore_numpy.recurrent._layout import shared_blobs


class SavedSteps:
    """For each step of a run, the values of the step net's own blobs, which its gradient reads."""

    def __init__(self) -> None:
        self.values: list[dict[str, Any]] = []


class StepNet:
    """`linked` are names that it must have, whether or not an operator uses them.

    It pauses after each operator that writes a blob of `pause_after`.
    """

    def __init__(
        self,
        ctx: opcore.Context,
        net: NetDef,
        linked: Iterable[str],
        pause_after: Collection[str] = (),
    ) -> None:
        workspace = opcore.Workspace(ctx.workspace, forward=shared_blobs(ctx.definition))
        for name in (*linked, *opcore.boundary(net.op).needed):
            workspace.create_blob(name)
        parts = [_without_operators(net, ctx)]
        for operator in net.op:
            parts[-1].op.append(operator)
            if any(name in pause_after for name in operator.output):
                parts.append(_without_operators(net, ctx))
        self._parts = [ctx.create_net(part, workspace) for part in parts]
        self._run_net = ctx.run_net
        self._workspace = workspace
        self._own = dict(workspace.local_blobs)

    def run(self, given: Mapping[str, Any], on_pause: Callable[[], object] = bool) -> None:
        """Raises once the outer run is cancelled, even if the net is empty."""
        for name, blob in self._own.items():
            if name in given:
                blob.value = given[name]
        for part in self._parts:
            self._run_net(part)
            on_pause()

    def result(self, name: str) -> Any:
        """A blob's value in host memory, only to read, or None if nothing has written it."""
        blob = self._own.get(name) or self._workspace.blobs[name]
        if isinstance(blob.value, np.ndarray):
            return blob.value
        return None if blob.is_empty else blob.fetch()

    def values(self) -> dict[str, Any]:
        return {name: blob.value for name, blob in self._own.items() if not blob.is_empty}

    def clear(self) -> None:
        """The next step then neither sees this one's values nor writes over them."""
        for blob in self._own.values():
            blob.clear()


def _without_operators(net: NetDef, ctx: opcore.Context) -> NetDef:
    part = NetDef()
    part.CopyFrom(net)
    del part.op[:], part.external_input[:], part.external_output[:]
    if ctx.definition.HasField("device_option") and not net.HasField("device_option"):
        part.device_option.CopyFrom(ctx.definition.device_option)
    return part
