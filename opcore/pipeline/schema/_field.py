"""What every node of a schema can do, given the columns beneath it."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from opcore._errors import NetError
from opcore._limits import SCHEMA_DEPTH

FIELD_SEPARATOR = ":"


class FeatureSpec(NamedTuple):
    """Notes on a sparse feature, which opcore carries along and does not read."""

    feature_type: Any = None
    feature_names: Any = None
    feature_ids: Any = None
    feature_is_request_only: Any = None
    desired_hash_size: Any = None
    feature_to_index: Any = None


class Metadata(NamedTuple):
    """Notes on a column. Only a column of integers may have a `categorical_limit`."""

    categorical_limit: int | None = None
    expected_value: Any = None
    feature_specs: FeatureSpec | None = None


class Field:
    """A node of a schema. Two are equal if their columns' names, types and metadata are."""

    # A Struct's fields are its attributes, so a further public name here would hide one.

    # How many levels lie beneath it.
    _depth = 0

    def __init__(self, children: Sequence[Field]) -> None:
        # The node above, and how many of that node's columns come before this one's.
        self._parent: tuple[Field | None, int] = (None, 0)
        self._width = 0
        for child in children:
            self._append(child)

    def field_names(self) -> list[str]:
        return [
            name + FIELD_SEPARATOR + below if below else name
            for name, child in self._children().items()
            for below in child.field_names()
        ]

    def all_scalars(self) -> list[Any]:
        """The `Scalar` of each column."""
        return [scalar for child in self._children().values() for scalar in child.all_scalars()]

    def field_types(self) -> list[np.dtype[Any]]:
        return [scalar.dtype for scalar in self.all_scalars()]

    def field_metadata(self) -> list[Metadata | None]:
        return [scalar.metadata for scalar in self.all_scalars()]

    def field_blobs(self) -> list[Any]:
        """The array or blob of each column."""
        blobs = [scalar.held for scalar in self.all_scalars()]
        for position, blob in enumerate(blobs):
            if blob is None:
                column = column_label(self.field_names()[position])
                hint = "NewRecord gives a schema blobs."
                raise NetError(f"{column} holds no array or blob", hint=hint)
        return blobs

    def has_blobs(self) -> bool:
        return all(scalar.held is not None for scalar in self.all_scalars())

    def clone(self, keep_blobs: bool = True) -> Self:
        raise NotImplementedError(f"{type(self).__name__} does not define clone")

    def clone_schema(self) -> Self:
        return self.clone(keep_blobs=False)

    def slice(self) -> builtins.slice:
        """Where its columns lie among those of the whole schema."""
        parent, offset = self._parent
        start = 0 if parent is None else parent.slice().start + offset
        return slice(start, start + self._width)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Field) and _description(self) == _description(other)

    def _children(self) -> dict[str, Field]:
        return {}

    def _append(self, child: Field) -> None:
        if child._depth >= SCHEMA_DEPTH:
            raise NetError(f"a schema's fields may lie at most {SCHEMA_DEPTH} deep in each other")
        self._depth = max(self._depth, child._depth + 1)
        child._parent = (self, self._width)
        self._width += child._width


def _description(field: Field) -> tuple[object, ...]:
    return field.field_names(), field.field_types(), field.field_metadata()


def column_label(name: str) -> str:
    return f"column {name!r}" if name else "the column"
