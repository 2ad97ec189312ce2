"""Running operators on a device and on the CPU, and comparing what they give."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import opcore
from gpu_check.cases import Case
from opcore.proto import NetDef, OperatorDef, caffe2_pb2

# By the bytes of the narrowest float that takes part. It is relative to a result's largest value.
_TOLERANCES = {1: 0.26, 2: 2e-2, 4: 1e-4, 8: 1e-6}
# A stated limit of torch. A kernel may refuse these, but not give a wrong result.
_WITHOUT_ARITHMETIC = {"uint16", "uint32", "uint64"}


def run_operators(
    operators: Sequence[OperatorDef], inputs: Mapping[str, Any], device: str
) -> dict[str, Any]:
    """All the tensors that they leave, the inputs included."""
    device_type = caffe2_pb2.PROTO_CUDA if device == "cuda" else caffe2_pb2.PROTO_CPU
    option, workspace = opcore.DeviceOption(device_type, random_seed=1), opcore.Workspace()
    for name, value in inputs.items():
        workspace.feed_blob(name, value, option)
    workspace.run(NetDef(op=operators, device_option=option))
    blobs = workspace.blobs.items()
    return {name: blob.fetch() for name, blob in blobs if hasattr(blob.value, "shape")}


def assert_same(
    got: Mapping[str, Any], wanted: Mapping[str, Any], inputs: Sequence[Any] = ()
) -> None:
    """The same names, dtypes, shapes and special values, and numbers that are close."""
    assert got.keys() == wanted.keys(), f"it gives {sorted(got)}, not {sorted(wanted)}"
    floats = [x for x in (*inputs, *wanted.values()) if _is_float(x)]
    tolerance = _TOLERANCES[min((x.itemsize for x in floats), default=8)]
    for name, theirs in wanted.items():
        mine = got[name]
        if not isinstance(theirs, np.ndarray):
            np.testing.assert_equal(mine, theirs, name)
            continue
        types = [f"{x.dtype}{list(x.shape)}" for x in (mine, theirs)]
        assert types[0] == types[1], f"{name} is {types[0]}, not {types[1]}"
        if _is_float(theirs):
            mine, theirs = mine.astype(float), theirs.astype(float)
            # A result near 0 may be the difference of larger terms, but a huge one excuses nothing.
            scale = np.clip(abs(theirs[np.isfinite(theirs)]).max(initial=0), 0.1, 100)
            np.testing.assert_allclose(mine, theirs, tolerance, tolerance * scale, err_msg=name)
        else:
            np.testing.assert_array_equal(mine, theirs, name)


def _is_float(value: Any) -> bool:
    return isinstance(value, np.ndarray) and "float" in value.dtype.name


def check_kernel(cases: Sequence[Case], device: str) -> str:
    """Returns which of the wide unsigned dtypes, if any, the device refuses."""
    faults, refused = [], set()
    for case in cases:
        for inputs in _variants(case):
            try:
                wanted = run_operators([case.definition], inputs, "cpu")
            except opcore.OperatorError:
                if inputs is case.inputs:
                    raise
                continue  # The CPU's kernel does not take this dtype.
            try:
                got = run_operators([case.definition], inputs, device)
                assert_same(got, wanted, list(inputs.values()))
            except Exception as error:
                unsigned = {x.dtype.name for x in inputs.values()} & _WITHOUT_ARITHMETIC
                if unsigned and isinstance(error, opcore.OperatorError):
                    refused |= unsigned
                    continue
                types = ", ".join(f"{x.dtype}{list(x.shape)}" for x in inputs.values())
                faults.append(f"of {types}: {' '.join(str(error).split())[:400]}")
    assert not faults, "\n".join(faults)
    return f"it refuses {', '.join(sorted(refused))}" if refused else ""


def _variants(case: Case) -> Iterator[dict[str, Any]]:
    """The inputs as they were recorded, and with their floats in each narrower dtype."""
    yield case.inputs
    for dtype in np.dtype("float32"), np.dtype("float16"):
        wider = [n for n, x in case.inputs.items() if _is_float(x) and x.itemsize > dtype.itemsize]
        if wider and case.is_plain:
            yield case.inputs | {name: case.inputs[name].astype(dtype) for name in wider}
