"""Watching a run. A net with no observer runs its thunks bare."""

from collections.abc import Sequence
from typing import NamedTuple

from opcore._errors import add_note, summarize
from opcore.devices._devices import Device
from opcore.devices._moving import current_stream
from opcore.proto import OperatorDef
from opcore.runtime.binding._frame import Frame
from opcore.runtime.binding._thunks import Thunk
from opcore.runtime.concurrency._events import Event


class OperatorInfo(NamedTuple):
    """An operator as observers see it."""

    position: int
    """Its place in the net as that is run, from 0."""
    definition: OperatorDef
    """Its type, blobs and arguments. Do not change them."""
    engine: str
    """The engine of the kernel that was chosen, or "" for the default one."""
    device: Device
    """Where it runs."""
    chain: int
    """The place of its chain in `CompiledNet.chains`."""
    is_async: bool
    """Whether its kernel is asynchronous, and so may finish on another thread."""
    stream: int | None = None
    """The number of its device's stream, or None if it runs on the host."""


class Observer:
    """Is told of each run and operator of a net, once given to `CompiledNet.add_observer`.

    Override the methods you need. Those about operators are called from several threads. An
    exception from any of them fails the run.
    """

    waits_for_devices = False
    """Whether an operator on a stream is waited for before it is reported as finished."""

    def run_started(self, net_name: str) -> None:
        """Comes before the first operator of each run."""

    def operator_started(self, operator: OperatorInfo) -> None:
        """Comes just before the operator's kernel is called, on the same thread."""

    def operator_finished(self, operator: OperatorInfo) -> None:
        """Follows every `operator_started`, also when the operator has failed."""

    def run_finished(self, net_name: str, error: BaseException | None) -> None:
        """Comes last in each run. `error` is what ended the run, or None if it succeeded."""


def observed(
    thunk: Thunk, frame: Frame, index: int, chain: int, observers: Sequence[Observer]
) -> Thunk:
    instruction = frame.program.instructions[index]
    placement = instruction.placement
    on_host = OperatorInfo(
        index,
        instruction.definition,
        placement.kernel.engine,
        placement.device,
        chain,
        placement.is_async,
    )
    waits = any(observer.waits_for_devices for observer in observers)

    def observed_thunk() -> Event | None:
        launch = current_stream.get() if placement.backend else None
        info = on_host._replace(stream=launch[0]) if launch else on_host

        def report(error: BaseException | None) -> BaseException | None:
            """The error to go on with: the kernel's comes before an observer's."""
            try:
                tell(observers, "operator_finished", info)
            except Exception as other:
                if error is None:
                    return other
                add_note(error, f"an observer also met {summarize(other)}")
            return error

        try:
            tell(observers, "operator_started", info)
            event = thunk()
            if launch and waits:
                launch[1].record().synchronize()
        except BaseException as error:
            report(error)
            raise
        if event is None:
            tell(observers, "operator_finished", info)
            return None
        # The scheduler gets an event of its own, so that a run never ends before its reports.
        reported = Event()

        def pass_on(ended: Event) -> None:
            error = report(ended.exception)
            if error is None:
                reported.succeed()
            else:
                reported.fail(error)

        event.add_callback(pass_on)
        return reported

    return observed_thunk


def tell(observers: Sequence[Observer], method: str, *arguments: object) -> None:
    """Every observer is told, even if one raises. The first error then fails the run."""
    errors = []
    for observer in observers:
        try:
            getattr(observer, method)(*arguments)
        except Exception as error:
            add_note(error, f"in the observer {type(observer).__name__}")
            errors.append(error)
    if errors:
        raise errors[0]
