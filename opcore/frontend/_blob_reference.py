"""A blob's full name, as the code that builds a net passes it around."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from opcore._errors import NetError
from opcore._misuse import as_name
from opcore.frontend._scopes import current
from opcore.registry._registry import default_registry

if TYPE_CHECKING:
    from opcore.frontend._operator_stubs import OperatorMethods
else:
    OperatorMethods = object


class BlobReference(OperatorMethods):
    """Equal to its name. Unlike a string, it takes no prefix from a name scope.

    `blob.SomeOp(more_inputs, outputs, **arguments)` adds an operator to the net that it came from,
    and `blob + "_suffix"` names another blob.
    """

    # For programs to hang their own notes on.
    meta: Any = None

    def __init__(self, name: object, net: Any = None) -> None:
        self._name = as_name(name) if isinstance(name, bytes) else str(name)
        self._from_net = net

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f'BlobReference("{self._name}")'

    def __hash__(self) -> int:
        return hash(self._name)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, bytes):
            return self._name.encode() == other
        return isinstance(other, str | BlobReference) and self._name == str(other)

    def __add__(self, suffix: str) -> "BlobReference":
        return BlobReference(self._name + self._affix(suffix), self._from_net)

    def __radd__(self, prefix: str) -> "BlobReference":
        return BlobReference(self._affix(prefix) + self._name, self._from_net)

    def _affix(self, text: object) -> str:
        if not isinstance(text, str):
            raise NetError(
                f"only a string can be added to the name {self._name!r:.200}, "
                f"and {text!r:.200} is not one",
                hint="To add values, use the Add operator.",
            )
        return text

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._from_net is None:
            raise AttributeError(
                f"{self!r} belongs to no net, so it has no {name!r}. "
                "Call operators on a net instead."
            )
        add = self._from_net.__getattr__(name)

        def add_with_self(inputs: Any = (), *args: Any, **kwargs: Any) -> Any:
            others = [inputs] if is_name(inputs) else inputs or ()
            return add([self, *others], *args, **kwargs)

        add_with_self.__name__, add_with_self.__doc__ = name, add.__doc__
        return add_with_self

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(default_registry().names() if self._from_net else ())]

    def Net(self) -> Any:
        """The net that it came from, or None."""
        return self._from_net

    def GetNameScope(self) -> str:
        """The name up to and including its last slash."""
        return self._name.removesuffix(self.GetUnscopedName())

    def GetUnscopedName(self) -> str:
        """The name after its last slash."""
        return self._name.rpartition("/")[2]


_NAME_TYPES = (str, BlobReference, bytes)


def is_name(thing: object) -> bool:
    return isinstance(thing, _NAME_TYPES)


def full_name(blob: object) -> str:
    """A blob's name as it is given, whatever the name scope."""
    if not isinstance(blob, _NAME_TYPES):
        raise NetError(f"a blob is named by a string or a BlobReference, not by {blob!r:.200}")
    return as_name(blob) if isinstance(blob, bytes) else str(blob)


def ScopedName(name: object) -> str:
    """The name with the current name scope before it."""
    return current.prefix + full_name(name)


def ScopedBlobReference(name: object, net: Any = None) -> BlobReference:
    """A reference to `name` under the current name scope."""
    return BlobReference(ScopedName(name), net)


def blob_names(blobs: Any) -> list[str]:
    """The full names of one blob or of several. Strings take the name scope, except ""."""
    if type(blobs) is str:
        return [blobs and current.prefix + blobs]
    if type(blobs) is not list:
        if isinstance(blobs, BlobReference):
            return [str(blobs)]
        if is_name(blobs):
            blobs = [blobs]
        elif not isinstance(blobs, Iterable):
            raise NetError(f"blobs are named by strings or BlobReferences, not by {blobs!r:.200}")
    names = []
    for blob in blobs:
        if type(blob) is str:
            names.append(blob and current.prefix + blob)
        elif isinstance(blob, BlobReference):
            names.append(str(blob))
        else:
            name = full_name(blob)
            names.append(name and current.prefix + name)
    return names
