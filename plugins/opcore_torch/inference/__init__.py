"""The passes that make loaded convolutional nets fast, and the operators that they leave."""

import opcore
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch._thread_state import isolate
from opcore_torch.inference._fusing import fuse_convolutions
from opcore_torch.inference._kernels import KERNELS as KERNELS
from opcore_torch.inference._layout import keep_channels_last

_CONVOLUTIONS = ("Conv", "Conv2D")


@opcore.hookimpl
def opcore_passes() -> dict[str, opcore.Pass]:
    layout, fusion = isolate(keep_channels_last), isolate(fuse_convolutions)
    return {
        "channels-last": opcore.Pass(layout, "fuse", 10, operators=_CONVOLUTIONS),
        "convolution-fusion": opcore.Pass(fusion, "fuse", 20, operators=_CONVOLUTIONS),
    }
