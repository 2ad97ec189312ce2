"""Noticing when a weight that passes have built into a program is no longer what it was."""

import weakref
import zlib
from collections.abc import Callable, Collection, Hashable
from typing import Any

import numpy as np

from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.blobs._ownership import is_held
from opcore.runtime.blobs._tracking import Watch, has_aliases, peek


class Weights:
    """The weights of one attempt at optimising a model. Those that are read are then watched."""

    def __init__(self, workspace: Workspace, varying: Collection[str]) -> None:
        self._workspace = workspace
        self._varying = varying
        self._fingerprints: dict[Blob, Hashable] = {}
        self._arrays: dict[Blob, Callable[[], Any]] = {}
        self._watch = Watch([])

    def is_weight(self, name: str) -> bool:
        blob = self._workspace.find_blob(name)
        if blob is None or name in self._varying or has_aliases(blob):
            return False
        return isinstance(peek(blob), np.ndarray) and peek(blob).dtype != object

    def read(self, name: str) -> Any:
        blob = self._workspace.require_blob(name)
        if blob not in self._fingerprints:
            value = peek(blob)
            self._arrays[blob] = (
                weakref.ref(value) if isinstance(value, np.ndarray) else lambda: value
            )
            self._fingerprints[blob] = _fingerprint(value)
        return peek(blob)

    def start_watching(self) -> None:
        self._watch = Watch(list(self._fingerprints))
        self._watch.reads.update(range(len(self._fingerprints)))
        self.forget_reads()
        # Another thread may have fed a weight since the passes read it.
        for number, blob in enumerate(self._fingerprints):
            if self._arrays[blob]() is not peek(blob):
                self._watch.writes.add(number)

    def stop_watching(self) -> None:
        self._watch.close()

    def are_untouched(self) -> bool:
        return not (self._watch.reads or self._watch.writes)

    def changed(self) -> list[str]:
        """Whatever has had a weight's array in hand may have written to it, so that is compared."""
        watch, names = self._watch, []
        for number in watch.reads | watch.writes if watch.reads or watch.writes else ():
            blob = watch.blobs[number]
            is_unchanged = False
            try:
                watch.reads.discard(number)
                watch.writes.discard(number)
                if is_held(blob) or has_aliases(blob):
                    watch.reads.add(number)
                is_unchanged = _fingerprint(peek(blob)) == self._fingerprints[blob]
            finally:
                # It stays marked until the program is replaced, whatever interrupts that.
                if not is_unchanged:
                    watch.writes.add(number)
                    names.append(blob.name)
        return names

    def forget_reads(self) -> None:
        """After a run, whose kernels only read. A weight that is still held stays marked."""
        watch = self._watch
        for number in watch.reads.copy() if watch.reads else ():
            if not (is_held(watch.blobs[number]) or has_aliases(watch.blobs[number])):
                watch.reads.discard(number)


def _fingerprint(value: Any) -> Hashable:
    if not isinstance(value, np.ndarray) or value.dtype == object:
        return id(value)
    return value.shape, value.dtype, zlib.crc32(np.ravel(value).view(np.uint8).data)
