"""Rules for reductions, over axes and over segments of rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

import opcore
from opcore_onnx.writer._builder import Builder, Value, known
from opcore_onnx.writer.rules._common import Rules


def _over_axes(
    kind: str, g: Builder, x: Value, *, axes: Sequence[int] = (), keepdims: int = 1
) -> Value:
    return g.add(kind, x, list(axes) or None, keepdims=keepdims)


def _over_end(
    kind: str, end: str, g: Builder, x: Value, *lengths: Value, num_reduce_dim: int = 1
) -> Value:
    if lengths:
        raise opcore.OperatorError("it has lengths")
    first = 0 if end == "Front" else x.ndim - num_reduce_dim
    axes = list(range(first, first + num_reduce_dim))
    return g.add(kind, x, axes, keepdims=0) if axes else x


def _sum_elements(g: Builder, x: Value, *, average: int = 0) -> Value:
    return g.add("ReduceMean" if average else "ReduceSum", x, keepdims=0)


def _extreme_place(kind: str, g: Builder, x: Value, *, axis: int = -1, keepdims: int = 1) -> Value:
    return g.add(kind, x, axis=axis, keepdims=keepdims)


def _top_k(g: Builder, x: Value, *count: Value, k: int = 0, axis: int = -1) -> list[Value]:
    return g.add_many("TopK", 2, x, [known(count[0]).item() if count else k], axis=axis)


def _segment_ids(g: Builder, lengths: Value, count: Value) -> Value:
    """A row's segment is the number of segments that have ended before it."""
    lengths, one, axis = g.cast(lengths, np.int64), np.int64(1), np.int64(0)
    zeros = g.add("Expand", np.int64(0), g.add("Add", count, one))
    ones = g.add("Expand", one, g.add("Shape", lengths))
    ended = g.add("ScatterElements", zeros, g.add("CumSum", lengths, axis), ones, reduction="add")
    return g.add("Slice", g.add("CumSum", ended, axis), [0], count)


def _over_segments(how: str, is_sparse: bool, g: Builder, data: Value, *others: Value) -> Value:
    """The inputs are the data, perhaps weights, indices if it is sparse, and the lengths."""
    dtype, lengths, row_axes = g.results[0].dtype, others[-1], data.ndim - 1
    rows = g.cast(g.add("Gather", data, others[-2]) if is_sparse else data, dtype)
    if how == "WeightedSum":
        rows = g.add("Mul", rows, g.with_trailing_axes(others[0], row_axes))
    ids = g.with_trailing_axes(_segment_ids(g, lengths, g.add("Shape", rows, end=1)), row_axes)
    shape = g.add("Concat", g.add("Shape", lengths), g.add("Shape", rows, start=1), axis=0)
    zeros = g.add("Expand", np.zeros((), dtype), shape)
    places = g.add("Expand", ids, g.add("Shape", rows))
    sums = g.add("ScatterElements", zeros, places, rows, reduction="add")
    if how != "Mean":
        return sums
    counts = g.add("Max", g.cast(lengths, dtype), np.ones((), dtype))
    return g.add("Div", sums, g.with_trailing_axes(counts, row_axes))


RULES: Rules = {
    **{
        f"Reduce{how}": partial(_over_axes, f"Reduce{how}")
        for how in ("L1", "L2", "Max", "Mean", "Min", "Sum")
    },
    **{
        f"Reduce{end}{how}": partial(_over_end, f"Reduce{how}", end)
        for end in ("Front", "Back")
        for how in ("Max", "Mean", "Sum")
    },
    **{
        f"{prefix}Lengths{how}": partial(_over_segments, how, bool(prefix))
        for prefix in ("", "Sparse")
        for how in ("Mean", "Sum", "WeightedSum")
    },
    "ArgMax": partial(_extreme_place, "ArgMax"),
    "ArgMin": partial(_extreme_place, "ArgMin"),
    "AveragedLoss": lambda g, x: _sum_elements(g, x, average=1),
    "ColwiseMax": lambda g, x: g.add("ReduceMax", x, [1], keepdims=0),
    "RowwiseMax": lambda g, x: g.add("ReduceMax", x, [2], keepdims=0),
    "SumElements": _sum_elements,
    "TopK": _top_k,
}
