"""Race opcore against the peers that are installed. docs/performance.md gives the method."""

import argparse
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from benchmarking import measuring, report
from benchmarking.contestants import CONTESTANTS
from benchmarking.pretrained import PRETRAINED
from benchmarking.workloads import SHAPES, WORKLOADS, resnet50

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--caffe2", metavar="PYTHON", help="a Python that has the real Caffe2")
    parser.add_argument("--write", action="store_true", help="update the page and its chart")
    arguments = parser.parse_args()
    if arguments.write and not find_spec("matplotlib"):
        parser.error("--write needs matplotlib")
    pythons = {}
    for name, (_, modules, _) in CONTESTANTS.items():
        if name == "Caffe2" and arguments.caffe2:
            found = shutil.which(arguments.caffe2) or parser.error(f"no program {arguments.caffe2}")
            pythons[name] = os.path.abspath(found)
        elif modules and all(map(find_spec, modules)):
            pythons[name] = sys.executable
        else:
            print(f"{name} is left out: it needs {' and '.join(modules) or '--caffe2'}")

    machine, races = report.machine(), {}
    for name, build in WORKLOADS.items():
        if build is resnet50 and "torch" not in pythons:
            continue  # opcore's convolutions need it.
        print(f"{name} ...", file=sys.stderr)
        races[name] = measuring.race(build(), pythons)
    for name, model in PRETRAINED.items():
        if {"torch", model.peer} <= pythons.keys() and all(map(find_spec, model.needs)):
            print(f"{name} ...", file=sys.stderr)
            races[name] = measuring.race_pretrained(model)
        else:
            print(f"{name} is left out: it needs torch, {model.peer} and {model.needs[0]}")
    growths = {name: measuring.growth(shape) for name, shape in SHAPES.items()}
    text = report.tables(races, growths, machine)
    print(text)
    if arguments.write:
        PAGE.write_text(report.between_markers(PAGE.read_text("utf-8"), text), "utf-8")
        report.draw(races, PAGE.with_suffix(".svg"))


if __name__ == "__main__":
    main()
