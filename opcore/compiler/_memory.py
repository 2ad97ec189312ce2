"""The memory plan: emptying each intermediate blob as soon as all its readers have run."""

import dataclasses
from collections.abc import Iterable

from opcore.compiler._ordering import parents_of
from opcore.compiler._program import Program
from opcore.graph._dependencies import ancestry
from opcore.graph._liveness import final_readers

# How far beyond a blob's last reader to look for an instruction that waits for all its readers.
_LOOK_AHEAD = 256


def plan_memory(program: Program, keep: Iterable[str], from_bytes: int = 0) -> Program:
    """Branches may run side by side, so a blob that several read is emptied where they join."""
    instructions, frees = program.instructions, dict[int, list[str]]()
    ancestors = [] if program.options.in_order else ancestry(parents_of(program))

    def follows(index: int, other: int) -> bool:
        return program.options.in_order or bool(ancestors[index] >> index - other & 1)

    for name, readers in final_readers(map(program.uses, instructions), keep).items():
        for index in range(readers[-1], min(readers[-1] + _LOOK_AHEAD, len(instructions))):
            if all(follows(index, reader) for reader in readers):
                frees.setdefault(index, []).append(name)
                break
    return dataclasses.replace(program, frees=frees, free_from_bytes=from_bytes)
