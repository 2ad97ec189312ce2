"""All that the scheduler knows of a net before a run: its chains, their order and their pools."""

import itertools
from collections.abc import Sequence

from opcore.compiler._options import ExecutorOptions
from opcore.devices._devices import Device, Stream
from opcore.graph._chains import chains, inference_groups, parents_between
from opcore.graph._dependencies import dependencies, reduce_transitively
from opcore.graph._uses import alias_groups, uses
from opcore.runtime.binding._operator import Operator
from opcore.runtime.concurrency._events import Event, EventStatus
from opcore.runtime.concurrency._pools import Pool, PoolKey, core_count, shared_pool
from opcore.runtime.executor._chain import Chain


class Schedule:
    def __init__(
        self,
        operators: Sequence[Operator],
        aliases: Sequence[tuple[str, str]],
        options: ExecutorOptions,
    ) -> None:
        self.options = options
        groups, parents = _partition(operators, aliases, options)
        self.chains = [Chain(i, [operators[o] for o in group]) for i, group in enumerate(groups)]
        self.parent_counts = [len(direct) for direct in parents]
        self.roots = [index for index, count in enumerate(self.parent_counts) if not count]
        self.may_block = any(chain.may_block for chain in self.chains)
        self.workers = max(options.num_workers, 0) or core_count()
        # A lane is the queue of one pool. The caller's thread works in the first.
        lanes: dict[PoolKey, int] = {}
        for chain, direct in zip(self.chains, parents, strict=True):
            chain.lane = lanes.setdefault(self._pool_key(chain.device), len(lanes))
            for parent in direct:
                self._connect(self.chains[parent], chain)
        make_pool = Pool if options.per_net_pools else shared_pool
        self.pools = [make_pool(key, self.workers) for key in lanes]
        self._turns = {chain.device: itertools.count() for chain in self.chains if chain.backend}

    def _pool_key(self, device: Device) -> PoolKey:
        if self.options.single_pool or self.options.in_order:
            return PoolKey()
        return PoolKey(device.type, device.numa_node if device.type == "cpu" else device.id)

    def _connect(self, parent: Chain, child: Chain) -> None:
        can_start_early = self.options.always_schedule_child or Event.can_schedule(
            EventStatus.SCHEDULED, parent.device.type, child.device.type, child.backend is not None
        )
        if parent.backend and can_start_early and not self.options.finish_chain:
            parent.early_children.append(child.index)
            child.launched_parents.append(parent.index)
        else:
            parent.late_children.append(child.index)

    def next_stream(self, chain: Chain) -> tuple[int, Stream]:
        """Streams take turns. With the busy check, one round is made in search of an idle one."""
        assert chain.backend is not None
        count = self.options.streams_per_device
        for _ in range(count):
            index = next(self._turns[chain.device]) % count
            stream = chain.backend.stream(chain.device.id, index)
            if not self.options.check_stream_status or stream.query():
                break
        return index, stream


def _partition(
    operators: Sequence[Operator], aliases: Sequence[tuple[str, str]], options: ExecutorOptions
) -> tuple[list[list[int]], list[list[int]]]:
    """The operators of each chain, and the parents of each chain."""
    placements = [operator.placement for operator in operators]

    def can_follow(first: int, second: int) -> bool:
        a, b = placements[first], placements[second]
        return not a.is_async and a.device == b.device and a.backend is b.backend

    if options.in_order:
        parents = [[index - 1] if index else [] for index in range(len(operators))]
    else:
        parents = reduce_transitively(dependencies(*blob_uses(operators, aliases)))
    if options.inference_mode:
        # An operator that may block stays alone, since it may wait for any other.
        apart = [each.is_async or each.may_block or bool(each.backend) for each in placements]
        groups = inference_groups(
            parents,
            apart,
            lambda a, b: (
                can_follow(a, b) and not (placements[a].may_block or placements[b].may_block)
            ),
        )
    else:
        groups = chains(parents, can_follow)
    return groups, parents_between(groups, parents)


def blob_uses(
    operators: Sequence[Operator], aliases: Sequence[tuple[str, str]] = ()
) -> tuple[list[list[str]], list[list[str]]]:
    """The names that each operator reads and writes, with names that share memory made one."""
    used = [uses(operator.definition) for operator in operators]
    leader = {name: group[0] for group in alias_groups(aliases) for name in group}
    return (
        [[leader.get(name, name) for name in (*each.reads, *each.may_read)] for each in used],
        [[leader.get(name, name) for name in each.writes] for each in used],
    )
