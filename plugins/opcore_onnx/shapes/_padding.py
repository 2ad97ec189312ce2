"""Adding borders to a tensor, and taking them away."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array, dtype_name
from opcore_onnx._arranging import distinct_axes, filled
from opcore_onnx._common import integers, kernel, scalar

Mode = Literal["constant", "reflect", "edge", "wrap"]


@kernel("Pad", 2, portable=True)
def pad_2(x: Array, *, pads: Sequence[int], mode: Mode = "constant", value: float = 0.0) -> Array:
    """Add borders: `pads` has the widths before each axis, then those after. Negative ones crop."""
    return _padded(x, range(x.ndim), pads, mode, value)


@kernel("Pad", 11, portable=True, inputs_anywhere=(0,), host_inputs=(1, 2, 3), sized_by=(1, 3))
def pad(
    x: Array,
    pads: Array,
    constant_value: Array | None = None,
    axes: Array | None = None,
    *,
    mode: Mode = "constant",
) -> Array:
    """Add borders: `pads` has the widths before each axis, then those after. Negative ones crop."""
    value = None
    if constant_value is not None and mode == "constant":
        if dtype_name(constant_value) != dtype_name(x):
            raise opcore.OperatorError(
                f"it cannot mix {dtype_name(x)} and {dtype_name(constant_value)}"
            )
        value = scalar("the constant", constant_value)
    listed = range(x.ndim) if axes is None else integers("the axes", axes)
    # Some converters write the pads as one row.
    widths = integers("the pads", pads[0] if pads.ndim == 2 and len(pads) == 1 else pads)
    return _padded(x, distinct_axes(listed, x.ndim), widths, mode, value)


@kernel("CenterCropPad", 18, portable=True, host_inputs=(1,), sized_by=(1,))
def center_crop_pad(x: Array, shape: Array, *, axes: Sequence[int] = ()) -> Array:
    """Give the listed axes new sizes, by cropping or adding zeros evenly at both ends."""
    axes, sizes = distinct_axes(axes or range(x.ndim), x.ndim), integers("the shape", shape)
    if len(sizes) != len(axes):
        raise opcore.OperatorError(f"there are {len(sizes)} sizes for {len(axes)} axes")
    growths = [size - x.shape[axis] for axis, size in zip(axes, sizes, strict=True)]
    befores = [growth // 2 if growth > 0 else -(-growth // 2) for growth in growths]
    afters = [growth - before for growth, before in zip(growths, befores, strict=True)]
    return _padded(x, axes, befores + afters, "constant", None)


def _padded(x: Array, axes: Sequence[int], pads: Sequence[int], mode: Mode, value: Any) -> Array:
    if len(pads) != 2 * len(axes):
        raise opcore.OperatorError(f"{len(axes)} axes need {2 * len(axes)} pads, not {len(pads)}")
    shape, kept, places = list(x.shape), [slice(None)] * x.ndim, [slice(None)] * x.ndim
    for axis, before, after in zip(axes, pads, pads[len(axes) :], strict=False):
        size = x.shape[axis]
        shape[axis] = before + size + after
        if shape[axis] < 0:
            raise opcore.OperatorError(f"it would crop more than the {size} values of axis {axis}")
        first, offset = max(-before, 0), max(before, 0)
        count = max(size + min(after, 0) - first, 0)
        kept[axis], places[axis] = slice(first, first + count), slice(offset, offset + count)
    core = x[(*kept, ...)]
    if core.shape == tuple(shape):
        return core
    y = filled(x, shape, value)
    y[(*places, ...)] = core
    if mode != "constant" and 0 not in shape:
        if 0 in core.shape:
            raise opcore.OperatorError(f"the mode {mode!r} has no values to repeat")
        for axis in axes:
            _repeat_into_borders(y, axis, places[axis], mode)
    return y


def _repeat_into_borders(y: Array, axis: int, core: slice, mode: Mode) -> None:
    """The corners come right, since a later axis copies the borders of the earlier ones too."""
    size = core.stop - core.start
    borders = np.r_[: core.start, core.stop : y.shape[axis]]
    sources = np.pad(np.arange(size), (core.start, y.shape[axis] - core.stop), mode) + core.start
    whole = (slice(None),) * axis
    y[(*whole, borders)] = y[(*whole, sources[borders])]
