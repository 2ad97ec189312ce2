"""Passes over a net that has run often, which may do the work of several operators at once."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from opcore._errors import LibraryLoadError, NetError
from opcore.proto import OperatorDef
from opcore.registry._kernel import Kernel
from opcore.registry._registry import Registry
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.executor._chain import Chain


class BoundOperator(NamedTuple):
    """An operator as a late pass sees it. The blobs hold what the last run left in them."""

    definition: OperatorDef
    kernel: Kernel[..., Any]
    inputs: Sequence[Blob]
    outputs: Sequence[Blob]


class Fusion(NamedTuple):
    """Stands in for the operators from `start` up to `stop`.

    `attempt` gives their outputs the very same bits and returns True, or else changes nothing and
    returns False, upon which they run as usual.
    """

    start: int
    stop: int
    attempt: Callable[[], bool]


# Takes operators that one thread runs in this order, on the host.
LatePass: TypeAlias = Callable[[Sequence[BoundOperator]], Iterable[Fusion]]


def apply_late_passes(chains: Iterable[Chain], registry: Registry, label: str) -> None:
    import logging

    fused: set[int] = set()
    passes: list[LatePass] = []
    for name in registry.names("late pass"):
        # The net runs as well without one that is not installed or that fails to load.
        with contextlib.suppress(LibraryLoadError, NetError):
            passes.append(registry.get("late pass", name))
    for chain in chains if passes else ():
        count = len(chain.operators) - chain.operators[-1].placement.is_async
        if chain.backend or count < 2:
            continue
        bound = [
            BoundOperator(each.definition, each.placement.kernel, each.inputs, each.outputs)
            for each in chain.operators[:count]
        ]
        chosen: list[Fusion] = []
        for fusion in sorted(
            (f for late_pass in passes for f in late_pass(bound)), key=lambda f: f[:2]
        ):
            if (chosen[-1].stop if chosen else 0) <= fusion.start < fusion.stop <= count:
                chosen.append(fusion)
        chain.fuse(chosen)
        fused.update(each.index for f in chosen for each in chain.operators[f.start : f.stop])
    if fused:
        logging.getLogger("opcore").info("%d operators of %s are now fused", len(fused), label)
