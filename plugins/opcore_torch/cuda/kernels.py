"""The portable kernels of opcore_numpy, bound to tensors on a GPU."""

import pkgutil

import opcore_numpy
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch.cuda._binding import cuda_kernels

_MODULES = [each.name for each in pkgutil.iter_modules(opcore_numpy.__path__)]
_KERNELS = cuda_kernels(f"opcore_numpy.{name}" for name in _MODULES if not name.startswith("_"))
