"""Random nets on two devices, with in-place, asynchronous and failing operators, aliases, inner
nets, kernels that keep their inputs, special values, and two passes of a third party.

The property test runs a few hundred of them, and tools/soak.py as many as you like.
"""

import asyncio
import contextlib
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import opcore
from harness import NET_TYPES
from opcore.proto import NetDef
from opcore.testing import SimulatedDevice

NAMES = [f"b{number}" for number in range(6)]
SIZE = 300  # Large enough for buffers to be reused.


SPECIAL = np.float32([np.nan, np.inf, -np.inf, -0.0, 1e-42])


class Planted(Exception):
    pass


def mix(a, b):
    """Neither commutative nor associative, so any change of order shows."""
    with np.errstate(all="ignore"):
        return np.sin(np.asarray(a) * np.float32(1.7) + np.asarray(b))


def explode(*inputs):
    raise Planted


def view_or_fail(a, b, *, fails: bool = False):
    return explode() if fails else a


def unbuffer(graph):
    """Both kernels compute the same."""

    def plain(graph, node):
        return [graph.node("Pure", node.inputs, node.outputs, like=node, **node.arguments)]

    is_buffered = opcore.Pattern(lambda node: node.definition.type == "Buffered")
    graph.rewrite([(is_buffered, plain)])


def unblock(net):
    for operator in net.op:
        operator.type = "Buffered" if operator.type == "Blocking" else operator.type
    return net


@opcore.hookimpl
def opcore_passes():
    return {"unbuffer": opcore.Pass(unbuffer, exact=True)}


@opcore.hookimpl
def opcore_graph_passes():
    return {"unblock": unblock}


class Bench:
    """A registry of the operators that random nets use, which counts those that are running."""

    def __init__(self, device, callbacks):
        self.device = device
        self.running = set()
        self.registry = opcore.Registry(discover=False)
        self.registry.set_error_handler("raise")
        self.registry.register("opcore_numpy.control")
        self.registry.register("opcore_passes.simplification")
        # Each array that a kernel has kept, with the bytes that it had then.
        self.kept = []

        @contextlib.contextmanager
        def counted():
            self.running.add(mark := object())
            try:
                yield
            finally:
                self.running.remove(mark)

        def plain(a, b, *, fails: bool = False):
            with counted():
                return explode() if fails else mix(a, b)

        def buffered(a, b, *, fails: bool = False, out=None):
            result = plain(a, b, fails=fails)
            if not isinstance(out, np.ndarray):
                return result
            out[...] = result
            return out

        def view(a, b, *, fails: bool = False):
            return explode() if fails else np.asarray(a)[::1]

        def keeper(a, b, *, fails: bool = False):
            self.kept += [(each, each.tobytes()) for each in (a, b[1:])]
            return plain(a, b, fails=fails)

        def updater(a, b, *, fails: bool = False):
            a[...] = plain(a, b, fails=fails)

        def noisy(a, b, *, fails: bool = False, ctx):
            return plain(a, b, fails=fails) + ctx.rng.random(SIZE, np.float32)

        async def coroutine(a, b, *, fails: bool = False):
            with counted():
                await asyncio.sleep(0)
                return plain(a, b, fails=fails)

        def callback(a, b, *, fails: bool = False, event):
            result = mix(a, b)
            callbacks.submit(lambda: event.fail(Planted()) if fails else event.succeed(result))

        self.registry.add(
            opcore.op("Pure", pure=True, inplace=True)(plain),
            opcore.op("Blocking", inplace=True)(plain),
            opcore.op("Buffered", pure=True, inplace=True)(buffered),
            opcore.op("View", pure=True, inplace=True)(view),
            opcore.op("Noisy", blocks=False, inplace=True)(noisy),
            opcore.op("Coroutine", inplace=True)(coroutine),
            opcore.op("Callback", inplace=True)(callback),
            opcore.op("Keeper", blocks=False, inplace=True)(keeper),
            opcore.op("Updater", pure=True, updates={0: 0})(updater),
            opcore.op("Share", pure=True, inplace=True, aliases={0: 0})(view_or_fail),
            opcore_passes,
            opcore_graph_passes,
            device.hook,
            device.kernel("Streamed", mix),
            device.kernel("StreamedFailure", explode),
        )

    def random_net(self, rng, fails):
        kinds = rng.choice(
            [
                ["Pure", "Buffered", "View", "Noisy"],
                ["Pure", "Buffered", "Blocking", "Coroutine", "Callback"],
                ["Pure", "Streamed", "Streamed", "Streamed"],
                ["Pure", "Buffered", "View", "Blocking", "Coroutine", "Callback", "Streamed"],
                ["Pure", "Buffered", "Buffered", "Keeper", "Updater", "Share", "If"],
                ["Buffered", "Blocking", "Coroutine", "Keeper", "Updater", "Share", "If"],
            ]
        )
        count = rng.randint(1, 24)
        failing = rng.randrange(count) if fails else None
        net = NetDef(name="random", external_input=[*NAMES, "yes"], external_output=NAMES)
        for index in range(count):
            kind = rng.choice(kinds)
            place = opcore.DeviceOption(
                0, random_seed=index, numa_node_id=rng.choice([None] * 9 + [1])
            )
            arguments = {"fails": True} if index == failing else {}
            if kind == "Streamed":
                place = self.device.option(rng.randrange(2))
                kind, arguments = "StreamedFailure" if arguments else kind, {}
            control = [rng.choice(NAMES)] if rng.random() < 0.1 else None
            inputs, output = rng.choices(NAMES, k=2), rng.choice(NAMES)
            output = inputs[0] if kind == "Updater" else output
            if kind == "If":
                inner = rng.choice(["Buffered", "Keeper", "Share"])
                branch = NetDef(op=[opcore.CreateOperator(inner, inputs, output, **arguments)])
                inputs, output, arguments = ["yes"], [], {"then_net": branch}
            net.op.append(
                opcore.CreateOperator(
                    kind, inputs, output, control_input=control, device_option=place, **arguments
                )
            )
        return net

    def outcome(self, net, runs, earlier, **options):
        workspace = opcore.Workspace(registry=self.registry)
        for seed, name in enumerate(NAMES):
            values = np.random.default_rng(seed).random(SIZE, np.float32)
            values[seed * 5 : seed * 5 + 5] = SPECIAL
            workspace.feed_blob(name, values)
        workspace.feed_blob("yes", [True])
        compiled = workspace.create_net(net, **options)
        workspace.run(earlier)
        failures = 0
        for _ in range(runs):
            try:
                compiled.run(timeout=60)
            except Planted:
                failures += 1
            assert not self.running, "an operator outlived its run"
            assert self.device.is_idle, "a stream outlived its run"
        assert not self.device.violations, self.device.violations
        while self.kept:
            array, then = self.kept.pop()
            assert array.tobytes() == then, "an array changed after a kernel had kept it"
        return failures or [workspace.fetch_blob(name).tobytes() for name in NAMES]

    def check(self, seed, runs=2):
        """Compare each net type with `simple` on one random net. Returns the number of runs."""
        rng = random.Random(seed)
        fails = rng.random() < 0.3
        net = self.random_net(rng, fails)
        # Another net may have made aliases, though not of what lies on a device.
        earlier = NetDef(name="earlier")
        if not any(op.type.startswith("Streamed") for op in net.op) and rng.random() < 0.3:
            earlier.op.add(type="Share", input=rng.choices(NAMES, k=2), output=[rng.choice(NAMES)])
        expected = runs if fails else self.outcome(net, runs, earlier, type="simple")
        assert fails or isinstance(expected, list)
        for net_type in NET_TYPES:
            options = {
                "type": net_type,
                "num_workers": rng.randint(1, 4),
                "shuffle_seed": rng.choice([0, seed + 1, seed + 1]),
                "streams_per_device": rng.randint(1, 3),
                "check_stream_status": rng.random() < 0.3,
                "inference_mode": rng.random() < 0.2,
                "depth_first": rng.random() < 0.2,
                "root_tasks_inline": rng.random() < 0.2,
                "passes": rng.sample(["unblock", "unbuffer", "dead-code"], rng.randint(0, 3)),
            }
            if fails:
                options["passes"] = [name for name in options["passes"] if name != "dead-code"]
            found = self.outcome(net, runs, earlier, **options)
            assert found == expected, f"seed {seed}, {options}"
        return runs * len(NET_TYPES)


@contextlib.contextmanager
def bench():
    with SimulatedDevice(max_delay=0.0002) as device, ThreadPoolExecutor(2) as callbacks:
        yield Bench(device, callbacks)
