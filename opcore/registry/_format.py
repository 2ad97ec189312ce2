"""How a library declares a format of models or of weights."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class ModelFormat(NamedTuple):
    """A kind of file that `opcore.load` reads, which the hook `opcore_model_formats` provides.

    `read(source, workspace)` returns the `ModelContents`. It is called for a file whose start
    matches the regular expression `magic`, or for an object of one of the `classes`. All fields but
    `read` stand in the manifest, so a library is imported only for its own files.
    """

    # From a `Path` or an object of one of the `classes`, and the model's `Workspace`, to its
    # `ModelContents`.
    read: Callable[[Any, Any], Any]
    # A regular expression for the start of a file. Of several formats, the longest match wins.
    magic: bytes = b""
    # The objects that it takes, each as a top-level package and a class, such as "acme.Model".
    classes: Sequence[str] = ()
    # Whether its files never hold a net.
    weights_only: bool = False


def class_names(thing: object) -> list[str]:
    """Its class and their bases, as `ModelFormat.classes` spells them."""
    return [f"{each.__module__.partition('.')[0]}.{each.__name__}" for each in type(thing).__mro__]
