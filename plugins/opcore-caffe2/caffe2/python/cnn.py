"""The older style of model, whose layers are its methods."""

from collections.abc import Callable
from typing import Any

from opcore import DeviceOption
from opcore.proto import caffe2_pb2
from opcore.training import ModelHelper, brew

__all__ = ["CNNModelHelper"]


def _method(layer: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: "CNNModelHelper", *args: Any, **kwargs: Any) -> Any:
        return layer(self, *args, **kwargs)

    return method


def _setting(name: str) -> Any:
    """An attribute that is an entry of the model's `arg_scope`, so that changing it counts."""
    return property(
        lambda self: self.arg_scope.get(name), lambda self, new: self.arg_scope.update({name: new})
    )


class CNNModelHelper(ModelHelper):
    def __init__(
        self,
        order: str = "NCHW",
        name: str | None = None,
        use_cudnn: bool = True,
        cudnn_exhaustive_search: bool = False,
        ws_nbytes_limit: int | None = None,
        init_params: bool = True,
        skip_sparse_optim: bool = False,
        param_model: ModelHelper | None = None,
    ) -> None:
        order = order.upper() if isinstance(order, str) else order
        if order not in ("NCHW", "NHWC"):
            raise ValueError(f"the order is 'NCHW' or 'NHWC', not {order!r}")
        super().__init__(name or "CNN", init_params, True, skip_sparse_optim, param_model)
        self.order = order
        self.use_cudnn = use_cudnn
        self.cudnn_exhaustive_search = cudnn_exhaustive_search
        if ws_nbytes_limit:
            self.ws_nbytes_limit = ws_nbytes_limit

    order = _setting("order")
    use_cudnn = _setting("use_cudnn")
    cudnn_exhaustive_search = _setting("cudnn_exhaustive_search")
    ws_nbytes_limit = _setting("ws_nbytes_limit")

    Accuracy = _method(brew.accuracy)
    AddWeightDecay = _method(brew.add_weight_decay)
    AveragePool = _method(brew.average_pool)
    Concat = DepthConcat = _method(brew.concat)
    Conv = _method(brew.conv)
    ConvNd = _method(brew.conv_nd)
    ConvTranspose = _method(brew.conv_transpose)
    Dropout = _method(brew.dropout)
    FC = _method(brew.fc)
    GroupConv = _method(brew.group_conv)
    ImageInput = _method(brew.image_input)
    InstanceNorm = _method(brew.instance_norm)
    Iter = _method(brew.iter)
    LRN = _method(brew.lrn)
    MaxPool = _method(brew.max_pool)
    PRelu = _method(brew.prelu)
    Relu = _method(brew.relu)
    Softmax = _method(brew.softmax)
    SpatialBN = _method(brew.spatial_bn)
    SpatialGN = _method(brew.spatial_gn)
    Sum = _method(brew.sum)
    Transpose = _method(brew.transpose)

    XavierInit = property(lambda self: ("XavierFill", {}))
    MSRAInit = property(lambda self: ("MSRAFill", {}))
    ZeroInit = property(lambda self: ("ConstantFill", {}))
    CPU = property(lambda self: caffe2_pb2.DeviceOption(device_type=caffe2_pb2.PROTO_CPU))
    GPU = property(lambda self: DeviceOption(caffe2_pb2.PROTO_CUDA))

    def ConstantInit(self, value: float) -> tuple[str, dict[str, float]]:
        return "ConstantFill", {"value": value}
