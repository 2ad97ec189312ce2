"""Conversions between dtypes."""

import re
from typing import Any

import numpy as np

import opcore
from opcore.proto import TensorProto, from_data_type
from opcore_numpy.kit import Array, dtype_kind, dtype_name, kernel, namespace, require_dtype

_LARGEST_HALF = float(np.finfo(np.float16).max)
# A device has no tensors of strings, or of numbers that are narrower than a byte.
_HOST_ONLY = re.compile(r"object|(u?int|float)[246](?!\d)")


def _data_type(given: object) -> int:
    """A data type may be given by its number or by its name, in any case."""
    if isinstance(given, bytes):
        given = given.decode(errors="replace").upper()
    numbers = dict(TensorProto.DataType.items())
    if isinstance(given, int):
        return given
    if not isinstance(given, str) or given not in numbers:
        raise opcore.NetError(f"{given!r} is not a data type; those are {', '.join(numbers)}")
    return numbers[given]


def _cast_gradient(g: opcore.Backward) -> None:
    if "from_type" not in g.arguments:
        raise opcore.NetError("the gradient of Cast needs the input's type in 'from_type'")
    source = _data_type(g.arguments["from_type"])
    target = _data_type(g.arguments.get("to", TensorProto.FLOAT))
    g.add("Cast", [g.dy(0)], [g.dx(0)], to=source, from_type=target)


@kernel(
    "Cast", fresh=True, elementwise=True, portable=True, thread_safe=True, gradient=_cast_gradient
)
class Cast:
    """Convert numbers to the data type `to`. Floats become integers by rounding toward zero."""

    def __init__(self, *, to: Any = TensorProto.FLOAT, from_type: Any = None) -> None:
        self._dtype = from_data_type(_data_type(to))

    def __call__(self, x: Array) -> Array:
        if dtype_name(x) == "object":
            raise opcore.OperatorError("it converts numbers, not strings")
        if type(x) is not np.ndarray and _HOST_ONLY.match(self._dtype.name):
            x = np.array(x.tolist()).reshape(x.shape)
        if self._dtype.kind == "O":
            pattern = b"%f" if dtype_kind(x.dtype) == "f" else b"%d"
            return np.frompyfunc(pattern.__mod__, 1, 1)(x, out=np.empty(x.shape, object))
        if type(x) is np.ndarray:
            return x.astype(self._dtype)
        xp = namespace(x)
        return xp.astype(x, getattr(xp, self._dtype.name))


@kernel("FloatToHalf", elementwise=True, portable=True, gradient="HalfToFloat(dy0) -> dx0")
def float_to_half(x: Array, *, clip: bool = False) -> Array:
    """Convert float32 to float16. With `clip`, what would overflow becomes the largest value."""
    require_dtype(("float32",), x)
    xp = namespace(x)
    return xp.astype(xp.clip(x, -_LARGEST_HALF, _LARGEST_HALF) if clip else x, xp.float16)


@kernel("HalfToFloat", elementwise=True, portable=True, gradient="FloatToHalf(dy0) -> dx0")
def half_to_float(x: Array) -> Array:
    """Convert float16 to float32."""
    require_dtype(("float16",), x)
    xp = namespace(x)
    return xp.astype(x, xp.float32)
