"""Statistics of where a net's time goes."""

import math
import weakref
from collections import Counter
from dataclasses import dataclass, field
from numbers import Real
from time import perf_counter
from typing import TYPE_CHECKING, Any

from opcore._errors import OpcoreError
from opcore.runtime.observers._observers import Observer, OperatorInfo

if TYPE_CHECKING:
    from opcore.proto.prof_dag_pb2 import ProfDAGProtos

# Times are counted in buckets, each 2% wider than the last. 1,500 reach from a nanosecond to
# two hours, so a profile's memory does not grow with the number of runs.
_BUCKET_RATIO, _LEAST_MILLISECONDS = 1.02, 1e-6


@dataclass
class Timing:
    """Milliseconds per run, of `operators` operators together."""

    name: str
    operators: int = 0
    runs: int = 0
    mean: float = 0.0
    _squared_deviations: float = field(default=0.0, repr=False)
    _buckets: Counter[int] = field(default_factory=Counter, repr=False)

    @property
    def stddev(self) -> float:
        """The standard deviation over the runs."""
        return math.sqrt(self._squared_deviations / self.runs) if self.runs else 0.0

    def percentile(self, percent: float) -> float:
        """The time that `percent` of the runs did not exceed, to within 1%. 0 before any run."""
        if not (isinstance(percent, float | int | Real) and 0 <= float(percent) <= 100):
            raise OpcoreError(f"a percentile is a number from 0 to 100, not {percent!r:.200}")
        left = math.ceil(self.runs * float(percent) / 100)
        for bucket, count in sorted(self._buckets.items()):
            if (left := left - count) <= 0:
                return _BUCKET_RATIO**bucket
        return 0.0

    def add(self, milliseconds: float) -> None:
        """Internal: count one more run."""
        self._buckets[round(math.log(max(milliseconds, _LEAST_MILLISECONDS), _BUCKET_RATIO))] += 1
        self.runs += 1
        deviation = milliseconds - self.mean
        self.mean += deviation / self.runs
        self._squared_deviations += deviation * (milliseconds - self.mean)


class Profiler(Observer):
    """Times one net's operators. It leaves out failed runs, and the first `warm_up` runs."""

    waits_for_devices = True

    def __init__(self, *, warm_up: int = 1) -> None:
        if not hasattr(warm_up, "__index__"):
            raise OpcoreError(f"warm_up is a whole number of runs, not {warm_up!r:.200}")
        self.total = Timing("")
        """The time of a whole run."""
        self._warm_up = int(warm_up)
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
        lines += [f"{_figures(each)}  {each.name} x {each.operators}" for each in self.by_type()]
        return "\n".join([*lines, f"{_figures(total)}  a whole run"])

    def __repr__(self) -> str:
        total = self.total
        if not total.runs:
            return "<Profiler: no measured runs>"
        slowest = "".join(f", most in {each.name}" for each in self.by_type()[:1])
        return f"<Profiler of {total.name!r}: {total.runs} runs of {total.mean:.3f} ms{slowest}>"

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """A notebook shows the whole table."""
        printer.text(str(self))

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


def _figures(timing: Timing) -> str:
    percentiles = "".join(f"  p{n} {timing.percentile(n):.3f}" for n in (50, 90, 99))
    return f"{timing.mean:10.3f} ms ± {timing.stddev:.3f}{percentiles}"
