"""Executor options, the net types that are rows of them, and the flags that set their defaults."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from opcore._errors import NetError, OpcoreError, did_you_mean
from opcore._limits import THREADS
from opcore.proto import NetDef, argument_value
from opcore.registry._registry import Registry


@dataclasses.dataclass(frozen=True, kw_only=True)
class ExecutorOptions:
    """How a net is run. docs/executors.md describes each field."""

    in_order: bool = False
    free_blobs: bool = False
    polling: bool = False
    finish_chain: bool = False
    always_schedule_child: bool = False
    num_workers: int = 0
    single_pool: bool = False
    per_net_pools: bool = False
    streams_per_device: int = 1
    check_stream_status: bool = False
    inference_mode: bool = False
    depth_first: bool = False
    root_tasks_inline: bool = False
    max_devices: int = 16
    max_numa_nodes: int = 8
    engine_preferences: bool = True
    shuffle_seed: int = 0
    late_passes_after: int = 500_000
    passes: tuple[str, ...] = ()
    observers: tuple[str, ...] = ()
    enable_profiling: bool = False
    enable_tracing: bool = False
    tracing_filepath: str = ""
    tracing_mode: str = "EVERY_K_ITERATIONS"
    trace_every_nth_batch: int = 100
    dump_every_nth_batch: int = 10_000
    trace_every_n_ms: int = 120_000
    trace_for_n_ms: int = 1000
    check_finite: bool = False


_DEFAULTS = dataclasses.asdict(ExecutorOptions())
_POSITIVE = ("streams_per_device", "max_devices", "max_numa_nodes", "trace_every_n_ms")
_TRACING_MODES = ("EVERY_K_ITERATIONS", "GLOBAL_TIMESLICE")
_IN_ORDER = {"in_order": True, "finish_chain": True}
_DAG = {
    "streams_per_device": 1,
    "finish_chain": True,
    "always_schedule_child": True,
    "check_stream_status": False,
    "single_pool": True,
    "per_net_pools": True,
}
NET_TYPES: dict[str, Mapping[str, Any]] = {
    "simple": _IN_ORDER,
    "simple_refcount": _IN_ORDER | {"free_blobs": True},
    "async_simple": _IN_ORDER,
    "rnn": _IN_ORDER,
    "async_scheduling": {},
    "async_polling": {"polling": True},
    "parallel": {"inference_mode": False},
    "dag": _DAG,
    "prof_dag": _DAG | {"enable_profiling": True},
    "async_dag": _DAG | {"finish_chain": False},
}

# Caffe2's flags and net arguments, by the option that each sets.
_FLAGS = {name: name for name in _DEFAULTS} | {
    "streams_per_gpu": "streams_per_device",
    "net_async_check_stream_status": "check_stream_status",
    "net_async_inference_mode": "inference_mode",
    "net_async_max_gpus": "max_devices",
    "net_async_max_numa_nodes": "max_numa_nodes",
    "net_async_thread_pool_size": "num_workers",
    "net_async_use_single_pool": "single_pool",
    "net_async_use_per_net_pools": "per_net_pools",
    "net_async_run_root_tasks_inline": "root_tasks_inline",
    "net_async_tracing_filepath": "tracing_filepath",
    "net_async_tracing_nth": "trace_every_nth_batch",
    "net_async_tracing_dumping_nth": "dump_every_nth_batch",
}
_NET_ARGUMENTS = {name: name for name in _DEFAULTS} | {"deferrable_mode": "depth_first"}
# Flags that are not the default of one option.
_OTHER_FLAGS = {
    "net_async_profile_operators": False,
    "net_async_names_to_trace": (),
    "override_executor": (),
    "disable_implicit_engine_preference": False,
}
# These tuned Caffe2's logging, allocators or handling of errors. Programs pass them out of habit.
_IGNORED_FLAGS = frozenset(
    {
        "alsologtostderr",
        "cpu_allocator_do_junk_fill",
        "cpu_allocator_do_zero_fill",
        "cpu_numa_enabled",
        "cuda_memory_pool",
        "gpu_memory_tracking",
        "handle_executor_threads_exceptions",
        "keep_on_shrink",
        "log_level",
        "logtostderr",
        "max_keep_on_shrink_memory",
        "minloglevel",
        "mkl_num_threads",
        "omp_num_threads",
        "operator_max_engine_name_length",
        "plan_executor_exception_timeout",
        "print_blob_sizes_at_exit",
        "report_cpu_memory_usage",
        "rnn_executor",
        "task_graph_engine",
        "v",
    }
)

_flags: dict[str, Any] = {}


def GlobalInit(args: Sequence[str]) -> None:
    """Set the defaults of nets created later, from a command line: ["prog", "--caffe2_x=1"]."""
    parsed: dict[str, Any] = {}
    words = list(args) if isinstance(args, Iterable) and not isinstance(args, str) else None
    if words is None or not all(isinstance(word, str) for word in words):
        raise OpcoreError(f"GlobalInit takes a list of strings, not {args!r:.200}")
    while words:
        word = words.pop(0)
        if not word.startswith("--"):
            continue
        flag, equals, text = word[2:].partition("=")
        if not equals:
            text = words.pop(0) if words and not words[0].startswith("--") else "true"
        name = flag.removeprefix("caffe2_").removeprefix("opcore_")
        if name in _FLAGS:
            parsed[_FLAGS[name]] = _checked(_FLAGS[name], _FlagText(text), f"flag --{flag}")
        elif name in _OTHER_FLAGS:
            parsed[name] = _converted(_FlagText(text), _OTHER_FLAGS[name], f"flag --{flag}")
        elif name not in _IGNORED_FLAGS:
            prefix = flag.removesuffix(name)
            known = [prefix + each for each in (*_FLAGS, *_OTHER_FLAGS, *_IGNORED_FLAGS)]
            raise OpcoreError(f"there is no flag --{flag}", hint=did_you_mean(flag, known))
    if len(parsed.get("override_executor", ())) % 2:
        raise OpcoreError("flag --caffe2_override_executor takes pairs of net types: from,to,...")
    _flags.update(parsed)


def resolve_options(
    net: NetDef, registry: Registry, keywords: Mapping[str, Any]
) -> tuple[str, ExecutorOptions]:
    """A net's type and options. Flags yield to the type, it to the net, and that to keywords."""
    overrides = dict(keywords)
    asked = _converted(overrides.pop("type", None) or net.type or "simple", "", "the net type")
    net_type = _known_spelling(asked, registry)
    pairs = [_known_spelling(each, registry) for each in _flags.get("override_executor", ())]
    net_type = dict(zip(pairs[::2], pairs[1::2], strict=True)).get(net_type, net_type)
    values = {name: value for name, value in _flags.items() if name in _DEFAULTS}
    for name, value in _row(net_type, registry).items():
        values[name] = _checked(name, value, f"option {name!r} of net type {net_type!r}")
    if net.num_workers > 0:
        values["num_workers"] = _checked("num_workers", net.num_workers, "the net's num_workers")
    if net.name in _flags.get("net_async_names_to_trace", ()):
        values["enable_tracing"] = True
    for argument in net.arg:
        if name := _NET_ARGUMENTS.get(argument.name, ""):
            values[name] = _checked(name, argument_value(argument), f"argument {argument.name!r}")
    if _flags.get("net_async_profile_operators"):
        values["enable_profiling"] = True
    if _flags.get("disable_implicit_engine_preference"):
        values["engine_preferences"] = False
    values |= {name: _checked(name, value, f"option {name!r}") for name, value in overrides.items()}
    return net_type, ExecutorOptions(**values)


def _known_spelling(net_type: str, registry: Registry) -> str:
    """Letter case matters only between types whose names differ in nothing else."""
    if net_type in NET_TYPES or registry.providers("net type", net_type):
        return net_type
    known = [*NET_TYPES, *registry.names("net type")]
    return next((each for each in known if each.lower() == net_type.lower()), net_type)


def _row(net_type: str, registry: Registry) -> Mapping[str, Any]:
    if net_type in NET_TYPES:
        return NET_TYPES[net_type]
    if not registry.providers("net type", net_type):
        known = [*NET_TYPES, *registry.names("net type")]
        hint = did_you_mean(net_type, known) or f"The types are {', '.join(known)}."
        raise NetError(f"no net type {net_type!r:.200}", hint=hint + registry.silent_libraries())
    row: Mapping[str, Any] = registry.get("net type", net_type)
    return row


class _FlagText(str):
    """A value from a command line, whose type is for the option to decide."""


def _checked(name: str, value: Any, subject: str) -> Any:
    if name not in _DEFAULTS:
        raise NetError(f"there is no {subject:.200}", hint=did_you_mean(name, _DEFAULTS))
    value = _converted(value, _DEFAULTS[name], subject)
    if name in _POSITIVE and value < 1:
        raise NetError(f"{subject} must be at least 1, not {value}")
    if name in ("num_workers", "streams_per_device") and value > THREADS:
        raise NetError(f"{subject} must be at most {THREADS}, not {value}")
    if name == "tracing_mode":
        if value.upper() not in _TRACING_MODES:
            raise NetError(f"{subject} must be {' or '.join(_TRACING_MODES)}, not {value!r:.200}")
        return value.upper()
    return value


def _converted(value: Any, default: Any, subject: str) -> Any:
    if isinstance(value, _FlagText) and isinstance(default, int):
        number = {"true": "1", "false": "0"}.get(value.lower(), value)
        value = int(number) if number.removeprefix("-").isdecimal() else value
    value = value.decode(errors="replace") if isinstance(value, bytes) else value
    if isinstance(default, tuple) and isinstance(value, str):
        return tuple(filter(None, value.split(",")))
    if isinstance(default, tuple) and isinstance(value, list | tuple):
        return tuple(_converted(each, "", subject) for each in value)
    if isinstance(default, int) and _is_whole_number(value):
        return type(default)(value)
    if isinstance(default, str) and isinstance(value, str | os.PathLike):
        return str(os.fsdecode(value))
    expected = {bool: "true or false (1 or 0)", int: "an integer", str: "a string"}
    raise NetError(f"{subject} must be {expected.get(type(default), 'names')}, not {value!r:.200}")


def _is_whole_number(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim == 0 and value.dtype.kind in "biu"
    return hasattr(value, "__index__")
