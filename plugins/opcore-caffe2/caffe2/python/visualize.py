"""Drawing filters and feature maps on matplotlib's current axes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from matplotlib import cm as cm
    from matplotlib import pyplot as pyplot
except ModuleNotFoundError as error:
    error.add_note("caffe2.python.visualize needs it: pip install matplotlib")
    raise

_Background = Callable[[NDArray[Any]], Any]


def ChannelFirst(arr: NDArray[Any]) -> NDArray[Any]:
    """A view of ... x H x W x C as ... x C x H x W."""
    return np.moveaxis(arr, -1, -3) if arr.ndim > 2 else arr


def ChannelLast(arr: NDArray[Any]) -> NDArray[Any]:
    """A view of ... x C x H x W as ... x H x W x C."""
    return np.moveaxis(arr, -3, -1) if arr.ndim > 2 else arr


class PatchVisualizer:
    """Draws patches of H x W or H x W x 3, or flat squares. Each method returns its picture."""

    def __init__(self, gap: int = 1) -> None:
        self.gap = gap

    def ShowSingle(self, patch: ArrayLike, cmap: Any = None) -> NDArray[Any]:
        picture: NDArray[Any] = self._unflattened(np.asarray(patch)[None])[0]
        pyplot.imshow(picture, cmap=_colours(picture, cmap))
        return picture

    def ShowMultiple(
        self,
        patches: ArrayLike,
        ncols: int | None = None,
        cmap: Any = None,
        bg_func: _Background = np.mean,
    ) -> NDArray[Any]:
        """Draw a grid, by default square, whose gaps have the value `bg_func(patches)`."""
        tiles = self._unflattened(np.asarray(patches))
        count, height, width, *channels = tiles.shape
        columns = math.ceil(math.sqrt(count)) if ncols is None else ncols
        if min(count, columns) < 1:
            raise ValueError(f"cannot draw {count} patches in {columns} columns")
        down, across = height + self.gap, width + self.gap
        size = math.ceil(count / columns) * down - self.gap, columns * across - self.gap
        picture = np.full((*size, *channels), bg_func(np.asarray(patches)), float)
        for index, tile in enumerate(tiles):
            row, column = divmod(index, columns)
            picture[row * down :, column * across :][:height, :width] = tile
        pyplot.imshow(picture, cmap=_colours(picture, cmap), interpolation="nearest")
        pyplot.axis("off")
        return picture

    def ShowImages(self, patches: ArrayLike, *args: Any, **kwargs: Any) -> NDArray[Any]:
        """ShowMultiple, with the values stretched to run from 0 to 1."""
        raised = np.asarray(patches, float) - np.min(patches)
        return self.ShowMultiple(raised / (raised.max() or 1), *args, **kwargs)

    def ShowChannels(
        self, patch: ArrayLike, cmap: Any = None, bg_func: _Background = np.mean
    ) -> NDArray[Any]:
        """Draw each channel of one H x W x C patch as a tile."""
        if np.ndim(patch) != 3:
            raise ValueError(f"a patch with channels has 3 dimensions, not {np.shape(patch)}")
        return self.ShowMultiple(ChannelFirst(np.asarray(patch)), cmap=cmap, bg_func=bg_func)

    def get_patch_shape(self, patch: NDArray[Any]) -> tuple[int, ...]:
        """The shape of the square, grey or coloured, that has as many values."""
        for channels in ((), (3,)):
            side = math.isqrt(patch.size // math.prod(channels))
            if math.prod(shape := (side, side, *channels)) == patch.size:
                return shape
        raise ValueError(f"{patch.size} values make neither a grey square nor a coloured one")

    def _unflattened(self, patches: NDArray[Any]) -> NDArray[Any]:
        if patches.ndim == 2:
            return patches.reshape(len(patches), *self.get_patch_shape(patches[:1]))
        if patches.shape[3:] == (1,):
            return patches[..., 0]
        if patches.ndim != 3 and patches.shape[3:] != (3,):
            raise ValueError(f"a patch is flat, H x W or H x W x 3, not {patches.shape[1:]}")
        return patches


def _colours(picture: NDArray[Any], cmap: Any) -> Any:
    return "gray" if cmap is None and picture.ndim == 2 else cmap


def _shortcut(method: Callable[..., Any], channels_first: bool) -> Callable[..., None]:
    """These return nothing, so a notebook shows the picture and not its numbers."""

    def show(*args: Any, **kwargs: Any) -> None:
        if channels_first:
            patch = args[0] if args else kwargs.pop("patch")
            args = ChannelLast(np.asarray(patch)), *args[1:]
        method(PatchVisualizer(), *args, **kwargs)

    return staticmethod(show)


class NHWC:
    """PatchVisualizer's methods, for patches whose channels come last."""

    ShowSingle = _shortcut(PatchVisualizer.ShowSingle, channels_first=False)
    ShowMultiple = _shortcut(PatchVisualizer.ShowMultiple, channels_first=False)
    ShowImages = _shortcut(PatchVisualizer.ShowImages, channels_first=False)
    ShowChannels = _shortcut(PatchVisualizer.ShowChannels, channels_first=False)


class NCHW:
    """PatchVisualizer's methods, for patches whose channels come before their rows."""

    ShowSingle = _shortcut(PatchVisualizer.ShowSingle, channels_first=True)
    ShowMultiple = _shortcut(PatchVisualizer.ShowMultiple, channels_first=True)
    ShowImages = _shortcut(PatchVisualizer.ShowImages, channels_first=True)
    ShowChannels = _shortcut(PatchVisualizer.ShowChannels, channels_first=True)
