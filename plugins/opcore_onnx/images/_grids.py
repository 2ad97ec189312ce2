"""Making grids of places in an image, and sampling it there. -1 and 1 are its two ends."""

from typing import Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array, require_shape
from opcore_onnx._common import integers, kernel, narrowed, require_floats, widened
from opcore_onnx._sampling import neighbours, or_beyond, sample
from opcore_onnx._windows import spatial_sizes
from opcore_onnx.images._blending import blendable, restored


@kernel("AffineGrid", 20, sized_by=(1,))
def affine_grid(theta: Array, size: Array, *, align_corners: bool = False) -> Array:
    """Where an affine map takes each pixel of an image, as a grid for GridSample."""
    require_floats(theta)
    shape = integers("size", size)
    if len(shape) not in (4, 5) or min(shape) < 0:
        raise opcore.OperatorError(f"size must be the shape of 2-D or 3-D images, not {shape}")
    maps, rank = widened(theta), len(shape) - 2
    require_shape("theta", theta, (shape[0], rank, rank + 1))
    places = np.ones((*shape[2:], rank + 1), maps.dtype)
    # A place lists the last axis first.
    for coordinate, count in enumerate(shape[:1:-1]):
        end = 1 if align_corners else 1 - 1 / max(count, 1)
        places[..., coordinate] = np.linspace(-end, end, count).reshape(-1, *[1] * coordinate)
    grid = places.reshape(-1, rank + 1) @ maps.mT
    return narrowed(grid.reshape(shape[0], *shape[2:], rank), theta)


@kernel("GridSample", 16)
def grid_sample(
    x: Array,
    grid: Array,
    *,
    mode: Literal["nearest", "linear", "cubic", "bilinear", "bicubic"] = "linear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
    align_corners: bool = False,
) -> Array:
    """The value of an image at each place of a grid."""
    require_floats(grid)
    sizes = spatial_sizes(x.shape)
    if grid.ndim != x.ndim or (len(grid), grid.shape[-1]) != (len(x), len(sizes)):
        raise opcore.OperatorError(
            f"a grid of shape {list(grid.shape)} does not suit images of shape {list(x.shape)}"
        )
    images, grid = x if mode == "nearest" else blendable(x), widened(grid)
    if mode != "nearest" and images.real.dtype == np.float64:
        grid = grid.astype(np.float64)
    taps: list[list[tuple[Array, Array | None]]] = []
    for dim, size in enumerate(sizes):
        shifted = grid[..., -1 - dim] + 1
        places = shifted / 2 * (size - 1) if align_corners else (shifted * size - 1) / 2
        if padding_mode != "reflection":
            # Further out nothing changes, and an infinite place would give weights of NaN.
            places = np.clip(places, -3, size + 2)
        if mode == "nearest":
            taps.append([(_indices(np.rint(places), size, padding_mode, align_corners), None)])
        else:
            pixels, weights = neighbours(places, mode.removeprefix("bi"))
            indices = _indices(pixels, size, padding_mode, align_corners)
            taps.append(list(zip(indices, weights, strict=True)))
    y = sample(images, taps)
    return y if mode == "nearest" else restored(y, x, rounds=False)


def _indices(pixels: Array, size: int, padding_mode: str, align_corners: bool) -> Array:
    """The pixels of the image that stand for those around it."""
    if padding_mode == "border":
        pixels = np.clip(pixels, 0, size - 1)
    elif padding_mode == "reflection":
        # The mirrors stand on the outermost pixels' centres, or else on their edges.
        period = max(2 * size - 2, 1) if align_corners else 2 * size
        pixels = pixels % period
        pixels = np.where(pixels < size, pixels, period - pixels - (not align_corners))
    return or_beyond(pixels, size)


KERNELS = [affine_grid, grid_sample]
