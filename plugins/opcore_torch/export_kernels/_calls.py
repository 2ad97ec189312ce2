"""The kernels that serve every operator of torch's dispatcher, and arithmetic on sizes."""

from collections.abc import Callable
from typing import Any

import torch

import opcore
from opcore_torch._process import match_thread_count
from opcore_torch.export_kernels._encoding import AUTOCAST, IMPURE, input_places, stored_arguments
from opcore_torch.export_kernels._operators import Operator, arguments_of, find_operator
from opcore_torch.export_kernels._views import kernel


class _Call:
    """All that does not depend on the inputs is settled once, so that a call only fills them in."""

    def __init__(self, ctx: opcore.Context, operator: Operator) -> None:
        places = list(input_places(ctx.definition))
        keywords = _on_device(stored_arguments(ctx.definition), ctx.device)
        self._function = operator.function
        if (dtype := keywords.pop(AUTOCAST, None)) is not None:
            self._function = _under_autocast(self._function, ctx.device.type, dtype)
        if operator.is_custom:
            # It may hold parameters of its own, which require gradients.
            self._function = torch.no_grad()(self._function)
        given = {*keywords, *(name for name, _ in places)}
        leading: list[str] = []
        for name in operator.positional:
            if name not in given:
                break
            leading.append(name)
        # torch matches positions faster than keywords, and Python's functions take only those.
        names = [*leading, *sorted(given - set(leading))]
        self._values = [keywords.get(name) for name in names]
        self._count, self._keyword_names = len(leading), names[len(leading) :]
        self._places = [(names.index(name), index) for name, index in places]
        self._lists = {position for position, index in self._places if index is not None}
        self._inputs_lead = self._places == [(i, None) for i in range(len(places))][: self._count]
        self._rest = tuple(self._values[len(places) : self._count])
        self._keywords = {name: keywords.get(name) for name in self._keyword_names}

    def __call__(self, *inputs: Any) -> Any:
        match_thread_count()
        if self._inputs_lead:
            result = self._function(*inputs, *self._rest, **self._keywords)
        else:
            result = self._call_filled_in(inputs)
        if type(result) is tuple:
            return tuple(x for each in result for x in (each if type(each) is list else [each]))
        return tuple(result) if type(result) is list else result

    def _call_filled_in(self, inputs: tuple[Any, ...]) -> Any:
        values: list[Any] = self._values.copy()
        for position in self._lists:
            values[position] = values[position].copy()
        for (position, index), value in zip(self._places, inputs, strict=True):
            if index is None:
                values[position] = value
            else:
                values[position][index] = value
        if not self._keyword_names:
            return self._function(*values)
        keywords = dict(zip(self._keyword_names, values[self._count :], strict=True))
        return self._function(*values[: self._count], **keywords)


def _on_device(arguments: dict[str, Any], device: opcore.Device) -> dict[str, Any]:
    """A program names the device that it was exported on, and runs on its operators' device."""
    own = torch.device("cpu" if device.type == "cpu" else f"{device.type}:{device.id}")
    return {
        name: own if isinstance(value, torch.device) and value.type != "meta" else value
        for name, value in arguments.items()
    }


def _under_autocast(
    function: Callable[..., Any], device: str, dtype: torch.dtype
) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        with torch.autocast(device, dtype, cache_enabled=False):
            return function(*args, **kwargs)

    return call


@kernel("*", pure=True, thread_safe=True)
class PureCall(_Call):
    """Call the torch operator that the type names, such as `aten.add.Tensor`."""

    def __init__(self, /, *, ctx: opcore.Context, **_: Any) -> None:
        operator = find_operator(ctx.definition.type)
        if not operator.is_pure(arguments_of(ctx.definition, ctx.definition.input)):
            message = "it writes into an input, is random or is a custom operator"
            raise opcore.NetError(message, hint=f"Give it the engine {IMPURE!r}.")
        _Call.__init__(self, ctx, operator)


@kernel("*", engine=IMPURE, blocks=False, thread_safe=True)
class ImpureCall(_Call):
    """Call a torch operator that writes into an input, is random or is a custom operator."""

    def __init__(self, /, *, ctx: opcore.Context, **_: Any) -> None:
        _Call.__init__(self, ctx, find_operator(ctx.definition.type))
