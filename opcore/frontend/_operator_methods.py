"""What `net.SomeOp` gives: a method with the operator's help, or an error that is cheap to drop."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from opcore._errors import LibraryLoadError, OpcoreWarning, UnknownOperatorError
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


@lru_cache(maxsize=4096)
def operator_method(add: Callable[..., Any], offers: tuple[Offer, ...]) -> Callable[..., Any]:
    """A function that calls `add` for the operator whose kernels are listed as `offers`."""
    # The kernel that a plain net would get speaks for the operator.
    offer = min(offers, key=lambda o: (bool(o.engine), o.device != "cpu", -o.version, -o.overrides))
    name = offer.name

    def method(net: Any, /, inputs: Any = (), outputs: Any = None, **arguments: Any) -> Any:
        return add(net, name, inputs, outputs, **arguments)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"{name}{offer.signature}\n\n{offer.doc}".strip()
    method.__annotations__ = {}
    return method
