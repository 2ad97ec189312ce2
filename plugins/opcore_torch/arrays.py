"""The array type "torch", and the settings of the process that its kernels need."""

import opcore
from opcore_torch import _process, _quota, _spinning
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch.cuda._array_types import CudaArrays


@opcore.hookimpl
def opcore_array_types() -> dict[str, opcore.ArrayType]:
    return {"torch": CudaArrays()}


_process.keep_freed_memory()
_process.survive_fork()
_quota.restore_environment()
_spinning.restore_environment()
