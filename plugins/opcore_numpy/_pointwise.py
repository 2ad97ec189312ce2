"""Making kernels from formulas whose inputs and result all have one shape."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import FLOATS, Array, fitting, kernel, namespace, require_dtype
from opcore_numpy.kit._blocks import BLOCK as BLOCK
from opcore_numpy.kit._blocks import buffer_like as buffer_like
from opcore_numpy.kit.elementwise import evaluate

AnyKernel: TypeAlias = opcore.Kernel[..., Any]
# Takes the array namespace, the inputs and, by keyword, the arguments. Returns a new array.
Formula: TypeAlias = Callable[..., Array]

FLOAT32 = np.dtype("float32")
NUMBERS = (*FLOATS, "int32", "int64")
# What holds for each kernel that `pointwise`, `unary` and `binary` make.
ELEMENTWISE: opcore.KernelOptions = {
    "elementwise": True,
    "fresh": True,
    "portable": True,
    "thread_safe": True,
}


def shaped_like(first: Array, other: Array) -> Array:
    """`other` in the shape of `first`, from which it may differ in dimensions of size 1 only."""
    if other.shape == first.shape:
        return other
    if [n for n in other.shape if n != 1] != [n for n in first.shape if n != 1]:
        raise opcore.OperatorError(
            f"the inputs must have one shape, not {list(first.shape)} and {list(other.shape)}"
        )
    return other.reshape(first.shape)


def pointwise(
    name: str, /, dtypes: tuple[str, ...] = FLOATS, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Formula], AnyKernel]:
    """Declare a `Formula` to be a kernel, which checks its inputs' dtypes and shapes."""

    def declare(formula: Formula) -> AnyKernel:
        def call(x: Array, *others: Array, out: Array | None = None, **arguments: Any) -> Array:
            if others or x.dtype is not FLOAT32:
                require_dtype(dtypes, x, *others)
            elif out is None and x.size <= BLOCK:
                return formula(np, x, **arguments)
            inputs = [x, *[shaped_like(x, other) for other in others]] if others else [x]
            return evaluate(formula, inputs, out, **arguments)

        _, *parameters = inspect.signature(formula).parameters.values()
        buffer = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None)
        call.__signature__ = inspect.Signature([*parameters, buffer])  # type: ignore[attr-defined]
        call.__doc__ = formula.__doc__
        defaults: opcore.KernelOptions = {"outputs": 1, **ELEMENTWISE}
        return kernel(name, **(defaults | options))(call)

    return declare


def unary(
    name: str,
    function: str,
    /,
    dtypes: tuple[str, ...] = FLOATS,
    **options: Unpack[opcore.KernelOptions],
) -> AnyKernel:
    """The kernel of one array-API function, which NumPy runs straight into the buffer."""
    ufunc = getattr(np, function)
    usual = np.dtype(dtypes[0])

    def call(x: Array, out: Array | None = None) -> Array:
        if x.dtype is not usual:
            require_dtype(dtypes, x)
            if type(x) is not np.ndarray:
                return getattr(namespace(x), function)(x)
        return ufunc(x) if out is None else ufunc(x, fitting(out, x.shape, x.dtype))

    options["ufunc"] = ufunc if usual is FLOAT32 else None
    return kernel(name, **(ELEMENTWISE | options))(call)
