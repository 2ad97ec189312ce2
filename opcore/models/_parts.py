"""A loaded model as one operator of another net."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference, ScopedName
from opcore.frontend._net import Net
from opcore.frontend._python import python_arguments


class Callee(Protocol):
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    def explain(self) -> str: ...

    def call_as_part(self, inputs: dict[str, Any]) -> dict[str, Any]: ...

    async def await_as_part(self, inputs: dict[str, Any]) -> dict[str, Any]: ...


class ModelPart:
    """What the operator `Model` calls. It lies in the table of Python operators' functions."""

    def __init__(self, model: Callee, names: Sequence[str]) -> None:
        self.model = model
        self._names = names

    def __call__(self, *values: Any) -> tuple[Any, ...]:
        return self._in_order(self.model.call_as_part(dict(zip(self._names, values, strict=True))))

    async def call_async(self, *values: Any) -> tuple[Any, ...]:
        inputs = dict(zip(self._names, values, strict=True))
        return self._in_order(await self.model.await_as_part(inputs))

    def _in_order(self, results: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(results.get(name) for name in self.model.outputs)


def add_part(
    model: Callee, net: Net, blobs: Mapping[str, Any], engine: str, check: Callable[[Any], None]
) -> dict[str, BlobReference]:
    if not isinstance(net, Net):
        raise NetError(f"a model is added to a Net, not to a {type(net).__name__}")
    for name, blob in blobs.items():
        if not isinstance(blob, str | BlobReference):
            hint = "For a constant, use net.Const."
            raise NetError(
                f"{name!r} must be a blob of the net, not {type(blob).__name__}", hint=hint
            )
    # An input that is not named is the blob of its own name.
    blobs = {name: name for name in model.inputs} | dict(blobs)
    check(blobs)
    arguments = python_arguments(ModelPart(model, list(blobs)), None, None, False)
    outputs = [
        net.NextScopedBlob(name) if _is_used(net, name, blobs) else name for name in model.outputs
    ]
    written = net.add_operator("Model", list(blobs.values()), outputs, engine=engine, **arguments)
    written = written if isinstance(written, tuple) else (written,)
    return dict(zip(model.outputs, written, strict=True))


def _is_used(net: Net, name: str, inputs: Mapping[str, Any]) -> bool:
    return net.UsesBlob(ScopedName(name)) or name in map(str, inputs.values())
