"""Between tensors and maps, which are dicts of Python's numbers and `str`s."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array
from opcore_onnx._arranging import filled
from opcore_onnx.ml._scores import ml_kernel, samples


def _keys(texts: Sequence[str], numbers: Sequence[int]) -> Sequence[Any]:
    if bool(texts) == bool(numbers):
        raise opcore.NetError("it needs its keys either as strings or as integers")
    return texts or numbers


def _require_map(x: Any, key_type: type) -> None:
    if not isinstance(x, dict) or not all(isinstance(key, key_type) for key in x):
        raise opcore.OperatorError(f"it takes a map whose keys are of type {key_type.__name__}")


def _row(width: int, columns: Sequence[int], values: Array) -> Array:
    y = filled(values, (1, width))
    y[0, columns] = values
    return y


@ml_kernel("ZipMap")
class ZipMap:
    """For each row of scores, a map from the labels to them, in the order of the labels' values."""

    def __init__(
        self, *, classlabels_strings: Sequence[str] = (), classlabels_int64s: Sequence[int] = ()
    ) -> None:
        labels = _keys(classlabels_strings, classlabels_int64s)
        self._order = sorted(range(len(labels)), key=labels.__getitem__)
        self._labels = sorted(labels)

    def __call__(self, x: Array) -> Array:
        rows = samples(x, len(self._labels)).take(self._order, 1).tolist()
        return [dict(zip(self._labels, row, strict=True)) for row in rows]


@ml_kernel("DictVectorizer")
class DictVectorizer:
    """A row with a map's value for each key of a vocabulary, or zero. Other keys are ignored."""

    def __init__(
        self, *, string_vocabulary: Sequence[str] = (), int64_vocabulary: Sequence[int] = ()
    ) -> None:
        self._vocabulary = _keys(string_vocabulary, int64_vocabulary)
        self._columns: dict[Any, list[int]] = {}
        for column, key in enumerate(self._vocabulary):
            self._columns.setdefault(key, []).append(column)

    def __call__(self, x: Any) -> Array:
        _require_map(x, type(self._vocabulary[0]))
        found = {column: x[key] for key in x for column in self._columns.get(key, ())}
        sample = next(iter(x.values()), 0.0)
        if isinstance(sample, str):
            values = np.array([text.encode() for text in found.values()], object)
        else:
            values = np.array(list(found.values()), np.int64 if type(sample) is int else np.float32)
        return _row(len(self._vocabulary), list(found), values)


@ml_kernel("CastMap", sized_by=(0,))
def cast_map(
    x: Any,
    *,
    cast_to: Literal["TO_FLOAT", "TO_STRING", "TO_INT64"] = "TO_FLOAT",
    map_form: Literal["DENSE", "SPARSE"] = "DENSE",
    max_map: int = 1,
) -> Array:
    """A row of a map's values in the order of its keys, or if SPARSE with each at its key."""
    _require_map(x, int)
    keys = sorted(x)
    listed = [x[key] for key in keys]
    if cast_to == "TO_STRING":
        values = np.array(
            [(v if isinstance(v, str) else f"{v:f}").encode() for v in listed], object
        )
    elif cast_to == "TO_INT64":
        values = np.array(list(map(int, listed)), np.int64)
    else:
        values = np.array(list(map(float, listed)), np.float32)
    if map_form == "DENSE":
        return values[None]
    if keys and not 0 <= keys[0] <= keys[-1] < max_map:
        raise opcore.OperatorError(f"the keys must be from 0 to {max_map - 1}")
    return _row(max_map, keys, values)
