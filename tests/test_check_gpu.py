"""tools/check_gpu.py: its sweep of every CUDA kernel on the stand-in, and that it can fail."""

import dataclasses
import importlib
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import opcore
from fake_cuda import simulated_gpus

TOOLS = Path(__file__).parent.parent / "tools"


@pytest.fixture
def tool(monkeypatch):
    """Imports a part of the tool."""
    monkeypatch.syspath_prepend(TOOLS)
    return lambda name: importlib.import_module(f"gpu_check.{name}")


def test_every_cuda_kernel_gives_on_the_stand_in_what_it_gives_on_the_cpu():
    command = [sys.executable, TOOLS / "check_gpu.py", "--device=simulated", "--only=kernels"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=280)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert int(re.search(r"every kernel has a case\s+(\d+) kernels", ended.stdout)[1]) > 500


def test_a_kernel_that_is_wrong_only_in_float16_fails(tool):
    def negative(x):
        return -x * (1.1 if x.itemsize == 2 else 1)

    cases = [case for case in tool("cases").read_cases() if case.kernel == "Negative"]
    with simulated_gpus(1, max_delay=0):
        registry = opcore.default_registry()
        right = registry.kernel("Negative", "cuda")
        registry.add(dataclasses.replace(right, function=negative, overrides=True))
        with pytest.raises(AssertionError, match=r"^of float16\S* .*Not equal"):
            tool("sweep").check_kernel(cases, "cuda")


def test_a_kernel_without_a_case_fails(tool):
    others = tool("cases").kernel_names("cuda") - {"Relu", "ai.onnx::Clip-11"}
    with pytest.raises(AssertionError, match=r"no case for Relu, ai\.onnx::Clip-11\. "):
        tool("checks")._check_coverage("cuda", others)


def test_the_report_goes_on_after_a_failure_and_a_crash(tool, tmp_path, monkeypatch):
    (tmp_path / "crashing_checks.py").write_text("""
import os
def work(target, parts, done, bound, parent):
    names = ["fails", "spoils", "crashes", "passes"]
    parent.send((target, [("part", name) for name in names]))
    for name in names[done:]:
        if name == "crashes":
            os._exit(1)
        parent.send((name == "passes", " ".join(sorted(bound)), {name}))
        if name == "spoils":
            return parent.send(None)
""")
    monkeypatch.syspath_prepend(tmp_path)
    report = tool("report").Report()
    report.collect(importlib.import_module("crashing_checks").work, "machine", ["part"])
    assert not report.passed
    assert " ".join(str(report).split()).startswith(
        "machine FAILED: fails FAILED: spoils FAILED: crashes its process ended "
        "ok: passes fails spoils part: 1 of 4 passed FAILED in"
    )


def test_unpacking_leaves_out_what_the_machine_has_but_never_opcore(tool, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "")
    for name in "opcore", "numpy", "absent":
        with zipfile.ZipFile(tmp_path / f"{name}-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}.txt", "")
    tool("packing").unpack(tmp_path, site := str(tmp_path / "site"))
    assert sorted(os.listdir(site)) == ["absent.txt", "opcore.txt"]
    assert sys.path[0] == os.environ["PYTHONPATH"] == site


def test_wheels_for_another_python_are_refused_by_name(tool, tmp_path):
    (tmp_path / "absent-1-cp37-cp37m-linux_x86_64.whl").touch()
    with pytest.raises(SystemExit, match=f"again with --python 3.{sys.version_info.minor}"):
        tool("packing").unpack(tmp_path, str(tmp_path / "site"))
