"""Fetching the blobs of the Int8 operators."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from caffe2.python._import_c_extension import named


class Int8Tensor(NamedTuple):
    data: NDArray[Any]
    scale: float
    zero_point: int


def FetchInt8Blob(name: object) -> Int8Tensor:
    """A copy of a quantized blob's integers, with their scale and zero point."""
    from opcore_numpy.int8 import QuantizedTensor

    text = name.decode() if isinstance(name, bytes) else str(name)
    value = named.current.require_blob(text).value
    if not isinstance(value, QuantizedTensor):
        # This is the class that Caffe2's programs catch.
        raise AssertionError(f"blob {text!r} is not quantized, so FetchBlob reads it")
    return Int8Tensor(value.data.copy(), value.scale, value.zero_point)


def FetchInt8BlobRealVal(name: object) -> NDArray[np.float32]:
    """The numbers that a quantized blob stands for."""
    data, scale, zero_point = FetchInt8Blob(name)
    return (data.astype(np.int32) - zero_point).astype(np.float32) * np.float32(scale)
