"""Keeping blobs from sharing memory, without copying what a kernel has just made.

A reference count tells whether anything else holds an array. Counts are taken only of list items
and attributes, never of local variables, whose counts differ between versions of Python.
"""

from sys import getrefcount
from types import CoroutineType
from typing import Any

import numpy as np
from numpy import ndarray

from opcore._errors import OperatorError
from opcore.runtime.blobs._blob import Blob

# The holder, and the argument of getrefcount.
SOLE_HOLDER = 2
# Below this size NumPy recycles memory faster than a kernel can check a buffer.
REUSE_FROM_BYTES = 1024
_NUMBERS = (np.generic, int, float, complex)


def adopt(results: list[Any], index: int, blob: Blob) -> Any:
    """What `blob` may hold of a result: the array itself if nothing else can reach its memory."""
    is_alone = getrefcount(results[index]) == SOLE_HOLDER
    result = results[index]
    if type(result) is not ndarray:
        if type(result) is CoroutineType:
            result.close()
            raise OperatorError("the kernel returned a coroutine, but is not itself `async def`")
        if isinstance(result, str | bytes) and isinstance(result, np.generic):
            return np.array(bytes(result) if isinstance(result, bytes) else result.encode(), object)
        return np.array(result, order="C") if isinstance(result, (*_NUMBERS, ndarray)) else result
    if result is blob.value:
        return result
    if not is_alone or not result.flags.carray:
        return result.copy()
    if result.base is None or _is_sole_view(result) or _replaces_its_base(result, blob):
        return result
    return result.copy()


def _is_sole_view(view: "ndarray[Any, Any]") -> bool:
    return (
        type(view.base) is ndarray
        and getrefcount(view.base) == SOLE_HOLDER
        and view.base.flags.owndata
        and view.base.nbytes == view.nbytes
    )


def _replaces_its_base(view: "ndarray[Any, Any]", blob: Blob) -> bool:
    """As in an in-place Reshape: the blob's old value is the only other way to that memory."""
    if type(blob.value) is not ndarray or blob.value.nbytes != view.nbytes:
        return False
    if view.base is blob.value:
        return getrefcount(blob.value) == SOLE_HOLDER + 1
    return (
        view.base is blob.value.base
        and getrefcount(view.base) == SOLE_HOLDER + 1
        and getrefcount(blob.value) == SOLE_HOLDER
    )


def spare_buffer(blob: Blob) -> "ndarray[Any, Any] | None":
    """The blob's array, if it is worth reusing and overwriting it can disturb nothing."""
    if type(blob.value) is not ndarray or blob.value.nbytes < REUSE_FROM_BYTES:
        return None
    if getrefcount(blob.value) != SOLE_HOLDER:
        return None
    array = blob.value
    return array if type(array.base) is not ndarray or _is_sole_view(array) else None
