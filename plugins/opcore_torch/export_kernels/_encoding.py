"""How an `OperatorDef` holds the call of a torch operator.

Tensors and symbolic numbers are its inputs, and the argument "@inputs" says which parameter each
one fills: "self", or "size[1]" for an item of a list. Every other value is an argument under its
parameter's name. Integers and lists of them are stored as such. The rest is JSON, which keeps
every digit of a double, and has null where an input goes in a list.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import torch

import opcore
from opcore.proto import OperatorDef, argument_value, make_argument

DOMAIN = "torch"
# The engine of the operators that write into an input, draw random numbers or are not torch's.
IMPURE = "IMPURE"
# An operator that has this argument, a dtype, runs under autocast.
AUTOCAST = "@autocast"
_PLACES = "@inputs"
_NAMED_CONSTANTS = (torch.dtype, torch.layout, torch.memory_format)


class Input(NamedTuple):
    """Stands among the arguments of a call for the value of a blob."""

    name: str


def inputs_in(value: Any) -> list[str]:
    """The blobs that one argument names."""
    items = value if isinstance(value, list) else [value]
    return [item.name for item in items if isinstance(item, Input)]


def encode(definition: OperatorDef, arguments: Mapping[str, Any]) -> None:
    """Give a definition its inputs and arguments."""
    places = []
    for name, value in arguments.items():
        definition.input.extend(inputs_in(value))
        if isinstance(value, Input):
            places.append(name)
            continue
        stored = value
        if isinstance(value, list):
            places += [f"{name}[{i}]" for i, item in enumerate(value) if isinstance(item, Input)]
            stored = [None if isinstance(item, Input) else item for item in value]
        items = stored if isinstance(stored, list) else [stored]
        if not all(type(item) is int for item in items):
            stored = json.dumps(stored, default=_to_json)
        definition.arg.append(make_argument(name, stored))
    if places:
        definition.arg.append(make_argument(_PLACES, places))


def stored_arguments(definition: OperatorDef) -> dict[str, Any]:
    """The arguments that are no inputs."""
    stored = {each.name: argument_value(each) for each in definition.arg if each.name != _PLACES}
    return {
        name: json.loads(value, object_hook=_from_json) if isinstance(value, bytes) else value
        for name, value in stored.items()
    }


def input_places(definition: OperatorDef) -> Iterator[tuple[str, int | None]]:
    """For each input its parameter, and its index if that is a list."""
    places = [text for each in definition.arg if each.name == _PLACES for text in each.strings]
    if len(places) != len(definition.input):
        raise opcore.NetError(f"the argument {_PLACES!r} must name a parameter for each input")
    for place in places:
        if not (parts := re.fullmatch(r"(\w+)(?:\[(\d+)\])?", place.decode())):
            raise opcore.NetError(f"{place.decode()!r} is neither a parameter nor an item of one")
        yield parts[1], int(parts[2]) if parts[2] else None


def _to_json(value: Any) -> dict[str, Any]:
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if isinstance(value, torch.device):
        return {"device": value.type}
    if isinstance(value, _NAMED_CONSTANTS):
        return {"torch": str(value).removeprefix("torch.")}
    raise TypeError(f"an argument cannot be a {type(value).__name__}")


def _from_json(stored: dict[str, Any]) -> Any:
    match stored:
        case {"complex": [real, imaginary]}:
            return complex(real, imaginary)
        case {"device": str(name)}:
            return torch.device(name)
        # Not by getattr, since torch imports some of its modules on demand.
        case {"torch": str(name)} if isinstance(vars(torch).get(name), _NAMED_CONSTANTS):
            return vars(torch)[name]
    raise ValueError(f"an argument cannot be {stored}")
