"""Appending to columns in amortised constant time a row.

A column's blob holds a view of just its rows, at the start of a larger buffer. Rows are only ever
written beyond that view, so whoever holds an older one sees no change.
"""

import weakref
from _thread import LockType
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy import ndarray

import opcore
from opcore_data._handles import expect
from opcore_data.datasets._layout import Column, Layout, describe, require_rows
from opcore_data.datasets._turns import FEW_ELEMENTS, Shared, copy_keeping_gil


class _Tail(Shared):
    """What all the operators that append to one blob know of it."""

    def __init__(self) -> None:
        super().__init__()
        # Weak, so that the buffer goes when the blob is given another value.
        self._last_view: Callable[[], object] = lambda: None

    def extended(self, name: str, rows: Any, batch: Column) -> Column:
        """The rows and the batch as one array, which the caller is to store in the blob."""
        is_ours = rows is self._last_view()
        if not is_ours:
            require_rows(name, rows)
        start = len(rows)
        end = start + len(batch)
        is_alike = rows.dtype is batch.dtype and rows.ndim == 1 == batch.ndim
        if (
            not is_alike
            and start
            and (rows.dtype, rows.shape[1:]) != (batch.dtype, batch.shape[1:])
        ):
            raise opcore.OperatorError(
                f"column {name!r} is {describe(rows)}, so {describe(batch)} cannot be appended"
            )
        buffer = rows.base
        if not (is_ours and start and end <= len(buffer)):
            buffer = np.empty((max(end, start * _growth(rows)), *batch.shape[1:]), batch.dtype)
            if start:
                buffer[:start] = rows
        if batch.size <= FEW_ELEMENTS:
            buffer[start:end] = batch
        else:
            copy_keeping_gil(buffer[start:end], batch)
        view: Column = buffer[:end]
        self._last_view = weakref.ref(view)
        return view


def _growth(rows: Column) -> int:
    """Fresh pages cost more than the copy, and spare ones that nothing touches cost nothing."""
    return 4 if rows.nbytes < 1 << 26 and rows.dtype != object else 2


_tails: weakref.WeakKeyDictionary[opcore.Blob, _Tail] = weakref.WeakKeyDictionary()


class _Appends:
    """The runtime reads inputs and stores outputs outside any lock, so this uses the blobs."""

    def __init__(self, ctx: opcore.Context, pairs: float, names: Sequence[str] = ()) -> None:
        outputs = ctx.definition.output
        if pairs != len(outputs):
            raise opcore.OperatorError("it needs a column and a batch for each output")
        if len(set(outputs)) < len(outputs):
            raise opcore.OperatorError(f"each column needs a blob of its own: {list(outputs)}")
        self._blobs = [ctx.workspace.blobs[name] for name in outputs]
        tails = [_tails.setdefault(blob, _Tail()) for blob in self._blobs]
        self._columns = list(zip(tails, names or outputs, self._blobs, strict=True))
        # The lock goes with the dataset, so that its writers need not know of each other.
        self._first = tails[0]

    def _append(self, batch: Sequence[Column]) -> None:
        first = self._first
        try:
            if not first.lock.acquire(False):
                first.take()
            if len(batch) == 1:
                tail, name, blob = self._columns[0]
                blob.value = tail.extended(name, blob.value, batch[0])
            else:
                pairs = zip(self._columns, batch, strict=True)
                views = [tail.extended(name, blob.value, new) for (tail, name, blob), new in pairs]
                # In one call, so that not even Ctrl-C leaves some columns longer than others.
                list(map(setattr, self._blobs, repeat("value"), views))
        finally:
            first.leave()

    def _append_unrelated(self, batch: Sequence[Column]) -> None:
        for (_, name, _), new in zip(self._columns, batch, strict=True):
            if not isinstance(new, ndarray) or not new.ndim:
                raise opcore.OperatorError(f"what is appended to {name!r} needs an axis of rows")
        self._append(batch)


# Each is `fresh` since it leaves the old rows as they are, so they need no copy if they are held.
@opcore.op("Append", blocks=False, fresh=True, outputs=1, updates={0: 0})
class Append(_Appends):
    """Add the rows of b to a. An a without rows takes the type and shape of b."""

    def __init__(self, ctx: opcore.Context) -> None:
        super().__init__(ctx, 1)

    def __call__(self, a: Column, b: Column) -> None:
        self._append_unrelated([b])


@opcore.op(
    "AtomicAppend", blocks=False, fresh=True, outputs=(1, None), updates=lambda i, o: i == o + 1
)
class AtomicAppend(_Appends):
    """Under a mutex, append each tensor of the second half to its own of the first: all or none."""

    def __init__(self, ctx: opcore.Context) -> None:
        super().__init__(ctx, (ctx.num_inputs - 1) / 2)

    def __call__(self, mutex: object, *tensors: Column) -> None:
        with expect(mutex, LockType, "CreateMutex"):
            self._append_unrelated(tensors[len(self._blobs) :])


@opcore.op(
    "AppendToDataset", blocks=False, fresh=True, outputs=(1, None), updates=lambda i, o: i == o
)
class AppendToDataset(_Appends):
    """Check a batch, the second half of the inputs, and append all of it to the columns at once."""

    def __init__(self, ctx: opcore.Context, *, fields: Sequence[str]) -> None:
        self._layout = Layout(fields)
        self._layout.require_count(ctx.num_outputs)
        super().__init__(ctx, ctx.num_inputs / 2, fields)

    def __call__(self, *tensors: Column) -> None:
        batch = tensors[len(self._blobs) :]
        self._layout.rows(batch)
        self._append(batch)
