"""The operators that pair a way to reduce with a way to choose the dimensions."""

from collections.abc import Callable, Iterator, Sequence
from math import inf, prod
from typing import Any, TypeAlias, Unpack

import opcore
from opcore_numpy._dense import reshaped
from opcore_numpy.kit import (
    FLOATS,
    INDICES,
    Array,
    canonical_axis,
    dtype_name,
    kernel,
    namespace,
    require_dtype,
)
from opcore_numpy.reductions._reducers import (
    NUMBERS,
    REDUCERS,
    Axes,
    Reducer,
    count_over,
    divide,
    listed_axes,
    reduced_shape,
    sum_over,
)

_Kernels: TypeAlias = Iterator[opcore.Kernel[..., Any]]


def _reduce(reducer: Reducer, x: Array, axes: Axes, keepdims: bool) -> Array:
    require_dtype(reducer.dtypes, x)
    y = reducer.reduce(x, axes)
    return y if keepdims else y.reshape(reduced_shape(x.shape, axes, keepdims))


def _spread(reducer: Reducer, dy: Array, x: Array, y: Array, axes: Axes) -> Array:
    require_dtype(reducer.dtypes, dy, x, y)
    shape = reduced_shape(x.shape, axes)
    dy, y = reshaped("the output's gradient", dy, shape), reshaped("the output", y, shape)
    return namespace(x).broadcast_to(reducer.gradient(dy, x, y, count_over(x, axes)), x.shape)


def _over_listed_axes(name: str, reducer: Reducer) -> _Kernels:
    def forward(
        x: Array,
        *,
        axes: Sequence[int] = (),
        keepdims: bool = True,
        allow_broadcast_fastpath: bool = False,
    ) -> Array:
        return _reduce(reducer, x, listed_axes(axes, x.ndim), keepdims)

    def backward(
        dy: Array,
        x: Array,
        y: Array,
        *,
        axes: Sequence[int] = (),
        keepdims: bool = True,
        allow_broadcast_fastpath: bool = False,
    ) -> Array:
        return _spread(reducer, dy, x, y, listed_axes(axes, x.ndim))

    summary = f"The {reducer.noun} over `axes`, or over all dimensions."
    yield from _pair(name, summary, forward, backward, "dy0, x0, y0")


def _pair(
    name: str,
    summary: str,
    forward: Callable[..., Any],
    backward: Callable[..., Any],
    reads: str,
    **backward_options: Unpack[opcore.KernelOptions],
) -> _Kernels:
    """An operator, and the one that computes its first input's gradient from the blobs `reads`."""
    yield kernel(name, doc=summary, gradient=f"{name}Gradient({reads}) -> dx0")(forward)
    backward_options["doc"] = f"The gradient of {name}'s input."
    yield kernel(f"{name}Gradient", **backward_options)(backward)


def _end_axes(end: str, count: int, ndim: int) -> Axes:
    if not 0 <= count <= ndim:
        raise opcore.OperatorError(f"num_reduce_dim must be from 0 to {ndim}, not {count}")
    return tuple(range(count) if end == "Front" else range(ndim - count, ndim))


def _within(lengths: Array, shape: Sequence[int], axes: Axes) -> Array:
    """A mask of the values that `lengths` keeps along the reduced dimension."""
    if len(axes) != 1:
        raise opcore.OperatorError("lengths can be given only with num_reduce_dim=1")
    require_dtype(INDICES, lengths)
    lengths = reshaped("the lengths", lengths, reduced_shape(shape, axes))
    size = shape[axes[0]]
    if ((lengths < 0) | (lengths > size)).any():
        raise opcore.OperatorError(f"each length must be from 0 to {size}")
    positions = namespace(lengths).arange(size, device=lengths.device)
    return positions.reshape(size, *[1] * (len(shape) - axes[0] - 1)) < lengths


def _end_summary(noun: str, end: str) -> str:
    side = "first" if end == "Front" else "last"
    return f"The {noun} over the {side} `num_reduce_dim` dimensions, up to optional lengths."


def _end_sum(end: str, kind: str) -> _Kernels:
    def scaled(total: Array, shape: Sequence[int], axes: Axes, lengths: Array | None) -> Array:
        if kind == "Sum":
            return total
        if lengths is None:
            return divide(total, prod(shape[axis] for axis in axes))
        return divide(total, namespace(total).astype(lengths, total.dtype).reshape(total.shape))

    def forward(x: Array, lengths: Array | None = None, *, num_reduce_dim: int = 1) -> Array:
        require_dtype(NUMBERS, x)
        axes = _end_axes(end, num_reduce_dim, x.ndim)
        if lengths is not None:
            x = namespace(x).where(_within(lengths, x.shape, axes), x, 0)
        y = scaled(sum_over(x, axes), x.shape, axes, lengths)
        return y.reshape(reduced_shape(x.shape, axes, keepdims=False))

    def backward(
        dy: Array, x: Array, lengths: Array | None = None, *, num_reduce_dim: int = 1
    ) -> Array:
        require_dtype(NUMBERS, dy)
        xp = namespace(dy)
        # Old nets pass the input's shape in place of the input.
        is_shape = x.ndim == 1 and dtype_name(x) == "int64" and x.dtype != dy.dtype
        shape = tuple(x.tolist() if is_shape else x.shape)
        axes = _end_axes(end, num_reduce_dim, len(shape))
        kept = None if lengths is None else _within(lengths, shape, axes)
        dy = reshaped("the output's gradient", dy, reduced_shape(shape, axes))
        dx = scaled(dy, shape, axes, lengths)
        return xp.broadcast_to(dx, shape) if kept is None else xp.where(kept, dx, 0)

    summary = _end_summary(REDUCERS[kind].noun, end)
    yield from _pair(f"Reduce{end}{kind}", summary, forward, backward, "dy0, x*", sized_by=(1,))


def _end_max(end: str) -> _Kernels:
    def forward(x: Array, lengths: Array | None = None, *, num_reduce_dim: int = 1) -> Array:
        require_dtype(FLOATS, x)
        xp = namespace(x)
        axes = _end_axes(end, num_reduce_dim, x.ndim)
        if lengths is None:
            # Unlike ReduceMax, these give 0 for the maximum of nothing.
            return _reduce(
                REDUCERS["Max" if count_over(x, axes) else "Sum"], x, axes, keepdims=False
            )
        masked = xp.where(_within(lengths, x.shape, axes), x, -inf)
        y = _reduce(REDUCERS["Max"], masked, axes, keepdims=False)
        return xp.where(lengths.reshape(y.shape) == 0, 0, y)

    def backward(
        dy: Array, x: Array, y: Array, lengths: Array | None = None, *, num_reduce_dim: int = 1
    ) -> Array:
        axes = _end_axes(end, num_reduce_dim, x.ndim)
        dx = _spread(REDUCERS["Max"], dy, x, y, axes)
        return dx if lengths is None else namespace(x).where(_within(lengths, x.shape, axes), dx, 0)

    summary = _end_summary("maximum", end)
    yield from _pair(f"Reduce{end}Max", summary, forward, backward, "dy0, x0, y0, x1")


def _matrix_max(name: str, line: str, axis: int) -> _Kernels:
    def axes(x: Array) -> Axes:
        if x.ndim != 3:
            raise opcore.OperatorError("the input must be a batch of matrices, with 3 dimensions")
        return (axis,)

    def forward(x: Array) -> Array:
        return _reduce(REDUCERS["Max"], x, axes(x), keepdims=False)

    def backward(x: Array, y: Array, dy: Array) -> Array:
        return _spread(REDUCERS["Max"], dy, x, y, axes(x))

    summary = f"The maximum of each {line} in a batch of matrices."
    yield from _pair(name, summary, forward, backward, "x0, y0, dy0")


def _position(name: str, noun: str) -> opcore.Kernel[..., Any]:
    @kernel(name, doc=f"The index of the first {noun} along `axis`.")
    def position(x: Array, *, axis: int = -1, keepdims: bool = True) -> Array:
        require_dtype(NUMBERS, x)
        xp = namespace(x)
        axis = canonical_axis(axis, x.ndim)
        if not x.shape[axis]:
            shape = reduced_shape(x.shape, (axis,), keepdims)
            return xp.zeros(shape, dtype=xp.int64, device=x.device)
        return getattr(xp, name.lower())(x, axis=axis, keepdims=keepdims)

    return position


table = [
    *(k for kind, r in REDUCERS.items() for k in _over_listed_axes(f"Reduce{kind}", r)),
    *(k for end in ("Front", "Back") for kind in ("Sum", "Mean") for k in _end_sum(end, kind)),
    *_end_max("Front"),
    *_end_max("Back"),
    *_matrix_max("RowwiseMax", "row", 2),
    *_matrix_max("ColwiseMax", "column", 1),
    _position("ArgMax", "maximum"),
    _position("ArgMin", "minimum"),
]
