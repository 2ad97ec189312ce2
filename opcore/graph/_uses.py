"""What an operator reads, writes and aliases. Everything that needs to know asks `uses`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from opcore._errors import OpcoreError
from opcore.proto import DeviceOption, NetDef, OperatorDef
from opcore.registry._kernel import Kernel
from opcore.registry._registry import Registry, default_registry

# Gives an operator's kernel, or None if that is not known.
KernelOf: TypeAlias = Callable[[OperatorDef], Kernel[..., Any] | None]


class Uses(NamedTuple):
    """The names of the blobs that an operator touches, its inner nets included."""

    # It needs the values of these.
    reads: list[str]
    # The earlier values of these matter if there are any: its control inputs, and what an inner
    # net writes, since that net may not run.
    may_read: list[str]
    writes: list[str]
    # Pairs of names that share memory once it has run.
    aliases: list[tuple[str, str]]


class Boundary(NamedTuple):
    """How a list of operators meets the blobs around it."""

    # Read before they are written.
    needed: list[str]
    # Perhaps read before they are written.
    optional: list[str]
    written: list[str]
    # Written, and not read afterwards.
    unread: list[str]


def kernel_if_it_holds_nets(
    definition: OperatorDef, registry: Registry | None = None
) -> Kernel[..., Any] | None:
    """Enough to learn reads and writes, though not aliases, while importing next to nothing."""
    return find_kernel(definition, registry) if inner_nets(definition) else None


def find_kernel(
    definition: OperatorDef, registry: Registry | None = None
) -> Kernel[..., Any] | None:
    """The operator's default kernel on the CPU, or None if it has none that can be loaded."""
    registry = registry or default_registry()
    try:
        return registry.kernel(
            definition.type, domain=definition.domain, version=definition.op_version
        )
    except OpcoreError:
        return None


def uses(definition: OperatorDef, kernel_of: KernelOf = kernel_if_it_holds_nets) -> Uses:
    """An omitted input or output, which is written "", is no use."""
    inputs, outputs, kernel = definition.input[:], definition.output[:], kernel_of(definition)
    found = Uses(
        [name for name in inputs if name],
        definition.control_input[:],
        [name for name in outputs if name],
        [],
    )
    for i, o in kernel.aliases.items() if kernel and kernel.aliases else ():
        if i < len(inputs) and o < len(outputs) and inputs[i] and outputs[o]:
            found.aliases.append((inputs[i], outputs[o]))
    if nets := inner_nets(definition):
        scope = kernel.scope(definition) if kernel and kernel.scope else None
        _add_inner_uses(found, [[uses(op, kernel_of) for op in net.op] for net in nets], scope)
    return found


def _add_inner_uses(found: Uses, nets: list[list[Uses]], scope: Mapping[str, str] | None) -> None:
    """Without a `scope`, the inner nets' names are the outer net's."""

    def outer(names: Iterable[str]) -> list[str]:
        return list(names) if scope is None else [scope[name] for name in names if name in scope]

    edges = [boundary_of_uses(net) for net in nets]
    # The kernel decides the order of its nets, so what one of them makes may precede any read.
    made = {name for edge in edges for name in edge.written if name not in edge.needed}
    for edge in edges:
        found.reads.extend(outer(name for name in edge.needed if name not in made))
        found.may_read.extend(outer([*edge.optional, *edge.written]))
        found.writes.extend(outer(edge.written))
    for group in alias_groups(pair for net in nets for each in net for pair in each.aliases):
        visible = outer(group)
        found.aliases.extend((visible[0], other) for other in visible[1:])


def boundary_of_uses(operators: Iterable[Uses]) -> Boundary:
    needed: dict[str, None] = {}
    optional: dict[str, None] = {}
    written: dict[str, None] = {}
    unread: dict[str, None] = {}
    for reads, may_read, writes, _ in operators:
        for name in reads:
            unread.pop(name, None)
            if name not in written:
                needed[name] = None
        optional.update((name, None) for name in may_read if name not in written)
        for name in writes:
            written[name] = unread[name] = None
    only_optional = [name for name in optional if name not in needed]
    return Boundary(list(needed), only_optional, list(written), list(unread))


def boundary(operators: Iterable[OperatorDef]) -> Boundary:
    """What operators need from outside and leave behind, through their inner nets too."""
    return boundary_of_uses(map(uses, operators))


def alias_groups(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The names that are joined by pairs, directly or through others."""
    group_of: dict[str, list[str]] = {}
    for first, second in pairs:
        groups = (group_of.setdefault(name, [name]) for name in (first, second))
        small, large = sorted(groups, key=len)
        if small is not large:
            large += small
            group_of.update(dict.fromkeys(small, large))
    return list({id(group): group for group in group_of.values()}.values())


def inner_nets(definition: OperatorDef) -> list[NetDef]:
    """The nets among an operator's arguments."""
    nets: list[NetDef] = []
    for argument in definition.arg:
        if argument.HasField("n"):
            nets.append(argument.n)
        nets += argument.nets
    return nets


def all_operators(operators: Iterable[OperatorDef]) -> Iterator[OperatorDef]:
    """The operators, and those of their inner nets at any depth."""
    pending = list(operators)
    for operator in pending:
        yield operator
        for net in inner_nets(operator):
            pending += net.op


def reaches_workspace(definition: OperatorDef, kernel_of: KernelOf) -> bool:
    """Whether it, or an operator within it, uses blobs that it does not list."""
    for each in all_operators([definition]):
        kernel = kernel_of(each)
        trait = kernel.reaches_workspace if kernel else False
        if trait(each) if callable(trait) else trait:
            return True
    return False


def device_option_of(net: NetDef, operator: OperatorDef) -> DeviceOption:
    option = DeviceOption()
    option.CopyFrom(net.device_option)
    option.MergeFrom(operator.device_option)
    return option
