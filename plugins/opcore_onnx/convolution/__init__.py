"""Convolutions, and the pass that lets convolutional nets be optimised as Caffe2's are."""

import opcore
import opcore_torch  # noqa: F401 - It sets up OpenMP, so it comes before torch.
from opcore_onnx import _common
from opcore_onnx.convolution._deformable import deform_conv as deform_conv
from opcore_onnx.convolution._floats import conv as conv
from opcore_onnx.convolution._floats import conv_transpose as conv_transpose
from opcore_onnx.convolution._integers import conv_integer as conv_integer
from opcore_onnx.convolution._integers import qlinear_conv as qlinear_conv
from opcore_onnx.convolution._restating import restate
from opcore_torch import kit

OPCORE_REQUIRES = _common.OPCORE_REQUIRES | kit.OPCORE_REQUIRES


@opcore.hookimpl
def opcore_passes() -> dict[str, opcore.Pass]:
    # After constant-folding, which makes constants of the filters that a net computes.
    return {"onnx-images": opcore.Pass(restate, "simplify", 50, operators=("ai.onnx/Conv",))}
