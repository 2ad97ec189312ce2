"""Traces in Chrome's format, which Perfetto opens: a track for each thread and stream."""

import collections
import itertools
import json
import os
import re
import threading
import time
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opcore._errors import NetError, OpcoreError
from opcore.compiler._options import ExecutorOptions, resolve_options
from opcore.proto import NetDef
from opcore.runtime.blobs._namespace import Namespace
from opcore.runtime.observers._observers import Observer, OperatorInfo

_SHARD = re.compile(r"shard:(\d+)")
_net_numbers: dict[str, "itertools.count[int]"] = collections.defaultdict(
    lambda: itertools.count(1)
)


class Tracer(Observer):
    """Records every run of the net that it observes, in memory. `save` writes them."""

    def __init__(self) -> None:
        self._runs = 0
        self._is_recording = True
        self._open: dict[int, tuple[float, str]] = {}
        # Track, start, end, operator and run.
        self._spans: list[tuple[str, float, float, OperatorInfo, int]] = []

    def run_started(self, net_name: str) -> None:
        self._runs += 1

    def operator_started(self, operator: OperatorInfo) -> None:
        if self._is_recording:
            thread = threading.current_thread()
            track = f"{thread.name} ({thread.native_id})"
            if operator.stream is not None:
                track = f"{operator.device} stream {operator.stream}"
            self._open[operator.position] = (
                time.perf_counter(),
                "async" if operator.is_async else track,
            )

    def operator_finished(self, operator: OperatorInfo) -> None:
        if opened := self._open.pop(operator.position, None):
            self._spans.append((opened[1], opened[0], time.perf_counter(), operator, self._runs))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all runs so far as JSON in the Trace Event Format, which Perfetto opens."""
        if not isinstance(path, str | os.PathLike):
            raise OpcoreError(f"a trace is written to a path, not to {type(path).__name__}")
        Path(os.path.expanduser(path)).write_text(json.dumps(self._entries()), encoding="utf-8")

    def _entries(self) -> list[dict[str, Any]]:
        entries: list[dict[str, Any]] = []
        spans = sorted(self._spans, key=lambda span: span[1])
        # For each track, the number and last end of each of its rows. Spans on one row must not
        # overlap, and those of asynchronous operators do.
        rows: dict[str, list[list[Any]]] = {}
        # To Perfetto, the process 0 is the kernel's idle task.
        numbers, pid = itertools.count(1), os.getpid()
        for track, start, end, operator, run in spans:
            begin = round((start - spans[0][1]) * 1e6, 3)
            row = next((row for row in rows.setdefault(track, []) if row[1] <= begin), None)
            if row is None:
                rows[track].append(row := [next(numbers), 0.0])
                name = {"name": track}
                entries.append(
                    {"ph": "M", "name": "thread_name", "pid": pid, "tid": row[0], "args": name}
                )
            row[1] = round(begin + max((end - start) * 1e6, 0.001), 3)
            entries.append(
                {"ph": "B", "ts": begin, "pid": pid, "tid": row[0], **_label(operator, run)}
            )
            entries.append({"ph": "E", "ts": row[1], "pid": pid, "tid": row[0]})
        return entries


def _label(operator: OperatorInfo, run: int) -> dict[str, Any]:
    definition = operator.definition
    names = [*definition.input, *definition.output]
    shards = {match[1] for name in names if (match := _SHARD.search(name))}
    inputs, outputs = (
        "".join(f"{n}; " for n in side) for side in (definition.input, definition.output)
    )
    return {
        "name": definition.type + (f":{shards.pop()}" if len(shards) == 1 else ""),
        "cat": "net",
        "args": {
            "op_id": operator.position,
            "task_id": operator.chain,
            "stream_id": operator.stream or 0,
            "iter_id": run,
            "device_type": operator.device.type,
            "device_id": operator.device.id,
            "blobs": f"I: {inputs}O: {outputs}",
        },
    }


def _folder_of(options: ExecutorOptions) -> Path:
    import tempfile

    return Path(os.path.expanduser(options.tracing_filepath) or tempfile.gettempdir()).absolute()


def may_trace(net: NetDef, workspace: Namespace, keywords: Mapping[str, Any]) -> bool:
    """False, with a warning, if the net's own arguments lead traces where it may not write."""
    asked = {each.name for each in net.arg} & {"enable_tracing", "tracing_filepath"}
    if not asked - set(keywords) or "tracing_filepath" in keywords:
        return True
    try:
        _, options = resolve_options(net, workspace.registry, keywords)
    except OpcoreError:
        return False  # Creating the net reports this.
    try:
        workspace.resolve_path(_folder_of(options), write=options.enable_tracing)
    except OpcoreError as error:
        workspace.registry.warn_once(f"net {net.name!r} runs without its tracing: {error}")
        return False
    return True


class PeriodicTracer(Tracer):
    """What `enable_tracing` attaches: it samples runs, and writes files as it goes."""

    def __init__(self, net: object, net_name: str, options: ExecutorOptions) -> None:
        super().__init__()
        self._options = options
        self._folder = _folder_of(options)
        if not self._folder.is_dir():
            raise NetError(f"the folder for traces, {str(self._folder)!r}, does not exist")
        stem = re.sub(r"[^\w.-]", "_", net_name)[:100]
        self._stem = f"{stem}_id_{next(_net_numbers[stem])}"
        self._windows = itertools.count()
        weakref.finalize(net, self._dump, "final_batch")

    def run_started(self, net_name: str) -> None:
        options, run = self._options, self._runs
        super().run_started(net_name)
        if options.tracing_mode == "GLOBAL_TIMESLICE":
            was_recording = self._is_recording
            self._is_recording = (
                time.time() * 1e3 % options.trace_every_n_ms < options.trace_for_n_ms
            )
            if was_recording and not self._is_recording and self._spans:
                self._dump(next(self._windows))
            return
        every, dump_every = options.trace_every_nth_batch, options.dump_every_nth_batch
        self._is_recording = every > 0 and run % every == 0
        if dump_every > 0 and run % dump_every == 0:
            self._dump(run // dump_every)

    def _dump(self, label: int | str) -> None:
        if self._spans and self._folder.is_dir():
            self.save(self._folder / f"{self._stem}_iter_{label}.json")
        self._spans = []
