"""The blob that the Int8 operators pass to each other, and the rounding that makes one."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np

import opcore
from opcore_numpy.kit import Array

# Up to here, float32 holds every integer.
_EXACT_IN_FLOAT32 = 1 << 24
# With this factor, halves round away from zero and not to the even step, and nothing else changes.
AWAY_FROM_ZERO = 1 + 2**-40


@dataclass(frozen=True, eq=False)
class QuantizedTensor:
    """Integers that stand for `(data - zero_point) * scale`: uint8, or int32 for a bias.

    It never changes, so blobs and threads share one, and operators may share its data.
    """

    data: Array
    scale: float
    zero_point: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", np.asarray(self.data).view())
        self.data.flags.writeable = False
        if self.data.dtype not in (np.uint8, np.int32):
            raise opcore.OperatorError(f"quantized data is uint8 or int32, not {self.data.dtype}")
        if not 0 < self.scale < math.inf:
            raise opcore.OperatorError(f"a scale must be positive and finite, not {self.scale}")
        if self.data.dtype == np.uint8 and not 0 <= self.zero_point <= 255:
            raise opcore.OperatorError(f"a zero point is from 0 to 255, not {self.zero_point}")

    def centred(self, dtype: type = np.float32) -> Array:
        """The distances from the zero point."""
        return np.subtract(self.data, self.zero_point, dtype=dtype)

    @cached_property
    def as_weights(self) -> Array:
        """`centred`, in the narrowest float in which any sum of products along a row is exact.

        NumPy multiplies matrices of floats far faster than those of integers.
        """
        weights = self.centred()
        rows = np.abs(weights).sum(tuple(range(1, weights.ndim)), np.float64)
        is_small = 255 * rows.max(initial=0) <= _EXACT_IN_FLOAT32
        return weights if is_small else weights.astype(np.float64)


class Target(TypedDict, total=False):
    """How an operator's output is quantized."""

    Y_scale: float
    Y_zero_point: int


def scale_of(target: Target) -> tuple[float, int]:
    scale = target.get("Y_scale", 1.0)
    if not 0 < scale < math.inf:
        raise opcore.OperatorError(f"Y_scale must be positive and finite, not {scale}")
    return scale, target.get("Y_zero_point", 0)


def quantized(x: object, what: str = "the input", dtype: type = np.uint8) -> QuantizedTensor:
    """`x` itself, if it is what an Int8 operator can take."""
    if not isinstance(x, QuantizedTensor):
        raise opcore.OperatorError(
            f"{what} is not quantized", hint="Int8Quantize and the Int8 fills make such blobs."
        )
    if x.data.dtype != dtype:
        raise opcore.OperatorError(f"{what} must hold {np.dtype(dtype)}, not {x.data.dtype}")
    return x


def rounded(values: Array, unit: float, target: Target, relu: bool = False) -> QuantizedTensor:
    """Quantize `values * unit` to the nearest step, or to the nearer end of the range."""
    scale, zero_point = scale_of(target)
    steps = np.asarray(np.multiply(values, unit / scale, dtype=np.float64))
    np.rint(steps, out=steps)
    steps += zero_point
    np.clip(steps, zero_point if relu else 0, 255, out=steps)
    return QuantizedTensor(steps.astype(np.uint8), scale, zero_point)


def like(x: QuantizedTensor, data: Array, target: Target) -> QuantizedTensor:
    """Integers that were picked from those of `x`, and so keep its scale and zero point."""
    asked = target.get("Y_scale", x.scale), target.get("Y_zero_point", x.zero_point)
    if asked != (x.scale, x.zero_point):
        raise opcore.OperatorError(
            f"Y_scale and Y_zero_point must be the input's {x.scale, x.zero_point}, not {asked}"
        )
    return QuantizedTensor(data, x.scale, x.zero_point)


def images(x: object) -> QuantizedTensor:
    """`x` itself, if it is a quantized batch of images."""
    x = quantized(x)
    if x.data.ndim != 4:
        raise opcore.OperatorError(f"the input must be N x H x W x C, not {list(x.data.shape)}")
    return x
