"""Declaring another implementation of a default kernel."""

from collections.abc import Callable
from typing import Any

import opcore
from opcore_torch._common import kernel


def variant(
    name: str, default: opcore.Kernel[..., Any], function: Callable[..., Any], arrays: str
) -> opcore.Kernel[..., Any]:
    """The gradient rule is left out, since it belongs to the operator and not to an engine."""
    return kernel(
        name,
        engine="TORCH",
        arrays=arrays,
        # Other devices have no NumPy kernel to choose instead.
        devices=("cpu",),
        multithreaded=True,
        outputs=default.outputs,
        inplace=default.inplace,
        computes=default.computes,
        elementwise=default.elementwise,
        shape=default.shape,
        sized_by=default.sized_by,
        thread_safe=default.thread_safe,
        doc=default.doc or default.function.__doc__,
    )(function)
