"""Checking an operator's results, and that it keeps the promises of its declaration."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opcore._errors import OpcoreError
from opcore.devices._devices import device_of
from opcore.frontend._operators import CreateOperator
from opcore.proto import DeviceOption, NetDef, OperatorDef, make_argument
from opcore.registry._kernel import Kernel, has_pair
from opcore.registry._registry import Registry, default_registry
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import describe
from opcore.testing._check_gradient import check_gradient


def run_op(
    op: str | Kernel[..., Any],
    inputs: Sequence[Any],
    arguments: Mapping[str, Any] | None = None,
    *,
    outputs: int = 1,
    engine: str | None = None,
    device_option: DeviceOption | None = None,
) -> list[Any]:
    """Run an operator once in a new workspace. An output that it leaves unwritten is None."""
    case = _Case(op, inputs, arguments or {}, outputs, engine, device_option)
    return case.run(case.definition)[0]


def check_op(
    op: str | Kernel[..., Any],
    inputs: Sequence[Any],
    arguments: Mapping[str, Any] | None = None,
    *,
    reference: Callable[..., Any] | None = None,
    outputs: int = 1,
    gradients: Sequence[int] = (),
    gradient_outputs: Sequence[int] = (0,),
    engine: str | None = None,
    device_option: DeviceOption | None = None,
    rtol: float = 1e-5,
    atol: float = 1e-6,
    step: float | None = None,
    gradient_tolerance: float | None = None,
) -> list[Any]:
    """Raise AssertionError unless the operator behaves as it declares. Returns its outputs.

    `reference(*inputs)` gives the expected output, or a tuple of them in which None skips one.
    `gradients` lists the inputs whose gradient is compared with finite differences of size `step`.
    """
    case = _Case(op, inputs, arguments or {}, outputs, engine, device_option)
    for listed, count in (
        (gradients, len(inputs)),
        (gradient_outputs if gradients else (), outputs),
    ):
        if isinstance(listed, int) or not set(listed) <= set(range(count)):
            raise ValueError(f"gradients are asked for by indices below {count}, not by {listed!r}")
    results, workspace = case.run(case.definition)
    _require(not outputs or any(y is not None for y in results), f"{case.name} gives no output")
    case.check_memory(case.definition, workspace)
    if reference is not None:
        expected = reference(*[_copy(value) for value in inputs])
        expected = expected if isinstance(expected, tuple) else (expected,)
        _require(
            len(expected) <= outputs, f"the reference gives {len(expected)} outputs of {outputs}"
        )
        for index, wanted in enumerate(expected):
            if wanted is not None:
                _compare(results[index], wanted, rtol, atol, f"{case.name}'s output {index}")
    if case.kernel.ufunc and not arguments and all(map(_is_float32, inputs)):
        # A run of the operator as declared may call the ufunc, and not the kernel at all.
        plain = dataclasses.replace(case.kernel, ufunc=None)
        own, *_ = run_op(plain, inputs, outputs=outputs, device_option=device_option)
        with np.errstate(all="ignore"):
            promised = case.kernel.ufunc(*inputs)
        _compare(own, promised, 0, 0, f"against its declared ufunc, {case.name}'s output")
    if case.kernel.pure:
        case.check_repeats(results)
        case.check_in_place(results, rtol, atol)
    if case.kernel.fresh and not case.kernel.aliases:
        case.check_fresh()
    for index in gradients:
        check_gradient(
            case.definition, case.workspace, index, gradient_outputs, step, gradient_tolerance
        )
    return results


class _Case:
    def __init__(
        self,
        op: str | Kernel[..., Any],
        inputs: Sequence[Any],
        arguments: Mapping[str, Any],
        outputs: int,
        engine: str | None,
        device_option: DeviceOption | None,
    ) -> None:
        self.registry = default_registry()
        self.name = op.name if isinstance(op, Kernel) else op
        if isinstance(op, Kernel):
            engine = op.engine
            if not _is_registered(op, self.registry):
                self.registry = Registry()
                self.registry.add(dataclasses.replace(op, overrides=True))
        self._inputs = {f"x{index}": value for index, value in enumerate(inputs)}
        self._device_option = device_option
        self.kernel = op if isinstance(op, Kernel) else self._find_kernel(engine or "")
        names = [
            next(
                (x for i, x in enumerate(self._inputs) if has_pair(self.kernel.updates, i, o)),
                f"y{o}",
            )
            for o in range(outputs)
        ]
        # To CreateOperator, the keyword `name` would name the operator.
        named = [make_argument("name", arguments["name"])] if "name" in arguments else []
        others = {key: value for key, value in arguments.items() if key != "name"}
        self.definition = CreateOperator(
            self.name, [], [], arg=named, engine=engine, device_option=device_option, **others
        )
        self.definition.input[:], self.definition.output[:] = self._inputs, names

    def _find_kernel(self, engine: str) -> Kernel[..., Any]:
        device = device_of(self._device_option or DeviceOption(), self.registry)
        return self.registry.kernel(self.name, device.type, engine)

    def workspace(self) -> Workspace:
        workspace = Workspace(registry=self.registry)
        for name, value in self._inputs.items():
            workspace.feed_blob(name, value, self._device_option)
        return workspace

    def run(self, definition: OperatorDef) -> tuple[list[Any], Workspace]:
        workspace = self.workspace()
        workspace.run(definition)
        return _outputs(workspace, definition), workspace

    def check_memory(self, definition: OperatorDef, workspace: Workspace) -> None:
        before = self.workspace()
        for index, name in enumerate(definition.input):
            if name not in definition.output:
                what = f"{self.name}'s input {index}, which it must leave untouched,"
                _compare(workspace.fetch_blob(name), before.fetch_blob(name), 0, 0, what)
        aliases = {o: definition.input[i] for i, o in (self.kernel.aliases or {}).items()}
        arrays = {n: b.value for n, b in workspace.blobs.items() if isinstance(b.value, np.ndarray)}
        for index, name in enumerate(definition.output):
            if name not in arrays or not arrays[name].size:
                continue
            what = f"{self.name}'s output {index}"
            shared = {n for n in arrays if n != name and np.shares_memory(arrays[n], arrays[name])}
            allowed = {aliases[index]} - {name} if index in aliases else set()
            _require(
                shared == allowed,
                f"{what} shares memory with {shared or 'nothing'}, against its declaration",
            )
            _require(
                arrays[name].flags.carray,
                f"{what} is declared fresh, but is not C-contiguous and writable",
            )

    def check_repeats(self, results: list[Any]) -> None:
        """Run twice in one net, spoiling the first outputs, which a kept constant would show."""
        workspace = self.workspace()
        net = workspace.create_net(NetDef(op=[self.definition]))
        net.run()
        for name in self.definition.output:
            value = workspace.blobs[name].value
            if isinstance(value, np.ndarray) and value.dtype != object:
                value.fill(1 if value.dtype == bool else 77)
            del value
        for name, value in self._inputs.items():
            workspace.feed_blob(name, value, self._device_option)
        net.run()
        for index, again in enumerate(_outputs(workspace, self.definition)):
            what = f"{self.name} is declared pure, but in a second run its output {index}"
            _compare(again, results[index], 0, 0, what)

    def check_fresh(self) -> None:
        """While the first outputs are held, a second run may not use their memory."""
        workspace = self.workspace()
        net = workspace.create_net(NetDef(op=[self.definition]))
        net.run()
        held = {
            n: workspace.blobs[n].value for n in self.definition.output if n not in self._inputs
        }
        net.run()
        for name, first in held.items():
            _require(
                not isinstance(first, np.ndarray)
                or not np.shares_memory(first, workspace.blobs[name].value),
                f"{self.name} is declared fresh, but gives the same memory in two runs",
            )

    def check_in_place(self, results: list[Any], rtol: float, atol: float) -> None:
        for i, name in enumerate(self.definition.input):
            for o, output in enumerate(self.definition.output):
                is_free = name not in self.definition.output and output not in self._inputs
                if is_free and has_pair(self.kernel.inplace, i, o):
                    variant = OperatorDef()
                    variant.CopyFrom(self.definition)
                    variant.output[o] = name
                    in_place, workspace = self.run(variant)
                    self.check_memory(variant, workspace)
                    for index, result in enumerate(results):
                        what = f"with input {i} as output {o}, {self.name}'s output {index}"
                        if result is not None:
                            _compare(in_place[index], result, rtol, atol, what)


def _is_registered(kernel: Kernel[..., Any], registry: Registry) -> bool:
    """Another kernel of that name must not be checked in this one's place."""
    try:
        return registry.kernel(kernel.name, kernel.devices[0], kernel.engine) is kernel
    except OpcoreError:
        return False


def _outputs(workspace: Workspace, definition: OperatorDef) -> list[Any]:
    blobs = [workspace.blobs[name] for name in definition.output]
    return [None if blob.is_empty else blob.fetch() for blob in blobs]


def _is_float32(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.float32


def _copy(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


def _require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _compare(actual: Any, expected: Any, rtol: float, atol: float, what: str) -> None:
    """The expected floats may be wider, so that a reference can work in double precision."""
    if not isinstance(actual, np.ndarray):
        _require(np.all(actual == expected), f"{what} is {actual!r}, not {expected!r}")
        return
    expected = np.asarray(expected)
    same_kind = actual.dtype.kind == expected.dtype.kind or actual.dtype == object
    problem = f"{what} is {describe(actual)}, not {describe(expected)}"
    _require(same_kind and actual.shape == expected.shape, problem)
    if actual.dtype.kind in "fc":
        _require(actual.itemsize <= expected.itemsize, problem)
        np.testing.assert_allclose(actual, expected, rtol, atol, err_msg=f"{what} differs")
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=f"{what} differs")
