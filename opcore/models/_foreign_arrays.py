"""Other libraries' arrays, as the inputs or the weights of a model."""

from typing import Any

import numpy as np

from opcore._errors import InputError
from opcore.devices._devices import CPU
from opcore.registry._format import class_names
from opcore.registry._registry import default_registry
from opcore.runtime.blobs._blob import stored_form

_DLPACK_CPU = 1


def from_dlpack(value: Any) -> Any:
    """Anything with DLPack as a NumPy array, which may share its memory. The rest as it is."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return value
    try:
        is_on_host = value.__dlpack_device__()[0] == _DLPACK_CPU
        return np.from_dlpack(value) if is_on_host else np.from_dlpack(value, device="cpu")
    except (BufferError, RuntimeError, TypeError, ValueError) as refusal:
        # DLPack carries no tensor that records gradients, and NumPy takes no bfloat16 from it.
        registry = default_registry()
        for package in (name.partition(".")[0] for name in class_names(value)):
            if registry.providers("array type", package):
                return registry.get("array type", package).unwrap(value, CPU, True)
        if hasattr(value, "__array__"):
            return value
        raise InputError(f"not a {type(value).__name__} that DLPack refuses: {refusal}") from None


def as_blob_value(value: Any) -> Any:
    """A copy of an array of any library, a number or a list, as a blob holds it."""
    try:
        return stored_form(from_dlpack(value))
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"not a {type(value).__name__} that is no array: {error}") from None
