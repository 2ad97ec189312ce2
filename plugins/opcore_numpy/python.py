"""Operators that call a function of the user's, made by `net.Python`, or a loaded model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore.proto import OperatorDef, from_data_type
from opcore_numpy._models import AwaitedModel as AwaitedModel
from opcore_numpy._models import Model as Model


class _Tensor:
    """A blob as the function sees it. One that holds no tensor yet is an empty float32 one."""

    def __init__(self, blob: opcore.Blob) -> None:
        self.name = blob.name
        self._blob = blob
        # During a call, the host's copy of an input that lies on a device.
        self.on_host: NDArray[Any] | None = None

    @property
    def data(self) -> NDArray[Any]:
        """The blob's own array: writing to it changes the blob."""
        value = self._blob.value
        if not isinstance(value, np.ndarray) and not self._blob.is_empty:
            if self.on_host is not None:
                return self.on_host
            # An output that an earlier operator left on a device.
            if isinstance(value := self._blob.fetch(), np.ndarray):
                self._blob.value = value
        return value if isinstance(value, np.ndarray) else np.empty(0, np.float32)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    def fetch(self) -> NDArray[Any]:
        return self.data.copy()

    def feed(self, array: Any) -> None:
        self._blob.feed(np.asarray(array))

    def reshape(self, dims: Sequence[int]) -> None:
        """Keep the dtype, and as many of the values as fit."""
        old, dims = self.data, tuple(dims)
        if old.shape == dims and old is self._blob.value:
            return
        kept = min(old.size, math.prod(dims))
        self._blob.value = new = _blank(dims, old.dtype)
        new.reshape(-1)[:kept] = old.reshape(-1)[:kept]

    def init(self, dims: Sequence[int], data_type: int) -> None:
        self._blob.value = _blank(tuple(dims), from_data_type(data_type))


def _blank(dims: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.full(dims, b"", object) if dtype.kind == "O" else np.zeros(dims, dtype)


def _gradient(g: opcore.Backward) -> None:
    def chosen(argument: str, count: int) -> Sequence[int]:
        indices: Sequence[int] = g.arguments.get(argument) or range(count)
        if not all(0 <= index < count for index in indices):
            raise opcore.NetError(f"{argument} must lie between 0 and {count - 1}: {indices}")
        return indices

    g.add(
        "PythonGradient",
        [*g.x, *g.y, *map(g.dy, chosen("grad_output_indices", len(g.y)))],
        [g.dx(index) for index in chosen("grad_input_indices", len(g.x))],
    )


def _passes_workspace(definition: OperatorDef) -> bool:
    return any(each.name == "pass_workspace" and each.i for each in definition.arg)


_OPTIONS: opcore.KernelOptions = {
    "outputs": (0, None),
    "inplace": True,
    "reaches_workspace": _passes_workspace,
}


@opcore.op("PythonGradient", **_OPTIONS | {"doc": "Call a Python operator's grad_f."})
@opcore.op("Python", **_OPTIONS | {"gradient": _gradient})
class Python:
    """Call a Python function with the input and output tensors."""

    def __init__(self, ctx: opcore.Context, *, pass_workspace: bool = False, **_: Any) -> None:
        blobs = ctx.workspace.blobs
        self._function = opcore.python_function(ctx.definition)
        self._inputs = [_Tensor(blobs[name]) for name in ctx.definition.input]
        self._outputs = [_Tensor(blobs[name]) for name in ctx.definition.output]
        self._workspace = (ctx.workspace,) if pass_workspace else ()

    def __call__(self, *inputs: Any) -> None:
        for tensor, value in zip(self._inputs, inputs, strict=True):
            if not isinstance(value, np.ndarray):
                raise opcore.OperatorError(
                    f"input {tensor.name!r} is not a tensor",
                    hint="With pass_workspace=True the function can read any blob.",
                )
        try:
            for tensor, value in zip(self._inputs, inputs, strict=True):
                tensor.on_host = value
            self._function(self._inputs.copy(), self._outputs.copy(), *self._workspace)
        finally:
            for tensor in self._inputs:
                tensor.on_host = None
