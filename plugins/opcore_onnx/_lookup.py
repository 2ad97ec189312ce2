"""Finding each value of a tensor in a fixed list of keys."""

from itertools import repeat

import numpy as np

import opcore
from opcore_numpy.kit import Array, dtype_name


class Lookup:
    """The keys are a vector of numbers or of text. NaN finds NaN. Of equal keys the last wins."""

    def __init__(self, keys: Array) -> None:
        self._is_text = keys.dtype == object
        if self._is_text:
            self._texts = {key: position for position, key in enumerate(keys.tolist())}
        else:
            self._order = keys.argsort(kind="stable")
            self._sorted = keys[self._order]

    def __call__(self, x: Array) -> Array:
        """The position of each value among the keys, or -1."""
        if not self._is_text and not len(self._sorted):
            return np.full(x.shape, -1)
        if self._is_text != (x.dtype == object):
            kind = "text" if self._is_text else "numbers"
            raise opcore.OperatorError(f"its keys are {kind}, and the input is {dtype_name(x)}")
        if self._is_text:
            found = map(self._texts.get, x.flat, repeat(-1))
            return np.fromiter(found, np.int64, x.size).reshape(x.shape)
        nearest = self._sorted.searchsorted(x, "right") - 1
        keys = self._sorted[nearest]
        return np.where((keys == x) | (np.isnan(keys) & np.isnan(x)), self._order[nearest], -1)


def one_of(**attributes: Array | None) -> Array:
    """The values of the one attribute that is set, out of several that differ in their type."""
    given = [values for values in attributes.values() if values is not None]
    filled = [values for values in given if values.size] or given[:1]
    if len(filled) != 1:
        raise opcore.NetError(f"it needs exactly one of {', '.join(attributes)}")
    return filled[0].reshape(-1)
