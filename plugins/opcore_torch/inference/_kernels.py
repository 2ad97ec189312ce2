"""The operators of a rewritten net. Their images are float32, with the channels last."""

from collections.abc import Sequence
from typing import Any, Literal, Unpack

import numpy as np
import torch
from torch import Tensor

import opcore
from opcore_numpy.kit import Array, require_dtype, require_shape
from opcore_numpy.kit.windows import Axis
from opcore_torch import _convolve, _geometry
from opcore_torch._common import kernel
from opcore_torch._process import return_freed_memory
from opcore_torch.convolution import ConvArguments

_ONEDNN: Any = torch.ops.mkldnn
# Beyond these, a folded factor could overflow or vanish where the operators as written do not.
_LEAST_FACTOR, _GREATEST_FACTOR = 1e-18, 1e18
_MOST_SHAPES = 256


def is_moderate(scale: Array, shift: Array) -> bool:
    sizes = np.abs(scale[scale != 0])
    is_small_enough = max(sizes.max(initial=0), np.abs(shift).max()) < _GREATEST_FACTOR
    return bool(is_small_enough and sizes.min(initial=1) > _LEAST_FACTOR)


class Filter:
    """A convolution's weights and bias. The layout that oneDNN wants depends on the input."""

    def __init__(self, weights: Tensor, bias: Tensor) -> None:
        self.bias = bias
        self.shape = tuple(weights.shape)
        # The weights as they were last packed, with their layout; and that of each recent shape.
        self._packed: tuple[Tensor, bytes] = weights, b""
        self._layouts: dict[torch.Size, bytes] = {}

    @classmethod
    def of(cls, weights: Array, bias: Array) -> "Filter":
        """From copies, so that the user's arrays are free to change."""
        return cls(torch.from_numpy(weights.copy()), torch.from_numpy(bias.copy()))

    def weights(self) -> Array:
        return self._packed[0].to_dense().numpy()

    def discard(self) -> None:
        """A graph keeps the nodes that were replaced, and their constants, until it is complete."""
        del self._packed

    def scaled(self, scale: Array, shift: Array) -> "Filter | None":
        """The filter whose results are this one's, scaled and shifted, if float32 can hold it."""
        old = self.weights()
        with np.errstate(all="ignore"):
            weights = old * scale.reshape(-1, 1, 1, 1)
            bias = self.bias.numpy().astype(np.float64) * scale + shift
        # A weight that vanished would turn an infinite input into NaN.
        has_lost_one = np.count_nonzero(weights) < np.count_nonzero(old[scale != 0])
        if (
            has_lost_one
            or not np.abs([weights.min(), weights.max(), *bias]).max() < _GREATEST_FACTOR
        ):
            return None
        return Filter(torch.from_numpy(weights), torch.from_numpy(bias.astype(np.float32)))

    def in_bfloat16(self) -> "Filter":
        return Filter(self._packed[0].to_dense().bfloat16(), self.bias.bfloat16())

    def packed(self, shape: torch.Size, geometry: tuple[Any, ...]) -> Tensor:
        """oneDNN would adapt a stale layout itself, but takes twenty times as long over it."""
        weights, layout = self._packed
        if self._layouts.get(shape) == layout:
            return weights
        packed: Tensor = _ONEDNN._reorder_convolution_weight(weights.to_dense(), *geometry, shape)
        wanted = bytes(_ONEDNN._get_mkldnn_serialized_md(packed).numpy())
        if len(self._layouts) >= _MOST_SHAPES:
            self._layouts.clear()
        self._layouts[shape] = wanted
        if wanted != layout:
            self._packed = packed, wanted
        if not layout:
            return_freed_memory()
        return packed


def checked_axes(
    window: _geometry.Window, group: int, x: Array, filter_shape: tuple[int, ...]
) -> tuple[Axis, ...]:
    require_dtype(("float32",), x)
    if x.ndim != 4:
        raise opcore.OperatorError("the input must have 4 axes, as the filter has")
    axes = _geometry.place(window, x.shape)
    given = x.shape[3 if window.channels_last else 1]
    if given != (channels := filter_shape[1] * group):
        raise opcore.OperatorError(f"the filter takes {channels} channels, not {given}")
    if filter_shape[2:] != (sizes := tuple(axis.kernel for axis in axes)):
        raise opcore.OperatorError(f"the filter's size is {filter_shape[2:]}, not {sizes}")
    return axes


@kernel("FusedConv", devices=("cpu",), inplace={2: 0}, computes="FusedConv")
class _FusedConv:
    """Made by `opcore.load`: a Conv with the scaling, Sum or Add, and Relu or Clip after it."""

    def __init__(
        self,
        *,
        join: Literal["Sum", "Add"] = "Sum",
        relu: bool = False,
        limits: Sequence[float] = (),
        precision: Literal["float32", "bfloat16"] = "float32",
        **arguments: Unpack[ConvArguments],
    ) -> None:
        self._window = _geometry.read_window(arguments)
        self._group = arguments.get("group", 1)
        self._broadcasts = join == "Add"
        self._relu, self._limits = relu, limits
        self._is_narrow = precision == "bfloat16"
        # The last input's shape and dtype and the filter, which passed the checks, and the windows.
        self._checked: tuple[object, tuple[Axis, ...]] = None, ()

    def __call__(
        self, x: Tensor, w: Filter, other: Tensor | None = None, *, out: Tensor | None = None
    ) -> Tensor:
        sizes = x.shape
        if (key := (sizes, x.dtype, w)) != self._checked[0]:
            if not isinstance(w, Filter):
                raise opcore.OperatorError("only opcore.load can make its filter; use Conv")
            self._checked = key, checked_axes(self._window, self._group, x, w.shape)
        axes = self._checked[1]
        shape = sizes[0], axes[0].windows, axes[1].windows, w.shape[0]
        x = x.permute(0, 3, 1, 2) if self._window.channels_last else x
        if other is not None:
            require_dtype(None, x, other)
        if other is None or other.shape == shape:
            y = self._convolve(x, w, axes, other, out is other) if sizes[0] else x.new_empty(shape)
        else:
            if not self._broadcasts:
                require_shape("the Sum's other input, with its channels last,", other, shape)
            y = other + (self._convolve(x, w, axes, None, False) if len(x) else x.new_empty(shape))
        if self._limits:
            return y.clamp_(*self._limits)
        # oneDNN could do this as it writes the result, but would turn NaN into 0.
        return y.relu_() if self._relu else y

    def _convolve(
        self,
        x: Tensor,
        w: Filter,
        axes: tuple[Axis, ...],
        other: Tensor | None,
        is_in_place: bool,
    ) -> Tensor:
        padding = [axis.head for axis in axes]
        if any(axis.head != axis.tail or axis.head < 0 for axis in axes):
            x, padding = _convolve.pad_unevenness(x, axes)
        geometry = padding, [a.stride for a in axes], [a.dilation for a in axes], self._group
        operands = w.packed(x.shape, geometry), w.bias, *geometry
        if self._is_narrow:
            # The sum stays in float32, so that rounding does not pile up along a net's shortcuts.
            narrow = _ONEDNN._convolution_pointwise.default(x.bfloat16(), *operands, "none", [], "")
            wide: Tensor = narrow.permute(0, 2, 3, 1).float()
            return wide if other is None else wide.add_(other)
        if other is None:
            y: Tensor = _ONEDNN._convolution_pointwise.default.op(x, *operands, "none", [], "")
            return y.permute(0, 2, 3, 1)
        addend = other.permute(0, 3, 1, 2)
        steps: tuple[object, ...] = "add", None, None, [], None
        if is_in_place:
            _ONEDNN._convolution_pointwise_.binary(addend, x, *operands, *steps)
            return other
        joined: Tensor = _ONEDNN._convolution_pointwise.binary(x, addend, *operands, *steps)
        return joined.permute(0, 2, 3, 1)


@kernel("FusedScale", devices=("cpu",), inplace={0: 0}, computes="FusedScale")
def _fused_scale(x: Tensor, scale: Tensor, shift: Tensor, *, relu: bool = False) -> Tensor:
    """Made by `opcore.load`: a run of SpatialBN, Mul and Add by channel, and perhaps a Relu."""
    y = torch.addcmul(shift, x, scale)
    return y.relu_() if relu else y


KERNELS = [_FusedConv, _fused_scale]
