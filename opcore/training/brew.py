"""Layers. Each takes a model first, adds operators and parameters to it, and returns its output.

Keywords that a call leaves out come from `arg_scope` blocks, and then from the model's `arg_scope`.
"""

from collections.abc import Callable
from typing import Any

from opcore._errors import did_you_mean
from opcore.training._layers import basic as _basic
from opcore.training._layers import bookkeeping as _bookkeeping
from opcore.training._layers import control as _control
from opcore.training._layers import images as _images
from opcore.training._layers import linear as _linear
from opcore.training._layers import normalization as _normalization
from opcore.training._layers.defaults import with_defaults as _with_defaults
from opcore.training._scopes import arg_scope

__all__ = [
    "Register",
    "accuracy",
    "add_weight_decay",
    "arg_min",
    "arg_scope",
    "average_pool",
    "batch_mat_mul",
    "concat",
    "cond",
    "conv",
    "conv_nd",
    "conv_transpose",
    "db_input",
    "depth_concat",
    "dropout",
    "elementwise_linear",
    "fc",
    "group_conv",
    "has_helper",
    "image_input",
    "instance_norm",
    "iter",
    "layer_norm",
    "loop",
    "lrn",
    "mat_mul",
    "max_pool",
    "prelu",
    "reduce_sum",
    "relu",
    "softmax",
    "spatial_bn",
    "spatial_gn",
    "sub",
    "sum",
    "tanh",
    "transpose",
]

arg_min = _with_defaults(_basic.arg_min)
average_pool = _with_defaults(_basic.average_pool)
batch_mat_mul = _with_defaults(_basic.batch_mat_mul)
concat = _with_defaults(_basic.concat)
depth_concat = _with_defaults(_basic.depth_concat)
dropout = _with_defaults(_basic.dropout)
mat_mul = _with_defaults(_basic.mat_mul)
max_pool = _with_defaults(_basic.max_pool)
prelu = _with_defaults(_basic.prelu)
reduce_sum = _with_defaults(_basic.reduce_sum)
relu = _with_defaults(_basic.relu)
softmax = _with_defaults(_basic.softmax)
sub = _with_defaults(_basic.sub)
sum = _with_defaults(_basic.sum)
tanh = _with_defaults(_basic.tanh)
transpose = _with_defaults(_basic.transpose)
accuracy = _with_defaults(_bookkeeping.accuracy)
add_weight_decay = _with_defaults(_bookkeeping.add_weight_decay)
db_input = _with_defaults(_bookkeeping.db_input)
iter = _with_defaults(_bookkeeping.iter)
image_input = _with_defaults(_images.image_input)
cond = _with_defaults(_control.cond)
loop = _with_defaults(_control.loop)
conv = _with_defaults(_linear.conv)
conv_nd = _with_defaults(_linear.conv_nd)
conv_transpose = _with_defaults(_linear.conv_transpose)
elementwise_linear = _with_defaults(_linear.elementwise_linear)
fc = _with_defaults(_linear.fc)
group_conv = _with_defaults(_linear.group_conv)
instance_norm = _with_defaults(_normalization.instance_norm)
layer_norm = _with_defaults(_normalization.layer_norm)
lrn = _with_defaults(_normalization.lrn)
spatial_bn = _with_defaults(_normalization.spatial_bn)
spatial_gn = _with_defaults(_normalization.spatial_gn)


def Register(helper: Callable[..., Any]) -> None:
    """Offer a layer function of your own as `brew.NAME`, with defaults like the others."""
    if helper.__name__ in globals():
        raise AttributeError(f"brew already has the name {helper.__name__!r}")
    globals()[helper.__name__] = _with_defaults(helper)
    __all__.append(helper.__name__)


def has_helper(helper_or_helper_name: str | Callable[..., Any]) -> bool:
    return getattr(helper_or_helper_name, "__name__", helper_or_helper_name) in __all__


def __getattr__(name: str) -> Callable[..., Any]:
    raise AttributeError(f"brew has no layer {name!r}. {did_you_mean(name, __all__)}".strip())
