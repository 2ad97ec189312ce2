"""Bounded queues that pass rows of blobs between nets that run side by side."""

import bisect
import itertools
import math
from collections.abc import Sequence

import numpy as np

import opcore
from opcore_data._blobs_queue import BlobsQueue, Row
from opcore_data._handles import expect


def _queue(handle: object, num_blobs: int) -> BlobsQueue:
    queue = expect(handle, BlobsQueue, "CreateBlobsQueue")
    if queue.num_blobs != num_blobs:
        raise opcore.OperatorError(
            f"the queue's rows have {queue.num_blobs} blobs, not {num_blobs}"
        )
    return queue


def _require_positive(name: str, value: int) -> None:
    if value < 1:
        raise opcore.OperatorError(f"{name} must be at least 1, not {value}")


def _with_status(row: Row | None, num_blobs: int) -> Row:
    """A true status means that nothing was moved, and the other outputs stay as they are."""
    return (*(row or (None,) * num_blobs), np.array(row is None))


def _follows_queue(input_index: int, output_index: int) -> bool:
    return input_index == output_index + 1


@opcore.op("CreateBlobsQueue", blocks=False, outputs=1)
class CreateBlobsQueue:
    """Make an empty queue with room for `capacity` rows of `num_blobs` blobs."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        capacity: int = 1,
        num_blobs: int = 1,
        enforce_unique_name: bool = False,
        field_names: Sequence[str] = (),
        has_no_reader: bool = False,
    ) -> None:
        _require_positive("capacity", capacity)
        _require_positive("num_blobs", num_blobs)
        if field_names and len(field_names) != num_blobs:
            raise opcore.OperatorError(
                f"it has {len(field_names)} field_names for {num_blobs} blobs"
            )
        self._capacity = capacity
        self._num_blobs = num_blobs
        self._unread_name = ctx.definition.output[0] if has_no_reader else ""
        self._must_be_new = enforce_unique_name
        self._output = ctx.workspace.blobs[ctx.definition.output[0]]

    def __call__(self) -> BlobsQueue:
        if self._must_be_new and isinstance(self._output.value, BlobsQueue):
            raise opcore.OperatorError(f"there is a queue named {self._output.name!r} already")
        return BlobsQueue(self._capacity, self._num_blobs, self._unread_name)


@opcore.op("CloseBlobsQueue", blocks=False)
def close_blobs_queue(queue: object) -> None:
    """Refuse further writes and wake all who wait. The rows that it holds can still be read."""
    expect(queue, BlobsQueue, "CreateBlobsQueue").close()


class _Enqueue:
    _has_status = False

    def __init__(self, ctx: opcore.Context) -> None:
        self._ctx = ctx
        self._blobs = [ctx.workspace.blobs[name] for name in ctx.definition.input[1:]]
        if ctx.num_outputs != ctx.num_inputs - 1 + self._has_status:
            status = ", and then a status" if self._has_status else ""
            raise opcore.NetError(
                f"its outputs must be the blobs that it writes to the queue{status}"
            )

    def _put(self, queue: object, values: Row) -> bool:
        if empty := [blob.name for blob in self._blobs if blob.is_empty]:
            raise opcore.MissingBlobError(f"blob {empty[0]!r} holds no value to write to the queue")
        row = tuple([each.copy() if type(each) is np.ndarray else each for each in values])
        return _queue(queue, len(row)).put(row, self._ctx.cancellation)


@opcore.op("EnqueueBlobs", outputs=(1, None), updates=_follows_queue)
class EnqueueBlobs(_Enqueue):
    """Wait for room in a queue, and append a copy of the blobs. Fails if the queue is closed."""

    def __call__(self, queue: object, *blobs: object) -> None:
        if not self._put(queue, blobs):
            raise opcore.OperatorFailedError("the queue is closed, and takes no more rows")


@opcore.op("SafeEnqueueBlobs", outputs=(2, None), updates=_follows_queue)
class SafeEnqueueBlobs(_Enqueue):
    """Like EnqueueBlobs, with a last output that is true if the queue is closed."""

    _has_status = True

    def __call__(self, queue: object, *blobs: object) -> Row:
        return (*(None,) * len(blobs), np.array(not self._put(queue, blobs)))


@opcore.op("DequeueBlobs", outputs=(1, None), gradient=opcore.no_gradient)
def dequeue_blobs(handle: object, *, ctx: opcore.Context, timeout_secs: float = 0.0) -> Row:
    """Wait for a queue's oldest row. Fails if the queue is closed and empty, or on timeout."""
    queue = _queue(handle, ctx.num_outputs)
    row = queue.take(ctx.cancellation, 1, timeout_secs if timeout_secs > 0 else None)
    if row is None:
        raise opcore.OperatorFailedError(
            "the queue is closed and empty"
            if queue.is_closed
            else f"the queue gave no row within {timeout_secs:g} s"
        )
    return row


@opcore.op("SafeDequeueBlobs", outputs=(2, None), gradient=opcore.no_gradient)
class SafeDequeueBlobs:
    """Wait for `num_records` rows and join them. The last output is true once none are left."""

    def __init__(self, ctx: opcore.Context, *, num_records: int = 1) -> None:
        _require_positive("num_records", num_records)
        self._ctx = ctx
        self._count = num_records

    def __call__(self, queue: object) -> Row:
        num_blobs = self._ctx.num_outputs - 1
        row = _queue(queue, num_blobs).take(self._ctx.cancellation, self._count)
        return _with_status(row, num_blobs)


@opcore.op("WeightedSampleDequeueBlobs", outputs=(2, None), gradient=opcore.no_gradient)
class WeightedSampleDequeueBlobs:
    """Like SafeDequeueBlobs, from one of several queues that is picked at random."""

    def __init__(
        self, ctx: opcore.Context, *, weights: Sequence[float] = (), table_idx_blob: int = -1
    ) -> None:
        weights = weights or [1.0] * ctx.num_inputs
        if len(weights) != ctx.num_inputs:
            raise opcore.OperatorError(f"it has {len(weights)} weights for {ctx.num_inputs} queues")
        if min(weights) < 0 or not 0 < sum(weights) < math.inf:
            raise opcore.OperatorError("weights must be finite, not negative, and not all zero")
        if table_idx_blob >= ctx.num_outputs - 1:
            raise opcore.OperatorError("table_idx_blob must name an output before the status")
        self._ctx = ctx
        self._bounds = list(itertools.accumulate(weights))
        self._index_output = table_idx_blob

    def __call__(self, queue: object, *others: object) -> Row:
        ctx, position = self._ctx, self._index_output
        index = bisect.bisect(self._bounds, ctx.rng.random() * self._bounds[-1])
        num_blobs = ctx.num_outputs - 1
        row = _queue((queue, *others)[index], num_blobs).take(ctx.cancellation)
        if row and position >= 0:
            row = (*row[:position], np.array([index], np.int32), *row[position + 1 :])
        return _with_status(row, num_blobs)
