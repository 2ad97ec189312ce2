"""What all optimizers share: the learning rate, blob names, and the list of their state."""

import warnings
from collections import Counter
from typing import Any, ClassVar, NamedTuple, SupportsFloat

import numpy as np

from opcore._errors import NetError, OpcoreWarning
from opcore._misuse import require
from opcore.frontend._blob_reference import BlobReference, blob_names
from opcore.frontend._data_type import DataType
from opcore.frontend._net import Net
from opcore.frontend._scopes import CurrentDeviceScope, DeviceOption, DeviceScope
from opcore.proto import caffe2_pb2
from opcore.registry._gradient import GradientSlice
from opcore.training._parameters import ParameterInfo
from opcore.training._placement import is_gpu

ITERATION = "optimizer_iteration"
ITERATION_MUTEX = "iteration_mutex"


class AuxOptimizerParams(NamedTuple):
    """An optimizer's state: the blobs that belong to one parameter each, and those of all."""

    local: list[Any]
    shared: list[Any]


class Optimizer:
    """Called with a net, its init net and a parameter, it adds the parameter's update.

    A subclass defines `_run(net, param_init_net, param_info)`.
    """

    # By class name. An optimizer's number is part of the names of its blobs.
    instance_count: ClassVar[Counter[str]] = Counter()

    def __init__(self) -> None:
        self._aux_params = AuxOptimizerParams([], [])
        self._instance_num = self.instance_count[type(self).__name__]
        self.instance_count[type(self).__name__] += 1
        self._lr_multiplier: Any = None

    def __call__(self, net: Net, param_init_net: Net, param: Any, grad: Any = None) -> None:
        """`param` is a `ParameterInfo`, or a blob whose gradient is `grad`."""
        if not isinstance(param, ParameterInfo):
            grad = BlobReference(grad) if isinstance(grad, str) else grad
            param = ParameterInfo(None, param, grad=grad)
        if param.grad is None:
            raise NetError(f"parameter {param.name!r} has no gradient")
        self._run(net, param_init_net, param)

    def _run(self, net: Net, param_init_net: Net, param_info: ParameterInfo) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define _run")

    def get_auxiliary_parameters(self) -> AuxOptimizerParams:
        """What a checkpoint needs besides the parameters and the blob `optimizer_iteration`."""
        return self._aux_params

    def add_lr_multiplier(self, lr_multiplier: Any) -> None:
        """Multiply the learning rate by a blob on the CPU, in the updates added from now on."""
        self._lr_multiplier = lr_multiplier

    def make_unique_blob_name(self, base_str: str) -> str:
        """A name of this optimizer's own, on the current device."""
        device = _current_device()
        if is_gpu(device):
            return self.get_gpu_blob_name(base_str, device.device_id, device.node_name)
        return self.get_cpu_blob_name(base_str, device.node_name)

    def get_cpu_blob_name(self, base_str: str, node_name: str = "") -> str:
        """With "lr", the blob of the learning rate."""
        return self._blob_name(base_str + node_name, "cpu")

    def get_gpu_blob_name(self, base_str: str, gpu_id: int, node_name: str = "") -> str:
        return self._blob_name(base_str + node_name, f"gpu{gpu_id}")

    def build_lr(
        self,
        net: Net,
        param_init_net: Net,
        base_learning_rate: float,
        learning_rate_blob: Any = None,
        policy: str = "fixed",
        iter_val: int = 0,
        **kwargs: Any,
    ) -> tuple[Any, Any]:
        """The blobs of the *negated* learning rate and of the iteration, each made once."""
        name = learning_rate_blob or self.make_unique_blob_name("lr")
        iteration = count_iterations(param_init_net, net, iter_val=iter_val)
        rate = _existing(net, name)
        if rate is None:
            base = -float(base_learning_rate)
            rate = net.LearningRate(iteration, name, base_lr=base, policy=policy, **kwargs)
        if self._lr_multiplier is not None:
            name = self.make_unique_blob_name("lr_multiplier")
            rate = self._scaled(net, rate, net.CopyFromCPUInput(self._lr_multiplier, name), "")
        return rate, iteration

    @staticmethod
    def dedup(net: Net, sparse_dedup_aggregator: str | None, grad: GradientSlice) -> GradientSlice:
        if not sparse_dedup_aggregator:
            return grad
        return net.DeduplicateGradientSlices(grad, aggregator=sparse_dedup_aggregator)

    def _blob_name(self, stem: str, device: str) -> str:
        return f"{type(self).__name__}_{self._instance_num}_{stem}_{device}"

    def _scaled(self, net: Net, rate: Any, factor: Any, kind: str) -> Any:
        return net.Mul([rate, factor], self.make_unique_blob_name(f"{kind}scaled_lr"), broadcast=1)

    def _state(self, init: Net, param: Any, suffix: str, like: Any = None) -> Any:
        """Zeros in the shape of a parameter."""
        blob = init.ConstantFill(like or param, param + suffix, value=0.0)
        self._aux_params.local.append(blob)
        return blob

    def _row_state(self, init: Net, info: ParameterInfo, suffix: str) -> Any:
        """A zero for each row of a parameter."""
        if not isinstance(info.grad, GradientSlice):
            raise NetError(
                f"rowWise needs sparse gradients, and that of {info.name!r} is dense",
                hint="Choose this optimizer for the tables alone, with UseOptimizer.",
            )
        param = info.blob
        if info.shape is not None:
            blob = init.ConstantFill([], param + suffix, shape=[info.shape[0]], value=0.0)
        else:
            shape = init.Shape(param, param + "_shape")
            rows = init.Slice(shape, param + "_numrows", starts=[0], ends=[1])
            blob = init.ConstantFill(rows, param + suffix, input_as_shape=True, value=0.0)
        self._aux_params.local.append(blob)
        return blob

    def _share(self, blob: Any) -> None:
        if blob not in self._aux_params.shared:
            self._aux_params.shared.append(blob)


class ScheduledOptimizer(Optimizer):
    """One whose learning rate follows a policy of the LearningRate operator.

    Its `settings` become attributes, which programs read, and change before they build a net.
    """

    engine = ""

    def __init__(
        self,
        rate: float,
        policy: str,
        policy_arguments: dict[str, Any],
        lars: float | None = None,
        **settings: Any,
    ) -> None:
        require(rate, SupportsFloat, "the learning rate", "a number")
        require(lars, (SupportsFloat, type(None)), "the offset lars", "a number")
        if not rate >= 0:
            raise NetError(f"the learning rate must not be negative, and is {rate}")
        if lars is not None and lars < 0:
            raise NetError(f"the offset lars must not be negative, and is {lars}")
        _warn_of_unused(type(self).__name__, policy, policy_arguments)
        super().__init__()
        self.base_learning_rate = rate
        self.policy = policy
        self.init_kwargs = policy_arguments
        self.lars = lars
        vars(self).update(settings)

    @property
    def alpha(self) -> float:
        """Another name of the base learning rate."""
        return self.base_learning_rate

    @alpha.setter
    def alpha(self, rate: float) -> None:
        self.base_learning_rate = rate

    def __call__(self, net: Net, param_init_net: Net, param: Any, grad: Any = None) -> None:
        """A learning rate of 0 adds nothing, and so freezes the parameter."""
        if self.base_learning_rate:
            super().__call__(net, param_init_net, param, grad)

    def scale_learning_rate(self, scale: float) -> None:
        """For the nets that are built from now on."""
        self.base_learning_rate *= scale

    def _floats(self, *settings: str) -> dict[str, Any]:
        """Some settings as an operator's arguments, for which Caffe2 accepts no integers."""
        return {name: float(getattr(self, name)) for name in settings}

    def _rate(
        self, net: Net, init: Net, info: ParameterInfo, negated: bool = True
    ) -> tuple[Any, Any]:
        """One parameter's learning rate, and the iteration."""
        factor = None
        if self.lars is not None and not isinstance(info.grad, GradientSlice):
            limits = {"weight_decay": 0.0, "trust": 1.0, "lr_max": float(np.finfo("float32").max)}
            inputs = [info.blob, info.grad]
            inputs += [init.ConstantFill([], k, shape=[1], value=v) for k, v in limits.items()]
            name = self.make_unique_blob_name(f"{info.name}_lars")
            factor = net.Lars(inputs, name, offset=float(self.lars), lr_min=0.0)
        base = self.base_learning_rate if negated else -self.base_learning_rate
        rate, iteration = self.build_lr(net, init, base, policy=self.policy, **self.init_kwargs)
        return rate if factor is None else self._scaled(net, rate, factor, "local_"), iteration


def count_iterations(
    init_net: Net,
    net: Net,
    iter: str | None = None,
    iter_mutex: str | None = None,
    iter_val: int = 0,
) -> BlobReference:
    """A counter on the CPU that `net` advances on each run. Later calls return the same one."""
    name = iter or ITERATION
    if known := _existing(init_net, name):
        return known
    with DeviceScope(DeviceOption(caffe2_pb2.PROTO_CPU, extra_info=["device_type_override:cpu"])):
        counter: BlobReference = init_net.ConstantFill(
            [], name, shape=[1], value=iter_val, dtype=DataType.INT64
        )
        net.AtomicIter([init_net.CreateMutex([], iter_mutex or ITERATION_MUTEX), counter], counter)
    return counter


def device_constant(init: Net, stem: str, value: float) -> Any:
    """A scalar with a blob for each device."""
    device = _current_device()
    name = f"{stem}_{device.device_type}_{device.device_id}{device.node_name}"
    return init.ConstantFill([], name, shape=[1], value=float(value))


def refuse_options(options: dict[str, Any], *unsupported: str) -> None:
    """These need operators that opcore lacks. Left in, they would pass for a policy's arguments."""
    for name in unsupported:
        if options.pop(name, None) not in (None, False, -1, {}):
            raise NetError(f"the optimizer option {name} is not supported")


def _warn_of_unused(optimizer: str, policy: str, keywords: dict[str, Any]) -> None:
    """LearningRate takes any argument, so a misspelt option would go unnoticed there."""
    unused = set(keywords) - {"learning_rate_blob", "iter_val", "engine"}
    if policy != "fixed":
        unused &= {"weight_decay", "momentum"}
    if unused:
        hint = " Use add_weight_decay." if "weight_decay" in unused else ""
        message = f"{optimizer} with the policy {policy!r} ignores {sorted(unused)}.{hint}"
        warnings.warn(message, OpcoreWarning, stacklevel=2)


def _current_device() -> caffe2_pb2.DeviceOption:
    return CurrentDeviceScope() or caffe2_pb2.DeviceOption()


def _existing(net: Net, name: Any) -> BlobReference | None:
    """The blob of that name, outside all name scopes or in the current one."""
    known = [each for each in (name, *blob_names(name)) if net.BlobIsDefined(each)]
    return net.GetBlobRef(known[0]) if known else None
