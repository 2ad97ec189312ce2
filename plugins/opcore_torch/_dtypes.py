"""Tensors and NumPy arrays over one memory, also for the dtypes that NumPy has from ml_dtypes."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import opcore

# torch and ml_dtypes have the same names for these, but exchange them only as integers.
_ML_DTYPES: dict[str, torch.dtype] = {
    name: getattr(torch, name)
    for name in (
        "bfloat16",
        "float8_e4m3fn",
        "float8_e4m3fnuz",
        "float8_e5m2",
        "float8_e5m2fnuz",
        "float8_e8m0fnu",
    )
}
_NAMES = {dtype: name for name, dtype in _ML_DTYPES.items()}
_INTEGERS_BY_SIZE = {1: torch.uint8, 2: torch.uint16}
# The value of `isbuiltin` for a dtype that another package adds to NumPy.
_ADDED = 2


def torch_has(dtype: np.dtype[Any]) -> bool:
    """Whether a tensor can have this dtype. It cannot hold strings or the 4-bit types."""
    return dtype.name in _ML_DTYPES if dtype.isbuiltin == _ADDED else dtype.kind in "fiubc"


def as_tensor(array: NDArray[Any]) -> Tensor:
    if array.dtype.isbuiltin != _ADDED:
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(f"u{array.itemsize}")).view(_ML_DTYPES[array.dtype.name])


def as_array(tensor: Tensor) -> NDArray[Any]:
    """This copies only a tensor that is on another device, or is negated or conjugated lazily."""
    if tensor.dtype in _NAMES:
        integers = tensor.detach().resolve_neg().view(_INTEGERS_BY_SIZE[tensor.itemsize])
        return integers.numpy(force=True).view(_ml_dtype(_NAMES[tensor.dtype]))
    try:
        return tensor.numpy(force=True)
    except TypeError:
        raise opcore.OperatorError(f"a blob on the CPU cannot hold {tensor.dtype}") from None


def _ml_dtype(name: str) -> np.dtype[Any]:
    try:
        import ml_dtypes

        scalar_type: type[np.generic] = getattr(ml_dtypes, name)
    except (ImportError, AttributeError):
        raise opcore.OperatorError(
            f"a blob on the CPU can hold {name} only with the package ml_dtypes",
            hint='Run pip install "ml_dtypes>=0.5".',
        ) from None
    return np.dtype(scalar_type)
