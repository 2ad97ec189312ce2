"""A kernel with its arguments and its context, as a function of its inputs alone."""

from collections.abc import Callable, Mapping
from functools import partial
from types import FunctionType
from typing import Any

from opcore.devices._devices import ArrayType
from opcore.registry._kernel import Kernel


def prepare_call(
    kernel: Kernel[..., Any],
    arguments: Mapping[str, Any],
    context: object,
    arrays: ArrayType | None,
) -> Callable[..., Any]:
    """A class is instantiated here."""
    call, signature = kernel.function, kernel.signature
    keywords = dict(arguments) if arguments else {}
    isolate = getattr(arrays, "isolate", None) if arrays else None
    if isinstance(call, type):
        if signature.init_services:
            keywords["ctx"] = context
        make = partial(isolate(call) if isolate else call, **keywords)
        call = _set_up(make, context) if hasattr(call, "__aenter__") else make().__call__
        keywords = {}
    if signature.context_comes_first:
        call = partial(call, context)
    elif "ctx" in signature.call_services:
        keywords["ctx"] = context
    call = _with_keywords(call, keywords) if keywords else call
    return isolate(call) if isolate else call


def _set_up(make: Callable[[], Any], context: Any) -> Callable[..., Any]:
    # Few nets have such a kernel, and importing asyncio takes long.
    from opcore.runtime.binding._set_up import SetUpKernel

    kernel = SetUpKernel(make)
    context.workspace.users.add(kernel, None)
    return kernel


def _with_keywords(call: Callable[..., Any], keywords: dict[str, Any]) -> Callable[..., Any]:
    """A plain function is copied with new defaults, which costs nothing per call; partial does."""
    if type(call) is FunctionType:
        code = call.__code__
        keyword_only = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        if all(name in keyword_only for name in keywords):
            copy = FunctionType(code, call.__globals__, None, call.__defaults__, call.__closure__)
            copy.__kwdefaults__ = (call.__kwdefaults__ or {}) | keywords
            return copy
    return partial(call, **keywords)
