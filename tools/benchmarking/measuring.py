"""Races between contestants, and opcore's growth with the size of a net."""

import gc
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import opcore
from benchmarking.contestants import CONTESTANTS, Work, write_onnx
from benchmarking.pretrained import Pretrained
from benchmarking.workloads import Workload

WARM_UP_SECONDS, ROUNDS, TURN_SECONDS = 15, 9, 0.3
# Idle thread pools spin for a while, which would slow the next contestant.
PAUSE_SECONDS = 0.05
SIZES = (10_000, 100_000)


class Result(NamedTuple):
    seconds: float
    peak_bytes: int


class Costs(NamedTuple):
    creation: float
    first_run: float
    later_run: float


class _Worker:
    def __init__(self, name: str, command: list[Any], folder: Path, stack: ExitStack) -> None:
        self._name = name
        self._errors = folder / f"{name}.log"
        self._process = stack.enter_context(
            subprocess.Popen(
                command,
                cwd=Path(__file__).parents[1],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(self._errors.open("w")),
                text=True,
            )
        )
        stack.callback(self._process.kill)

    def answer(self) -> Any:
        assert self._process.stdout is not None
        if not (line := self._process.stdout.readline()):
            raise SystemExit(f"{self._name} failed:\n{self._errors.read_text()}")
        return json.loads(line)

    def take_turn(self) -> Result:
        time.sleep(PAUSE_SECONDS)
        print(TURN_SECONDS, file=self._process.stdin, flush=True)
        return Result(*self.answer())


def race(workload: Workload, pythons: Mapping[str, str]) -> dict[str, Result]:
    """Each contestant's median over the rounds. Stops if one computes something else."""
    names = [name for name in pythons if workload.kind in CONTESTANTS[name][2]]
    with tempfile.TemporaryDirectory() as place:
        workload.save(folder := Path(place))
        if "ONNX Runtime" in names:
            write_onnx(Work(folder))
        commands = {name: _command(pythons[name], "worker", name, folder) for name in names}
        return _race(commands, folder, 1e-3)


def race_pretrained(model: Pretrained) -> dict[str, Result]:
    with tempfile.TemporaryDirectory() as place:
        np.savez((folder := Path(place)) / "feed.npz", **model.feed)
        more = [model.file(folder), str(model.callers)]
        commands = {
            name: _command(sys.executable, "model_worker", name, folder) + more
            for name in ("opcore", model.peer)
        }
        return _race(commands, folder, model.tolerance)


def _command(python: str, module: str, name: str, folder: Path) -> list[Any]:
    return [python, "-m", f"benchmarking.{module}", name, folder, str(WARM_UP_SECONDS)]


def _race(commands: Mapping[str, list[Any]], folder: Path, tolerance: float) -> dict[str, Result]:
    names = list(commands)
    with ExitStack() as stack:
        workers: dict[str, _Worker] = {}
        results: dict[str, Any] = {}
        # Caffe2 times its executors to choose one, so it sets up before the others start.
        for batch in ([n for n in names if n == "Caffe2"], [n for n in names if n != "Caffe2"]):
            workers |= {name: _Worker(name, commands[name], folder, stack) for name in batch}
            results |= {name: np.array(workers[name].answer()) for name in batch}
        for name, worker in workers.items():
            distance = np.linalg.norm(results[name] - results["opcore"])
            if not distance <= tolerance * np.linalg.norm(results["opcore"]):
                raise SystemExit(f"{name} and opcore disagree on the result, by {distance:.3g}")
            worker.answer()
        rounds = [{name: workers[name].take_turn() for name in names} for _ in range(ROUNDS)]
    return {
        name: Result(statistics.median(each[name].seconds for each in rounds), last.peak_bytes)
        for name, last in rounds[-1].items()
    }


def growth(shape: Callable[[int], Workload], sizes: tuple[int, ...] = SIZES) -> list[Costs]:
    """For each size, the least of two tries."""
    workloads = [shape(size) for size in sizes]
    tries = [[_costs(each) for each in workloads] for _ in range(2)]
    return [Costs(*least) for least in np.min(tries, axis=0).tolist()]


def _costs(workload: Workload) -> Costs:
    workspace = opcore.Workspace()
    for name, value in workload.values.items():
        workspace.feed_blob(name, value)
    gc.collect()
    start = time.perf_counter()
    net = workspace.create_net(workload.net, type="async_scheduling")
    marks = [start, time.perf_counter()]
    for _ in range(3):
        net.run()
        marks.append(time.perf_counter())
    creation, first, *later = np.diff(marks).tolist()
    return Costs(creation, first, min(later))
