"""What the libraries of torch kernels share."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, Unpack

import opcore
from opcore_numpy import kit

P = ParamSpec("P")
R = TypeVar("R")
OPCORE_REQUIRES = {"torch": 'Install the extra: pip install ".[torch]" in opcore\'s folder.'}
DEVICES = ("cpu", "cuda")


def kernel(
    name: str, /, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Callable[P, R]], opcore.Kernel[P, R]]:
    """`opcore.op` for a pure kernel on tensors. torch refuses its input with a RuntimeError."""
    defaults: opcore.KernelOptions = {
        "arrays": "torch",
        "devices": DEVICES,
        "input_errors": (*kit.INPUT_ERRORS, RuntimeError),
    }
    return kit.kernel(name, **(defaults | options))
