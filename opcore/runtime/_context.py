"""What a kernel gets through its parameter `ctx`."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property, partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from opcore._errors import NetError
from opcore._limits import NET_DEPTH
from opcore.compiler._arguments import parse_arguments
from opcore.devices._devices import Device
from opcore.proto import NetDef, OperatorDef
from opcore.registry._kernel import Kernel
from opcore.registry._registry import Registry
from opcore.runtime.concurrency._cancellation import Cancellation

if TYPE_CHECKING:
    from opcore.runtime._workspace import Workspace
    from opcore.runtime.executor._net import CompiledNet

# How many nets are being created around the one that is being created.
_depth = ContextVar("opcore_net_depth", default=0)


class NetState:
    """Shared by a net and its operators, which thus need no reference to the net."""

    __slots__ = ("aliases", "token")

    def __init__(self) -> None:
        self.token = Cancellation()
        # Pairs of blob names that share memory, here or in an inner net.
        self.aliases: list[tuple[str, str]] = []


class Context:
    """One operator's surroundings. It is the same object in `__init__` and in every call."""

    def __init__(
        self,
        definition: OperatorDef,
        device: Device,
        seed: int | None,
        workspace: "Workspace",
        current: NetState,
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

    def create_net(self, net: NetDef, workspace: "Workspace | None" = None) -> "CompiledNet":
        """A net of the operator's own. Run by the kernel, it is cancelled with the outer run."""
        if (depth := _depth.get()) >= NET_DEPTH:
            raise NetError(f"nets may lie at most {NET_DEPTH} deep within each other")
        outer = _depth.set(depth + 1)
        try:
            inner = (workspace or self.workspace)._compile(net, {})
        finally:
            _depth.reset(outer)
        self._current.aliases += inner._current.aliases
        return inner

    def run_net(self, net: "CompiledNet") -> None:
        """Run a net as a part of this run, which its failure then stops at once."""
        net._run_as_part(self._current.token)

    def bind_kernel(self, kernel: Kernel[..., Any], definition: OperatorDef) -> Callable[..., Any]:
        """Another kernel as a function of its inputs alone, with the arguments of `definition`.

        It shares this operator's device, workspace and run. No blob is read or written for it.
        """
        signature = kernel.signature
        if signature.is_async:
            raise NetError(f"{kernel.name} is asynchronous, so another kernel cannot call it")
        keywords = parse_arguments(definition, signature, self.workspace.registry.warn_once)
        context = Context(definition, self.device, self._seed, self.workspace, self._current)
        return prepare_call(kernel, keywords, context, self.workspace.registry)


def prepare_call(
    kernel: Kernel[..., Any], keywords: dict[str, Any], context: Context | None, registry: Registry
) -> Callable[..., Any]:
    """A kernel as a function of its inputs. A class is instantiated here.

    An array type's `isolate` hides the calling thread's state from the class and from each call.
    """
    # `bind_kernel` wraps no blobs, so its kernel's array type need not be in the registry.
    is_known = kernel.arrays != "numpy" and registry.providers("array type", kernel.arrays)
    arrays = registry.get("array type", kernel.arrays) if is_known else None
    isolate = getattr(arrays, "isolate", None)
    if isolate is None:
        return _as_function(kernel, keywords, context)
    call: Callable[..., Any] = isolate(isolate(_as_function)(kernel, keywords, context))
    return call


def _as_function(
    kernel: Kernel[..., Any], keywords: dict[str, Any], context: Context | None
) -> Callable[..., Any]:
    call, signature = kernel.function, kernel.signature
    if isinstance(call, type):
        if signature.init_services:
            keywords["ctx"] = context
        call, keywords = call(**keywords).__call__, {}
    if signature.context_comes_first:
        call = partial(call, context)
    elif "ctx" in signature.call_services:
        keywords["ctx"] = context
    return _with_keywords(call, keywords) if keywords else call


def _with_keywords(call: Callable[..., Any], keywords: dict[str, Any]) -> Callable[..., Any]:
    """A plain function is copied with new defaults, which costs nothing per call; partial does."""
    if type(call) is FunctionType:
        code = call.__code__
        keyword_only = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        if all(name in keyword_only for name in keywords):
            copy = FunctionType(code, call.__globals__, None, call.__defaults__, call.__closure__)
            copy.__kwdefaults__ = (call.__kwdefaults__ or {}) | keywords
            return copy
    return partial(call, **keywords)
