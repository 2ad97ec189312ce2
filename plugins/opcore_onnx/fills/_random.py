"""Operators that draw random numbers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypedDict, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import INDICES, Array, dtype_kind, formulas
from opcore_onnx._common import FLOAT32, dtype_of, kernel, widened
from opcore_onnx._elementwise import FLOATS, require_kind


def generator(ctx: opcore.Context, seed: float | None) -> Any:
    """Made once, so each run draws anew while each load of a seeded model repeats the runs."""
    if seed is None:
        return ctx.rng
    # Unlike a Generator's, the numbers of a RandomState stay the same in every release of NumPy.
    return np.random.RandomState(int(seed) % 2**32)


def _float_type(dtype: int | None, default: np.dtype[Any]) -> np.dtype[Any]:
    found = default if dtype is None else dtype_of(dtype)
    if dtype_kind(found) != "f":
        raise opcore.OperatorError(f"it makes floats, not {found}")
    return found


class _Normal(TypedDict, total=False):
    dtype: int
    seed: float
    mean: float
    scale: float


class _Uniform(TypedDict, total=False):
    dtype: int
    seed: float
    low: float
    high: float


def _normal(
    rng: Any, shape: Sequence[int], dtype: np.dtype[Any], mean: float = 0.0, scale: float = 1.0
) -> Array:
    return rng.normal(mean, scale, shape).astype(dtype)


def _uniform(
    rng: Any, shape: Sequence[int], dtype: np.dtype[Any], low: float = 0.0, high: float = 1.0
) -> Array:
    y = (low + (high - low) * rng.random(shape)).astype(dtype)
    # Rounding to the dtype may reach `high`, which is left out.
    highest = np.nextafter(dtype.type(high), dtype.type(low))
    return np.minimum(y, highest) if low < high else y


class _Sampler:
    """The base of kernels that fill a tensor through `draw`, which takes the other attributes."""

    def __init__(
        self,
        ctx: opcore.Context,
        draw: Callable[..., Array],
        dtype: int | None = None,
        seed: float | None = None,
        **parameters: float,
    ) -> None:
        self._draw = partial(draw, generator(ctx, seed), **parameters)
        self._dtype = dtype

    def sample(self, shape: Sequence[int], default: np.dtype[Any]) -> Array:
        return self._draw(tuple(shape), _float_type(self._dtype, default))


@kernel("RandomNormal", 1, random=True, pure=False)
class RandomNormal(_Sampler):
    """Normally distributed numbers, in the given shape."""

    def __init__(
        self, ctx: opcore.Context, *, shape: Sequence[int], **rest: Unpack[_Normal]
    ) -> None:
        super().__init__(ctx, _normal, **rest)
        self._shape = shape

    def __call__(self) -> Array:
        return self.sample(self._shape, FLOAT32)


@kernel("RandomNormalLike", 1, random=True, pure=False)
class RandomNormalLike(_Sampler):
    """Normally distributed numbers, in the shape of the input."""

    def __init__(self, ctx: opcore.Context, **attributes: Unpack[_Normal]) -> None:
        super().__init__(ctx, _normal, **attributes)

    def __call__(self, like: Array) -> Array:
        return self.sample(like.shape, like.dtype)


@kernel("RandomUniform", 1, random=True, pure=False)
class RandomUniform(_Sampler):
    """Evenly distributed numbers from `low` to below `high`, in the given shape."""

    def __init__(
        self, ctx: opcore.Context, *, shape: Sequence[int], **rest: Unpack[_Uniform]
    ) -> None:
        super().__init__(ctx, _uniform, **rest)
        self._shape = shape

    def __call__(self) -> Array:
        return self.sample(self._shape, FLOAT32)


@kernel("RandomUniformLike", 1, random=True, pure=False)
class RandomUniformLike(_Sampler):
    """Evenly distributed numbers from `low` to below `high`, in the shape of the input."""

    def __init__(self, ctx: opcore.Context, **attributes: Unpack[_Uniform]) -> None:
        super().__init__(ctx, _uniform, **attributes)

    def __call__(self, like: Array) -> Array:
        return self.sample(like.shape, like.dtype)


@kernel("Bernoulli", 15, random=True, pure=False)
class Bernoulli:
    """1 with the probability that the input has at each place, and else 0."""

    def __init__(
        self, ctx: opcore.Context, *, dtype: int | None = None, seed: float | None = None
    ) -> None:
        self._rng = generator(ctx, seed)
        self._dtype = None if dtype is None else dtype_of(dtype)

    def __call__(self, chances: Array) -> Array:
        require_kind(FLOATS, chances)
        hits = self._rng.random(chances.shape) < widened(chances)
        return hits.astype(chances.dtype if self._dtype is None else self._dtype)


@kernel("Multinomial", 7, random=True, pure=False)
class Multinomial:
    """For each row of unscaled log-probabilities, `sample_size` indices drawn with replacement."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        dtype: int = 6,
        sample_size: int = 1,
        seed: float | None = None,
    ) -> None:
        self._rng, self._dtype, self._count = generator(ctx, seed), dtype_of(dtype), sample_size
        if self._dtype.name not in INDICES:
            raise opcore.OperatorError(f"it makes int32 or int64, not {self._dtype}")
        if sample_size < 1:
            raise opcore.OperatorError(f"sample_size must be 1 or more, not {sample_size}")

    def __call__(self, scores: Array) -> Array:
        require_kind(FLOATS, scores)
        if scores.ndim != 2 or not scores.shape[1]:
            raise opcore.OperatorError(
                f"the scores must have the shape [batch, classes], not {list(scores.shape)}"
            )
        ends = formulas.softmax(np, scores.astype(np.float64), (1,)).cumsum(1)
        if np.isnan(ends).any():
            raise opcore.OperatorError("each row needs a finite score, and no NaN or +inf")
        # Scaled by the rounded total, so that no draw lies beyond the last possible class.
        draws = self._rng.random((len(ends), self._count)) * ends[:, -1:]
        indices = np.empty(draws.shape, self._dtype)
        for row, row_ends in enumerate(ends):
            indices[row] = row_ends.searchsorted(draws[row], side="right")
        return indices


KERNELS = [RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Bernoulli, Multinomial]
