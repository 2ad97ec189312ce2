"""A net and its weights as a function from inputs to outputs."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

from opcore._errors import NetError, shown
from opcore._misuse import require
from opcore.models._closing import begin_closing
from opcore.models._contents import DeclaredType, ModelContents
from opcore.models._frames import Frames
from opcore.models._interface import Interface
from opcore.models.serving._batching import Batcher
from opcore.models.serving._calls import Call, Limits
from opcore.models.serving._dispatcher import Dispatcher
from opcore.models.serving._stats import ModelStats
from opcore.models.serving._waiting import wait_on_loop, wait_on_thread
from opcore.proto import NetDef
from opcore.runtime._workspace import Workspace
from opcore.runtime.concurrency._cancellation import SIGNAL_CHECK_SECONDS
from opcore.runtime.concurrency._loops import wait_for_event
from opcore.runtime.concurrency._supervision import check_timeout
from opcore.runtime.executor._net import CompiledNet

_LIMITS = {each.name for each in dataclasses.fields(Limits)}
# A shortcut cannot be stopped, but ends well within so many seconds.
_LEAST_TIMEOUT_FOR_SHORTCUTS = 0.01


class Model:
    """Made by `load`. Call it with its `inputs` to get a dict of its `outputs`."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # These are empty unless the model's file declares types.
    input_types: Mapping[str, DeclaredType]
    output_types: Mapping[str, DeclaredType]

    def __init__(
        self,
        net: NetDef,
        workspace: Workspace,
        options: Mapping[str, Any],
        declared: Sequence[str],
        timeout: float | None,
        contents: ModelContents | None = None,
    ) -> None:
        check_timeout(timeout)
        self._limits = limits = Limits(**{k: v for k, v in options.items() if k in _LIMITS})
        types = dataclasses.replace(contents or ModelContents(), net=None, weights={})
        self._settings = dict(options), tuple(declared), timeout, types
        self._timeout = timeout
        self._interface = face = Interface(net, workspace, declared, types, limits.mixes_calls)
        self.workspace = workspace
        self.inputs, self.input_types = face.inputs, face.input_types
        self.outputs, self.output_types = face.outputs, face.output_types
        self.feedable, self.prefilled = face.feedable, face.prefilled
        others = {name: value for name, value in options.items() if name not in _LIMITS}
        self._frames = frames = Frames(net, workspace, face, others, limits.concurrency > 1)
        if limits.mixes_calls and frames.state:
            raise NetError(
                f"the calls of {frames.label} must take turns: {next(iter(frames.state.values()))}",
                hint="Load it without concurrency and max_batch.",
            )
        self._batcher = Batcher(self.inputs, self.input_types) if limits.max_batch > 1 else None
        self._dispatcher = Dispatcher(frames, limits, self._batcher)
        is_patient = timeout is None or timeout >= _LEAST_TIMEOUT_FOR_SHORTCUTS
        self._takes_shortcuts = is_patient and not self._batcher

    @property
    def net(self) -> CompiledNet:
        """What runs in the first frame, as the passes have left it."""
        return self._frames.net

    def __repr__(self) -> str:
        if "_dispatcher" not in vars(self):  # A debugger may ask while it is being loaded.
            return "<Model>"
        inputs = _listed(self.inputs, self.input_types)
        outputs = _listed(self.outputs, self.output_types)
        return f"<Model {shown(self.net.name)}: {inputs} -> {outputs}>"

    def __call__(self, inputs: Mapping[str, Any] | None = None, /, **named: Any) -> dict[str, Any]:
        """Run the net on these inputs. The keyword `timeout` replaces the model's for this call.

        Where the file declares no inputs, any blob that the net reads may be given, and a weight
        then stays until it is given again.
        """
        has_shortcut = self._frames.has_shortcut
        if has_shortcut and self._takes_shortcuts:
            given = named if inputs is None else None if named else inputs
            if type(given) is dict and (results := self._dispatcher.by_shortcut(given)):
                return results
        # Such a net only reads its inputs, and their owner waits here meanwhile.
        call = self._new_call(inputs, named, borrows=has_shortcut)
        return self._interface.presented(self._serve(call))

    async def call_async(
        self, inputs: Mapping[str, Any] | None = None, /, **named: Any
    ) -> dict[str, Any]:
        """A call that holds no thread while it waits. Async kernels run on the caller's loop."""
        return self._interface.presented(await self._serve_async(self._new_call(inputs, named)))

    def add_to(
        self, net: Any, inputs: Mapping[str, Any] | None = None, /, **named: Any
    ) -> dict[str, Any]:
        """Append an operator that runs this model on blobs of a `Net`. Returns its output blobs."""
        from opcore.models._parts import add_part  # Most programs that load a model build no net.

        require(inputs, Mapping | None, "the inputs", "a dict of blobs")
        frames = self._frames
        if frames.has_async or self._keeps_its_limits:
            engine = "AWAITING"
        else:
            engine = "" if frames.may_block else "COMPUTING"
        return add_part(self, net, {**(inputs or {}), **named}, engine, self._interface.check_names)

    def explain(self) -> str:
        """What each pass did to the net or why it declined, and the operators that now run."""
        return self._frames.explain()

    def stats(self) -> ModelStats:
        """Counts of calls, sizes of batches, and percentiles of latency."""
        return self._dispatcher.stats()

    def close(self) -> None:
        """Cancel the calls that are under way, clean up kernels, and let go of the weights."""
        closed, may_wait = begin_closing(self._dispatcher)
        while may_wait and not closed.wait(SIGNAL_CHECK_SECONDS):
            pass

    async def aclose(self) -> None:
        """`close`, for a task whose loop the model's kernels may need for their clean-up."""
        await wait_for_event(begin_closing(self._dispatcher)[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def __reduce__(self) -> tuple[Any, ...]:
        from opcore.models._pickling import packed

        self._dispatcher.require_open()
        return _unpickle, (packed(self._frames, self.prefilled), *self._settings)

    def weights_hint(self, missing: Sequence[str]) -> str:
        """Internal: advice for when these blobs are missing, if they look like weights."""
        return self._interface.weights_hint(missing)

    def call_as_part(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Internal: a call by the operator that `add_to` made."""
        return self._serve(self._call_of_part(inputs))

    async def await_as_part(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Internal: the same, by an asynchronous kernel."""
        return await self._serve_async(self._call_of_part(inputs))

    @property
    def _keeps_its_limits(self) -> bool:
        return self._limits != Limits() or bool(self._frames.state)

    def _call_of_part(self, inputs: dict[str, Any]) -> Call:
        call = self._new_call(inputs, {})
        call.is_unlimited = not self._keeps_its_limits
        return call

    def _new_call(
        self, inputs: Mapping[str, Any] | None, named: dict[str, Any], borrows: bool = False
    ) -> Call:
        timeout = self._timeout
        # A net may have an input of that name, as it could before calls had timeouts.
        if "timeout" in named and ("timeout" not in self.feedable or "timeout" in (inputs or ())):
            check_timeout(timeout := named.pop("timeout"))
        call = Call(self._interface.checked(inputs, named, borrows), timeout)
        if self._interface.has_weights(call.inputs):
            call.is_exclusive = True
        if self._batcher:
            self._batcher.label(call)
        return call

    def _serve(self, call: Call) -> dict[str, Any]:
        dispatcher = self._dispatcher
        try:
            if (results := dispatcher.run_here(call)) is None:
                results = wait_on_thread(dispatcher, call)
        except BaseException as error:
            dispatcher.count(call, error)
            raise
        dispatcher.count(call, None)
        return results

    async def _serve_async(self, call: Call) -> dict[str, Any]:
        try:
            results = await wait_on_loop(self._dispatcher, call)
        except BaseException as error:
            self._dispatcher.count(call, error)
            raise
        self._dispatcher.count(call, None)
        return results


def _listed(names: Sequence[str], types: Mapping[str, DeclaredType]) -> str:
    first = [shown(name) + (f" {types[name]}" if name in types else "") for name in names[:4]]
    return f"[{', '.join(first)}{f' and {len(names) - 4} more' * (len(names) > 4)}]"


def _unpickle(luggage: Any, *settings: Any) -> Model:
    from opcore.models._pickling import unpacked

    return Model(*unpacked(luggage), *settings)
