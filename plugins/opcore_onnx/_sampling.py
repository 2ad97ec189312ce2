"""Reading images between their pixels."""

import itertools
import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from opcore_numpy.kit import Array

# The pixels along one axis that make up each sample, and their weights. Both are (taps, *samples).
Taps: TypeAlias = tuple[Array, Array]
# How far the weights of each mode reach from a sample.
RADII = {"linear": 1, "cubic": 2}


def neighbours(places: Array, mode: str, a: float = -0.75, stretch: float = 1.0) -> Taps:
    """The pixels around each place, as floats that may lie off the image, and their weights.

    `a` shapes the cubic, and `stretch` widens the filter.
    """
    radius = RADII[mode] * stretch
    offsets = np.arange(1, math.ceil(2 * radius) + 1, dtype=places.dtype)
    below = np.floor(places)
    pixels = np.add.outer(offsets, below + np.floor(places - below - radius))
    d = np.abs(pixels - places) / stretch
    if mode == "linear":
        return pixels, np.maximum(1 - d, 0)
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4)
    return pixels, np.where(d >= 2, 0, np.where(d <= 1, near, far))


def or_beyond(pixels: Array, size: int) -> Array:
    """As indices, in which `size` stands for any pixel that is off the image."""
    return np.where((pixels >= 0) & (pixels < size), pixels, size).astype(np.intp)


def sample(images: Array, taps: Sequence[Sequence[tuple[Array, Array | None]]]) -> Array:
    """Weighted sums of the pixels of (batch, channels, *sizes), as (batch, channels, *samples).

    `taps` has for each axis its pairs of indices and weights, which are (batch, *samples). An index
    just past the end reads a zero. Without weights, the pixels are only copied.
    """
    batch, channels, *sizes = images.shape
    # With the channels last, each index fetches a whole run of memory.
    shape = (batch, *(size + 1 for size in sizes))
    padded = np.full((*shape, channels), b"" if images.dtype == object else 0, images.dtype)
    padded[:, *map(slice, sizes)] = np.moveaxis(images, 1, -1)
    pixels, total = padded.reshape(math.prod(shape), channels), None
    for corner in itertools.product(*taps):
        indices, weights = zip(*corner, strict=True)
        owners = np.arange(batch).reshape(-1, *[1] * (indices[0].ndim - 1))
        values = pixels.take(np.ravel_multi_index((owners, *indices), shape), axis=0)
        if weights[0] is not None:
            values *= np.expand_dims(math.prod(weights), -1)
        total = values if total is None else np.add(total, values, out=total)
    return np.moveaxis(np.asarray(total), -1, 1)
