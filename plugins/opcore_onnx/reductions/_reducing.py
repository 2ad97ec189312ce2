"""ReduceSum and its kin."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import opcore
from opcore_numpy.kit import Array, canonical_axis, dtype_kind, namespace
from opcore_numpy.kit.elementwise import truncating_divide
from opcore_onnx._common import AnyKernel, integers, kernel, narrowed, widened
from opcore_onnx._elementwise import NUMBERS, Kinds, extremes, require_kind

Axes: TypeAlias = tuple[int, ...]
# Takes the namespace, an array and at least one axis. The reduced dimensions keep a size of 1.
Reducer: TypeAlias = Callable[[Any, Array, Axes], Array]

_ORDERED = Kinds("numbers or Booleans", "fiub")


def _count(x: Array, axes: Axes) -> int:
    return math.prod([x.shape[axis] for axis in axes])


def _as_floats(xp: Any, x: Array) -> Array:
    return x if dtype_kind(x.dtype) == "f" else xp.astype(x, xp.float64)


def _sum(xp: Any, x: Array, axes: Axes) -> Array:
    """Integers are summed in 64 bits. The method spares the Python of NumPy's function."""
    return x.sum(axis=axes, keepdims=True)


def _mean(xp: Any, x: Array, axes: Axes) -> Array:
    # The mean of nothing is undefined, and ONNX Runtime gives 0.
    total, count = _sum(xp, x, axes), _count(x, axes) or 1
    if dtype_kind(x.dtype) == "f":
        return total / count
    if dtype_kind(total.dtype) == "i" and x.dtype == xp.uint64:
        # torch sums it as int64, and would take a large sum for a negative one.
        raise opcore.OperatorError("on this device it does not take uint64")
    return truncating_divide(total, xp.asarray(count, dtype=total.dtype, device=x.device))


def _extreme(xp: Any, x: Array, axes: Axes, *, is_max: bool) -> Array:
    if _count(x, axes):
        return (xp.max if is_max else xp.min)(x, axis=axes, keepdims=True)
    lowest, highest = (-math.inf, math.inf) if dtype_kind(x.dtype) == "f" else extremes(x)
    return xp.full_like(_sum(xp, x, axes), lowest if is_max else highest, dtype=x.dtype)


def _l2(xp: Any, x: Array, axes: Axes) -> Array:
    return xp.sqrt(_sum(xp, xp.square(_as_floats(xp, x)), axes))


def _log_sum(xp: Any, x: Array, axes: Axes) -> Array:
    return xp.log(_sum(xp, _as_floats(xp, x), axes))


def _log_sum_exp(xp: Any, x: Array, axes: Axes) -> Array:
    x = _as_floats(xp, x)
    # Moving the peak to 0 keeps the exponentials finite. An infinite one would make NaNs.
    peak = _extreme(xp, x, axes, is_max=True)
    peak = xp.where(xp.isfinite(peak), peak, 0)
    return _log_sum(xp, xp.exp(x - peak), axes) + peak


def _reduction(name: str, noun: str, reducer: Reducer, kinds: Kinds = NUMBERS) -> list[AnyKernel]:
    """The kernel whose axes are an attribute, and the later one that takes them as an input."""

    def reduced(x: Array, listed: Sequence[int], keepdims: bool) -> Array:
        require_kind(kinds, x)
        # ONNX Runtime lets a 0-d tensor's axis be 0 or -1, as torch does.
        if not listed or (not x.ndim and set(listed) <= {0, -1}):
            # Each value is a set of its own, which is still squared, say. torch would reduce all.
            return reduced(x[None], [0], keepdims=False)
        axes = tuple({canonical_axis(axis, x.ndim) for axis in listed})
        y = narrowed(reducer(namespace(x), widened(x), axes), x)
        return y if keepdims else y.reshape([n for i, n in enumerate(x.shape) if i not in axes])

    @kernel(name, 1, portable=True, doc=f"The {noun} over the attribute `axes`, by default all.")
    def by_attribute(x: Array, *, axes: Sequence[int] = (), keepdims: bool = True) -> Array:
        return reduced(x, axes or range(x.ndim), keepdims)

    @kernel(
        name,
        13 if name == "ReduceSum" else 18,
        portable=True,
        host_inputs=(1,),
        sized_by=(1,),
        doc=f"The {noun} over the axes in the second input, by default all.",
    )
    def by_input(
        x: Array,
        axes: Array | None = None,
        *,
        keepdims: bool = True,
        noop_with_empty_axes: bool = False,
    ) -> Array:
        listed = [] if axes is None else integers("the axes", axes)
        return reduced(x, listed if listed or noop_with_empty_axes else range(x.ndim), keepdims)

    return [by_attribute, by_input]


KERNELS = [
    *_reduction("ReduceSum", "sum", _sum),
    *_reduction("ReduceMean", "mean", _mean),
    *_reduction("ReduceProd", "product", lambda xp, x, axes: xp.prod(x, axis=axes, keepdims=True)),
    *_reduction("ReduceMax", "maximum", partial(_extreme, is_max=True), _ORDERED),
    *_reduction("ReduceMin", "minimum", partial(_extreme, is_max=False), _ORDERED),
    *_reduction("ReduceSumSquare", "sum of squares", lambda xp, x, axes: _sum(xp, x * x, axes)),
    *_reduction("ReduceL1", "L1 norm", lambda xp, x, axes: _sum(xp, abs(x), axes)),
    *_reduction("ReduceL2", "L2 norm", _l2),
    *_reduction("ReduceLogSum", "logarithm of the sum", _log_sum),
    *_reduction("ReduceLogSumExp", "logarithm of the sum of exponentials", _log_sum_exp),
]
