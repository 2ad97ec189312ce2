"""Conv and ConvTranspose, over one to three dimensions."""

from collections.abc import Sequence
from typing import Unpack

from torch import Tensor

import opcore
from opcore_numpy.kit import require_shape
from opcore_onnx._common import DOMAIN, narrowed, require_floats, widened
from opcore_onnx._windows import Window, WindowAttributes, place_transposed
from opcore_onnx.convolution._checks import checked_axes, require_groups, require_ranks
from opcore_torch.kit import convolve, convolve_transposed, kernel


def _operands(x: Tensor, w: Tensor, b: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
    require_floats(x, w, b)
    return widened(x), widened(w), None if b is None else widened(b)


@kernel("Conv", domain=DOMAIN, version=1, outputs=1)
def conv(
    x: Tensor,
    w: Tensor,
    b: Tensor | None = None,
    *,
    group: int = 1,
    **window: Unpack[WindowAttributes],
) -> Tensor:
    """Correlate the input with each filter, and add a bias."""
    axes = checked_axes(x, w, b, group, window)
    y: Tensor = narrowed(convolve(*_operands(x, w, b), axes, group), x)
    return y


@kernel("ConvTranspose", domain=DOMAIN, version=1, outputs=1)
def conv_transpose(
    x: Tensor,
    w: Tensor,
    b: Tensor | None = None,
    *,
    group: int = 1,
    output_padding: Sequence[int] = (),
    output_shape: Sequence[int] = (),
    **window: Unpack[WindowAttributes],
) -> Tensor:
    """Add up a copy of the filter for each input value, scaled by it, and add a bias."""
    require_ranks(x, w)
    require_groups("channels", x.shape[1], group)
    if x.shape[1] != len(w):
        raise opcore.OperatorError(f"the filter takes {len(w)} channels, not {x.shape[1]}")
    if b is not None:
        require_shape("the bias", b, (w.shape[1] * group,))
    sizes, kernels = tuple(x.shape[2:]), tuple(w.shape[2:])
    axes = place_transposed(Window(**window), sizes, kernels, output_padding, output_shape)
    y: Tensor = narrowed(convolve_transposed(*_operands(x, w, b), axes, group), x)
    return y
