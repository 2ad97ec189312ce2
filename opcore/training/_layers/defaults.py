"""Supplying a layer function with the keywords of its model and of `arg_scope` blocks."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from opcore._errors import NetError, shown
from opcore._misuse import explains_misuse
from opcore.training._scopes import current_arg_scope


def with_defaults(layer: Callable[..., Any]) -> Callable[..., Any]:
    explained = explains_misuse(layer)
    parameters = inspect.signature(layer).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    positional = [name for name, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]

    @functools.wraps(layer)
    def call(*args: Any, **kwargs: Any) -> Any:
        model: Any = args[0] if args else kwargs.get("model")
        if not hasattr(model, "arg_scope"):
            raise NetError(f"brew.{layer.__name__} takes a ModelHelper first, not {shown(model)}")
        defaults = {
            key: value for key, value in model.arg_scope.items() if takes_any or key in parameters
        }
        defaults.update(current_arg_scope().get(layer.__name__, {}))
        for name in positional[: len(args)]:
            defaults.pop(name, None)
        keywords = defaults | kwargs
        if isinstance(keywords.get("order"), str):
            keywords["order"] = keywords["order"].upper()
        return explained(*args, **keywords)

    return call
