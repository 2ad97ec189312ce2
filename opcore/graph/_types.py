"""The type of a tensor."""

from typing import Any, NamedTuple

import numpy as np


class TensorType(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
