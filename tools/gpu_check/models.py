"""Whole models from torch.export and from ONNX's conformance suite, on a device and on the CPU."""

import importlib
import re
from typing import Any

import numpy as np
import torch
from torch import nn

import opcore
from gpu_check.sweep import assert_same

# Programs of the project's tests, with the shapes of their input `x`.
PROGRAMS = {"residual": (2, 3, 4, 4), "writes": (4, 3), "control": (3,)}
# Random draws, an operator that is missing, and the limits of torch that docs/onnx.md states.
_LEFT_OUT = re.compile(
    r"_expanded|bernoulli|_gradient_|uint(16|32|64)|bitwise_not_3d|mod_fmod_0_signed_zero|pow_types"
)


def _compare(source: Any, feed: dict[str, Any], device: str, **options: Any) -> None:
    got, wanted = (opcore.load(source, device=each, **options)(feed) for each in (device, "cpu"))
    assert_same(got, wanted, list(feed.values()))


def check_program(name: str, device: str) -> None:
    programs = importlib.import_module("exported_programs")
    feed = {"x": programs.floats(*PROGRAMS[name]).numpy()}
    feed |= {"limit": np.array(2)} if name == "control" else {}
    _compare(programs.program(name), feed, device)


def _convolutions() -> nn.Module:
    layers = nn.Conv1d(8, 16, 3, padding=1), nn.BatchNorm1d(16), nn.ReLU(), nn.MaxPool1d(2)
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(16 * 16, 10), nn.Softmax(1))


def _transformer() -> nn.Module:
    return nn.Sequential(*(nn.TransformerEncoderLayer(32, 4, 64) for _ in range(2)))


MODULES = {"convolutions": _convolutions, "transformer": _transformer}


def check_module(name: str, dtype: str, device: str) -> None:
    """Against the module itself, in torch's eager mode on the CPU."""
    torch.manual_seed(0)
    module = MODULES[name]().eval().to(getattr(torch, dtype))
    x = torch.randn(4, 8, 32).to(getattr(torch, dtype))
    model = opcore.load(torch.export.export(module, (x,)), device=device)
    assert_same(model(input=x.numpy()), {model.outputs[0]: module(x).detach().numpy()})


def check_conformance_cases(device: str) -> str:
    import onnx
    from onnx.backend.test.case import node

    faults, cases = [], node.collect_testcases()
    cases = [case for case in cases if not _LEFT_OUT.search(case.name)]
    compared = 0
    for case in cases:
        assert case.model is not None
        assert case.data_sets is not None
        values = [
            onnx.numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x
            for x in case.data_sets[0][0]
        ]
        try:
            on_cpu = opcore.load(case.model, optimize=False)
            feed = dict(zip(on_cpu.inputs, values, strict=True))
            on_cpu(feed)
        except opcore.OpcoreError:
            continue  # Such as decoding an image without Pillow. The count shows these.
        try:
            _compare(case.model, feed, device, optimize=False)
            compared += 1
        except Exception as error:
            faults.append(f"{case.name}: {' '.join(str(error).split())[:300]}")
    assert compared, "no case could be compared"
    assert not faults, "\n".join(faults)
    return f"{compared} of {len(cases)} cases run on the CPU, and give the same on {device}"
