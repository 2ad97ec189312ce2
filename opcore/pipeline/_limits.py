"""Readers that count, and readers that end or slow another one."""

from collections.abc import Sequence

import numpy as np

from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._net import Net
from opcore.frontend._steps import to_execution_step
from opcore.graph._uses import boundary
from opcore.pipeline._protocol import Reader, Reading, as_reader, unique_blob
from opcore.pipeline.schema import Struct
from opcore.proto import OperatorDef


def relaying_stop(
    nets: Sequence[Net], inner_stop: BlobReference, *outputs: BlobReference
) -> list[Net]:
    """An inner reader's nets, each followed by one that passes its stop blob on.

    The loop tests only the outer stop blob. Without this, a net would still run, and take a batch
    that nobody gets, after the one before it had said to stop.
    """
    result, name = [], str(inner_stop)
    for net in nets:
        result.append(net)
        # Until the reader has written it, the blob may hold the end of an earlier run.
        if net is nets[-1] or name in boundary(_operators_of(net)).written:
            result.append(relay := Net("relay_stop"))
            relay.RelayStop(inner_stop, outputs)
    return result


def _operators_of(work: object) -> list[OperatorDef]:
    """A processor's blocks come among a reader's nets, as builders."""
    return [op for net in to_execution_step(work).Nets() for op in net.Proto().op]


class ReaderWithLimitBase(Reader):
    """Ends another reader early. A subclass defines the two `limiter` methods."""

    def __init__(self, reader: Reader) -> None:
        self.reader = as_reader(reader)
        super().__init__(self.reader.known_schema)
        self.net = Net("reader_with_limit")
        self._data_finished = unique_blob(self.net, "data_finished")

    def setup_limiter(self, global_init_net: Net, global_finish_net: Net) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define setup_limiter")

    def check_limiter_condition(self, stop_condition_net: Net) -> BlobReference:
        """Add the test that runs before each read, and give the blob that is true to stop."""
        raise NotImplementedError(f"{type(self).__name__} does not define check_limiter_condition")

    def data_finished(self) -> BlobReference:
        """A blob that is true once the inner reader has reported its own end."""
        return self._data_finished

    def setup_ex(self, init_net: Net, finish_net: Net) -> None:
        init_net.Const(False, self._data_finished)
        self.reader.setup_ex(init_net, finish_net)
        self.setup_limiter(init_net, finish_net)

    def read_ex(self, local_init_net: Net, local_finish_net: Net) -> Reading:
        test = Net("limit_test")
        should_stop = self.check_limiter_condition(test)
        nets, inner_stop, blobs = self.reader.read_ex(local_init_net, local_finish_net)
        # A queue learns its schema from its first writer, which may be built after this reader.
        if self._schema is None:
            self._schema = self.reader.known_schema
        nets = relaying_stop(nets, inner_stop, should_stop, self._data_finished)
        return [test, *nets], should_stop, blobs


class ReaderWithLimit(ReaderWithLimitBase):
    """At most `num_iter` batches over all threads. None or a negative number sets no limit."""

    def __init__(self, reader: Reader, num_iter: int | None = 1) -> None:
        super().__init__(reader)
        self.num_iter = None if num_iter is None or num_iter < 0 else int(num_iter)
        self.counter = unique_blob(self.net, "counter")

    def setup_limiter(self, global_init_net: Net, global_finish_net: Net) -> None:
        if self.num_iter is not None:
            global_init_net.CreateCounter([], self.counter, init_count=self.num_iter)

    def check_limiter_condition(self, stop_condition_net: Net) -> BlobReference:
        if self.num_iter is None:
            return stop_condition_net.Const(False)
        done: BlobReference = stop_condition_net.CountDown(self.counter)
        return done


class ReaderWithTimeLimit(ReaderWithLimitBase):
    """Starts no read after `duration` seconds of its task. None, 0 or less sets no limit."""

    def __init__(self, reader: Reader, duration: float | None = 0) -> None:
        super().__init__(reader)
        self.duration = duration if duration and duration > 0 else None
        self.timer = unique_blob(self.net, "timer")
        self._nanoseconds = unique_blob(self.net, "nanoseconds")

    def setup_limiter(self, global_init_net: Net, global_finish_net: Net) -> None:
        if self.duration:
            global_init_net.Const(int(min(self.duration * 1e9, 2**62)), self._nanoseconds, np.int64)
            global_init_net.TimerBegin([], self.timer)
            global_finish_net.TimerEnd(self.timer, [])

    def check_limiter_condition(self, stop_condition_net: Net) -> BlobReference:
        if not self.duration:
            return stop_condition_net.Const(False)
        elapsed = stop_condition_net.TimerGet(self.timer)
        is_late: BlobReference = stop_condition_net.GE([elapsed, self._nanoseconds])
        return is_late


class ReaderWithDelay(Reader):
    """Waits `delay` seconds before each read."""

    def __init__(self, reader: Reader, delay: float) -> None:
        self.reader = as_reader(reader)
        super().__init__(self.reader.known_schema)
        self.delay = delay

    def setup_ex(self, init_net: Net, finish_net: Net) -> None:
        self.reader.setup_ex(init_net, finish_net)

    def reset(self, net: Net) -> None:
        self.reader.reset(net)

    def read_ex(self, local_init_net: Net, local_finish_net: Net) -> Reading:
        pause = Net("reader_delay")
        should_stop = pause.Const(False)
        pause.DelayRead([], [], seconds=float(self.delay))
        nets, inner_stop, blobs = self.reader.read_ex(local_init_net, local_finish_net)
        return [pause, *relaying_stop(nets, inner_stop, should_stop)], should_stop, blobs


class CounterReader(Reader):
    """Gives 0, 1, 2 and so on without end, in the column `iter`."""

    def __init__(self) -> None:
        super().__init__(Struct(("iter", np.int64)))
        self.counter = unique_blob(Net("counter_reader"), "counter")

    def setup_ex(self, init_net: Net, finish_net: Net) -> None:
        init_net.CreateCounter([], self.counter)

    def reset(self, net: Net) -> None:
        net.ResetCounter(self.counter, [])

    def read(self, read_net: Net) -> tuple[BlobReference, Sequence[BlobReference]]:
        return read_net.Const(False), [read_net.CountUp(self.counter)]


def CountUntil(num_iter: int) -> ReaderWithLimit:
    return ReaderWithLimit(CounterReader(), num_iter)
