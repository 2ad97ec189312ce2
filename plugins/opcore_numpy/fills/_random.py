"""Random fills and sampling. Floats are drawn as float32, so a large table is never doubled."""

import math
from typing import Any, Unpack

import numpy as np

import opcore
from opcore.proto import TensorProto, from_data_type
from opcore_numpy.fills._base import Fill, ShapeArguments, fill, only_value
from opcore_numpy.kit import FLOATS, INDICES, Array, kernel, require_dtype, require_shape

_DRAWN_ON_HOST: opcore.KernelOptions = {
    "pure": False,
    "random": True,
    "portable": True,
    "host_inputs": True,
    "inputs_anywhere": (0,),
}


def _uniform(ctx: opcore.Context, shape: tuple[int, ...], low: float, high: float) -> Array:
    y = ctx.rng.random(shape, np.float32)
    y *= high - low
    y += low
    return y


def _normal(ctx: opcore.Context, shape: tuple[int, ...], std: float) -> Array:
    y = ctx.rng.standard_normal(shape, np.float32)
    y *= std
    return y


class _BoundedFill(Fill):
    """The bounds are the arguments `min` and `max`, or the second and third inputs."""

    def _set_bounds(self, low: float | None, high: float | None) -> None:
        if self._ctx.num_inputs == 2:
            raise opcore.OperatorError("it takes both bounds as inputs, or neither")
        if self._ctx.num_inputs == 3 and (low, high) != (None, None):
            raise opcore.OperatorError("it takes the bounds as arguments or as inputs, not both")
        self._low, self._high = 0 if low is None else low, 1 if high is None else high
        if not self._low <= self._high:
            raise opcore.OperatorError(f"min ({self._low}) must not exceed max ({self._high})")

    def _draw(self, shape: tuple[int, ...], low: Any, high: Any) -> Array:
        raise NotImplementedError

    def __call__(
        self, like: Array | None = None, low: Array | None = None, high: Array | None = None
    ) -> Array:
        shape = self._shape(like)
        if low is None or high is None:
            return self._draw(shape, self._low, self._high)
        least, most = only_value("min", low), only_value("max", high)
        if least > most:
            # Sampling from a computed range that turns out to be empty gives no rows.
            return self._draw((0, *shape[1:]), least, least)
        return self._draw(shape, least, most)


@fill("UniformFill", **_DRAWN_ON_HOST | {"sized_by": (0, 1, 2)})
class UniformFill(_BoundedFill):
    """Random float32 values, uniform from `min` (0) to `max` (1)."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        min: float | None = None,
        max: float | None = None,
        **shape: Unpack[ShapeArguments],
    ) -> None:
        super().__init__(ctx, **shape)
        self._set_bounds(min, max)

    def _draw(self, shape: tuple[int, ...], low: float, high: float) -> Array:
        return _uniform(self._ctx, shape, low, high)


@fill("UniformIntFill", **_DRAWN_ON_HOST | {"sized_by": (0, 1, 2)})
class UniformIntFill(_BoundedFill):
    """Random int32 values, uniform from `min` (0) to `max` (1), both included."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        min: int | None = None,
        max: int | None = None,
        **shape: Unpack[ShapeArguments],
    ) -> None:
        super().__init__(ctx, **shape)
        self._set_bounds(min, max)

    def _draw(self, shape: tuple[int, ...], low: int, high: int) -> Array:
        if not (isinstance(low, int) and isinstance(high, int)):
            raise opcore.OperatorError("the bounds must be integers")
        return self._ctx.rng.integers(low, high, shape, np.int32, endpoint=True)


@fill("UniqueUniformFill", pure=False, random=True)
class UniqueUniformFill(Fill):
    """Distinct random integers from `min` to `max`, both included, none of them in `avoid`."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        min: int,
        max: int,
        dtype: int = TensorProto.INT32,
        **shape: Unpack[ShapeArguments],
    ) -> None:
        super().__init__(ctx, **shape)
        self._low, self._high, self._dtype = min, max, from_data_type(dtype)
        if self._dtype.name not in INDICES:
            raise opcore.OperatorError(f"it makes int32 or int64, not {self._dtype}")
        if not np.iinfo(self._dtype).min <= min <= max <= np.iinfo(self._dtype).max:
            raise opcore.OperatorError(f"{min} to {max} is not a range of {self._dtype} values")

    def __call__(self, like: Array | None = None, avoid: Array | None = None) -> Array:
        shape = self._shape(like)
        taken = np.empty(0, np.int64)
        if avoid is not None:
            require_dtype(INDICES, avoid)
            taken = np.unique(avoid[(avoid >= self._low) & (avoid <= self._high)]).astype(np.int64)
        wanted, free = math.prod(shape), self._high - self._low + 1 - len(taken)
        if wanted > free:
            raise opcore.OperatorError(f"it cannot draw {wanted} distinct values from {free}")
        # Draw ranks among the free values, then step over the taken ones that lie below each.
        drawn = self._ctx.rng.choice(free, wanted, replace=False) + self._low
        drawn += np.searchsorted(taken - np.arange(len(taken)), drawn, side="right")
        return drawn.astype(self._dtype).reshape(shape)


@fill("GaussianFill", **_DRAWN_ON_HOST)
class GaussianFill(Fill):
    """Random float32 values from a normal distribution."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        mean: float = 0.0,
        std: float = 1.0,
        **shape: Unpack[ShapeArguments],
    ) -> None:
        super().__init__(ctx, **shape)
        if not std >= 0:
            raise opcore.OperatorError(f"std must be 0 or more, not {std}")
        self._mean, self._std = mean, std

    def __call__(self, like: Array | None = None) -> Array:
        y = _normal(self._ctx, self._shape(like), self._std)
        if self._mean:
            y += self._mean
        return y


def _fan(shape: tuple[int, ...], left_out: int) -> int:
    if len(shape) <= left_out:
        raise opcore.OperatorError(
            f"the shape needs {left_out + 1} or more dimensions, unlike {list(shape)}"
        )
    # An empty tensor has no values to scale.
    return math.prod(shape[:left_out] + shape[left_out + 1 :]) or 1


@fill("XavierFill", **_DRAWN_ON_HOST)
class XavierFill(Fill):
    """Uniform random weights of variance 1 / n, where n is the size over the first dimension."""

    def __call__(self, like: Array | None = None) -> Array:
        shape = self._shape(like)
        bound = math.sqrt(3 / _fan(shape, 0))
        return _uniform(self._ctx, shape, -bound, bound)


@fill("MSRAFill", **_DRAWN_ON_HOST)
class MSRAFill(Fill):
    """Normal random weights of variance 2 / n, where n is the size over the second dimension."""

    def __call__(self, like: Array | None = None) -> Array:
        shape = self._shape(like)
        return _normal(self._ctx, shape, math.sqrt(2 / _fan(shape, 1)))


@kernel("WeightedSample", pure=False, outputs=(1, 2), random=True)
def weighted_sample(
    weights: Array, values: Array | None = None, *, ctx: opcore.Context
) -> tuple[Array, Array]:
    """For each row, a column drawn in proportion to its weight, and the value in that column."""
    require_dtype(FLOATS, weights)
    if ctx.num_inputs != ctx.num_outputs:
        raise opcore.OperatorError("it needs as many outputs as inputs")
    if weights.ndim != 2 or not np.all((weights >= 0) & (weights < np.inf)):
        raise opcore.OperatorError("the weights must be a matrix of finite values, none negative")
    if values is not None:
        require_shape("the values", values, weights.shape)
    if not weights.size:
        return np.empty(0, np.int32), None if values is None else values.ravel()
    totals = np.cumsum(weights, axis=1, dtype=np.float64)
    points = ctx.rng.random((len(weights), 1)) * totals[:, -1:]
    columns = np.argmax(totals > points, axis=1, keepdims=True)
    chosen = None if values is None else np.take_along_axis(values, columns, axis=1)
    return columns.astype(np.int32), chosen
