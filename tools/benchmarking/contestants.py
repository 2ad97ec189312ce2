"""How each contestant runs a saved workload. Caffe2's older Python imports this too."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Work:
    def __init__(self, folder: Path) -> None:
        described = json.loads((folder / "work.json").read_text())
        self.folder = folder
        self.kind: str = described["kind"]
        self.operators: int = described["operators"]
        # Read on demand, so that no contestant is charged for a second copy of the weights.
        self.values = np.load(folder / "values.npz")
        self.inputs = {name: self.values[name] for name in described["inputs"]}

    def net(self) -> Any:
        from opcore.proto import read_net

        return read_net(self.folder / "net.pb")


def opcore_run(work: Work) -> Callable[[], Any]:
    import opcore

    if work.kind == "model":
        weights = work.folder / "weights.minidb"
        model = opcore.load(work.folder / "net.pb", weights if weights.exists() else None)
        return lambda: model(work.inputs)["y"]
    workspace = opcore.Workspace()
    for name in work.values:
        workspace.feed_blob(name, work.values[name])
    net = workspace.create_net(work.net(), type="async_scheduling")

    def run() -> Any:
        net.run()
        return workspace.fetch_blob("y")

    return run


def caffe2_run(work: Work) -> Callable[[], Any]:
    """The faster of its two main executors."""
    from caffe2.proto import caffe2_pb2
    from caffe2.python import workspace

    def run(name: str) -> Any:
        for each, value in work.inputs.items() if work.kind == "model" else ():
            workspace.FeedBlob(each, value)
        workspace.RunNet(name)
        return workspace.FetchBlob("y")

    def feed() -> None:
        for name in work.values:
            workspace.FeedBlob(name, work.values[name])

    def seconds(name: str) -> float:
        start = time.perf_counter()
        run(name)
        return time.perf_counter() - start

    feed()
    types = ["simple", "async_scheduling"]
    for name in types:
        net = caffe2_pb2.NetDef.FromString((work.folder / "net.pb").read_bytes())
        net.name, net.type, net.num_workers = name, name, CORES
        workspace.CreateNet(net)
    best = min(types, key=lambda name: min(seconds(name) for _ in range(3)))
    feed()  # Training has changed the weights.
    return partial(run, best)


def dask_run(work: Work) -> Callable[[], Any]:
    from dask.threaded import get

    functions = {"Add": np.add, "Tanh": np.tanh, "Sum": lambda *xs: reduce(np.add, xs)}
    tasks = {op.output[0]: (functions[op.type], *op.input) for op in work.net().op}
    return partial(get, {**work.inputs, **tasks}, "y", num_workers=CORES)


def torch_run(work: Work) -> Callable[[], Any]:
    import torch

    values = {name: torch.from_numpy(work.values[name]) for name in work.values}
    operators = list(work.net().op)
    last = next(index for index, op in enumerate(operators) if "y" in op.output)
    forward = _torch_function(operators[: last + 1], values)
    if work.kind != "training":
        return torch.inference_mode()(lambda: forward().numpy())
    trained = [values[op.output[0]] for op in operators if op.type == "WeightedSum"]
    optimizer = torch.optim.SGD([each.requires_grad_() for each in trained], lr=0.01)

    def step() -> Any:
        optimizer.zero_grad()
        (loss := forward()).backward()
        optimizer.step()
        return loss.item()

    return step


def _torch_function(operators: list[Any], values: dict[str, Any]) -> Callable[[], Any]:
    """Straight-line code, as a user would write it: an interpreter's loop would slow torch down."""
    import torch

    calls = {
        "Add": "{0} + {1}",
        "AveragePool": "{0}.mean((2, 3))",
        "Conv": "F.conv2d({0}, {1}, None, {stride}, {pad})",
        "FC": "F.linear({0}, {1}, {2})",
        "MaxPool": "F.max_pool2d({0}, {kernel}, {stride}, {pad})",
        "Relu": "{0}.relu_()",
        "SoftmaxWithLoss": "F.cross_entropy({0}, {1}.long())",
        "SpatialBN": "F.batch_norm({0}, {3}, {4}, {1}, {2})",
        "Tanh": "{0}.tanh()",
    }
    last_reader = {name: op for op in operators for name in op.input if name not in values}
    lines = ["def forward():"]
    for op in operators:
        call = " + ".join(op.input) if op.type == "Sum" else calls[op.type]
        lines.append(f"{op.output[-1]} = {call.format(*op.input, **_arguments(op))}")
        lines += [f"del {name}" for name in set(op.input) if last_reader.get(name) is op]
    scope: dict[str, Any] = {**values, "F": torch.nn.functional}
    exec("\n ".join([*lines, "return y"]), scope)
    forward: Callable[[], Any] = scope["forward"]
    return forward


def _arguments(op: Any) -> dict[str, int]:
    return {each.name: each.i for each in op.arg}


def write_onnx(work: Work) -> None:
    """Done beforehand, so that ONNX Runtime is not charged for the conversion."""
    from onnx import TensorProto, helper, numpy_helper

    types = {"AveragePool": "GlobalAveragePool", "SpatialBN": "BatchNormalization", "FC": "Gemm"}
    nodes = []
    current: dict[str, str] = {}
    for index, op in enumerate(work.net().op):
        inputs, given = [current.get(name, name) for name in op.input], _arguments(op)
        attributes: dict[str, Any] = {"transB": 1} if op.type == "FC" else {}
        if "kernel" in given:
            attributes["kernel_shape"] = [given["kernel"]] * 2
            attributes.update(strides=[given["stride"]] * 2, pads=[given["pad"]] * 4)
        # ONNX lets a name be written only once.
        output = current[op.output[0]] = "y" if op.output[0] == "y" else f"n{index}"
        if op.type == "AveragePool":
            nodes.append(helper.make_node("Flatten", [f"pooled{index}"], [output]))
            output = f"pooled{index}"
        node = helper.make_node(types.get(op.type, op.type), inputs, [output], **attributes)
        nodes.insert(len(nodes) - (op.type == "AveragePool"), node)
    declare = partial(helper.make_tensor_value_info, elem_type=TensorProto.FLOAT)
    graph = helper.make_graph(
        nodes,
        "workload",
        [declare(name, shape=value.shape) for name, value in work.inputs.items()],
        [declare("y", shape=None)],
        [numpy_helper.from_array(work.values[n], n) for n in work.values if n not in work.inputs],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (work.folder / "model.onnx").write_bytes(model.SerializeToString())


def onnxruntime_run(work: Work) -> Callable[[], Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    path, providers = str(work.folder / "model.onnx"), ["CPUExecutionProvider"]
    session = onnxruntime.InferenceSession(path, options, providers=providers)
    return lambda: session.run(None, work.inputs)[0]


# Each one's set-up, the modules that it needs, and the kinds of workload that it can run.
CONTESTANTS = {
    "opcore": (opcore_run, ["opcore"], ("graph", "model", "training")),
    "Caffe2": (caffe2_run, [], ("graph", "model", "training")),
    "Dask": (dask_run, ["dask"], ("graph",)),
    "torch": (torch_run, ["torch"], ("graph", "model", "training")),
    "ONNX Runtime": (onnxruntime_run, ["onnxruntime", "onnx"], ("graph", "model")),
}
