"""Where an image's dimensions are."""

from typing import Literal, TypeAlias

import opcore
from opcore_numpy.kit import Array

Order: TypeAlias = Literal["NCHW", "NHWC"]


def spatial_axes(x: Array, order: Order) -> tuple[int, int]:
    """The axes of the height and the width."""
    if x.ndim != 4:
        raise opcore.OperatorError(f"images must be 4-D ({order}), not of shape {list(x.shape)}")
    return (2, 3) if order == "NCHW" else (1, 2)


def channel_axis(x: Array, order: Order) -> int:
    if x.ndim < 2:
        raise opcore.OperatorError("the input needs a batch and a channel dimension")
    return 1 if order == "NCHW" else int(x.ndim) - 1
