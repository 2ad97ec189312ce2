"""A workspace, and the context that its operators get. Each refers to the other."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from functools import cached_property
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np

from opcore._errors import NetError, did_you_mean, shown
from opcore._limits import NET_DEPTH
from opcore._misuse import as_name, explaining_depth
from opcore._weak import WeakBag
from opcore.compiler._arguments import parse_arguments
from opcore.compiler._program import Program
from opcore.devices._devices import Device, Stream
from opcore.devices._moving import current_stream
from opcore.proto import NetDef, OperatorDef, PlanDef
from opcore.registry._kernel import Kernel
from opcore.registry._registry import Registry
from opcore.runtime.binding._calls import prepare_call
from opcore.runtime.binding._frame import Calls, Host
from opcore.runtime.binding._state import RunState
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._handle import RunHandle
from opcore.runtime.executor._net import CompiledNet
from opcore.runtime.plans._plan import PlanRun

# How many nets are being created around the one that is being created.
_depth = ContextVar("opcore_net_depth", default=0)


class _User(Protocol):
    def shut_down(self, reason: str) -> None: ...


class Workspace(Host):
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
        super().__init__(parent, forward, registry, root_folder, allow_write)
        self._nets: dict[str, CompiledNet] = {}
        # What a reset must stop: nets, plans, child workspaces and kernels that are set up.
        self.users: WeakBag[_User, None] = WeakBag()
        if parent is not None:
            parent.users.add(self, None)

    def __repr__(self) -> str:
        blobs, nets = self.blob_names(), list(self._nets.copy())
        return f"<Workspace: {_counted(blobs, 'blob')}; {_counted(nets, 'net')}>"

    @property
    def nets(self) -> Mapping[str, CompiledNet]:
        """The nets that `create_net` has made here, by name."""
        return MappingProxyType(self._nets)

    def create_net(self, net: Any, overwrite: bool = False, **options: Any) -> CompiledNet:
        """Prepare a `Net` or `NetDef` for many runs, and keep it in `nets` under its name.

        The keywords are `type` and the fields of `ExecutorOptions`.
        """
        return self.create_sharing(net, overwrite, options, None)

    def create_sharing(
        self, net: Any, overwrite: bool, options: Mapping[str, Any], shared: Calls | None
    ) -> CompiledNet:
        """Internal: `create_net`, for a net whose kernels other frames will share."""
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
        compiled = self._nets[definition.name] = self.compile(snapshot, options, shared=shared)
        return compiled

    def delete_net(self, name: object) -> None:
        """Drop a net that `create_net` has made. Its blobs stay."""
        self._nets.pop(self._net(as_name(name)).name, None)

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
        """Start `run` in the background. Runs of one workspace share its blobs."""
        prepared = self._prepare(runnable, options)
        if isinstance(prepared, PlanRun):
            return RunHandle(prepared, lambda token: prepared.run(token, timeout, allow_fail))
        return prepared.run_async(timeout=timeout, allow_fail=allow_fail)

    def reset(self) -> None:
        """Cancel what is running here, and drop all nets and all of its own blobs."""
        self.shut_down("the workspace was reset during the run")
        self._forget_blobs()

    def shut_down(self, reason: str) -> None:
        """Internal: stop and drop the nets and plans, those of child workspaces too."""
        for user, _ in self.users:
            user.shut_down(reason)
        self._nets.clear()

    def compile(
        self,
        net: NetDef,
        options: Mapping[str, Any],
        program: Program | None = None,
        shared: Calls | None = None,
    ) -> CompiledNet:
        """Internal: create a net without keeping it in `nets` or copying its definition."""
        compiled = CompiledNet(net, self, options, program, shared)
        self.users.add(compiled, None)
        return compiled

    def make_context(
        self, definition: OperatorDef, device: Device, seed: int | None, state: RunState
    ) -> "Context":
        """Internal: what a kernel gets as `ctx`."""
        return Context(definition, device, seed, self, state)

    def make_child(self) -> "Workspace":
        """Internal: the workspace of a step that asks for one of its own."""
        return type(self)(self)

    def all_nets(self) -> list[CompiledNet]:
        """Internal: every net that lives here or in a child, inner and unnamed ones included."""
        return [user for user in self.all_users() if isinstance(user, CompiledNet)]

    def all_users(self) -> list[_User]:
        """Internal: all that a reset would stop, in its children too."""
        users = [user for user, _ in self.users]
        children = [user for user in users if isinstance(user, Workspace)]
        return users + [user for child in children for user in child.all_users()]

    def _prepare(self, runnable: Any, options: Mapping[str, Any]) -> CompiledNet | PlanRun:
        self.registry.complete_index()
        found = definition_of(runnable)
        if isinstance(found, OperatorDef):
            found = [found]
        if isinstance(found, list | tuple) and all(isinstance(op, OperatorDef) for op in found):
            found = _net_of(found)
        if isinstance(found, NetDef):
            return self.compile(found, options)
        if options:
            raise NetError(
                f"executor options apply only to a net that is not yet created: {shown(options)}"
            )
        if isinstance(found, str | CompiledNet):
            return self._net(found) if isinstance(found, str) else found
        if not isinstance(found, PlanDef):
            raise NetError(f"{type(runnable).__name__} is not a net, an operator, a step or a plan")
        plan = PlanRun(found, self)
        self.users.add(plan, None)
        return plan

    def _net(self, name: str) -> CompiledNet:
        if (net := self._nets.get(name)) is None:
            hint = did_you_mean(name, self._nets.copy()) or "Create it first."
            raise NetError(f"the workspace has no net {name!r}", hint=hint)
        return net


class Context:
    """One operator's surroundings. It is the same object in `__init__` and in every call."""

    def __init__(
        self,
        definition: OperatorDef,
        device: Device,
        seed: int | None,
        workspace: Workspace,
        current: RunState,
    ) -> None:
        self.definition = definition
        self.num_inputs = len(definition.input)
        self.num_outputs = len(definition.output)
        self.device = device
        self.workspace = workspace
        self._seed = seed
        self._current = current

    @cached_property
    def rng(self) -> "np.random.Generator":
        """This operator's own generator, seeded by its device option's `random_seed`."""
        return np.random.default_rng(self._seed)

    @property
    def cancellation(self) -> Cancellation:
        """The token of the run that is under way."""
        return self._current.token

    @property
    def stream(self) -> Stream | None:
        """The stream on which this call queues its work. None on the host, and if asynchronous."""
        launch = current_stream.get()
        return launch[1] if launch else None

    def create_net(self, net: NetDef, workspace: Workspace | None = None) -> CompiledNet:
        """A net of the operator's own. Run by the kernel, it is cancelled with the outer run."""
        if (depth := _depth.get()) >= NET_DEPTH:
            raise NetError(f"nets may lie at most {NET_DEPTH} deep within each other")
        outer = _depth.set(depth + 1)
        try:
            inner = (workspace or self.workspace).compile(net, {})
        finally:
            _depth.reset(outer)
        inner.state.outer = self._current
        return inner

    def run_net(self, net: CompiledNet) -> None:
        """Run a net as a part of this run, which its failure then stops at once."""
        net.run_as_part(self._current.token)

    def bind_kernel(self, kernel: Kernel[..., Any], definition: OperatorDef) -> Callable[..., Any]:
        """Another kernel as a function of its inputs alone, with the arguments of `definition`.

        It shares this operator's device, workspace and run. No blob is read or written for it.
        """
        signature = kernel.signature
        if signature.is_async:
            raise NetError(f"{kernel.name} is asynchronous, so another kernel cannot call it")
        keywords = parse_arguments(definition, signature, self.workspace.registry.warn_once)
        context = Context(definition, self.device, self._seed, self.workspace, self._current)
        is_plain = kernel.arrays == "numpy"
        arrays = None if is_plain else self.workspace.registry.get("array type", kernel.arrays)
        return prepare_call(kernel, keywords, context, arrays)


def _net_of(operators: Iterable[OperatorDef]) -> NetDef:
    try:
        return NetDef(name="operators", op=operators)
    except Exception:
        with explaining_depth():  # Entered only now, since single operators are run very often.
            raise


def _counted(names: list[str], noun: str) -> str:
    """Such as "2 blobs ['a', 'b']", with only the first few names."""
    return f"{len(names)} {noun}{'s' * (len(names) != 1)}" + f" {shown(names)}" * bool(names)


def definition_of(thing: Any) -> Any:
    """The message behind a Net, a Plan or an ExecutionStep of the layer above."""
    if hasattr(type(thing), "as_plan"):
        thing = thing.as_plan()
    return thing.Proto() if hasattr(type(thing), "Proto") else thing
