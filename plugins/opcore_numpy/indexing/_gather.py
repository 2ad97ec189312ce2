"""Looking slices up by index, and adding them back."""

import math

import numpy as np

import opcore
from opcore.proto import make_argument
from opcore_numpy._scatter import sum_at
from opcore_numpy.indexing._checks import require_integers, require_rank
from opcore_numpy.kit import (
    Arguments,
    Array,
    Types,
    canonical_axis,
    fitting,
    kernel,
    namespace,
    require_shape,
)
from opcore_numpy.kit.indexing import require_indices


def _gather_rule(g: opcore.Backward) -> None:
    data, indices = g.x
    axis = g.arguments.get("axis", 0)
    if axis != 0:
        added = g.add("BatchGatherGradient", [data, indices, g.dy(0)], [g.dx(0)])
        # Saved training nets have the axis twice.
        added.arg.insert(0, make_argument("axis", axis))
    elif g.arguments.get("dense_gradient"):
        g.add("SparseToDense", [indices, g.dy(0), data], [g.dx(0)])
    else:
        g.input_gradients[0] = opcore.GradientSlice(indices, g.dy(0))


def _gathered_shape(data: Array, indices: Array, axis: int, match_outer: bool) -> tuple[int, ...]:
    before, after = data.shape[:axis], data.shape[axis + 1 :]
    if not match_outer:
        return (*before, *indices.shape, *after)
    if axis == 0 or indices.shape[:axis] != before:
        raise opcore.OperatorError(
            "match_outer needs an axis of 1 or more, and indices that are shaped like the data "
            "before that axis"
        )
    return (*indices.shape, *after)


@kernel("Gather", gradient=_gather_rule, fresh=True, portable=True)
def gather(
    data: Array,
    indices: Array,
    *,
    axis: int = 0,
    wrap_indices: bool | None = None,
    match_outer: bool = False,
    dense_gradient: bool = False,
    out: Array | None = None,
) -> Array:
    """The slices of the data at the given indices along an axis.

    Negative indices count from the end if `wrap_indices`, which is the default for axis 0 alone.
    With `match_outer`, each place before the axis has indices of its own. On axis 0 the gradient
    is sparse unless `dense_gradient`, and data with no rows gives no rows.
    """
    wraps = axis == 0 if wrap_indices is None else wrap_indices
    axis = canonical_axis(axis, data.ndim)
    shape, size = _gathered_shape(data, indices, axis, match_outer), data.shape[axis]
    xp = namespace(data)
    if axis == 0 and size == 0 and math.prod(indices.shape):
        return xp.empty_like(data)
    require_indices(indices, size, lowest=-size if wraps else 0)
    if xp is np and not isinstance(indices, np.ndarray):
        # Strings stay on the host, wherever their indices are.
        indices = np.array(indices.tolist(), np.int64).reshape(tuple(indices.shape))
    if match_outer:
        outer = math.prod(data.shape[:axis])
        starts = xp.arange(outer, device=data.device) * size
        starts = starts.reshape((*data.shape[:axis], *[1] * (indices.ndim - axis)))
        data = data.reshape(outer * size, *data.shape[axis + 1 :])
        indices, axis = starts + indices % max(size, 1), 0
    if xp is not np:
        from_start = indices.reshape(-1) % max(data.shape[axis], 1)
        return xp.take(data, from_start, axis=axis).reshape(shape)
    if (result := fitting(out, shape, data.dtype)) is None:
        result = np.empty(shape, data.dtype)
    # The default mode would check the indices again, and go through a buffer to do so.
    data.take(indices, axis, result, "wrap")
    return result


@kernel(
    "BatchGather", gradient="BatchGatherGradient(x0, x1, dy0) -> dx0", fresh=True, portable=True
)
def batch_gather(
    data: Array, indices: Array, *, match_outer: bool = False, out: Array | None = None
) -> Array:
    """Gather along axis 1."""
    return gather(data, indices, axis=1, match_outer=match_outer, out=out)


@kernel("BatchGatherGradient")
def batch_gather_gradient(
    data: Array,
    indices: Array,
    dy: Array,
    *,
    axis: int = 1,
    match_outer: bool = False,
    wrap_indices: bool = False,
) -> Array:
    """The dense gradient of Gather's or BatchGather's data."""
    axis = canonical_axis(axis, data.ndim)
    before, size, after = data.shape[:axis], data.shape[axis], data.shape[axis + 1 :]
    require_shape("the gradient", dy, _gathered_shape(data, indices, axis, match_outer))
    require_indices(indices, size, lowest=-size if wrap_indices else 0)
    count = math.prod(indices.shape[axis:] if match_outer else indices.shape)
    rows = indices.reshape(math.prod(before) if match_outer else 1, count) % max(size, 1)
    return sum_at(dy.reshape(*before, count, *after), rows, size, axis)


def _gather_ranges_types(inputs: Types, arguments: Arguments) -> Types:
    return None, opcore.TensorType(inputs[1].shape[:1], np.dtype(np.int32))


@kernel("GatherRanges", sized_by=(1,), shape=_gather_ranges_types)
def gather_ranges(data: Array, ranges: Array) -> tuple[Array, Array]:
    """The runs of a vector that (start, length) pairs name, and their total length by example."""
    require_rank("the data", data, 1)
    require_integers("the ranges", ranges)
    if ranges.ndim != 3 or ranges.shape[2] != 2:
        raise opcore.OperatorError("the ranges must have the shape [examples, ranges, 2]")
    starts, lengths = ranges.reshape(-1, 2).astype(np.int64).T
    wrong = (lengths < 0) | ((lengths > 0) & ((starts < 0) | (starts > len(data) - lengths)))
    if wrong.any():
        start, length = starts[wrong][0], lengths[wrong][0]
        raise opcore.OperatorError(
            f"the range of {length} from {start} does not lie within the {len(data)} values"
        )
    shifts = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
    return data[shifts + np.arange(len(shifts))], ranges[..., 1].sum(1, dtype=np.int32)


def _sparse_to_dense_types(inputs: Types, arguments: Arguments) -> Types:
    indices, values, *like = inputs
    rows = like[0].shape[0] if like else arguments.get("output_first_dim", 0)
    shape = (rows, *values.shape[len(indices.shape) :])
    return [opcore.TensorType(shape, values.dtype) if like or rows > 0 else None]


@kernel(
    "SparseToDense", sized_by=(0,), shape=_sparse_to_dense_types, gradient="Gather(dy0, x0) -> dx1"
)
def sparse_to_dense(
    indices: Array, values: Array, like: Array | None = None, *, output_first_dim: int = 0
) -> Array:
    """Zeros, to which each row of the values is added at its index.

    There are as many rows as `like` has, or `output_first_dim`, or as the largest index needs.
    """
    require_integers("the indices", indices)
    if values.dtype.kind not in "fiu":
        raise opcore.OperatorError("the values must be numbers")
    if values.shape[: indices.ndim] != indices.shape:
        raise opcore.OperatorError("the values must have a row for each index")
    if like is not None and (output_first_dim > 0 or like.ndim == 0):
        raise opcore.OperatorError("a third input needs a dimension, and excludes output_first_dim")
    if like is not None:
        size = len(like)
    else:
        size = output_first_dim if output_first_dim > 0 else int(indices.max(initial=-1)) + 1
    require_indices(indices, size)
    rows = values.reshape(indices.size, *values.shape[indices.ndim :])
    return sum_at(rows, indices.reshape(-1), size, 0)


def _ensure_dense_rule(g: opcore.Backward) -> None:
    found = g.output_gradients[0]
    if isinstance(found, opcore.GradientSlice):
        g.add("SparseToDense", [found.indices, found.values, g.x[0]], [g.dx(0)])
    else:
        g.input_gradients[0] = g.dy(0)


@kernel("EnsureDense", inplace={0: 0}, elementwise=True, gradient=_ensure_dense_rule)
def ensure_dense(x: Array) -> Array:
    """A copy, whose gradient is made dense if it arrives sparse."""
    return x
