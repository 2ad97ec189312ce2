"""The declared types of a graph's inputs and outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from opcore import DeclaredType, InputError
from opcore_onnx._common import NOTHING, dtype_of
from opcore_onnx._messages import messages


def declared_type(declared: messages.TypeProto) -> DeclaredType:
    match declared.WhichOneof("value"):
        case "tensor_type" | "sparse_tensor_type" as kind:
            tensor = getattr(declared, kind)
            shape = tuple(map(_size, tensor.shape.dim)) if tensor.HasField("shape") else None
            return DeclaredType(dtype_of(tensor.elem_type) if tensor.elem_type else None, shape)
        case "sequence_type":
            return _Sequence(item=declared_type(declared.sequence_type.elem_type))
        case "optional_type":
            return _Optional(item=declared_type(declared.optional_type.elem_type))
        case "map_type":
            key = DeclaredType(dtype_of(declared.map_type.key_type))
            return _Map(key=key, item=declared_type(declared.map_type.value_type))
    return _Anything()


def _size(dimension: messages.TensorShapeProto.Dimension) -> int | str | None:
    """Some exporters write -1 for a free axis."""
    if dimension.HasField("dim_value") and dimension.dim_value >= 0:
        return dimension.dim_value
    return dimension.dim_param or None


@dataclass(frozen=True)
class _Anything(DeclaredType):
    """Of a value whose type the file leaves out."""

    def from_blob(self, fetched: Any) -> Any:
        if isinstance(fetched, list):
            return _Sequence(item=self).from_blob(fetched)
        if isinstance(fetched, np.ndarray):
            return DeclaredType(fetched.dtype).from_blob(fetched)
        return None if fetched is NOTHING else fetched


@dataclass(frozen=True)
class _Sequence(DeclaredType):
    item: DeclaredType = field(default_factory=DeclaredType)

    def __str__(self) -> str:
        return f"list of {self.item}"

    def to_blob(self, given: Any) -> Any:
        if not isinstance(given, list | tuple):
            raise InputError(f"not {type(given).__name__}")
        # Items may differ in shape, and exporters declare that of the first.
        item = DeclaredType(self.item.dtype) if type(self.item) is DeclaredType else self.item
        return [item.to_blob(each) for each in given]

    def from_blob(self, fetched: Any) -> Any:
        """Fetching has not copied the items, which may be the model's weights."""
        copies = (each.copy() if isinstance(each, np.ndarray) else each for each in fetched)
        return [self.item.from_blob(each) for each in copies]


@dataclass(frozen=True)
class _Optional(DeclaredType):
    item: DeclaredType = field(default_factory=DeclaredType)

    def __str__(self) -> str:
        return f"{self.item} or None"

    def to_blob(self, given: Any) -> Any:
        return NOTHING if given is None else self.item.to_blob(given)

    def from_blob(self, fetched: Any) -> Any:
        return None if fetched is NOTHING else self.item.from_blob(fetched)


@dataclass(frozen=True)
class _Map(DeclaredType):
    """In a blob it is a dict of Python's numbers and `str`s."""

    key: DeclaredType = field(default_factory=DeclaredType)
    item: DeclaredType = field(default_factory=DeclaredType)

    def __str__(self) -> str:
        return f"dict from {self.key} to {self.item}"

    def to_blob(self, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise InputError(f"not {type(given).__name__}")
        keys, values = _plain(self.key, list(given)), _plain(self.item, list(given.values()))
        return dict(zip(keys, values, strict=True))

    def from_blob(self, fetched: Any) -> Any:
        return dict(fetched)


def _plain(declared: DeclaredType, values: list[Any]) -> list[Any]:
    vector = DeclaredType(declared.dtype, (None,))
    plain: list[Any] = vector.from_blob(vector.to_blob(values)).tolist()
    return plain
