"""The kernels of the domain "torch", which the nets of torch.export programs are made of."""

import opcore
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch.export_kernels._boundary import Inputs as Inputs
from opcore_torch.export_kernels._boundary import output as output
from opcore_torch.export_kernels._calls import ImpureCall as ImpureCall
from opcore_torch.export_kernels._calls import PureCall as PureCall
from opcore_torch.export_kernels._control import Cond as Cond
from opcore_torch.export_kernels._control import WhileLoop as WhileLoop
from opcore_torch.export_kernels._views import ARRAYS, ViewArrays


@opcore.hookimpl
def opcore_array_types() -> dict[str, opcore.ArrayType]:
    return {ARRAYS: ViewArrays()}
