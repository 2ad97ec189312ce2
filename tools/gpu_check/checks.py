"""The list of all checks, and the process that works through it."""

import contextlib
import importlib
import itertools
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import torch

import opcore.testing
from gpu_check import models, nets, timing
from gpu_check.cases import kernel_name, kernel_names, read_cases
from gpu_check.sweep import check_kernel
from gpu_check.watching import watching

_PROJECT = Path(__file__).resolve().parents[2]
_FLOATS = ("float32", "float16")
# A name, and a function that raises or returns what the report should say.
Check = tuple[str, Callable[[], str | None]]


def _kernels(device: str, bound: set[str]) -> Iterator[Check]:
    for name, cases in itertools.groupby(read_cases(), lambda case: case.kernel):
        yield name, partial(check_kernel, list(cases), device)
    for (name, build), dtype in itertools.product(nets.BUILDERS.items(), _FLOATS):
        yield f"{name}, {dtype}", partial(nets.check_net, build, dtype, device)
    for name in models.PROGRAMS:
        yield f"the exported program {name}", partial(models.check_program, name, device)
    yield "every kernel has a case", partial(_check_coverage, device, bound)


def _check_coverage(device: str, bound: set[str]) -> str:
    wanted = kernel_names("cuda") & kernel_names(device)
    if "images" not in nets.BUILDERS:
        wanted.discard("ImageInput")
    hint = "Test each on the CPU and run with --record, or use it in tools/gpu_check/nets.py."
    assert wanted <= bound, f"no case for {', '.join(sorted(wanted - bound))}. {hint}"
    return f"{len(wanted)} kernels"


def _backend(target: str) -> Iterator[Check]:
    yield "check_backend", partial(_check_backend, target)
    yield "test_cuda.py", partial(_run_tests, "real" if target == "cuda" else "simulated")


def _check_backend(target: str) -> str:
    """The CPU has no streams, so a dry run checks the stand-in."""
    with _simulated_gpus() if target == "cpu" else contextlib.nullcontext():
        return f"{len(opcore.testing.check_backend('cuda'))} checks"


def _run_tests(which: str) -> str:
    tests = ["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "-k", which]
    command = [sys.executable, *tests, "tests/plugins/torch/test_cuda.py"]
    ended = subprocess.run(command, cwd=_PROJECT, capture_output=True, text=True, timeout=110)
    assert not ended.returncode, (ended.stdout + ended.stderr)[-6000:]
    return ended.stdout.splitlines()[-1]


def _models(device: str) -> Iterator[Check]:
    for name, dtype in itertools.product(models.MODULES, _FLOATS):
        yield f"exported {name}, {dtype}", partial(models.check_module, name, dtype, device)
    yield "ONNX's conformance cases", partial(models.check_conformance_cases, device)


def _timing(target: str) -> Iterator[Check]:
    batches = {"cuda": [1, 32], "cpu": [1], "simulated": []}[target]
    for batch, build in itertools.product(batches, [timing.resnet50, timing.inception]):
        yield f"{build.__name__}, batch {batch}", partial(timing.compare, build, target, batch)


@contextlib.contextmanager
def _simulated_gpus() -> Iterator[Any]:
    stand_in = importlib.import_module("fake_cuda")
    with stand_in.simulated_gpus(2, max_delay=0) as gpus, stand_in.simulated_nccl():
        yield gpus


def work(target: str, parts: Sequence[str], done: int, bound: set[str], parent: Connection) -> None:
    """Send the list of checks, and then the outcome of each from number `done` on.

    None asks for a new process. `bound` names the kernels used on the device so far.
    """

    def note(instruction: Any, blobs: object, thunk: Any) -> Any:
        if instruction.placement.device.type == device:
            used.add(kernel_name(instruction.placement.kernel))
        return thunk

    sys.path.append(str(_PROJECT / "tests"))
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    device = "cpu" if target == "cpu" else "cuda"
    used: set[str] = set()
    lists = {
        "kernels": _kernels(device, bound),
        "backend": _backend(target),
        "models": _models(device),
        "timing": _timing(target),
    }
    checks = [(part, *check) for part in parts for check in lists[part]]
    machine = torch.cuda.get_device_name() if target == "cuda" else target
    versions = f"Python {sys.version.split()[0]}, torch {torch.__version__}, NumPy {np.__version__}"
    parent.send((f"{machine}; {versions}", [check[:2] for check in checks]))
    simulation = _simulated_gpus() if target == "simulated" else contextlib.nullcontext()
    with simulation as gpus, watching(note):
        for *_, check in checks[done:]:
            passed, text = _outcome(check, gpus.violations if gpus else [])
            bound |= used
            parent.send((passed, text, used))
            used.clear()
            if target == "cuda" and not passed and not _is_cuda_usable():
                parent.send(None)
                return


def _is_cuda_usable() -> bool:
    """After a fault inside a kernel, only a new process can go on."""
    try:
        torch.cuda.synchronize()
    except RuntimeError:
        return False
    return True


def _outcome(check: Callable[[], str | None], races: list[str]) -> tuple[bool, str]:
    try:
        text = check()
        assert not races, "; ".join(races[:3])
    except Exception as error:
        is_verdict = isinstance(error, AssertionError | opcore.OpcoreError)
        return False, str(error) if is_verdict else traceback.format_exc(-3)
    finally:
        races.clear()
    return True, text or ""
