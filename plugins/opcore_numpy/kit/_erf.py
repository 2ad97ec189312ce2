"""The error function, which NumPy lacks and for which SciPy is too heavy a dependency."""

import math
from functools import cache
from typing import Any

import numpy as np

from opcore_numpy.kit import Array

# Beyond this, erf is 1 in double precision.
_LIMIT = 6
_KNOTS_PER_UNIT = 2048


def erf(xp: Any, x: Array) -> Array:
    """For NumPy, the Taylor series about the nearest knot of a table."""
    if xp is not np:
        return xp.erf(x)
    values, slopes = _table(np.promote_types(x.dtype, np.float32))
    size = np.abs(x, dtype=values.dtype)
    # fmin gives a NaN a valid knot, while minimum keeps it in the offset.
    knot = np.rint(np.fmin(size, _LIMIT) * _KNOTS_PER_UNIT)
    centre = knot / _KNOTS_PER_UNIT
    offset = np.minimum(size, _LIMIT) - centre
    series = 1 - centre * offset
    if x.dtype == np.float64:
        square = 2 * centre * centre
        series += offset * offset * ((square - 1) / 3 - offset * centre * (square - 3) / 6)
    index = knot.astype(np.intp)
    result = values.take(index) + slopes.take(index) * offset * series
    return np.copysign(result, x).astype(x.dtype, copy=False)


def erf_slope(xp: Any, x: Array) -> Array:
    return xp.exp(-x * x) * (2 / math.sqrt(math.pi))


@cache
def _table(dtype: np.dtype[Any]) -> tuple[Array, Array]:
    knots = np.arange(_LIMIT * _KNOTS_PER_UNIT + 1) / _KNOTS_PER_UNIT
    return np.fromiter(map(math.erf, knots), dtype), erf_slope(np, knots).astype(dtype)
