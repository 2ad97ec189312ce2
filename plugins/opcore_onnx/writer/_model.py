"""From a net and its weights to the bytes of a checked ONNX file."""

from collections.abc import Mapping, Sequence
from typing import Any

import onnx
from onnx import helper

import opcore
from opcore_onnx.writer._builder import element_type
from opcore_onnx.writer._translation import Translation

_OPSET, _IR_VERSION = 18, 8


def write(contents: opcore.ModelContents, samples: Sequence[Mapping[str, Any]]) -> bytes:
    assert contents.net is not None
    translation = Translation(contents.net, contents.weights, samples)
    outputs = translation.translate()
    graph = translation.builder.finish(translation.blobs, outputs)
    graph.name = contents.net.name or "net"
    graph.input.extend(_declared(name, each) for name, each in (contents.inputs or {}).items())
    graph.output.extend(_declared(name, translation.blobs[name]) for name in outputs)
    if sum(each.ByteSize() for each in graph.initializer) >= onnx.checker.MAXIMUM_PROTOBUF:
        raise opcore.NetError("the weights are over 2 GiB, which is the limit of one ONNX file")
    model = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="opcore",
        producer_version=opcore.__version__,
    )
    data: bytes = model.SerializeToString()
    try:
        onnx.checker.check_model(data, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise opcore.NetError(f"ONNX's checker refuses the result: {str(error).strip()}") from None
    return data


def _declared(name: str, typed: Any) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type(typed.dtype), typed.shape)
