"""Memory at fixed addresses, for native code that stands in for operators."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy import ndarray

from opcore.graph._types import TensorType
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.blobs._ownership import is_held, is_shared
from opcore.runtime.blobs._tracking import Watch, has_aliases, peek


class PlannedBuffers:
    """A C-contiguous array for each blob of `types`, in that order.

    After `refresh`, those of the `inputs` have the blobs' values, and those of the `outputs` are
    the blobs' own arrays, which nothing else holds. Only the blobs that something has touched
    since the last time are looked at, so the cost does not grow with their number.
    """

    arrays: "list[ndarray[Any, Any]]"
    # Where each array's data starts. `refresh` keeps it up to date.
    addresses: "ndarray[Any, Any]"

    def __init__(
        self, types: Mapping[Blob, TensorType], inputs: Collection[Blob], outputs: Collection[Blob]
    ) -> None:
        self.arrays = [np.empty(*each) for each in types.values()]
        self.addresses = np.array([array.ctypes.data for array in self.arrays], np.int64)
        self._slots = [(blob, *types[blob], blob in inputs, blob in outputs) for blob in types]
        self._watch = Watch(list(types))
        self._is_current = False

    def refresh(self) -> bool:
        """False, with no blob changed, if an input has another type or a blob has an alias."""
        reads, writes = self._watch.reads, self._watch.writes
        if self._is_current and not reads and not writes:
            return True
        touched = reads | writes if self._is_current else set(range(len(self._slots)))
        # If this is interrupted, the next call looks at them all.
        self._is_current = False
        reads -= touched
        writes -= touched
        for number in touched:
            blob, shape, dtype, is_input, _ = self._slots[number]
            if (is_input and not _has_type(peek(blob), shape, dtype)) or has_aliases(blob):
                return False
        for number in touched:
            blob, _, _, _, is_output = self._slots[number]
            if is_output:
                self._reclaim(number)
                continue
            if is_held(blob):
                reads.add(number)  # Its holder can change it at any time, unnoticed.
            self.arrays[number][...] = peek(blob)
        self._is_current = True
        return True

    def close(self) -> None:
        """Stop watching the blobs, which slows their use a little. They keep their values."""
        self._watch.close()

    def _reclaim(self, number: int) -> None:
        blob, shape, dtype, is_input, _ = self._slots[number]
        is_in_blob = peek(blob) is self.arrays[number]
        if is_shared(self.arrays, number, is_in_blob) or self.arrays[number].shape != shape:
            array = np.empty(shape, dtype)
            # With no call between the two, so that Ctrl-C cannot leave the address behind.
            self.arrays[number], self.addresses[number] = array, array.ctypes.data
        elif is_in_blob:
            return
        if is_input:
            self.arrays[number][...] = peek(blob)
        blob.value = self.arrays[number]
        self._watch.writes.discard(number)


def _has_type(value: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> bool:
    return type(value) is ndarray and value.shape == shape and value.dtype == dtype
