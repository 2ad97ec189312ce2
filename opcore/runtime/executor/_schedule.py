"""All that the scheduler knows of a net before a run: its chains, their order and their pools."""

import itertools

from opcore._cores import core_count
from opcore.compiler._ordering import partition
from opcore.devices._devices import Device, Stream
from opcore.runtime.binding._frame import Frame
from opcore.runtime.concurrency._events import Event, EventStatus
from opcore.runtime.concurrency._pools import Pool, PoolKey, shared_pool
from opcore.runtime.executor._chain import Chain


class Schedule:
    def __init__(self, frame: Frame) -> None:
        self.options = options = frame.program.options
        groups, parents = partition(frame.program, frame.memory_of)
        self.chains = [Chain(index, frame, group) for index, group in enumerate(groups)]
        self.parent_counts = [len(direct) for direct in parents]
        self.roots = [index for index, count in enumerate(self.parent_counts) if not count]
        self.may_block = any(chain.may_block for chain in self.chains)
        self.workers = max(options.num_workers, 0) or core_count()
        # The caller's thread works in the first pool.
        numbers: dict[PoolKey, int] = {}
        for chain, direct in zip(self.chains, parents, strict=True):
            chain.pool = numbers.setdefault(self._pool_key(chain.device), len(numbers))
            for parent in direct:
                self._connect(self.chains[parent], chain)
        make_pool = Pool if options.per_net_pools else shared_pool
        self.pools = [make_pool(key, self.workers) for key in numbers]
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
