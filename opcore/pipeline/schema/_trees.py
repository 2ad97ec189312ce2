"""The inner nodes of a schema: `Struct` and `List`."""

import textwrap
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from opcore._errors import NetError, also, did_you_mean, shown
from opcore._misuse import explains_misuse
from opcore.pipeline.schema._field import FIELD_SEPARATOR, Field
from opcore.pipeline.schema._scalar import Scalar


def as_child(thing: Any) -> Field:
    """A field has one parent, which tells where its columns lie, so it is copied."""
    if isinstance(thing, Field):
        return thing.clone()
    return Scalar(thing) if isinstance(thing, type | np.dtype) else Scalar(blob=thing)


class _Tree(Field):
    def __repr__(self) -> str:
        lines = "".join(f"{name}={child!r},\n" for name, child in self._children().items())
        return f"{type(self).__name__}(\n{textwrap.indent(lines, '  ')})"

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._find(name) is not None

    def _find(self, path: str) -> Field | None:
        name, nested, rest = path.partition(FIELD_SEPARATOR)
        child = self._children().get(name)
        if not nested:
            return child
        return _Tree._find(child, rest) if isinstance(child, _Tree) else None

    def _cloned(self, attribute: str, keep_blobs: bool) -> Self:
        """Not through the constructor, which would copy a level again for each level above it."""
        children = {name: child.clone(keep_blobs) for name, child in self._children().items()}
        copy = object.__new__(type(self))
        vars(copy).update({**vars(self), attribute: children})
        Field.__init__(copy, list(children.values()))
        return copy

    def _require(self, path: str) -> Field:
        if (found := self._find(path)) is None:
            raise also(NetError(self._lacks(path)), KeyError)
        return found

    def _lacks(self, name: str) -> str:
        hint = did_you_mean(name, [*self._children(), *self.field_names()])
        return f"the {type(self).__name__} has no field {name!r}. {hint}".strip()


class Struct(_Tree):
    """Named fields, from pairs `(name, field)`. The name `a:b` puts `b` inside a Struct `a`."""

    @explains_misuse
    def __init__(self, *fields: tuple[str, Any]) -> None:
        children: dict[str, Field] = {}
        for pair in fields:
            if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], str)):
                raise NetError(f"a Struct is made of pairs (name, field), not of {shown(pair)}")
            name, nested, rest = pair[0].partition(FIELD_SEPARATOR)
            if name in ("", "lengths"):
                raise NetError(
                    f"a Struct cannot have a field named {name!r}",
                    hint="The name 'lengths' is kept for Lists." if name else "",
                )
            child = Struct((rest, pair[1])) if nested else as_child(pair[1])
            if name in children:
                earlier = children[name]
                if not (isinstance(earlier, Struct) and isinstance(child, Struct)):
                    raise also(
                        NetError(f"the Struct is given the field {name!r} twice"), ValueError
                    )
                child = earlier + child
            children[name] = child
        self.fields = children
        super().__init__(list(children.values()))

    def __setattr__(self, name: str, value: Any) -> None:
        if "_width" in vars(self) and not name.startswith("_"):
            raise also(
                NetError(f"a Struct cannot be changed; to add {name!r}, add a Struct with +"),
                TypeError,
            )
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        # Unpickling asks for attributes before there are any.
        if name.startswith("__") or "fields" not in vars(self):
            raise AttributeError(name)
        if name not in self.fields:
            raise also(NetError(self._lacks(name)), AttributeError)
        return self.fields[name]

    def __getitem__(self, item: Any) -> Any:
        """By name, nested name or position. Several of those give a Struct."""
        if isinstance(item, list | tuple):
            return Struct(*((name, self._require(name)) for name in map(self._name_of, item)))
        return self._require(self._name_of(item))

    def __len__(self) -> int:
        return len(self.fields)

    def __iter__(self) -> Iterator[Field]:
        return iter(self.fields.values())

    def __add__(self, other: "Struct") -> "Struct":
        if not isinstance(other, Struct):
            return NotImplemented
        for name in self.fields.keys() & other.fields.keys():
            if not all(isinstance(each.fields[name], Struct) for each in (self, other)):
                raise also(
                    NetError(f"both Structs have the field {name!r}, and only Structs merge"),
                    TypeError,
                )
        return Struct(*self.get_children(), *other.get_children())

    def __sub__(self, other: "Struct") -> "Struct":
        if not isinstance(other, Struct):
            return NotImplemented
        kept: list[tuple[str, Field]] = []
        for name, child in self.fields.items():
            removed = other.fields.get(name)
            if removed is None:
                kept.append((name, child))
            elif isinstance(child, Struct) and isinstance(removed, Struct):
                if rest := child - removed:
                    kept.append((name, rest))
            elif type(child) is not type(removed):
                raise TypeError(
                    f"the field {name!r} is a {type(child).__name__}, "
                    f"from which a {type(removed).__name__} cannot be taken"
                )
        return Struct(*kept)

    def get(self, item: str, default_value: Any = None) -> Any:
        found = self._find(item)
        return default_value if found is None else found

    def get_children(self) -> list[tuple[str, Field]]:
        return list(self.fields.items())

    def clone(self, keep_blobs: bool = True) -> Self:
        return self._cloned("fields", keep_blobs)

    def _children(self) -> dict[str, Field]:
        return self.fields

    def _name_of(self, item: Any) -> str:
        if not isinstance(item, int | np.integer):
            return str(item)
        if not -len(self) <= item < len(self):
            raise also(
                NetError(f"the Struct has {len(self)} fields, so none at position {item}"),
                IndexError,
            )
        return list(self.fields)[item]


class List(_Tree):
    """Any number of `values` for each row. The fields of a Struct of values are its own too."""

    @explains_misuse
    def __init__(self, values: Any, lengths_blob: Any = None) -> None:
        self._parts = {"lengths": _column(np.int32, lengths_blob), "values": as_child(values)}
        super().__init__(list(self._parts.values()))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_parts" not in vars(self):
            raise AttributeError(name)
        values = self._parts["values"]
        if name != "values" and name in self._parts:
            return self._parts[name]
        if isinstance(values, Struct) and name in values.fields:
            return values.fields[name]
        if name in ("items", "value", "values", "_items"):
            return values
        raise also(NetError(self._lacks(name)), AttributeError)

    def __getitem__(self, item: str) -> Any:
        if not isinstance(item, str):
            raise also(
                NetError(f"a List is indexed by 'lengths' or 'values', not by {shown(item)}"),
                TypeError,
            )
        return self._require(item)

    def clone(self, keep_blobs: bool = True) -> Self:
        return self._cloned("_parts", keep_blobs)

    def _children(self) -> dict[str, Field]:
        return self._parts


class ListWithEvicted(List):
    """A List with a further column of int64, `_evicted_values`."""

    @explains_misuse
    def __init__(self, values: Any, lengths_blob: Any = None, evicted_values: Any = None) -> None:
        super().__init__(values, lengths_blob)
        self._parts["_evicted_values"] = _column(np.int64, evicted_values)
        Field.__init__(self, list(self._parts.values()))


def _column(dtype: type, given: Any) -> Field:
    if isinstance(given, Field) and not isinstance(given, Scalar):
        raise NetError(f"one column is needed, not a {type(given).__name__}")
    return given.clone() if isinstance(given, Scalar) else Scalar(dtype, given)
