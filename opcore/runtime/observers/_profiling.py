"""Statistics of where a net's time goes."""

import math
import weakref
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING

from opcore.runtime.observers._observers import Observer, OperatorInfo

if TYPE_CHECKING:
    from opcore.proto.prof_dag_pb2 import ProfDAGProtos


@dataclass
class Timing:
    """Milliseconds per run, of `operators` operators together."""

    name: str
    operators: int = 0
    runs: int = 0
    mean: float = 0.0
    _squared_deviations: float = 0.0

    @property
    def stddev(self) -> float:
        return math.sqrt(self._squared_deviations / self.runs) if self.runs else 0.0

    def add(self, milliseconds: float) -> None:
        """Internal: count one more run."""
        self.runs += 1
        deviation = milliseconds - self.mean
        self.mean += deviation / self.runs
        self._squared_deviations += deviation * (milliseconds - self.mean)


class Profiler(Observer):
    """Times one net's operators. It leaves out failed runs, and the first `warm_up` runs."""

    waits_for_devices = True

    def __init__(self, *, warm_up: int = 1) -> None:
        self.total = Timing("")
        self._warm_up = warm_up
        self._operators: dict[int, tuple[OperatorInfo, Timing]] = {}
        self._types: dict[str, Timing] = {}
        self._run_started = 0.0
        self._started: dict[int, float] = {}
        self._spans: list[tuple[OperatorInfo, float]] = []

    def by_operator(self) -> list[Timing]:
        """In the net's order, each named by its type."""
        return [self._operators[position][1] for position in sorted(self._operators)]

    def by_type(self) -> list[Timing]:
        """Slowest first. A type that runs on an engine is named `Type(ENGINE)`."""
        return sorted(self._types.values(), key=lambda timing: -timing.mean)

    def __str__(self) -> str:
        total = self.total
        lines = [f"net {total.name!r}: {total.operators} operators, {total.runs} measured runs"]
        lines += [
            f"{each.mean:10.3f} ms ± {each.stddev:.3f}  {each.name} x {each.operators}"
            for each in self.by_type()
        ]
        return "\n".join([*lines, f"{total.mean:10.3f} ms ± {total.stddev:.3f}  a whole run"])

    def GetOperatorStats(self) -> "ProfDAGProtos":
        """`by_type` as Caffe2's message."""
        stats = self._message()
        for timing in self.by_type():
            stats.stats.add(name=timing.name, mean=timing.mean, stddev=timing.stddev)
        return stats

    def GetPerOperatorCost(self) -> "ProfDAGProtos":
        """`by_operator` as Caffe2's message."""
        stats = self._message()
        for position in sorted(self._operators):
            operator, timing = self._operators[position]
            stats.stats.add(
                name=f"{self.total.name}___{position}___{timing.name}",
                mean=timing.mean,
                stddev=timing.stddev,
                extra_info=operator.definition.device_option.extra_info,
            )
        return stats

    def run_started(self, net_name: str) -> None:
        self.total.name = net_name
        self._spans = []
        self._run_started = perf_counter()

    def operator_started(self, operator: OperatorInfo) -> None:
        self._started[operator.position] = perf_counter()

    def operator_finished(self, operator: OperatorInfo) -> None:
        self._spans.append((operator, perf_counter() - self._started[operator.position]))

    def run_finished(self, net_name: str, error: BaseException | None) -> None:
        elapsed = perf_counter() - self._run_started
        self._warm_up -= 1
        if self._warm_up >= 0 or error is not None:
            return
        self.total.operators = len(self._spans)
        self.total.add(elapsed * 1e3)
        by_type: dict[str, list[float]] = {}
        for operator, seconds in self._spans:
            name = operator.definition.type + (f"({operator.engine})" if operator.engine else "")
            _, timing = self._operators.setdefault(operator.position, (operator, Timing(name, 1)))
            timing.add(seconds * 1e3)
            by_type.setdefault(name, []).append(seconds * 1e3)
        for name, times in by_type.items():
            self._types.setdefault(name, Timing(name, len(times))).add(sum(times))

    def _message(self) -> "ProfDAGProtos":
        from opcore.proto.prof_dag_pb2 import ProfDAGProtos

        return ProfDAGProtos(net_name=self.total.name)

    def log_when_dropped(self, net: object) -> None:
        """Internal: log the statistics once nothing holds the net."""
        import logging

        weakref.finalize(net, logging.getLogger("opcore").info, "%s", self)
