"""A compiled net. It holds no blob and no state of a run, so any number of frames may share it."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opcore._errors import OpcoreError, UnknownOperatorError
from opcore.compiler._instructions import Checker, Instruction
from opcore.compiler._locations import attach, locate
from opcore.compiler._options import ExecutorOptions
from opcore.compiler._resolution import Resolver
from opcore.graph._uses import Uses, kernel_if_it_holds_nets, uses
from opcore.proto import NetDef, OperatorDef
from opcore.registry._kernel import Kernel
from opcore.registry._registry import Registry


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Program:
    net: NetDef
    options: ExecutorOptions
    resolver: Resolver
    instructions: Sequence[Instruction]
    # The blobs that passes added, which belong to a frame and not to its workspace.
    private_names: frozenset[str] = frozenset()
    # The values of those that are constant.
    constants: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    # The memory plan: by instruction, the blobs to empty afterwards, if they have so many bytes.
    frees: Mapping[int, Sequence[str]] = dataclasses.field(default_factory=dict)
    free_from_bytes: int = 0

    def uses(self, instruction: Instruction) -> Uses:
        def kernel_of(definition: OperatorDef) -> Kernel[..., Any] | None:
            if definition is instruction.definition:
                return instruction.placement.kernel
            return kernel_if_it_holds_nets(definition, self.resolver.registry)

        return uses(instruction.definition, kernel_of)

    def alternatives(self, instruction: Instruction) -> Iterator[Instruction]:
        """The same operator on the engines that come next, for when its kernel declines it."""
        definition, checker = instruction.definition, Checker(self.resolver.registry)
        candidates = self.resolver.candidates(self.resolver.request(definition))
        next(candidates)
        for placement in candidates:
            yield checker.instruction(definition, placement, instruction.position)

    def names_replaced_operator(self, error: BaseException) -> bool:
        """Whether an operator that a pass made has already said which of the user's has failed."""
        where = error.where if isinstance(error, OpcoreError) else ""
        if not (self.private_names and where.startswith(f"net {self.net.name!r}, operator ")):
            return False
        return not any(where.startswith(self.locate(each)) for each in self.instructions)

    def locate(self, instruction: Instruction) -> str:
        return locate(self.net.name, instruction.position, instruction.definition.type)


def resolve(net: NetDef, registry: Registry, options: ExecutorOptions) -> Program:
    """The net as written, with kernels chosen and with counts and arguments checked."""
    resolver, checker = Resolver(net, registry, options), Checker(registry)
    definitions, requests, instructions, position = list(net.op), [], [], 0
    try:
        distinct: dict[Any, Any] = {}
        for position, definition in enumerate(definitions):  # noqa: B007
            request = resolver.request(definition)
            requests.append(distinct.setdefault(request, request))
        resolver.prefer_array_types_of(distinct)
        for position, definition in enumerate(definitions):
            placement = resolver.first(requests[position])
            instructions.append(checker.instruction(definition, placement, position))
    except Exception as error:
        name = "" if isinstance(error, UnknownOperatorError) else definitions[position].type
        raise attach(error, locate(net.name, position, name)) from error.__cause__
    return Program(net, options, resolver, tuple(instructions))
