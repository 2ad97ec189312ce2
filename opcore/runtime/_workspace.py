"""A workspace: named blobs, and the nets that have been created over them."""

import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from opcore._collector import without_collector
from opcore._errors import MissingBlobError, NetError, OpcoreError, did_you_mean
from opcore._fork import call_after_fork
from opcore._weak import WeakBag
from opcore.proto import DeviceOption, NetDef, OperatorDef, PlanDef
from opcore.registry._registry import Registry, default_registry
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._handle import RunHandle
from opcore.runtime.executor._net import CompiledNet
from opcore.runtime.executor._pacing import LARGE_NET
from opcore.runtime.plans._plan import PlanRun


class Workspace:
    """A child sees its parent's blobs and writes to them; its new blobs stay its own.

    With `forward`, a map from its names to the parent's, it sees only those. A blob may be named
    by a string or by a `BlobReference`.

    Operators' relative paths start at `root_folder`. If `allow_write` lists folders, or is empty,
    they may write files nowhere else. A child inherits both, and can only narrow the second.
    """

    def __init__(
        self,
        parent: "Workspace | None" = None,
        *,
        forward: Mapping[str, str] | None = None,
        registry: Registry | None = None,
        root_folder: str | os.PathLike[str] | None = None,
        allow_write: Iterable[str | os.PathLike[str]] | None = None,
    ) -> None:
        self.root_folder: str = os.fspath(root_folder or (parent.root_folder if parent else "."))
        self._write_limits: tuple[list[str], ...] = parent._write_limits if parent else ()
        if allow_write is not None:
            folders = [allow_write] if isinstance(allow_write, str | os.PathLike) else allow_write
            self._write_limits += ([os.path.realpath(each) for each in folders],)
        self._parent = parent
        self._forward = None if forward is None else {str(k): str(v) for k, v in forward.items()}
        self._registry: Registry | None = registry or (parent._registry if parent else None)
        self._blobs: dict[str, Blob] = {}
        self._nets: dict[str, CompiledNet] = {}
        # Nets stay bound to a blob that is removed, so the same one comes back with its name.
        self._removed: weakref.WeakValueDictionary[str, Blob] = weakref.WeakValueDictionary()
        self._has_removed = False
        # What a reset must stop: nets, plans and child workspaces.
        self._users: WeakBag[CompiledNet | PlanRun | Workspace, None] = WeakBag()
        self._after_fork()
        call_after_fork(self._after_fork)
        for name in (self._forward or {}).values():
            if parent is None or not parent.has_blob(name):
                raise MissingBlobError(f"blob {name!r} cannot be forwarded: the parent lacks it")
        if parent is not None:
            parent._enlist(self)

    def _after_fork(self) -> None:
        self._lock = threading.RLock()

    @property
    def registry(self) -> Registry:
        return self._registry or default_registry()

    @property
    def blobs(self) -> Mapping[str, Blob]:
        """Every blob that is visible here, by name."""
        return _VisibleBlobs(self)

    @property
    def local_blobs(self) -> Mapping[str, Blob]:
        return MappingProxyType(self._blobs)

    @property
    def nets(self) -> Mapping[str, CompiledNet]:
        return MappingProxyType(self._nets)

    @property
    def is_confined(self) -> bool:
        """Whether it was given `allow_write`. An operator must then open no socket either."""
        return bool(self._write_limits)

    def resolve_path(self, path: str | os.PathLike[str], *, write: bool = False) -> Path:
        """The absolute path that an operator means. With `write`, raises unless that is allowed."""
        found = Path(self.root_folder, path).absolute()
        for folders in self._write_limits if write else ():
            if not any(map(Path(os.path.realpath(found)).is_relative_to, folders)):
                raise OpcoreError(
                    f"the net may not write to {str(found)!r}",
                    hint="To let it, name a folder with allow_write or --allow-write.",
                )
        return found

    def has_blob(self, name: object) -> bool:
        return self._find(_text(name)) is not None

    def create_blob(self, name: object) -> Blob:
        """The visible blob of this name, or else a new, empty one."""
        return self._find(_text(name)) or self.create_local_blob(name)

    def create_local_blob(self, name: object) -> Blob:
        """A blob of this workspace's own, even if that hides one of its parent's."""
        name = _text(name)
        with self._lock:
            if name not in self._blobs:
                blob = self._removed.pop(name, None) if self._has_removed else None
                if blob is not None:
                    blob.clear()
                self._blobs[name] = blob or Blob(name, self._registry)
            return self._blobs[name]

    def feed_blob(
        self, name: object, value: Any, device_option: DeviceOption | None = None
    ) -> None:
        """Store a copy of `value`, on the device that `device_option` names."""
        name = _text(name)
        if blob := self._find(name):
            blob.feed(value, device_option)
            return
        # A value that is refused must not leave an empty blob behind.
        staged = Blob(name, self._registry)
        staged.feed(value, device_option)
        self.create_local_blob(name).value = staged.value

    def fetch_blob(self, name: object) -> Any:
        """A copy of a tensor, in host memory. Any other object is returned itself."""
        return self._require(_text(name)).fetch()

    def remove_blob(self, name: object) -> bool:
        """Remove a blob of this workspace's own, and say whether there was one."""
        with self._lock:
            blob = self._blobs.pop(_text(name), None)
            if blob is not None:
                blob.clear()
                self._removed[blob.name] = blob
                self._has_removed = True
        return blob is not None

    def rename_blob(self, name: object, new_name: object) -> None:
        """Move the value of a blob of this workspace's own to a name that is not in use."""
        blob = self._require(_text(name))
        if blob is not self._blobs.get(_text(name)):
            raise OpcoreError(
                f"blob {blob.name!r} belongs to the parent, and cannot be renamed here"
            )
        if self.has_blob(new_name):
            raise OpcoreError(
                f"blob {blob.name!r} cannot take the name {_text(new_name)!r}, which is in use"
            )
        self.create_local_blob(new_name).value = blob.value
        self.remove_blob(name)

    def create_net(self, net: Any, overwrite: bool = False, **options: Any) -> CompiledNet:
        """Prepare a `Net` or `NetDef` for many runs, and keep it in `nets` under its name.

        The keywords are `type` and the fields of `ExecutorOptions`.
        """
        self.registry.complete_index()
        definition = definition_of(net)
        if not isinstance(definition, NetDef):
            raise NetError(f"a net is a Net or a NetDef, not {type(net).__name__}")
        if definition.name and definition.name in self._nets and not overwrite:
            raise NetError(
                f"the workspace has a net named {definition.name!r} already",
                hint="Pass overwrite=True to replace it.",
            )
        snapshot = NetDef()
        snapshot.CopyFrom(definition)
        compiled = self._nets[definition.name] = self._compile(snapshot, options)
        return compiled

    def delete_net(self, name: object) -> None:
        self._nets.pop(self._net(_text(name)).name)

    def run(
        self,
        runnable: Any,
        *,
        timeout: float | None = None,
        allow_fail: bool = False,
        **options: Any,
    ) -> bool:
        """Run once: a net, an operator or a list of them, a step, a plan, or a created net's name.

        With `allow_fail`, an `OperatorFailedError` makes this return False instead of raising.
        """
        prepared = self._prepare(runnable, options)
        if isinstance(prepared, PlanRun):
            return prepared.run(Cancellation(), timeout, allow_fail)
        return prepared.run(timeout=timeout, allow_fail=allow_fail)

    def run_async(
        self,
        runnable: Any,
        *,
        timeout: float | None = None,
        allow_fail: bool = False,
        **options: Any,
    ) -> RunHandle:
        """Start `run` on another thread."""
        prepared = self._prepare(runnable, options)
        if isinstance(prepared, PlanRun):
            return RunHandle(prepared, lambda token: prepared.run(token, timeout, allow_fail))
        return prepared.run_async(timeout=timeout, allow_fail=allow_fail)

    def reset(self) -> None:
        """Cancel what is running here, and drop all nets and all of its own blobs."""
        self._close("the workspace was reset during the run")
        with self._lock:
            # Running kernels keep their blobs until they end; this workspace just forgets them.
            self._blobs.clear()
            self._removed.clear()

    def _close(self, reason: str) -> None:
        for user, _ in self._users:
            user._close(reason)
        self._nets.clear()

    def _enlist(self, user: "CompiledNet | PlanRun | Workspace") -> None:
        self._users.add(user, None)

    def _forwarded_twice(self) -> list[tuple[str, str]]:
        """Pairs of names that lead to one blob of the parent."""
        first: dict[str, str] = {}
        pairs = [
            (first.setdefault(outer, name), name) for name, outer in (self._forward or {}).items()
        ]
        return [pair for pair in pairs if pair[0] != pair[1]]

    def _compile(self, net: NetDef, options: Mapping[str, Any]) -> CompiledNet:
        if self.is_confined and net.arg:
            from opcore.runtime.observers._tracing import may_trace

            if not may_trace(net, self, options):
                options = {**options, "enable_tracing": False}
        if len(net.op) > LARGE_NET:
            # Its searches through all the new objects would double the time that this takes.
            compiled = without_collector(CompiledNet, net, self, options)
        else:
            compiled = CompiledNet(net, self, options)
        self._enlist(compiled)
        return compiled

    def _prepare(self, runnable: Any, options: Mapping[str, Any]) -> CompiledNet | PlanRun:
        self.registry.complete_index()
        found = definition_of(runnable)
        if isinstance(found, OperatorDef):
            found = [found]
        if isinstance(found, list | tuple) and all(isinstance(op, OperatorDef) for op in found):
            found = NetDef(name="operators", op=found)
        if isinstance(found, NetDef):
            return self._compile(found, options)
        if options:
            raise NetError(
                f"executor options apply only to a net that is not yet created: {options}"
            )
        if isinstance(found, str | CompiledNet):
            return self._net(found) if isinstance(found, str) else found
        if not isinstance(found, PlanDef):
            raise NetError(f"{type(runnable).__name__} is not a net, an operator, a step or a plan")
        plan = PlanRun(found, self)
        self._enlist(plan)
        return plan

    def _net(self, name: str) -> CompiledNet:
        if name not in self._nets:
            hint = did_you_mean(name, self._nets) or "Create it first."
            raise NetError(f"the workspace has no net {name!r}", hint=hint)
        return self._nets[name]

    def _find(self, name: str) -> Blob | None:
        workspace = self
        while (blob := workspace._blobs.get(name)) is None and workspace._parent is not None:
            if workspace._forward is not None:
                if name not in workspace._forward:
                    break
                name = workspace._forward[name]
            workspace = workspace._parent
        return blob

    def _require(self, name: str) -> Blob:
        if (blob := self._find(name)) is None:
            hint = did_you_mean(name, self.blobs)
            raise MissingBlobError(f"the workspace has no blob {name!r}", hint=hint)
        return blob


class _VisibleBlobs(Mapping[str, Blob]):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def __getitem__(self, name: object) -> Blob:
        if (blob := self._workspace._find(_text(name))) is None:
            raise KeyError(name)
        return blob

    def __iter__(self) -> Iterator[str]:
        workspace = self._workspace
        names = dict.fromkeys(workspace._blobs.copy())
        if workspace._forward is not None:
            names |= dict.fromkeys(filter(workspace.has_blob, workspace._forward))
        elif workspace._parent is not None:
            names |= dict.fromkeys(workspace._parent.blobs)
        return iter(names)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _text(name: object) -> str:
    return name.decode() if isinstance(name, bytes) else str(name)


def definition_of(thing: Any) -> Any:
    """The message behind a Net, a Plan or an ExecutionStep of the layer above."""
    if hasattr(type(thing), "_as_plan"):
        thing = thing._as_plan()
    return thing.Proto() if hasattr(type(thing), "Proto") else thing
