"""A frame: a program bound to blobs and to instances of its kernels, for one run at a time."""

import copy
import dataclasses
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from opcore._errors import (
    MissingBlobError,
    NetError,
    OpcoreError,
    OperatorError,
    RunCancelledError,
    UnsupportedOperatorFeature,
    did_you_mean,
)
from opcore.compiler._instructions import Instruction
from opcore.compiler._locations import attach
from opcore.compiler._program import Program
from opcore.compiler._resolution import Placement
from opcore.devices._devices import CPU, Device
from opcore.graph._uses import device_option_of, inner_nets
from opcore.proto import OperatorDef
from opcore.runtime.binding._async_thunks import bind_async
from opcore.runtime.binding._calls import prepare_call
from opcore.runtime.binding._memory import changed_in_place, freeing, unsharing
from opcore.runtime.binding._state import RunState, SharedState
from opcore.runtime.binding._thunks import Binding, Thunk, bind
from opcore.runtime.blobs._blob import Blob, describe
from opcore.runtime.blobs._namespace import Namespace
from opcore.runtime.blobs._tracking import make_aliases, memory_of, peek

if TYPE_CHECKING:
    from opcore.runtime.binding._transfers import SharedCopy

Calls: TypeAlias = dict[Hashable, Callable[..., Any]]


class Host(Namespace):
    """What a frame needs of its workspace."""

    def make_context(
        self, definition: OperatorDef, device: Device, seed: int | None, state: RunState
    ) -> object:
        """Internal: what a kernel gets as `ctx`."""
        raise NotImplementedError


class Frame:
    """It keeps no reference to its workspace, so that a dropped workspace is freed at once."""

    def __init__(
        self,
        program: Program,
        host: Host,
        state: RunState,
        predecessor: "Frame | None" = None,
        shared: Calls | None = None,
    ) -> None:
        """Kernels that have state carry on from the `predecessor`, whose place this frame takes.

        Frames with the same `shared` have one instance of each kernel class that allows it.
        """
        self.shared: Calls | None = predecessor.shared if predecessor else shared
        self.program = program
        self.state = state
        self.blobs = {name: Blob(name, host.own_registry) for name in program.private_names}
        for name, value in program.constants.items():
            self.blobs[name].value = value
        self.thunks: list[Thunk] = []
        self.calls: list[Callable[..., Any]] = []
        # By instruction, the inputs that may have to travel; and the copies that a run shares.
        self.transferring: dict[int, Sequence[Blob]] = {}
        self.copies: dict[Hashable, SharedCopy] = {}
        self.has_transfers = False
        # The calls of the kernels that may have state.
        self.stateful: Calls = dict(predecessor.stateful) if predecessor else {}
        _Binder(self, host).bind_all()

    def with_transfers(self) -> "Frame":
        """The same blobs and kernels, for when a value may lie on a device."""
        # A process that uses no device needs none of these modules.
        from opcore.compiler._transfers import place_transfers
        from opcore.runtime.binding._transfers import Transferring, unless_on_host

        frame, program = copy.copy(self), self.program
        placed, registry = place_transfers(program), program.resolver.registry
        frame.thunks, frame.copies = self.thunks.copy(), {}
        frame.transferring, frame.has_transfers = {}, True
        for index, transfers in placed.items():
            instruction = program.instructions[index]
            placement = instruction.placement
            inputs = [self.blobs[name] if name else _omitted() for name in instruction.inputs]
            outputs = [self.blobs[name] if name else Blob(name) for name in instruction.outputs]
            seen = dataclasses.replace(placement, device=CPU) if placement.on_host else placement
            bind_to = partial(_thunk, self.calls[index], seen, self.state)
            thunk = self.then_freeing(
                index,
                Transferring(
                    placement, transfers, inputs, outputs, bind_to, frame.copies, registry
                ),
            )
            frame.transferring[index] = watched = [inputs[t.position] for t in transfers.inputs]
            if placement.device.type == "cpu":
                thunk = unless_on_host(watched, thunk, self.thunks[index])
            frame.thunks[index] = thunk
        return frame

    def forget_copies(self) -> None:
        """After a run, in which a failure or a fusion may have left some readers out."""
        for each in self.copies.values():
            each.forget()

    def then_freeing(self, index: int, thunk: Thunk) -> Thunk:
        """An instruction's thunk, followed by its part of the memory plan."""
        names = self.program.frees.get(index, ())
        blobs = [self.blobs[name] for name in names if name in self.blobs]
        return freeing(thunk, blobs, self.program.free_from_bytes) if blobs else thunk

    def memory_of(self, name: str) -> Hashable:
        """Equal for names whose blobs are one, or may share memory."""
        blob = self.blobs.get(name)
        return name if blob is None else memory_of(blob)

    def explain(self, index: int, error: BaseException) -> BaseException:
        """The error to raise for one that a kernel raised: usually itself, told where it was."""
        if isinstance(error, RunCancelledError) or not isinstance(error, Exception):
            return error
        instruction = self.program.instructions[index]
        if self.program.names_replaced_operator(error):
            return error
        inputs = [(name, self.blobs[name]) for name in instruction.inputs if name]
        shown = [f"{name!r} {describe(peek(blob))}" for name, blob in inputs[:8]]
        shown += ["..."] * (len(inputs) > 8)
        where = self.program.locate(instruction) + f"; inputs {', '.join(shown)}" * bool(shown)
        if any(note.startswith("in ") for note in getattr(error, "__notes__", ())):
            # It comes from an inner net or an observer, and is none of this kernel's doing.
            return attach(error, where)
        refusals = instruction.placement.kernel.input_errors
        empty = [blob.name for _, blob in inputs if blob.is_empty]
        if empty and isinstance(error, (AttributeError, TypeError, *refusals)):
            message = f"input {empty[0]!r} holds no value: nothing has written it"
            explained = MissingBlobError(message, where=where)
            explained.__cause__ = error
            return explained
        is_refusal = isinstance(error, refusals) and not isinstance(error, OpcoreError)
        if is_refusal and (fault := _wrong_kind(inputs, error)):
            refusal = OperatorError(fault, where=where)
            refusal.__cause__ = error
            return refusal
        return attach(error, where, refusals)


def _wrong_kind(inputs: Sequence[tuple[str, Blob]], error: Exception) -> str:
    """Names the input that a kernel stumbled over, in the place of Python's words about it."""
    for name, blob in inputs:
        value = peek(blob)
        is_tensor = hasattr(value, "shape") and hasattr(value, "dtype")
        is_accused = isinstance(error, AttributeError) and error.name and error.obj is value
        if is_tensor and is_accused:
            return f"input {name!r} is a tensor, where another kind of object is needed"
        if not is_tensor and (is_accused or isinstance(value, bytes | str)):
            cause = "" if is_accused else f": {error}"
            return f"input {name!r} is {_kind_of(value)}, not a tensor{cause}"
    return ""


def _kind_of(value: object) -> str:
    if isinstance(value, bytes | str):
        return "text"
    name = type(value).__name__
    return "None" if value is None else f"a{'n' * (name[0].lower() in 'aeiou')} {name}"


class _Binder:
    """Fills a new frame."""

    def __init__(self, frame: Frame, host: Host) -> None:
        self._frame = frame
        self._program = frame.program
        self._host = host
        self._blobs = frame.blobs
        self._external = set(frame.program.net.external_input)
        self._created: list[Blob] = []

    def bind_all(self) -> None:
        """If this fails, the workspace is left without the blobs that it had begun to add."""
        program, bound = self._program, []
        try:
            for instruction in program.instructions:
                try:
                    bound.append(self._bind(instruction))
                except Exception as error:
                    refusals = instruction.placement.kernel.input_errors
                    explained = attach(error, program.locate(instruction), refusals)
                    raise explained from explained.__cause__
            self._check_outputs()
        except BaseException:
            for blob in self._created:
                if blob.is_empty:
                    self._host.remove_blob(blob.name)
            raise
        thunks = self._frame.thunks
        for index in program.frees:
            thunks[index] = self._frame.then_freeing(index, thunks[index])
        self._frame.program = dataclasses.replace(program, instructions=tuple(bound))

    def _bind(self, instruction: Instruction) -> Instruction:
        """Returns the instruction of the first engine whose kernel accepts the operator."""
        known = self._blobs.get
        inputs = [known(name) or self._input(name) for name in instruction.inputs]
        outputs = [known(name) or self._output(name) for name in instruction.outputs]
        try:
            call = self._call(instruction)
        except UnsupportedOperatorFeature as refusal:
            instruction, call = self._next_engine(instruction, refusal)
        placement, state = instruction.placement, self._frame.state
        kernel = placement.kernel
        for i, o in kernel.aliases.items() if kernel.aliases else ():
            if i < len(inputs) and o < len(outputs):
                make_aliases(inputs[i], outputs[o])
        self._frame.thunks.append(_thunk(call, placement, state, inputs, outputs))
        self._frame.calls.append(call)
        return instruction

    def _next_engine(
        self, declined: Instruction, refusal: UnsupportedOperatorFeature
    ) -> tuple[Instruction, Callable[..., Any]]:
        for instruction in self._program.alternatives(declined):
            try:
                return instruction, self._call(instruction)
            except UnsupportedOperatorFeature as error:
                refusal = error
        raise refusal

    def _call(self, instruction: Instruction) -> Callable[..., Any]:
        definition, placement = instruction.definition, instruction.placement
        kernel, context = placement.kernel, None
        kept, state, shared = self._frame.stateful, self._frame.state, self._frame.shared
        if shared is not None and _is_shareable(instruction):
            kept, state = shared, SharedState()
        key = None if kernel.pure and kept is not shared else _identity(instruction)
        if (call := kept.get(key)) is None:
            if placement.takes_context:
                option = device_option_of(self._program.net, definition)
                seed = option.random_seed if option.HasField("random_seed") else None
                context = self._host.make_context(definition, placement.device, seed, state)
            call = prepare_call(kernel, instruction.arguments, context, placement.arrays)
            if key:
                kept[key] = call
        if instruction.arguments and inner_nets(definition):
            self._add_blobs_of_inner_nets(instruction)
        return call

    def _add_blobs_of_inner_nets(self, instruction: Instruction) -> None:
        reads, may_read, writes, _ = self._program.uses(instruction)
        for name in (*reads, *may_read, *writes):
            if blob := self._host.find_blob(name):
                self._blobs.setdefault(name, blob)

    def _input(self, name: str) -> Blob:
        if not name:
            return _omitted()
        blob = self._host.find_blob(name)
        if blob is None:
            raise MissingBlobError(
                f"input {name!r} is not in the workspace, and no earlier operator writes it",
                hint=did_you_mean(name, self._host.blobs) or "Feed it, or run the init net.",
            )
        if self._external and name not in self._external:
            raise NetError(
                f"input {name!r} is not among the net's external inputs, and no earlier operator "
                "writes it"
            )
        self._blobs[name] = blob
        return blob

    def _output(self, name: str) -> Blob:
        if not name:
            return Blob(name)
        blob = self._host.find_blob(name)
        if blob is None:
            blob = self._host.create_local_blob(name)
            self._created.append(blob)
        self._blobs[name] = blob
        return blob

    def _check_outputs(self) -> None:
        net = self._program.net
        if not net.external_output:
            return
        instructions = self._program.instructions
        written = {name for each in instructions for name in each.outputs}
        for name in net.external_output:
            is_known = name in written or name in self._external
            if not (is_known or any(name in self._program.uses(i).writes for i in instructions)):
                raise NetError(
                    f"external output {name!r} is neither written nor an external input",
                    where=f"net {net.name!r}",
                    hint=did_you_mean(name, written),
                )


def _thunk(
    call: Callable[..., Any],
    placement: Placement,
    state: RunState,
    inputs: Sequence[Blob],
    outputs: Sequence[Blob],
) -> Thunk:
    if placement.is_async:
        binding = Binding(placement, inputs, outputs)
        thunk = bind_async(call, placement.kernel.signature.is_coroutine, binding, state)
    else:
        thunk = bind(call, placement, inputs, outputs)
    changed = changed_in_place(placement, inputs, outputs)
    return unsharing(thunk, changed, state) if changed else thunk


def _omitted() -> Blob:
    omitted = Blob("")
    omitted.value = None
    return omitted


def _is_shareable(instruction: Instruction) -> bool:
    """Inner nets and generators of random numbers serve one run at a time."""
    kernel = instruction.placement.kernel
    if not (kernel.thread_safe and isinstance(kernel.function, type)):
        return False
    return not (kernel.random or inner_nets(instruction.definition))


def _identity(instruction: Instruction) -> Hashable:
    """The same for an operator before and after passes, which may rename a random one's blobs."""
    kernel = instruction.placement.kernel
    parts = instruction.definition.arg if kernel.random else [instruction.definition]
    return instruction.position, kernel, *(part.SerializeToString() for part in parts)
