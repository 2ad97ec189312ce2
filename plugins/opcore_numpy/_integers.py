"""Small integer tensors, such as shapes and sizes, as Python numbers."""

import opcore
from opcore_numpy.kit import INDICES, Array, dtype_name


def read_integers(what: str, x: Array) -> list[int]:
    """The values of an input that is a vector or a single number."""
    if x.ndim > 1 or dtype_name(x) not in INDICES:
        raise opcore.OperatorError(f"{what} must be a vector of int32 or int64")
    values: list[int] = x.tolist() if x.ndim else [x.item()]
    return values


def read_sizes(what: str, x: Array) -> list[int]:
    sizes = read_integers(what, x)
    if min(sizes, default=0) < 0:
        raise opcore.OperatorError(f"{what} cannot hold a negative size, as {sizes} does")
    return sizes
