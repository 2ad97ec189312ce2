"""Settings that hold for the layers added inside a `with` block. Each thread has its own."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any

from opcore._errors import NetError
from opcore.frontend._scopes import CurrentNameScope

_DEFAULT_TAG = "DEFAULT"

_NOTHING: Mapping[str, Any] = MappingProxyType({})
_arguments = ContextVar("arguments by layer", default=_NOTHING)
_shared_scopes = ContextVar("owners by name scope", default=_NOTHING)
_optimizers = ContextVar("optimizers by tag", default=_NOTHING)


@contextlib.contextmanager
def _extended(setting: ContextVar[Mapping[str, Any]], more: Mapping[str, Any]) -> Iterator[None]:
    token = setting.set({**setting.get(), **more})
    try:
        yield
    finally:
        setting.reset(token)


@contextlib.contextmanager
def arg_scope(single_helper_or_list: Any, **kwargs: Any) -> Iterator[None]:
    """Default keywords for one layer function, or for each of a list."""
    given = single_helper_or_list
    layers: list[Callable[..., Any]] = list(given) if isinstance(given, list | tuple) else [given]
    if not all(map(callable, layers)):
        raise NetError(f"arg_scope takes layer functions, such as brew.conv, and not {given!r}")
    outer = _arguments.get()
    names = [layer.__name__ for layer in layers]
    with _extended(_arguments, {name: outer.get(name, {}) | kwargs for name in names}):
        yield


def current_arg_scope() -> Mapping[str, Mapping[str, Any]]:
    """The default keywords in force, by the name of the layer function."""
    return _arguments.get()


def as_prefix(name_scope: str) -> str:
    return f"{name_scope.removesuffix('/')}/" if name_scope else ""


@contextlib.contextmanager
def ParameterSharing(shared_scopes: Mapping[str, str]) -> Iterator[None]:
    """With `{"b": "a"}`, layers in name scope b use the parameters of their namesakes in a.

    Both are relative to the current name scope.
    """
    here = CurrentNameScope()
    owners = {here + as_prefix(k): here + as_prefix(v) for k, v in shared_scopes.items()}
    with _extended(_shared_scopes, owners):
        yield


def parameter_name(name: str) -> str:
    """The full name of a parameter that is created in the current name scope."""
    owners, scope = _shared_scopes.get(), CurrentNameScope()
    visited: list[str] = []
    while sharers := [
        each for each in owners if scope.startswith(each) and not _is_settled(each, scope, owners)
    ]:
        sharer = max(sharers, key=len)
        if sharer in visited:
            raise NetError(f"the name scopes {visited} share their parameters in a circle")
        visited.append(sharer)
        scope = owners[sharer] + scope.removeprefix(sharer)
    return scope + name


def _is_settled(sharer: str, scope: str, owners: Mapping[str, str]) -> bool:
    """An owner may lie inside the scope that shares with it, and then keeps its own parameters."""
    return owners[sharer].startswith(sharer) and scope.startswith(owners[sharer])


def UseOptimizer(modifier_or_dict: Any) -> AbstractContextManager[None]:
    """Give the parameters created in the block an optimizer, or one by tag from a dict."""
    given = modifier_or_dict
    return _extended(_optimizers, given if isinstance(given, Mapping) else {_DEFAULT_TAG: given})


def optimizer_for(tags: Iterable[str]) -> Any:
    chosen = _optimizers.get()
    return next((chosen[tag] for tag in (*tags, _DEFAULT_TAG) if tag in chosen), None)
