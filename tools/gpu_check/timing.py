"""Timing two nets beside torch's eager mode, once they are seen to give its results.

Each figure is the best of several rounds of inference, in which the contenders take turns.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

import opcore

ROUNDS, RUNS = 5, 5
# The widths of each module's 1x1, reducing, 3x3, reducing, 5x5 and pooling convolutions.
INCEPTION_STAGES = [
    [(64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)],
    [
        (192, 96, 208, 16, 48, 64),
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ],
    [(256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)],
]


class Twins:
    """Builds a net and the same calls of torch, layer by layer."""

    def __init__(self, device: str, batch: int) -> None:
        self._device = device
        self.net = opcore.Net("net")
        self.weights: dict[str, torch.Tensor] = {}
        self._calls: list[tuple[Callable[..., torch.Tensor], list[str], str]] = []
        self._channels = {self._weight(torch.randn(batch, 3, 224, 224), "image"): 3}

    def _weight(self, value: torch.Tensor, name: str = "") -> str:
        name = name or f"w{len(self.weights)}"
        self.weights[name] = value.to(self._device)
        return name

    def layer(
        self, kind: str, eager: Callable[..., torch.Tensor], inputs: list[str], **arguments: Any
    ) -> str:
        y = f"y{len(self._calls)}"
        getattr(self.net, kind)(inputs, [y, f"{y}_sizes"] if kind == "Concat" else y, **arguments)
        self._calls.append((eager, inputs, y))
        self._channels[y] = self._channels[inputs[0]]
        return y

    def conv(self, x: str, width: int, kernel: int, stride: int = 1) -> str:
        depth, pad = self._channels[x], kernel // 2
        w = self._weight(torch.randn(width, depth, kernel, kernel) / (kernel * depth**0.5))
        eager = partial(functional.conv2d, stride=stride, padding=pad)
        y = self.layer("Conv", eager, [x, w], kernel=kernel, stride=stride, pad=pad)
        self._channels[y] = width
        return y

    def norm(self, x: str) -> str:
        vectors = [self._weight(torch.rand(self._channels[x]) + 0.5) for _ in range(4)]
        return self.layer(
            "SpatialBN",
            lambda x, scale, bias, mean, var: functional.batch_norm(x, mean, var, scale, bias),
            [x, *vectors],
            is_test=1,
        )

    def relu(self, x: str) -> str:
        return self.layer("Relu", torch.relu, [x])

    def pool(self, x: str, stride: int) -> str:
        eager = partial(functional.max_pool2d, kernel_size=3, stride=stride, padding=1)
        return self.layer("MaxPool", eager, [x], kernel=3, stride=stride, pad=1)

    def concat(self, xs: list[str]) -> str:
        y = self.layer("Concat", lambda *parts: torch.cat(parts, 1), xs)
        self._channels[y] = sum(self._channels[x] for x in xs)
        return y

    def classify(self, x: str) -> str:
        eager = partial(torch.mean, dim=(2, 3), keepdim=True)
        return self.conv(self.layer("AveragePool", eager, [x], global_pooling=1), 1000, 1)

    def run_eagerly(self) -> torch.Tensor:
        values = dict(self.weights)
        for function, inputs, output in self._calls:
            values[output] = y = function(*(values[name] for name in inputs))
        if y.is_cuda:
            torch.cuda.synchronize(y.device)
        return y


def resnet50(t: Twins) -> str:
    x = t.pool(t.relu(t.norm(t.conv("image", 64, 7, 2))), 2)
    for width, blocks, stride in (64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2):
        for block in range(blocks):
            y = t.relu(t.norm(t.conv(x, width, 1)))
            y = t.relu(t.norm(t.conv(y, width, 3, 1 if block else stride)))
            y = t.norm(t.conv(y, 4 * width, 1))
            shortcut = x if block else t.norm(t.conv(x, 4 * width, 1, stride))
            x = t.relu(t.layer("Sum", torch.add, [y, shortcut]))
    return t.classify(x)


def inception(t: Twins) -> str:
    def unit(x: str, width: int, kernel: int, stride: int = 1) -> str:
        return t.relu(t.conv(x, width, kernel, stride))

    x = unit(unit(t.pool(unit("image", 64, 7, 2), 2), 64, 1), 192, 3)
    for stage in INCEPTION_STAGES:
        x = t.pool(x, 2)
        for one, before_three, three, before_five, five, pooled in stage:
            wide = [
                unit(unit(x, before_three, 1), three, 3),
                unit(unit(x, before_five, 1), five, 5),
            ]
            x = t.concat([unit(x, one, 1), *wide, unit(t.pool(x, 1), pooled, 1)])
    return t.classify(x)


def compare(build: Callable[[Twins], str], device: str, batch: int) -> str:
    twins = Twins(device, batch)
    output = build(twins)
    option = opcore.DeviceOption(1 if device == "cuda" else 0)
    twins.net.Proto().device_option.CopyFrom(option)
    contenders: dict[str, Callable[[], object]] = {"torch eager": twins.run_eagerly}
    for net_type, streams in ("simple", 1), ("async_scheduling", 1), ("async_scheduling", 4):
        ws = opcore.Workspace()
        for name, value in twins.weights.items():
            ws.feed_blob(name, value.cpu().numpy(), option)
        net = ws.create_net(twins.net, type=net_type, streams_per_device=streams)
        net.run()
        expected = twins.run_eagerly().cpu().numpy()
        np.testing.assert_allclose(ws.fetch_blob(output), expected, atol=1e-3 * abs(expected).max())
        contenders[f"{net_type}, streams: {streams}"] = partial(ws.run, net)
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            started = time.perf_counter()
            for _ in range(RUNS):
                run()
            best[name] = min(best[name], (time.perf_counter() - started) / RUNS)
    return "\n".join(
        f"{name:30} {seconds * 1e3:8.2f} ms {seconds / best['torch eager']:6.2f} x"
        for name, seconds in best.items()
    )
