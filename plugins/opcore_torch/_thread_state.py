"""Hiding what the calling thread has entered, such as `torch.autocast`, from torch kernels.

torch keeps these settings per thread. A net runs some operators on its caller's thread and others
in a pool, so its results would depend on its type. Every kernel gets the state of a new thread.
"""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ParamSpec, TypeVar

import torch
from torch import is_grad_enabled, is_inference_mode_enabled
from torch._C import _get_function_stack_at as function_mode_at
from torch._C import _is_any_autocast_enabled as is_autocast_enabled
from torch._C import _len_torch_dispatch_stack as count_dispatch_modes
from torch._C import _len_torch_function_stack as count_function_modes
from torch._C import _pop_torch_function_stack as pop_function_mode
from torch._C import _push_on_torch_function_stack as push_function_mode
from torch.utils._python_dispatch import _disable_current_modes as without_dispatch_modes

__all__ = [
    "count_dispatch_modes",
    "count_function_modes",
    "default_state",
    "isolate",
    "keeping_function_modes",
]

P = ParamSpec("P")
R = TypeVar("R")
# Not a literal, which would be read as 0 on a thread that flushes denormals.
_DENORMAL = math.nextafter(0.0, 1.0)
# What a kernel gets if it enters autocast itself and names no dtype.
_AUTOCAST_DTYPES = {"cpu": torch.bfloat16, "cuda": torch.float16}
# `set_default_device` pushes a function mode, and also notes it here for `get_default_device`.
_default_device: Any = torch._GLOBAL_DEVICE_CONTEXT  # noqa: SLF001
_this_thread = threading.local()


def isolate(call: Callable[P, R]) -> Callable[P, R]:
    """`call`, made in the default state whatever the thread has entered."""

    def isolated(*args: P.args, **kwargs: P.kwargs) -> R:
        if (
            is_grad_enabled()
            and not is_inference_mode_enabled()
            and not is_autocast_enabled()
            and not count_function_modes()
            and not count_dispatch_modes()
            # torch cannot be asked whether it flushes denormals, but Python's floats show it.
            and _DENORMAL + _DENORMAL
        ):
            return call(*args, **kwargs)
        with default_state():
            return call(*args, **kwargs)

    return isolated


@contextmanager
def default_state() -> Iterator[None]:
    """Put the thread in the state of a new one, and afterwards back."""
    with ExitStack() as undo:
        # The modes go first, so that they see none of the other changes.
        if count_function_modes():
            undo.enter_context(_without_function_modes())
        if count_dispatch_modes():
            undo.enter_context(without_dispatch_modes())
        # This also turns grad mode on.
        undo.enter_context(torch.inference_mode(False))
        for device, dtype in _AUTOCAST_DTYPES.items():
            if torch.is_autocast_enabled(device):
                undo.enter_context(torch.autocast(device, dtype, enabled=False))
        if not _DENORMAL + _DENORMAL:
            undo.callback(torch.set_flush_denormal, True)
            torch.set_flush_denormal(False)
        yield


@contextmanager
def keeping_function_modes() -> Iterator[None]:
    """Let kernels see the function modes that the thread has now, since they are not a caller's."""
    outer = getattr(_this_thread, "kept_modes", [])
    _this_thread.kept_modes = _function_modes()
    try:
        yield
    finally:
        _this_thread.kept_modes = outer


@contextmanager
def _without_function_modes() -> Iterator[None]:
    modes, device = _function_modes(), getattr(_default_device, "device_context", None)
    try:
        _set_function_modes(getattr(_this_thread, "kept_modes", []), None)
        yield
    finally:
        _set_function_modes(modes, device)


def _function_modes() -> list[Any]:
    return [function_mode_at(index) for index in range(count_function_modes())]


def _set_function_modes(modes: list[Any], device: Any) -> None:
    for _ in range(count_function_modes()):
        pop_function_mode()
    for mode in modes:
        push_function_mode(mode)
    _default_device.device_context = device
