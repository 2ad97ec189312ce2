"""The order in which a program's instructions must run, and the chains that follow from it."""

from collections.abc import Callable, Hashable

from opcore.compiler._program import Program
from opcore.graph._chains import chains, inference_groups, parents_between
from opcore.graph._dependencies import dependencies, reduce_transitively


def parents_of(program: Program, memory_of: Callable[[str], Hashable] = str) -> list[list[int]]:
    """What each instruction waits for. `memory_of` is equal for blobs that share memory."""
    if program.options.in_order:
        return [[index - 1] if index else [] for index in range(len(program.instructions))]
    used = [program.uses(instruction) for instruction in program.instructions]
    reads = (map(memory_of, each.reads + each.may_read) for each in used)
    writes = (map(memory_of, each.writes) for each in used)
    return reduce_transitively(dependencies(reads, writes))


def partition(
    program: Program, memory_of: Callable[[str], Hashable]
) -> tuple[list[list[int]], list[list[int]]]:
    """The instructions of each chain, and the parents of each chain."""
    placements = [instruction.placement for instruction in program.instructions]
    parents = parents_of(program, memory_of)

    def can_follow(first: int, second: int) -> bool:
        a, b = placements[first], placements[second]
        return not a.is_async and a.device == b.device and a.backend is b.backend

    def can_group(first: int, second: int) -> bool:
        blocks = placements[first].may_block or placements[second].may_block
        return can_follow(first, second) and not blocks

    if program.options.inference_mode:
        # An operator that may block stays alone, since it may wait for any other.
        apart = [each.is_async or each.may_block or bool(each.backend) for each in placements]
        groups = inference_groups(parents, apart, can_group)
    else:
        groups = chains(parents, can_follow)
    return groups, parents_between(groups, parents)
