"""Padding images, and moving blocks of padded images to and from the batch."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, TypedDict, Unpack

import numpy as np

import opcore
from opcore_numpy._scatter import sum_at
from opcore_numpy.images._layout import Order, spatial_axes
from opcore_numpy.kit import Array, kernel

_Mode: TypeAlias = Literal["constant", "reflect", "edge"]


class _Pads(TypedDict, total=False):
    pads: Sequence[int]
    pad: int
    pad_t: int
    pad_l: int
    pad_b: int
    pad_r: int


def _margins(given: _Pads) -> list[tuple[int, int]]:
    """What comes before and after the rows, and the columns."""
    pad = given.get("pad", 0)
    pads = given.get("pads") or (
        given.get("pad_t", pad),
        given.get("pad_l", pad),
        given.get("pad_b", pad),
        given.get("pad_r", pad),
    )
    if len(pads) != 4:
        raise opcore.OperatorError("pads must have 4 values: top, left, bottom and right")
    return [(pads[0], pads[2]), (pads[1], pads[3])]


def _border(given: _Pads) -> list[tuple[int, int]]:
    """As in a convolution, `pad` prevails over the sides."""
    return _margins({"pad": given["pad"]} if "pad" in given and "pads" not in given else given)


def _padded_size(size: int, before: int, after: int) -> int:
    if size + before + after < 0:
        raise opcore.OperatorError(f"it cannot take {-before - after} from a dimension of {size}")
    return size + before + after


def _pad_constant(
    x: Array, axes: tuple[int, int], margins: list[tuple[int, int]], value: float = 0
) -> Array:
    """A negative margin crops."""
    shape, source, target = list(x.shape), [slice(None)] * 4, [slice(None)] * 4
    for axis, (before, after) in zip(axes, margins, strict=True):
        shape[axis] = _padded_size(x.shape[axis], before, after)
        start = max(-before, 0)
        stop = max(start, x.shape[axis] + min(after, 0))
        source[axis], target[axis] = slice(start, stop), slice(start + before, stop + before)
    padded = np.full(shape, value, x.dtype)
    padded[tuple(target)] = x[tuple(source)]
    return padded


def _sources(size: int, before: int, after: int, mode: _Mode) -> Array:
    """The row or column from which each padded one is copied."""
    places = np.arange(_padded_size(size, before, after)) - before
    if size == 0 and places.size:
        raise opcore.OperatorError(f"mode {mode!r} cannot pad an image that has no pixels")
    if mode == "edge" or size == 1:
        return places.clip(0, size - 1)
    return size - 1 - np.abs(places % (2 * size - 2) - (size - 1))


@kernel("PadImage", gradient="PadImageGradient(dy0) -> dx0")
def pad_image(
    x: Array,
    *,
    mode: _Mode = "constant",
    value: float = 0.0,
    order: Order = "NCHW",
    **pads: Unpack[_Pads],
) -> Array:
    """Surround images with a constant, their mirror image, or their edges. Negative pads crop."""
    axes, margins = spatial_axes(x, order), _border(pads)
    if mode == "constant":
        return _pad_constant(x, axes, margins, value)
    for axis, (before, after) in zip(axes, margins, strict=True):
        x = x.take(_sources(x.shape[axis], before, after, mode), axis)
    return x


@kernel("PadImageGradient")
def pad_image_gradient(
    dy: Array, *, mode: _Mode = "constant", order: Order = "NCHW", **pads: Unpack[_Pads]
) -> Array:
    """The gradient of PadImage's input."""
    axes, margins = spatial_axes(dy, order), _border(pads)
    if mode == "constant":
        return _pad_constant(dy, axes, [(-before, -after) for before, after in margins])
    for axis, (before, after) in zip(axes, margins, strict=True):
        size = _padded_size(dy.shape[axis], -before, -after)
        dy = sum_at(dy, _sources(size, before, after, mode), size, axis)
    return dy


@kernel("SpaceToBatch", gradient="BatchToSpace(dy0) -> dx0")
def space_to_batch(
    x: Array, *, block_size: int = 2, order: Literal["NCHW"] = "NCHW", **pads: Unpack[_Pads]
) -> Array:
    """Pad images with zeros, then make an image of each position within a block."""
    padded = _pad_constant(x, spatial_axes(x, order), _margins(pads))
    count, channels, height, width = padded.shape
    if block_size < 1 or height % block_size or width % block_size:
        raise opcore.OperatorError(
            f"block_size {block_size} does not divide the padded size, {height} by {width}"
        )
    rows, columns = height // block_size, width // block_size
    blocks = padded.reshape(count, channels, rows, block_size, columns, block_size)
    moved = blocks.transpose(3, 5, 0, 1, 2, 4)
    return moved.reshape(count * block_size**2, channels, rows, columns)


@kernel("BatchToSpace", gradient="SpaceToBatch(dy0) -> dx0")
def batch_to_space(
    x: Array, *, block_size: int = 2, order: Literal["NCHW"] = "NCHW", **pads: Unpack[_Pads]
) -> Array:
    """Undo SpaceToBatch: interleave the images, then crop the pads."""
    axes = spatial_axes(x, order)
    total, channels, rows, columns = x.shape
    if block_size < 1 or total % block_size**2:
        raise opcore.OperatorError(f"{total} images do not fill blocks of size {block_size}")
    count = total // block_size**2
    blocks = x.reshape(block_size, block_size, count, channels, rows, columns)
    moved = blocks.transpose(2, 3, 4, 0, 5, 1)
    padded = moved.reshape(count, channels, rows * block_size, columns * block_size)
    return _pad_constant(padded, axes, [(-before, -after) for before, after in _margins(pads)])
