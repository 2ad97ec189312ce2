"""What a model's net leaves in blobs from one call to the next."""

from collections.abc import Collection
from typing import Any

from opcore.compiler._instructions import Instruction
from opcore.compiler._program import Program
from opcore.graph._uses import (
    KernelOf,
    Uses,
    alias_groups,
    boundary_of_uses,
    find_kernel,
    inner_nets,
    reaches_workspace,
    uses,
)
from opcore.proto import OperatorDef
from opcore.registry._kernel import Kernel


def state_of(program: Program, weights: Collection[str]) -> dict[str, str]:
    """The blobs that carry values between runs, each with the words for that.

    An operator that reaches blobs which it does not list stands under "".
    """
    used = _uses(program)
    edge = boundary_of_uses(used)
    # An inner net may or may not write a blob, so an earlier value of it counts.
    carried = {name for name in (*edge.needed, *edge.optional) if name in weights}
    for group in alias_groups(pair for each in used for pair in each.aliases):
        carried.update(group if carried.intersection(group) else ())
    found: dict[str, str] = {}
    for instruction, each in zip(program.instructions, used, strict=True):
        aliases = {name for _, name in each.aliases}
        where = f"its {instruction.definition.type} (operator {instruction.position})"
        for name in carried.intersection(each.writes) - aliases:
            found.setdefault(name, f"{where} changes {name!r}, which the next call reads")
        if reaches_workspace(instruction.definition, _kernel_of(instruction, program)):
            found.update(
                dict.fromkeys(("", *each.writes), f"{where} uses blobs that it does not list")
            )
    return found


def _kernel_of(instruction: Instruction, program: Program) -> KernelOf:
    """Unlike `Program.uses`, this looks up the kernels of inner nets, which may make aliases."""

    def kernel_of(definition: OperatorDef) -> Kernel[..., Any] | None:
        if definition is instruction.definition:
            return instruction.placement.kernel
        return find_kernel(definition, program.resolver.registry)

    return kernel_of


def _uses(program: Program) -> list[Uses]:
    return [uses(each.definition, _kernel_of(each, program)) for each in program.instructions]


def may_go_unwritten(program: Program) -> set[str]:
    """The blobs that could still hold the last run's values, since a kernel may skip an output."""
    names: set[str] = set()
    aliased: set[str] = set()
    for instruction, each in zip(program.instructions, _uses(program), strict=True):
        placement = instruction.placement
        aliased.update(*each.aliases)
        kernel = placement.kernel
        # These reuse the old array, and always give a result.
        is_sure = kernel.pure and (kernel.fresh or placement.takes_out)
        if inner_nets(instruction.definition) or not is_sure:
            names.update(each.writes)
    # Emptying a blob would part it from its aliases.
    return names - aliased
