"""From categories to numbers or other categories."""

from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore.proto import TensorProto, tensor_value
from opcore_numpy.kit import Array, dtype_name
from opcore_onnx._common import is_float
from opcore_onnx._lookup import Lookup, one_of
from opcore_onnx.ml._scores import ml_kernel

_UNUSED = b"_Unused"


class _Mapping:
    """Keys to values, and all else to a default."""

    def __init__(self, keys: Array, values: Array, default: Any) -> None:
        if len(keys) != len(values):
            raise opcore.NetError(f"it has {len(keys)} keys and {len(values)} values")
        self._find, self._takes_floats = Lookup(keys), is_float(keys) if len(keys) else None
        self._values = np.append(values, np.array([default], values.dtype))

    def __call__(self, x: Array) -> Array:
        if self._takes_floats not in (None, is_float(x)):
            raise opcore.OperatorError(f"its keys cannot be compared with {dtype_name(x)}")
        return self._values[self._find(x).reshape(-1)].reshape(x.shape)


class _BothWays:
    """Text to integers, or integers to text, whichever the input is."""

    def _pair(self, texts: Array, numbers: Array, default_text: bytes, default_number: int) -> None:
        texts, numbers = texts.astype(object), numbers.astype(np.int64)
        self._to_number = _Mapping(texts, numbers, default_number)
        self._to_text = _Mapping(numbers, texts, default_text)

    def __call__(self, x: Array) -> Array:
        return self._to_number(x) if x.dtype == object else self._to_text(x)


@ml_kernel("CategoryMapper", elementwise=True)
class CategoryMapper(_BothWays):
    """The integer that is listed for each text, or the text that is listed for each integer."""

    def __init__(
        self,
        *,
        cats_strings: NDArray[Any],
        cats_int64s: NDArray[np.int64],
        default_string: bytes = _UNUSED,
        default_int64: int = -1,
    ) -> None:
        self._pair(cats_strings, cats_int64s, default_string, default_int64)


@ml_kernel("LabelEncoder", 1, elementwise=True)
class ClassEncoder(_BothWays):
    """The position of each text among the classes, or the class at each position."""

    def __init__(
        self,
        *,
        classes_strings: NDArray[Any],
        default_string: bytes = _UNUSED,
        default_int64: int = -1,
    ) -> None:
        self._pair(classes_strings, np.arange(len(classes_strings)), default_string, default_int64)


class _Table(TypedDict, total=False):
    keys_strings: NDArray[Any]
    keys_int64s: NDArray[np.int64]
    keys_floats: NDArray[np.float32]
    keys_tensor: TensorProto
    values_strings: NDArray[Any]
    values_int64s: NDArray[np.int64]
    values_floats: NDArray[np.float32]
    values_tensor: TensorProto


@ml_kernel("LabelEncoder", 2, elementwise=True)
class LabelEncoder(_Mapping):
    """The value that is listed for each key, or else a default."""

    def __init__(
        self,
        *,
        default_string: bytes = _UNUSED,
        default_int64: int = -1,
        default_float: float = -0.0,
        default_tensor: TensorProto | None = None,
        **table: Unpack[_Table],
    ) -> None:
        given = {n: tensor_value(v) if isinstance(v, TensorProto) else v for n, v in table.items()}
        keys, values = (
            one_of(**{name: given.get(name) for name in _Table.__annotations__ if side in name})
            for side in ("keys", "values")
        )
        default = {"O": default_string, "f": default_float}.get(values.dtype.kind, default_int64)
        if default_tensor is not None:
            listed = tensor_value(default_tensor)
            if listed.size != 1 or listed.dtype.kind != values.dtype.kind:
                raise opcore.NetError(f"default_tensor must be one value of {dtype_name(values)}")
            default = listed.item()
        _Mapping.__init__(self, keys, values, default)


@ml_kernel("OneHotEncoder")
class OneHotEncoder:
    """A new last axis with a 1 at each value's category. An unknown value needs `zeros`."""

    def __init__(
        self,
        *,
        cats_int64s: NDArray[np.int64] | None = None,
        cats_strings: NDArray[Any] | None = None,
        zeros: bool = True,
    ) -> None:
        categories = one_of(cats_int64s=cats_int64s, cats_strings=cats_strings)
        self._find, self._columns = Lookup(categories), np.arange(len(categories))
        self._allows_unknown = zeros

    def __call__(self, x: Array) -> Array:
        found = self._find(np.asarray(np.trunc(x)) if is_float(x) else x)
        if not self._allows_unknown and (found < 0).any():
            raise opcore.OperatorError(f"{x[found < 0].tolist()[0]!r} is none of its categories")
        return (found[..., None] == self._columns).astype(np.float32)
