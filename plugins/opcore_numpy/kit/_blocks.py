"""Working on large NumPy arrays in pieces that stay in the cache."""

from collections.abc import Iterator

import numpy as np

from opcore_numpy.kit import Array, fitting

# In elements. A formula's temporaries of this size stay in the cache and need no fresh pages.
BLOCK = 1 << 15


def buffer_like(x: Array, out: Array | None) -> Array:
    """Where to write a result with the shape and dtype of the NumPy array `x`."""
    buffer = fitting(out, x.shape, x.dtype)
    return np.empty(x.shape, x.dtype) if buffer is None else buffer


def store(result: Array, x: Array, out: Array | None) -> Array:
    """Copy a small result back if the operator runs in place on `x`, so that an Alias sees it."""
    if out is not x or type(x) is not np.ndarray:
        return result
    x[...] = result
    return x


def is_large(x: Array) -> bool:
    """Whether `x` is a NumPy array that is better worked on in `blocks`."""
    return type(x) is np.ndarray and x.size > BLOCK


def blocks(*arrays: Array) -> Iterator[list[Array]]:
    """Corresponding flat views of contiguous NumPy arrays of one size."""
    flat = [x.reshape(-1) for x in arrays]
    for start in range(0, arrays[0].size, BLOCK):
        yield [x[start : start + BLOCK] for x in flat]
