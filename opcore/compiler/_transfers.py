"""Placing transfers: where each instruction needs its inputs, and where its results must go.

Where a value lies is known only in the run, so a transfer does nothing for one that is in place.
"""

import enum
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from opcore.compiler._program import Program
from opcore.compiler._resolution import Placement


class Place(enum.Enum):
    HOST = enum.auto()
    # That of the operator.
    DEVICE = enum.auto()
    # The same, but integers that are on the host stay there, since they are mostly sizes.
    DEVICE_UNLESS_SIZES = enum.auto()


class Transfer(NamedTuple):
    position: int
    place: Place
    # Equal for all who read one value in one place, and who therefore share one copy of it.
    key: Hashable


class Transfers(NamedTuple):
    inputs: Sequence[Transfer]
    outputs: Place | None


def input_place(placement: Placement, index: int) -> Place | None:
    """None if the kernel takes it wherever it lies. A listed position overrules a trait's True."""
    kernel = placement.kernel
    on_host, anywhere = kernel.host_inputs, kernel.inputs_anywhere
    if _lists(on_host, index):
        return Place.HOST
    if anywhere is True or index in (kernel.aliases or ()):
        return None
    if not _lists(anywhere, index):
        return Place.HOST if placement.on_host or on_host is True else Place.DEVICE
    if placement.on_host:
        # A portable kernel computes with it, and the host's cannot do so on any device's arrays.
        return Place.HOST if kernel.portable else None
    return None if on_host is True or kernel.host_outputs else Place.DEVICE_UNLESS_SIZES


def _lists(positions: Sequence[int] | bool, index: int) -> bool:
    return not isinstance(positions, bool) and index in positions


def _output_place(placement: Placement) -> Place | None:
    """None if they stay where the kernel leaves them."""
    kernel = placement.kernel
    if placement.device.type == "cpu" or kernel.aliases or kernel.inputs_anywhere is True:
        return None
    if kernel.host_outputs:
        return Place.HOST
    return Place.DEVICE if placement.on_host or kernel.host_inputs is True else None


def place_transfers(program: Program) -> dict[int, Transfers]:
    """By instruction, for those that may need any."""
    placed: dict[int, Transfers] = {}
    # The instruction that last wrote each blob, and the last one that may have written any.
    writers: dict[str, int] = {}
    barrier = -1
    # The blobs that the host has computed in this run.
    on_host: set[str] = set()
    for number, instruction in enumerate(program.instructions):
        placement, inputs = instruction.placement, []
        for index, name in enumerate(instruction.inputs):
            place = input_place(placement, index) if name else None
            if place and not (place is Place.HOST and name in on_host):
                target = None if place is Place.HOST else placement.device[:2]
                inputs.append(Transfer(index, place, (name, writers.get(name), barrier, target)))
        outputs = _output_place(placement)
        if inputs or outputs or (placement.on_host and placement.device.type != "cpu"):
            placed[number] = Transfers(inputs, outputs)

        kernel, written = placement.kernel, program.uses(instruction).writes
        writers.update(dict.fromkeys(written, number))
        on_host.difference_update(written)
        reaches = kernel.reaches_workspace
        if reaches(instruction.definition) if callable(reaches) else reaches:
            barrier = number
            on_host.clear()
        passes_on = kernel.aliases or (kernel.inputs_anywhere and not kernel.portable)
        if placement.device.type == "cpu" and kernel.pure and not passes_on:
            on_host.update(instruction.outputs)
    return placed
