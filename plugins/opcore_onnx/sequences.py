"""Sequences of tensors, which are lists that nothing changes, and optionals."""

from typing import Any

import numpy as np

import opcore
from opcore_numpy.kit import INDICES, Array, canonical_axis, require_dtype
from opcore_numpy.kit.indexing import split_along
from opcore_onnx._arranging import joined
from opcore_onnx._common import NOTHING, integers, kernel, scalar
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES


def _items(sequence: Any) -> list[Array]:
    if not isinstance(sequence, list):
        raise opcore.OperatorError(f"it takes a sequence, not {type(sequence).__name__}")
    return sequence


def _index(position: Array | None, length: int, last: int) -> int:
    """A position counted from 0, which may be `last` at most, and is that if it is omitted."""
    index = last
    if position is not None:
        require_dtype(INDICES, position)
        index = scalar("the position", position)
    if not -length <= index <= last:
        raise opcore.OperatorError(f"position {index} is out of range for a sequence of {length}")
    return index + length if index < 0 else index


@kernel("SequenceEmpty", 11)
def sequence_empty(*, dtype: int = 1) -> Array:
    """A sequence with no tensors. It takes its dtype from the first one that is inserted."""
    return []


@kernel("SequenceConstruct", 11)
def sequence_construct(first: Array, *others: Array) -> Array:
    """A sequence of the inputs."""
    require_dtype(None, first, *others)
    return [first, *others]


@kernel("SequenceLength", 11)
def sequence_length(sequence: Any) -> Array:
    """The number of tensors in a sequence."""
    return np.array(len(_items(sequence)), np.int64)


@kernel("SequenceAt", 11, sized_by=(0, 1))
def sequence_at(sequence: Any, position: Array) -> Array:
    """The tensor at a position of a sequence."""
    length = len(_items(sequence))
    return sequence[_index(position, length, length - 1)]


@kernel("SequenceInsert", 11, sized_by=(2,))
def sequence_insert(sequence: Any, tensor: Array, position: Array | None = None) -> Array:
    """A sequence with one more tensor, at a position or else at the end."""
    require_dtype(None, *_items(sequence)[:1], tensor)
    index = _index(position, len(sequence), len(sequence))
    return [*sequence[:index], tensor, *sequence[index:]]


@kernel("SequenceErase", 11, sized_by=(1,))
def sequence_erase(sequence: Any, position: Array | None = None) -> Array:
    """A sequence without the tensor at a position, or else without its last."""
    length = len(_items(sequence))
    index = _index(position, length, length - 1)
    return sequence[:index] + sequence[index + 1 :]


@kernel("SplitToSequence", 11, sized_by=(1,))
def split_to_sequence(
    x: Array, split: Array | None = None, *, axis: int = 0, keepdims: bool = True
) -> Array:
    """Cut a tensor along an axis into parts of the listed sizes, of one size, or into slices."""
    axis = canonical_axis(axis, x.ndim)
    # ONNX says that `split` overrides `keepdims`, but torch exports `unbind` with a split of 1.
    if split is None or split.tolist() == 1:
        slices = split_along(x, axis, [1] * x.shape[axis])
        return [each if keepdims else each.squeeze(axis) for each in slices]
    sizes = integers("the sizes", split)
    if not split.ndim:
        if sizes[0] < 1:
            raise opcore.OperatorError(f"the size of the parts must be positive, not {sizes[0]}")
        count, rest = divmod(x.shape[axis], sizes[0])
        sizes = sizes * count + ([rest] if rest else [])
    return list(split_along(x, axis, sizes))


@kernel("ConcatFromSequence", 11, sized_by=(0,))
def concat_from_sequence(sequence: Any, *, axis: int, new_axis: bool = False) -> Array:
    """Join the tensors of a sequence along an axis, or stack them on a new one."""
    if not _items(sequence):
        raise opcore.OperatorError("the sequence is empty")
    return joined([np.expand_dims(x, axis) for x in sequence] if new_axis else sequence, axis)


@kernel("Optional", 15)
def optional(value: Any = None, *, type_: bytes = b"") -> Array:
    """An optional that holds the input, or else nothing."""
    return NOTHING if value is None else value


@kernel("OptionalHasElement", 15)
def optional_has_element(optional: Any = None) -> Array:
    """Whether the input is given and holds something."""
    return np.array(optional is not None and optional is not NOTHING)


@kernel("OptionalGetElement", 15)
def optional_get_element(optional: Any) -> Array:
    """What an optional holds."""
    if optional is NOTHING:
        raise opcore.OperatorError("the optional holds nothing")
    return optional
