"""What the reader of a format gives, and the types that a file declares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from opcore._errors import InputError
from opcore._misuse import explains_misuse
from opcore.models._foreign_arrays import as_blob_value
from opcore.proto import NetDef
from opcore.runtime.blobs._blob import describe

_WIDENINGS = {"b": "biuf", "i": "iuf", "u": "iuf", "f": "f"}


@dataclass(frozen=True)
class DeclaredType:
    """The type of a tensor that a model takes or gives. None is "not declared".

    A size is a number, or else a name or None for an axis that may have any size. Text has the
    dtype `object`. A format whose models take other things than tensors makes subclasses.
    """

    dtype: np.dtype[Any] | None = None
    shape: tuple[int | str | None, ...] | None = None

    @explains_misuse
    def __post_init__(self) -> None:
        if self.dtype is not None:
            # Blobs hold arrays in the machine's own byte order.
            dtype = np.dtype(self.dtype)
            object.__setattr__(self, "dtype", dtype if dtype.isnative else dtype.newbyteorder("="))

    def __str__(self) -> str:
        name = "tensor" if self.dtype is None else str(self.dtype).replace("object", "string")
        if self.shape is None:
            return name
        return f"{name}[{', '.join('?' if size is None else str(size) for size in self.shape)}]"

    def to_blob(self, given: Any) -> Any:
        """A copy of what a caller gave, for a blob to hold. Raises `InputError` if it does not fit.

        The message follows "must be <this type>, ".
        """
        array = given.copy() if _is_plain_array(given) else self._converted(given)
        if not self.fits(array):
            raise InputError(f"not {describe(array)}")
        return array

    def from_blob(self, fetched: Any) -> Any:
        """What a caller gets for the fetched value of an output. Text is given as `str`."""
        if self.dtype is None or self.dtype.kind != "O":
            return fetched
        texts = [each.decode(errors="surrogateescape") for each in fetched.flat]
        return np.array(texts, object).reshape(fetched.shape)

    def _converted(self, given: Any) -> "np.ndarray[Any, Any]":
        array = as_blob_value(given)
        array = np.array(array, object) if isinstance(array, bytes) else array
        if not isinstance(array, np.ndarray):
            is_list = isinstance(given, list | tuple)
            raise InputError(
                "not a list that is no array" if is_list else f"not {type(given).__name__}"
            )
        if array.dtype == object and not all(isinstance(each, bytes) for each in array.flat):
            raise InputError("not an array of objects other than text")
        has_own_dtype = not isinstance(given, int | float | list | tuple)
        if has_own_dtype or self.dtype is None or array.dtype == self.dtype:
            return array
        # Python's numbers have no dtype, so they take the declared one if it can hold them.
        kind = "f" if "float" in self.dtype.name else self.dtype.kind
        if array.size and kind not in _WIDENINGS.get(array.dtype.kind, ""):
            return array
        converted = array.astype(self.dtype)
        if kind in "iu" and (converted != array).any():
            raise InputError("which cannot hold the numbers given")
        return converted

    def fits(self, array: "np.ndarray[Any, Any]") -> bool:
        """Internal: whether it has the declared dtype and shape."""
        if self.dtype is not None and array.dtype != self.dtype:
            return False
        if self.shape is None:
            return True
        if array.ndim != len(self.shape):
            return False
        for wanted, size in zip(self.shape, array.shape, strict=True):
            if wanted != size and type(wanted) is int:
                return False
        return True


def _is_plain_array(value: object) -> bool:
    return type(value) is np.ndarray and value.dtype.kind in "fiub" and value.dtype.isnative


@dataclass(frozen=True)
class ModelContents:
    """A model with its weights, or with no `net` only weights."""

    # Its `external_output` gives the order of a call's results.
    net: NetDef | None = None
    # These become the blobs' values as they are, so nothing else may hold them.
    weights: Mapping[str, Any] = field(default_factory=dict)
    # If declared, a call takes no others. One that is among the weights too may be left out.
    inputs: Mapping[str, DeclaredType] | None = None
    outputs: Mapping[str, DeclaredType] = field(default_factory=dict)
