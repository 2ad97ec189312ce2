"""The figures as Markdown tables and as a chart."""

import math
import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import TypeAlias

from benchmarking.contestants import CONTESTANTS, CORES
from benchmarking.measuring import SIZES, Costs, Result

Races: TypeAlias = Mapping[str, Mapping[str, Result]]
START, END = "<!-- benchmark: start -->", "<!-- benchmark: end -->"
_PACKAGES = ("numpy", "torch", "numba", "dask", "onnxruntime")
_COLOURS = {"Caffe2": "#0072b2", "Dask": "#e69f00", "torch": "#cc79a7", "ONNX Runtime": "#009e73"}


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    found = {each.name.lower(): each.version for each in distributions()}
    versions = ", ".join(f"{name} {found[name]}" for name in _PACKAGES if name in found)
    return (
        f"{named[1] if named else platform.processor()}, {CORES} cores, {platform.system()} "
        f"{platform.machine()}, load average {os.getloadavg()[0]:.1f} at the start. "
        f"Python {platform.python_version()}, {versions}."
    )


def tables(races: Races, growths: Mapping[str, Sequence[Costs]], described: str) -> str:
    peers = _peers(races)
    speed, memory = [], []
    for name, results in races.items():
        ours = results["opcore"].seconds
        ratios = [_bold_if_lost(results[p].seconds / ours) if p in results else "" for p in peers]
        speed.append([name, _duration(ours), *ratios])
        peaks = {each: f"{result.peak_bytes / 2**20:.0f}" for each, result in results.items()}
        memory.append([name, *(peaks.get(each, "") for each in ["opcore", *peers])])
    scaling = [
        [name, *(f"{_duration(b)} ({_ratio(b / a)})" for a, b in zip(*costs, strict=True))]
        for name, costs in growths.items()
    ]
    parts = [
        described,
        "Each peer's time divided by opcore's. Above 1x opcore is faster; its losses are in bold.",
        _table(["Workload", "opcore", *peers], speed),
        "Peak resident memory of the whole process, in MiB.",
        _table(["Workload", "opcore", *peers], memory),
        f"opcore's time for {SIZES[1]:,} operators, and its growth from {SIZES[0]:,}. "
        f"Linear growth is {SIZES[1] // SIZES[0]}x.",
        _table(["Graph", "Creation", "First run", "Later run"], scaling),
    ]
    return "\n\n".join(parts)


def between_markers(page: str, text: str) -> str:
    before, _, rest = page.partition(START)
    _, found, after = rest.partition(END)
    if not found:
        raise SystemExit(f"the page lacks the lines {START} and {END}")
    return f"{before}{START}\n{text}\n{END}{after}"


def draw(races: Races, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1 + 0.7 * len(races)), layout="constrained")
    axes, labelled = figure.subplots(), set()
    for row, results in enumerate(races.values()):
        peers = [name for name in results if name != "opcore"]
        for place, peer in enumerate(peers):
            ratio = results[peer].seconds / results["opcore"].seconds
            y = row + (place - (len(peers) - 1) / 2) * 0.21
            label = None if peer in labelled else peer
            bars = axes.barh(y, ratio - 1, 0.19, left=1, color=_COLOURS[peer], label=label)
            axes.bar_label(bars, [_ratio(ratio)], padding=3, fontsize=8)
            labelled.add(peer)
    axes.set_xscale("log")
    least, greatest = axes.get_xlim()
    axes.set_xlim(min(least, 1) / 1.8, max(greatest, 1) * 1.8)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(races)), list(races))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Peer's time / opcore's time (right of the line, opcore is faster)")
    figure.legend(loc="outside upper center", ncols=len(_COLOURS), frameon=False)
    # Without these, every drawing of the same figures would differ.
    with rc_context({"svg.hashsalt": "opcore", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


def _peers(races: Races) -> list[str]:
    present = {name for results in races.values() for name in results} - {"opcore"}
    return [name for name in CONTESTANTS if name in present]


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows])


def _ratio(value: float) -> str:
    return f"{value:,.{max(0, 1 - math.floor(math.log10(value)))}f}x"


def _bold_if_lost(ratio: float) -> str:
    return f"**{_ratio(ratio)}**" if ratio < 1 else _ratio(ratio)


def _duration(seconds: float) -> str:
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"
