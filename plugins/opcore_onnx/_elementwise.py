"""Making element-wise kernels, from functions of the array API and from formulas."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeAlias, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import (
    Array,
    dtype_kind,
    dtype_name,
    fitting,
    namespace,
    require_dtype,
    require_shape,
)
from opcore_numpy.kit.elementwise import evaluate, result_shape
from opcore_onnx._common import FLOAT32, AnyKernel, kernel, narrowed, widened

# Takes the array namespace, the inputs and, by keyword, the attributes. Returns a new array.
Formula: TypeAlias = Callable[..., Array]


class Kinds(NamedTuple):
    """A family of dtypes: its name in errors, and the letters that `dtype_kind` gives for it."""

    noun: str
    letters: str


FLOATS = Kinds("floats", "f")
INTEGERS = Kinds("integers", "iu")
NUMBERS = Kinds("numbers", "fiu")
SIGNED = Kinds("signed numbers", "fi")
BOOLEANS = Kinds("Booleans", "b")

_TRAITS: opcore.KernelOptions = {
    "elementwise": True,
    "portable": True,
    "fresh": True,
    "inplace": True,
    "outputs": 1,
}
# The dtypes that NumPy computes as they are, with no widening.
_NATIVE = [np.dtype(code) for code in "?bBhHiIqQfd"]


def require_kind(kinds: Kinds, first: Array, *others: Array) -> None:
    """Refuse arrays unless all have one dtype, which is of this family."""
    if dtype_kind(first.dtype) not in kinds.letters:
        raise opcore.OperatorError(f"it takes {kinds.noun}, not {dtype_name(first)}")
    require_dtype(None, first, *others)


def unary(
    name: str,
    version: int,
    function: str,
    kinds: Kinds = FLOATS,
    /,
    **options: Unpack[opcore.KernelOptions],
) -> AnyKernel:
    """The kernel of an array-API function that keeps the dtype."""
    ufunc = np.rint if function == "round" else getattr(np, function)
    native = {dtype for dtype in _NATIVE if dtype.kind in kinds.letters}

    def call(x: Array, out: Array | None = None) -> Array:
        if type(x) is np.ndarray and x.dtype in native:
            return ufunc(x, out=fitting(out, x.shape, x.dtype), order="C")
        require_kind(kinds, x)
        return narrowed(getattr(namespace(x), function)(widened(contiguous(x))), x)

    options["ufunc"] = ufunc if FLOAT32 in native else None
    return kernel(name, version, **(_TRAITS | options))(call)


def binary(
    name: str,
    version: int,
    function: str,
    kinds: Kinds,
    /,
    *,
    gives_bool: bool = False,
    on_integers: Callable[[Array, Array], Array] | None = None,
    **options: Unpack[opcore.KernelOptions],
) -> AnyKernel:
    """The kernel of an array-API function of two operands of one dtype, with broadcasting."""
    ufunc = getattr(np, function)
    letters = "f" if on_integers else kinds.letters
    native = {dtype for dtype in _NATIVE if dtype.kind in letters}

    def call(a: Array, b: Array, out: Array | None = None) -> Array:
        dtype = a.dtype
        if type(a) is np.ndarray and dtype in native and b.dtype == dtype:
            if out is not None:
                out = fitting(out, result_shape(a.shape, b.shape), bool if gives_bool else dtype)
            return ufunc(a, b, out=out, order="C")
        require_kind(kinds, a, b)
        a, b = contiguous(a), contiguous(b)
        if on_integers is not None and dtype_kind(dtype) != "f":
            return on_integers(a, b)
        y = getattr(namespace(a), function)(widened(a), widened(b))
        return y if gives_bool else narrowed(y, a)

    options["ufunc"] = ufunc if FLOAT32 in native else None
    return kernel(name, version, **(_TRAITS | options))(call)


def pointwise(
    name: str, version: int, kinds: Kinds = FLOATS, /, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Formula], AnyKernel]:
    """Declare a `Formula` of inputs of one shape to be a kernel. It sees no narrow floats."""

    def declare(formula: Formula) -> AnyKernel:
        def call(x: Array, *others: Array, out: Array | None = None, **attributes: Any) -> Array:
            if x.dtype is FLOAT32 and not others:
                return evaluate(formula, [contiguous(x)], out, **attributes)
            require_kind(kinds, x, *others)
            for other in others:
                require_shape("the second input", other, x.shape)
            inputs = [widened(contiguous(each)) for each in (x, *others)]
            return narrowed(evaluate(formula, inputs, out, **attributes), x)

        call.__signature__ = _kernel_signature(formula)  # type: ignore[attr-defined]
        call.__doc__ = formula.__doc__
        return kernel(name, version, **(_TRAITS | options))(call)

    return declare


def _kernel_signature(formula: Formula) -> inspect.Signature:
    """The formula's parameters, without the namespace and with `out`."""
    parameters = list(inspect.signature(formula).parameters.values())[1:]
    parameters.append(inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None))
    return inspect.Signature(parameters)


def contiguous(x: Array) -> Array:
    """NumPy lays out a result as its operands lie, and a `fresh` one must be in C's order."""
    return np.asarray(x, order="C") if type(x) is np.ndarray else x


def extremes(x: Array) -> tuple[Any, Any]:
    """The lowest and the highest finite value of the dtype of `x`, as Python values."""
    return _extremes(dtype_name(x))


@cache
def _extremes(name: str) -> tuple[Any, Any]:
    import ml_dtypes

    if name == "bool":
        return False, True
    # NumPy's own do not know bfloat16.
    info: Any = ml_dtypes.finfo if dtype_kind(name) == "f" else ml_dtypes.iinfo
    number = float if dtype_kind(name) == "f" else int
    return number(info(name).min), number(info(name).max)
