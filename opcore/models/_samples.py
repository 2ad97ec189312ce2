"""The inputs of a net that is to be converted: their types, and seeded values to try it on."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from opcore._errors import NetError
from opcore.models._contents import DeclaredType
from opcore.proto import NetDef

Shape: TypeAlias = Sequence[int | str] | DeclaredType
# Two sizes show what depends on a free axis. Neither is 1, which would broadcast.
_FREE_SIZES = (2, 3)
_IMAGE_SIZES = (64, 96)


def declared(net: NetDef, name: str, given: Shape) -> DeclaredType:
    """Without a dtype, an input is float32 unless the net reads it as lengths or as indices."""
    dtype, shape = (given.dtype, given.shape) if isinstance(given, DeclaredType) else (None, given)
    if shape is None or not all(isinstance(n, str) or (n is not None and n >= 0) for n in shape):
        raise NetError(f"the shape of {name!r} must be sizes and names of axes, not {shape}")
    if dtype is None:
        is_lengths, is_indices = _divided_by(net, name), _indexed_by(net, name)
        dtype = np.dtype("int32" if is_lengths else "int64" if is_indices else "float32")
    sizes = tuple(int(n) if isinstance(n, np.integer) else n for n in shape)
    return DeclaredType(np.dtype(dtype), sizes)


def has_free_axes(types: Mapping[str, DeclaredType]) -> bool:
    return any(isinstance(size, str) for each in types.values() for size in each.shape or ())


def sample(
    net: NetDef, types: Mapping[str, DeclaredType], known: Mapping[str, Any], number: int
) -> dict[str, Any]:
    """Values for these inputs. `known` are the weights, and the inputs that have values."""
    generator = np.random.default_rng(number)
    values: dict[str, Any] = {}
    # Lengths come last, since they must add up to the size of another input.
    for name in sorted(types, key=lambda name: bool(_divided_by(net, name))):
        dtype, axes = np.dtype(types[name].dtype), types[name].shape or ()
        shape = [
            size if isinstance(size, int) else _free_size(axis, len(axes), number)
            for axis, size in enumerate(axes)
        ]
        others = {**known, **values}
        rows = [len(others[each]) for each in _divided_by(net, name) if each in others]
        tables = [len(others[each]) for each in _indexed_by(net, name) if each in others]
        drawn: Any
        if dtype.kind == "f":
            drawn = generator.uniform(-1, 1, shape)
        elif rows and len(shape) == 1 and shape[0]:
            drawn = generator.multinomial(rows[0], [1 / shape[0]] * shape[0])
        else:
            drawn = generator.integers(0, min(tables, default=2), shape)
        values[name] = np.asarray(drawn).astype(dtype)
    return values


def _free_size(axis: int, rank: int, number: int) -> int:
    """An image must outlast a net's strides."""
    return (_IMAGE_SIZES if axis and rank > 3 else _FREE_SIZES)[number]


def _divided_by(net: NetDef, lengths: str) -> list[str]:
    readers = (op for op in net.op if op.type.removeprefix("Sparse").startswith("Lengths"))
    return [op.input[-2] for op in readers if len(op.input) > 1 and op.input[-1] == lengths]


def _indexed_by(net: NetDef, indices: str) -> list[str]:
    """The tables. Where the indices run along another axis than the first, it has no name."""
    tables = []
    for op in net.op:
        if op.type.startswith("SparseLengths") and indices in op.input[-2:-1]:
            tables.append(op.input[0])
        elif op.type in ("Gather", "BatchGather") and indices in op.input[1:]:
            is_first = op.type == "Gather" and not any(a.name == "axis" and a.i for a in op.arg)
            tables.append(op.input[0] * is_first)
    return tables
