"""How many cores the process may use."""

import contextlib
import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

_PROCESS, _GROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")


def core_count() -> int:
    """The cores that this thread may run on, or the container's CPU quota if that is fewer.

    The quota is rounded up, and is read once. A plugin with threads of its own should keep to it.
    """
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min(cores, _quota() or cores)


@cache
def _quota() -> int | None:
    """The tightest, since a control group is also bound by each group around it."""
    version_2 = _quotas("", "cpu.max")
    version_1 = _quotas("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([*version_2, *version_1], default=None)


def _quotas(controller: str, *files: str) -> Iterator[int]:
    group = _own_group(controller)
    for each in group, *group.parents:
        folder = _GROUPS / controller / each
        # No limit is written as "max" or as -1.
        with contextlib.suppress(ValueError):
            quota, period = map(int, " ".join(_read(folder / name) for name in files).split())
            if quota > 0 and period > 0:
                yield math.ceil(quota / period)


def _own_group(controller: str) -> PurePosixPath:
    """Its path below the controller's folder. Version 2 has one folder, with no name."""
    entries = (line.split(":", 2) for line in _read(_PROCESS / "cgroup").splitlines())
    paths = (path for _, names, path in entries if controller in names.split(","))
    group = PurePosixPath(next(paths, "/"))
    # A container may be shown only a part of the tree.
    folder = os.path.realpath(_GROUPS / controller)
    mounts = (line.split()[3:5] for line in _read(_PROCESS / "mountinfo").splitlines())
    top = {point: root for root, point in mounts}.get(folder, "/")
    return group.relative_to(top if group.is_relative_to(top) else "/")


def _read(file: Path) -> str:
    try:
        return file.read_text(errors="surrogateescape")
    except OSError:
        return ""
