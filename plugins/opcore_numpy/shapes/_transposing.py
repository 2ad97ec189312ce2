"""Changing the order of a tensor's axes."""

from collections.abc import Sequence

import opcore
from opcore_numpy.kit import Array, kernel, namespace


def _transpose_gradient(g: opcore.Backward) -> None:
    axes = g.arguments.get("axes")
    inverse = {"axes": sorted(range(len(axes)), key=axes.__getitem__)} if axes else {}
    g.add("Transpose", [g.dy(0)], [g.dx(0)], inherit_arguments=False, **inverse)


@kernel("Transpose", computes="Transpose", portable=True, gradient=_transpose_gradient)
def transpose(x: Array, *, axes: Sequence[int] = ()) -> Array:
    """Put the axes in the listed order, or else in reverse."""
    if axes and sorted(axes) != list(range(x.ndim)):
        raise opcore.OperatorError(f"{list(axes)} must list each of the {x.ndim} axes once")
    return namespace(x).permute_dims(x, tuple(axes or reversed(range(x.ndim))))


def _move_channels(x: Array, source: int, destination: int) -> Array:
    if x.ndim < 3:
        raise opcore.OperatorError("the input needs three or more dimensions")
    return namespace(x).moveaxis(x, source, destination)


@kernel("NCHW2NHWC", portable=True, gradient="NHWC2NCHW(dy0) -> dx0")
def channels_last(x: Array) -> Array:
    """Move the channels from the second axis to the last."""
    return _move_channels(x, 1, -1)


@kernel("NHWC2NCHW", portable=True, gradient="NCHW2NHWC(dy0) -> dx0")
def channels_first(x: Array) -> Array:
    """Move the channels from the last axis to the second."""
    return _move_channels(x, -1, 1)
