"""`Scalar`: one column."""

import logging
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from opcore._errors import NetError
from opcore._misuse import explains_misuse
from opcore.frontend._blob_reference import BlobReference
from opcore.pipeline.schema._field import Field, Metadata, column_label

UNTYPED = np.dtype(np.void)


class Scalar(Field):
    """A column, whose `dtype` may be `(type, shape of a row)`. Calling it gives its value."""

    @explains_misuse
    def __init__(
        self, dtype: Any = None, blob: Any = None, metadata: Metadata | None = None
    ) -> None:
        super().__init__(())
        self._width = 1
        self._metadata: Metadata | None = None
        self._blob: Any = None
        self.set(dtype, blob, metadata, unsafe=True)

    def __repr__(self) -> str:
        return f"Scalar({self.dtype!r}, {self._blob!r}, {self._metadata!r})"

    def get(self) -> Any:
        return self.field_blobs()[0]

    __call__ = get

    def id(self) -> int:
        """Its position among the columns of the whole schema."""
        return int(self.slice().start)

    def field_type(self) -> np.dtype[Any]:
        return self.dtype

    @property
    def metadata(self) -> Metadata | None:
        return self._metadata

    def set_metadata(self, value: Metadata) -> None:
        if not isinstance(value, Metadata):
            raise NetError(f"a column's metadata is a Metadata, not {type(value).__name__}")
        _check_limit(value, self.dtype)
        self._metadata = value

    def set_type(self, dtype: Any) -> None:
        declared = _as_dtype(dtype)
        _check_limit(self._metadata, declared)
        self._declared = declared
        self.dtype: np.dtype[Any] = declared

    def set_value(
        self, blob: Any, throw_on_type_mismatch: bool = False, unsafe: bool = False
    ) -> None:
        _warn_of_change(unsafe)
        self.store(blob, throw_on_type_mismatch)

    def set(
        self,
        dtype: Any = None,
        blob: Any = None,
        metadata: Metadata | None = None,
        unsafe: bool = False,
    ) -> None:
        _warn_of_change(unsafe)
        self.set_type(dtype)
        if metadata is not None:
            self.set_metadata(metadata)
        self.store(blob)

    def clone(self, keep_blobs: bool = True) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), _parent=(None, 0))
        if not keep_blobs:
            copy.store(None)
        return copy

    def field_names(self) -> list[str]:
        return [""]

    def all_scalars(self) -> "list[Scalar]":
        return [self]

    @property
    def held(self) -> Any:
        """Internal: its array or blob, or None."""
        return self._blob

    def store(self, value: Any, strict: bool = False, name: str = "") -> None:
        """Internal: `set_value`, with the column's name for errors."""
        dtype, column = self._declared, column_label(name)
        if isinstance(value, str | bytes):
            raise ValueError(
                f"{column} is given the bare string {value!r}. "
                "Name a blob with a BlobReference, or put text in a list."
            )
        if value is None or isinstance(value, BlobReference):
            pass
        elif dtype == UNTYPED:
            if not isinstance(value, np.ndarray):
                raise NetError(
                    f"{column} has no dtype, so it takes an array or a BlobReference, "
                    f"not {type(value).__name__}"
                )
        else:
            if strict and isinstance(value, np.ndarray) and not _is_of_type(value, dtype.base):
                raise NetError(f"{column} is declared as {dtype.base}, and holds {value.dtype}")
            value = _converted(value, dtype)
            if value.ndim > 1:
                dtype = np.dtype((dtype.base, value.shape[1:]))
        self.dtype, self._blob = dtype, value


def _as_dtype(dtype: Any) -> np.dtype[Any]:
    if isinstance(dtype, tuple) and len(dtype) == 2:
        base, shape = dtype
        if base is not None and np.dtype(base) == UNTYPED:
            raise TypeError("a column without a type cannot have the shape of a row")
        dtype = (base, (shape,) if isinstance(shape, int) else shape)
    result: np.dtype[Any] = UNTYPED if dtype is None else np.dtype(dtype)
    if result.base.fields:
        raise TypeError(f"a column cannot have the structured dtype {result}; see from_dtype")
    return result


def _check_limit(metadata: Metadata | None, dtype: np.dtype[Any]) -> None:
    if metadata and metadata.categorical_limit is not None and dtype.base.kind not in "iu":
        raise NetError(f"a categorical_limit needs a column of integers, not of {dtype}")


def _warn_of_change(unsafe: bool) -> None:
    if not unsafe:
        logging.getLogger("opcore").warning(
            "a Scalar is changed in place, which all who hold its record will see; "
            "pass unsafe=True if that is meant"
        )


def _is_of_type(array: NDArray[Any], dtype: np.dtype[Any]) -> bool:
    return array.dtype == dtype or {array.dtype.kind, dtype.kind} <= set("SUO")


def _converted(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    array = _text(value) if dtype.base.kind == "U" else np.array(value, dtype.base)
    if array.shape == (0,):
        return array.reshape(0, *dtype.shape)
    return array if array.ndim or isinstance(value, np.ndarray) else array.reshape(1)


def _text(value: Any) -> NDArray[Any]:
    """Blobs hold text as UTF-8, whereas NumPy decodes ASCII alone and drops trailing zeros."""
    items = np.array(value, object)
    texts = [
        each.decode(errors="surrogateescape") if isinstance(each, bytes) else str(each)
        for each in items.flat
    ]
    loses_zeros = any(each.endswith("\0") for each in texts)
    return np.array(texts, object if loses_zeros else str).reshape(items.shape)
