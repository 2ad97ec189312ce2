"""A workspace that tells which blobs were asked for."""

from collections.abc import Iterator, Mapping
from typing import Any

from opcore.registry._registry import Registry
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import Blob


class WatchedWorkspace(Workspace):
    """A name counts even if there is no such blob, since in a real net there might be."""

    def __init__(self, registry: Registry) -> None:
        super().__init__(registry=registry)
        self._asked: set[str] = set()

    def touched(self) -> set[str]:
        return self._asked | set(self.local_blobs)

    @property
    def blobs(self) -> Mapping[str, Blob]:
        return _WatchedBlobs(super().blobs, self._asked)

    def has_blob(self, name: object) -> bool:
        self._asked.add(str(name))
        return super().has_blob(name)

    def fetch_blob(self, name: object) -> Any:
        self._asked.add(str(name))
        return super().fetch_blob(name)

    def remove_blob(self, name: object) -> bool:
        self._asked.add(str(name))
        return super().remove_blob(name)


class _WatchedBlobs(Mapping[str, Blob]):
    def __init__(self, blobs: Mapping[str, Blob], asked: set[str]) -> None:
        self._blobs, self._asked = blobs, asked

    def __getitem__(self, name: str) -> Blob:
        self._asked.add(str(name))
        return self._blobs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._blobs)

    def __len__(self) -> int:
        return len(self._blobs)
