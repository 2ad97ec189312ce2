"""The format "safetensors", for weights."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors

import opcore

OPCORE_REQUIRES = {
    "safetensors": 'Install the extra: pip install ".[safetensors]" in opcore\'s folder.'
}
# The length of the header in 8 bytes, and the start of its JSON.
_MAGIC = rb'.{4}\x00{4}\{\s*["}]'
_NUMPY_DTYPES = {
    "BOOL": "?",
    "C64": "<c8",
    **{f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)},
    **{f"F{8 * size}": f"<f{size}" for size in (2, 4, 8)},
}
_ML_DTYPES = {
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
}


def _read(path: Path, workspace: opcore.Workspace) -> opcore.ModelContents:
    # The package's NumPy interface knows no float8, so this takes each tensor's bytes.
    deserialize: Any = safetensors.deserialize
    try:
        tensors = dict(deserialize(path.read_bytes()))
        weights = {name: _array(name, **tensors.pop(name)) for name in sorted(tensors)}
        return opcore.ModelContents(weights=weights)
    except safetensors.SafetensorError as error:
        cause = f"it is cut short or damaged ({error})"
    except ValueError as error:
        cause = str(error)
    raise opcore.FileFormatError(f"{str(path)!r} is not a usable safetensors file: {cause}")


def _array(name: str, dtype: str, shape: list[int], data: bytearray) -> "np.ndarray[Any, Any]":
    stored = np.frombuffer(data, _dtype(name, dtype)).reshape(shape)
    return stored.astype(stored.dtype if stored.dtype.isnative else stored.dtype.newbyteorder())


def _dtype(name: str, code: str) -> np.dtype[Any]:
    if code in _NUMPY_DTYPES:
        return np.dtype(_NUMPY_DTYPES[code])
    if code not in _ML_DTYPES:
        raise ValueError(f"the tensor {name!r} has the type {code}, which is not supported")
    try:
        import ml_dtypes
    except ImportError:
        raise ValueError(f"the tensor {name!r} is {code}; run pip install ml_dtypes") from None
    scalar_type: type[np.generic] = getattr(ml_dtypes, _ML_DTYPES[code])
    return np.dtype(scalar_type)


@opcore.hookimpl
def opcore_model_formats() -> dict[str, opcore.ModelFormat]:
    return {"safetensors": opcore.ModelFormat(_read, _MAGIC, weights_only=True)}
