"""An inner net as a function of values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

import opcore
from opcore.proto import NetDef, TensorProto, tensor_value
from opcore_onnx._common import kernel

Class = TypeVar("Class", bound=type)


def holding_nets(name: str, version: int) -> Callable[[Class], opcore.Kernel[..., Any]]:
    """Declare a kernel whose nets see only what it gives them. Their operators may do anything."""
    return kernel(
        name,
        version,
        pure=False,
        blocks=True,
        outputs=(1, None),
        scope=lambda _: {},
        inputs_anywhere=True,
    )


class Body:
    """Its external inputs are its parameters, and those that `captured` names."""

    def __init__(self, ctx: opcore.Context, net: NetDef, captured: Sequence[str]) -> None:
        workspace = opcore.Workspace(ctx.workspace, forward={})
        blobs = {name: workspace.create_blob(name) for name in (*net.external_input, *captured)}
        self._net, self._run = ctx.create_net(net, workspace), ctx.run_net
        self._captured = [blobs[name] for name in captured]
        self._parameters = [blobs[name] for name in net.external_input if name not in captured]
        self._results = [workspace.create_blob(name) for name in net.external_output]
        self._all = list(workspace.local_blobs.values())

    def require(self, parameters: int, results: int) -> None:
        """Refuse a net that does not fit its operator."""
        if (len(self._parameters), len(self._results)) != (parameters, results):
            raise opcore.NetError(
                f"its inner graph must have {parameters} inputs and {results} outputs, "
                f"not {len(self._parameters)} and {len(self._results)}"
            )

    @contextmanager
    def seeing(self, inputs: Sequence[Any]) -> Iterator[Sequence[Any]]:
        """Give it the captured ones of an operator's inputs, and yield the others."""
        own = len(inputs) - len(self._captured)
        for blob, value in zip(self._captured, inputs[own:], strict=True):
            blob.value = value
        try:
            yield inputs[:own]
        finally:
            # An array that a blob here still held would be copied, and could not be freed.
            for blob in self._all:
                blob.clear()

    def __call__(self, *values: Any) -> list[Any]:
        """This raises once the outer run is cancelled, even if the net is empty."""
        for blob, value in zip(self._parameters, values, strict=True):
            blob.value = value
        self._run(self._net)
        return [blob.value for blob in self._results]


def on_host(value: Any) -> Any:
    """Inputs come wherever they lie, and an inner net on a device leaves its results there."""
    if isinstance(value, np.ndarray | list):
        return value
    blob = opcore.Blob("result")
    blob.value = value
    return blob.fetch()


def stacked(
    rows: Sequence[Sequence[Any]], count: int, empty_stacks: Sequence[TensorProto]
) -> list[Any]:
    """One tensor for each of the last `count` results of a body, from its results in each run."""
    if not rows:
        declared = empty_stacks[len(empty_stacks) - count :] if empty_stacks else ()
        return [*map(tensor_value, declared)] or [np.empty(0, np.float32) for _ in range(count)]
    return [np.stack([on_host(each) for each in column]) for column in zip(*rows, strict=True)]
