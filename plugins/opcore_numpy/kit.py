"""What the operator families share. `opcore_torch` uses it too."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar, Unpack

import numpy as np

import opcore

P = ParamSpec("P")
R = TypeVar("R")
if TYPE_CHECKING:
    Array: TypeAlias = Any
else:

    class Array:
        """A NumPy array, or a torch tensor where a kernel is written on the array API.

        Not `Any` at run time, so that `-> Array` tells the registry of one output.
        """


# What NumPy raises when it is given unsuitable shapes, types, indices or sizes.
INPUT_ERRORS = (ValueError, TypeError, IndexError, AttributeError, OverflowError, MemoryError)


def kernel(
    name: str, /, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Callable[P, R]], opcore.Kernel[P, R]]:
    """`opcore.op` for these libraries: pure by default, and NumPy's refusals are OperatorErrors."""
    defaults: opcore.KernelOptions = {"pure": True, "blocks": False, "input_errors": INPUT_ERRORS}
    return opcore.op(name, **(defaults | options))


def namespace(x: Array) -> Any:
    """The array-API functions that suit `x`."""
    if type(x) is np.ndarray or isinstance(x, np.generic):
        return np
    from array_api_compat import array_namespace

    return array_namespace(x)


def dtype_name(x: Array) -> str:
    """Such as 'float32', for NumPy and torch alike. A string tensor's is 'object'."""
    name = _DTYPE_NAMES.get(x.dtype)
    return name or _DTYPE_NAMES.setdefault(x.dtype, str(x.dtype).removeprefix("torch."))


_DTYPE_NAMES: dict[object, str] = {}


def require_dtype(allowed: tuple[str, ...] | None, first: Array, *others: Array) -> None:
    """All have one dtype, which is among `allowed` unless that is None. Nothing is promoted."""
    if allowed is not None and dtype_name(first) not in allowed:
        raise opcore.OperatorError(f"it takes {' or '.join(allowed)}, not {dtype_name(first)}")
    for other in others:
        if other.dtype != first.dtype:
            raise opcore.OperatorError(f"it cannot mix {dtype_name(first)} and {dtype_name(other)}")


def require_shape(what: str, x: Array, shape: tuple[int, ...]) -> None:
    if x.shape != shape:
        raise opcore.OperatorError(f"{what} must have shape {list(shape)}, not {list(x.shape)}")


def canonical_axis(axis: int, ndim: int) -> int:
    if not -ndim <= axis < ndim:
        raise opcore.OperatorError(f"axis {axis} is out of range for {ndim} dimensions")
    return axis % ndim


def fitting(out: Array | None, shape: tuple[int, ...], dtype: object) -> Array | None:
    """The offered buffer, if a result of this shape and dtype can be written to it."""
    return out if out is not None and out.shape == shape and out.dtype == dtype else None


def is_tiny_product(rows: int, depth: int, columns: int) -> bool:
    """Whether the general path's calls would cost more than the arithmetic.

    `opcore_jit` gives the same bits for these, so their kernels must keep to one plain `@`.
    """
    return rows * columns * (depth + 16) <= 32768


FLOATS = ("float32", "float64", "float16")
INDICES = ("int32", "int64")
