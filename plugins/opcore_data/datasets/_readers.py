"""What the readers that wrap other readers are built from."""

import weakref
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore.proto import NetDef
from opcore_data.datasets._turns import Shared

_turns: weakref.WeakValueDictionary[str, Shared] = weakref.WeakValueDictionary()
_finding_turn = Shared()


def _is_true(flag: object) -> bool:
    if not isinstance(flag, np.ndarray) or flag.dtype != bool or flag.size != 1:
        raise opcore.OperatorError("a reader's stop blob must be one bool")
    return bool(flag.item())


@opcore.op("RelayStop", blocks=False, outputs=(1, 2))
def relay_stop(should_stop: object) -> tuple[NDArray[np.bool_], NDArray[np.bool_] | None]:
    """Copy a stop flag. A second output, which threads may share, is written only if true."""
    return (np.array(True), np.array(True)) if _is_true(should_stop) else (np.array(False), None)


@opcore.op("DelayRead")
def delay_read(ctx: opcore.Context, *, seconds: float) -> None:
    """Wait for `seconds`, or until the run is cancelled."""
    ctx.cancellation.sleep(seconds)


@opcore.op("ReadTogether", outputs=(1, None), inplace=True, inputs_anywhere=True)
class ReadTogether:
    """Run `nets` until the first output is true. Operators of one `turn` do so one at a time."""

    def __init__(self, ctx: opcore.Context, *, nets: Sequence[NetDef], turn: str) -> None:
        self._ctx = ctx
        self._nets = [ctx.create_net(net) for net in nets]
        self._should_stop = ctx.workspace.blobs[ctx.definition.output[0]]
        with _finding_turn.lock:
            self._shared = _turns.setdefault(turn, Shared())

    def __call__(self, *inputs: object) -> None:
        self._should_stop.value = np.array(False)
        with self._shared.turn(self._ctx.cancellation.sleep):
            for net in self._nets:
                self._ctx.run_net(net)
                if _is_true(self._should_stop.fetch()):
                    return
