"""Running, timing, saving and loading the nets that the backend and the frontend deal in."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onnx.backend.base import namedtupledict

from caffe2.python.onnx.workspace import Workspace
from opcore.proto import NetDef, OperatorDef, read_net


def _fetched(workspace: Workspace, names: list[str]) -> tuple[Workspace, tuple[Any, ...]]:
    return workspace, namedtupledict("Outputs", names)(*workspace.FetchBlobs(names))


def c2_native_run_op(op_def: OperatorDef, inputs: Any) -> tuple[Workspace, tuple[Any, ...]]:
    workspace = Workspace()
    pairs = (
        inputs.items() if isinstance(inputs, Mapping) else zip(op_def.input, inputs, strict=True)
    )
    for name, value in pairs:
        workspace.FeedBlob(name, value, op_def.device_option)
    workspace.RunOperatorOnce(op_def)
    return _fetched(workspace, list(op_def.output))


def c2_native_run_net(
    init_net: NetDef | None, predict_net: NetDef, inputs: Any
) -> tuple[Workspace, tuple[Any, ...]]:
    """A list feeds the inputs that the init net leaves out, or else the first ones."""
    workspace = Workspace()
    if init_net is not None:
        workspace.RunNetOnce(init_net)
    if not isinstance(inputs, Mapping):
        listed = list(predict_net.external_input)
        empty = [name for name in listed if not workspace.HasBlob(name)]
        names = empty if len(empty) == len(inputs) else listed[: len(inputs)]
        inputs = dict(zip(names, inputs, strict=True))
    for name, value in inputs.items():
        workspace.FeedBlob(name, value, predict_net.device_option)
    workspace.RunNetOnce(predict_net)
    return _fetched(workspace, list(predict_net.external_output))


def benchmark_caffe2_model(
    init_net: NetDef | None,
    predict_net: NetDef,
    warmup_iters: int = 3,
    main_iters: int = 10,
    layer_details: bool = True,
) -> float:
    """The milliseconds that one run takes."""
    workspace = Workspace()
    if init_net is not None:
        workspace.RunNetOnce(init_net)
    workspace.CreateNet(predict_net)
    times = workspace.BenchmarkNet(predict_net.name, warmup_iters, main_iters, layer_details)
    return float(times[0])


def load_caffe2_net(file: str | os.PathLike[str]) -> NetDef:
    return read_net(Path(file))


def save_caffe2_net(net: NetDef, file: str | os.PathLike[str], output_txt: bool = False) -> None:
    """With `output_txt`, a copy as text goes to the same name with "txt" appended."""
    Path(file).write_bytes(net.SerializeToString())
    if output_txt:
        Path(f"{file}txt").write_text(str(net), "utf-8")
