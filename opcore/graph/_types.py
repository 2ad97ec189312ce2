"""The type of a tensor."""

from typing import Any, NamedTuple

import numpy as np


class TensorType(NamedTuple):
    """A tensor's shape and dtype, without its data. Shape rules take and return these."""

    # The size of each axis.
    shape: tuple[int, ...]
    # The type of the elements.
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, value: object) -> "TensorType | None":
        """The type of a NumPy array, and None for anything else."""
        return cls(value.shape, value.dtype) if isinstance(value, np.ndarray) else None
