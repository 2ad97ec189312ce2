"""A folder from which the check starts on a machine that has no package index."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

_NEEDED = ("array-api-compat", "importlib-metadata", "ml_dtypes", "onnx", "pytest-timeout")
# The machine has these, and torch and rich. pip gathers them as dependencies all the same.
_PRESENT = ("numpy", "pluggy", "protobuf", "pytest")
_PLATFORMS = ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64")
_COPIED = (
    *("pyproject.toml", "docs/devices.md", "tools/check_gpu.py", "tools/gpu_check/*.*"),
    *("tests/*.py", "tests/plugins/torch/test_cuda.py"),
)
WHEELS_FOLDER = "wheels"


def pack(project: Path, folder: Path, python: str) -> None:
    if folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} is not empty. Name a new folder.")
    pip, wheels = [sys.executable, "-m", "pip", "--quiet"], folder / WHEELS_FOLDER
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", wheels, project], check=True)
    download = [*pip, "download", "--only-binary=:all:", f"--dest={wheels}"]
    download += [f"--python-version={python}", *(f"--platform={each}" for each in _PLATFORMS)]
    subprocess.run([*download, f"--constraint={project / 'constraints.txt'}", *_NEEDED], check=True)
    for name in _PRESENT:
        for wheel in wheels.glob(f"{name}-*.whl"):
            wheel.unlink()
    for path in (path for pattern in _COPIED for path in project.glob(pattern)):
        copy = folder / path.relative_to(project)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    size = sum(path.stat().st_size for path in folder.rglob("*")) / 2**20
    print(f"{folder} has {size:.1f} MiB. Start it with: python {folder / 'tools/check_gpu.py'}")


def unpack(wheels: Path, site: str) -> None:
    """Make them importable here and in child processes. This needs no pip, and installs nothing.

    A package that the machine has is left to it, since that suits its NumPy and protobuf.
    """
    for wheel in wheels.glob("*.whl"):
        name = wheel.name.partition("-")[0]
        if name == "opcore" or not any(importlib.metadata.distributions(name=name)):
            _require_this_python(wheel)
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(site)
    sys.path.insert(0, site)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [site, os.environ.get("PYTHONPATH")]))


def _require_this_python(wheel: Path) -> None:
    """A wheel of the stable ABI suits later versions too."""
    if tag := re.search(r"-cp3(\d+)-(abi3)?", wheel.name):
        packed, running = int(tag[1]), sys.version_info.minor
        if running < packed or (running > packed and not tag[2]):
            sys.exit(f"{wheel.name} is for another Python. Pack again with --python 3.{running}.")
