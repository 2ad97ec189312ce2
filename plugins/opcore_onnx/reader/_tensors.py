"""The values of a model's tensors, wherever its file keeps them."""

import math
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opcore import import_whole
from opcore_onnx._common import NATIVE_TYPES, dtype_of
from opcore_onnx._messages import messages

# NumPy's limit. Multiplying out a million dimensions would take minutes.
_MOST_DIMENSIONS = 64


def tensor_value(tensor: messages.TensorProto, model_file: Path | None) -> NDArray[Any]:
    """A new array. Text is bytes, as in every blob."""
    try:
        dtype, shape = dtype_of(tensor.data_type), _shape(tensor.dims[:])
        bits = _bits_of(dtype)
        needed = -(-math.prod(shape) * bits // 8)
        if dtype.kind == "O":
            _require_size(len(tensor.string_data), math.prod(shape), "strings", shape)
            return np.array(tensor.string_data[:], object).reshape(shape)
        if tensor.data_location == messages.TensorProto.EXTERNAL:
            data = _external_bytes(tensor, needed, model_file)
            if bits >= 8:
                return data.view(dtype).reshape(shape)
            tensor = messages.TensorProto(
                data_type=tensor.data_type, dims=shape, raw_data=bytes(data)
            )
        elif tensor.HasField("raw_data"):
            _require_size(len(tensor.raw_data), needed, "bytes", shape)
            if tensor.data_type in NATIVE_TYPES and not tensor.HasField("segment"):
                stored = np.frombuffer(tensor.raw_data, dtype.newbyteorder("<"))
                return stored.reshape(shape).astype(dtype)
        else:
            import_whole("onnx")
            from onnx.helper import tensor_dtype_to_field

            stored = getattr(tensor, tensor_dtype_to_field(tensor.data_type))
            count = needed if bits < 6 else math.prod(shape) * (2 if dtype.kind == "c" else 1)
            _require_size(len(stored), count, "values", shape)
        import_whole("onnx")
        from onnx.numpy_helper import to_array

        return np.array(to_array(tensor))
    except ValueError as error:
        subject = f"the tensor {tensor.name!r}" if tensor.name else "a constant"
        raise ValueError(f"{subject} cannot be read: {error}") from None


def sparse_value(sparse: messages.SparseTensorProto, model_file: Path | None) -> NDArray[Any]:
    """As a dense array."""
    values, indices = (tensor_value(part, model_file) for part in (sparse.values, sparse.indices))
    try:
        dense = np.zeros(_shape(sparse.dims[:]), values.dtype)
        if values.dtype == object:
            dense[...] = b""
        if indices.ndim == 1:
            indices = np.transpose(np.unravel_index(indices, dense.shape))
        dense.flat[np.ravel_multi_index(tuple(indices.T), dense.shape)] = values
    except (ValueError, MemoryError) as error:
        name = sparse.values.name
        raise ValueError(f"the sparse tensor {name!r} cannot be read: {error}") from None
    return dense


def _shape(sizes: list[int]) -> list[int]:
    if len(sizes) > _MOST_DIMENSIONS:
        raise ValueError(f"it has more than {_MOST_DIMENSIONS} dimensions")
    if min(sizes, default=0) < 0:
        raise ValueError(f"its shape is {sizes}")
    return sizes


def _bits_of(dtype: np.dtype[Any]) -> int:
    """In a file. The smallest types are packed there, and have a byte each in memory."""
    small = re.match(r"(?:u?int|float)([246])(?![0-9])", dtype.name)
    return int(small[1]) if small else 8 * dtype.itemsize


def _require_size(held: int, needed: int, unit: str, shape: list[int]) -> None:
    if held != needed:
        raise ValueError(f"it holds {held} {unit}, where its shape {shape} needs {needed}")


def _external_bytes(
    tensor: messages.TensorProto, size: int, model_file: Path | None
) -> NDArray[Any]:
    place = {entry.key: entry.value for entry in tensor.external_data}
    location, offset = place.get("location", ""), int(place.get("offset") or 0)
    if model_file is None:
        raise ValueError(f"its data is in {location!r}\nLoad the model by its path.")
    path = _permitted(location, model_file)
    _require_size(int(place.get("length") or size), size, "bytes", tensor.dims[:])
    if not 0 <= offset <= path.stat().st_size - size:
        raise ValueError(f"its data file {location!r} is cut short, or is another model's")
    return np.fromfile(path, np.uint8, size, offset=offset)


def _permitted(location: str, model_file: Path) -> Path:
    """In a Hugging Face cache, the model and its data are both links into one other folder."""
    folder = model_file.parent
    path = Path(os.path.realpath(folder / location))
    is_named_inside = not os.path.isabs(location) and ".." not in Path(location).parts
    lies_inside = path.is_relative_to(folder.resolve())
    if not (is_named_inside and (lies_inside or path.parent == model_file.resolve().parent)):
        raise ValueError(f"its data file {location!r} lies outside the model's folder")
    if not path.is_file():
        raise ValueError(
            f"its data file {location!r} is missing\nKeep that file in the model's folder."
        )
    return path
