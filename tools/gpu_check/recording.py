"""Making the cases: a few of the calls that the operators' own tests make on the CPU."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import opcore
from gpu_check.cases import Case, kernel_name, kernel_names, write_cases
from gpu_check.watching import watching
from opcore.proto import OperatorDef

_FOLDERS = ("numpy", "onnx", "torch")
# ONNX's conformance data is not ours to keep, and the rest call no operator singly on the CPU.
_LEFT_OUT = ("conformance", "cuda", "export", "native", "random_graphs", "scikit", "thread_state")
_CASES_PER_KERNEL, _MOST_VALUES = 8, 1500


def record(project: Path) -> int:
    """Rewrite the file of cases, if the tests pass. Returns pytest's status."""
    wanted = kernel_names("cuda")
    found: dict[str, dict[frozenset[str], Case]] = defaultdict(dict)

    def watch(instruction: Any, all_blobs: dict[str, Any], thunk: Any) -> Any:
        kernel, device = instruction.placement.kernel, instruction.placement.device
        name = kernel_name(kernel)
        if name not in wanted or device.type != "cpu" or not _is_built_in(kernel):
            return thunk
        blobs = {each: all_blobs[each] for each in instruction.inputs if each}

        def watched() -> Any:
            if not all(_is_small_tensor(blob.value) for blob in blobs.values()):
                return thunk()
            inputs = {each: blob.value.copy() for each, blob in blobs.items()}
            case = Case(name, _unplaced(instruction.definition), inputs)
            result = thunk()
            found[name].setdefault(frozenset(_features(case)), case)
            return result

        return watched

    files = [
        str(path)
        for folder in _FOLDERS
        for path in sorted(project.glob(f"tests/plugins/{folder}/test_*.py"))
        if not any(word in path.name for word in _LEFT_OUT)
    ]
    with watching(watch):
        status = pytest.main(["-q", "--tb=short", *files])
    if not status:
        write_cases(case for name in sorted(found) for case in _most_varied(found[name]))
    return status


def _is_built_in(kernel: opcore.Kernel[..., Any]) -> bool:
    """Tests also declare kernels of their own, some under the names of built-in ones."""
    function = getattr(kernel.function, "func", kernel.function)
    calls_others = kernel.domain == "torch" or kernel.name == "AutogradGradient"
    return function.__module__.startswith("opcore_") and not calls_others


def _is_small_tensor(value: Any) -> bool:
    is_numeric = isinstance(value, np.ndarray) and value.dtype.kind in "fiubV"
    return is_numeric and value.size <= _MOST_VALUES


def _unplaced(definition: OperatorDef) -> OperatorDef:
    copy = OperatorDef()
    copy.CopyFrom(definition)
    for field in "device_option", "engine", "debug_info", "name":
        copy.ClearField(field)
    return copy


def _features(case: Case) -> Iterator[str]:
    """What may lead a kernel down another path."""
    definition = case.definition
    yield f"{len(definition.input)} inputs, {len(definition.output)} outputs"
    yield f"in place: {not set(definition.input).isdisjoint(definition.output)}"
    for argument in definition.arg:
        yield argument.name
        yield f"{argument.name} {argument.i} {argument.s[:20]!r}"
    for x in case.inputs.values():
        yield x.dtype.name
        yield f"rank {x.ndim}" if x.size else "empty"
    yield "plain" if case.is_plain else "special"


def _most_varied(cases: dict[frozenset[str], Case]) -> Iterator[Case]:
    """First one with ordinary floats, and then each time the one with the most new features."""
    seen: set[str] = set()

    def worth(features: frozenset[str]) -> tuple[bool, int]:
        is_ordinary = "plain" in features and not features.isdisjoint({"float32", "float64"})
        return is_ordinary and not seen, len(features - seen)

    for _ in range(_CASES_PER_KERNEL):
        if (best := max(cases, key=worth)) <= seen:
            return
        seen |= best
        yield cases[best]
