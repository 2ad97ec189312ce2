"""Choosing a square of an image, at the size that a net takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import opcore

_TRIES_FOR_A_PATCH = 10


@dataclass(frozen=True)
class Cropping:
    """The arguments of ImageInput that move pixels. One that is not given is -1."""

    crop: int
    scale: int
    minsize: int
    random_scale: Sequence[int]
    warp: bool
    mirror: bool
    takes_patches: bool
    is_test: bool

    def __post_init__(self) -> None:
        if (self.scale > 0) == (self.minsize > 0):
            raise opcore.OperatorError("it needs either scale or minsize, and not both")
        if len(self.random_scale) != 2 or self.random_scale[0] > self.random_scale[1]:
            raise opcore.OperatorError("random_scale is a least and a greatest size")
        if not 0 < self.crop <= self._sides[0]:
            raise opcore.OperatorError(
                f"crop must be from 1 to the scaled size, {self._sides[0]}, not {self.crop}"
            )

    @property
    def _sides(self) -> Sequence[int]:
        """The range from which the shorter side's length is drawn."""
        is_random = min(self.random_scale) > 0
        return self.random_scale if is_random else [max(self.scale, self.minsize)] * 2

    def __call__(self, image: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.float32]:
        patch = _random_patch(image, rng) if self.takes_patches and not self.is_test else None
        if patch is None:
            least, most = self._sides
            sizes = self._scaled(image.shape[:2], int(rng.integers(least, most + 1)))
        else:
            image, sizes = patch, [self.crop, self.crop]
        room = np.subtract(sizes, self.crop)
        top, left = room // 2 if self.is_test else rng.integers(room, endpoint=True)
        rows = _resampled(image, sizes[0], top, self.crop)
        square = np.rint(_resampled(rows.swapaxes(0, 1), sizes[1], left, self.crop)).swapaxes(0, 1)
        is_mirrored = self.mirror and not self.is_test and rng.random() < 0.5
        return square[:, ::-1] if is_mirrored else square

    def _scaled(self, old: Sequence[int], side: int) -> Sequence[int]:
        new = [side, side] if self.warp else [size * side // min(old) for size in old]
        return new if self.scale > 0 or new[0] > old[0] or new[1] > old[1] else old


def within(image: NDArray[np.uint8], box: Sequence[int] | None) -> NDArray[np.uint8]:
    """The part in a box, or all of the image if the box does not lie inside it."""
    top, left, height, width = box or (0, 0, 0, 0)
    if 0 <= top < top + height <= image.shape[0] and 0 <= left < left + width <= image.shape[1]:
        return image[top : top + height, left : left + width]
    return image


def _random_patch(image: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8] | None:
    """As Inception was trained: 8% or more of the area, with sides from 3:4 to 4:3."""
    rows, columns = image.shape[:2]
    for _ in range(_TRIES_FOR_A_PATCH):
        area, ratio = rng.uniform(0.08, 1) * rows * columns, rng.uniform(3 / 4, 4 / 3)
        height, width = int(math.sqrt(area / ratio)), int(math.sqrt(area * ratio))
        if 0 < height <= rows and 0 < width <= columns:
            top, left = rng.integers([rows - height, columns - width], endpoint=True)
            return image[top : top + height, left : left + width]
    return None


def _resampled(image: NDArray[Any], size: int, first: int, count: int) -> NDArray[np.float32]:
    """Some rows of the image, as if it were stretched to `size` rows.

    Each is the mean of the area that it covers. Pillow has no such filter: its box takes or
    leaves whole pixels.
    """
    if size == len(image):
        return image[first : first + count].astype(np.float32)
    edges = np.arange(first, first + count + 1) * len(image) / size
    start, stop = math.floor(edges[0]), math.ceil(edges[-1])
    covered = np.clip(edges[:, None] - np.arange(start, stop), 0, 1)
    shares = np.diff(covered, axis=0) * size / len(image)
    return np.tensordot(shares.astype(np.float32), image[start:stop].astype(np.float32), 1)
