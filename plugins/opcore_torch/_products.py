"""Matrix products by the faster of torch's two CPU libraries."""

import torch
from torch import Tensor

_HAS_ONEDNN = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
# Below this many multiplications, oneDNN's cost per call outweighs its speed.
_LEAST_WORK = 1 << 20
# From this many columns, a transposing copy of the left factor costs little beside the product.
_COLUMNS_TO_REPAY_A_COPY = 700


def suits_onednn(x: Tensor) -> bool:
    """Whether oneDNN is enabled and takes this tensor: float32, on the CPU, and not empty."""
    if not (_HAS_ONEDNN and x.is_cpu and x.dtype == torch.float32 and x.numel()):
        return False
    return bool(torch.backends.mkldnn.enabled)


def product(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """`a @ b + bias`, with a bias for each column.

    torch gives this to MKL, which on AMD processors can take twice as long as oneDNN.
    """
    if (
        a.numel() * b.shape[1] >= _LEAST_WORK
        and suits_onednn(a)
        and (a.is_contiguous() or b.shape[1] >= _COLUMNS_TO_REPAY_A_COPY)
        and min(b.shape) > 1
        and (b.is_contiguous() or b.T.is_contiguous())
    ):
        linear = torch.ops.mkldnn._linear_pointwise.default  # noqa: SLF001
        result: Tensor = linear(a, b.T, bias, "none", [], "")
        return result
    return torch.mm(a, b) if bias is None else torch.addmm(bias, a, b)
