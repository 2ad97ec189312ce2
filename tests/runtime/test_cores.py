"""The count of cores under the CPU quotas of control groups."""

import os

import pytest

import opcore
from opcore import _cores


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("groups", "top", "files", "cores"),
    [
        ("", "/", {}, 16),
        ("0::/", "/", {"cpu.max": "max 100000"}, 16),
        ("0::/", "/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", "/", {"cpu.max": "1000 100000"}, 1),
        ("0::/", "/", {"cpu.max": "6400000 100000"}, 16),
        ("0::/", "/", {"cpu.max": "nonsense"}, 16),
        ("0::/a/b", "/", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "400000 100000"}, 2),
        ("0::/a/b", "/", {"a/b/cpu.max": "400000 100000", "c/cpu.max": "100000 100000"}, 4),
        ("3:cpuset:/c\n2:cpu,cpuacct:/a/b", "/", version_1("cpu/a", "500000"), 5),
        ("2:cpu:/a", "/", version_1("cpu/a", "-1"), 16),
        ("2:cpu:/docker/1", "/docker/1", version_1("cpu", "200000"), 2),
        ("2:cpu:/docker/1/job", "/docker/1", version_1("cpu/job", "300000"), 3),
    ],
)
def test_the_tightest_quota_around_the_process_counts(
    tmp_path, monkeypatch, groups, top, files, cores
):
    mount = f"37 36 0:33 {top} {tmp_path.resolve()}/cpu rw - cgroup cgroup rw,cpu"
    for name, text in {"cgroup": groups, "mountinfo": mount, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text and text + "\n")
    monkeypatch.setattr(_cores, "_PROCESS", tmp_path)
    monkeypatch.setattr(_cores, "_GROUPS", tmp_path)
    monkeypatch.setattr(_cores, "_quota", _cores._quota.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    assert opcore.core_count() == cores
