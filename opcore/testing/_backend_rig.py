"""What the checks of a backend share: probe kernels, slow work, and NumPy's answer to a net."""

import functools
import itertools
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opcore.devices._devices import DeviceBackend
from opcore.frontend._operators import CreateOperator
from opcore.proto import DeviceOption, NetDef, OperatorDef, argument_value
from opcore.registry._hooks import hookimpl
from opcore.registry._kernel import Kernel, op
from opcore.registry._registry import Registry
from opcore.runtime._workspace import Context, Workspace

# The operators that a backend must have, since only its own kernels can queue work on it.
REQUIRED = ("Add", "MatMul")
# The blobs that hold numbers when a net starts.
INPUTS = ("x", "y", "z")
HOST = None
PATIENCE_SECONDS = 60.0
# Far longer than it takes to launch a reader on another stream.
_SLOW_SECONDS = 0.012
# The width of the matrices and the number of products, from the least work to the most.
_EFFORTS = [(width, 4) for width in (32, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096)]
_EFFORTS += [(4096, products) for products in (8, 16, 32, 64)]

Values = dict[str, NDArray[Any]]


def require(condition: object, complaint: str) -> None:
    """Unlike `assert`, this is kept under `python -O`."""
    if not condition:
        raise AssertionError(complaint)


def _host_sum(*xs: Any) -> Any:
    for x in xs:
        require(isinstance(x, np.ndarray), f"a kernel on the host was given a {type(x).__name__}")
    return sum(xs[1:], xs[0].copy())


def _host_increment(x: Any) -> Any:
    x += 1
    return x


class Rig:
    """It has a registry of its own, so the caller's gains no probes.

    Every blob is a float32 matrix of small integers, so each result is exact on any device.
    """

    def __init__(self, name: str, source: Registry, seed: int) -> None:
        self.name = name
        self.backend: DeviceBackend = source.get("device", name)
        self.device_ids = range(min(self.backend.device_count(), 2))
        self.falls_back = bool(getattr(self.backend, "falls_back_to_host", False))
        require(self.device_ids, f"there is no {name} device")
        self.rng = np.random.default_rng(seed)
        # What the operator `Call` does, given its context and inputs.
        self.callback: Callable[..., object] = lambda ctx, *inputs: None
        self._source = source
        missing = [each for each in REQUIRED if not self.has_kernel(each, name)]
        require(not missing, f"the checks need a kernel on {name!r} for {' and '.join(missing)}")
        self._temporaries = itertools.count()
        self._products = 1
        self._shape = 1, 1
        self._constants = Workspace(registry=self.registry_with(self.backend))

    def registry_with(self, backend: Any) -> Registry:
        kernels = [self._source.kernel(each, self.name) for each in REQUIRED]
        kernels += [*self._borrowed("If"), *self._borrowed("EnsureCPUOutput")]
        arrays = {each.arrays for each in kernels} - {"numpy"}

        @hookimpl
        def opcore_devices() -> dict[str, Any]:
            return {self.name: backend}

        @hookimpl
        def opcore_array_types() -> dict[str, Any]:
            return {each: self._source.get("array type", each) for each in arrays}

        def call(*inputs: Any, ctx: Context) -> None:
            self.callback(ctx, *inputs)

        registry = Registry(discover=False)
        registry.set_error_handler("raise")
        registry.add(opcore_devices, opcore_array_types)
        probes = [
            op("HostSum", pure=True, inplace=True)(_host_sum),
            op("FromHost", devices=(self.name,), pure=True, host_inputs=True)(_host_sum),
            op("HostIncrement", pure=True, updates={0: 0})(_host_increment),
            op("Call", devices=("cpu", self.name), outputs=(0, 1))(call),
        ]
        for index, kernel in enumerate(dict.fromkeys([*kernels, *probes])):
            registry.add(kernel, name=f"kernel-{index}")
        return registry

    def has_kernel(self, operator: str, device: str) -> bool:
        offers = self._source.kernel_providers(operator)
        return any(offer.device == device and not offer.engine for _, offer in offers)

    def _borrowed(self, operator: str) -> list[Kernel[..., Any]]:
        devices = [each for each in ("cpu", self.name) if self.has_kernel(operator, each)]
        return [self._source.kernel(operator, each) for each in devices]

    def calibrate(self) -> None:
        """Find how much work keeps a stream of this device busy for some milliseconds."""
        for width, self._products in _EFFORTS:
            self._shape = min(width, 256), width
            shift = np.roll(np.eye(width, dtype="float32"), 1, axis=1)
            for device_id in self.device_ids:
                self._constants.feed_blob(f"shift{device_id}", shift, self.option(device_id))
            workspace, _ = self.workspace()
            net = workspace.create_net(NetDef(op=self.slow("x", "out")))
            seconds = []
            # The first run may compile kernels.
            for _ in range(3):
                started = time.perf_counter()
                net.run(timeout=PATIENCE_SECONDS)
                seconds.append(time.perf_counter() - started)
            if min(seconds) >= _SLOW_SECONDS:
                return

    def option(self, device_id: int | None) -> DeviceOption:
        if device_id is HOST:
            return DeviceOption(device_type=0, device_id=0)
        return DeviceOption(device_type=self.backend.device_type, device_id=device_id)

    def operator(self, text: str, on: int | None = 0, **arguments: Any) -> OperatorDef:
        """From text such as "Add x y -> z"."""
        left, _, outputs = text.partition("->")
        kind, *inputs = left.split()
        return CreateOperator(
            kind, inputs, outputs.split(), device_option=self.option(on), **arguments
        )

    def slow(self, source: str, target: str, on: int = 0) -> list[OperatorDef]:
        """Products that each shift the columns by one place."""
        between = [f"step{next(self._temporaries)}" for _ in range(self._products - 1)]
        pairs = itertools.pairwise([source, *between, target])
        return [self.operator(f"MatMul {a} shift{on} -> {b}", on) for a, b in pairs]

    def matrix(self) -> NDArray[Any]:
        """New numbers each time, so that memory left by an earlier run is never right by luck."""
        return self.rng.integers(1, 16, self._shape, "int8").astype("float32")

    def workspace(
        self, on: int | None = 0, registry: Registry | None = None
    ) -> tuple[Workspace, Values]:
        workspace = Workspace(self._constants, registry=registry)
        values = {name: self.matrix() for name in INPUTS}
        for name, value in values.items():
            workspace.feed_blob(name, value, self.option(on))
        return workspace, values

    def verify(
        self, operators: Sequence[OperatorDef], fed_on: int | None = 0, **options: Any
    ) -> Workspace:
        """Run a net on new inputs, and compare its blobs with NumPy's."""
        workspace, values = self.workspace(fed_on)
        self.verify_in(workspace, values, operators, **options)
        return workspace

    def verify_in(
        self, workspace: Workspace, values: Values, operators: Sequence[OperatorDef], **options: Any
    ) -> None:
        """`values` says what the workspace holds, and is brought up to date."""
        evaluate(operators, values)
        kept = [name for name in values if not name.startswith("step")]
        written = {name for each in operators for name in each.output}
        net = NetDef(name="check", op=operators, external_output=sorted(written.intersection(kept)))
        workspace.run(net, timeout=PATIENCE_SECONDS, **options)
        self.require_idle()
        for name in kept:
            require_equal(workspace.fetch_blob(name), values[name], f"{name!r}, with {options},")

    def require_idle(self) -> None:
        for device_id, index in itertools.product(self.device_ids, range(4)):
            is_idle = self.backend.stream(device_id, index).query()
            require(is_idle, f"stream {index} of {self.name}:{device_id} is busy after the run")


def evaluate(operators: Sequence[OperatorDef], values: Values) -> None:
    """Do to `values` what the operators mean, in order, with NumPy alone."""
    for operator in operators:
        if operator.type == "If":
            evaluate(argument_value(operator.arg[0]).op, values)
        elif operator.type == "MatMul":
            values[operator.output[0]] = np.roll(values[operator.input[0]], 1, axis=1)
        elif operator.type == "HostIncrement":
            values[operator.output[0]] = values[operator.input[0]] + 1
        elif operator.output:
            values[operator.output[0]] = functools.reduce(
                np.add, map(values.__getitem__, operator.input)
            )


def require_equal(actual: Any, expected: NDArray[Any], what: str) -> None:
    require(isinstance(actual, np.ndarray), f"{what} is a {type(actual).__name__}, not an array")
    found, wanted = (f"{each.dtype}{list(each.shape)}" for each in (actual, expected))
    require(found == wanted, f"{what} is {found}, not {wanted}")
    require(actual.tobytes() == expected.tobytes(), f"{what} has wrong values")
