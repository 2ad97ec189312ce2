"""Check opcore on a GPU, and print one report within eight minutes. See docs/gpu-check.md."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from gpu_check import packing
from gpu_check.report import Report

PROJECT = Path(__file__).resolve().parent.parent
PARTS = ("kernels", "backend", "models", "timing")


def work(target: str, *arguments: Any) -> None:
    """In a child process. The parent imports nothing that may be missing or may crash."""
    import torch
    from gpu_check import checks

    if target == "cuda" and not torch.cuda.device_count():
        sys.exit("torch sees no GPU. For a dry run, give --device cpu or --device simulated.")
    checks.work(target, *arguments)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cuda", "cpu", "simulated"], default="cuda", help="what to check")
    add("--only", choices=PARTS, nargs="+", default=PARTS, help="the parts to run")
    add("--pack", type=Path, metavar="DIR", help="gather the check and its wheels in a new folder")
    add("--python", default="3.12", help="the version of Python to pack for (3.12)")
    add("--record", action="store_true", help="make the kernels' cases anew, from the tests")
    arguments = parser.parse_args()
    if arguments.pack:
        packing.pack(PROJECT, arguments.pack, arguments.python)
        return 0
    if arguments.record:
        from gpu_check.recording import record

        return record(PROJECT)
    with tempfile.TemporaryDirectory() as site:
        packing.unpack(PROJECT / packing.WHEELS_FOLDER, site)
        report = Report()
        report.collect(work, arguments.device, arguments.only)
    print(report)
    return 0 if report.passed else 1


if __name__ == "__main__":
    sys.exit(main())
