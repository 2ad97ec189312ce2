"""What libraries of operators share: a decorator, checks of inputs, and helpers for arrays.

It needs only NumPy, and serves other libraries' arrays too. docs/kit.md shows it at work.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar, Unpack

import numpy as np

import opcore

__all__ = [
    "FLOATS",
    "INDICES",
    "INPUT_ERRORS",
    "Arguments",
    "Array",
    "Types",
    "canonical_axis",
    "dtype_kind",
    "dtype_name",
    "fitting",
    "is_tiny_product",
    "kernel",
    "namespace",
    "require_dtype",
    "require_shape",
]

P = ParamSpec("P")
R = TypeVar("R")
if TYPE_CHECKING:
    Array: TypeAlias = Any
else:

    class Array:
        """A NumPy array, or another library's array where a kernel is portable.

        Not `Any` at run time, so that `-> Array` tells the registry of one output.
        """


# What a shape rule takes and gives. An item is a `TensorType`, or None. A rule need not test for
# None, since its raising means "not known".
Types: TypeAlias = Sequence[Any]
Arguments: TypeAlias = Mapping[str, Any]

# Names of dtypes, for `require_dtype`.
FLOATS = ("float32", "float64", "float16")
INDICES = ("int32", "int64")
# What NumPy raises when it is given unsuitable shapes, types, indices or sizes.
INPUT_ERRORS = (ValueError, TypeError, IndexError, AttributeError, OverflowError, MemoryError)

_KINDS = [
    ("float", "f"),
    ("bfloat", "f"),
    ("int", "i"),
    ("uint", "u"),
    ("bool", "b"),
    ("comp", "c"),
]
_DTYPE_NAMES: dict[object, str] = {}


def kernel(
    name: str, /, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Callable[P, R]], opcore.Kernel[P, R]]:
    """`opcore.op` with other defaults: it is pure, and NumPy's refusals are OperatorErrors.

    A pure function is also `thread_safe`. A class may have scratch space, so it says so itself.
    """

    def declare(function: Callable[P, R]) -> opcore.Kernel[P, R]:
        written = function.function if isinstance(function, opcore.Kernel) else function
        defaults: opcore.KernelOptions = {
            "pure": True,
            "blocks": False,
            "input_errors": INPUT_ERRORS,
            "thread_safe": options.get("pure", True) and inspect.isfunction(written),
        }
        return opcore.op(name, **(defaults | options))(function)

    return declare


def namespace(x: Array) -> Any:
    """The array-API functions that suit `x`: the module `numpy` itself for a NumPy array."""
    if type(x) is np.ndarray or isinstance(x, np.generic):
        return np
    if hasattr(x, "__array_namespace__"):
        return x.__array_namespace__()
    from array_api_compat import array_namespace

    return array_namespace(x)


def dtype_name(x: Array) -> str:
    """Such as 'float32', for NumPy and torch alike. A string tensor's is 'object'."""
    name = _DTYPE_NAMES.get(x.dtype)
    return name or _DTYPE_NAMES.setdefault(x.dtype, str(x.dtype).removeprefix("torch."))


@cache
def dtype_kind(dtype: object) -> str:
    """NumPy's letter for a kind of dtype, such as "f", also for torch's and ml_dtypes' types."""
    name = str(dtype).removeprefix("torch.")
    return next((kind for start, kind in _KINDS if name.startswith(start)), "O")


def require_dtype(allowed: tuple[str, ...] | None, first: Array, *others: Array) -> None:
    """Refuse arrays unless all have one dtype, which is among `allowed` unless that is None."""
    if allowed is not None and dtype_name(first) not in allowed:
        raise opcore.OperatorError(f"it takes {' or '.join(allowed)}, not {dtype_name(first)}")
    for other in others:
        if other.dtype != first.dtype:
            raise opcore.OperatorError(f"it cannot mix {dtype_name(first)} and {dtype_name(other)}")


def require_shape(what: str, x: Array, shape: tuple[int, ...]) -> None:
    """Refuse an array of another shape. `what` names it in the error, as in "the bias"."""
    if x.shape != shape:
        raise opcore.OperatorError(f"{what} must have shape {list(shape)}, not {list(x.shape)}")


def canonical_axis(axis: int, ndim: int) -> int:
    """The axis counted from 0, where -1 is the last. One that is out of range is refused."""
    if not -ndim <= axis < ndim:
        raise opcore.OperatorError(f"axis {axis} is out of range for {ndim} dimensions")
    return axis % ndim


def fitting(out: Array | None, shape: tuple[int, ...], dtype: object) -> Array | None:
    """The offered buffer, if a result of this shape and dtype can be written to it."""
    return out if out is not None and out.shape == shape and out.dtype == dtype else None


def is_tiny_product(rows: int, depth: int, columns: int) -> bool:
    """Whether a product of matrices is so small that calls would cost more than its arithmetic.

    FC and MatMul compute such a product with one plain `@`, whose bits a compiled loop can match.
    Numba compiles this function too, so it keeps to arithmetic.
    """
    return rows * columns * (depth + 16) <= 32768
