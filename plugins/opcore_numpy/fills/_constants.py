"""Fills whose values are stored in the net."""

import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore.proto import TensorProto, from_data_type
from opcore_numpy.fills._base import Fill, ShapeArguments, fill, only_value
from opcore_numpy.kit import Array, dtype_kind, dtype_name

_DTYPE_OF_VALUE: dict[type, type] = {float: np.float32, int: np.int64, bytes: object}
# For each kind of stored value, its name and the kinds of dtype that it may become.
_STORED_KINDS = {"f": ("floats", "f"), "i": ("integers", "fiub"), "O": ("strings", "O")}


def _converted(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Refuses what would silently turn into other values."""
    stored, targets = _STORED_KINDS[values.dtype.kind]
    kind = dtype_kind(dtype)
    if values.size and kind not in targets:
        wanted = "string" if dtype.kind == "O" else dtype
        raise opcore.OperatorError(f"a {wanted} tensor cannot be filled with {stored}")
    if values.size and kind in "iu":
        for extreme in (int(values.min()), int(values.max())):
            if int(np.array(extreme).astype(dtype)) != extreme:
                raise opcore.OperatorError(f"the value {extreme} does not fit in {dtype}")
    with np.errstate(over="ignore"):
        return values.astype(dtype, copy=False)


class _ValueFill(Fill):
    def __init__(
        self,
        ctx: opcore.Context,
        *,
        value: Any = None,
        dtype: int | None = None,
        **shape: Unpack[ShapeArguments],
    ) -> None:
        super().__init__(ctx, **shape)
        if value is None:
            value = 0.0 if dtype is None else b"" if dtype == TensorProto.STRING else 0
        if type(value) not in _DTYPE_OF_VALUE:
            raise opcore.OperatorError("the argument 'value' must be one number or one string")
        if isinstance(value, bytes) and dtype is None:
            raise opcore.OperatorError(
                f"the argument 'value' must be a number, not {value.decode(errors='replace')!r}",
                hint="For a tensor of strings, pass dtype=DataType.STRING too.",
            )
        stored: NDArray[Any] = np.array(value, _DTYPE_OF_VALUE[type(value)])
        self._dtype = stored.dtype if dtype is None else from_data_type(dtype)
        self._value = _converted(stored, self._dtype)[()]


@fill(
    "ConstantFill",
    fresh=True,
    computes="ConstantFill",
    portable=True,
    host_inputs=True,
    inputs_anywhere=(0,),
    thread_safe=True,
)
class ConstantFill(_ValueFill):
    """A tensor that holds one value throughout, from the argument or the second input."""

    def __call__(self, like: Array | None = None, value: Array | None = None) -> Array:
        if value is not None and dtype_name(value) != self._dtype.name:
            raise opcore.OperatorError(f"the value must be {self._dtype}, as 'dtype' says")
        # Several times quicker than np.full on small tensors.
        y = np.empty(self._shape(like), self._dtype)
        y.fill(self._value if value is None else only_value("the value", value))
        return y


@fill("DiagonalFill", portable=True, host_inputs=True, inputs_anywhere=(0,), thread_safe=True)
class DiagonalFill(_ValueFill):
    """Zeros with `value` on the diagonal, which starts again further down a tall matrix."""

    def __call__(self, like: Array | None = None) -> Array:
        shape = self._shape(like)
        if len(shape) < 2 or (len(shape) > 2 and len(set(shape)) > 1):
            raise opcore.OperatorError(
                f"only a matrix or a tensor with equal sides has a diagonal, not {list(shape)}"
            )
        if self._dtype.kind == "O":
            raise opcore.OperatorError("it makes numbers, not strings")
        y = np.zeros(shape, self._dtype)
        np.fill_diagonal(y, self._value, wrap=True)
        return y


class _StoredFill(Fill):
    _values: NDArray[Any]

    def __call__(self, like: Array | None = None) -> Array:
        shape = self._shape(like)
        if math.prod(shape) != self._values.size:
            raise opcore.OperatorError(
                f"the shape {list(shape)} needs {math.prod(shape)} values, not {self._values.size}"
            )
        return self._values.reshape(shape)


@fill("GivenTensorFill", portable=True, host_inputs=True, inputs_anywhere=(0,), thread_safe=True)
class GivenTensorFill(_StoredFill):
    """A tensor of the listed values, which are float32 unless `dtype` says otherwise."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        values: NDArray[Any],
        dtype: int = TensorProto.FLOAT,
        **shape: Unpack[ShapeArguments],
    ) -> None:
        super().__init__(ctx, **shape)
        self._values = _converted(values, from_data_type(dtype))


@fill(
    "GivenTensorByteStringToUInt8Fill",
    portable=True,
    host_inputs=True,
    inputs_anywhere=(0,),
    thread_safe=True,
)
class GivenBytesFill(_StoredFill):
    """A uint8 tensor of the bytes of one string."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        values: list[bytes],
        dtype: int | None = None,
        **shape: Unpack[ShapeArguments],
    ) -> None:
        super().__init__(ctx, **shape)
        self._values = np.frombuffer(b"".join(values), np.uint8)


def _typed_fill(word: str, item: type) -> opcore.Kernel[..., Any]:
    """Nets may give these a `dtype` too, but the operator's name settles the type."""

    class TypedFill(_StoredFill):
        def __init__(
            self,
            ctx: opcore.Context,
            *,
            values: NDArray[Any],
            dtype: int | None = None,
            **shape: Unpack[ShapeArguments],
        ) -> None:
            super().__init__(ctx, **shape)
            self._values = _converted(values, np.dtype(item))

    doc = f"A tensor of the listed {'string' if item is object else np.dtype(item)} values."
    return fill(
        f"GivenTensor{word}Fill",
        portable=True,
        host_inputs=True,
        inputs_anywhere=(0,),
        thread_safe=True,
        doc=doc,
    )(TypedFill)


GIVEN_FILLS = [
    _typed_fill("Bool", np.bool),
    _typed_fill("Double", np.float64),
    _typed_fill("Int", np.int32),
    _typed_fill("Int16", np.int16),
    _typed_fill("Int64", np.int64),
    _typed_fill("String", object),
]
