"""The nets that are measured, with seeded values. Each has one output, named "y"."""

import json
import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from opcore.proto import NetDef, make_argument
from opcore.storage import save_blobs


class Workload:
    """`kind` is "graph" (run in place), "model" (fed and fetched) or "training"."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.net = NetDef(name=kind, external_output=["y"])
        self.values: dict[str, Any] = {}
        self._inputs: list[str] = []
        self._rng = np.random.default_rng(0)

    def add(self, kind: str, inputs: list[str], *outputs: str, **arguments: Any) -> str:
        outputs = outputs or (f"t{len(self.net.op)}",)
        arg = [make_argument(name, value) for name, value in arguments.items()]
        self.net.op.add(type=kind, input=inputs, output=outputs, arg=arg)
        return outputs[0]

    def constant(self, value: Any) -> str:
        name = f"v{len(self.values)}"
        self.values[name] = value
        return name

    def weight(self, *shape: int, around: float = 0, spread: float = 0) -> str:
        spread = spread or math.sqrt(3 / math.prod(shape[1:]))
        values = self._rng.uniform(around - spread, around + spread, shape)
        return self.constant(values.astype(np.float32))

    def input(self, *shape: int) -> str:
        self._inputs.append(self.weight(*shape, spread=1))
        return self._inputs[-1]

    def finish(self) -> "Workload":
        """Make the last result the output, or the sum of all unread ones, so that none is dead."""
        read = {name for op in self.net.op for name in op.input}
        unread = [op.output[0] for op in self.net.op if op.output[0] not in read]
        if len(unread) > 1:
            self.add("Sum", unread)
        self.net.op[-1].output[0] = "y"
        return self

    def save(self, folder: Path) -> None:
        (folder / "net.pb").write_bytes(self.net.SerializeToString())
        described = {"kind": self.kind, "inputs": self._inputs, "operators": len(self.net.op)}
        (folder / "work.json").write_text(json.dumps(described))
        np.savez(folder / "values.npz", **self.values)
        if self.kind == "model":
            weights = {name: v for name, v in self.values.items() if name not in self._inputs}
            if weights:
                save_blobs(folder / "weights.minidb", weights)


def line(count: int, size: int = 4) -> Workload:
    work = Workload("graph")
    last, step = work.input(size), work.input(size)
    for _ in range(count):
        last = work.add("Add", [last, step])
    return work.finish()


def fan(count: int, size: int = 4) -> Workload:
    work = Workload("graph")
    sources = [work.input(size), work.input(size)]
    for _ in range(count):
        work.add("Add", sources)
    return work.finish()


def ladder(count: int, size: int = 4) -> Workload:
    """Two rails, of which each step needs both steps before it."""
    work = Workload("graph")
    rails = [work.input(size), work.input(size)]
    for _ in range(count // 2):
        rails = [work.add("Max", rails), work.add("Min", rails)]
    return work.finish()


def random_graph(count: int, size: int = 4) -> Workload:
    work, rng = Workload("graph"), random.Random(0)
    names = [work.input(size) for _ in range(8)]
    for _ in range(count):
        names.append(work.add("Add", rng.sample(names, 2)))
    return work.finish()


def branches(count: int = 8, depth: int = 8, size: int = 1 << 18, kind: str = "graph") -> Workload:
    work = Workload(kind)
    for _ in range(count):
        last = work.input(size)
        for _ in range(depth):
            last = work.add("Tanh", [last])
    return work.finish()


def _perceptron(work: Workload, batch: int, widths: list[int]) -> str:
    last = work.input(batch, widths[0])
    for index, width in enumerate(widths[1:]):
        last = work.add("Relu", [last]) if index else last
        weights = [work.weight(width, widths[index]), work.weight(width, spread=0.1)]
        last = work.add("FC", [last, *weights])
    return last


def small_model() -> Workload:
    work = Workload("model")
    _perceptron(work, 1, [64, 128, 128, 10])
    return work.finish()


def perceptron_training(batch: int = 128) -> Workload:
    """One step of plain gradient descent. The backward half comes after the loss, "y"."""
    work = Workload("training")
    scores = _perceptron(work, batch, [784, 1024, 1024, 10])
    forward = list(work.net.op)
    labels = work.constant(np.arange(batch, dtype=np.int32) % 10)
    one, rate = (work.constant(np.array([value], np.float32)) for value in (1, -0.01))
    work.add("SoftmaxWithLoss", [scores, labels], "p", "y")
    seed = work.add("ConstantFill", ["y"], value=1.0)
    gradient = work.add("SoftmaxWithLossGradient", [scores, labels, "p", seed])
    for op in reversed(forward):
        if op.type == "Relu":
            gradient = work.add("ReluGradient", [op.output[0], gradient])
            continue
        x, w, b = op.input
        wanted = [w, b] if op is forward[0] else [w, b, x]
        work.add("FCGradient", [x, w, gradient], *(f"{name}_grad" for name in wanted))
        for name in (w, b):
            work.add("WeightedSum", [name, one, f"{name}_grad", rate], name)
        gradient = f"{x}_grad"
    return work


def resnet50() -> Workload:
    work = Workload("model")

    def convolve(x: str, before: int, after: int, size: int, stride: int = 1) -> str:
        filters = work.weight(after, before, size, size)
        x = work.add("Conv", [x, filters], kernel=size, stride=stride, pad=size // 2)
        statistics = [work.weight(after, around=centre, spread=0.1) for centre in (1, 0, 0, 1)]
        return work.add("SpatialBN", [x, *statistics], is_test=1)

    def relu(x: str) -> str:
        return work.add("Relu", [x], x)

    x, channels = relu(convolve(work.input(1, 3, 224, 224), 3, 64, 7, 2)), 64
    x = work.add("MaxPool", [x], kernel=3, stride=2, pad=1)
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = relu(convolve(x, channels, width, 1))
            y = convolve(relu(convolve(y, width, width, 3, stride)), width, 4 * width, 1)
            shortcut = x if block else convolve(x, channels, 4 * width, 1, stride)
            x, channels = relu(work.add("Sum", [y, shortcut])), 4 * width
    x = work.add("AveragePool", [x], global_pooling=1)
    work.add("FC", [x, work.weight(1000, channels), work.weight(1000, spread=0.1)])
    return work.finish()


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "1,000 tiny Adds, at random": lambda: random_graph(1000),
    "1,000 tiny Adds, in a line": lambda: line(1000),
    "1,000 Adds of 16 KiB": lambda: random_graph(1000, 4096),
    "8 branches of 1 MiB Tanh": branches,
    "The same, as a loaded model": lambda: branches(kind="model"),
    "Small perceptron, one sample": small_model,
    "Perceptron, a training step": perceptron_training,
    "ResNet-50, one image": resnet50,
}
SHAPES: dict[str, Callable[[int], Workload]] = {
    "Line": line,
    "Fan": fan,
    "Ladder": ladder,
    "Random": random_graph,
}
