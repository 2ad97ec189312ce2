"""A net's structure, from its definition alone."""

from typing import NamedTuple

from opcore.graph._chains import chains
from opcore.graph._dependencies import dependencies, reduce_transitively
from opcore.graph._uses import device_option_of, uses
from opcore.proto import DeviceOption, NetDef


class Outline(NamedTuple):
    """Each field but the last has an entry for each operator."""

    reads: list[list[str]]
    writes: list[list[str]]
    parents: list[list[int]]
    # Words that tell devices apart, such as "cuda:1".
    places: list[str]
    # No kernel is looked at, so these do not end at asynchronous operators as a run's do.
    chains: list[list[int]]


def outline(net: NetDef) -> Outline:
    used = [uses(operator) for operator in net.op]
    writes = [each.writes for each in used]
    reads = [[*each.reads, *(n for n in each.may_read if n not in each.writes)] for each in used]
    parents = reduce_transitively(dependencies(reads, writes))
    places = [_place(device_option_of(net, operator)) for operator in net.op]
    groups = chains(parents, lambda a, b: places[a] == places[b])
    return Outline(reads, writes, parents, places, groups)


def _place(option: DeviceOption) -> str:
    if option.device_type:
        kind = "cuda" if option.device_type == 1 else f"device type {option.device_type}"
        return f"{kind}:{option.device_id}"
    return f"NUMA node {option.numa_node_id}" if option.HasField("numa_node_id") else "cpu"
