"""What ONNX's kernels share: declaring them, their element types, and reading small inputs."""

from collections.abc import Callable
from functools import cache
from typing import Any, ParamSpec, TypeAlias, TypeVar, Unpack

import numpy as np

import opcore
from opcore_numpy import kit
from opcore_numpy.kit import Array, dtype_kind, dtype_name, namespace

P = ParamSpec("P")
R = TypeVar("R")
AnyKernel: TypeAlias = opcore.Kernel[..., Any]

OPCORE_REQUIRES = {"onnx": 'Install the extra: pip install ".[onnx]" in opcore\'s folder.'}
DOMAIN = "ai.onnx"
ML_DOMAIN = "ai.onnx.ml"
# Of what the reader adds to restate the operators of early opsets.
EARLY_DOMAIN = "opcore.onnx.early"
FLOAT32 = np.dtype("float32")
# The commonest element types, for which the slow import of `onnx` is not needed.
NATIVE_TYPES = {1: "float32", 6: "int32", 7: "int64", 11: "float64"}


class _Nothing:
    def __repr__(self) -> str:
        return "<an empty optional>"

    def __reduce__(self) -> str:
        return "NOTHING"


# An optional that holds nothing. It cannot be None, with which a kernel leaves an output as it was.
# An optional that holds something is that thing, and a sequence is a list that nothing changes.
NOTHING = _Nothing()


def kernel(
    name: str, version: int, /, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Callable[P, R]], opcore.Kernel[P, R]]:
    """The kit's `kernel`, for what an operator means from an opset on, until a later kernel's."""
    defaults: opcore.KernelOptions = {"domain": DOMAIN, "version": version}
    if options.get("portable"):
        # This is how torch refuses its inputs.
        defaults["input_errors"] = (*kit.INPUT_ERRORS, RuntimeError)
    return kit.kernel(name, **(defaults | options))


@cache
def dtype_of(element_type: int) -> np.dtype[Any]:
    """The dtype of one of ONNX's `TensorProto.DataType`s, whose numbers are not Caffe2's."""
    if element_type in NATIVE_TYPES:
        return np.dtype(NATIVE_TYPES[element_type])
    opcore.import_whole("onnx")
    from onnx.helper import tensor_dtype_to_np_dtype

    try:
        return np.dtype(tensor_dtype_to_np_dtype(element_type))
    except KeyError:
        raise ValueError(f"{element_type} is not the number of an element type") from None


def is_float(x: Array) -> bool:
    return x.dtype is FLOAT32 or dtype_kind(x.dtype) == "f"


def require_floats(first: Array, *others: Array | None) -> None:
    """Refuse arrays unless all that are given have one floating-point dtype, of any width."""
    if not is_float(first):
        raise opcore.OperatorError(f"it takes floats, not {dtype_name(first)}")
    kit.require_dtype(None, first, *(each for each in others if each is not None))


def widened(x: Array) -> Array:
    """A float of under 32 bits as float32, in which such types are computed. Others as they are."""
    if x.dtype is FLOAT32 or x.dtype.itemsize >= 4 or not is_float(x):
        return x
    xp = namespace(x)
    return xp.astype(x, xp.float32)


def narrowed(result: Array, like: Array) -> Array:
    """A result in the dtype of the input `like`."""
    return result if result.dtype == like.dtype else namespace(like).astype(result, like.dtype)


def integers(what: str, x: Array) -> list[int]:
    """The values of an input such as a shape or axes, which is a vector or one number."""
    if x.ndim > 1 or dtype_kind(x.dtype) not in "iu":
        raise opcore.OperatorError(f"{what} must be a vector of integers")
    values: list[int] = x.tolist() if x.ndim else [x.item()]
    return values


def scalar(what: str, x: Array) -> Any:
    """The Python value of an input that holds one element. Exporters write [n] as often as n."""
    if any(size != 1 for size in x.shape):
        raise opcore.OperatorError(f"{what} must be one value, not of shape {list(x.shape)}")
    return x.item()
