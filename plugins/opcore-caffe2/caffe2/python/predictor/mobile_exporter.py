"""Exporting a model as two nets, the first of which holds the weights as constants."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore import boundary
from opcore.proto import NetDef, make_argument

_FILLS = {
    "float32": "GivenTensorFill",
    "int16": "GivenTensorInt16Fill",
    "int32": "GivenTensorIntFill",
    "int64": "GivenTensorInt64Fill",
    "bool": "GivenTensorBoolFill",
    "uint8": "GivenTensorByteStringToUInt8Fill",
    "object": "GivenTensorStringFill",
}


def add_tensor(net: NetDef, name: object, blob: NDArray[Any]) -> None:
    """Add an operator that makes this array."""
    dtype = str(getattr(blob, "dtype", type(blob).__name__))
    if dtype not in _FILLS:
        raise opcore.NetError(
            f"no operator makes blob {str(name)!r} exactly, since it is {dtype}",
            hint="A predictor file can hold it.",
        )
    values = [blob.tobytes()] if dtype == "uint8" else blob.ravel()
    arguments = [make_argument("shape", list(blob.shape)), make_argument("values", values)]
    net.op.add(type=_FILLS[dtype], output=[str(name)], arg=arguments)


def Export(workspace: Any, net: Any, params: Iterable[object]) -> tuple[NetDef, NetDef]:
    """The init net and the predict net. `workspace` is the module of that name."""
    init, predict = NetDef(), NetDef()
    predict.CopyFrom(net.Proto() if isinstance(net, opcore.Net) else net)
    weights = dict.fromkeys(map(str, params))
    needed, _, _, unread = boundary(predict.op)
    inputs = [name for name in needed if name not in weights]
    for name in weights:
        add_tensor(init, name, workspace.FetchBlob(name))
    # Caffe2 creates the predict net before anything is fed, so it needs these blobs to exist.
    for name in inputs:
        add_tensor(init, name, np.zeros((1, 1), np.float32))
    predict.external_input[:] = list(dict.fromkeys([*inputs, *predict.external_input, *weights]))
    scratch = _scratch_blobs(predict)
    predict.external_output[:] = [name for name in unread if name not in scratch]
    return init, predict


def _scratch_blobs(net: NetDef) -> set[str]:
    """What inner nets write and is no result: a branch that is not taken leaves it empty."""
    scratch: set[str] = set()
    for operator in net.op:
        written = boundary([operator]).written
        scratch.update(written)
        # An operator that lists no outputs leaves it open which of its blobs are results.
        scratch.difference_update(operator.output or written)
    return scratch.difference(net.external_output)
