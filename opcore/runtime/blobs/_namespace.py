"""The blobs of a workspace, by name, and the files that its operators may write."""

import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from opcore._errors import MissingBlobError, OpcoreError, did_you_mean
from opcore._fork import call_after_fork
from opcore._misuse import as_name, as_path, require
from opcore.proto import DeviceOption
from opcore.registry._registry import Registry, default_registry
from opcore.runtime.blobs._blob import Blob


class _NoSuchKey(MissingBlobError, KeyError):
    """A KeyError too, as a mapping must raise. Kernels meet it after a reset by another thread."""


class Namespace:
    """The part of a `Workspace` that knows nothing of nets. That class describes the parameters."""

    def __init__(
        self,
        parent: "Namespace | None",
        forward: Mapping[str, str] | None,
        registry: Registry | None,
        root_folder: str | os.PathLike[str] | None,
        allow_write: Iterable[str | os.PathLike[str]] | None,
    ) -> None:
        if parent is not None:
            require(parent, Namespace, "the parent", "a Workspace")
        if forward is not None:
            require(forward, Mapping, "forward", "a dict of names")
        if registry is not None:
            require(registry, Registry, "the registry", "a Registry")
        own_root = "" if root_folder is None else as_path(root_folder)
        self.root_folder: str = own_root or (parent.root_folder if parent else ".")
        # A file may be written only if it lies within each of these lists of folders.
        self.write_limits: tuple[list[str], ...] = parent.write_limits if parent else ()
        if allow_write is not None:
            is_one = isinstance(allow_write, str | bytes | os.PathLike)
            folders = [allow_write] if is_one else allow_write
            require(folders, Iterable, "allow_write", "a list of folders")
            self.write_limits += ([os.path.realpath(as_path(each)) for each in folders],)
        # None stands for whichever registry is the default at the time.
        self.own_registry: Registry | None = registry or (parent.own_registry if parent else None)
        self._parent = parent
        self._forward = None if forward is None else {str(k): str(v) for k, v in forward.items()}
        self._blobs: dict[str, Blob] = {}
        # Nets stay bound to a blob that is removed, so the same one comes back with its name.
        self._removed: weakref.WeakValueDictionary[str, Blob] = weakref.WeakValueDictionary()
        self._has_removed = False
        self._after_fork()
        call_after_fork(self._after_fork)
        for name in (self._forward or {}).values():
            if parent is None or not parent.has_blob(name):
                raise MissingBlobError(f"blob {name!r} cannot be forwarded: the parent lacks it")

    def _after_fork(self) -> None:
        self._lock = threading.RLock()

    @property
    def registry(self) -> Registry:
        return self.own_registry or default_registry()

    @property
    def blobs(self) -> Mapping[str, Blob]:
        """Every blob that is visible here, by name."""
        return _VisibleBlobs(self)

    @property
    def local_blobs(self) -> Mapping[str, Blob]:
        return MappingProxyType(self._blobs)

    @property
    def is_confined(self) -> bool:
        """Whether it was given `allow_write`. An operator must then open no socket either."""
        return bool(self.write_limits)

    def resolve_path(self, path: str | os.PathLike[str], *, write: bool = False) -> Path:
        """The absolute path that an operator means. With `write`, raises unless that is allowed."""
        found = Path(self.root_folder, as_path(path)).absolute()
        for folders in self.write_limits if write else ():
            if not any(map(Path(os.path.realpath(found)).is_relative_to, folders)):
                raise OpcoreError(
                    f"the net may not write to {str(found)!r}",
                    hint="To let it, name a folder with allow_write or --allow-write.",
                )
        return found

    def has_blob(self, name: object) -> bool:
        return self.find_blob(as_name(name)) is not None

    def create_blob(self, name: object) -> Blob:
        """The visible blob of this name, or else a new, empty one."""
        return self.find_blob(as_name(name)) or self.create_local_blob(name)

    def create_local_blob(self, name: object) -> Blob:
        """A blob of this workspace's own, even if that hides one of its parent's."""
        name = as_name(name)
        with self._lock:
            if name not in self._blobs:
                blob = self._removed.pop(name, None) if self._has_removed else None
                if blob is not None:
                    blob.clear()
                self._blobs[name] = blob or Blob(name, self.own_registry)
            return self._blobs[name]

    def feed_blob(
        self, name: object, value: Any, device_option: DeviceOption | None = None
    ) -> None:
        """Store a copy of `value`, on the device that `device_option` names."""
        name = as_name(name)
        if blob := self.find_blob(name):
            blob.feed(value, device_option)
            return
        # A value that is refused must not leave an empty blob behind.
        staged = Blob(name, self.own_registry)
        staged.feed(value, device_option)
        self.create_local_blob(name).value = staged.value

    def fetch_blob(self, name: object) -> Any:
        """A copy of a tensor, in host memory. Any other object is returned itself."""
        return self.require_blob(as_name(name)).fetch()

    def remove_blob(self, name: object) -> bool:
        """Remove a blob of this workspace's own, and say whether there was one."""
        with self._lock:
            blob = self._blobs.pop(as_name(name), None)
            if blob is not None:
                blob.clear()
                self._removed[blob.name] = blob
                self._has_removed = True
        return blob is not None

    def rename_blob(self, name: object, new_name: object) -> None:
        """Move the value of a blob of this workspace's own to a name that is not in use."""
        blob = self.require_blob(as_name(name))
        if blob is not self._blobs.get(as_name(name)):
            raise OpcoreError(
                f"blob {blob.name!r} belongs to the parent, and cannot be renamed here"
            )
        if self.has_blob(new_name):
            raise OpcoreError(
                f"blob {blob.name!r} cannot take the name {as_name(new_name)!r}, which is in use"
            )
        self.create_local_blob(new_name).value = blob.value
        self.remove_blob(name)

    def find_blob(self, name: str) -> Blob | None:
        """Internal: the visible blob of this name, if there is one."""
        blob = self._blobs.get(name)
        if blob is not None or self._parent is None:
            return blob
        outer = name if self._forward is None else self._forward.get(name)
        return None if outer is None else self._parent.find_blob(outer)

    def require_blob(self, name: str) -> Blob:
        """Internal: the visible blob of this name, or an error that suggests another."""
        if (blob := self.find_blob(name)) is None:
            hint = did_you_mean(name, self.blobs)
            raise MissingBlobError(f"the workspace has no blob {name!r}", hint=hint)
        return blob

    def blob_names(self) -> list[str]:
        """Internal: the names of the visible blobs."""
        names = list(self._blobs.copy())
        if self._forward is not None:
            names += filter(self.has_blob, self._forward)
        elif self._parent is not None:
            names += self._parent.blob_names()
        return list(dict.fromkeys(names))

    def _forget_blobs(self) -> None:
        with self._lock:
            # Running kernels keep their blobs until they end.
            self._blobs.clear()
            self._removed.clear()


class _VisibleBlobs(Mapping[str, Blob]):
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace

    def __getitem__(self, name: object) -> Blob:
        if (blob := self._namespace.find_blob(as_name(name))) is None:
            raise _NoSuchKey(f"the workspace has no blob {as_name(name)!r}")
        return blob

    def __iter__(self) -> Iterator[str]:
        return iter(self._namespace.blob_names())

    def __len__(self) -> int:
        return len(self._namespace.blob_names())
