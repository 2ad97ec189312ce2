"""What each operator of a list uses, counting what it changes through an alias."""

from collections.abc import Sequence
from typing import Any

from opcore.graph._uses import Uses, find_kernel, inner_nets, uses
from opcore.proto import OperatorDef
from opcore.registry._kernel import Kernel


def uses_through_aliases(operators: Sequence[OperatorDef]) -> list[Uses]:
    """A write to a blob is also one to each blob that shares its memory by then.

    Those are in `may_read` too, since a write of another shape or dtype leaves them as they were.
    """
    found: list[Uses] = []
    seen: set[str] = set()
    for used in map(uses, operators):
        seen.update(used.reads, used.may_read)
        if not seen.isdisjoint(used.writes):
            return _following_aliases(operators)
        seen.update(used.writes)
        found.append(used)
    return found  # Nothing is overwritten, so no library is loaded to learn of aliases.


def _following_aliases(operators: Sequence[OperatorDef]) -> list[Uses]:
    kernels: dict[tuple[str, str, int], Kernel[..., Any] | None] = {}

    def kernel_of(operator: OperatorDef) -> Kernel[..., Any] | None:
        key = operator.domain, operator.type, operator.op_version
        if key not in kernels:
            kernels[key] = find_kernel(operator)
        return kernels[key]

    groups: dict[str, set[str]] = {}
    found = [uses(operator, kernel_of) for operator in operators]
    for operator, used in zip(operators, found, strict=True):
        if not (groups or used.aliases):
            continue
        changed = set(used.writes)
        # An inner net may not run, or may write through the alias that it has just made.
        if used.aliases and not inner_nets(operator):
            for source, alias in used.aliases:
                changed.discard(alias)
                if alias != source:
                    groups.pop(alias, set()).discard(alias)
        for pair in used.aliases:
            joined = set(pair).union(*(groups.get(name, ()) for name in pair))
            groups.update(dict.fromkeys(joined, joined))
        sharing = {other for name in changed for other in groups.get(name, ())}
        if sharing and not (stops_gradient(operator) and used.reads == used.writes):
            used.may_read.extend(sorted(sharing))
            used.writes.extend(sorted(sharing.difference(used.writes)))
    return found


def stops_gradient(operator: OperatorDef) -> bool:
    return operator.type == "StopGradient" and not operator.domain
