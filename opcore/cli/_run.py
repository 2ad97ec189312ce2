"""`opcore run`: run a net file and show its outputs."""

import argparse
from collections.abc import Mapping
from functools import partial
from os.path import expanduser
from pathlib import Path
from typing import Any

import opcore
from opcore.cli._progress import progress
from opcore.cli._shell import (
    add_model_arguments,
    load_libraries,
    print_table,
    refuse_to_replace,
    user_path,
    warn,
    weights_of,
)

HELP = "run a net and print a table of its outputs"
EXAMPLES = """opcore run predict_net.pb --init init_net.pb --random-input data=1x3x224x224
opcore run exported_model --random-input
opcore run model_folder --input inputs.npz --output results.npz
opcore run predict_net.pb --init init_net.pb --input data=cat.npy --profile --trace run.json"""
_PROFILED_RUNS = 5


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_each = partial(add, action="append", default=[])
    add_model_arguments(parser)
    add_each("--input", metavar="[NAME=]FILE", help="a .npy file, or a .npz file of several inputs")
    add_each(
        "--random-input",
        nargs="?",
        const="",
        metavar="[NAME=]1x3x224x224",
        help="an input of seeded values; alone, every input whose type the model declares",
    )
    add("--type", metavar="NET_TYPE", help="default: the file's, or else async_scheduling")
    add("--device", metavar="cpu|cuda[:N]", help="move the net there; default: as the file says")
    add("--timeout", type=float, metavar="SECONDS", help="for the init net, and for each run")
    add("--output", type=user_path, metavar="FILE.npz", help="save the outputs")
    add_each(
        "--allow-write", type=expanduser, metavar="DIR", help="a folder that the net may write in"
    )
    add_each(
        "--library", type=expanduser, metavar="SOURCE", help="a module or file of more operators"
    )
    add("--no-optimize", action="store_true", help="run the net as written, with nothing folded")
    add(
        "--precision",
        type=str.lower,
        choices=("float32", "bfloat16"),
        default="float32",
        help="of products and convolutions, where the processor has it",
    )
    add("--check-finite", action="store_true", help="stop at the first NaN or infinity")
    add(
        "--profile",
        action="store_true",
        help=f"time more runs, by operator type: {_PROFILED_RUNS}, or as --profile-runs says",
    )
    add("--profile-runs", type=int, metavar="N", help="profile so many runs")
    add(
        "--trace",
        type=user_path,
        metavar="FILE.json",
        help="save a trace of the runs, for Perfetto",
    )


def run(arguments: argparse.Namespace) -> int:
    from opcore.cli._arrays import save_arrays

    if arguments.profile_runs is not None and arguments.profile_runs < 1:
        raise opcore.OpcoreError(f"--profile-runs must be at least 1, not {arguments.profile_runs}")
    _check_targets(arguments)
    load_libraries(arguments.library)
    tracer = opcore.Tracer() if arguments.trace else None
    model = _load(arguments, tracer)
    inputs = _inputs(arguments, model)
    try:
        try:
            outputs = _call(model, inputs)
        except opcore.OperatorError as error:
            # Where a net declares no types, only a refusal shows that it needs float32.
            untyped = [name for name in inputs if name not in model.input_types]
            wide = [name for name in untyped if inputs[name].dtype.str[1:] == "f8"]
            if not wide or isinstance(error, FloatingPointError):
                raise
            warn(f"converting {', '.join(map(repr, wide))} from float64 to float32 for the net")
            inputs |= {name: inputs[name].astype("float32") for name in wide}
            # The failed run may have changed the net's state.
            model = _load(arguments, tracer)
            outputs = _call(model, inputs)
        for name, filler in model.prefilled.items():
            warn(f"{name!r} was not given, so it is the init net's {filler}")
        if arguments.output:
            save_arrays(arguments.output, outputs)
        headers = ("Output", "Type", "Shape", "Min", "Max", "Values")
        print_table(headers, [_row(*output) for output in outputs.items()], ("Min", "Max"))
        if arguments.profile or arguments.profile_runs:
            _profile(model, inputs, arguments.profile_runs or _PROFILED_RUNS)
    finally:
        if tracer:
            tracer.save(arguments.trace)
    return 0


def _check_targets(arguments: argparse.Namespace) -> None:
    from opcore.cli._arrays import name_and_path

    inputs = [name_and_path(each)[1] for each in arguments.input]
    targets: list[Path] = [path for path in (arguments.output, arguments.trace) if path]
    for path in targets:
        if path.is_dir() or not path.parent.is_dir():
            problem = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise opcore.OpcoreError(f"cannot write {str(path)!r}: {problem}")
        refuse_to_replace(path, [arguments.net, weights_of(arguments), *inputs, *arguments.library])
    if len({path.resolve() for path in targets}) < len(targets):
        raise opcore.OpcoreError("--output and --trace name the same file")
    if arguments.output and arguments.output.suffix.lower() != ".npz":
        warn(f"{str(arguments.output)!r} will be a .npz file, whatever its name")


def _load(arguments: argparse.Namespace, tracer: "opcore.Tracer | None") -> "opcore.Model":
    options: dict[str, Any] = {"type": arguments.type} if arguments.type else {}
    if arguments.check_finite:
        options["check_finite"] = True
    with progress("Loading"):
        model = opcore.load(
            arguments.net,
            weights_of(arguments),
            device=arguments.device,
            timeout=arguments.timeout,
            allow_write=arguments.allow_write,
            optimize=not arguments.no_optimize,
            precision=arguments.precision,
            **options,
        )
    if tracer:
        model.net.add_observer(tracer)
    return model


def _call(model: "opcore.Model", inputs: Mapping[str, Any]) -> dict[str, Any]:
    with progress("Running"):
        return model(inputs)


def _inputs(arguments: argparse.Namespace, model: "opcore.Model") -> dict[str, Any]:
    from opcore.cli._arrays import read_inputs
    from opcore.cli._random_inputs import random_inputs

    inputs: dict[str, Any] = {}

    def add(arrays: Mapping[str, Any]) -> None:
        if twice := inputs.keys() & arrays.keys():
            raise opcore.OpcoreError(f"the input {min(twice)!r} is given twice")
        inputs.update(arrays)

    for each in arguments.input:
        add(read_inputs(each, model))
    # One that names no input stands for those that are left, so it comes last.
    for each in sorted(arguments.random_input, key=lambda each: ("=" not in each, not each)):
        add(random_inputs(each, model, inputs))
    for name, declared in model.input_types.items():
        if name in inputs and inputs[name].dtype.str[1:] == "f8" and declared.dtype == "float32":
            warn(f"converting {name!r} from float64 to float32 for the net")
            inputs[name] = inputs[name].astype("float32")
    return inputs


def _row(name: str, value: Any) -> tuple[object, ...]:
    if not hasattr(value, "dtype"):
        return name, type(value).__name__, "", "", "", ""
    is_numeric = value.dtype.kind in "fiuV" and value.size
    bounds = [_number(bound()) if is_numeric else "" for bound in (value.min, value.max)]
    shown = " ".join(map(_number, value.flat[:3])) + " ..." * (value.size > 3)
    dtype = "string" if value.dtype == object else value.dtype
    return name, dtype, "x".join(map(str, value.shape)) or "scalar", *bounds, shown


def _number(value: Any) -> str:
    return (
        f"{value:.4g}" if hasattr(value, "dtype") and value.dtype.kind == "f" else str(value)[:30]
    )


def _profile(model: "opcore.Model", inputs: Mapping[str, Any], runs: int) -> None:
    model.net.add_observer(profiler := opcore.Profiler(warm_up=0))
    with progress("Profiling", runs) as advance:
        for _ in range(runs):
            model(inputs)
            advance()
    busy = sum(timing.mean for timing in profiler.by_type())
    shares = [(each.name, each, f"{each.mean / busy:.1%}") for each in profiler.by_type()]
    rows = []
    for name, timing, share in [*shares, ("whole run", profiler.total, "")]:
        times = [timing.mean, timing.stddev, *map(timing.percentile, (50, 90, 99))]
        rows.append((name, timing.operators, *(f"{each:.3f}" for each in times), share))
    headers = ("Operator", "Count", "ms per run", "Deviation", "p50", "p90", "p99", "Share")
    print()
    print_table(headers, rows, headers[1:])
