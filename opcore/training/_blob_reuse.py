"""Rewriting a net so that blobs which it has finished with take no memory."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from opcore.graph._liveness import last_uses
from opcore.graph._uses import all_operators, find_kernel, inner_nets, uses
from opcore.proto import NetDef, OperatorDef


def rename(operator: OperatorDef, names: Mapping[str, str]) -> None:
    for each in all_operators([operator]):
        for blobs in each.input, each.output, each.control_input:
            blobs[:] = [names.get(name, name) for name in blobs]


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
        rename(operator, names)
        for name in endings.get(index, ()):
            pool_of[name].append(names[name])
    return names


def free_early(net: NetDef, candidates: Collection[str]) -> None:
    """Follow the last use of each candidate with a Free."""
    for index, names in sorted(_endings(net, candidates).items(), reverse=True):
        net.op.insert(index + 1, OperatorDef(type="Free", input=names, output=names))


def _endings(net: NetDef, candidates: Collection[str]) -> dict[int, list[str]]:
    keep = {*net.external_input, *net.external_output}
    for operator in net.op:
        # An inner net's names are not all the outer net's, so none of them is changed.
        for each in all_operators([operator]) if inner_nets(operator) else ():
            keep.update(each.input, each.output)
    endings = last_uses((uses(operator, find_kernel) for operator in net.op), keep)
    wanted = {i: [name for name in names if name in candidates] for i, names in endings.items()}
    return {index: names for index, names in wanted.items() if names}
