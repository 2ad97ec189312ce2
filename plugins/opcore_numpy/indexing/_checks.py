"""Checks of index, length and mask inputs."""

import opcore
from opcore_numpy.kit import INDICES, Array, dtype_name


def require_rank(what: str, x: Array, ndim: int) -> None:
    if x.ndim != ndim:
        raise opcore.OperatorError(f"{what} must be {ndim}-D, not of shape {list(x.shape)}")


def require_integers(what: str, x: Array) -> None:
    if dtype_name(x) not in INDICES:
        raise opcore.OperatorError(f"{what} must be int32 or int64, not {dtype_name(x)}")


def require_lengths(lengths: Array, total: int, *, exact: bool = True) -> None:
    require_integers("the lengths", lengths)
    require_rank("the lengths", lengths, 1)
    if lengths.min(initial=0) < 0:
        raise opcore.OperatorError(f"a length cannot be {lengths.min()}")
    if lengths.sum() > total or (exact and lengths.sum() < total):
        raise opcore.OperatorError(f"the lengths add up to {lengths.sum()}, for {total} values")


def single_integer(what: str, x: Array) -> int:
    require_integers(what, x)
    if x.size != 1:
        raise opcore.OperatorError(f"{what} must be one number, not {x.size}")
    return int(x.item())
