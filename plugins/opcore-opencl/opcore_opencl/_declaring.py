"""An operator on OpenCL is a function for its common case. All other cases run on the host.

So the host's kernel also refuses bad input, in its own words.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

import opcore
from opcore.proto import NetDef
from opcore_opencl.device import Stream, Tensor

# Model helpers put these on every operator. They change no result.
_HINTS = {"use_cudnn", "cudnn_exhaustive_search", "exhaustive_search", "ws_nbytes_limit"}


def common_case(
    name: str, *, pure: bool = True, **options: Any
) -> Callable[[Callable[..., Any]], Any]:
    """Declare `function(stream, *tensors, **arguments)`, which returns None to decline.

    It is called only with arguments that it names, of the types of their defaults, and with
    float32 tensors that have elements. The input that it calls `labels` is int32 instead.
    """

    def declare(function: Callable[..., Any]) -> opcore.Kernel[..., Any]:
        class Operator(_Operator):
            __doc__ = function.__doc__
            on_device = staticmethod(function)

        Operator.__module__ = function.__module__
        return opcore.op(name, devices=("opencl",), pure=pure, **options)(Operator)

    return declare


class _Operator:
    on_device: Callable[..., Any]

    def __init__(self, *, ctx: opcore.Context, **arguments: Any) -> None:
        self._ctx = ctx
        if arguments.get("order") == b"NCHW":
            del arguments["order"]
        self._arguments = {name: arguments[name] for name in arguments.keys() - _HINTS}
        self._dtypes = self._expected_dtypes()

    def _expected_dtypes(self) -> list[str] | None:
        """One for each input, or None if the function does not take these inputs and arguments."""
        signature = inspect.signature(self.on_device)
        try:
            bound = signature.bind(None, *range(self._ctx.num_inputs), **self._arguments)
        except TypeError:
            return None
        for name, value in self._arguments.items():
            if type(value) is not type(signature.parameters[name].default):
                return None
        labels = bound.arguments.get("labels")
        return ["int32" if i == labels else "float32" for i in range(self._ctx.num_inputs)]

    def __call__(self, *inputs: Any) -> Any:
        stream: Any = self._ctx.stream
        if self._dtypes == [isinstance(x, Tensor) and x.size and x.dtype.name for x in inputs]:
            result = self.on_device(stream, *inputs, **self._arguments)
            if result is not None:
                return result
        return self._on_host(stream, inputs)

    @functools.cached_property
    def _host_workspace(self) -> opcore.Workspace:
        workspace = opcore.Workspace(registry=self._ctx.workspace.registry)
        net = NetDef(name="on_host", op=[self._ctx.definition])
        net.op[0].ClearField("device_option")
        net.device_option.random_seed = int(self._ctx.rng.integers(2**31))
        for name in filter(None, net.op[0].input):
            workspace.create_blob(name)
        workspace.create_net(net)
        return workspace

    def _on_host(self, stream: Stream, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        workspace, definition, backend = self._host_workspace, self._ctx.definition, stream.backend
        stream.record().synchronize()
        for name, x in zip(definition.input, inputs, strict=False):
            if name:
                workspace.blobs[name].value = backend.to_host(x) if backend.owns(x) else x
        workspace.run("on_host")
        results = [workspace.blobs[name].value if name else None for name in definition.output]
        device_id = self._ctx.device.id
        return tuple(
            backend.to_device(y, device_id) if isinstance(y, np.ndarray) else None for y in results
        )
