"""Ragged batches: converting between lengths, offsets and segment ids; moving whole segments."""

import numpy as np

import opcore
from opcore_numpy._rows import (
    require_lengths,
    require_naturals,
    require_rows,
    row_count,
    starts_of,
)
from opcore_numpy.kit import Arguments, Array, Types, kernel, require_shape


def _offsets(lengths: Array) -> Array:
    """Where each segment starts, and then where the last one ends."""
    require_naturals("the lengths", lengths, 2**31)
    offsets = np.cumulative_sum(lengths, include_initial=True)
    if offsets[-1] >= 2**31:
        raise opcore.OperatorError(f"the lengths add up to {offsets[-1]}, too much for int32")
    return offsets.astype(np.int32)


@kernel("LengthsToOffsets")
def lengths_to_offsets(lengths: Array, *, include_last_offset: bool = False) -> Array:
    """The position at which each segment starts."""
    return _offsets(lengths)[: None if include_last_offset else -1]


@kernel("LengthsToRanges")
def lengths_to_ranges(lengths: Array) -> Array:
    """A pair of start and length for each segment."""
    return np.stack([_offsets(lengths)[:-1], lengths], axis=1, dtype=np.int32)


@kernel("LengthsToSegmentIds", sized_by=(0,))
def lengths_to_segment_ids(lengths: Array) -> Array:
    """The number of the segment that each row is in."""
    require_naturals("the lengths", lengths, 2**31)
    return np.arange(len(lengths), dtype=np.int32).repeat(lengths)


@kernel("LengthsToShape")
def lengths_to_shape(lengths: Array) -> Array:
    """The number of segments and the length that they all have."""
    require_naturals("the lengths", lengths, 2**31)
    if not lengths.size or (lengths != lengths[0]).any():
        raise opcore.OperatorError("there must be at least one length, and all must be equal")
    return np.array([len(lengths), lengths[0]], np.int32)


def _lengths_types(inputs: Types, arguments: Arguments) -> Types:
    return [opcore.TensorType(inputs[1].shape[:1], np.dtype(np.int32)) if inputs[1:] else None]


@kernel("SegmentIdsToLengths", sized_by=(0,), shape=_lengths_types)
def segment_ids_to_lengths(segment_ids: Array, data: Array | None = None) -> Array:
    """Count the rows of each segment, from sorted ids; data has a row for each segment."""
    if segment_ids.ndim == 2 and 1 in segment_ids.shape:
        segment_ids = segment_ids.ravel()
    count = None if data is None else row_count("the data", data)
    require_naturals("the segment ids", segment_ids, count)
    if (segment_ids[1:] < segment_ids[:-1]).any():
        raise opcore.OperatorError("the segment ids must be sorted")
    return np.bincount(segment_ids, minlength=count or 0).astype(np.int32)


def _ranges_types(inputs: Types, arguments: Arguments) -> Types:
    (lengths,) = _lengths_types(inputs, arguments)
    return [lengths and opcore.TensorType((*lengths.shape, 2), lengths.dtype)]


@kernel("SegmentIdsToRanges", sized_by=(0,), shape=_ranges_types)
def segment_ids_to_ranges(segment_ids: Array, data: Array | None = None) -> Array:
    """A pair of start and length for each segment, from sorted ids; (0, 0) after the last id."""
    ranges = lengths_to_ranges(segment_ids_to_lengths(segment_ids, data))
    ranges[ranges[:, 0] == segment_ids.size] = 0
    return ranges


@kernel("LengthsTile", sized_by=(1,), gradient="LengthsSum(dy0, x1) -> dx0")
def lengths_tile(data: Array, lengths: Array) -> Array:
    """Repeat each row of data as often as its length says."""
    require_naturals("the lengths", lengths, 2**31)
    require_rows("the data", data, len(lengths))
    return data.repeat(lengths, axis=0)


@kernel("LengthsGather", sized_by=(1, 2))
def lengths_gather(items: Array, lengths: Array, indices: Array) -> Array:
    """Join the segments of items that the indices choose."""
    require_lengths(lengths, row_count("the items", items))
    require_naturals("the indices", indices, len(lengths))
    chosen = lengths[indices]
    shifts = (starts_of(lengths)[indices] - starts_of(chosen)).repeat(chosen)
    return items.take(shifts + np.arange(len(shifts)), axis=0)


def _presence(lengths: Array, width: int) -> Array:
    return np.arange(width) < lengths[:, None]


def _packed_types(inputs: Types, arguments: Arguments) -> Types:
    (lengths, data), width = inputs, arguments.get("max_length", -1)
    if width < 0:
        return None, None
    grid = (*lengths.shape, width)
    packed = opcore.TensorType((*grid, *data.shape[1:]), data.dtype)
    return packed, opcore.TensorType(grid, np.dtype(bool))


@kernel(
    "PackSegments",
    outputs=(1, 2),
    sized_by=(0,),
    shape=_packed_types,
    gradient="UnpackSegments(x0, dy0) -> dx1",
)
def pack_segments(
    lengths: Array,
    data: Array,
    *,
    max_length: int = -1,
    pad_minf: bool = False,
    return_presence_mask: bool = False,
) -> tuple[Array, Array]:
    """Pad or cut segments to one length and stack them; a second output marks the real rows."""
    require_lengths(lengths, row_count("the data", data))
    longest = int(lengths.max(initial=0))
    if max_length < -1:
        raise opcore.OperatorError(f"max_length must be -1 or more, not {max_length}")
    width = longest if max_length == -1 else max_length
    present = _presence(lengths, width)
    if width < longest:
        data = data.take((starts_of(lengths)[:, None] + np.arange(width))[present], axis=0)
    padding = {"O": b"", "f": -np.inf if pad_minf else 0}.get(data.dtype.kind, 0)
    packed = np.full((*present.shape, *data.shape[1:]), padding, data.dtype)
    packed[present] = data
    return packed, present


@kernel("UnpackSegments", sized_by=(0,), gradient="PackSegments(x0, dy0) -> dx1")
def unpack_segments(lengths: Array, data: Array, *, max_length: int = -1) -> Array:
    """Join the rows of padded segments, without the padding: the inverse of PackSegments."""
    require_naturals("the lengths", lengths)
    if data.ndim < 2:
        raise opcore.OperatorError("the data must have at least two dimensions")
    width = data.shape[1] if max_length == -1 else max_length
    require_shape("the data", data, (len(lengths), width, *data.shape[2:]))
    if max_length == -1:
        require_naturals("the lengths", lengths, width + 1)
    return data[_presence(lengths, width)]
