"""Rewriting a net so that blobs which it has finished with take no memory."""

from collections import defaultdict
from collections.abc import Collection

from opcore.frontend._renaming import rename_in_operator
from opcore.graph._liveness import last_uses
from opcore.graph._uses import find_kernel, inner_nets, uses
from opcore.proto import NetDef, OperatorDef


def share_names(net: NetDef, candidates: Collection[str]) -> dict[str, str]:
    """Let candidates whose lives do not overlap have one name. Returns the new names.

    Only blobs of one top name scope and device share, so that devices never wait for each other.
    """
    endings = _endings(net, candidates)
    waiting = {name for names in endings.values() for name in names}
    names: dict[str, str] = {}
    pool_of: dict[str, list[str]] = {}
    pools: defaultdict[tuple[str, int, int], list[str]] = defaultdict(list)
    for index, operator in enumerate(net.op):
        where = operator.device_option
        for name in operator.output:
            if name in waiting and name not in names:
                pool = pools[name.partition("/")[0], where.device_type, where.device_id]
                names[name], pool_of[name] = pool.pop() if pool else f"{name}_shared", pool
        rename_in_operator(operator, names)
        for name in endings.get(index, ()):
            pool_of[name].append(names[name])
    return names


def free_early(net: NetDef, candidates: Collection[str]) -> None:
    """Follow the last use of each candidate with a Free."""
    for index, names in sorted(_endings(net, candidates).items(), reverse=True):
        net.op.insert(index + 1, OperatorDef(type="Free", input=names, output=names))


def _endings(net: NetDef, candidates: Collection[str]) -> dict[int, list[str]]:
    keep = {*net.external_input, *net.external_output}
    used = [uses(operator, find_kernel) for operator in net.op]
    for operator, each in zip(net.op, used, strict=True):
        # An inner net may not run, and a scope may hold on to what it read.
        if inner_nets(operator):
            keep.update(each.reads, each.may_read, each.writes)
    endings = last_uses(used, keep)
    wanted = {i: [name for name in names if name in candidates] for i, names in endings.items()}
    return {index: names for index, names in wanted.items() if names}
