"""Emptying a net's intermediate blobs as soon as it is done with them."""

import itertools
from collections.abc import Sequence

from opcore.graph._liveness import last_uses
from opcore.graph._uses import inner_nets, uses
from opcore.proto import NetDef
from opcore.runtime.binding._operator import Operator
from opcore.runtime.binding._steps import Step
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.concurrency._events import Event
from opcore.runtime.executor._schedule import blob_uses


def free_after_last_use(
    operators: Sequence[Operator], net: NetDef, aliases: Sequence[tuple[str, str]]
) -> None:
    keep = [*net.external_input, *net.external_output, *itertools.chain(*aliases)]
    _, writes = blob_uses(operators)
    blobs: dict[str, Blob] = {}
    for operator, written in zip(operators, writes, strict=True):
        blobs.update(zip(operator.output_names, operator.outputs, strict=True))
        # An inner net may not run, and then the value from before counts.
        if inner_nets(operator.definition):
            keep += written
    for index, names in last_uses([uses(each.definition) for each in operators], keep).items():
        operators[index].ufunc = None
        operators[index].step = _then_clear(operators[index].step, [blobs[name] for name in names])


def _then_clear(step: Step, blobs: Sequence[Blob]) -> Step:
    def clear(event: Event | None) -> None:
        for blob in blobs if event is None or event.exception is None else ():
            blob.clear()

    def freeing_step() -> Event | None:
        event = step()
        if event is None:
            clear(None)
        else:
            event.add_callback(clear)
        return event

    return freeing_step
