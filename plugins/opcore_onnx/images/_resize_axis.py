"""Which pixels make up each pixel of a resized axis, and with what weights."""

from functools import lru_cache
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from opcore_numpy.kit import Array
from opcore_onnx._sampling import neighbours


class MethodAttributes(TypedDict, total=False):
    mode: Literal["nearest", "linear", "cubic"]
    coordinate_transformation_mode: Literal[
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
        "tf_half_pixel_for_nn",
        "tf_crop_and_resize",
    ]
    nearest_mode: Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    cubic_coeff_a: float
    exclude_outside: bool
    antialias: bool
    extrapolation_value: float


class Method(NamedTuple):
    mode: str = "nearest"
    coordinate_transformation_mode: str = "half_pixel"
    # Also "legacy", for the opsets before 11: down when enlarging, and up when shrinking.
    nearest_mode: str = "round_prefer_floor"
    cubic_coeff_a: float = -0.75
    exclude_outside: bool = False
    antialias: bool = False
    extrapolation_value: float = 0.0

    @property
    def crops(self) -> bool:
        return self.coordinate_transformation_mode == "tf_crop_and_resize"


class Change(NamedTuple):
    """What happens to one axis. `start` and `end` are fractions of it, for a method that crops."""

    old: int
    new: int
    scale: float
    start: float = 0.0
    end: float = 1.0


class Sources(NamedTuple):
    """Indices and weights are (taps, new size). The nearest pixel is one tap with no weight."""

    indices: Array
    weights: Array | None
    # The pixels that a crop takes from beyond the image.
    outside: Array


@lru_cache(maxsize=256)
def sources(method: Method, change: Change) -> Sources:
    last = change.old - 1
    # Rounding decides on which side of a pixel's edge a place falls. ONNX Runtime and torch, with
    # which models are made and tested, reckon in float32.
    coarse = _places(method.coordinate_transformation_mode, change, np.float32)
    outside = np.flatnonzero(((coarse < 0) | (coarse > last)) & method.crops)
    if method.mode == "nearest":
        pixels, weights = _nearest(coarse, method.nearest_mode, change.scale)[None], None
    else:
        places = _places(method.coordinate_transformation_mode, change, np.float64)
        stretch = max(1 / change.scale, 1) if method.antialias else 1
        pixels, weights = neighbours(places, method.mode, method.cubic_coeff_a, stretch)
        if method.exclude_outside:
            weights *= (pixels >= 0) & (pixels <= last)
        weights /= weights.sum(axis=0)
    return Sources(np.clip(pixels, 0, last).astype(np.int64), weights, outside)


def _places(transformation: str, change: Change, real: type[np.floating]) -> Array:
    """Where on the old axis each new pixel lies."""
    x, (old, new, scale, start, end) = np.arange(change.new, dtype=real), map(real, change)
    match transformation:
        case "asymmetric":
            return x / scale
        case "tf_half_pixel_for_nn":
            return (x + 0.5) / scale
        case "align_corners" | "pytorch_half_pixel" if new == 1:
            return x
        case "align_corners":
            return x * (old - 1) / (new - 1)
        case "tf_crop_and_resize" if new == 1:
            return x + (start + end) / 2 * (old - 1)
        case "tf_crop_and_resize":
            return start * (old - 1) + x * (end - start) * (old - 1) / (new - 1)
        case "half_pixel_symmetric":
            # Here ONNX Runtime rounds only the offset and the result.
            offset = old / 2 * (1 - new / (scale * old))
            return (offset + (x.astype(np.float64) + 0.5) / scale - 0.5).astype(real)
    return (x + 0.5) / scale - 0.5


def _nearest(places: Array, rounding: str, scale: float) -> Array:
    if rounding == "round_prefer_floor":
        return np.ceil(places - 0.5)
    if rounding == "round_prefer_ceil":
        return np.floor(places + 0.5)
    goes_up = rounding == "ceil" or (rounding == "legacy" and scale < 1)
    return np.ceil(places) if goes_up else np.floor(places)
