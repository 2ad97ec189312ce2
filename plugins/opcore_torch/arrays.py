"""The array type "torch", and the settings of the process that its kernels need."""

import opcore
from opcore_torch import _process, _spinning
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch.cuda._array_types import CudaArrays


@opcore.hookimpl
def opcore_array_types() -> dict[str, opcore.ArrayType]:
    return {"torch": CudaArrays()}


_process.keep_freed_memory()
_process.survive_fork()
if not _spinning.WAS_TORCH_IMPORTED_FIRST:
    _process.keep_within_quota()
_spinning.restore_environment()
