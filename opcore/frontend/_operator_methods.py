"""What `net.SomeOp` gives: a method with the operator's help, or an error that is cheap to drop."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from opcore._errors import LibraryLoadError, OpcoreWarning, UnknownOperatorError
from opcore.registry._library import Provider
from opcore.registry._manifest import Offer
from opcore.registry._registry import Registry


class NoSuchOperator(UnknownOperatorError, AttributeError):
    """An AttributeError too, so that `hasattr(net, name)` works."""


class UnlistedOperator(NoSuchOperator):
    """For a name that no library lists. Its hint is worked out only if somebody reads it.

    Finding the hint imports the libraries whose manifests may be stale, which `hasattr` must not.
    """

    def __init__(self, name: str, registry: Registry, where: str) -> None:
        super().__init__(f"no operator {name[:200]!r}", where=where)
        del self.hint
        self._operator, self._registry = name, registry

    @cached_property
    def hint(self) -> str:  # type: ignore[override]
        try:
            return self._registry.missing_operator(self._operator).hint
        except (LibraryLoadError, OpcoreWarning) as error:  # The user has made load errors raise.
            return str(error)

    def __reduce__(self) -> tuple[Any, ...]:
        return NoSuchOperator, self.args, {"hint": self.hint, "where": self.where}


class OperatorFunctions:
    """Makes, for each operator, a function that has its help and calls `add`."""

    def __init__(self, add: Callable[..., Any]) -> None:
        self._add = add
        # A large net asks for the same few many times. Other providers may mean other help.
        self._made: dict[str, tuple[list[Provider], Callable[..., Any] | None]] = {}

    def get(self, name: str, providers: list[Provider]) -> Callable[..., Any] | None:
        """None if all the providers are disabled."""
        made = self._made.get(name)
        if made is None or made[0] != providers:
            offers = [offer for library, offer in providers if library.state != "disabled"]
            made = self._made[name] = providers, self._function(offers) if offers else None
        return made[1]

    def _function(self, offers: list[Offer]) -> Callable[..., Any]:
        # The kernel that a plain net would get speaks for the operator.
        offer = min(offers, key=lambda o: (bool(o.engine), o.device != "cpu", -o.version))
        add, name = self._add, offer.name

        def method(net: Any, /, inputs: Any = (), outputs: Any = None, **arguments: Any) -> Any:
            return add(net, name, inputs, outputs, **arguments)

        method.__name__ = method.__qualname__ = name
        method.__doc__ = f"{name}{offer.signature}\n\n{offer.doc}".strip()
        method.__annotations__ = {}
        return method
