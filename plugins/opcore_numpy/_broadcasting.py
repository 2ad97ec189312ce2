"""Lining up the operands of a binary operator, by NumPy's rule or by Caffe2's older one."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias, Unpack

import numpy as np

import opcore
from opcore_numpy._pointwise import ELEMENTWISE, FLOAT32
from opcore_numpy.kit import Array, fitting, kernel, namespace, require_dtype
from opcore_numpy.kit.elementwise import result_shape

Shape: TypeAlias = tuple[int, ...]
_TRAILING = -1


class Broadcasting:
    """The base of kernels that take `broadcast=1`, with which b matches a from `axis` on."""

    # Replaces __call__ under NumPy's rule, so that the common case pays nothing for the other.
    shortcut: Callable[..., Array] | None = None

    def __init__(
        self,
        *,
        broadcast: bool = False,
        axis: int = _TRAILING,
        axis_str: str = "",
        order: str = "NCHW",
        allow_broadcast_fastpath: bool = False,
    ) -> None:
        self.axis = _named_axis(axis, axis_str, order) if broadcast else None
        if not broadcast and self.shortcut is not None:
            self.__dict__["__call__"] = self.shortcut

    def line_up(self, a: Array, b: Array) -> Array:
        """A view of `b` that NumPy's rule matches with `a` as the arguments ask."""
        return b if self.axis is None else b.reshape(_lined_up(a.shape, b.shape, self.axis))


def _named_axis(axis: int, letter: str, order: str) -> int:
    if not letter:
        return axis
    if axis != _TRAILING:
        raise opcore.OperatorError("give either axis or axis_str, not both")
    if len(letter) != 1 or letter not in order:
        raise opcore.OperatorError(f"axis_str must be one letter of {order!r}, not {letter!r}")
    return order.index(letter)


@lru_cache(maxsize=1024)
def _lined_up(a: Shape, b: Shape, axis: int) -> Shape:
    if math.prod(b) == 1:
        return ()
    start = len(a) - len(b) if axis == _TRAILING else axis
    # Only the dimensions of size 1 at either end of b are stretched.
    sized = [index for index, size in enumerate(b) if size != 1]
    first, end = sized[0], sized[-1] + 1
    if not 0 <= start <= len(a) - len(b) or a[start + first : start + end] != b[first:end]:
        where = "at its end" if axis == _TRAILING else f"from axis {axis}"
        raise opcore.OperatorError(f"shape {list(b)} does not match {list(a)} {where}")
    return (*b, *[1] * (len(a) - len(b) - start))


def sum_to(x: Array, shape: Shape) -> Array:
    """Undo broadcasting: sum over the axes along which `shape` was stretched to that of `x`."""
    padded = (*[1] * (x.ndim - len(shape)), *shape)
    axes = tuple(axis for axis, size in enumerate(x.shape) if size != padded[axis])
    if axes:
        x = namespace(x).sum(x, axis=axes, dtype=x.dtype)
    return x if x.shape == shape else x.reshape(shape)


def binary(
    name: str,
    function: str,
    dtypes: tuple[str, ...],
    /,
    *,
    gives_bool: bool = False,
    on_integers: Callable[[Array, Array], Array] | None = None,
    **options: Unpack[opcore.KernelOptions],
) -> opcore.Kernel[..., Any]:
    """The kernel of an array-API function of two operands, which NumPy runs into the buffer."""
    ufunc = getattr(np, function)

    def checked(a: Array, b: Array, out: Array | None = None) -> Array:
        require_dtype(dtypes, a, b)
        shape = result_shape(a.shape, b.shape)
        if on_integers is not None and namespace(a).isdtype(a.dtype, "integral"):
            return on_integers(a, b)
        if type(a) is not np.ndarray:
            return getattr(namespace(a), function)(a, b)
        return ufunc(a, b, fitting(out, shape, bool if gives_bool else a.dtype))

    def float32_first(a: Array, b: Array, out: Array | None = None) -> Array:
        if a.dtype is FLOAT32 and b.dtype is FLOAT32:
            if out is None:
                return ufunc(a, b)
            if out is a or out is b:
                try:
                    return ufunc(a, b, out)
                except ValueError:
                    pass  # The result is larger than the operand that it replaces.
        return checked(a, b, out)

    apply = float32_first if "float32" in dtypes else checked

    class Binary(Broadcasting):
        shortcut = staticmethod(apply)

        def __call__(self, a: Array, b: Array, out: Array | None = None) -> Array:
            return apply(a, self.line_up(a, b), out)

    options["ufunc"] = ufunc if "float32" in dtypes else None
    return kernel(name, **(ELEMENTWISE | options))(Binary)
