"""Small conversions and conveniences."""

import functools
import traceback
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

import opcore
from caffe2.python import workspace
from opcore.proto import (
    Argument,
    OperatorDef,
    TensorProto,
    argument_value,
    make_argument,
    make_tensor,
    tensor_value,
)

__all__ = [
    "ITERATION_MUTEX_NAME",
    "NCHW2NHWC",
    "NHWC2NCHW",
    "OPTIMIZER_ITERATION_NAME",
    "ArgsToDict",
    "BuildUniqueMutexIter",
    "Caffe2TensorToNumpyArray",
    "DebugMode",
    "EnumClassKeyVals",
    "MakeArgument",
    "NumpyArrayToCaffe2Tensor",
    "OpAlmostEqual",
    "ResetBlobs",
    "debug",
    "raiseIfNotEqual",
]

_P = ParamSpec("_P")
_R = TypeVar("_R")

OPTIMIZER_ITERATION_NAME = "optimizer_iteration"
ITERATION_MUTEX_NAME = "iteration_mutex"


def MakeArgument(key: str, value: Any) -> Argument:
    return make_argument(key, value)


def ArgsToDict(args: Iterable[Argument]) -> dict[str, Any]:
    """An argument that holds nothing gives None."""
    values = {argument.name: argument_value(argument) for argument in args}
    return {name: None if value == [] else value for name, value in values.items()}


def NumpyArrayToCaffe2Tensor(arr: NDArray[Any], name: str | None = None) -> TensorProto:
    return make_tensor(arr, name)


def Caffe2TensorToNumpyArray(tensor: TensorProto) -> NDArray[Any]:
    return tensor_value(tensor)


def NHWC2NCHW(tensor: NDArray[Any]) -> NDArray[Any]:
    return np.moveaxis(tensor, -1, 1)


def NCHW2NHWC(tensor: NDArray[Any]) -> NDArray[Any]:
    return np.moveaxis(tensor, 1, -1)


def OpAlmostEqual(op_a: OperatorDef, op_b: OperatorDef, ignore_fields: Any = None) -> bool:
    """Whether two operators are equal apart from the named field or fields."""
    ignored = [ignore_fields] if isinstance(ignore_fields, str) else ignore_fields or []

    def compared(op: OperatorDef) -> list[Any]:
        return [
            (field.name, value) for field, value in op.ListFields() if field.name not in ignored
        ]

    return compared(op_a) == compared(op_b)


def ResetBlobs(blobs: Iterable[object]) -> None:
    """Give each blob an empty float32 tensor, which frees what it held."""
    for blob in blobs:
        workspace.FeedBlob(blob, np.empty(0, np.float32), opcore.DeviceOption("cpu"))


def BuildUniqueMutexIter(
    init_net: opcore.Net,
    net: opcore.Net,
    iter: str | None = None,
    iter_mutex: str | None = None,
    iter_val: int = 0,
) -> opcore.BlobReference:
    """A counter on the CPU that `net` advances on each run. Later calls return the same one."""
    from opcore.training import count_iterations

    return count_iterations(init_net, net, iter, iter_mutex, iter_val)


def EnumClassKeyVals(cls: type) -> dict[str, str]:
    """A class's upper-case attributes that are strings."""
    values = {name: getattr(cls, name) for name in dir(cls) if name.isupper()}
    return {name: value for name, value in values.items() if isinstance(value, str)}


def raiseIfNotEqual(a: object, b: object, msg: str) -> None:
    if a != b:
        raise opcore.OpcoreError(f"{msg}. {a} != {b}")


class DebugMode:
    @classmethod
    def run(cls, func: Callable[[], _R]) -> _R:
        """Call it. If it fails, open the debugger where it did, and then exit with status 1."""
        try:
            return func()
        except Exception as error:
            import pdb  # Start-up time counts.

            traceback.print_exception(error)
            pdb.post_mortem(error.__traceback__)
            raise SystemExit(1) from error


def debug(f: Callable[_P, _R]) -> Callable[_P, _R]:
    """A decorator that runs each call through `DebugMode.run`."""

    @functools.wraps(f)
    def debugged(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return DebugMode.run(functools.partial(f, *args, **kwargs))

    return debugged
