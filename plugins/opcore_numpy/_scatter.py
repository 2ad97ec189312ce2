"""Adding values at indices, which is the gradient of every kind of look-up."""

import math

import numpy as np

from opcore_numpy.kit import Array


def sum_at(values: Array, indices: Array, size: int, axis: int) -> Array:
    """Like `values`, but `size` long on `axis`, where each slice is added at its index.

    `indices` is a vector, or has a row for each place in the dimensions before `axis`.
    The caller has checked its range.
    """
    before, after = values.shape[:axis], values.shape[axis + 1 :]
    outer, inner = math.prod(before), math.prod(after)
    total = np.zeros((*before, size, *after), values.dtype)
    if values.size:
        # NumPy's `at` has a fast loop only for vectors.
        slices = np.arange(outer)[:, None] * size + indices
        places = slices if inner == 1 else slices[..., None] * inner + np.arange(inner)
        np.add.at(total.reshape(-1), places.reshape(-1), values.reshape(-1))
    return total
