"""Who may write to an array. All of the runtime's decisions about that are made here.

A kernel may return, keep or view any array, and a user may hold on to `blob.value`. So the runtime
stores a result as it is, and writes over a blob's array, only if nothing else can reach that
memory. Reference counts tell. They are taken only of list items, attributes and results of calls,
never of local variables, whose counts differ between versions of Python.
"""

from collections.abc import Callable
from sys import getrefcount
from types import CoroutineType
from typing import Any

import numpy as np
from numpy import ndarray

from opcore._errors import OperatorError
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.blobs._tracking import TrackedBlob, peek

# The holder, and the argument of getrefcount.
_SOLE_HOLDER = 2
# Below this size NumPy recycles memory faster than a kernel can check a buffer.
REUSE_FROM_BYTES = 1024
_NUMBERS = (np.generic, int, float, complex)


def is_shared(holder: list[Any], index: int, other_holders: int = 0) -> bool:
    """Whether more refer to the very object in a list than the list and so many others."""
    return getrefcount(holder[index]) > _SOLE_HOLDER + other_holders


def is_held(blob: Blob) -> bool:
    """Whether something other than blobs can reach the memory of the blob's array."""
    if type(peek(blob)) is not ndarray:
        return False
    holders = _SOLE_HOLDER
    if type(blob) is TrackedBlob and blob.aliases:
        holders += sum(peek(other) is peek(blob) for other in blob.sharers())
    if getrefcount(peek(blob)) > holders:
        return True
    return type(peek(blob).base) is ndarray and getrefcount(peek(blob).base) > _SOLE_HOLDER


def unshare(blob: Blob, is_contended: Callable[[Blob], bool]) -> None:
    """Before a write in place: leave the old array to whoever has kept it.

    The holder may instead be an operator of a net that is running on another thread. Such nets
    share the blob on purpose, and a copy would lose their updates. It is asked twice, since that
    net may start or end meanwhile.
    """
    if is_held(blob) and not is_contended(blob) and is_held(blob) and not is_contended(blob):
        blob.value = blob.value.copy()


def spare_buffer(blob: Blob) -> "ndarray[Any, Any] | None":
    """The blob's array, if it is worth reusing and overwriting it can disturb nothing."""
    if type(blob.value) is not ndarray or blob.value.nbytes < REUSE_FROM_BYTES:
        return None
    if getrefcount(blob.value) != _SOLE_HOLDER:
        return None
    array = blob.value
    return array if type(array.base) is not ndarray or _is_sole_view(array) else None


def adopt(results: list[Any], index: int, blob: Blob) -> Any:
    """What `blob` may hold of a result: the array itself if nothing else can reach its memory."""
    is_alone = getrefcount(results[index]) == _SOLE_HOLDER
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
        and getrefcount(view.base) == _SOLE_HOLDER
        and view.base.flags.owndata
        and view.base.nbytes == view.nbytes
    )


def _replaces_its_base(view: "ndarray[Any, Any]", blob: Blob) -> bool:
    """As in an in-place Reshape: the blob's old value is the only other way to that memory."""
    if type(blob.value) is not ndarray or blob.value.nbytes != view.nbytes:
        return False
    if view.base is blob.value:
        return getrefcount(blob.value) == _SOLE_HOLDER + 1
    return (
        view.base is blob.value.base
        and getrefcount(view.base) == _SOLE_HOLDER + 1
        and getrefcount(blob.value) == _SOLE_HOLDER
    )
