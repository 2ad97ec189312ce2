# tools/operator_stubs.py writes this file. Only type checkers and editors read it.
# ruff: noqa
# fmt: off
from collections.abc import Iterable
from os import PathLike
from typing import Any, Protocol, TypeAlias, overload

import numpy as np
from google.protobuf.message import Message

from opcore.proto import NetDef, TensorProto

class _Blob(Protocol):
    def GetUnscopedName(self) -> str: ...

class _Builder(Protocol):
    def Proto(self) -> Any: ...

Int: TypeAlias = int | np.integer[Any] | np.bool_
Bool: TypeAlias = bool | Int
Float: TypeAlias = float | np.floating[Any] | Int
Text: TypeAlias = str | bytes | PathLike[str] | _Blob | Message | _Builder
InnerNet: TypeAlias = NetDef | _Builder

class OperatorMethods:
    @overload
    def ATen(self, /, inputs: Any = ..., outputs: Any = ..., *, operator: Text | None = ..., overload_name: Text | None = ..., input_counts: Iterable[Int] | Int | None = ..., type: Text | None = ..., **arguments: Any) -> Any:
        """ATen(*inputs, operator: str, overload_name: str = '', input_counts: list[int] = (), type: str = '', **arguments)

        Call the torch operator `aten::<operator>`, with the other arguments by its schema.

        The overload is the one that the inputs and arguments fit, unless `overload_name` says which."""
    @overload
    def ATen(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Abs(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Abs(x) -> 1 output

        The absolute value."""
    def AbsGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AbsGradient(x, dy) -> 1 output

        The gradient of Abs."""
    @overload
    def Accuracy(self, /, inputs: Any = ..., outputs: Any = ..., *, top_k: Int | None = ..., **arguments: Any) -> Any:
        """Accuracy(scores, labels, *, top_k: int = 1) -> 1 output

        The share of rows whose label is among the `top_k` best scores. Lower classes win ties."""
    @overload
    def Accuracy(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Acos(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Acos(x) -> 1 output

        The inverse cosine."""
    def AcosGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AcosGradient(x, dy) -> 1 output

        The gradient of Acos."""
    @overload
    def Adadelta(self, /, inputs: Any = ..., outputs: Any = ..., *, epsilon: Float | None = ..., decay: Float | None = ..., **arguments: Any) -> Any:
        """Adadelta(param, moment, moment_delta, grad, lr, *, epsilon: float = 1e-05, decay: float = 0.95) -> 3 outputs

        An Adadelta step: the parameter, and the mean squares of gradients and of steps."""
    @overload
    def Adadelta(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Adagrad(self, /, inputs: Any = ..., outputs: Any = ..., *, epsilon: Float | None = ..., decay: Float | None = ..., weight_decay: Float | None = ..., **arguments: Any) -> Any:
        """Adagrad(param, moment, grad, lr, *, epsilon: float = 1e-05, decay: float = 1.0, weight_decay: float = 0.0) -> 2 to 4 outputs

        An Adagrad step: the parameter, the sum of squares, each value's rate, and the step."""
    @overload
    def Adagrad(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Adam(self, /, inputs: Any = ..., outputs: Any = ..., *, beta1: Float | None = ..., beta2: Float | None = ..., epsilon: Float | None = ..., **arguments: Any) -> Any:
        """Adam(param, moment1, moment2, grad, lr, iteration, *, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-05) -> 3 to 4 outputs

        An Adam step: the parameter, both moments, and the step before the learning rate."""
    @overload
    def Adam(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Add(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """Add(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        Add two tensors element by element, with broadcasting."""
    @overload
    def Add(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AddGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """AddGradient(dy, a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 2 outputs

        The gradient of Add."""
    @overload
    def AddGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AffineChannel(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., is_learnable: Bool | None = ..., **arguments: Any) -> Any:
        """AffineChannel(x, scale, bias, *, order: 'NCHW'|'NHWC' = 'NCHW', is_learnable: bool = False) -> 1 output

        Scale and shift each channel. The scale and the bias get gradients if `is_learnable`."""
    @overload
    def AffineChannel(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AffineChannelGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., is_learnable: Bool | None = ..., **arguments: Any) -> Any:
        """AffineChannelGradient(dy, second, [third], *, order: 'NCHW'|'NHWC' = 'NCHW', is_learnable: bool = False) -> 1 to 3 outputs

        From (dY, scale), AffineChannel's dX; if learnable, all gradients from (dY, X, scale)."""
    @overload
    def AffineChannelGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Alias(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Alias(x) -> 1 output

        A second name for a tensor's memory."""
    @overload
    def AliasWithName(self, /, inputs: Any = ..., outputs: Any = ..., *, name: Text | None = ..., is_backward: Bool | None = ..., **arguments: Any) -> Any:
        """AliasWithName(x, *, name: str = '', is_backward: bool = False) -> 1 output

        Pass a tensor on, under a label that only exporters read."""
    @overload
    def AliasWithName(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Allgather(self, /, inputs: Any = ..., outputs: Any = ..., *, ragged: Bool | None = ..., status_blob: Text | None = ..., gpu_direct: Bool | None = ..., **arguments: Any) -> Any:
        """Allgather(world, x, *more, ragged: bool = False, status_blob: str = ..., gpu_direct: bool = ...) -> 1 output

        Join the tensors into one flat tensor: by rank, and then by input.

        With `ragged` they are joined along their first axis, whose length may differ between ranks."""
    @overload
    def Allgather(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Allreduce(self, /, inputs: Any = ..., outputs: Any = ..., *, status_blob: Text | None = ..., gpu_direct: Bool | None = ..., **arguments: Any) -> Any:
        """Allreduce(world, x, *more, status_blob: str = ..., gpu_direct: bool = ...) -> 1 or more outputs

        Give every tensor the sum of all the tensors of all ranks."""
    @overload
    def Allreduce(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def And(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """And(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        The logical AND of two tensors, with broadcasting."""
    @overload
    def And(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Append(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Append(a, b) -> 1 output

        Add the rows of b to a. An a without rows takes the type and shape of b."""
    @overload
    def AppendToDataset(self, /, inputs: Any = ..., outputs: Any = ..., *, fields: Iterable[Text] | Text | None = ..., **arguments: Any) -> Any:
        """AppendToDataset(*tensors, fields: list[str]) -> 1 or more outputs

        Check a batch, the second half of the inputs, and append all of it to the columns at once."""
    @overload
    def AppendToDataset(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ArgMax(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., keepdims: Bool | None = ..., **arguments: Any) -> Any:
        """ArgMax(x, *, axis: int = -1, keepdims: bool = True) -> 1 output

        The index of the first maximum along `axis`."""
    @overload
    def ArgMax(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ArgMin(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., keepdims: Bool | None = ..., **arguments: Any) -> Any:
        """ArgMin(x, *, axis: int = -1, keepdims: bool = True) -> 1 output

        The index of the first minimum along `axis`."""
    @overload
    def ArgMin(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Asin(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Asin(x) -> 1 output

        The inverse sine."""
    def AsinGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AsinGradient(x, dy) -> 1 output

        The gradient of Asin."""
    @overload
    def Assert(self, /, inputs: Any = ..., outputs: Any = ..., *, error_msg: Text | None = ..., **arguments: Any) -> Any:
        """Assert(x, *, error_msg: str = '') -> 0 outputs

        Fail unless every value is true, or not zero."""
    @overload
    def Assert(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Atan(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Atan(x) -> 1 output

        The inverse tangent."""
    def AtanGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AtanGradient(x, dy) -> 1 output

        The gradient of Atan."""
    def AtomicAppend(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AtomicAppend(mutex, *tensors) -> 1 or more outputs

        Under a mutex, append each tensor of the second half to its own of the first: all or none."""
    def AtomicFetchAdd(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AtomicFetchAdd(mutex, a, b) -> 2 outputs

        Under a mutex, give a + b and the old a. The values are int32, or int64 for the 64 form."""
    def AtomicFetchAdd64(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AtomicFetchAdd64(mutex, a, b) -> 2 outputs

        Under a mutex, give a + b and the old a. The values are int32, or int64 for the 64 form."""
    def AtomicIter(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AtomicIter(mutex, iteration) -> 1 output

        Add 1 to an int64 counter while holding a mutex."""
    @overload
    def AutogradGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, autograd_type: Text | None = ..., autograd_num_outputs: Int | None = ..., autograd_inputs: Iterable[Int] | Int | None = ..., autograd_outputs: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """AutogradGradient(*blobs, autograd_type: str, autograd_num_outputs: int, autograd_inputs: list[int], autograd_outputs: list[int], **arguments) -> 1 or more outputs

        Run a torch kernel again under autograd, for the gradients of its inputs.

        The inputs are the forward operator's, then the gradients of its outputs `autograd_outputs`.
        The outputs are the gradients of its inputs `autograd_inputs`. Other arguments are passed on."""
    @overload
    def AutogradGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AveragePool(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """AveragePool(x, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The mean of each window, in which padding counts only with `count_include_pad`."""
    @overload
    def AveragePool(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AveragePool1D(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """AveragePool1D(x, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The mean of each window, in which padding counts only with `count_include_pad`."""
    @overload
    def AveragePool1D(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AveragePool1DGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """AveragePool1DGradient(x, y, dy, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        Shares the gradient of a window equally among its values."""
    @overload
    def AveragePool1DGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AveragePool2D(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """AveragePool2D(x, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The mean of each window, in which padding counts only with `count_include_pad`."""
    @overload
    def AveragePool2D(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AveragePool2DGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """AveragePool2DGradient(x, y, dy, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        Shares the gradient of a window equally among its values."""
    @overload
    def AveragePool2DGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AveragePool3D(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """AveragePool3D(x, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The mean of each window, in which padding counts only with `count_include_pad`."""
    @overload
    def AveragePool3D(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AveragePool3DGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """AveragePool3DGradient(x, y, dy, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        Shares the gradient of a window equally among its values."""
    @overload
    def AveragePool3DGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def AveragePoolGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """AveragePoolGradient(x, y, dy, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        Shares the gradient of a window equally among its values."""
    @overload
    def AveragePoolGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def AveragedLoss(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AveragedLoss(x) -> 1 output

        The mean of all values, or 0 if there are none."""
    def AveragedLossGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """AveragedLossGradient(x, dy) -> 1 output

        The gradient of AveragedLoss's input."""
    @overload
    def BBoxTransform(self, /, inputs: Any = ..., outputs: Any = ..., *, weights: Iterable[Float] | Float | None = ..., apply_scale: Bool | None = ..., rotated: Bool | None = ..., legacy_plus_one: Bool | None = ..., angle_bound_on: Bool | None = ..., angle_bound_lo: Int | None = ..., angle_bound_hi: Int | None = ..., clip_angle_thresh: Float | None = ..., correct_transform_coords: Bool | None = ..., **arguments: Any) -> Any:
        """BBoxTransform(rois, deltas, image_info, *, weights: list[float] = (1.0, 1.0, 1.0, 1.0), apply_scale: bool = True, rotated: bool = False, legacy_plus_one: bool = ..., angle_bound_on: bool = ..., angle_bound_lo: int = ..., angle_bound_hi: int = ..., clip_angle_thresh: float = ..., correct_transform_coords: bool = ...) -> 1 to 2 outputs

        Move each region by the deltas of each class, and count the regions of each image."""
    @overload
    def BBoxTransform(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Barrier(self, /, inputs: Any = ..., outputs: Any = ..., *, timeout_ms: Int | None = ..., status_blob: Text | None = ..., gpu_direct: Bool | None = ..., **arguments: Any) -> Any:
        """Barrier(world, *, timeout_ms: int = -1, status_blob: str = ..., gpu_direct: bool = ...) -> 0 outputs

        Wait until every rank has come this far; by default, for as long as the world's timeout."""
    @overload
    def Barrier(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def BatchBoxCox(self, /, inputs: Any = ..., outputs: Any = ..., *, naive: Bool | None = ..., min_block_size: Int | None = ..., **arguments: Any) -> Any:
        """BatchBoxCox(x, power, shift, *, naive: bool = False, min_block_size: int = 0) -> 1 output

        ((x + shift) ** power - 1) / power by column, or log(x + shift) where the power is 0.

        The arguments chose among Caffe2's ways to compute this, and change nothing."""
    @overload
    def BatchBoxCox(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def BatchGather(self, /, inputs: Any = ..., outputs: Any = ..., *, match_outer: Bool | None = ..., **arguments: Any) -> Any:
        """BatchGather(data, indices, *, match_outer: bool = False) -> 1 output

        Gather along axis 1."""
    @overload
    def BatchGather(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def BatchGatherGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., match_outer: Bool | None = ..., wrap_indices: Bool | None = ..., **arguments: Any) -> Any:
        """BatchGatherGradient(data, indices, dy, *, axis: int = 1, match_outer: bool = False, wrap_indices: bool = False) -> 1 output

        The dense gradient of Gather's or BatchGather's data."""
    @overload
    def BatchGatherGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def BatchMatMul(self, /, inputs: Any = ..., outputs: Any = ..., *, trans_a: Bool | None = ..., trans_b: Bool | None = ..., broadcast: Bool | None = ..., use_scratch: Bool | None = ..., **arguments: Any) -> Any:
        """BatchMatMul(a, b, *, trans_a: bool = False, trans_b: bool = False, broadcast: bool = False, use_scratch: bool = False) -> 1 output

        The products of two stacks of matrices, which fill the last two dimensions."""
    @overload
    def BatchMatMul(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def BatchOneHot(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """BatchOneHot(data, lengths, values) -> 1 output

        Compare each column with its own run of values, giving 1 where they are equal."""
    def BatchPermutation(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """BatchPermutation(x, indices) -> 1 output

        Reorder the rows: row i of the result is row indices[i]."""
    def BatchPermutationGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """BatchPermutationGradient(indices, dy) -> 1 output"""
    @overload
    def BatchToSpace(self, /, inputs: Any = ..., outputs: Any = ..., *, block_size: Int | None = ..., order: Text | None = ..., pads: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., **arguments: Any) -> Any:
        """BatchToSpace(x, *, block_size: int = 2, order: 'NCHW' = 'NCHW', pads: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ...) -> 1 output

        Undo SpaceToBatch: interleave the images, then crop the pads."""
    @overload
    def BatchToSpace(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def BitwiseAnd(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """BitwiseAnd(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        The bitwise AND of two tensors, with broadcasting."""
    @overload
    def BitwiseAnd(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def BitwiseOr(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """BitwiseOr(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        The bitwise OR of two tensors, with broadcasting."""
    @overload
    def BitwiseOr(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def BitwiseXor(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """BitwiseXor(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        The bitwise XOR of two tensors, with broadcasting."""
    @overload
    def BitwiseXor(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def BooleanMask(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """BooleanMask(data, mask) -> 1 to 2 outputs

        The rows where the mask is true, and their indices."""
    def BooleanMaskGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """BooleanMaskGradient(mask, dy) -> 1 output

        The gradient of BooleanMask's data."""
    def BooleanUnmask(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """BooleanUnmask(mask, values, *more) -> 1 output

        Merge pairs of a mask and its values; each place is filled by the first mask true there."""
    @overload
    def BoxWithNMSLimit(self, /, inputs: Any = ..., outputs: Any = ..., *, score_thresh: Float | None = ..., nms: Float | None = ..., detections_per_im: Int | None = ..., soft_nms_enabled: Bool | None = ..., soft_nms_method: Text | None = ..., soft_nms_sigma: Float | None = ..., soft_nms_min_score_thres: Float | None = ..., rotated: Bool | None = ..., cls_agnostic_bbox_reg: Bool | None = ..., input_boxes_include_bg_cls: Bool | None = ..., output_classes_include_bg_cls: Bool | None = ..., legacy_plus_one: Bool | None = ..., **arguments: Any) -> Any:
        """BoxWithNMSLimit(scores, boxes, [batch_splits], *, score_thresh: float = 0.05, nms: float = 0.3, detections_per_im: int = 100, soft_nms_enabled: bool = False, soft_nms_method: 'linear'|'gaussian' = 'linear', soft_nms_sigma: float = 0.5, soft_nms_min_score_thres: float = 0.001, rotated: bool = False, cls_agnostic_bbox_reg: bool = False, input_boxes_include_bg_cls: bool = True, output_classes_include_bg_cls: bool = True, legacy_plus_one: bool = True) -> 3 to 6 outputs

        Suppress overlapping boxes within each class, and keep the best of each image."""
    @overload
    def BoxWithNMSLimit(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Broadcast(self, /, inputs: Any = ..., outputs: Any = ..., *, root: Int | None = ..., status_blob: Text | None = ..., gpu_direct: Bool | None = ..., **arguments: Any) -> Any:
        """Broadcast(world, x, *more, root: int = 0, status_blob: str = ..., gpu_direct: bool = ...) -> 1 or more outputs

        Give every tensor the values of the first tensor of rank `root`."""
    @overload
    def Broadcast(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Bucketize(self, /, inputs: Any = ..., outputs: Any = ..., *, boundaries: Iterable[Float] | Float | None = ..., **arguments: Any) -> Any:
        """Bucketize(x, *, boundaries: list[float] = ()) -> 1 output

        For each value, the number of boundaries below it."""
    @overload
    def Bucketize(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Cast(self, /, inputs: Any = ..., outputs: Any = ..., *, to: Any = ..., from_type: Any = ..., **arguments: Any) -> Any:
        """Cast(x, *, to: any = 1, from_type: any = None) -> 1 output

        Convert numbers to the data type `to`. Floats become integers by rounding toward zero."""
    @overload
    def Cast(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Cbrt(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Cbrt(x) -> 1 output

        The cube root."""
    def CbrtGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CbrtGradient(dy, y) -> 1 output

        The gradient of Cbrt."""
    def Ceil(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Ceil(x) -> 1 output

        Round up to a whole number."""
    @overload
    def ChannelBackpropStats(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., **arguments: Any) -> Any:
        """ChannelBackpropStats(x, mean, inverse_deviation, dy, *, order: 'NCHW'|'NHWC' = 'NCHW') -> 2 outputs

        The gradients of batch normalisation's scale and bias, to be summed over devices."""
    @overload
    def ChannelBackpropStats(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ChannelShuffle(self, /, inputs: Any = ..., outputs: Any = ..., *, group: Int | None = ..., order: Text | None = ..., kernel: Int | None = ..., **arguments: Any) -> Any:
        """ChannelShuffle(x, *, group: int = 1, order: 'NCHW'|'NHWC' = 'NCHW', kernel: int = 1) -> 1 output

        Interleave the channels of equal groups. Older files give a `kernel`, which has no effect."""
    @overload
    def ChannelShuffle(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ChannelShuffleGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, group: Int | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """ChannelShuffleGradient(dy, *, group: int = 1, order: 'NCHW'|'NHWC' = 'NCHW') -> 1 output

        The gradient of ChannelShuffle's input."""
    @overload
    def ChannelShuffleGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ChannelStats(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., **arguments: Any) -> Any:
        """ChannelStats(x, *, order: 'NCHW'|'NHWC' = 'NCHW') -> 2 outputs

        Each channel's sum, and its sum of squares."""
    @overload
    def ChannelStats(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def CheckAtomicBool(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CheckAtomicBool(flag) -> 1 output

        Whether a flag is set."""
    def CheckCounterDone(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CheckCounterDone(counter) -> 1 output

        Whether a counter has reached 0."""
    @overload
    def CheckDatasetConsistency(self, /, inputs: Any = ..., outputs: Any = ..., *, fields: Iterable[Text] | Text | None = ..., **arguments: Any) -> Any:
        """CheckDatasetConsistency(*columns, fields: list[str]) -> 0 outputs

        Fail unless the columns agree in size and their lengths add up."""
    @overload
    def CheckDatasetConsistency(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Checkpoint(self, /, inputs: Any = ..., outputs: Any = ..., *, db: Text | None = ..., db_type: Text | None = ..., every: Int | None = ..., absolute_path: Bool | None = ..., strip_prefix: Text | None = ..., blob_name_overrides: Iterable[Text] | Text | None = ..., chunk_size: Int | None = ..., options: Text | None = ..., **arguments: Any) -> Any:
        """Checkpoint(iteration, *others, db: str, db_type: str, every: int = 1, absolute_path: bool = ..., strip_prefix: str = ..., blob_name_overrides: list[str] = ..., chunk_size: int = ..., options: bytes = ...) -> 0 outputs

        Save the inputs when the first is a multiple of `every`, to a `db` such as \"run_%06d\"."""
    @overload
    def Checkpoint(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Clip(self, /, inputs: Any = ..., outputs: Any = ..., *, min: Float | None = ..., max: Float | None = ..., **arguments: Any) -> Any:
        """Clip(x, *, min: float = None, max: float = None) -> 1 output

        Limit x to between `min` and `max`, by default the extreme finite values of its dtype."""
    @overload
    def Clip(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ClipGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, min: Float | None = ..., max: Float | None = ..., **arguments: Any) -> Any:
        """ClipGradient(y, dy, *, min: float = None, max: float = None) -> 1 output

        The gradient of Clip."""
    @overload
    def ClipGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ClipTensorByScaling(self, /, inputs: Any = ..., outputs: Any = ..., *, threshold: Float | None = ..., **arguments: Any) -> Any:
        """ClipTensorByScaling(x, norm, [threshold_factor], *, threshold: float) -> 1 output

        Scale x by threshold / norm, if the norm is above the threshold."""
    @overload
    def ClipTensorByScaling(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def CloneCommonWorld(self, /, inputs: Any = ..., outputs: Any = ..., *, sync: Bool | None = ..., status_blob: Text | None = ..., gpu_direct: Bool | None = ..., **arguments: Any) -> Any:
        """CloneCommonWorld(world, *, sync: bool = False, status_blob: str = ..., gpu_direct: bool = ...) -> 1 output

        Connect the same ranks anew, for collectives that have an order of their own."""
    @overload
    def CloneCommonWorld(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def CloseBlobsQueue(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CloseBlobsQueue(queue) -> 0 outputs

        Refuse further writes and wake all who wait. The rows that it holds can still be read."""
    @overload
    def CollectAndDistributeFpnRpnProposals(self, /, inputs: Any = ..., outputs: Any = ..., *, rpn_min_level: Int | None = ..., rpn_max_level: Int | None = ..., rpn_post_nms_topN: Int | None = ..., roi_canonical_scale: Int | None = ..., roi_canonical_level: Int | None = ..., roi_min_level: Int | None = ..., roi_max_level: Int | None = ..., legacy_plus_one: Bool | None = ..., **arguments: Any) -> Any:
        """CollectAndDistributeFpnRpnProposals(*inputs, rpn_min_level: int = 2, rpn_max_level: int = 6, rpn_post_nms_topN: int = 2000, roi_canonical_scale: int = ..., roi_canonical_level: int = ..., roi_min_level: int = ..., roi_max_level: int = ..., legacy_plus_one: bool = ...) -> 3 or more outputs

        The result of CollectRpnProposals, followed by what DistributeFpnProposals makes of it."""
    @overload
    def CollectAndDistributeFpnRpnProposals(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def CollectRpnProposals(self, /, inputs: Any = ..., outputs: Any = ..., *, rpn_min_level: Int | None = ..., rpn_max_level: Int | None = ..., rpn_post_nms_topN: Int | None = ..., **arguments: Any) -> Any:
        """CollectRpnProposals(*inputs, rpn_min_level: int = 2, rpn_max_level: int = 6, rpn_post_nms_topN: int = 2000) -> 1 output

        The best regions of all levels. It takes each level's regions, then each level's scores."""
    @overload
    def CollectRpnProposals(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def ColwiseMax(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ColwiseMax(x) -> 1 output

        The maximum of each column in a batch of matrices."""
    def ColwiseMaxGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ColwiseMaxGradient(x, y, dy) -> 1 output

        The gradient of ColwiseMax's input."""
    def ComputeOffset(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ComputeOffset(cursor, *columns) -> 1 output

        Where each row starts, at the top level and under each column of lengths."""
    @overload
    def Concat(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., order: Text | None = ..., add_axis: Bool | None = ..., **arguments: Any) -> Any:
        """Concat(first, *others, axis: int = None, order: str = 'NCHW', add_axis: bool = False) -> 2 outputs

        Join tensors along an axis, or stack them on a new one; also gives each one's size there."""
    @overload
    def Concat(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def ConditionalSetAtomicBool(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ConditionalSetAtomicBool(flag, condition) -> 0 outputs

        Set a flag if the condition is true. Nothing clears it."""
    @overload
    def ConstantFill(self, /, inputs: Any = ..., outputs: Any = ..., *, value: Any = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """ConstantFill([like], [value], *, value: any = None, dtype: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A tensor that holds one value throughout, from the argument or the second input."""
    @overload
    def ConstantFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ControlGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, nets: Iterable[InnerNet] | InnerNet | None = ..., given: Iterable[Text] | Text | None = ..., wanted: Iterable[Text] | Text | None = ..., **arguments: Any) -> Any:
        """ControlGradient(tape, *output_gradients, nets: list[NetDef], given: list[str], wanted: list[str]) -> 1 or more outputs

        The gradient of If, While or Do: run the gradient of each net on a tape, last first."""
    @overload
    def ControlGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Conv(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """Conv(x, w, [b], *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 output

        Correlates the input with each filter, and adds a bias."""
    @overload
    def Conv(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Conv1D(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """Conv1D(x, w, [b], *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 output

        Correlates the input with each filter, and adds a bias."""
    @overload
    def Conv1D(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Conv1DGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """Conv1DGradient(x, w, dy, *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 to 3 outputs

        The gradients of the filter, of the bias unless `no_bias`, and of the input if wanted."""
    @overload
    def Conv1DGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Conv2D(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """Conv2D(x, w, [b], *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 output

        Correlates the input with each filter, and adds a bias."""
    @overload
    def Conv2D(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Conv2DGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """Conv2DGradient(x, w, dy, *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 to 3 outputs

        The gradients of the filter, of the bias unless `no_bias`, and of the input if wanted."""
    @overload
    def Conv2DGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Conv3D(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """Conv3D(x, w, [b], *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 output

        Correlates the input with each filter, and adds a bias."""
    @overload
    def Conv3D(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Conv3DGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """Conv3DGradient(x, w, dy, *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 to 3 outputs

        The gradients of the filter, of the bias unless `no_bias`, and of the input if wanted."""
    @overload
    def Conv3DGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ConvGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """ConvGradient(x, w, dy, *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 to 3 outputs

        The gradients of the filter, of the bias unless `no_bias`, and of the input if wanted."""
    @overload
    def ConvGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ConvTranspose(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., adj: Int | None = ..., adjs: Iterable[Int] | Int | None = ..., adj_h: Int | None = ..., adj_w: Int | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """ConvTranspose(x, w, [b], *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., adj: int = ..., adjs: list[int] = ..., adj_h: int = ..., adj_w: int = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 output

        Adds up a copy of the filter for each input value, scaled by it, and adds a bias."""
    @overload
    def ConvTranspose(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ConvTransposeGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., adj: Int | None = ..., adjs: Iterable[Int] | Int | None = ..., adj_h: Int | None = ..., adj_w: Int | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """ConvTransposeGradient(x, w, dy, *, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., adj: int = ..., adjs: list[int] = ..., adj_h: int = ..., adj_w: int = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 to 3 outputs

        The gradients of the filter, of the bias unless `no_bias`, and of the input if wanted."""
    @overload
    def ConvTransposeGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Copy(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Copy(x) -> 1 output

        A copy of a tensor."""
    def CopyCPUToGPU(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CopyCPUToGPU(x) -> 1 output

        A copy of a host tensor on the operator's GPU."""
    def CopyFromCPUInput(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CopyFromCPUInput(x) -> 1 output

        A copy of a host tensor on the operator's device."""
    def CopyGPUToCPU(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CopyGPUToCPU(x) -> 1 output

        A copy of a GPU's tensor on the host."""
    def CopyOnDeviceLike(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CopyOnDeviceLike(x, like) -> 1 output

        A copy of a tensor, on the device that holds another."""
    def Cos(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Cos(x) -> 1 output

        The cosine."""
    def CosGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CosGradient(x, dy) -> 1 output

        The gradient of Cos."""
    def Cosh(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Cosh(x) -> 1 output

        The hyperbolic cosine."""
    def CoshGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CoshGradient(dy, x) -> 1 output

        The gradient of Cosh."""
    def CosineSimilarity(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CosineSimilarity(a, b) -> 1 output

        The cosine similarity of each row of one batch and the same row of another."""
    def CosineSimilarityGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CosineSimilarityGradient(a, b, dy) -> 2 outputs

        The gradients of CosineSimilarity's two inputs."""
    def CountDown(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CountDown(counter) -> 1 output

        Take 1 from a counter, and say whether it had reached 0 before."""
    def CountUp(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CountUp(counter) -> 1 output

        Add 1 to a counter, and give the count before."""
    def CreateAtomicBool(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CreateAtomicBool() -> 1 output

        Make a flag that starts false."""
    @overload
    def CreateBlobsQueue(self, /, inputs: Any = ..., outputs: Any = ..., *, capacity: Int | None = ..., num_blobs: Int | None = ..., enforce_unique_name: Bool | None = ..., field_names: Iterable[Text] | Text | None = ..., has_no_reader: Bool | None = ..., **arguments: Any) -> Any:
        """CreateBlobsQueue(*, capacity: int = 1, num_blobs: int = 1, enforce_unique_name: bool = False, field_names: list[str] = (), has_no_reader: bool = False) -> 1 output

        Make an empty queue with room for `capacity` rows of `num_blobs` blobs."""
    @overload
    def CreateBlobsQueue(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def CreateCommonWorld(self, /, inputs: Any = ..., outputs: Any = ..., *, size: Int | None = ..., rank: Int | None = ..., timeout_ms: Int | None = ..., interface: Text | None = ..., transport: Text | None = ..., sync: Bool | None = ..., status_blob: Text | None = ..., gpu_direct: Bool | None = ..., **arguments: Any) -> Any:
        """CreateCommonWorld([handler], *, size: int = None, rank: int = None, timeout_ms: int = 30000, interface: str = '', transport: 'tcp'|'' = 'tcp', sync: bool = False, status_blob: str = ..., gpu_direct: bool = ...) -> 1 output

        Connect all ranks, which meet in a store. What is not given comes from the launcher."""
    @overload
    def CreateCommonWorld(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def CreateCounter(self, /, inputs: Any = ..., outputs: Any = ..., *, init_count: Int | None = ..., **arguments: Any) -> Any:
        """CreateCounter(*, init_count: int = 0) -> 1 output

        Make a counter that starts at `init_count`."""
    @overload
    def CreateCounter(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def CreateDB(self, /, inputs: Any = ..., outputs: Any = ..., *, db: Text | None = ..., db_type: Text | None = ..., num_shards: Int | None = ..., shard_id: Int | None = ..., **arguments: Any) -> Any:
        """CreateDB(*, db: str, db_type: str = 'leveldb', num_shards: int = 1, shard_id: int = 0) -> 1 output

        Make a reader that goes round a database, over the records of one shard."""
    @overload
    def CreateDB(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def CreateMutex(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CreateMutex() -> 1 output

        Make a mutex, which a kernel holds by `with mutex:`."""
    def CreateScope(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CreateScope() -> 1 output

        Make an empty scope for Do."""
    @overload
    def CreateTreeCursor(self, /, inputs: Any = ..., outputs: Any = ..., *, fields: Iterable[Text] | Text | None = ..., **arguments: Any) -> Any:
        """CreateTreeCursor(*, fields: list[str]) -> 1 output

        Make a cursor at the first row of a dataset whose columns are named `fields`."""
    @overload
    def CreateTreeCursor(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def CrossEntropy(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CrossEntropy(p, targets) -> 1 output

        The cross entropy of each row of probabilities with a row of target probabilities."""
    def CrossEntropyGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CrossEntropyGradient(p, targets, dy) -> 1 output

        The gradient of CrossEntropy's probabilities."""
    def Cube(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Cube(x) -> 1 output

        x * x * x."""
    def CubeGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """CubeGradient(dy, x) -> 1 output

        The gradient of Cube."""
    @overload
    def DBExists(self, /, inputs: Any = ..., outputs: Any = ..., *, db_name: Text | None = ..., db_type: Text | None = ..., absolute_path: Bool | None = ..., **arguments: Any) -> Any:
        """DBExists(*, db_name: str, db_type: str = 'minidb', absolute_path: bool = False) -> 1 output

        Whether the path `db_name` holds a file, or a folder with files, as the format needs."""
    @overload
    def DBExists(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def DelayRead(self, /, inputs: Any = ..., outputs: Any = ..., *, seconds: Float | None = ..., **arguments: Any) -> Any:
        """DelayRead(*, seconds: float) -> 0 outputs

        Wait for `seconds`, or until the run is cancelled."""
    @overload
    def DelayRead(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def DequeueBlobs(self, /, inputs: Any = ..., outputs: Any = ..., *, timeout_secs: Float | None = ..., **arguments: Any) -> Any:
        """DequeueBlobs(handle, *, timeout_secs: float = 0.0) -> 1 or more outputs

        Wait for a queue's oldest row. Fails if the queue is closed and empty, or on timeout."""
    @overload
    def DequeueBlobs(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def DestroyCommonWorld(self, /, inputs: Any = ..., outputs: Any = ..., *, status_blob: Text | None = ..., gpu_direct: Bool | None = ..., **arguments: Any) -> Any:
        """DestroyCommonWorld(world, *, status_blob: str = ..., gpu_direct: bool = ...) -> 0 to 1 outputs

        Close this rank's connections."""
    @overload
    def DestroyCommonWorld(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def DiagonalFill(self, /, inputs: Any = ..., outputs: Any = ..., *, value: Any = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """DiagonalFill([like], *, value: any = None, dtype: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        Zeros with `value` on the diagonal, which starts again further down a tall matrix."""
    @overload
    def DiagonalFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def DistributeFpnProposals(self, /, inputs: Any = ..., outputs: Any = ..., *, roi_canonical_scale: Int | None = ..., roi_canonical_level: Int | None = ..., roi_min_level: Int | None = ..., roi_max_level: Int | None = ..., legacy_plus_one: Bool | None = ..., **arguments: Any) -> Any:
        """DistributeFpnProposals(rois, *, roi_canonical_scale: int = ..., roi_canonical_level: int = ..., roi_min_level: int = ..., roi_max_level: int = ..., legacy_plus_one: bool = ...) -> 2 or more outputs

        The regions whose size suits each level, and the indices that restore their order."""
    @overload
    def DistributeFpnProposals(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Div(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """Div(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        Divide two tensors element by element, with broadcasting. Integers round toward zero."""
    @overload
    def Div(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def DivGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """DivGradient(dy, a, b, [y], *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 2 outputs

        The gradient of Div. Older nets give it the three inputs (b, y, dy)."""
    @overload
    def DivGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Do(self, /, inputs: Any = ..., outputs: Any = ..., *, net: InnerNet | None = ..., inner_blobs: Iterable[Text] | Text | None = ..., outer_blobs_idx: Iterable[Int] | Int | None = ..., saved_fwd_blobs: Iterable[Text] | Text | None = ..., reuse_workspace: Bool | None = ..., copy_external_blobs: Bool | None = ..., **arguments: Any) -> Any:
        """Do(first, *others, net: NetDef, inner_blobs: list[str] = (), outer_blobs_idx: list[int] = (), saved_fwd_blobs: list[str] = (), reuse_workspace: bool = False, copy_external_blobs: bool = False) -> 1 or more outputs

        Run a net in a workspace of its own, where only the bound blobs are visible."""
    @overload
    def Do(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def DotProduct(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """DotProduct(a, b) -> 1 output

        The dot product of each row of one batch and the same row of another."""
    def DotProductGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """DotProductGradient(a, b, dy) -> 2 outputs

        The gradients of DotProduct's two inputs."""
    @overload
    def Dropout(self, /, inputs: Any = ..., outputs: Any = ..., *, is_test: Bool | None = ..., ratio: Float | None = ..., **arguments: Any) -> Any:
        """Dropout(x, *, is_test: bool, ratio: float = 0.5) -> 1 to 2 outputs

        Zero a random `ratio` of the values and scale up the rest; with `is_test`, change nothing.

        The second output marks the values that were kept. With `is_test` it is not written."""
    @overload
    def Dropout(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def DropoutGrad(self, /, inputs: Any = ..., outputs: Any = ..., *, is_test: Bool | None = ..., ratio: Float | None = ..., **arguments: Any) -> Any:
        """DropoutGrad(dy, [mask], *, is_test: bool = False, ratio: float = 0.5) -> 1 output

        The gradient of Dropout."""
    @overload
    def DropoutGrad(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def EQ(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """EQ(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        a == b, with broadcasting."""
    @overload
    def EQ(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ElementwiseLinear(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., **arguments: Any) -> Any:
        """ElementwiseLinear(x, w, b, *, axis: int = 1) -> 1 output

        x * w + b, with a weight and a bias for each value of the dimensions from `axis` on."""
    @overload
    def ElementwiseLinear(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ElementwiseLinearGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., **arguments: Any) -> Any:
        """ElementwiseLinearGradient(dy, x, w, *, axis: int = 1) -> 3 outputs

        The gradients of ElementwiseLinear's input, weights and bias."""
    @overload
    def ElementwiseLinearGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Elu(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., **arguments: Any) -> Any:
        """Elu(x, *, alpha: float = 1.0) -> 1 output

        x where it is positive, else alpha * (exp(x) - 1)."""
    @overload
    def Elu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def EluGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., **arguments: Any) -> Any:
        """EluGradient(y, dy, *, alpha: float = 1.0) -> 1 output

        The gradient of Elu."""
    @overload
    def EluGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def EnforceFinite(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """EnforceFinite(x) -> 0 outputs

        Fail if a value is NaN or infinite."""
    def EnqueueBlobs(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """EnqueueBlobs(queue, *blobs) -> 1 or more outputs

        Wait for room in a queue, and append a copy of the blobs. Fails if the queue is closed."""
    def EnsureCPUOutput(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """EnsureCPUOutput(x) -> 1 output

        A copy of a tensor on the host."""
    def EnsureDense(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """EnsureDense(x) -> 1 output

        A copy, whose gradient is made dense if it arrives sparse."""
    def Erf(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Erf(x) -> 1 output

        The error function."""
    def ErfGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ErfGradient(x, dy) -> 1 output

        The gradient of Erf."""
    def Exp(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Exp(x) -> 1 output

        e to the power x."""
    def Expand(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Expand(x, shape) -> 1 output

        Broadcast a tensor against a shape, in which -1 and 0 keep the tensor's own size."""
    @overload
    def ExpandDims(self, /, inputs: Any = ..., outputs: Any = ..., *, dims: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """ExpandDims(x, *, dims: list[int]) -> 1 output

        Insert dimensions of size 1, at the listed positions of the result."""
    @overload
    def ExpandDims(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def ExpandGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ExpandGradient(dy, x) -> 1 output

        The gradient of Expand: the sum over the axes that were broadcast."""
    @overload
    def FC(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., axis_w: Int | None = ..., **arguments: Any) -> Any:
        """FC(x, w, b, *, axis: int = 1, axis_w: int = 1) -> 1 output

        A fully connected layer, x @ w.T + b, with x flattened at `axis` and w at `axis_w`."""
    @overload
    def FC(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def FCGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., axis_w: Int | None = ..., **arguments: Any) -> Any:
        """FCGradient(x, w, dy, *, axis: int = 1, axis_w: int = 1) -> 2 to 3 outputs

        The gradients of FC's weights, its bias and, if wanted, its input."""
    @overload
    def FCGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def FCTransposed(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., axis_w: Int | None = ..., **arguments: Any) -> Any:
        """FCTransposed(x, w, b, *, axis: int = 1, axis_w: int = 1) -> 1 output

        A fully connected layer whose weights have a column for each output: x @ w + b."""
    @overload
    def FCTransposed(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def FCTransposedGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., axis_w: Int | None = ..., **arguments: Any) -> Any:
        """FCTransposedGradient(x, w, dy, *, axis: int = 1, axis_w: int = 1) -> 2 to 3 outputs

        The gradients of FCTransposed's weights, its bias and, if wanted, its input."""
    @overload
    def FCTransposedGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Fail(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Fail() -> 0 outputs

        Fail in the way that allow_fail turns into False."""
    @overload
    def FileStoreHandlerCreate(self, /, inputs: Any = ..., outputs: Any = ..., *, path: Text | None = ..., prefix: Text | None = ..., timeout_ms: Int | None = ..., **arguments: Any) -> Any:
        """FileStoreHandlerCreate(*, path: str, prefix: str = '', timeout_ms: int = 30000) -> 1 output

        Open the store in a folder that all the processes can reach."""
    @overload
    def FileStoreHandlerCreate(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Flatten(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., **arguments: Any) -> Any:
        """Flatten(x, *, axis: int = 1) -> 1 output

        A matrix whose rows span the dimensions before `axis`, and its columns the others."""
    @overload
    def Flatten(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def FlattenToVec(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """FlattenToVec(x) -> 1 output

        All of a tensor's values as a vector."""
    @overload
    def FloatToHalf(self, /, inputs: Any = ..., outputs: Any = ..., *, clip: Bool | None = ..., **arguments: Any) -> Any:
        """FloatToHalf(x, *, clip: bool = False) -> 1 output

        Convert float32 to float16. With `clip`, what would overflow becomes the largest value."""
    @overload
    def FloatToHalf(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Floor(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Floor(x) -> 1 output

        Round down to a whole number."""
    def Free(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Free(first, *others) -> 1 or more outputs

        Release the memory of blobs, which then hold no value."""
    def FromShapes(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """FromShapes(recipe, *sources)

        Made by `opcore.load`: a value that depends only on constants and on its inputs' shapes."""
    @overload
    def FusedActivation(self, /, inputs: Any = ..., outputs: Any = ..., *, strided: Bool | None = ..., **arguments: Any) -> Any:
        """FusedActivation(shortcut, *inputs, strided: bool = False) -> 1 output

        Made by `opcore.load`: GELU or SiLU, in place of the operators that spell it out."""
    @overload
    def FusedActivation(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def FusedAttention(self, /, inputs: Any = ..., outputs: Any = ..., *, strided: Bool | None = ..., **arguments: Any) -> Any:
        """FusedAttention(shortcut, *inputs, strided: bool = False) -> 1 output

        Made by `opcore.load`: two products, and the scaling, masking and softmax between them."""
    @overload
    def FusedAttention(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def FusedConv(self, /, inputs: Any = ..., outputs: Any = ..., *, join: Text | None = ..., relu: Bool | None = ..., limits: Iterable[Float] | Float | None = ..., precision: Text | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., group: Int | None = ..., no_bias: Bool | None = ..., no_gradient_to_input: Bool | None = ..., **arguments: Any) -> Any:
        """FusedConv(x, w, [other], *, join: 'Sum'|'Add' = 'Sum', relu: bool = False, limits: list[float] = (), precision: 'float32'|'bfloat16' = 'float32', kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ..., group: int = ..., no_bias: bool = ..., no_gradient_to_input: bool = ...) -> 1 output

        Made by `opcore.load`: a Conv with the scaling, Sum or Add, and Relu or Clip after it."""
    @overload
    def FusedConv(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def FusedLinear(self, /, inputs: Any = ..., outputs: Any = ..., *, precision: Text | None = ..., **arguments: Any) -> Any:
        """FusedLinear(x, layer, [other], *, precision: 'float32'|'bfloat16' = 'float32') -> 1 output

        Made by `opcore.load`: a product, and the bias, activation, scaling and Add after it."""
    @overload
    def FusedLinear(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def FusedLoops(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """FusedLoops(fused, *inputs) -> 1 or more outputs

        Made by `opcore.load`: element-wise operators, small products and softmaxes, in one pass."""
    @overload
    def FusedNorm(self, /, inputs: Any = ..., outputs: Any = ..., *, strided: Bool | None = ..., **arguments: Any) -> Any:
        """FusedNorm(shortcut, *inputs, strided: bool = False) -> 1 output

        Made by `opcore.load`: a layer or RMS norm over the last axis."""
    @overload
    def FusedNorm(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def FusedScale(self, /, inputs: Any = ..., outputs: Any = ..., *, relu: Bool | None = ..., **arguments: Any) -> Any:
        """FusedScale(x, scale, shift, *, relu: bool = False) -> 1 output

        Made by `opcore.load`: a run of SpatialBN, Mul and Add by channel, and perhaps a Relu."""
    @overload
    def FusedScale(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GE(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """GE(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        a >= b, with broadcasting."""
    @overload
    def GE(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GRUUnit(self, /, inputs: Any = ..., outputs: Any = ..., *, forget_bias: Float | None = ..., drop_states: Bool | None = ..., sequence_lengths: Bool | None = ..., **arguments: Any) -> Any:
        """GRUUnit(hidden, gates, *timing, forget_bias: float = ..., drop_states: bool = ..., sequence_lengths: bool = ...) -> 1 output

        A GRU's next state. `timing` is as for LSTMUnit, and `forget_bias` has no effect."""
    @overload
    def GRUUnit(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GRUUnitGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, forget_bias: Float | None = ..., drop_states: Bool | None = ..., sequence_lengths: Bool | None = ..., **arguments: Any) -> Any:
        """GRUUnitGradient(hidden, gates, *rest, forget_bias: float = ..., drop_states: bool = ..., sequence_lengths: bool = ...) -> 2 outputs

        The gradients of the earlier state and of the gates."""
    @overload
    def GRUUnitGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GT(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """GT(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        a > b, with broadcasting."""
    @overload
    def GT(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Gather(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., wrap_indices: Bool | None = ..., match_outer: Bool | None = ..., dense_gradient: Bool | None = ..., **arguments: Any) -> Any:
        """Gather(data, indices, *, axis: int = 0, wrap_indices: bool = None, match_outer: bool = False, dense_gradient: bool = False) -> 1 output

        The slices of the data at the given indices along an axis.

        Negative indices count from the end if `wrap_indices`, which is the default for axis 0 alone.
        With `match_outer`, each place before the axis has indices of its own. On axis 0 the gradient
        is sparse unless `dense_gradient`, and data with no rows gives no rows."""
    @overload
    def Gather(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def GatherRanges(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """GatherRanges(data, ranges) -> 2 outputs

        The runs of a vector that (start, length) pairs name, and their total length by example."""
    @overload
    def GaussianFill(self, /, inputs: Any = ..., outputs: Any = ..., *, mean: Float | None = ..., std: Float | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """GaussianFill([like], *, mean: float = 0.0, std: float = 1.0, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        Random float32 values from a normal distribution."""
    @overload
    def GaussianFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Gelu(self, /, inputs: Any = ..., outputs: Any = ..., *, fast_gelu: Bool | None = ..., **arguments: Any) -> Any:
        """Gelu(x, *, fast_gelu: bool = False) -> 1 output

        x times the normal distribution function of x, which `fast_gelu` approximates by tanh."""
    @overload
    def Gelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GeluGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, fast_gelu: Bool | None = ..., **arguments: Any) -> Any:
        """GeluGradient(dy, x, *, fast_gelu: bool = False) -> 1 output

        The gradient of Gelu."""
    @overload
    def GeluGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GenerateProposals(self, /, inputs: Any = ..., outputs: Any = ..., *, spatial_scale: Float | None = ..., pre_nms_topN: Int | None = ..., post_nms_topN: Int | None = ..., nms_thresh: Float | None = ..., min_size: Float | None = ..., legacy_plus_one: Bool | None = ..., angle_bound_on: Bool | None = ..., angle_bound_lo: Int | None = ..., angle_bound_hi: Int | None = ..., clip_angle_thresh: Float | None = ..., correct_transform_coords: Bool | None = ..., **arguments: Any) -> Any:
        """GenerateProposals(scores, deltas, image_info, anchors, *, spatial_scale: float = 0.0625, pre_nms_topN: int = 6000, post_nms_topN: int = 300, nms_thresh: float = 0.7, min_size: float = 16.0, legacy_plus_one: bool = ..., angle_bound_on: bool = ..., angle_bound_lo: int = ..., angle_bound_hi: int = ..., clip_angle_thresh: float = ..., correct_transform_coords: bool = ...) -> 2 outputs

        Move the anchors at each place by their deltas, and keep each image's best boxes."""
    @overload
    def GenerateProposals(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GenerateProposalsCPP(self, /, inputs: Any = ..., outputs: Any = ..., *, spatial_scale: Float | None = ..., pre_nms_topN: Int | None = ..., post_nms_topN: Int | None = ..., nms_thresh: Float | None = ..., min_size: Float | None = ..., legacy_plus_one: Bool | None = ..., angle_bound_on: Bool | None = ..., angle_bound_lo: Int | None = ..., angle_bound_hi: Int | None = ..., clip_angle_thresh: Float | None = ..., correct_transform_coords: Bool | None = ..., **arguments: Any) -> Any:
        """GenerateProposalsCPP(scores, deltas, image_info, anchors, *, spatial_scale: float = 0.0625, pre_nms_topN: int = 6000, post_nms_topN: int = 300, nms_thresh: float = 0.7, min_size: float = 16.0, legacy_plus_one: bool = ..., angle_bound_on: bool = ..., angle_bound_lo: int = ..., angle_bound_hi: int = ..., clip_angle_thresh: float = ..., correct_transform_coords: bool = ...) -> 2 outputs

        Move the anchors at each place by their deltas, and keep each image's best boxes."""
    @overload
    def GenerateProposalsCPP(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def GetCursorOffset(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """GetCursorOffset(cursor) -> 1 output

        How far a cursor has read at the top level, and under each column of lengths."""
    @overload
    def GivenTensorBoolFill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Any = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """GivenTensorBoolFill([like], *, values: array, dtype: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A tensor of the listed bool values."""
    @overload
    def GivenTensorBoolFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GivenTensorByteStringToUInt8Fill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Iterable[Text] | Text | None = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """GivenTensorByteStringToUInt8Fill([like], *, values: list[bytes], dtype: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A uint8 tensor of the bytes of one string."""
    @overload
    def GivenTensorByteStringToUInt8Fill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GivenTensorDoubleFill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Any = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """GivenTensorDoubleFill([like], *, values: array, dtype: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A tensor of the listed float64 values."""
    @overload
    def GivenTensorDoubleFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GivenTensorFill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Any = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """GivenTensorFill([like], *, values: array, dtype: int = 1, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A tensor of the listed values, which are float32 unless `dtype` says otherwise."""
    @overload
    def GivenTensorFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GivenTensorInt16Fill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Any = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """GivenTensorInt16Fill([like], *, values: array, dtype: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A tensor of the listed int16 values."""
    @overload
    def GivenTensorInt16Fill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GivenTensorInt64Fill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Any = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """GivenTensorInt64Fill([like], *, values: array, dtype: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A tensor of the listed int64 values."""
    @overload
    def GivenTensorInt64Fill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GivenTensorIntFill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Any = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """GivenTensorIntFill([like], *, values: array, dtype: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A tensor of the listed int32 values."""
    @overload
    def GivenTensorIntFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GivenTensorStringFill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Any = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """GivenTensorStringFill([like], *, values: array, dtype: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A tensor of the listed string values."""
    @overload
    def GivenTensorStringFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Glu(self, /, inputs: Any = ..., outputs: Any = ..., *, dim: Int | None = ..., **arguments: Any) -> Any:
        """Glu(x, *, dim: int = -1) -> 1 output

        The first half of dimension `dim`, times the sigmoid of the second half."""
    @overload
    def Glu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GroupNorm(self, /, inputs: Any = ..., outputs: Any = ..., *, group: Int | None = ..., epsilon: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """GroupNorm(x, scale, bias, *, group: int = 32, epsilon: float = 1e-05, order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = 'NCHW') -> 1 to 3 outputs

        Normalises each group of a sample's channels; also outputs each one's mean and 1 / std."""
    @overload
    def GroupNorm(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def GroupNormGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, group: Int | None = ..., epsilon: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """GroupNormGradient(dy, x, scale, bias, mean, inverse_std, *, group: int = 32, epsilon: float = 1e-05, order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = 'NCHW') -> 3 outputs

        The gradients of the input, the scale and the bias."""
    @overload
    def GroupNormGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def HalfToFloat(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """HalfToFloat(x) -> 1 output

        Convert float16 to float32."""
    @overload
    def HardSigmoid(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., beta: Float | None = ..., **arguments: Any) -> Any:
        """HardSigmoid(x, *, alpha: float = 0.2, beta: float = 0.5) -> 1 output

        alpha * x + beta, limited to between 0 and 1."""
    @overload
    def HardSigmoid(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def HardSigmoidGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., beta: Float | None = ..., **arguments: Any) -> Any:
        """HardSigmoidGradient(y, dy, *, alpha: float = 0.2, beta: float = 0.5) -> 1 output

        The gradient of HardSigmoid."""
    @overload
    def HardSigmoidGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def HasElements(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """HasElements(first, *others) -> 1 output

        Whether any of the tensors holds a value."""
    def HasScope(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """HasScope(scope) -> 1 output

        Whether a scope holds a run of Do that no gradient has consumed yet."""
    @overload
    def HeatmapMaxKeypoint(self, /, inputs: Any = ..., outputs: Any = ..., *, should_output_softmax: Bool | None = ..., **arguments: Any) -> Any:
        """HeatmapMaxKeypoint(heatmaps, boxes, *, should_output_softmax: bool = False) -> 1 output

        The x, y and score of each heatmap's peak within its box, and its probability or else 0."""
    @overload
    def HeatmapMaxKeypoint(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def If(self, /, inputs: Any = ..., outputs: Any = ..., *, then_net: InnerNet | None = ..., else_net: InnerNet | None = ..., **arguments: Any) -> Any:
        """If(condition, *others, then_net: NetDef, else_net: NetDef = None)

        Run then_net if the first input is true, and else_net if not, in this workspace."""
    @overload
    def If(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ImageInput(self, /, inputs: Any = ..., outputs: Any = ..., *, batch_size: Int | None = ..., crop: Int | None = ..., is_test: Bool | None = ..., color: Bool | None = ..., scale: Int | None = ..., minsize: Int | None = ..., random_scale: Iterable[Int] | Int | None = ..., warp: Bool | None = ..., mirror: Bool | None = ..., scale_jitter_type: Int | None = ..., bounding_ymin: Int | None = ..., bounding_xmin: Int | None = ..., bounding_height: Int | None = ..., bounding_width: Int | None = ..., color_jitter: Bool | None = ..., img_saturation: Float | None = ..., img_brightness: Float | None = ..., img_contrast: Float | None = ..., color_lighting: Bool | None = ..., color_lighting_std: Float | None = ..., mean: Float | None = ..., std: Float | None = ..., mean_per_channel: Iterable[Float] | Float | None = ..., std_per_channel: Iterable[Float] | Float | None = ..., use_caffe_datum: Bool | None = ..., label_type: Int | None = ..., num_labels: Int | None = ..., output_sizes: Iterable[Int] | Int | None = ..., output_type: Any = ..., use_gpu_transform: Bool | None = ..., decode_threads: Int | None = ..., no_prefetch: Bool | None = ..., db: Text | None = ..., db_type: Text | None = ..., num_shards: Int | None = ..., shard_id: Int | None = ..., **arguments: Any) -> Any:
        """ImageInput([reader], *, batch_size: int, crop: int, is_test: bool = False, color: bool = True, scale: int = -1, minsize: int = -1, random_scale: list[int] = (-1, -1), warp: bool = False, mirror: bool = False, scale_jitter_type: 0|1 = 0, bounding_ymin: int = -1, bounding_xmin: int = -1, bounding_height: int = -1, bounding_width: int = -1, color_jitter: bool = False, img_saturation: float = 0.4, img_brightness: float = 0.4, img_contrast: float = 0.4, color_lighting: bool = False, color_lighting_std: float = 0.1, mean: float = 0.0, std: float = 1.0, mean_per_channel: list[float] = (), std_per_channel: list[float] = (), use_caffe_datum: bool = False, label_type: 0|1|2|3|4|5 = 0, num_labels: int = 0, output_sizes: list[int] = (), output_type: any = b'float', use_gpu_transform: bool = False, decode_threads: int = 4, no_prefetch: bool = False, db: str = '', db_type: str = 'leveldb', num_shards: int = 1, shard_id: int = 0) -> 2 or more outputs

        A batch of scaled, cropped and normalised BGR images from a database, with their labels."""
    @overload
    def ImageInput(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def InstanceNorm(self, /, inputs: Any = ..., outputs: Any = ..., *, epsilon: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """InstanceNorm(x, scale, bias, *, epsilon: float = 1e-05, order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = 'NCHW') -> 1 to 3 outputs

        Normalises each channel of each sample; also outputs each one's mean and 1 / std."""
    @overload
    def InstanceNorm(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def InstanceNormGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, epsilon: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """InstanceNormGradient(x, scale, bias, dy, [mean], [inverse_std], *, epsilon: float = 1e-05, order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = 'NCHW') -> 3 outputs

        The gradients of the input, the scale and the bias."""
    @overload
    def InstanceNormGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Add(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Add(first, *others, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Add quantized tensors of one shape."""
    @overload
    def Int8Add(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8AddRelu(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8AddRelu(first, *others, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Add quantized tensors of one shape, and raise negative sums to 0."""
    @overload
    def Int8AddRelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8AveragePool(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., kernel: Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., stride: Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., strides: Iterable[Int] | Int | None = ..., dilation: Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., pads: Iterable[Int] | Int | None = ..., legacy_pad: Int | None = ..., global_pooling: Bool | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """Int8AveragePool(x, *, Y_scale: float = ..., Y_zero_point: int = ..., kernel: int = ..., kernel_h: int = ..., kernel_w: int = ..., kernels: list[int] = ..., stride: int = ..., stride_h: int = ..., stride_w: int = ..., strides: list[int] = ..., dilation: int = ..., dilation_h: int = ..., dilation_w: int = ..., dilations: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., pads: list[int] = ..., legacy_pad: 0|1|2|3 = ..., global_pooling: bool = ..., order: str = ...) -> 1 output

        The mean, padding included, of each window of quantized NHWC images."""
    @overload
    def Int8AveragePool(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8AveragePoolRelu(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., kernel: Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., stride: Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., strides: Iterable[Int] | Int | None = ..., dilation: Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., pads: Iterable[Int] | Int | None = ..., legacy_pad: Int | None = ..., global_pooling: Bool | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """Int8AveragePoolRelu(x, *, Y_scale: float = ..., Y_zero_point: int = ..., kernel: int = ..., kernel_h: int = ..., kernel_w: int = ..., kernels: list[int] = ..., stride: int = ..., stride_h: int = ..., stride_w: int = ..., strides: list[int] = ..., dilation: int = ..., dilation_h: int = ..., dilation_w: int = ..., dilations: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., pads: list[int] = ..., legacy_pad: 0|1|2|3 = ..., global_pooling: bool = ..., order: str = ...) -> 1 output

        The mean, padding included, of each window of quantized NHWC images, or 0 if that is more."""
    @overload
    def Int8AveragePoolRelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8ChannelShuffle(self, /, inputs: Any = ..., outputs: Any = ..., *, group: Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., kernel: Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., stride: Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., strides: Iterable[Int] | Int | None = ..., dilation: Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., pads: Iterable[Int] | Int | None = ..., legacy_pad: Int | None = ..., global_pooling: Bool | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """Int8ChannelShuffle(x, *, group: int = 1, Y_scale: float = ..., Y_zero_point: int = ..., kernel: int = ..., kernel_h: int = ..., kernel_w: int = ..., kernels: list[int] = ..., stride: int = ..., stride_h: int = ..., stride_w: int = ..., strides: list[int] = ..., dilation: int = ..., dilation_h: int = ..., dilation_w: int = ..., dilations: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., pads: list[int] = ..., legacy_pad: 0|1|2|3 = ..., global_pooling: bool = ..., order: str = ...) -> 1 output

        Interleave equal groups of channels, which come last. A window's arguments have no effect."""
    @overload
    def Int8ChannelShuffle(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Concat(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., order: Text | None = ..., add_axis: Bool | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Concat(first, *others, axis: int = None, order: 'NHWC'|'NCHW'|'' = '', add_axis: bool = False, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 to 2 outputs

        Join quantized tensors along `axis`, the channels of `order`, or else the first axis."""
    @overload
    def Int8Concat(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Conv(self, /, inputs: Any = ..., outputs: Any = ..., *, group: Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., kernel: Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., stride: Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., strides: Iterable[Int] | Int | None = ..., dilation: Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., pads: Iterable[Int] | Int | None = ..., legacy_pad: Int | None = ..., global_pooling: Bool | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """Int8Conv(x, w, [b], *, group: int = 1, Y_scale: float = ..., Y_zero_point: int = ..., kernel: int = ..., kernel_h: int = ..., kernel_w: int = ..., kernels: list[int] = ..., stride: int = ..., stride_h: int = ..., stride_w: int = ..., strides: list[int] = ..., dilation: int = ..., dilation_h: int = ..., dilation_w: int = ..., dilations: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., pads: list[int] = ..., legacy_pad: 0|1|2|3 = ..., global_pooling: bool = ..., order: str = ...) -> 1 output

        Convolve quantized NHWC images."""
    @overload
    def Int8Conv(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8ConvRelu(self, /, inputs: Any = ..., outputs: Any = ..., *, group: Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., kernel: Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., stride: Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., strides: Iterable[Int] | Int | None = ..., dilation: Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., pads: Iterable[Int] | Int | None = ..., legacy_pad: Int | None = ..., global_pooling: Bool | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """Int8ConvRelu(x, w, [b], *, group: int = 1, Y_scale: float = ..., Y_zero_point: int = ..., kernel: int = ..., kernel_h: int = ..., kernel_w: int = ..., kernels: list[int] = ..., stride: int = ..., stride_h: int = ..., stride_w: int = ..., strides: list[int] = ..., dilation: int = ..., dilation_h: int = ..., dilation_w: int = ..., dilations: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., pads: list[int] = ..., legacy_pad: 0|1|2|3 = ..., global_pooling: bool = ..., order: str = ...) -> 1 output

        Convolve quantized NHWC images, and raise negative results to 0."""
    @overload
    def Int8ConvRelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8ConvTranspose(self, /, inputs: Any = ..., outputs: Any = ..., *, group: Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., kernel: Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., stride: Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., strides: Iterable[Int] | Int | None = ..., dilation: Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., pads: Iterable[Int] | Int | None = ..., legacy_pad: Int | None = ..., global_pooling: Bool | None = ..., order: Text | None = ..., adj: Int | None = ..., adj_h: Int | None = ..., adj_w: Int | None = ..., adjs: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """Int8ConvTranspose(x, w, [b], *, group: int = 1, Y_scale: float = ..., Y_zero_point: int = ..., kernel: int = ..., kernel_h: int = ..., kernel_w: int = ..., kernels: list[int] = ..., stride: int = ..., stride_h: int = ..., stride_w: int = ..., strides: list[int] = ..., dilation: int = ..., dilation_h: int = ..., dilation_w: int = ..., dilations: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., pads: list[int] = ..., legacy_pad: 0|1|2|3 = ..., global_pooling: bool = ..., order: str = ..., adj: int = ..., adj_h: int = ..., adj_w: int = ..., adjs: list[int] = ...) -> 1 output

        The transposed convolution of quantized NHWC images, in one group."""
    @overload
    def Int8ConvTranspose(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Dequantize(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Dequantize(x, *, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        The float32 numbers that a quantized tensor stands for."""
    @overload
    def Int8Dequantize(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8FC(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., axis_w: Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8FC(x, w, b, *, axis: int = 1, axis_w: int = 1, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Multiply the quantized rows that start at `axis` by those of the weights, and add a bias."""
    @overload
    def Int8FC(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Flatten(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Flatten(x, *, axis: int = 1, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Flatten, for a quantized tensor."""
    @overload
    def Int8Flatten(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8GivenIntTensorFill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Any = ..., shape: Iterable[Int] | Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8GivenIntTensorFill(*, values: array, shape: list[int] = (), Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        A quantized tensor of int32, which is how a bias is given."""
    @overload
    def Int8GivenIntTensorFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8GivenTensorFill(self, /, inputs: Any = ..., outputs: Any = ..., *, values: Text | None = ..., shape: Iterable[Int] | Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8GivenTensorFill(*, values: bytes = b'', shape: list[int] = (), Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        A quantized tensor with one byte of `values` for each element."""
    @overload
    def Int8GivenTensorFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8LeakyRelu(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8LeakyRelu(x, *, alpha: float = 0.01, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Multiply the negative values of a quantized tensor by `alpha`."""
    @overload
    def Int8LeakyRelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8MaxPool(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., kernel: Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., stride: Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., strides: Iterable[Int] | Int | None = ..., dilation: Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., pads: Iterable[Int] | Int | None = ..., legacy_pad: Int | None = ..., global_pooling: Bool | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """Int8MaxPool(x, *, Y_scale: float = ..., Y_zero_point: int = ..., kernel: int = ..., kernel_h: int = ..., kernel_w: int = ..., kernels: list[int] = ..., stride: int = ..., stride_h: int = ..., stride_w: int = ..., strides: list[int] = ..., dilation: int = ..., dilation_h: int = ..., dilation_w: int = ..., dilations: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., pads: list[int] = ..., legacy_pad: 0|1|2|3 = ..., global_pooling: bool = ..., order: str = ...) -> 1 output

        The largest value in each window of quantized NHWC images."""
    @overload
    def Int8MaxPool(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8MaxPoolRelu(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., kernel: Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., stride: Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., strides: Iterable[Int] | Int | None = ..., dilation: Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., pads: Iterable[Int] | Int | None = ..., legacy_pad: Int | None = ..., global_pooling: Bool | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """Int8MaxPoolRelu(x, *, Y_scale: float = ..., Y_zero_point: int = ..., kernel: int = ..., kernel_h: int = ..., kernel_w: int = ..., kernels: list[int] = ..., stride: int = ..., stride_h: int = ..., stride_w: int = ..., strides: list[int] = ..., dilation: int = ..., dilation_h: int = ..., dilation_w: int = ..., dilations: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., pads: list[int] = ..., legacy_pad: 0|1|2|3 = ..., global_pooling: bool = ..., order: str = ...) -> 1 output

        The largest value in each window of quantized NHWC images, or 0 if that is more."""
    @overload
    def Int8MaxPoolRelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Quantize(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Quantize(x, *, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Round floats to uint8 steps of `Y_scale`, counted from `Y_zero_point`. NaN becomes step 0."""
    @overload
    def Int8Quantize(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Relu(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Relu(x, *, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Raise the negative values of a quantized tensor to 0."""
    @overload
    def Int8Relu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Reshape(self, /, inputs: Any = ..., outputs: Any = ..., *, shape: Iterable[Int] | Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Reshape(x, [new_shape], *, shape: list[int] = None, Y_scale: float = ..., Y_zero_point: int = ...) -> 2 outputs

        Reshape, for a quantized tensor."""
    @overload
    def Int8Reshape(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8ResizeNearest(self, /, inputs: Any = ..., outputs: Any = ..., *, height_scale: Float | None = ..., width_scale: Float | None = ..., output_size: Iterable[Int] | Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8ResizeNearest(x, *, height_scale: float = 1.0, width_scale: float = 1.0, output_size: list[int] = (), Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        ResizeNearest, for quantized images. They are NHWC whatever `order` says, as in Caffe2."""
    @overload
    def Int8ResizeNearest(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8RoIAlign(self, /, inputs: Any = ..., outputs: Any = ..., *, spatial_scale: Float | None = ..., pooled_h: Int | None = ..., pooled_w: Int | None = ..., sampling_ratio: Int | None = ..., aligned: Bool | None = ..., order: Text | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8RoIAlign(x, regions, *, spatial_scale: float = 1.0, pooled_h: int = 1, pooled_w: int = 1, sampling_ratio: int = -1, aligned: bool = False, order: 'NHWC' = 'NHWC', Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Pool quantized NHWC images over float boxes: ([image,] left, top, right, bottom)."""
    @overload
    def Int8RoIAlign(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Sigmoid(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Sigmoid(x, *, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        The logistic function of a quantized tensor, by default in steps of 1/256."""
    @overload
    def Int8Sigmoid(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Slice(self, /, inputs: Any = ..., outputs: Any = ..., *, starts: Iterable[Int] | Int | None = ..., ends: Iterable[Int] | Int | None = ..., dim: Int | None = ..., start_idx: Int | None = ..., end_idx: Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Slice(x, [starts_input], [ends_input], *, starts: list[int] = None, ends: list[int] = None, dim: int = None, start_idx: int = 0, end_idx: int = -1, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Slice, for a quantized tensor. With `dim`, it cuts that axis from start_idx to end_idx."""
    @overload
    def Int8Slice(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Softmax(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Softmax(x, *, axis: int = 1, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        The softmax over all of each example of a quantized batch, by default in steps of 1/256."""
    @overload
    def Int8Softmax(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Sum(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Sum(first, *others, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Add quantized tensors of one shape."""
    @overload
    def Int8Sum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8SumRelu(self, /, inputs: Any = ..., outputs: Any = ..., *, Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8SumRelu(first, *others, Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Add quantized tensors of one shape, and raise negative sums to 0."""
    @overload
    def Int8SumRelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Int8Transpose(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., Y_scale: Float | None = ..., Y_zero_point: Int | None = ..., **arguments: Any) -> Any:
        """Int8Transpose(x, *, axes: list[int] = (), Y_scale: float = ..., Y_zero_point: int = ...) -> 1 output

        Transpose, for a quantized tensor."""
    @overload
    def Int8Transpose(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def IsEmpty(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """IsEmpty(x) -> 1 output

        Whether a tensor holds no values."""
    @overload
    def IsMemberOf(self, /, inputs: Any = ..., outputs: Any = ..., *, value: Any = ..., dtype: Int | None = ..., **arguments: Any) -> Any:
        """IsMemberOf(x, *, value: array = None, dtype: int = 0) -> 1 output

        Whether each integer, Boolean or string is among those of `value`."""
    @overload
    def IsMemberOf(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def IsNaN(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """IsNaN(x) -> 1 output

        Whether each value is NaN, as a uint8 of 1 or 0."""
    def Iter(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Iter([iteration]) -> 1 output

        Add 1 to an int64 counter. With no input, the output is the counter and starts from 0."""
    def L1Distance(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """L1Distance(a, b) -> 1 output

        The L1 distance of each row of one batch and the same row of another."""
    def L1DistanceGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """L1DistanceGradient(a, b, dy) -> 2 outputs

        The gradients of L1Distance's two inputs."""
    @overload
    def LE(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """LE(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        a <= b, with broadcasting."""
    @overload
    def LE(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LRN(self, /, inputs: Any = ..., outputs: Any = ..., *, size: Int | None = ..., alpha: Float | None = ..., beta: Float | None = ..., bias: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """LRN(x, *, size: int, alpha: float = 0.0, beta: float = 0.0, bias: float = 1.0, order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = 'NCHW') -> 1 to 2 outputs

        x / scale ** beta, where scale is bias + alpha * the mean square of `size` near channels."""
    @overload
    def LRN(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LRNGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, size: Int | None = ..., alpha: Float | None = ..., beta: Float | None = ..., bias: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """LRNGradient(x, y, dy, *, size: int, alpha: float = 0.0, beta: float = 0.0, bias: float = 1.0, order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = 'NCHW') -> 1 output

        The gradient of LRN's input."""
    @overload
    def LRNGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LSTMUnit(self, /, inputs: Any = ..., outputs: Any = ..., *, forget_bias: Float | None = ..., drop_states: Bool | None = ..., sequence_lengths: Bool | None = ..., **arguments: Any) -> Any:
        """LSTMUnit(hidden, cell, gates, *timing, forget_bias: float = ..., drop_states: bool = ..., sequence_lengths: bool = ...) -> 2 outputs

        An LSTM's next hidden and cell states. `timing` is the lengths, if any, and the timestep."""
    @overload
    def LSTMUnit(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LSTMUnitGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, forget_bias: Float | None = ..., drop_states: Bool | None = ..., sequence_lengths: Bool | None = ..., **arguments: Any) -> Any:
        """LSTMUnitGradient(hidden, cell, gates, *rest, forget_bias: float = ..., drop_states: bool = ..., sequence_lengths: bool = ...) -> 3 outputs

        The gradients of both earlier states and of the gates."""
    @overload
    def LSTMUnitGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LT(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """LT(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        a < b, with broadcasting."""
    @overload
    def LT(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def LabelCrossEntropy(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LabelCrossEntropy(p, labels) -> 1 output

        Minus the logarithm of the probability that each row gives to its label."""
    def LabelCrossEntropyGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LabelCrossEntropyGradient(p, labels, dy) -> 1 output

        The gradient of LabelCrossEntropy's probabilities."""
    @overload
    def Lars(self, /, inputs: Any = ..., outputs: Any = ..., *, offset: Float | None = ..., lr_min: Float | None = ..., **arguments: Any) -> Any:
        """Lars(param, grad, weight_decay, trust, lr_max, *, offset: float = 0.5, lr_min: float = 0.02) -> 1 output

        A layer's factor on the learning rate, from the norms of its parameter and gradient."""
    @overload
    def Lars(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LayerNorm(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., epsilon: Float | None = ..., elementwise_affine: Bool | None = ..., **arguments: Any) -> Any:
        """LayerNorm(x, [scale], [bias], *, axis: int = 1, epsilon: float = 1e-05, elementwise_affine: bool = False) -> 3 outputs

        Normalises over the dimensions from `axis` on; also outputs the mean and the std."""
    @overload
    def LayerNorm(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LayerNormGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., epsilon: Float | None = ..., elementwise_affine: Bool | None = ..., **arguments: Any) -> Any:
        """LayerNormGradient(dy, y, mean, std, x, [scale], *, axis: int = 1, epsilon: float = 1e-05, elementwise_affine: bool = False) -> 1 to 3 outputs

        The gradient of the input, and with `elementwise_affine` those of the scale and the bias."""
    @overload
    def LayerNormGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LeakyRelu(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., **arguments: Any) -> Any:
        """LeakyRelu(x, *, alpha: float = 0.01) -> 1 output

        x where it is positive, else alpha * x."""
    @overload
    def LeakyRelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LeakyReluGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., **arguments: Any) -> Any:
        """LeakyReluGradient(y, dy, *, alpha: float = 0.01) -> 1 output

        The gradient of LeakyRelu."""
    @overload
    def LeakyReluGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LearningRate(self, /, inputs: Any = ..., outputs: Any = ..., *, base_lr: Float | None = ..., policy: Text | None = ..., sub_policy_num_iters: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """LearningRate(iteration, *, base_lr: float, policy: str, sub_policy_num_iters: list[int] = (), **arguments) -> 1 output

        The learning rate at an iteration: base_lr times the factor of a policy.

        The policies, with their arguments:

        - fixed
        - step (stepsize, gamma), exp (gamma), inv (gamma, power), poly (max_iter, power)
        - alter (active_period, inactive_period, active_first)
        - gate (num_iter, multiplier_1, multiplier_2)
        - slope (num_iter_1, multiplier_1, num_iter_2, multiplier_2)
        - hill (num_iter, start_multiplier, gamma, power, end_multiplier)
        - constantWarmup (num_iter, multiplier), linearWarmup (num_iter, start_multiplier)
        - pieceWarmup (n1, n2, m1, m2, m3)
        - constantThenLinearWarmup (start_warmup_multiplier, constant_warmup_num_iter,
          linear_warmup_num_iter)
        - cyclical (stepsize, max_lr, decay), cosine (period, min_lr, max_lr, t_mult, lr_shrink)
        - compositeCyclical: constantThenLinearWarmup, then cyclical (cyclical_step_size,
          cyclical_max_lr, cyclical_decay)
        - compositeCosine: constantThenLinearWarmup, then cosine (cosine_period and so on)
        - composite: policy N lasts sub_policy_num_iters[N] iterations, the last one for ever
          (sub_policy_N_policy, sub_policy_N_lr_scale, sub_policy_N_gamma and so on)"""
    @overload
    def LearningRate(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def LengthsGather(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsGather(items, lengths, indices) -> 1 output

        Join the segments of items that the indices choose."""
    def LengthsIndicesInGradientMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsIndicesInGradientMeanGradient(dy, lengths, data) -> 1 output

        The gradient of LengthsMean for each row that it reduced."""
    def LengthsIndicesInGradientSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsIndicesInGradientSumGradient(dy, lengths, data) -> 1 output

        The gradient of LengthsSum for each row that it reduced."""
    def LengthsMax(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsMax(data, lengths) -> 1 output

        Take the maximum of the rows of data in runs of the given lengths; 0 for an empty run."""
    def LengthsMaxWithMainInputAndForwardOutputGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsMaxWithMainInputAndForwardOutputGradient(y, dy, lengths, data) -> 1 output

        The gradient of LengthsMax, which each of several tied maxima gets whole."""
    def LengthsMean(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsMean(data, lengths) -> 1 output

        Average the rows of data in runs of the given lengths."""
    def LengthsMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsMeanGradient(dy, lengths) -> 1 output

        The gradient of LengthsMean for each row that it reduced."""
    def LengthsRangeFill(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsRangeFill(lengths) -> 1 output

        The ranges 0, 1, ... length - 1 for each of the lengths, end to end."""
    def LengthsSum(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsSum(data, lengths) -> 1 output

        Sum the rows of data in runs of the given lengths."""
    def LengthsSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsSumGradient(dy, lengths) -> 1 output

        The gradient of LengthsSum for each row that it reduced."""
    def LengthsTile(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsTile(data, lengths) -> 1 output

        Repeat each row of data as often as its length says."""
    @overload
    def LengthsToOffsets(self, /, inputs: Any = ..., outputs: Any = ..., *, include_last_offset: Bool | None = ..., **arguments: Any) -> Any:
        """LengthsToOffsets(lengths, *, include_last_offset: bool = False) -> 1 output

        The position at which each segment starts."""
    @overload
    def LengthsToOffsets(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def LengthsToRanges(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsToRanges(lengths) -> 1 output

        A pair of start and length for each segment."""
    def LengthsToSegmentIds(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsToSegmentIds(lengths) -> 1 output

        The number of the segment that each row is in."""
    def LengthsToShape(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """LengthsToShape(lengths) -> 1 output

        The number of segments and the length that they all have."""
    @overload
    def LengthsWeightedSum(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """LengthsWeightedSum(data, weights, lengths, *, grad_on_weights: bool = False) -> 1 output

        Weigh and sum the rows of data in runs of the given lengths."""
    @overload
    def LengthsWeightedSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LengthsWeightedSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """LengthsWeightedSumGradient(weights, dy, lengths, *, grad_on_weights: bool = False) -> 1 output

        The gradient of LengthsWeightedSum for each row that it reduced."""
    @overload
    def LengthsWeightedSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LengthsWeightedSumWithMainInputGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """LengthsWeightedSumWithMainInputGradient(weights, dy, lengths, data, [indices], *, grad_on_weights: bool = True) -> 2 outputs

        The gradients of a weighted sum by lengths, for each row that it reduced and its weight."""
    @overload
    def LengthsWeightedSumWithMainInputGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Load(self, /, inputs: Any = ..., outputs: Any = ..., *, db: Text | None = ..., dbs: Iterable[Text] | Text | None = ..., db_type: Text | None = ..., absolute_path: Bool | None = ..., load_all: Bool | None = ..., source_blob_names: Iterable[Text] | Text | None = ..., add_prefix: Text | None = ..., strip_prefix: Text | None = ..., allow_incomplete: Bool | None = ..., keep_device: Bool | None = ..., **arguments: Any) -> Any:
        """Load(*readers, db: str = '', dbs: list[str] = (), db_type: str = '', absolute_path: bool = False, load_all: bool = False, source_blob_names: list[str] = (), add_prefix: str = '', strip_prefix: str = '', allow_incomplete: bool = False, keep_device: bool = False)

        Load the outputs, or all blobs, from `db`, `dbs` or readers. On failure none is changed."""
    @overload
    def Load(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Log(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Log(x) -> 1 output

        The natural logarithm."""
    def Log1p(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Log1p(x) -> 1 output

        log(1 + x), accurate near 0."""
    def Log1pGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Log1pGradient(x, dy) -> 1 output

        The gradient of Log1p."""
    @overload
    def Logit(self, /, inputs: Any = ..., outputs: Any = ..., *, eps: Float | None = ..., **arguments: Any) -> Any:
        """Logit(x, *, eps: float = 1e-06) -> 1 output

        log(x / (1 - x)), with x first limited to between eps and 1 - eps."""
    @overload
    def Logit(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LogitGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, eps: Float | None = ..., **arguments: Any) -> Any:
        """LogitGradient(x, dy, *, eps: float = 1e-06) -> 1 output

        The gradient of Logit."""
    @overload
    def LogitGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LpNorm(self, /, inputs: Any = ..., outputs: Any = ..., *, p: Int | None = ..., average: Bool | None = ..., **arguments: Any) -> Any:
        """LpNorm(x, *, p: 1|2 = 2, average: bool = False) -> 1 output

        The sum or the mean of |x| ** p, with no root taken, as a vector of one value."""
    @overload
    def LpNorm(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LpNormGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, p: Int | None = ..., average: Bool | None = ..., **arguments: Any) -> Any:
        """LpNormGradient(x, dy, *, p: 1|2 = 2, average: bool = False) -> 1 output

        The gradient of LpNorm's input."""
    @overload
    def LpNormGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LpPool(self, /, inputs: Any = ..., outputs: Any = ..., *, p: Float | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """LpPool(x, *, p: float = 2.0, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The p-norm of each window."""
    @overload
    def LpPool(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def LpPoolGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, p: Float | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """LpPoolGradient(x, y, dy, *, p: float = 2.0, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The gradient of LpPool, taken as 0 where the input is 0."""
    @overload
    def LpPoolGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MSRAFill(self, /, inputs: Any = ..., outputs: Any = ..., *, shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """MSRAFill([like], *, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        Normal random weights of variance 2 / n, where n is the size over the second dimension."""
    @overload
    def MSRAFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def MakeTwoClass(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """MakeTwoClass(p) -> 1 output

        Turn each probability p into the pair (1 - p, p), along a new last dimension."""
    def MakeTwoClassGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """MakeTwoClassGradient(dy) -> 1 output

        The gradient of MakeTwoClass's input."""
    @overload
    def MatMul(self, /, inputs: Any = ..., outputs: Any = ..., *, axis_a: Int | None = ..., axis_b: Int | None = ..., trans_a: Bool | None = ..., trans_b: Bool | None = ..., **arguments: Any) -> Any:
        """MatMul(a, b, [like], *, axis_a: int = 1, axis_b: int = 1, trans_a: bool = False, trans_b: bool = False) -> 1 output

        The product of two tensors flattened to matrices, shaped like a third if there is one."""
    @overload
    def MatMul(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Max(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Max(x, *others) -> 1 output

        The largest value at each position of tensors of one shape."""
    def MaxGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """MaxGradient(y, dy, x, *others) -> 1 or more outputs

        The gradient of Max. Each tied input gets it all."""
    @overload
    def MaxPool(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """MaxPool(x, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The largest value in each window."""
    @overload
    def MaxPool(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MaxPool1D(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """MaxPool1D(x, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The largest value in each window."""
    @overload
    def MaxPool1D(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MaxPool1DGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """MaxPool1DGradient(x, y, dy, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        Gives the whole gradient of a window to each of its largest values."""
    @overload
    def MaxPool1DGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MaxPool2D(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """MaxPool2D(x, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The largest value in each window."""
    @overload
    def MaxPool2D(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MaxPool2DGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """MaxPool2DGradient(x, y, dy, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        Gives the whole gradient of a window to each of its largest values."""
    @overload
    def MaxPool2DGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MaxPool3D(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """MaxPool3D(x, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        The largest value in each window."""
    @overload
    def MaxPool3D(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MaxPool3DGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """MaxPool3DGradient(x, y, dy, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        Gives the whole gradient of a window to each of its largest values."""
    @overload
    def MaxPool3DGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MaxPoolGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, count_include_pad: Bool | None = ..., kernel: Int | None = ..., kernels: Iterable[Int] | Int | None = ..., kernel_h: Int | None = ..., kernel_w: Int | None = ..., stride: Int | None = ..., strides: Iterable[Int] | Int | None = ..., stride_h: Int | None = ..., stride_w: Int | None = ..., pad: Int | None = ..., pads: Iterable[Int] | Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., legacy_pad: Int | None = ..., order: Text | None = ..., dilation: Int | None = ..., dilations: Iterable[Int] | Int | None = ..., dilation_h: Int | None = ..., dilation_w: Int | None = ..., global_pooling: Bool | None = ..., **arguments: Any) -> Any:
        """MaxPoolGradient(x, y, dy, *, count_include_pad: bool = False, kernel: int = ..., kernels: list[int] = ..., kernel_h: int = ..., kernel_w: int = ..., stride: int = ..., strides: list[int] = ..., stride_h: int = ..., stride_w: int = ..., pad: int = ..., pads: list[int] = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ..., legacy_pad: 0|1|2|3 = ..., order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = ..., dilation: int = ..., dilations: list[int] = ..., dilation_h: int = ..., dilation_w: int = ..., global_pooling: bool = ...) -> 1 output

        Gives the whole gradient of a window to each of its largest values."""
    @overload
    def MaxPoolGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Mean(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Mean(x, *others) -> 1 output

        Average tensors of one shape."""
    def MeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """MeanGradient(dy) -> 1 or more outputs

        The gradient of Mean."""
    def MergeDim(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """MergeDim(x) -> 1 output

        Merge the first two dimensions into one."""
    def Min(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Min(x, *others) -> 1 output

        The smallest value at each position of tensors of one shape."""
    def MinGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """MinGradient(y, dy, x, *others) -> 1 or more outputs

        The gradient of Min. Each tied input gets it all."""
    def Mish(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Mish(x) -> 1 output

        x * tanh(softplus(x))."""
    def MishGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """MishGradient(x, y, dy) -> 1 output

        The gradient of Mish."""
    @overload
    def Mod(self, /, inputs: Any = ..., outputs: Any = ..., *, divisor: Int | None = ..., sign_follow_divisor: Bool | None = ..., **arguments: Any) -> Any:
        """Mod(x, *, divisor: int, sign_follow_divisor: bool = False) -> 1 output

        The remainders of integers, with the dividend's sign unless `sign_follow_divisor`."""
    @overload
    def Mod(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Model(self, /, inputs: Any = ..., outputs: Any = ..., *, token: Text | None = ..., **arguments: Any) -> Any:
        """Model(*inputs, token: bytes) -> 1 or more outputs

        Run a model that this process has loaded. `Model.add_to` makes this operator."""
    @overload
    def Model(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Moments(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """Moments(x, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 2 outputs

        The mean and the biased variance over `axes`, or over all dimensions."""
    @overload
    def Moments(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MomentsGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """MomentsGradient(dmean, dvariance, x, mean, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The gradient of Moments's input."""
    @overload
    def MomentsGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MomentumSGD(self, /, inputs: Any = ..., outputs: Any = ..., *, momentum: Float | None = ..., nesterov: Bool | None = ..., **arguments: Any) -> Any:
        """MomentumSGD(grad, moment, lr, *, momentum: float = 0.0, nesterov: bool = False) -> 2 outputs

        The step to subtract and the new moment, which has the learning rate folded in."""
    @overload
    def MomentumSGD(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MomentumSGDUpdate(self, /, inputs: Any = ..., outputs: Any = ..., *, momentum: Float | None = ..., nesterov: Bool | None = ..., **arguments: Any) -> Any:
        """MomentumSGDUpdate(grad, moment, lr, param, *, momentum: float = 0.0, nesterov: bool = False) -> 3 outputs

        The outputs of MomentumSGD, and the parameter less the step."""
    @overload
    def MomentumSGDUpdate(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Mul(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """Mul(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        Multiply two tensors element by element, with broadcasting."""
    @overload
    def Mul(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def MulGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """MulGradient(dy, a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 2 outputs

        The gradient of Mul."""
    @overload
    def MulGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def NCCLAllreduce(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """NCCLAllreduce(x, *more) -> 1 or more outputs

        Give each output the sum of the inputs, which may lie on several GPUs. It uses no NCCL."""
    def NCHW2NHWC(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """NCHW2NHWC(x) -> 1 output

        Move the channels from the second axis to the last."""
    @overload
    def NE(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """NE(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        a != b, with broadcasting."""
    @overload
    def NE(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def NHWC2NCHW(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """NHWC2NCHW(x) -> 1 output

        Move the channels from the last axis to the second."""
    def NanCheck(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """NanCheck(x, *related) -> 1 output

        Pass the first input on, and fail if one of its values is NaN or infinite."""
    def NegateGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """NegateGradient(x) -> 1 output

        Pass a tensor on, and negate its gradient."""
    def Negative(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Negative(x) -> 1 output

        -x."""
    @overload
    def Normalize(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., **arguments: Any) -> Any:
        """Normalize(x, *, axis: int = -1) -> 1 output

        Scale the vectors along `axis` to an L2 norm of 1. A vector of zeros stays as it is."""
    @overload
    def Normalize(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def NormalizeGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., **arguments: Any) -> Any:
        """NormalizeGradient(x, dy, *, axis: int = -1) -> 1 output

        The gradient of Normalize's input."""
    @overload
    def NormalizeGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def NormalizeL1(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., **arguments: Any) -> Any:
        """NormalizeL1(x, *, axis: int = -1) -> 1 output

        Scale the vectors along `axis` to an L1 norm of 1. A vector of zeros stays as it is."""
    @overload
    def NormalizeL1(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Not(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Not(x) -> 1 output

        The logical NOT of a tensor."""
    def NumpyTile(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """NumpyTile(x, repeats) -> 1 output

        Repeat a tensor along each axis as often as `repeats` says."""
    def OneHot(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """OneHot(indices, size) -> 1 output

        A float32 row for each index, with 1 at that index and 0 elsewhere."""
    @overload
    def Or(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """Or(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        The logical OR of two tensors, with broadcasting."""
    @overload
    def Or(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def PRelu(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., **arguments: Any) -> Any:
        """PRelu(x, slopes, *, order: 'NCHW'|'NHWC' = 'NCHW') -> 1 output

        x where it is positive, else x times a learned slope: one in all, or one for each channel."""
    @overload
    def PRelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def PReluGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., **arguments: Any) -> Any:
        """PReluGradient(y, dy, x, slopes, *, order: 'NCHW'|'NHWC' = 'NCHW') -> 2 outputs

        The gradient of PRelu."""
    @overload
    def PReluGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def PackRNNSequence(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """PackRNNSequence(values, lengths) -> 1 output

        Lay consecutive sequences of rows side by side as [time, batch, ...], padded with zeros."""
    @overload
    def PackSegments(self, /, inputs: Any = ..., outputs: Any = ..., *, max_length: Int | None = ..., pad_minf: Bool | None = ..., return_presence_mask: Bool | None = ..., **arguments: Any) -> Any:
        """PackSegments(lengths, data, *, max_length: int = -1, pad_minf: bool = False, return_presence_mask: bool = False) -> 1 to 2 outputs

        Pad or cut segments to one length and stack them; a second output marks the real rows."""
    @overload
    def PackSegments(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def PadImage(self, /, inputs: Any = ..., outputs: Any = ..., *, mode: Text | None = ..., value: Float | None = ..., order: Text | None = ..., pads: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., **arguments: Any) -> Any:
        """PadImage(x, *, mode: 'constant'|'reflect'|'edge' = 'constant', value: float = 0.0, order: 'NCHW'|'NHWC' = 'NCHW', pads: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ...) -> 1 output

        Surround images with a constant, their mirror image, or their edges. Negative pads crop."""
    @overload
    def PadImage(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def PadImageGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, mode: Text | None = ..., order: Text | None = ..., pads: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., **arguments: Any) -> Any:
        """PadImageGradient(dy, *, mode: 'constant'|'reflect'|'edge' = 'constant', order: 'NCHW'|'NHWC' = 'NCHW', pads: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ...) -> 1 output

        The gradient of PadImage's input."""
    @overload
    def PadImageGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Percentile(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Percentile(x, pairs, lengths) -> 1 output

        Interpolate each column in its own rising run of (value, percentile) pairs.

        Values below a run give 0, and values above it 1."""
    @overload
    def Pow(self, /, inputs: Any = ..., outputs: Any = ..., *, exponent: Float | None = ..., broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """Pow(x, [power], *, exponent: float = None, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW') -> 1 output

        Raise a tensor to the power of `exponent`, or else of a second tensor."""
    @overload
    def Pow(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def PrependDim(self, /, inputs: Any = ..., outputs: Any = ..., *, dim_size: Int | None = ..., **arguments: Any) -> Any:
        """PrependDim(x, *, dim_size: int) -> 1 output

        Divide the first dimension into two, of which the outer has size `dim_size`."""
    @overload
    def PrependDim(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Print(self, /, inputs: Any = ..., outputs: Any = ..., *, to_file: Bool | None = ..., limit: Int | None = ..., every_n: Int | None = ..., **arguments: Any) -> Any:
        """Print(x, *, to_file: bool = False, limit: int = 0, every_n: int = 1) -> 0 outputs

        Write a blob's first `limit` (1000) values to standard error, or to the file NAME.log."""
    @overload
    def Print(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def PythonGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, pass_workspace: Bool | None = ..., **arguments: Any) -> Any:
        """PythonGradient(*inputs, pass_workspace: bool = False, **arguments)

        Call a Python operator's grad_f."""
    @overload
    def PythonGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RMSNorm(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., eps: Float | None = ..., **arguments: Any) -> Any:
        """RMSNorm(x, scale, bias, *, axis: int = 1, eps: float = 0.0) -> 2 outputs

        Divides by the root mean square of the dimensions from `axis` on; also outputs 1 / that."""
    @overload
    def RMSNorm(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RMSNormGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., eps: Float | None = ..., **arguments: Any) -> Any:
        """RMSNormGradient(dy, x, scale, inverse_rms, *, axis: int = 1, eps: float = 0.0) -> 3 outputs

        The gradients of the input, the scale and the bias."""
    @overload
    def RMSNormGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Range(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Range(first, [stop], [step]) -> 1 output

        Evenly spaced values, from the inputs (stop), (start, stop) or (start, stop, step)."""
    @overload
    def RangeFill(self, /, inputs: Any = ..., outputs: Any = ..., *, shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """RangeFill([like], *, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        A float32 tensor that counts from 0 in row-major order."""
    @overload
    def RangeFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReadNextBatch(self, /, inputs: Any = ..., outputs: Any = ..., *, batch_size: Int | None = ..., enforce_batch_size: Bool | None = ..., **arguments: Any) -> Any:
        """ReadNextBatch(cursor, *columns, batch_size: int = 1, enforce_batch_size: bool = False) -> 1 or more outputs

        The next rows of each column. An optional last output is true if there were none."""
    @overload
    def ReadNextBatch(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReadRandomBatch(self, /, inputs: Any = ..., outputs: Any = ..., *, batch_size: Int | None = ..., enforce_batch_size: Bool | None = ..., loop_over: Bool | None = ..., **arguments: Any) -> Any:
        """ReadRandomBatch(cursor, order, offsets, *columns, batch_size: int = 1, enforce_batch_size: bool = False, loop_over: bool = False) -> 1 or more outputs

        The next rows that `order` lists. An optional last output is true if there were none."""
    @overload
    def ReadRandomBatch(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReadTogether(self, /, inputs: Any = ..., outputs: Any = ..., *, nets: Iterable[InnerNet] | InnerNet | None = ..., turn: Text | None = ..., **arguments: Any) -> Any:
        """ReadTogether(*inputs, nets: list[NetDef], turn: str) -> 1 or more outputs

        Run `nets` until the first output is true. Operators of one `turn` do so one at a time."""
    @overload
    def ReadTogether(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Reciprocal(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Reciprocal(x) -> 1 output

        1 / x."""
    def ReciprocalGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ReciprocalGradient(y, dy) -> 1 output

        The gradient of Reciprocal."""
    @overload
    def RecordValues(self, /, inputs: Any = ..., outputs: Any = ..., *, keys: Iterable[Text] | Text | None = ..., block: Int | None = ..., **arguments: Any) -> Any:
        """RecordValues([tape], *, keys: list[str] = (), block: int = None) -> 1 output

        Copy the control inputs to a tape, for ControlGradient. With no input, start a tape."""
    @overload
    def RecordValues(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RecurrentNetwork(self, /, inputs: Any = ..., outputs: Any = ..., *, step_net: Any = ..., backward_step_net: Any = ..., timestep: Text | None = ..., recurrent_states: Iterable[Text] | Text | None = ..., initial_recurrent_state_ids: Iterable[Int] | Int | None = ..., link_internal: Iterable[Text] | Text | None = ..., link_external: Iterable[Text] | Text | None = ..., link_offset: Iterable[Int] | Int | None = ..., link_window: Iterable[Int] | Int | None = ..., backward_link_internal: Iterable[Text] | Text | None = ..., backward_link_external: Iterable[Text] | Text | None = ..., backward_link_offset: Iterable[Int] | Int | None = ..., alias_src: Iterable[Text] | Text | None = ..., alias_dst: Iterable[Text] | Text | None = ..., alias_offset: Iterable[Int] | Int | None = ..., param: Iterable[Int] | Int | None = ..., param_grads: Iterable[Text] | Text | None = ..., outputs_with_grads: Iterable[Int] | Int | None = ..., recompute_blobs_on_backward: Iterable[Text] | Text | None = ..., enable_rnn_executor: Bool | None = ..., rnn_executor_debug: Bool | None = ..., **arguments: Any) -> Any:
        """RecurrentNetwork(sequence, *others, step_net: any = ..., backward_step_net: any = ..., timestep: str = ..., recurrent_states: list[str] = ..., initial_recurrent_state_ids: list[int] = ..., link_internal: list[str] = ..., link_external: list[str] = ..., link_offset: list[int] = ..., link_window: list[int] = ..., backward_link_internal: list[str] = ..., backward_link_external: list[str] = ..., backward_link_offset: list[int] = ..., alias_src: list[str] = ..., alias_dst: list[str] = ..., alias_offset: list[int] = ..., param: list[int] = ..., param_grads: list[str] = ..., outputs_with_grads: list[int] = ..., recompute_blobs_on_backward: list[str] = ..., enable_rnn_executor: bool = ..., rnn_executor_debug: bool = ..., rnn_executor.num_threads: int = ..., rnn_executor.max_cuda_streams: int = ...) -> 2 or more outputs

        Run step_net for each row of the first input, and carry states from step to step."""
    @overload
    def RecurrentNetwork(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RecurrentNetworkBlobFetcher(self, /, inputs: Any = ..., outputs: Any = ..., *, prefix: Text | None = ..., **arguments: Any) -> Any:
        """RecurrentNetworkBlobFetcher(saved, *, prefix: str = 'rnn') -> 1 output

        Copy what each step kept for its gradient to the blob PREFIX_NAMEstep, and list those."""
    @overload
    def RecurrentNetworkBlobFetcher(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RecurrentNetworkGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, step_net: Any = ..., backward_step_net: Any = ..., timestep: Text | None = ..., recurrent_states: Iterable[Text] | Text | None = ..., initial_recurrent_state_ids: Iterable[Int] | Int | None = ..., link_internal: Iterable[Text] | Text | None = ..., link_external: Iterable[Text] | Text | None = ..., link_offset: Iterable[Int] | Int | None = ..., link_window: Iterable[Int] | Int | None = ..., backward_link_internal: Iterable[Text] | Text | None = ..., backward_link_external: Iterable[Text] | Text | None = ..., backward_link_offset: Iterable[Int] | Int | None = ..., alias_src: Iterable[Text] | Text | None = ..., alias_dst: Iterable[Text] | Text | None = ..., alias_offset: Iterable[Int] | Int | None = ..., param: Iterable[Int] | Int | None = ..., param_grads: Iterable[Text] | Text | None = ..., outputs_with_grads: Iterable[Int] | Int | None = ..., recompute_blobs_on_backward: Iterable[Text] | Text | None = ..., enable_rnn_executor: Bool | None = ..., rnn_executor_debug: Bool | None = ..., **arguments: Any) -> Any:
        """RecurrentNetworkGradient(*values, step_net: any = ..., backward_step_net: any = ..., timestep: str = ..., recurrent_states: list[str] = ..., initial_recurrent_state_ids: list[int] = ..., link_internal: list[str] = ..., link_external: list[str] = ..., link_offset: list[int] = ..., link_window: list[int] = ..., backward_link_internal: list[str] = ..., backward_link_external: list[str] = ..., backward_link_offset: list[int] = ..., alias_src: list[str] = ..., alias_dst: list[str] = ..., alias_offset: list[int] = ..., param: list[int] = ..., param_grads: list[str] = ..., outputs_with_grads: list[int] = ..., recompute_blobs_on_backward: list[str] = ..., enable_rnn_executor: bool = ..., rnn_executor_debug: bool = ..., rnn_executor.num_threads: int = ..., rnn_executor.max_cuda_streams: int = ...) -> 1 or more outputs

        The gradients of the sequence, the parameters and the initial states, last step first."""
    @overload
    def RecurrentNetworkGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceBackMax(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceBackMax(x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The maximum over the last `num_reduce_dim` dimensions, up to optional lengths."""
    @overload
    def ReduceBackMax(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceBackMaxGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceBackMaxGradient(dy, x, y, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The gradient of ReduceBackMax's input."""
    @overload
    def ReduceBackMaxGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceBackMean(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceBackMean(x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The mean over the last `num_reduce_dim` dimensions, up to optional lengths."""
    @overload
    def ReduceBackMean(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceBackMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceBackMeanGradient(dy, x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The gradient of ReduceBackMean's input."""
    @overload
    def ReduceBackMeanGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceBackSum(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceBackSum(x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The sum over the last `num_reduce_dim` dimensions, up to optional lengths."""
    @overload
    def ReduceBackSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceBackSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceBackSumGradient(dy, x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The gradient of ReduceBackSum's input."""
    @overload
    def ReduceBackSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceFrontMax(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceFrontMax(x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The maximum over the first `num_reduce_dim` dimensions, up to optional lengths."""
    @overload
    def ReduceFrontMax(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceFrontMaxGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceFrontMaxGradient(dy, x, y, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The gradient of ReduceFrontMax's input."""
    @overload
    def ReduceFrontMaxGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceFrontMean(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceFrontMean(x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The mean over the first `num_reduce_dim` dimensions, up to optional lengths."""
    @overload
    def ReduceFrontMean(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceFrontMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceFrontMeanGradient(dy, x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The gradient of ReduceFrontMean's input."""
    @overload
    def ReduceFrontMeanGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceFrontSum(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceFrontSum(x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The sum over the first `num_reduce_dim` dimensions, up to optional lengths."""
    @overload
    def ReduceFrontSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceFrontSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_reduce_dim: Int | None = ..., **arguments: Any) -> Any:
        """ReduceFrontSumGradient(dy, x, [lengths], *, num_reduce_dim: int = 1) -> 1 output

        The gradient of ReduceFrontSum's input."""
    @overload
    def ReduceFrontSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceL1(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceL1(x, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The L1 norm over `axes`, or over all dimensions."""
    @overload
    def ReduceL1(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceL1Gradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceL1Gradient(dy, x, y, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The gradient of ReduceL1's input."""
    @overload
    def ReduceL1Gradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceL2(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceL2(x, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The L2 norm over `axes`, or over all dimensions."""
    @overload
    def ReduceL2(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceL2Gradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceL2Gradient(dy, x, y, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The gradient of ReduceL2's input."""
    @overload
    def ReduceL2Gradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceMax(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceMax(x, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The maximum over `axes`, or over all dimensions."""
    @overload
    def ReduceMax(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceMaxGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceMaxGradient(dy, x, y, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The gradient of ReduceMax's input."""
    @overload
    def ReduceMaxGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceMean(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceMean(x, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The mean over `axes`, or over all dimensions."""
    @overload
    def ReduceMean(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceMeanGradient(dy, x, y, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The gradient of ReduceMean's input."""
    @overload
    def ReduceMeanGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceMin(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceMin(x, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The minimum over `axes`, or over all dimensions."""
    @overload
    def ReduceMin(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceMinGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceMinGradient(dy, x, y, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The gradient of ReduceMin's input."""
    @overload
    def ReduceMinGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceScatter(self, /, inputs: Any = ..., outputs: Any = ..., *, status_blob: Text | None = ..., gpu_direct: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceScatter(world, x, y, *more, status_blob: str = ..., gpu_direct: bool = ...) -> 1 or more outputs

        Sum as Allreduce does, and put this rank's share of the sum at the start of each tensor.

        The last input holds the size of each rank's share. The rest of a tensor becomes zero."""
    @overload
    def ReduceScatter(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceSum(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceSum(x, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The sum over `axes`, or over all dimensions."""
    @overload
    def ReduceSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReduceSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., keepdims: Bool | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """ReduceSumGradient(dy, x, y, *, axes: list[int] = (), keepdims: bool = True, allow_broadcast_fastpath: bool = False) -> 1 output

        The gradient of ReduceSum's input."""
    @overload
    def ReduceSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def ReduceTailSum(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ReduceTailSum(x) -> 1 output

        Sum each row of a tensor, over all dimensions but the first."""
    def RelayStop(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """RelayStop(should_stop) -> 1 to 2 outputs

        Copy a stop flag. A second output, which threads may share, is written only if true."""
    def Relu(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Relu(x) -> 1 output

        max(x, 0)."""
    def ReluGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ReluGradient(y, dy) -> 1 output

        The gradient of Relu."""
    @overload
    def ReluN(self, /, inputs: Any = ..., outputs: Any = ..., *, n: Float | None = ..., **arguments: Any) -> Any:
        """ReluN(x, *, n: float = 6.0) -> 1 output

        min(max(x, 0), n)."""
    @overload
    def ReluN(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReluNGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, n: Float | None = ..., **arguments: Any) -> Any:
        """ReluNGradient(y, dy, *, n: float = 6.0) -> 1 output

        The gradient of ReluN."""
    @overload
    def ReluNGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ReplaceNaN(self, /, inputs: Any = ..., outputs: Any = ..., *, value: Float | None = ..., **arguments: Any) -> Any:
        """ReplaceNaN(x, *, value: float = 0.0) -> 1 output

        Replace each NaN with `value`."""
    @overload
    def ReplaceNaN(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ResetCounter(self, /, inputs: Any = ..., outputs: Any = ..., *, init_count: Int | None = ..., **arguments: Any) -> Any:
        """ResetCounter(counter, *, init_count: int = 0) -> 0 to 1 outputs

        Set a counter to `init_count`, and give the count before."""
    @overload
    def ResetCounter(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def ResetCursor(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ResetCursor(cursor) -> 0 outputs

        Put a cursor back at the first row."""
    @overload
    def Reshape(self, /, inputs: Any = ..., outputs: Any = ..., *, shape: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """Reshape(x, [new_shape], *, shape: list[int] = None) -> 2 outputs

        Give a tensor a new shape (0 keeps a size, -1 takes the rest); also gives the old one."""
    @overload
    def Reshape(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def ResizeLike(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ResizeLike(x, like) -> 1 output

        Give a tensor the shape of another that holds as many values."""
    @overload
    def ResizeNearest(self, /, inputs: Any = ..., outputs: Any = ..., *, height_scale: Float | None = ..., width_scale: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """ResizeNearest(x, [scales], *, height_scale: float = ..., width_scale: float = ..., order: 'NCHW'|'NHWC' = ...) -> 1 output

        Resize images by repeating or dropping pixels. A second input replaces the two scales."""
    @overload
    def ResizeNearest(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ResizeNearestGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, height_scale: Float | None = ..., width_scale: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """ResizeNearestGradient(dy, x, [scales], *, height_scale: float = ..., width_scale: float = ..., order: 'NCHW'|'NHWC' = ...) -> 1 output

        The gradient of ResizeNearest's images."""
    @overload
    def ResizeNearestGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def RetrieveCount(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """RetrieveCount(counter) -> 1 output

        A counter's count."""
    def ReversePackedSegs(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ReversePackedSegs(x, lengths) -> 1 output

        Reverse each sequence of a [time, batch, ...] tensor, and leave its padding where it is."""
    @overload
    def RmsProp(self, /, inputs: Any = ..., outputs: Any = ..., *, decay: Float | None = ..., momentum: Float | None = ..., epsilon: Float | None = ..., **arguments: Any) -> Any:
        """RmsProp(grad, mean_squares, moment, lr, *, decay: float = 0.9, momentum: float = 0.0, epsilon: float = 1e-05) -> 3 outputs

        The RMSProp step, the mean squared gradient, and the new moment, which equals the step."""
    @overload
    def RmsProp(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RoIAlign(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., spatial_scale: Float | None = ..., pooled_h: Int | None = ..., pooled_w: Int | None = ..., sampling_ratio: Int | None = ..., aligned: Bool | None = ..., **arguments: Any) -> Any:
        """RoIAlign(x, rois, *, order: 'NCHW'|'NHWC' = ..., spatial_scale: float = ..., pooled_h: int = ..., pooled_w: int = ..., sampling_ratio: int = ..., aligned: bool = ...) -> 1 output

        Average bilinear samples in each cell of a grid over each region."""
    @overload
    def RoIAlign(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RoIAlignGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., spatial_scale: Float | None = ..., pooled_h: Int | None = ..., pooled_w: Int | None = ..., sampling_ratio: Int | None = ..., aligned: Bool | None = ..., **arguments: Any) -> Any:
        """RoIAlignGradient(x, rois, dy, *, order: 'NCHW'|'NHWC' = ..., spatial_scale: float = ..., pooled_h: int = ..., pooled_w: int = ..., sampling_ratio: int = ..., aligned: bool = ...) -> 1 output"""
    @overload
    def RoIAlignGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RoIAlignRotated(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., spatial_scale: Float | None = ..., pooled_h: Int | None = ..., pooled_w: Int | None = ..., sampling_ratio: Int | None = ..., aligned: Bool | None = ..., **arguments: Any) -> Any:
        """RoIAlignRotated(x, rois, *, order: 'NCHW'|'NHWC' = ..., spatial_scale: float = ..., pooled_h: int = ..., pooled_w: int = ..., sampling_ratio: int = ..., aligned: bool = ...) -> 1 output

        RoIAlign over rotated boxes."""
    @overload
    def RoIAlignRotated(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RoIAlignRotatedGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, order: Text | None = ..., spatial_scale: Float | None = ..., pooled_h: Int | None = ..., pooled_w: Int | None = ..., sampling_ratio: Int | None = ..., aligned: Bool | None = ..., **arguments: Any) -> Any:
        """RoIAlignRotatedGradient(x, rois, dy, *, order: 'NCHW'|'NHWC' = ..., spatial_scale: float = ..., pooled_h: int = ..., pooled_w: int = ..., sampling_ratio: int = ..., aligned: bool = ...) -> 1 output"""
    @overload
    def RoIAlignRotatedGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RoIPool(self, /, inputs: Any = ..., outputs: Any = ..., *, is_test: Bool | None = ..., order: Text | None = ..., spatial_scale: Float | None = ..., pooled_h: Int | None = ..., pooled_w: Int | None = ..., **arguments: Any) -> Any:
        """RoIPool(x, rois, *, is_test: bool = False, order: 'NCHW'|'NHWC' = ..., spatial_scale: float = ..., pooled_h: int = ..., pooled_w: int = ...) -> 1 to 2 outputs

        The maximum in each cell of a grid over each region, and its flat index in the image."""
    @overload
    def RoIPool(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RoIPoolGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, is_test: Bool | None = ..., order: Text | None = ..., spatial_scale: Float | None = ..., pooled_h: Int | None = ..., pooled_w: Int | None = ..., **arguments: Any) -> Any:
        """RoIPoolGradient(x, rois, places, dy, *, is_test: bool = False, order: 'NCHW'|'NHWC' = ..., spatial_scale: float = ..., pooled_h: int = ..., pooled_w: int = ...) -> 1 output"""
    @overload
    def RoIPoolGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def RowMul(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """RowMul(x, weights) -> 1 output

        Multiply each row of a tensor by a weight of its own."""
    @overload
    def RowWiseSparseAdagrad(self, /, inputs: Any = ..., outputs: Any = ..., *, epsilon: Float | None = ..., weight_decay: Float | None = ..., decay: Float | None = ..., counter_halflife: Int | None = ..., **arguments: Any) -> Any:
        """RowWiseSparseAdagrad(param, moment, indices, grad, lr, [counter], *, epsilon: float = 1e-05, weight_decay: float = 0.0, decay: float = 1.0, counter_halflife: int = -1) -> 2 outputs

        SparseAdagrad with one moment a row; decay has no effect.

        Where both are positive, a row's weight decay is scaled by counter_halflife / its counter."""
    @overload
    def RowWiseSparseAdagrad(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def RowWiseSparseAdam(self, /, inputs: Any = ..., outputs: Any = ..., *, beta1: Float | None = ..., beta2: Float | None = ..., epsilon: Float | None = ..., enableRAdam: Bool | None = ..., **arguments: Any) -> Any:
        """RowWiseSparseAdam(param, moment1, moment2, indices, grad, lr, iteration, *, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-05, enableRAdam: bool = False) -> 3 to 4 outputs

        SparseAdam with one second moment a row; enableRAdam has no effect."""
    @overload
    def RowWiseSparseAdam(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def RowwiseMax(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """RowwiseMax(x) -> 1 output

        The maximum of each row in a batch of matrices."""
    def RowwiseMaxGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """RowwiseMaxGradient(x, y, dy) -> 1 output

        The gradient of RowwiseMax's input."""
    def Rsqrt(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Rsqrt(x) -> 1 output

        1 / sqrt(x)."""
    def RsqrtGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """RsqrtGradient(dy, y) -> 1 output

        The gradient of Rsqrt."""
    @overload
    def SafeDequeueBlobs(self, /, inputs: Any = ..., outputs: Any = ..., *, num_records: Int | None = ..., **arguments: Any) -> Any:
        """SafeDequeueBlobs(queue, *, num_records: int = 1) -> 2 or more outputs

        Wait for `num_records` rows and join them. The last output is true once none are left."""
    @overload
    def SafeDequeueBlobs(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def SafeEnqueueBlobs(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SafeEnqueueBlobs(queue, *blobs) -> 2 or more outputs

        Like EnqueueBlobs, with a last output that is true if the queue is closed."""
    @overload
    def Save(self, /, inputs: Any = ..., outputs: Any = ..., *, db: Text | None = ..., db_type: Text | None = ..., absolute_path: Bool | None = ..., strip_prefix: Text | None = ..., blob_name_overrides: Iterable[Text] | Text | None = ..., chunk_size: Int | None = ..., options: Text | None = ..., **arguments: Any) -> Any:
        """Save(first, *others, db: str, db_type: str, absolute_path: bool = ..., strip_prefix: str = ..., blob_name_overrides: list[str] = ..., chunk_size: int = ..., options: bytes = ...) -> 0 outputs

        Replace the database `db` with the inputs. If that fails, the old one stays whole."""
    @overload
    def Save(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Scale(self, /, inputs: Any = ..., outputs: Any = ..., *, scale: Float | None = ..., **arguments: Any) -> Any:
        """Scale(x, *, scale: float = 1.0) -> 1 output

        Multiply a tensor by a constant."""
    @overload
    def Scale(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def ScatterAssign(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ScatterAssign(data, indices, slices) -> 1 output

        Replace the indexed rows by slices. The last occurrence of an index wins."""
    def ScatterWeightedSum(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ScatterWeightedSum(data, data_weight, indices, slices, weight, *more) -> 1 output

        Scale the indexed rows, once for each occurrence, then add weighted slices to them."""
    def SegmentIdsToLengths(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SegmentIdsToLengths(segment_ids, [data]) -> 1 output

        Count the rows of each segment, from sorted ids; data has a row for each segment."""
    def SegmentIdsToRanges(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SegmentIdsToRanges(segment_ids, [data]) -> 1 output

        A pair of start and length for each segment, from sorted ids; (0, 0) after the last id."""
    @overload
    def Selu(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., scale: Float | None = ..., **arguments: Any) -> Any:
        """Selu(x, *, alpha: float = 1.6732632423543772, scale: float = 1.0507009873554805) -> 1 output

        Elu times `scale`, with defaults that keep a mean of 0 and a variance of 1."""
    @overload
    def Selu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SeluGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., scale: Float | None = ..., **arguments: Any) -> Any:
        """SeluGradient(y, dy, *, alpha: float = 1.6732632423543772, scale: float = 1.0507009873554805) -> 1 output

        The gradient of Selu."""
    @overload
    def SeluGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SequenceMask(self, /, inputs: Any = ..., outputs: Any = ..., *, mode: Text | None = ..., axis: Int | None = ..., fill_val: Float | None = ..., grad: Bool | None = ..., radius: Int | None = ..., batch: Int | None = ..., repeat_from_axis: Int | None = ..., **arguments: Any) -> Any:
        """SequenceMask(x, [positions], *, mode: 'sequence'|'window'|'upper'|'lower'|'upperdiag'|'lowerdiag', axis: int = 1, fill_val: float = -inf, grad: bool = False, radius: int = 10, batch: int = None, repeat_from_axis: int = None) -> 1 output

        Blank a triangle, the end of each row, or all but a window of each row.

        The input is seen as matrices: the dimensions up to and including `batch` count them, and those
        from `axis` on are their columns. `positions` holds each row's length or its window's centre.
        The dimensions from `repeat_from_axis` on are blanked alike. With `grad`, the filling is 0."""
    @overload
    def SequenceMask(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Shape(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """Shape(x, *, axes: list[int] = ()) -> 1 output

        The size of each dimension, or of the listed ones, as int64."""
    @overload
    def Shape(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Sigmoid(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Sigmoid(x) -> 1 output

        1 / (1 + exp(-x))."""
    @overload
    def SigmoidCrossEntropyWithLogits(self, /, inputs: Any = ..., outputs: Any = ..., *, log_D_trick: Bool | None = ..., unjoined_lr_loss: Bool | None = ..., **arguments: Any) -> Any:
        """SigmoidCrossEntropyWithLogits(logits, targets, *, log_D_trick: bool = False, unjoined_lr_loss: bool = False) -> 1 output

        The logistic loss of logits against targets from 0 to 1, averaged over the last dimension."""
    @overload
    def SigmoidCrossEntropyWithLogits(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SigmoidCrossEntropyWithLogitsGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, log_D_trick: Bool | None = ..., unjoined_lr_loss: Bool | None = ..., **arguments: Any) -> Any:
        """SigmoidCrossEntropyWithLogitsGradient(dy, logits, targets, *, log_D_trick: bool = False, unjoined_lr_loss: bool = False) -> 1 output

        The gradient of SigmoidCrossEntropyWithLogits's logits."""
    @overload
    def SigmoidCrossEntropyWithLogitsGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def SigmoidGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SigmoidGradient(y, dy) -> 1 output

        The gradient of Sigmoid."""
    def Sign(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Sign(x) -> 1 output

        1 where x is positive, -1 where it is negative, and 0 elsewhere, NaN included."""
    def Sin(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Sin(x) -> 1 output

        The sine."""
    def SinGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SinGradient(x, dy) -> 1 output

        The gradient of Sin."""
    def Sinh(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Sinh(x) -> 1 output

        The hyperbolic sine."""
    def SinhGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SinhGradient(dy, x) -> 1 output

        The gradient of Sinh."""
    def Size(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Size(x) -> 1 output

        The number of values in a tensor, as int64."""
    @overload
    def Slice(self, /, inputs: Any = ..., outputs: Any = ..., *, starts: Iterable[Int] | Int | None = ..., ends: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """Slice(x, [starts_input], [ends_input], *, starts: list[int] = None, ends: list[int] = None) -> 1 output

        Cut the leading axes from `starts` to before `ends`, where -1 lies past the last value."""
    @overload
    def Slice(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SliceGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, starts: Iterable[Int] | Int | None = ..., ends: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """SliceGradient(x, second, *others, starts: list[int] = None, ends: list[int] = None) -> 1 output

        The gradient of Slice, from Slice's inputs and then the gradient of its output."""
    @overload
    def SliceGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Softmax(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., **arguments: Any) -> Any:
        """Softmax(x, *, axis: int = 1) -> 1 output

        Exponentials, scaled to sum to 1 over all the dimensions from `axis` on."""
    @overload
    def Softmax(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SoftmaxGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., **arguments: Any) -> Any:
        """SoftmaxGradient(y, dy, *, axis: int = 1) -> 1 output

        The gradient of Softmax's input, from its output."""
    @overload
    def SoftmaxGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SoftmaxWithLoss(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., scale: Float | None = ..., label_prob: Bool | None = ..., average_by_batch_size: Bool | None = ..., only_loss: Bool | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """SoftmaxWithLoss(x, labels, [weights], *, axis: int = ..., scale: float = ..., label_prob: bool = ..., average_by_batch_size: bool = ..., only_loss: bool = ..., order: 'NCHW' = ...) -> 2 outputs

        Softmax's probabilities, and the weighted mean of their cross entropy with the labels."""
    @overload
    def SoftmaxWithLoss(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SoftmaxWithLossGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., scale: Float | None = ..., label_prob: Bool | None = ..., average_by_batch_size: Bool | None = ..., only_loss: Bool | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """SoftmaxWithLossGradient(x, labels, weights_or_p, p_or_dloss, [dloss], *, axis: int = ..., scale: float = ..., label_prob: bool = ..., average_by_batch_size: bool = ..., only_loss: bool = ..., order: 'NCHW' = ...) -> 1 output

        The gradient of SoftmaxWithLoss's scores, from its inputs, probabilities and dloss."""
    @overload
    def SoftmaxWithLossGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Softplus(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Softplus(x) -> 1 output

        log(1 + exp(x))."""
    def SoftplusGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SoftplusGradient(y, dy) -> 1 output

        The gradient of Softplus."""
    def Softsign(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Softsign(x) -> 1 output

        x / (1 + |x|)."""
    def SoftsignGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SoftsignGradient(x, dy) -> 1 output

        The gradient of Softsign."""
    @overload
    def SortAndShuffle(self, /, inputs: Any = ..., outputs: Any = ..., *, sort_by_field_idx: Int | None = ..., batch_size: Int | None = ..., shuffle_size: Int | None = ..., **arguments: Any) -> Any:
        """SortAndShuffle(cursor, *columns, sort_by_field_idx: int = 1, batch_size: int = 1, shuffle_size: int = 1) -> 1 output

        An order of rows: sorted by a column (-1: none), then shuffled in windows and by batches.

        A window has `batch_size * shuffle_size` rows; the last one is left sorted. Without a
        `random_seed` the order is the same in every run."""
    @overload
    def SortAndShuffle(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def SortedSegmentMean(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SortedSegmentMean(data, segment_ids) -> 1 output

        Average the rows of data by ids that rise from 0 without gaps."""
    def SortedSegmentMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SortedSegmentMeanGradient(dy, segment_ids) -> 1 output

        The gradient of SortedSegmentMean for each row that it reduced."""
    def SortedSegmentSum(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SortedSegmentSum(data, segment_ids) -> 1 output

        Sum the rows of data by ids that rise from 0 without gaps."""
    def SortedSegmentSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SortedSegmentSumGradient(dy, segment_ids) -> 1 output

        The gradient of SortedSegmentSum for each row that it reduced."""
    @overload
    def SortedSegmentWeightedSum(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """SortedSegmentWeightedSum(data, weights, segment_ids, *, grad_on_weights: bool = False) -> 1 output

        Weigh and sum the rows of data by ids that rise from 0 without gaps."""
    @overload
    def SortedSegmentWeightedSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SortedSegmentWeightedSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """SortedSegmentWeightedSumGradient(weights, dy, segment_ids, *, grad_on_weights: bool = False) -> 1 output

        The gradient of SortedSegmentWeightedSum for each row that it reduced."""
    @overload
    def SortedSegmentWeightedSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SpaceToBatch(self, /, inputs: Any = ..., outputs: Any = ..., *, block_size: Int | None = ..., order: Text | None = ..., pads: Iterable[Int] | Int | None = ..., pad: Int | None = ..., pad_t: Int | None = ..., pad_l: Int | None = ..., pad_b: Int | None = ..., pad_r: Int | None = ..., **arguments: Any) -> Any:
        """SpaceToBatch(x, *, block_size: int = 2, order: 'NCHW' = 'NCHW', pads: list[int] = ..., pad: int = ..., pad_t: int = ..., pad_l: int = ..., pad_b: int = ..., pad_r: int = ...) -> 1 output

        Pad images with zeros, then make an image of each position within a block."""
    @overload
    def SpaceToBatch(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseAdadelta(self, /, inputs: Any = ..., outputs: Any = ..., *, epsilon: Float | None = ..., decay: Float | None = ..., **arguments: Any) -> Any:
        """SparseAdadelta(param, moment, moment_delta, indices, grad, lr, *, epsilon: float = 1e-05, decay: float = 0.95) -> 3 outputs

        Adadelta on the indexed rows."""
    @overload
    def SparseAdadelta(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseAdagrad(self, /, inputs: Any = ..., outputs: Any = ..., *, epsilon: Float | None = ..., weight_decay: Float | None = ..., decay: Float | None = ..., counter_halflife: Int | None = ..., **arguments: Any) -> Any:
        """SparseAdagrad(param, moment, indices, grad, lr, *, epsilon: float = 1e-05, weight_decay: float = 0.0, decay: float = 1.0, counter_halflife: int = -1) -> 2 outputs

        Adagrad on the indexed rows. decay must be 1, and counter_halflife has no effect."""
    @overload
    def SparseAdagrad(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseAdam(self, /, inputs: Any = ..., outputs: Any = ..., *, beta1: Float | None = ..., beta2: Float | None = ..., epsilon: Float | None = ..., enableRAdam: Bool | None = ..., **arguments: Any) -> Any:
        """SparseAdam(param, moment1, moment2, indices, grad, lr, iteration, *, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-05, enableRAdam: bool = False) -> 3 to 4 outputs

        Adam, or rectified Adam, on the indexed rows."""
    @overload
    def SparseAdam(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def SparseLengthsIndicesInGradientMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseLengthsIndicesInGradientMeanGradient(dy, lengths, indices) -> 1 output

        The gradient of SparseLengthsMean for each row that it reduced."""
    def SparseLengthsIndicesInGradientSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseLengthsIndicesInGradientSumGradient(dy, lengths, indices) -> 1 output

        The gradient of SparseLengthsSum for each row that it reduced."""
    @overload
    def SparseLengthsIndicesInGradientWeightedSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """SparseLengthsIndicesInGradientWeightedSumGradient(weights, dy, lengths, indices, *, grad_on_weights: bool = False) -> 1 output

        The gradient of SparseLengthsWeightedSum for each row that it reduced."""
    @overload
    def SparseLengthsIndicesInGradientWeightedSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseLengthsIndicesInGradientWeightedSumWithMainInputGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """SparseLengthsIndicesInGradientWeightedSumWithMainInputGradient(weights, dy, lengths, data, [indices], *, grad_on_weights: bool = True) -> 2 outputs

        The gradients of a weighted sum by lengths, for each row that it reduced and its weight."""
    @overload
    def SparseLengthsIndicesInGradientWeightedSumWithMainInputGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def SparseLengthsMean(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseLengthsMean(data, indices, lengths) -> 1 output

        Average the rows of data[indices] in runs of the given lengths."""
    def SparseLengthsMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseLengthsMeanGradient(dy, lengths) -> 1 output

        The gradient of SparseLengthsMean for each row that it reduced."""
    def SparseLengthsSum(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseLengthsSum(data, indices, lengths) -> 1 output

        Sum the rows of data[indices] in runs of the given lengths."""
    def SparseLengthsSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseLengthsSumGradient(dy, lengths) -> 1 output

        The gradient of SparseLengthsSum for each row that it reduced."""
    @overload
    def SparseLengthsWeightedSum(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """SparseLengthsWeightedSum(data, weights, indices, lengths, *, grad_on_weights: bool = False) -> 1 output

        Weigh and sum the rows of data[indices] in runs of the given lengths."""
    @overload
    def SparseLengthsWeightedSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseLengthsWeightedSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """SparseLengthsWeightedSumGradient(weights, dy, lengths, *, grad_on_weights: bool = False) -> 1 output

        The gradient of SparseLengthsWeightedSum for each row that it reduced."""
    @overload
    def SparseLengthsWeightedSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseLengthsWeightedSumWithMainInputGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """SparseLengthsWeightedSumWithMainInputGradient(weights, dy, lengths, data, [indices], *, grad_on_weights: bool = True) -> 2 outputs

        The gradients of a weighted sum by lengths, for each row that it reduced and its weight."""
    @overload
    def SparseLengthsWeightedSumWithMainInputGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseMomentumSGDUpdate(self, /, inputs: Any = ..., outputs: Any = ..., *, momentum: Float | None = ..., nesterov: Bool | None = ..., **arguments: Any) -> Any:
        """SparseMomentumSGDUpdate(grad, moment, lr, param, indices, *, momentum: float = 0.0, nesterov: bool = False) -> 3 outputs

        MomentumSGDUpdate on the indexed rows."""
    @overload
    def SparseMomentumSGDUpdate(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def SparseSortedSegmentMean(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseSortedSegmentMean(data, indices, segment_ids) -> 1 output

        Average the rows of data[indices] by ids that rise from 0 without gaps."""
    def SparseSortedSegmentMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseSortedSegmentMeanGradient(dy, segment_ids) -> 1 output

        The gradient of SparseSortedSegmentMean for each row that it reduced."""
    def SparseSortedSegmentSum(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseSortedSegmentSum(data, indices, segment_ids) -> 1 output

        Sum the rows of data[indices] by ids that rise from 0 without gaps."""
    def SparseSortedSegmentSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SparseSortedSegmentSumGradient(dy, segment_ids) -> 1 output

        The gradient of SparseSortedSegmentSum for each row that it reduced."""
    @overload
    def SparseSortedSegmentWeightedSum(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """SparseSortedSegmentWeightedSum(data, weights, indices, segment_ids, *, grad_on_weights: bool = False) -> 1 output

        Weigh and sum the rows of data[indices] by ids that rise from 0 without gaps."""
    @overload
    def SparseSortedSegmentWeightedSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseSortedSegmentWeightedSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., **arguments: Any) -> Any:
        """SparseSortedSegmentWeightedSumGradient(weights, dy, segment_ids, *, grad_on_weights: bool = False) -> 1 output

        The gradient of SparseSortedSegmentWeightedSum for each row that it reduced."""
    @overload
    def SparseSortedSegmentWeightedSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseToDense(self, /, inputs: Any = ..., outputs: Any = ..., *, output_first_dim: Int | None = ..., **arguments: Any) -> Any:
        """SparseToDense(indices, values, [like], *, output_first_dim: int = 0) -> 1 output

        Zeros, to which each row of the values is added at its index.

        There are as many rows as `like` has, or `output_first_dim`, or as the largest index needs."""
    @overload
    def SparseToDense(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseToDenseMask(self, /, inputs: Any = ..., outputs: Any = ..., *, mask: Iterable[Int] | Int | None = ..., return_presence_mask: Bool | None = ..., max_skipped_indices: Int | None = ..., **arguments: Any) -> Any:
        """SparseToDenseMask(ids, values, default, [lengths], *, mask: list[int], return_presence_mask: bool = False, max_skipped_indices: int = 50) -> 1 to 2 outputs

        A table of the values whose ids `mask` lists, with a default for those that are absent.

        `lengths` cuts the ids into examples. Negative ids are skipped, until the examples that had any
        number `max_skipped_indices` over all runs, which is an error."""
    @overload
    def SparseToDenseMask(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseToDenseMaskGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, mask: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """SparseToDenseMaskGradient(ids, dy, [lengths], *, mask: list[int]) -> 1 output

        The gradient of SparseToDenseMask's values."""
    @overload
    def SparseToDenseMaskGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseUnsortedSegmentMean(self, /, inputs: Any = ..., outputs: Any = ..., *, num_segments: Int | None = ..., **arguments: Any) -> Any:
        """SparseUnsortedSegmentMean(data, indices, segment_ids, *, num_segments: int = -1) -> 1 output

        Average the rows of data[indices] by ids in any order."""
    @overload
    def SparseUnsortedSegmentMean(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseUnsortedSegmentMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_segments: Int | None = ..., **arguments: Any) -> Any:
        """SparseUnsortedSegmentMeanGradient(dy, segment_ids, *, num_segments: int = -1) -> 1 output

        The gradient of SparseUnsortedSegmentMean for each row that it reduced."""
    @overload
    def SparseUnsortedSegmentMeanGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseUnsortedSegmentSum(self, /, inputs: Any = ..., outputs: Any = ..., *, num_segments: Int | None = ..., **arguments: Any) -> Any:
        """SparseUnsortedSegmentSum(data, indices, segment_ids, *, num_segments: int = -1) -> 1 output

        Sum the rows of data[indices] by ids in any order."""
    @overload
    def SparseUnsortedSegmentSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseUnsortedSegmentSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_segments: Int | None = ..., **arguments: Any) -> Any:
        """SparseUnsortedSegmentSumGradient(dy, segment_ids, *, num_segments: int = -1) -> 1 output

        The gradient of SparseUnsortedSegmentSum for each row that it reduced."""
    @overload
    def SparseUnsortedSegmentSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseUnsortedSegmentWeightedSum(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., num_segments: Int | None = ..., **arguments: Any) -> Any:
        """SparseUnsortedSegmentWeightedSum(data, weights, indices, segment_ids, *, grad_on_weights: bool = False, num_segments: int = -1) -> 1 output

        Weigh and sum the rows of data[indices] by ids in any order."""
    @overload
    def SparseUnsortedSegmentWeightedSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SparseUnsortedSegmentWeightedSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., num_segments: Int | None = ..., **arguments: Any) -> Any:
        """SparseUnsortedSegmentWeightedSumGradient(weights, dy, segment_ids, *, grad_on_weights: bool = False, num_segments: int = -1) -> 1 output

        The gradient of SparseUnsortedSegmentWeightedSum for each row that it reduced."""
    @overload
    def SparseUnsortedSegmentWeightedSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SpatialBN(self, /, inputs: Any = ..., outputs: Any = ..., *, is_test: Bool | None = ..., epsilon: Float | None = ..., momentum: Float | None = ..., num_batches: Int | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """SpatialBN(x, scale, bias, mean, var, [sums], [squares], *, is_test: bool, epsilon: float = 1e-05, momentum: float = 0.9, num_batches: int = 1, order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = 'NCHW') -> 1 to 5 outputs

        Normalises each channel over the batch, or with `is_test` by the given mean and variance.

        Training also updates those two, and outputs the batch's mean and 1 / std. With `num_batches`
        above 1, these come from each channel's sum and sum of squares over that many batches."""
    @overload
    def SpatialBN(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SpatialBNGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, is_test: Bool | None = ..., epsilon: Float | None = ..., momentum: Float | None = ..., num_batches: Int | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """SpatialBNGradient(x, scale, dy, mean, spread, [dscale], [dbias], *, is_test: bool = False, epsilon: float = 1e-05, momentum: float = 0.9, num_batches: int = 1, order: 'NCHW'|'NHWC'|'nchw'|'nhwc' = 'NCHW') -> 3 outputs

        The gradients of the input, the scale and the bias.

        `spread` is the batch's 1 / std, or with `is_test` the fixed variance. With `num_batches` above
        1, the last two inputs are the scale's and the bias's gradients, summed over that many batches."""
    @overload
    def SpatialBNGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Split(self, /, inputs: Any = ..., outputs: Any = ..., *, split: Iterable[Int] | Int | None = ..., axis: Int | None = ..., order: Text | None = ..., add_axis: Bool | None = ..., **arguments: Any) -> Any:
        """Split(x, [sizes], *, split: list[int] = (), axis: int = None, order: str = 'NCHW', add_axis: bool = False) -> 1 or more outputs

        Cut a tensor along an axis into parts of the given sizes, or else into equal ones."""
    @overload
    def Split(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SplitByLengths(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., order: Text | None = ..., use_scaling_lengths: Bool | None = ..., **arguments: Any) -> Any:
        """SplitByLengths(x, lengths, *, axis: int = None, order: str = 'NCHW', use_scaling_lengths: bool = False) -> 1 or more outputs

        Cut a tensor along an axis so that each part holds an equal number of its segments."""
    @overload
    def SplitByLengths(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Sqr(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Sqr(x) -> 1 output

        x * x."""
    def Sqrt(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Sqrt(x) -> 1 output

        The square root."""
    def SquaredL2Distance(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SquaredL2Distance(a, b) -> 1 output

        Half the squared L2 distance of each row of one batch and the same row of another."""
    def SquaredL2DistanceGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SquaredL2DistanceGradient(a, b, dy) -> 2 outputs

        The gradients of SquaredL2Distance's two inputs."""
    @overload
    def Squeeze(self, /, inputs: Any = ..., outputs: Any = ..., *, dims: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """Squeeze(x, *, dims: list[int]) -> 1 output

        Remove the listed dimensions, which have size 1."""
    @overload
    def Squeeze(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def StopGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """StopGradient(x) -> 1 output

        Pass a tensor on, and let no gradient back."""
    @overload
    def StoreAdd(self, /, inputs: Any = ..., outputs: Any = ..., *, blob_name: Text | None = ..., add_value: Int | None = ..., **arguments: Any) -> Any:
        """StoreAdd(handler, *, blob_name: str, add_value: int = 1) -> 1 output

        Add to a counter that starts at zero, atomically, and give its new total."""
    @overload
    def StoreAdd(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def StoreGet(self, /, inputs: Any = ..., outputs: Any = ..., *, blob_name: Text | None = ..., **arguments: Any) -> Any:
        """StoreGet(handler, *, blob_name: str = '') -> 1 output

        Wait for a key, by default the output's name, and read its value."""
    @overload
    def StoreGet(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def StoreSet(self, /, inputs: Any = ..., outputs: Any = ..., *, blob_name: Text | None = ..., **arguments: Any) -> Any:
        """StoreSet(handler, value, *, blob_name: str = '') -> 0 outputs

        Put a blob's value under a key, by default the blob's name."""
    @overload
    def StoreSet(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def StoreWait(self, /, inputs: Any = ..., outputs: Any = ..., *, blob_names: Iterable[Text] | Text | None = ..., **arguments: Any) -> Any:
        """StoreWait(handler, [names], *, blob_names: list[str] = ()) -> 0 outputs

        Wait until the keys in `blob_names`, and those in a tensor of strings, are all set."""
    @overload
    def StoreWait(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def StringEndsWith(self, /, inputs: Any = ..., outputs: Any = ..., *, suffix: Text | None = ..., **arguments: Any) -> Any:
        """StringEndsWith(x, *, suffix: bytes = b'') -> 1 output

        Whether each string ends with `suffix`."""
    @overload
    def StringEndsWith(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def StringEquals(self, /, inputs: Any = ..., outputs: Any = ..., *, text: Text | None = ..., **arguments: Any) -> Any:
        """StringEquals(x, *, text: bytes = b'') -> 1 output

        Whether each string is `text`."""
    @overload
    def StringEquals(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def StringJoin(self, /, inputs: Any = ..., outputs: Any = ..., *, delimiter: Text | None = ..., axis: Int | None = ..., **arguments: Any) -> Any:
        """StringJoin(x, *, delimiter: bytes = b',', axis: 0|1 = 0) -> 1 output

        One string for each row, or column on axis 1, with `delimiter` after every value."""
    @overload
    def StringJoin(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def StringPrefix(self, /, inputs: Any = ..., outputs: Any = ..., *, length: Int | None = ..., **arguments: Any) -> Any:
        """StringPrefix(x, *, length: int = 3) -> 1 output

        The first `length` bytes of each string."""
    @overload
    def StringPrefix(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def StringStartsWith(self, /, inputs: Any = ..., outputs: Any = ..., *, prefix: Text | None = ..., **arguments: Any) -> Any:
        """StringStartsWith(x, *, prefix: bytes = b'') -> 1 output

        Whether each string starts with `prefix`."""
    @overload
    def StringStartsWith(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def StringSuffix(self, /, inputs: Any = ..., outputs: Any = ..., *, length: Int | None = ..., **arguments: Any) -> Any:
        """StringSuffix(x, *, length: int = 3) -> 1 output

        The last `length` bytes of each string."""
    @overload
    def StringSuffix(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Sub(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """Sub(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        Subtract two tensors element by element, with broadcasting."""
    @overload
    def Sub(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SubGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """SubGradient(dy, a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 2 outputs

        The gradient of Sub."""
    @overload
    def SubGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Sum(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Sum(x, *others) -> 1 output

        Add tensors of one shape."""
    @overload
    def SumElements(self, /, inputs: Any = ..., outputs: Any = ..., *, average: Bool | None = ..., **arguments: Any) -> Any:
        """SumElements(x, *, average: bool = False) -> 1 output

        The sum of all values, or their mean."""
    @overload
    def SumElements(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SumElementsGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, average: Bool | None = ..., **arguments: Any) -> Any:
        """SumElementsGradient(x, dy, *, average: bool = False) -> 1 output

        The gradient of SumElements's input."""
    @overload
    def SumElementsGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def SumElementsInt(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SumElementsInt(x) -> 1 output

        The sum of all values of an integer tensor."""
    def SumInt(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SumInt(x, *others) -> 1 output

        Add tensors of one shape."""
    @overload
    def SumReduceLike(self, /, inputs: Any = ..., outputs: Any = ..., *, axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., broadcast: Bool | None = ..., **arguments: Any) -> Any:
        """SumReduceLike(x, like, *, axis: int = -1, axis_str: str = '', order: str = 'NCHW', broadcast: bool = True) -> 1 output

        Sum a tensor down to the shape of a second, which matches it as with `broadcast=1`."""
    @overload
    def SumReduceLike(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def SumSqrElements(self, /, inputs: Any = ..., outputs: Any = ..., *, average: Bool | None = ..., **arguments: Any) -> Any:
        """SumSqrElements(x, *, average: bool = False) -> 1 output

        The sum of the squares of all values, or their mean."""
    @overload
    def SumSqrElements(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Summarize(self, /, inputs: Any = ..., outputs: Any = ..., *, to_file: Bool | None = ..., **arguments: Any) -> Any:
        """Summarize(x, *, to_file: bool = False) -> 0 to 1 outputs

        The minimum, maximum, mean and sample deviation; `to_file` adds them to NAME.summary."""
    @overload
    def Summarize(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Swish(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Swish(x) -> 1 output

        x * sigmoid(x)."""
    def SwishGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """SwishGradient(x, y, dy) -> 1 output

        The gradient of Swish."""
    @overload
    def TCPStoreHandlerCreate(self, /, inputs: Any = ..., outputs: Any = ..., *, host: Text | None = ..., port: Int | None = ..., is_server: Bool | None = ..., prefix: Text | None = ..., timeout_ms: Int | None = ..., **arguments: Any) -> Any:
        """TCPStoreHandlerCreate(*, host: str = '', port: int = None, is_server: bool = False, prefix: str = '', timeout_ms: int = 30000) -> 1 output

        Serve a store on a port, or connect to one; without a port, to that of the launcher."""
    @overload
    def TCPStoreHandlerCreate(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Tan(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Tan(x) -> 1 output

        The tangent."""
    def TanGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """TanGradient(x, dy) -> 1 output

        The gradient of Tan."""
    def Tanh(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Tanh(x) -> 1 output

        The hyperbolic tangent."""
    def TanhGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """TanhGradient(y, dy) -> 1 output

        The gradient of Tanh."""
    @overload
    def TensorProtosDBInput(self, /, inputs: Any = ..., outputs: Any = ..., *, batch_size: Int | None = ..., no_prefetch: Bool | None = ..., **arguments: Any) -> Any:
        """TensorProtosDBInput(reader, *, batch_size: int = 0, no_prefetch: bool = False) -> 1 or more outputs

        The tensors of the next `batch_size` records, stacked; with 0, one record's as they are."""
    @overload
    def TensorProtosDBInput(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Threaded(self, /, inputs: Any = ..., outputs: Any = ..., *, strided: Bool | None = ..., **arguments: Any) -> Any:
        """Threaded(shortcut, *inputs, strided: bool = False) -> 1 output

        Made by `opcore.load`: one operator, which runs on torch's threads if its input is large."""
    @overload
    def Threaded(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ThresholdedRelu(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., **arguments: Any) -> Any:
        """ThresholdedRelu(x, *, alpha: float = 1.0) -> 1 output

        x where it is above alpha, else 0."""
    @overload
    def ThresholdedRelu(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ThresholdedReluGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, alpha: Float | None = ..., **arguments: Any) -> Any:
        """ThresholdedReluGradient(y, dy, *, alpha: float = 1.0) -> 1 output

        The gradient of ThresholdedRelu."""
    @overload
    def ThresholdedReluGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def ThrowException(self, /, inputs: Any = ..., outputs: Any = ..., *, message: Text | None = ..., **arguments: Any) -> Any:
        """ThrowException(*, message: str = 'Exception from ThrowExceptionOp') -> 0 outputs

        Raise an OperatorError with the given message."""
    @overload
    def ThrowException(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Tile(self, /, inputs: Any = ..., outputs: Any = ..., *, tiles: Int | None = ..., axis: Int | None = ..., **arguments: Any) -> Any:
        """Tile(x, [tiles_input], [axis_input], *, tiles: int = None, axis: int = None) -> 1 output

        Repeat a tensor `tiles` times along an axis. Inputs take precedence over arguments."""
    @overload
    def Tile(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def TileGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, tiles: Int | None = ..., axis: Int | None = ..., **arguments: Any) -> Any:
        """TileGradient(dy, [tiles_input], [axis_input], *, tiles: int = None, axis: int = None) -> 1 output

        The gradient of Tile: the sum of the tiles."""
    @overload
    def TileGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def TimerBegin(self, /, inputs: Any = ..., outputs: Any = ..., *, counter_name: Text | None = ..., **arguments: Any) -> Any:
        """TimerBegin(*, counter_name: str = '') -> 1 output

        Start a timer. The one that this operator started before must have been ended."""
    @overload
    def TimerBegin(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def TimerEnd(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """TimerEnd(timer) -> 0 outputs

        Stop a timer."""
    def TimerGet(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """TimerGet(timer) -> 1 output

        The nanoseconds since a running timer was started."""
    def TimerGetAndEnd(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """TimerGetAndEnd(timer) -> 1 output

        Stop a timer, and give the nanoseconds for which it ran."""
    @overload
    def TopK(self, /, inputs: Any = ..., outputs: Any = ..., *, k: Int | None = ..., axis: Int | None = ..., **arguments: Any) -> Any:
        """TopK(x, [count], *, k: int = 0, axis: int = -1) -> 2 to 3 outputs

        The k largest values along an axis, their indices, and their indices in the flat input.

        A second input replaces `k`. Ties go to the lower index and NaN ranks last. Where the axis is
        shorter than k, the values end in 0 and the indices in -1."""
    @overload
    def TopK(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def TopKGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, k: Int | None = ..., axis: Int | None = ..., **arguments: Any) -> Any:
        """TopKGradient(dy, indices, x, *, k: int = 0, axis: int = -1) -> 1 output

        The gradient of TopK's input."""
    @overload
    def TopKGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Transpose(self, /, inputs: Any = ..., outputs: Any = ..., *, axes: Iterable[Int] | Int | None = ..., **arguments: Any) -> Any:
        """Transpose(x, *, axes: list[int] = ()) -> 1 output

        Put the axes in the listed order, or else in reverse."""
    @overload
    def Transpose(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def TrimDataset(self, /, inputs: Any = ..., outputs: Any = ..., *, fields: Iterable[Text] | Text | None = ..., multiple_of: Int | None = ..., **arguments: Any) -> Any:
        """TrimDataset(*columns, fields: list[str], multiple_of: int = 1) -> 1 or more outputs

        Drop the last rows of a dataset, to leave a multiple of `multiple_of`."""
    @overload
    def TrimDataset(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UniformFill(self, /, inputs: Any = ..., outputs: Any = ..., *, min: Float | None = ..., max: Float | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """UniformFill([like], [low], [high], *, min: float = None, max: float = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        Random float32 values, uniform from `min` (0) to `max` (1)."""
    @overload
    def UniformFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UniformIntFill(self, /, inputs: Any = ..., outputs: Any = ..., *, min: Int | None = ..., max: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """UniformIntFill([like], [low], [high], *, min: int = None, max: int = None, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        Random int32 values, uniform from `min` (0) to `max` (1), both included."""
    @overload
    def UniformIntFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def Unique(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """Unique(ids) -> 1 to 2 outputs

        The distinct integers of a vector in rising order, and where each input is among them."""
    @overload
    def UniqueUniformFill(self, /, inputs: Any = ..., outputs: Any = ..., *, min: Int | None = ..., max: Int | None = ..., dtype: Int | None = ..., shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """UniqueUniformFill([like], [avoid], *, min: int, max: int, dtype: int = 2, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        Distinct random integers from `min` to `max`, both included, none of them in `avoid`."""
    @overload
    def UniqueUniformFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def UnpackRNNSequence(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """UnpackRNNSequence(padded, lengths) -> 1 output

        The rows of a [time, batch, ...] tensor, one sequence after the other, without padding."""
    @overload
    def UnpackSegments(self, /, inputs: Any = ..., outputs: Any = ..., *, max_length: Int | None = ..., **arguments: Any) -> Any:
        """UnpackSegments(lengths, data, *, max_length: int = -1) -> 1 output

        Join the rows of padded segments, without the padding: the inverse of PackSegments."""
    @overload
    def UnpackSegments(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UnsortedSegmentMean(self, /, inputs: Any = ..., outputs: Any = ..., *, num_segments: Int | None = ..., **arguments: Any) -> Any:
        """UnsortedSegmentMean(data, segment_ids, *, num_segments: int = -1) -> 1 output

        Average the rows of data by ids in any order."""
    @overload
    def UnsortedSegmentMean(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UnsortedSegmentMeanGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_segments: Int | None = ..., **arguments: Any) -> Any:
        """UnsortedSegmentMeanGradient(dy, segment_ids, *, num_segments: int = -1) -> 1 output

        The gradient of UnsortedSegmentMean for each row that it reduced."""
    @overload
    def UnsortedSegmentMeanGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UnsortedSegmentSum(self, /, inputs: Any = ..., outputs: Any = ..., *, num_segments: Int | None = ..., **arguments: Any) -> Any:
        """UnsortedSegmentSum(data, segment_ids, *, num_segments: int = -1) -> 1 output

        Sum the rows of data by ids in any order."""
    @overload
    def UnsortedSegmentSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UnsortedSegmentSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, num_segments: Int | None = ..., **arguments: Any) -> Any:
        """UnsortedSegmentSumGradient(dy, segment_ids, *, num_segments: int = -1) -> 1 output

        The gradient of UnsortedSegmentSum for each row that it reduced."""
    @overload
    def UnsortedSegmentSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UnsortedSegmentWeightedSum(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., num_segments: Int | None = ..., **arguments: Any) -> Any:
        """UnsortedSegmentWeightedSum(data, weights, segment_ids, *, grad_on_weights: bool = False, num_segments: int = -1) -> 1 output

        Weigh and sum the rows of data by ids in any order."""
    @overload
    def UnsortedSegmentWeightedSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UnsortedSegmentWeightedSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_weights: Bool | None = ..., num_segments: Int | None = ..., **arguments: Any) -> Any:
        """UnsortedSegmentWeightedSumGradient(weights, dy, segment_ids, *, grad_on_weights: bool = False, num_segments: int = -1) -> 1 output

        The gradient of UnsortedSegmentWeightedSum for each row that it reduced."""
    @overload
    def UnsortedSegmentWeightedSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UpsampleBilinear(self, /, inputs: Any = ..., outputs: Any = ..., *, height_scale: Float | None = ..., width_scale: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """UpsampleBilinear(x, [scales], *, height_scale: float = ..., width_scale: float = ..., order: 'NCHW'|'NHWC' = ...) -> 1 output

        Resize images by linear interpolation. A second input replaces the two scales."""
    @overload
    def UpsampleBilinear(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UpsampleBilinearGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, height_scale: Float | None = ..., width_scale: Float | None = ..., order: Text | None = ..., **arguments: Any) -> Any:
        """UpsampleBilinearGradient(dy, x, [scales], *, height_scale: float = ..., width_scale: float = ..., order: 'NCHW'|'NHWC' = ...) -> 1 output

        The gradient of UpsampleBilinear's images."""
    @overload
    def UpsampleBilinearGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UpsampleNearest(self, /, inputs: Any = ..., outputs: Any = ..., *, scale: Int | None = ..., **arguments: Any) -> Any:
        """UpsampleNearest(x, *, scale: int = 2) -> 1 output

        Repeat each pixel `scale` times along the last two axes."""
    @overload
    def UpsampleNearest(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def UpsampleNearestGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, scale: Int | None = ..., **arguments: Any) -> Any:
        """UpsampleNearestGradient(x, dy, *, scale: int = 2) -> 1 output"""
    @overload
    def UpsampleNearestGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def VariableLengthSequencePadding(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """VariableLengthSequencePadding(x, lengths) -> 1 output

        Zero what follows the end of each sequence of a [time, batch, ...] tensor."""
    @overload
    def View(self, /, inputs: Any = ..., outputs: Any = ..., *, strided: Bool | None = ..., **arguments: Any) -> Any:
        """View(recipe, x, *sources, strided: bool = False)

        Made by `opcore.load`: Reshapes, Transposes, Slices and the like, with no needless copy.

        The sizes that they need follow from the shapes of the `sources`. Unless `strided`, the result
        is contiguous."""
    @overload
    def View(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def WeightedSample(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """WeightedSample(weights, [values]) -> 1 to 2 outputs

        For each row, a column drawn in proportion to its weight, and the value in that column."""
    @overload
    def WeightedSampleDequeueBlobs(self, /, inputs: Any = ..., outputs: Any = ..., *, weights: Iterable[Float] | Float | None = ..., table_idx_blob: Int | None = ..., **arguments: Any) -> Any:
        """WeightedSampleDequeueBlobs(queue, *others, weights: list[float] = (), table_idx_blob: int = -1) -> 2 or more outputs

        Like SafeDequeueBlobs, from one of several queues that is picked at random."""
    @overload
    def WeightedSampleDequeueBlobs(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def WeightedSigmoidCrossEntropyWithLogits(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """WeightedSigmoidCrossEntropyWithLogits(logits, targets, weights) -> 1 output

        The logistic loss times a weight for each logit, averaged over the last dimension."""
    def WeightedSigmoidCrossEntropyWithLogitsGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """WeightedSigmoidCrossEntropyWithLogitsGradient(dy, logits, targets, weights) -> 1 output

        The gradient of WeightedSigmoidCrossEntropyWithLogits's logits."""
    @overload
    def WeightedSum(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_w: Bool | None = ..., **arguments: Any) -> Any:
        """WeightedSum(x, weight, *pairs, grad_on_w: bool = False) -> 1 output

        Add tensors of one size, each times the one-element weight that follows it."""
    @overload
    def WeightedSum(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def WeightedSumGradient(self, /, inputs: Any = ..., outputs: Any = ..., *, grad_on_w: Bool | None = ..., **arguments: Any) -> Any:
        """WeightedSumGradient(dy, x, weight, *pairs, grad_on_w: bool = False) -> 1 or more outputs

        The gradient of WeightedSum: the tensors', then with `grad_on_w` the weights'."""
    @overload
    def WeightedSumGradient(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Where(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast_on_rows: Bool | None = ..., **arguments: Any) -> Any:
        """Where(condition, a, b, *, broadcast_on_rows: bool = False) -> 1 output

        a where the condition holds, else b. With `broadcast_on_rows`, it selects whole rows."""
    @overload
    def Where(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def While(self, /, inputs: Any = ..., outputs: Any = ..., *, loop_net: InnerNet | None = ..., cond_net: InnerNet | None = ..., start_net: InnerNet | None = ..., **arguments: Any) -> Any:
        """While(condition, *others, loop_net: NetDef, cond_net: NetDef = None, start_net: NetDef = None)

        Run cond_net, then loop_net if the first input is true, and so on until it is false."""
    @overload
    def While(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def XavierFill(self, /, inputs: Any = ..., outputs: Any = ..., *, shape: Iterable[Int] | Int | None = ..., extra_shape: Iterable[Int] | Int | None = ..., input_as_shape: Bool | None = ..., **arguments: Any) -> Any:
        """XavierFill([like], *, shape: list[int] = ..., extra_shape: list[int] = ..., input_as_shape: bool = ...) -> 1 output

        Uniform random weights of variance 1 / n, where n is the size over the first dimension."""
    @overload
    def XavierFill(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    @overload
    def Xor(self, /, inputs: Any = ..., outputs: Any = ..., *, broadcast: Bool | None = ..., axis: Int | None = ..., axis_str: Text | None = ..., order: Text | None = ..., allow_broadcast_fastpath: Bool | None = ..., **arguments: Any) -> Any:
        """Xor(a, b, *, broadcast: bool = False, axis: int = -1, axis_str: str = '', order: str = 'NCHW', allow_broadcast_fastpath: bool = False) -> 1 output

        The logical XOR of two tensors, with broadcasting."""
    @overload
    def Xor(self, /, *blobs: Any, unpacked_dict: object, **arguments: Any) -> Any: ...
    def ZeroGradient(self, /, inputs: Any = ..., outputs: Any = ..., **arguments: Any) -> Any:
        """ZeroGradient(x) -> 0 outputs

        Do nothing. Caffe2 marks the unread states of an unrolled net with it."""
