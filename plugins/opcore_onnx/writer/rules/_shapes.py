"""Rules for the operators that reshape, join, cut, gather and fill."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import opcore
from opcore_onnx.writer._builder import Builder, Value, known
from opcore_onnx.writer.rules._common import Rules, is_channels_last

_TO_THE_END = np.iinfo(np.int64).max


def _joining_axis(axis: int | None, order: str) -> int:
    return axis if axis is not None else 3 if is_channels_last(order) else 1


def _concat(
    g: Builder, *given: Value, axis: int | None = None, order: str = "", add_axis: int = 0
) -> tuple[Value, Value]:
    axis = _joining_axis(axis, order) % g.results[0].ndim
    parts = [g.add("Unsqueeze", each, [axis]) if add_axis else each for each in given]
    sizes = [g.add("Shape", each, start=axis, end=axis + 1) for each in parts]
    return g.add("Concat", *parts, axis=axis), g.cast(g.add("Concat", *sizes, axis=0), np.int32)


def _split(g: Builder, x: Value, sizes: Value | None = None, /, **arguments: Any) -> list[Value]:
    axis, count = _joining_axis(arguments.get("axis"), arguments.get("order", "")), len(g.results)
    given = g.cast(sizes, np.int64) if sizes else arguments.get("split") or None
    parts = g.add_many("Split", count, x, given, axis=axis, num_outputs=None if given else count)
    return [g.add("Squeeze", p, [axis]) for p in parts] if arguments.get("add_axis") else parts


def _reshape(
    g: Builder, x: Value, new: Value | None = None, *, shape: Sequence[int] = ()
) -> tuple[Value, Value]:
    y = g.add("Reshape", x, g.cast(new, np.int64) if new else list(shape))
    return y, g.cast(g.add("Shape", x), g.results[1].dtype)


def _prepend_dim(g: Builder, x: Value, *, dim_size: int) -> Value:
    return g.add("Reshape", x, g.add("Concat", [dim_size, -1], g.add("Shape", x, start=1), axis=0))


def _merge_dim(g: Builder, x: Value) -> Value:
    return g.add("Reshape", x, g.add("Concat", [-1], g.add("Shape", x, start=2), axis=0))


def _slice(
    g: Builder, x: Value, *bounds: Value, starts: Sequence[int] = (), ends: Sequence[int] = ()
) -> Value:
    """Caffe2's -1 lies past the last value."""
    limits = [known(each).tolist() for each in bounds] or [starts, ends]
    first, last = ([n if n >= 0 else n + 1 or _TO_THE_END for n in each] for each in limits)
    return g.add("Slice", x, first, last)


def _tile(g: Builder, x: Value, *given: Value, tiles: int = 1, axis: int = 0) -> Value:
    factor = g.add("Reshape", g.cast(given[0], np.int64), [1]) if given else [tiles]
    axis = (known(given[1]).item() if len(given) > 1 else axis) % x.ndim
    repeats = g.add("Concat", [1] * axis, factor, [1] * (x.ndim - axis - 1), axis=0)
    return g.add("Tile", x, repeats)


def _expand(g: Builder, x: Value, shape: Value) -> Value:
    """A size of -1 keeps the input's."""
    return g.add("Expand", x, g.add("Abs", g.cast(shape, np.int64)))


def _gather(g: Builder, x: Value, indices: Value, *, axis: int = 0, match_outer: int = 0) -> Value:
    if match_outer:
        raise opcore.OperatorError("it has match_outer")
    return g.add("Gather", x, indices, axis=1 if g.definition.type == "BatchGather" else axis)


def _shape(g: Builder, x: Value, *, axes: Sequence[int] = ()) -> Value:
    return g.add("Gather", g.add("Shape", x), list(axes)) if axes else g.add("Shape", x)


def _constant_fill(g: Builder, like: Value, given: Any = None, /, **arguments: Any) -> Value:
    shape = g.cast(like, np.int64) if arguments.get("input_as_shape") else g.add("Shape", like)
    if extra := arguments.get("extra_shape"):
        shape = g.add("Concat", shape, extra, axis=0)
    value = np.array(arguments.get("value", 0)).astype(g.results[0].dtype)
    return g.add("Expand", g.add("Reshape", given, []) if given else value, shape)


def _one_hot(g: Builder, indices: Value, size: Value) -> Value:
    return g.add("OneHot", indices, size, np.array([0, 1], np.float32))


RULES: Rules = {
    "BatchGather": _gather,
    "Concat": _concat,
    "ConstantFill": _constant_fill,
    "Expand": _expand,
    "ExpandDims": lambda g, x, *, dims: g.add("Unsqueeze", x, sorted({*dims})),
    "Flatten": lambda g, x, *, axis=1: g.add("Flatten", x, axis=axis),
    "FlattenToVec": lambda g, x: g.add("Reshape", x, [-1]),
    "Gather": _gather,
    "MergeDim": _merge_dim,
    "NumpyTile": lambda g, x, repeats: g.add("Tile", x, g.cast(repeats, np.int64)),
    "OneHot": _one_hot,
    "PrependDim": _prepend_dim,
    "Reshape": _reshape,
    "ResizeLike": lambda g, x, like: g.add("Reshape", x, g.add("Shape", like)),
    "Shape": _shape,
    "Size": lambda g, x: g.add("Size", x),
    "Slice": _slice,
    "Split": _split,
    "Squeeze": lambda g, x, *, dims: g.add("Squeeze", x, sorted({*dims})),
    "Tile": _tile,
    "Transpose": lambda g, x, *, axes=(): g.transpose(x, axes or range(x.ndim)[::-1]),
}
