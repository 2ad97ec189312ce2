"""`NetBuilder`: collects nets, steps and other builders, and becomes one step."""

from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Any, Self, TypeVar

from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._net import Net
from opcore.frontend._scopes import current as scopes
from opcore.frontend._steps import ExecutionStep, execution_step
from opcore.pipeline import _setup
from opcore.pipeline._scoped import BuildError, Scoped

_Child = TypeVar("_Child")


class NetBuilder(Scoped):
    """While it is open, `ops` adds to it, and its name goes before the names of new nets.

    `initial_scope` names blobs of the workspace that `IfNet` and `WhileNet` blocks may overwrite.
    With `_use_control_ops` it makes one net, which can be differentiated, and refuses steps.
    """

    _runs_once = False

    def __init__(
        self,
        name: str | None = None,
        initial_scope: Iterable[object] | None = None,
        _stop_blob: BlobReference | None = None,
        _fullname: str | None = None,
        _use_control_ops: bool = False,
        _stop_blob_required: bool = False,
    ) -> None:
        self._parent: NetBuilder | None = NetBuilder.current(required=False)
        self.name = _fullname or "/".join(filter(None, (scopes.net_prefix, name)))
        self._initial_scope = set(map(str, initial_scope or ()))
        self._stop_blob = _stop_blob
        self._is_one_net, self._must_stop = _use_control_ops, _stop_blob_required
        self._children: list[Any] = []
        self._net: Net | None = None
        self._is_frozen = False
        self._outer_prefix = ""

    def __str__(self) -> str:
        return self.name or "builder"

    def __enter__(self) -> Self:
        self._check_open()
        self._outer_prefix, scopes.net_prefix = scopes.net_prefix, self.name
        return super().__enter__()

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        scopes.net_prefix = self._outer_prefix
        super().__exit__(error_type, error, traceback)
        self.freeze()
        if error_type is None:
            if self._must_stop and self._stop_blob is None:
                raise BuildError(f"the builder {str(self)!r} needs a stop, such as ops.stop_if")
            self._finish()

    def add(self, child: _Child) -> _Child:
        """Append a net, a step or a builder. Later operators go into a net that is added."""
        self._check_open()
        if self._is_one_net and not _makes_a_net(child):
            raise BuildError(
                "a builder with _use_control_ops holds operators, not steps",
                hint="Use ops.IfNet and ops.WhileNet.",
            )
        self._children.append(child)
        self._net = child if isinstance(child, Net) else None
        return child

    def current_net(self, name: str | None = None) -> Net:
        """The net that takes operators now. A name starts a new one."""
        self._check_open()
        if self._net is None or name is not None:
            return self.add(Net(name or ""))
        return self._net

    def stop_blob(self) -> BlobReference:
        """The blob that ends this builder's step, which then repeats until it is true."""
        if self._is_one_net:
            raise BuildError("a builder with _use_control_ops cannot stop", hint="Use ops.IfNet.")
        if self._stop_blob is None:
            self._check_open()
            # In front, so that what an earlier entry left in the blob is never tested.
            reset = Net("go_on")
            self._stop_blob = reset.Const(False)
            self._children.insert(0, reset)
        return self._stop_blob

    def stop_if(self, blob: object) -> None:
        stop, net = self.stop_blob(), self.current_net()
        if blob != stop:
            # Not in place: one bool may have the shape () and the other (1,).
            net.Copy(net.Or([stop, blob]), stop)
        self._net = None

    def freeze(self) -> None:
        self._is_frozen, self._net = True, None

    def get(self) -> list[Any]:
        """Its nets, steps and builders in order. Nothing can be added afterwards."""
        self.freeze()
        if self._is_one_net and [type(child) for child in self._children] != [Net]:
            whole = Net(str(self))
            for child in self._children:
                net = child if isinstance(child, Net) else child.get()[0]
                whole.AppendNet(net)
                carry_setup(net, whole)
            self._children = [whole]
        return self._children

    @property
    def is_one_net(self) -> bool:
        """Internal: whether it was made with `_use_control_ops`."""
        return self._is_one_net

    def _finish(self) -> None:
        """Called when the block has ended without an error."""

    @property
    def children(self) -> Sequence[Any]:
        """Internal: what it holds so far. Unlike `get`, this leaves it open."""
        return self._children

    def as_step(self, name: str | None = None) -> ExecutionStep:
        """Internal: what `to_execution_step` makes of it."""
        stop = self._stop_blob
        once = True if self._runs_once and stop is not None else None
        return execution_step(name or str(self), self.get(), should_stop_blob=stop, only_once=once)

    def known_blobs(self) -> set[str]:
        """Internal: the blobs that this builder, or one around it, has used so far."""
        known = self._initial_scope | (self._parent.known_blobs() if self._parent else set())
        children = list(self._children)
        for child in children:
            if isinstance(child, Net):
                known |= child.UsedBlobNames()
                children += [each for each in child.get_attributes(BLOCKS) if each not in children]
            elif isinstance(child, NetBuilder):
                children += child.children
            elif isinstance(child, ExecutionStep):
                children += child.Nets()
        return known

    def _check_open(self) -> None:
        if self._is_frozen:
            raise BuildError(f"the builder {str(self)!r} is finished, and takes nothing more")


# The attribute under which a net lists the init and exit blocks that were written beside it.
BLOCKS = "setup_blocks"


def carry_setup(source: Net, target: Net) -> None:
    """Hand a net's init and exit blocks to the net that takes over its operators."""
    for key in (*_setup.KEYS, BLOCKS):
        for each in source.get_attributes(key):
            target.add_attribute(key, each)


def _makes_a_net(child: object) -> bool:
    return isinstance(child, Net) or (isinstance(child, NetBuilder) and child.is_one_net)
