"""The benchmark still runs, and its contestants still agree. Nothing is asserted about times."""

import sys
from pathlib import Path

import numpy as np
import pytest

from onnx_models import parsed


@pytest.fixture
def benchmarking(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "tools")
    import benchmarking.report

    monkeypatch.setattr(benchmarking.measuring, "ROUNDS", 1)
    monkeypatch.setattr(benchmarking.measuring, "WARM_UP_SECONDS", 0)
    return benchmarking


def test_a_small_race_gives_a_table(benchmarking):
    pythons = dict.fromkeys(["opcore", "torch"], sys.executable)
    race = benchmarking.measuring.race(benchmarking.workloads.small_model(), pythons)
    growth = benchmarking.measuring.growth(benchmarking.workloads.ladder, (10, 100))
    page = benchmarking.report.tables({"Small": race}, {"Ladder": growth}, "A machine.")
    rows = [line.split(" | ") for line in page.splitlines() if line.startswith(("| Sm", "| La"))]
    assert [len(row) for row in rows] == [3, 3, 4]
    assert all(cell.strip("| ") for row in rows for cell in row)


@pytest.mark.parametrize("callers", [1, 3])
def test_a_model_file_is_raced_for_one_caller_or_many(benchmarking, callers):
    def file(folder):
        model = parsed("g (float[n, 2] x) => (float[n, 2] y) { y = Softmax(x) }")
        (folder / "model.onnx").write_bytes(model.SerializeToString())
        return str(folder / "model.onnx")

    feed = {"x": np.arange(6, dtype="float32").reshape(3, 2) ** 2}
    model = benchmarking.pretrained.Pretrained(file, feed, callers=callers)
    assert list(benchmarking.measuring.race_pretrained(model)) == ["opcore", "ONNX Runtime"]
