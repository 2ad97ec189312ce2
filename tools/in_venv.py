"""Run Python in the project's own virtual environment, making that first if need be.

    python tools/in_venv.py examples/shapes.py
    python tools/in_venv.py -m pytest

The environment is .venv, with opcore, its caffe2 package and its OpenCL backend installed from this
folder, the extras for tests, linting and the manual, and the versions of constraints.txt. It needs
only Python 3.11 or later.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PROJECTS = [".[test,lint,docs]", "./plugins/opcore-caffe2", "./plugins/opcore-opencl[pocl]"]
RECIPES = ["constraints.txt", "pyproject.toml"]
RECIPES += ["plugins/opcore-caffe2/pyproject.toml", "plugins/opcore-opencl/pyproject.toml"]


def prepare() -> None:
    digest = hashlib.sha256(bytes(ROOT) + b"".join((ROOT / f).read_bytes() for f in RECIPES))
    stamp = HOME / "installed-from"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == digest.hexdigest():
        return
    print(f"Installing into {HOME}; this takes a few minutes, once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    editable = [word for project in PROJECTS for word in ("--editable", project)]
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"]
    if subprocess.call([*install, "--no-compile", *editable], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's messages are above.")
    # pip would compile on one core. Like pip, this passes over files that are for other Pythons.
    subprocess.call([PYTHON, "-W", "ignore", "-m", "compileall", "-qq", "-j", "0", HOME])
    stamp.write_text(digest.hexdigest())


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("opcore needs Python 3.11 or later.")
    prepare()
    path = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", "")])
    sys.exit(subprocess.call([PYTHON, *sys.argv[1:]], env={**os.environ, "PATH": path}))
