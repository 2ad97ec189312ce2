"""The checks that `check_backend` runs. Each takes a rig, and raises if the backend fails it."""

import contextlib
import itertools
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from opcore._errors import OpcoreWarning, RunCancelledError
from opcore.compiler._options import NET_TYPES
from opcore.models._loading import load
from opcore.proto import NetDef, OperatorDef
from opcore.runtime._workspace import Context, Workspace
from opcore.testing._backend_rig import (
    HOST,
    INPUTS,
    PATIENCE_SECONDS,
    Rig,
    evaluate,
    require,
    require_equal,
)
from opcore.testing._faulty_backend import FaultyBackend, InjectedError

# One net type for each way in which the scheduler waits for a device.
_SCHEDULES: list[dict[str, Any]] = [
    {"type": each, "streams_per_device": 4}
    for each in ("simple", "async_scheduling", "async_polling")
]
_ON_FOUR_STREAMS = _SCHEDULES[1]


def interface(rig: Rig) -> None:
    """Streams, events and `owns` behave, and a kernel gets its stream and the device's values."""
    backend = rig.backend
    require(backend.stream(0, 1) is backend.stream(0, 1), "the same numbers give two streams")
    for value in (np.ones(2), None, 1.0, b"text", [1]):
        require(not backend.owns(value), f"it claims to own the host's {value!r}")
    event = backend.stream(0, 0).record()
    event.synchronize()
    require(event.query(), "an event has not passed after synchronize() has returned")

    def inspect(ctx: Context, x: Any) -> None:
        require(backend.owns(x), f"a kernel on the device was given a {type(x).__name__}")
        require(ctx.stream is backend.stream(0, 0), "ctx.stream is not the chain's stream")

    rig.callback = inspect
    rig.verify([rig.operator("Call x"), rig.operator("Add x y -> a"), rig.operator("Call a")], HOST)


def copies(rig: Rig) -> None:
    """`to_device` and `to_host` keep every bit, share no memory, and have ended on return."""
    dtypes = ("float32", "float64", "float16", "int32", "int64", "uint8", "bool")
    arrays = [np.arange(6).reshape(2, 3).astype(dtype) for dtype in dtypes]
    arrays += [np.array(2.5, "float32"), np.empty((0, 3), "float32")]
    arrays += [np.array([np.nan, np.inf, -0.0, 1e-45], "float32")]
    arrays += [rig.rng.random(1 << 23, "float32")]
    for device_id, array in itertools.product(rig.device_ids, arrays):
        what = f"a copy of {array.dtype}{list(array.shape)}"
        source = array.copy()
        value = rig.backend.to_device(source, device_id)
        # A copy that is still under way reaches the end last.
        source.flat[-1:] = 0
        require(rig.backend.owns(value), f"it does not own {what}")
        for _ in range(3):
            back = rig.backend.to_host(value)
            require_equal(back.flat[-1:], array.flat[-1:], f"the end of {what}")
            require_equal(back, array, what)
            back[...] = 0


def stream_order(rig: Rig) -> None:
    """Quick readers on other streams wait for a slow writer, and for the slower of two."""
    for on in rig.device_ids:
        operators = [*rig.slow("x", "a"), rig.operator("Add y z -> b")]
        operators += [rig.operator(f"Add a {each} -> from_{each}", on) for each in ("x", "b", "z")]
        for options in [*_SCHEDULES, {"type": "async_scheduling", "streams_per_device": 3}]:
            rig.verify(operators, **options)


def overwrites(rig: Rig) -> None:
    """A write waits for a slow reader of the old value, and for a slow writer of it."""
    operators = [*rig.slow("x", "a"), rig.operator("Add a y -> b"), rig.operator("Add y z -> y")]
    operators += [*rig.slow("z", "c"), rig.operator("Add x x -> c")]
    for options in _SCHEDULES:
        rig.verify(operators, **options)


def lifetimes(rig: Rig) -> None:
    """Memory whose blob was overwritten is not used again while a stream has yet to read it."""
    other, _ = rig.workspace()
    junk = -rig.matrix()
    # Each chain holds four results and then frees them, so every stream is offered the same memory.
    texts = []
    for chain in range(4):
        names = [f"junk{chain}_{index}" for index in range(4)]
        texts += [f"Add {a} y -> {b}" for a, b in itertools.pairwise(["x", *names])]
        texts += [f"Call {' '.join(names)}"]
    allocations = other.create_net(
        NetDef(op=map(rig.operator, texts)), free_blobs=True, num_workers=1, **_ON_FOUR_STREAMS
    )

    def allocate() -> None:
        rig.backend.to_device(junk, 0)
        allocations.run()

    def allocate_once_overwritten(ctx: Context, *inputs: Any) -> None:
        if list(ctx.definition.input) == ["a", "y"]:
            # On this thread, the work would wait for the kernel's stream, and so for the reader.
            with ThreadPoolExecutor(1) as elsewhere:
                elsewhere.submit(allocate).result()

    rig.callback = allocate_once_overwritten
    operators = [rig.operator("Add y z -> a"), *rig.slow("x", "half"), *rig.slow("half", "b")]
    operators += [rig.operator("Add a b -> c")]
    operators += [rig.operator("Add x z -> a"), rig.operator("Add x x -> y")]
    operators += [rig.operator("Call a y")]
    for streams, free_blobs in itertools.product((3, 4), (False, True)):
        rig.verify(
            operators, type="async_scheduling", streams_per_device=streams, free_blobs=free_blobs
        )


def transfers(rig: Rig) -> None:
    """Values cross in both directions behind slow work, and no copy outlives a write."""
    last = rig.device_ids[-1]
    operators = [
        *rig.slow("x", "a"),
        rig.operator("Add a y -> b"),
        rig.operator("HostIncrement y -> y", HOST),
        rig.operator("HostSum a b -> c", HOST),
        rig.operator("Add c y -> d", last),
        rig.operator("HostIncrement a -> a", HOST),
        rig.operator("Add a d -> x"),
    ]
    for options, fed_on in itertools.product(_SCHEDULES, (HOST, 0)):
        workspace, values = rig.workspace(fed_on)
        for _ in range(2):
            rig.verify_in(workspace, values, operators, **options)


def shared_copies(rig: Rig) -> None:
    """One copy of a host's value is made behind slow work, and read on other streams."""
    operators = [*rig.slow("x", "a"), rig.operator("Add a y -> b")]
    operators += [rig.operator(f"Add y {each} -> from_{each}") for each in ("x", "y", "z")]
    for options in _SCHEDULES:
        rig.verify(operators, HOST, num_workers=1, **options)


def host_inputs(rig: Rig) -> None:
    """A kernel on the device asks for an input on the host, which its own stream is computing."""
    for options in _SCHEDULES:
        rig.verify([*rig.slow("x", "a"), rig.operator("FromHost a y -> b")], **options)


def host_outputs(rig: Rig) -> None:
    """`EnsureCPUOutput` gives a finished array."""
    operators = [*rig.slow("x", "a"), rig.operator("EnsureCPUOutput a -> b")]
    for options in _SCHEDULES:
        workspace = rig.verify([*operators, rig.operator("HostSum b y -> c", HOST)], **options)
        is_on_host = isinstance(workspace.blobs["b"].value, np.ndarray)
        require(is_on_host, "the result of EnsureCPUOutput is not on the host")


def fallback(rig: Rig) -> None:
    """If the backend allows it, the host's kernel runs between two of the device's."""
    operators = [*rig.slow("x", "a"), rig.operator("HostSum a y -> b")]
    operators += [rig.operator("HostIncrement a -> a"), rig.operator("Add a b -> c")]
    with warnings.catch_warnings(action="ignore", category=OpcoreWarning):
        for options in _SCHEDULES if rig.falls_back else ():
            rig.verify(operators, **options)


def inner_nets(rig: Rig) -> None:
    """An inner net reads what the outer is still computing, and the other way round."""
    inner = NetDef(name="inner", op=[rig.operator("Add a y -> b"), *rig.slow("b", "z")])
    places = [HOST, 0] if rig.falls_back or rig.has_kernel("If", rig.name) else [HOST]
    with warnings.catch_warnings(action="ignore", category=OpcoreWarning):
        for options, on in itertools.product(_SCHEDULES, places):
            inner.type = "simple" if on is HOST else "async_scheduling"
            workspace, values = rig.workspace()
            workspace.feed_blob("yes", np.array(True), rig.option(on))
            operators = [*rig.slow("x", "a"), rig.operator("If yes", on, then_net=inner)]
            operators += [rig.operator("Add z a -> c"), rig.operator("Add z b -> d")]
            rig.verify_in(workspace, values, operators, **options)


def nets_in_kernels(rig: Rig) -> None:
    """A kernel on a stream runs a net, whose host operator reads what that stream is computing."""
    inner = NetDef(op=[rig.operator("HostSum a y -> b", HOST)])
    rig.callback = lambda ctx, *inputs: ctx.run_net(ctx.create_net(inner))
    for options in _SCHEDULES:
        workspace, values = rig.workspace()
        rig.verify_in(workspace, values, [*rig.slow("x", "a"), rig.operator("Call a")], **options)
        require_equal(workspace.fetch_blob("b"), values["a"] + values["y"], "the inner result")


def models(rig: Rig) -> None:
    """`load` moves a net to the device, and the model takes and gives NumPy arrays."""
    operators = [rig.operator(text, HOST) for text in ("Add x y -> a", "Add a x -> b")]
    net = NetDef(name="model", op=operators, external_input=["x", "y"], external_output=["b"])
    with rig.registry_with(rig.backend).as_default():
        model = load(net, device=rig.name)
        for _ in range(2):
            x, y = rig.matrix(), rig.matrix()
            require_equal(model(x=x, y=y)["b"], 2 * x + y, "the model's output")


def threads(rig: Rig) -> None:
    """Several runs share the streams at once."""
    operators = [*rig.slow("x", "a"), *(rig.operator(f"Add a y -> b{i}") for i in range(16))]
    jobs = [rig.workspace() for _ in range(4)]

    def run(workspace: Workspace) -> None:
        workspace.run(NetDef(op=operators), timeout=PATIENCE_SECONDS, **_ON_FOUR_STREAMS)

    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(run, [workspace for workspace, _ in jobs]))
    for workspace, values in jobs:
        evaluate(operators, values)
        for name in (each.output[0] for each in operators):
            require_equal(workspace.fetch_blob(name), values[name], repr(name))


@contextlib.contextmanager
def _stopped_by(rig: Rig, error: type[BaseException], workspace: Workspace) -> Iterator[None]:
    """The block must raise that error, and leave the streams drained and the workspace usable."""
    with contextlib.suppress(error):
        yield
        raise AssertionError(f"the run did not raise {error.__name__}")
    rig.require_idle()
    values = {"x": workspace.fetch_blob("x")}
    rig.verify_in(workspace, values, [rig.operator("Add x x -> a")], **_ON_FOUR_STREAMS)


def launch_errors(rig: Rig) -> None:
    """A kernel raises while slow work is queued."""

    def fail(ctx: Context, *inputs: Any) -> None:
        raise InjectedError

    rig.callback = fail
    net = NetDef(op=[*rig.slow("x", "a"), *rig.slow("y", "b"), rig.operator("Call a b")])
    for options in _SCHEDULES:
        workspace, _ = rig.workspace()
        with _stopped_by(rig, InjectedError, workspace):
            workspace.run(net, timeout=PATIENCE_SECONDS, **options)


def late_errors(rig: Rig) -> None:
    """An error that only an event reports fails the run, and no host kernel reads its result."""
    faulty = FaultyBackend(rig.backend)
    registry, readers = rig.registry_with(faulty), []

    def arm_or_read(ctx: Context, *inputs: Any) -> None:
        if ctx.device.type == "cpu":
            readers.append(ctx.definition)
        else:
            faulty.fail_next_event()

    rig.callback = arm_or_read
    start = [*rig.slow("x", "a"), rig.operator("Call a -> a2")]
    for options, end in itertools.product(_SCHEDULES, ([], [rig.operator("Call a2", HOST)])):
        workspace, _ = rig.workspace(registry=registry)
        workspace.feed_blob("a2", rig.matrix(), rig.option(0))
        with _stopped_by(rig, InjectedError, workspace):
            workspace.run(NetDef(op=start + end), timeout=PATIENCE_SECONDS, **options)
        require(not readers, "a kernel on the host ran after the work before it had failed")


def cancellation(rig: Rig) -> None:
    """A run is cancelled while slow work is queued."""
    launched = threading.Event()

    def linger(ctx: Context, *inputs: Any) -> None:
        launched.set()
        ctx.cancellation.sleep(PATIENCE_SECONDS)

    rig.callback = linger
    net = NetDef(op=[*rig.slow("x", "a"), *rig.slow("y", "b"), rig.operator("Call a b")])
    for options in _SCHEDULES:
        workspace, _ = rig.workspace()
        launched.clear()
        with _stopped_by(rig, RunCancelledError, workspace):
            run = workspace.run_async(net, **options)
            launched.wait(PATIENCE_SECONDS)
            run.cancel()
            run.wait()


def random_nets(rig: Rig) -> None:
    """Every built-in net type gives NumPy's bits, on nets that mix the devices and the host."""
    for net_type in [*NET_TYPES] * 2:
        streams, shuffle_seed = map(int, rig.rng.integers(1, [5, 1000]))
        rig.verify(
            _random_operators(rig),
            type=net_type,
            streams_per_device=streams,
            shuffle_seed=shuffle_seed,
        )


def _random_operators(rig: Rig) -> list[OperatorDef]:
    """Few names, so that blobs are often overwritten. Twelve sums cannot outgrow float32."""
    names, operators = list(INPUTS), []
    for step in range(12):
        a, b = rig.rng.choice(names, 2)
        target = str(rig.rng.choice([*names, f"v{step}", f"v{step}"]))
        on, draw = int(rig.rng.choice(rig.device_ids)), rig.rng.random()
        if draw < 0.2:
            operators += rig.slow(a, target, on)
        elif draw < 0.3:
            operators.append(rig.operator(f"HostIncrement {a} -> {a}", HOST))
            continue
        elif draw < 0.45:
            operators.append(rig.operator(f"HostSum {a} {b} -> {target}", HOST))
        else:
            operators.append(rig.operator(f"Add {a} {b} -> {target}", on))
        names = list(dict.fromkeys([*names, target]))
    return operators


CHECKS: list[Callable[[Rig], None]] = [
    interface,
    copies,
    stream_order,
    overwrites,
    lifetimes,
    transfers,
    shared_copies,
    host_inputs,
    host_outputs,
    fallback,
    inner_nets,
    nets_in_kernels,
    models,
    threads,
    launch_errors,
    late_errors,
    cancellation,
    random_nets,
]
