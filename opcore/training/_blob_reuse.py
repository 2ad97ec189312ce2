"""Rewriting a net so that blobs which it has finished with take no memory."""

from collections import defaultdict
from collections.abc import Collection

from opcore.frontend._renaming import rename_in_operator
from opcore.graph._liveness import last_uses
from opcore.graph._uses import find_kernel, inner_nets, reaches_workspace, uses
from opcore.proto import NetDef, OperatorDef


def share_blobs(net: NetDef, candidates: Collection[str]) -> dict[str, str]:
    """Let candidates whose lives do not overlap have one name, in place. Returns the new names.

    The net's inputs and results stay, as do the blobs of operators to which names may matter.
    Only blobs of one top name scope and device share, so that devices never wait for each other.
    """
    taken = {name for operator in net.op for name in (*operator.input, *operator.output)}
    named = {name for op in net.op if _may_use_names(op) for name in (*op.input, *op.output)}
    endings = _endings(net, set(candidates) - named)
    waiting = {name for names in endings.values() for name in names}
    names: dict[str, str] = {}
    pool_of: dict[str, list[str]] = {}
    pools: defaultdict[tuple[str, int, int], list[str]] = defaultdict(list)
    for index, operator in enumerate(net.op):
        where = operator.device_option
        for name in operator.output:
            if name in waiting and name not in names:
                scope = name[: name.find("/") + 1]
                pool = pools[scope, where.device_type, where.device_id]
                names[name], pool_of[name] = pool.pop() if pool else _new_name(name, taken), pool
        rename_in_operator(operator, names)
        for name in endings.get(index, ()):
            pool_of[name].append(names[name])
    return names


def free_blobs(net: NetDef, candidates: Collection[str]) -> None:
    """Follow the last use of each candidate with a Free, in place. Inputs and results stay."""
    for index, names in sorted(_endings(net, candidates).items(), reverse=True):
        for name in names:
            net.op.insert(index + 1, OperatorDef(type="Free", input=[name], output=[name]))


def _new_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_shared"
    taken.add(name)
    return name


def _may_use_names(operator: OperatorDef) -> bool:
    """As Save does, which writes them into its file."""
    kernel = find_kernel(operator)
    return kernel is None or kernel.may_block


def _endings(net: NetDef, candidates: Collection[str]) -> dict[int, list[str]]:
    if any(reaches_workspace(operator, find_kernel) for operator in net.op):
        return {}  # It may read any blob, at any time.
    keep = {*net.external_input, *net.external_output}
    used = [uses(operator, find_kernel) for operator in net.op]
    for operator, each in zip(net.op, used, strict=True):
        # An inner net may not run, and a scope may hold on to what it read.
        if inner_nets(operator):
            keep.update(each.reads, each.may_read, each.writes)
    endings = last_uses(used, keep)
    wanted = {i: [name for name in names if name in candidates] for i, names in endings.items()}
    return {index: names for index, names in wanted.items() if names}
