"""Making schemas from other things, and comparing them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from opcore._errors import NetError
from opcore._misuse import explains_misuse
from opcore.pipeline.schema._field import FIELD_SEPARATOR, Field, Metadata
from opcore.pipeline.schema._scalar import Scalar
from opcore.pipeline.schema._trees import List, ListWithEvicted, Struct, as_child

_F = TypeVar("_F", bound=Field)


def Map(
    keys: Any,
    values: Any,
    keys_name: str = "keys",
    values_name: str = "values",
    lengths_blob: Any = None,
) -> List:
    """A List of pairs."""
    return List(Struct((keys_name, keys), (values_name, values)), lengths_blob)


def MapWithEvicted(
    keys: Any,
    values: Any,
    keys_name: str = "keys",
    values_name: str = "values",
    lengths_blob: Any = None,
    evicted_values: Any = None,
) -> ListWithEvicted:
    pairs = Struct((keys_name, keys), (values_name, values))
    return ListWithEvicted(pairs, lengths_blob, evicted_values)


def NamedTuple(name_prefix: str, *fields: Any) -> Struct:
    """A Struct whose fields are named `<name_prefix>_0` and so on."""
    return Struct(*((f"{name_prefix}_{position}", each) for position, each in enumerate(fields)))


def Tuple(*fields: Any) -> Struct:
    return NamedTuple("field", *fields)


def RawTuple(num_fields: int, name_prefix: str = "field") -> Struct:
    """A Tuple of untyped columns."""
    if num_fields < 0:
        raise NetError(f"a tuple cannot have {num_fields} fields")
    return NamedTuple(name_prefix, *[np.void] * num_fields)


@explains_misuse
def from_blob_list(schema: _F, values: Iterable[Any], throw_on_type_mismatch: bool = False) -> _F:
    """A copy of the schema whose columns hold these arrays or blobs."""
    record, names, given = checked(schema).clone_schema(), schema.field_names(), list(values)
    if len(given) != len(names):
        raise NetError(f"{len(given)} values are given for the columns {names}")
    for name, scalar, value in zip(names, record.all_scalars(), given, strict=True):
        scalar.store(value, throw_on_type_mismatch, name)
    return record


@explains_misuse
def from_column_list(
    col_names: Sequence[str],
    col_types: Sequence[Any] | None = None,
    col_blobs: Sequence[Any] | None = None,
    col_metadata: Sequence[Metadata | None] | None = None,
) -> Any:
    """The tree that has these columns, each next to the others of its branch."""
    details = []
    for what, given in {"types": col_types, "blobs": col_blobs, "metadata": col_metadata}.items():
        if given is not None and len(given) != len(col_names):
            raise NetError(f"there are {len(col_names)} columns, and {what} for {len(given)}")
        details.append([None] * len(col_names) if given is None else given)
    return _tree_of(list(zip(col_names, map(Scalar, *details), strict=True)), "")


def _tree_of(columns: list[tuple[str, Scalar]], path: str) -> Field:
    branches: dict[str, list[tuple[str, Scalar]]] = {}
    for name, scalar in columns:
        first, _, rest = name.partition(FIELD_SEPARATOR)
        branches.setdefault(first, []).append((rest, scalar))
    if "" in branches:
        if len(columns) > 1:
            raise ValueError(f"the name {path.rstrip(FIELD_SEPARATOR)!r} is used twice")
        return columns[0][1]
    parts = {name: _tree_of(each, path + name + FIELD_SEPARATOR) for name, each in branches.items()}
    if parts.keys() == {"lengths", "values"}:
        return List(parts["values"], parts["lengths"])
    if parts.keys() == {"lengths", "values", "_evicted_values"}:
        return ListWithEvicted(parts["values"], parts["lengths"], parts["_evicted_values"])
    if parts.keys() == {"lengths", "keys", "values"}:
        return Map(parts["keys"], parts["values"], lengths_blob=parts["lengths"])
    return Struct(*parts.items())


@explains_misuse
def from_dtype(dtype: Any) -> Field:
    """A Scalar, or a Struct for a structured dtype."""
    dtype = np.dtype(dtype)
    if not dtype.base.names:
        return Scalar(dtype)
    members = ((name, dtype.base[name]) for name in dtype.base.names)
    return Struct(
        *((name, from_dtype((each.base, dtype.shape + each.shape))) for name, each in members)
    )


def as_record(value: Any) -> Any:
    """A dict or a list of named pairs as a Struct, another list as a Tuple, else a Scalar."""
    if isinstance(value, Field):
        return value
    if isinstance(value, Mapping):
        return Struct(*((name, as_record(each)) for name, each in value.items()))
    if not isinstance(value, list | tuple):
        return as_child(value)
    if all(type(each) is tuple and len(each) == 2 and isinstance(each[0], str) for each in value):
        return Struct(*((name, as_record(each)) for name, each in value))
    return Tuple(*map(as_record, value))


def equal_schemas(
    schema: Field,
    original_schema: Field,
    check_field_names: bool = True,
    check_field_types: bool = True,
    check_field_metas: bool = False,
) -> bool:
    a, b = checked(schema), checked(original_schema)
    return not (
        (check_field_names and a.field_names() != b.field_names())
        or (check_field_types and a.field_types() != b.field_types())
        or (check_field_metas and a.field_metadata() != b.field_metadata())
    )


def is_schema_subset(schema: Field, original_schema: Field) -> bool:
    """Whether the second has a column of every name that the first has."""
    return set(checked(schema).field_names()) <= set(checked(original_schema).field_names())


def schema_check(schema: Any, previous: Field | None = None) -> Any:
    """`as_record(schema)`, which must have the names and types of `previous`."""
    record = as_record(schema)
    if previous is not None and not equal_schemas(record, previous):
        raise NetError(f"the schema has changed from {previous!r} to {record!r}")
    return record


def attach_metadata_to_scalars(field: Field, metadata: Metadata) -> None:
    for scalar in field.all_scalars():
        scalar.set_metadata(metadata)


def checked(schema: _F) -> _F:
    if not isinstance(schema, Field):
        raise NetError(f"a schema or a record is needed, not {type(schema).__name__}")
    return schema
