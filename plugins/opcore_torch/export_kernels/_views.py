"""The array type under which blobs hold tensors as they are, so that views stay views."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, Unpack

from numpy import ndarray

import opcore
from opcore_numpy.kit import INPUT_ERRORS
from opcore_torch import arrays as _process_settings  # noqa: F401
from opcore_torch._common import DEVICES
from opcore_torch.cuda._array_types import CudaArrays
from opcore_torch.export_kernels._encoding import DOMAIN

P = ParamSpec("P")
R = TypeVar("R")
ARRAYS = "torch_views"


class ViewArrays(CudaArrays):
    """Sizes and other numbers stay Python's, on every device."""

    def wrap(self, value: Any, device: opcore.Device) -> Any:
        if type(value) is not ndarray and device.type == "cpu":
            return value
        return CudaArrays.wrap(self, value, device)

    def unwrap(self, result: Any, device: opcore.Device, shared: bool) -> Any:
        return result


def kernel(
    name: str, /, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Callable[P, R]], opcore.Kernel[P, R]]:
    """`opcore.op` for a kernel of the domain."""
    defaults: opcore.KernelOptions = {
        "domain": DOMAIN,
        "arrays": ARRAYS,
        "devices": DEVICES,
        "input_errors": (*INPUT_ERRORS, RuntimeError, ArithmeticError),
    }
    return opcore.op(name, **(defaults | options))
