"""The checks of inputs that the normalisations share."""

import torch
from torch import Tensor

import opcore
from opcore_numpy.kit import FLOATS, require_dtype, require_shape
from opcore_torch._geometry import Order, is_channels_last


def channel_dim(x: Tensor, order: Order) -> int:
    require_dtype(FLOATS, x)
    if x.ndim < 2:
        raise opcore.OperatorError("the input needs a batch and channels")
    return x.ndim - 1 if is_channels_last(order) else 1


def vectors(x: Tensor, length: int, **named: Tensor) -> list[Tensor]:
    """Flat views of tensors that have the dtype of `x` and, in any shape, `length` values."""
    require_dtype(FLOATS, x, *named.values())
    for name, tensor in named.items():
        if tensor.numel() != length:
            raise opcore.OperatorError(f"{name} must have {length} values, not {tensor.numel()}")
    return [tensor if tensor.ndim == 1 else tensor.view(-1) for tensor in named.values()]


def saved_statistic(statistic: Tensor) -> Tensor:
    """As the gradients of torch's batch and layer norms take it: on a GPU, never in float16."""
    return statistic.float() if statistic.is_cuda and statistic.dtype == torch.half else statistic


def require_like(x: Tensor, **named: Tensor) -> None:
    require_dtype(FLOATS, x, *named.values())
    for name, tensor in named.items():
        require_shape(name, tensor, x.shape)
