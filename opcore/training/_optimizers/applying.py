"""Applying an optimizer to every parameter of a model, each on its own device."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from opcore._errors import NetError
from opcore._misuse import require
from opcore.frontend._scopes import DeviceOption, DeviceScope, NameScope
from opcore.proto import caffe2_pb2
from opcore.registry._gradient import GradientSlice
from opcore.training._model_helper import ModelHelper
from opcore.training._optimizers.base import Optimizer
from opcore.training._parameters import ParameterInfo
from opcore.training._placement import written_on

LR_INJECTION = "lr_injection"

_O = TypeVar("_O", bound=Optimizer)
_Devices = Mapping[str, caffe2_pb2.DeviceOption]


def build(
    model: ModelHelper,
    optimizer: _O,
    weights_only: bool = False,
    use_param_info_optim: bool = True,
    max_gradient_norm: float | None = None,
    allow_lr_injection: bool = False,
) -> _O:
    """Add the updates of all parameters that have gradients, and return the optimizer.

    `max_gradient_norm` scales the learning rate down while the norm of all gradients together is
    above it. `allow_lr_injection` multiplies it by the blob `lr_injection`.
    """
    if not hasattr(model, "Validate"):
        require(model, ModelHelper, "the model", "a ModelHelper")
    model.Validate()
    infos = model.GetOptimizationParamInfo()
    if weights_only:
        weights = set(model.weights)
        infos = [info for info in infos if info.blob in weights]
    devices = blob_devices(model)
    multiplier = None
    if max_gradient_norm is not None and infos:
        multiplier = _clipping_ratio(model, infos, devices, max_gradient_norm)
    if allow_lr_injection:
        injected = model.param_init_net.ConstantFill([], LR_INJECTION, shape=[1], value=1.0)
        multiplier = (
            injected
            if multiplier is None
            else model.net.Mul([multiplier, injected], "lr_multiplier", broadcast=1)
        )
    if multiplier is not None:
        optimizer.add_lr_multiplier(multiplier)
    for info in infos:
        chosen = (use_param_info_optim and info.optimizer) or optimizer
        with DeviceScope(get_param_device(info.name, info.grad, devices)):
            chosen(model.net, model.param_init_net, info)
    return optimizer


def blob_devices(model: ModelHelper) -> dict[str, caffe2_pb2.DeviceOption]:
    """Where each blob is written. For a parameter that is where it is initialised."""
    devices: dict[str, caffe2_pb2.DeviceOption] = {}
    for net in (model.net, model.param_init_net):
        for operator in net.definition.op:
            devices |= written_on(operator)
    return devices


def get_param_device(
    param_name: Any,
    grad: Any,
    param_to_device: _Devices | None = None,
    default_device: caffe2_pb2.DeviceOption | None = None,
) -> caffe2_pb2.DeviceOption:
    """The device of a parameter, or else that of its gradient."""
    gradient = reversed(grad) if isinstance(grad, GradientSlice) else [grad]
    for name in map(str, (param_name, *gradient)):
        if param_to_device and name in param_to_device:
            return param_to_device[name]
    if default_device is None:
        raise NetError(f"no operator writes {str(param_name)!r} or its gradient")
    return default_device


def _clipping_ratio(
    model: ModelHelper, infos: Sequence[ParameterInfo], devices: _Devices, limit: float
) -> Any:
    if not limit > 0:
        raise NetError(f"max_gradient_norm must be positive, and is {limit}")
    net, squares = model.net, []
    with NameScope("norm_clipped_grad_update"):
        for index, info in enumerate(infos):
            values = info.grad.values if isinstance(info.grad, GradientSlice) else info.grad
            with DeviceScope(get_param_device(info.name, info.grad, devices)):
                total = net.SumSqrElements(values, f"grad_{index}_squared_sum")
                squares.append(net.EnsureCPUOutput(total))
        with DeviceScope(DeviceOption(caffe2_pb2.PROTO_CPU)):
            total = net.Sum(squares, "grad_squared_full_sum")
            norm = net.Pow(total, "global_norm", exponent=0.5)
            clip = model.param_init_net.ConstantFill([], "clip_norm", shape=[], value=float(limit))
            return net.Div([clip, net.Max([norm, clip], "max_norm")], "norm_ratio")
