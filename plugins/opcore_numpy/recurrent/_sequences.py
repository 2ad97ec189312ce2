"""Batches of sequences that are padded to one length, with the shape [time, batch, ...]."""

import numpy as np

import opcore
from opcore_numpy.kit import INDICES, Array, kernel, require_dtype, require_shape


def _check_lengths(padded: Array, lengths: Array) -> None:
    require_dtype(INDICES, lengths)
    if padded.ndim < 2:
        raise opcore.OperatorError(
            f"the sequences must have shape [time, batch, ...], not {list(padded.shape)}"
        )
    require_shape("the lengths", lengths, padded.shape[1:2])
    if lengths.size and not 0 <= lengths.min() <= lengths.max() <= len(padded):
        raise opcore.OperatorError(f"each length must be from 0 to {len(padded)}")


def _is_within(steps: int, lengths: Array) -> Array:
    """A mask of shape [batch, time], which therefore selects one sequence after the other."""
    return np.arange(steps) < lengths[:, None]


@kernel("ReversePackedSegs", gradient="ReversePackedSegs(dy0, x1) -> dx0")
def reverse_packed_segs(x: Array, lengths: Array) -> Array:
    """Reverse each sequence of a [time, batch, ...] tensor, and leave its padding where it is."""
    _check_lengths(x, lengths)
    times = np.arange(len(x))[:, None]
    return x[np.where(times < lengths, lengths - 1 - times, times), np.arange(len(lengths))]


@kernel("VariableLengthSequencePadding", inplace={0: 0})
def variable_length_sequence_padding(x: Array, lengths: Array) -> Array:
    """Zero what follows the end of each sequence of a [time, batch, ...] tensor."""
    _check_lengths(x, lengths)
    y = x.copy()
    y[~_is_within(len(x), lengths).T] = 0
    return y


@kernel("PackRNNSequence", sized_by=(1,), gradient="UnpackRNNSequence(dy0, x1) -> dx0")
def pack_rnn_sequence(values: Array, lengths: Array) -> Array:
    """Lay consecutive sequences of rows side by side as [time, batch, ...], padded with zeros."""
    require_dtype(INDICES, lengths)
    padded = np.zeros((lengths.max(initial=0), lengths.size, *values.shape[1:]), values.dtype)
    _check_lengths(padded, lengths)
    if len(values) != lengths.sum():
        raise opcore.OperatorError(
            f"the lengths add up to {lengths.sum()}, but there are {len(values)} rows"
        )
    padded.swapaxes(0, 1)[_is_within(len(padded), lengths)] = values
    return padded


@kernel("UnpackRNNSequence", sized_by=(1,), gradient="PackRNNSequence(dy0, x1) -> dx0")
def unpack_rnn_sequence(padded: Array, lengths: Array) -> Array:
    """The rows of a [time, batch, ...] tensor, one sequence after the other, without padding."""
    _check_lengths(padded, lengths)
    return padded.swapaxes(0, 1)[_is_within(len(padded), lengths)]
