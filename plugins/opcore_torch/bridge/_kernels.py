"""Making a kernel from a torch operator's schema."""

import inspect
import keyword
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch

import opcore
from opcore_torch._autograd import autograd
from opcore_torch._common import kernel
from opcore_torch.bridge import _dispatcher
from opcore_torch.bridge._call import Call, TorchOperator

_Declared = inspect.Parameter
# The runtime fills in parameters with these names.
_RESERVED = ("ctx", "out", "event")
_COUNTS = "input_counts"


def kernel_for(name: str) -> opcore.Kernel[..., Any]:
    operator = TorchOperator(name)

    class Bridged:
        def __init__(self, /, *, ctx: opcore.Context, **keywords: Any) -> None:
            counts = keywords.pop(_COUNTS, ())
            arguments = {key.removesuffix("_"): value for key, value in keywords.items()}
            self._call = Call(operator, ctx, arguments, counts)

        def __call__(self, /, *inputs: Any) -> Any:
            return self._call(inputs)

    # With these the runtime checks, and the listings show, what the schema says.
    vars(Bridged.__init__)["__signature__"] = _signature(_arguments(operator))
    vars(Bridged.__call__)["__signature__"] = _signature(_inputs(operator))
    mutated = [each for each in operator.tensors if each.is_mutated]
    # Only up to the first optional tensor or list is a parameter's position that of its input.
    fixed = takewhile(lambda each: each.is_one_blob, operator.tensors)
    updated = [index for index, each in enumerate(fixed) if each.is_mutated]
    is_open = operator.returns_list or any(each.is_list for each in mutated)
    least = sum(each.is_one_blob for each in mutated) or int(bool(operator.results) and not is_open)
    function = _dispatcher.custom_function(name)
    summary = function and inspect.getdoc(function)
    # torch does not say on which input's values a shape depends.
    is_sized_by_values = torch.Tag.dynamic_output_shape in operator.function.tags
    return kernel(
        name,
        pure=False,
        blocks=None,
        outputs=(least, None if is_open else len(mutated) + len(operator.results)),
        inplace=True,
        sized_by=tuple(range(len(operator.tensors))) if is_sized_by_values else (),
        updates={index: output for output, index in enumerate(updated)},
        gradient=autograd if not mutated and _dispatcher.is_differentiable(name) else None,
        doc=f"{summary or ''}\n\n{operator.schema}".strip(),
    )(Bridged)


def _signature(parameters: list[_Declared]) -> inspect.Signature:
    return inspect.Signature([_Declared("_", _Declared.POSITIONAL_ONLY), *parameters])


def _inputs(operator: TorchOperator) -> list[_Declared]:
    """Required, optional and variadic, as Python orders them. `Call` shares the inputs out."""
    required, optional, lists = [], [], []
    for each in operator.tensors:
        name = each.name + "_" * (each.name in _RESERVED or keyword.iskeyword(each.name))
        if each.is_list:
            lists.append(_Declared(name, _Declared.VAR_POSITIONAL))
        elif each.is_optional:
            optional.append(_Declared(name, _Declared.POSITIONAL_ONLY, default=None))
        else:
            required.append(_Declared(name, _Declared.POSITIONAL_ONLY))
    return [*required, *optional, *lists[:1]]


def _arguments(operator: TorchOperator) -> list[_Declared]:
    """The runtime drops one trailing underscore, so any name is safe with one added."""
    declared = [_Declared("ctx", _Declared.KEYWORD_ONLY)]
    for each in operator.arguments.values():
        is_required = each.is_required and each.kind != "DeviceObjType"
        declared.append(
            _Declared(
                f"{each.name}_",
                _Declared.KEYWORD_ONLY,
                default=_Declared.empty if is_required else each.default,
                annotation=each.annotation,
            )
        )
    if sum(not each.is_one_blob for each in operator.tensors) > 1:
        declared.append(
            _Declared(_COUNTS, _Declared.KEYWORD_ONLY, default=(), annotation=Sequence[int])
        )
    return declared
