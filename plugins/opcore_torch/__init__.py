"""Kernels on torch, and what lets other libraries' kernels use it."""

from opcore_torch import _quota, _spinning
from opcore_torch._autograd import autograd

__all__ = ["autograd"]

# Here, because this runs before any module of the package imports torch.
_spinning.ask_for_short_spins()
_quota.ask_for_fewer_threads()
