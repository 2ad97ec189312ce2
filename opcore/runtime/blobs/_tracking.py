"""Blobs whose reads and writes must be noticed: those that have aliases, and watched ones.

Operators reach `blob.value` directly, millions of times a second, so an ordinary blob has no code
there. One that needs some is given the class `TrackedBlob`, in which `value` is a property. Every
way of writing a blob then goes through it: operators of any net, `feed`, and kernels that use
their workspace.
"""

import threading
import weakref
from collections.abc import Hashable, Sequence
from typing import Any, cast

import numpy as np
from numpy import ndarray

from opcore._fork import call_after_fork
from opcore._weak import WeakBag
from opcore.runtime.blobs._blob import EMPTY, Blob

# The value of a blob, read and written without anything noticing.
peek, _store = vars(Blob)["value"].__get__, vars(Blob)["value"].__set__


class _Tracking:
    def __init__(self) -> None:
        # Changes whenever two blobs become aliases, so that schedules can tell when they are old.
        self.alias_count = 0
        self._after_fork()
        call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        self.lock = threading.RLock()


tracking = _Tracking()


class TrackedBlob(Blob):
    __slots__ = ()
    # The blobs that it may share memory with, itself included.
    _aliases: "WeakBag[TrackedBlob, None] | None"
    # For each `Watch`: the watch, this blob's number in it, and its sets of reads and writes.
    _watchers: "tuple[tuple[weakref.ref[Watch], int, set[int], set[int]], ...]"

    @property
    def value(self) -> Any:
        value = peek(self)
        for _, number, reads, _ in self._watchers:
            reads.add(number)
        return value

    @value.setter
    def value(self, new: Any) -> None:
        old = peek(self)
        if self._aliases is not None and new is not old and _fits(new, old):
            new = self._write_through(new, old)
        self.rebind(new)

    @property
    def is_empty(self) -> bool:
        return peek(self) is EMPTY

    def fetch(self) -> Any:
        return self._fetched(peek(self))

    def rebind(self, value: Any) -> None:
        """Hold another value, and leave the aliases as they are."""
        try:
            _store(self, value)
        finally:
            for _, number, _, writes in self._watchers:
                writes.add(number)

    def sharers(self) -> "list[TrackedBlob]":
        """The other blobs whose values now lie in the same memory as its own."""
        others = [other for other, _ in self._aliases or () if other is not self]
        return [other for other in others if _overlap(peek(other), peek(self))]

    def _write_through(self, new: Any, old: Any) -> Any:
        """Let the aliases see `new`, and return what this blob is to hold."""
        sharers = self.sharers()
        if all(peek(other) is old or _is_whole_view(peek(other), old) for other in sharers):
            # They all move to the new memory, so whoever has kept the old one sees no change.
            for other in sharers:
                shape = peek(other).shape
                other.rebind(new if shape == new.shape else new.reshape(shape))
            return new
        old[...] = new.reshape(old.shape)
        for other in sharers:
            other.rebind(peek(other))
        return old if old.shape == new.shape else old.reshape(new.shape)

    @classmethod
    def of(cls, blob: Blob) -> "TrackedBlob":
        """The same object. The caller holds `tracking.lock`."""
        tracked = cast("TrackedBlob", blob)
        if not isinstance(blob, TrackedBlob):
            cls._begin(tracked)
        return tracked

    def _begin(self) -> None:
        self._aliases, self._watchers = None, ()
        self.__class__ = TrackedBlob

    @property
    def aliases(self) -> "WeakBag[TrackedBlob, None] | None":
        return self._aliases

    def join(self, group: "WeakBag[TrackedBlob, None]") -> None:
        group.add(self, None)
        self._aliases = group
        self.rebind(peek(self))

    def set_watch(self, watch: "Watch", number: int | None) -> None:
        """Begin to tell `watch`, or with None stop. Watches that have been dropped go too."""
        kept = [each for each in self._watchers if each[0]() not in (None, watch)]
        if number is not None:
            kept.append((weakref.ref(watch), number, watch.reads, watch.writes))
        self._watchers = tuple(kept)
        if not kept and self._aliases is None:
            self.__class__ = Blob  # type: ignore[assignment]


class Watch:
    """Notes which of some blobs, by number, have had their `value` read and which written."""

    def __init__(self, blobs: Sequence[Blob]) -> None:
        self.blobs = blobs
        self.reads: set[int] = set()
        self.writes: set[int] = set()
        with tracking.lock:
            for number, blob in enumerate(blobs):
                TrackedBlob.of(blob).set_watch(self, number)

    def close(self) -> None:
        with tracking.lock:
            for blob in self.blobs:
                TrackedBlob.of(blob).set_watch(self, None)


def make_aliases(first: Blob, second: Blob) -> None:
    """From now on these two may share memory, and every net orders its uses of them as one."""
    with tracking.lock:
        if memory_of(first) is not memory_of(second):
            one, other = TrackedBlob.of(first), TrackedBlob.of(second)
            if one.aliases is None:
                one.join(WeakBag())
            for member in [each for each, _ in other.aliases] if other.aliases else [other]:
                member.join(cast("WeakBag[TrackedBlob, None]", one.aliases))
            tracking.alias_count += 1


def memory_of(blob: Blob) -> Hashable:
    """One object for all the blobs that may share memory."""
    return (blob.aliases if isinstance(blob, TrackedBlob) else None) or blob


def has_aliases(blob: Blob) -> bool:
    return memory_of(blob) is not blob


def _fits(new: Any, old: Any) -> bool:
    """As in Caffe2, a write that needs other memory than the old value's parts a blob from it."""
    if type(new) is ndarray and type(old) is ndarray:
        return new.size == old.size and new.dtype == old.dtype
    is_tensor = type(new) is type(old) and hasattr(new, "shape") and hasattr(new, "dtype")
    return is_tensor and (new.shape, new.dtype) == (old.shape, old.dtype)


def _overlap(a: Any, b: Any) -> bool:
    return a is b or (type(a) is ndarray and type(b) is ndarray and np.may_share_memory(a, b))


def _is_whole_view(view: "ndarray[Any, Any]", array: "ndarray[Any, Any]") -> bool:
    is_dense = view.flags.c_contiguous and array.flags.c_contiguous
    return is_dense and _fits(view, array) and view.ctypes.data == array.ctypes.data
