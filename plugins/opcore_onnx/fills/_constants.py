"""Tensors that follow from attributes and a few numbers."""

import math
from collections.abc import Sequence

import numpy as np

import opcore
from opcore.proto import TensorProto, tensor_value
from opcore_numpy.kit import Array, dtype_kind
from opcore_onnx._common import FLOAT32, dtype_of, integers, kernel, scalar
from opcore_onnx._elementwise import SIGNED, require_kind


@kernel("Constant", 1, thread_safe=True)
class Constant:
    """The tensor that its one attribute holds."""

    def __init__(
        self,
        *,
        value: TensorProto | None = None,
        sparse_value: TensorProto | None = None,
        value_float: float | None = None,
        value_floats: Sequence[float] | None = None,
        value_int: int | None = None,
        value_ints: Sequence[int] | None = None,
        value_string: bytes | None = None,
        value_strings: Sequence[bytes] | None = None,
    ) -> None:
        # The reader has made a sparse value dense.
        given = [tensor_value(each) for each in (value, sparse_value) if each is not None]
        for dtype, forms in [
            ("float32", (value_float, value_floats)),
            ("int64", (value_int, value_ints)),
            ("object", (value_string, value_strings)),
        ]:
            given += [np.array(each, dtype) for each in forms if each is not None]
        if len(given) != 1:
            raise opcore.OperatorError(f"it needs one attribute with its value, not {len(given)}")
        self._value = given[0]

    def __call__(self) -> Array:
        return self._value


@kernel("ConstantOfShape", 9, sized_by=(0,), fresh=True, thread_safe=True)
class ConstantOfShape:
    """A tensor of the given shape that is `value` everywhere, by default a float32 0."""

    def __init__(self, *, value: TensorProto | None = None) -> None:
        fill = np.zeros((), FLOAT32) if value is None else tensor_value(value)
        if fill.size != 1:
            raise opcore.OperatorError(f"'value' must have one element, not {fill.size}")
        self._fill = fill.reshape(())

    def __call__(self, shape: Array) -> Array:
        return np.full(integers("the shape", shape), self._fill, self._fill.dtype)


@kernel("EyeLike", 9, fresh=True)
def eye_like(x: Array, *, dtype: int | None = None, k: int = 0) -> Array:
    """A matrix of the input's shape, with ones on the diagonal that is `k` above the main one."""
    if x.ndim != 2:
        raise opcore.OperatorError(f"the input must be a matrix, not of shape {list(x.shape)}")
    return np.eye(x.shape[0], x.shape[1], k, x.dtype if dtype is None else dtype_of(dtype))


@kernel("Range", 11, sized_by=(0, 1, 2), fresh=True)
def range_(start: Array, limit: Array, delta: Array, *, stash_type: int = 1) -> Array:
    """The numbers from a start up to a limit, which is left out, in steps of delta.

    Floats are computed in float64, which is as precise as any `stash_type` asks for.
    """
    require_kind(SIGNED, start, limit, delta)
    first, end, step = scalar("start", start), scalar("limit", limit), scalar("delta", delta)
    if not step or not math.isfinite((end - first) / step):
        raise opcore.OperatorError(f"steps of {step} never lead from {first} to {end}")
    is_float = dtype_kind(start.dtype) == "f"
    count = math.ceil((end - first) / step) if is_float else -((first - end) // step)
    # NumPy gives nothing, and no error, for a few counts near 2 ** 63.
    if count > 2**60:
        raise opcore.OperatorError(f"a range of {count} numbers is too long")
    return (np.arange(max(count, 0)) * step + first).astype(start.dtype, copy=False)


KERNELS = [Constant, ConstantOfShape, eye_like, range_]
