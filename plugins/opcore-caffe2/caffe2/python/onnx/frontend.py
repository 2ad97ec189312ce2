"""Nets as ONNX models, through `opcore.convert`."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx

import opcore

# For each input, its `onnx.TensorProto` element type and its shape.
_ValueInfo = Mapping[str, tuple[int, Sequence[int | str]]]


class Caffe2Frontend:
    target_opset_version = 18

    @classmethod
    def caffe2_net_to_onnx_model(
        cls, predict_net: Any, init_net: Any = None, value_info: _ValueInfo | None = None
    ) -> onnx.ModelProto:
        """`value_info` describes the inputs. Its entries for outputs and weights have no effect."""
        net = predict_net.Proto() if isinstance(predict_net, opcore.Net) else predict_net
        if not isinstance(value_info, Mapping | None):
            raise ValueError("value_info must be a dict from names to (element type, shape)")
        needed = opcore.boundary(net.op).needed
        types = {
            str(name): opcore.DeclaredType(
                np.dtype(onnx.helper.tensor_dtype_to_np_dtype(kind)), tuple(shape)
            )
            for name, (kind, shape) in (value_info or {}).items()
            if str(name) in needed
        }
        if init_net is not None:
            init = init_net.Proto() if isinstance(init_net, opcore.Net) else init_net
            firsts = {op.input[0] for op in net.op if op.input}
            weights = set(opcore.boundary(init.op).written) - firsts
            types = {name: each for name, each in types.items() if name not in weights}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            opcore.convert(net, init_net, output=path, input_shapes=types)
            return onnx.load(path)

    @classmethod
    def caffe2_net_to_onnx_graph(
        cls, predict_net: Any, init_net: Any = None, value_info: _ValueInfo | None = None
    ) -> onnx.GraphProto:
        return cls.caffe2_net_to_onnx_model(predict_net, init_net, value_info).graph


caffe2_net_to_onnx_graph = Caffe2Frontend.caffe2_net_to_onnx_graph
caffe2_net_to_onnx_model = Caffe2Frontend.caffe2_net_to_onnx_model
