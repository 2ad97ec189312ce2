"""Turning a net's definition into operators: every check and look-up that can be done once."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from opcore._errors import (
    MissingBlobError,
    NetError,
    UnknownOperatorError,
    UnsupportedOperatorFeature,
    did_you_mean,
)
from opcore.compiler._arguments import parse_arguments
from opcore.compiler._options import ExecutorOptions
from opcore.compiler._resolution import Resolver
from opcore.devices._devices import Device
from opcore.graph._uses import device_option_of
from opcore.proto import NetDef, OperatorDef
from opcore.registry._kernel import Kernel, has_pair
from opcore.runtime._context import Context, NetState, prepare_call
from opcore.runtime.binding._async_steps import bind_async
from opcore.runtime.binding._operator import Operator, Placement, attach, locate
from opcore.runtime.binding._steps import Binding, Step, bind
from opcore.runtime.blobs._blob import Blob

if TYPE_CHECKING:
    from opcore.runtime._workspace import Workspace


class Linker:
    def __init__(
        self, net: NetDef, workspace: "Workspace", options: ExecutorOptions, current: NetState
    ) -> None:
        self._net = net
        self._name = net.name
        self._workspace = workspace
        self._current = current
        self._registry = workspace.registry
        self._resolver = Resolver(self._registry, options)
        self._external = set(net.external_input)
        self._written: dict[str, Blob] = {}
        self._created: list[Blob] = []
        self._needs_no_argument: set[Kernel[..., Any]] = set()
        self._sound_counts: set[tuple[Kernel[..., Any], int, int]] = set()

    def link(self) -> list[Operator]:
        """If this fails, the workspace is left without the blobs that it had begun to add."""
        try:
            operators = list(self._operators())
            if self._workspace._forward:
                self._current.aliases += self._workspace._forwarded_twice()
            for name in self._net.external_output:
                if name not in self._written and name not in self._external:
                    raise NetError(
                        f"external output {name!r} is neither written nor an external input",
                        where=f"net {self._name!r}",
                        hint=did_you_mean(name, self._written),
                    )
        except BaseException:
            for blob in self._created:
                if blob.is_empty:
                    self._workspace.remove_blob(blob.name)
            raise
        return operators

    def _operators(self) -> Iterator[Operator]:
        definitions = list(self._net.op)
        types = [definition.type for definition in definitions]
        index, placement = 0, None
        try:
            devices: list[Device] = []
            base = None
            for index, definition in enumerate(definitions):  # noqa: B007
                if definition.HasField("device_option"):
                    if node := definition.device_option.node_name:
                        raise NetError(f"it is placed on the node {node!r}, and nets run locally")
                    devices.append(self._resolver.device(device_option_of(self._net, definition)))
                else:
                    base = base or self._resolver.device(self._net.device_option)
                    devices.append(base)
            self._resolver.prefer_array_types_of(set(zip(types, devices, strict=True)))
            for index, definition in enumerate(definitions):
                placement = None
                placement = self._resolver.first(types[index], definition.engine, devices[index])
                yield self._operator(index, definition, placement)
        except UnknownOperatorError as error:
            raise attach(error, locate(self._name, index)) from error.__cause__
        except Exception as error:
            refusals = placement.kernel.input_errors if placement else ()
            explained = attach(error, locate(self._name, index, types[index]), refusals)
            raise explained from explained.__cause__

    def _operator(self, index: int, definition: OperatorDef, placement: Placement) -> Operator:
        input_names, output_names = definition.input[:], definition.output[:]
        self._check_arity(placement.kernel, input_names, output_names)
        written = self._written
        inputs = [written.get(name) or self._input(name) for name in input_names]
        outputs = [written.get(name) or self._output(name) for name in output_names]
        others = None
        while True:
            try:
                step = self._step(definition, placement, inputs, outputs)
                for i, o in placement.kernel.aliases.items() if placement.kernel.aliases else ():
                    self._current.aliases.append((input_names[i], output_names[o]))
                ufunc = placement.kernel.ufunc
                if ufunc and (
                    len(inputs) != 2 or len(outputs) != 1 or outputs[0] in inputs or definition.arg
                ):
                    ufunc = None
                return Operator(
                    self._name,
                    index,
                    definition,
                    placement,
                    input_names,
                    output_names,
                    inputs,
                    outputs,
                    step,
                    ufunc,
                )
            except UnsupportedOperatorFeature:
                if others is None:
                    device = placement.device
                    others = self._resolver.candidates(definition.type, definition.engine, device)
                    next(others)
                if (following := next(others, None)) is None:
                    raise
                placement = following
                self._check_arity(placement.kernel, input_names, output_names)

    def _input(self, name: str) -> Blob:
        blob = self._workspace._find(name)
        if blob is None:
            raise MissingBlobError(
                f"input {name!r} is not in the workspace, and no earlier operator writes it",
                hint=did_you_mean(name, self._workspace.blobs) or "Feed it, or run the init net.",
            )
        if self._external and name not in self._external:
            raise NetError(
                f"input {name!r} is not among the net's external inputs, and no earlier operator "
                "writes it"
            )
        return blob

    def _output(self, name: str) -> Blob:
        blob = self._workspace._find(name)
        if blob is None:
            blob = self._workspace.create_local_blob(name)
            self._created.append(blob)
        self._written[name] = blob
        return blob

    def _check_arity(self, kernel: Kernel[..., Any], inputs: list[str], outputs: list[str]) -> None:
        key = kernel, len(inputs), len(outputs)
        if key not in self._sound_counts:
            signature = kernel.signature
            if not signature.inputs.admits(len(inputs)):
                names = f" ({', '.join(signature.input_names)})" if signature.input_names else ""
                raise NetError(
                    f"the number of inputs must be {signature.inputs}{names}, not {len(inputs)}"
                )
            if not signature.outputs.admits(len(outputs)):
                raise NetError(
                    f"the number of outputs must be {signature.outputs}, not {len(outputs)}"
                )
            self._sound_counts.add(key)
        if kernel.updates or not set(inputs).isdisjoint(outputs):
            _check_in_place(kernel, inputs, outputs)

    def _step(
        self, definition: OperatorDef, placement: Placement, inputs: list[Blob], outputs: list[Blob]
    ) -> Step:
        kernel, device = placement.kernel, placement.device
        signature = kernel.signature
        keywords = {}
        if definition.arg or kernel not in self._needs_no_argument:
            keywords = parse_arguments(definition, signature, self._registry.warn_once)
            if not definition.arg:
                self._needs_no_argument.add(kernel)
        context = None
        if signature.init_services or "ctx" in signature.call_services:
            option = device_option_of(self._net, definition)
            seed = option.random_seed if option.HasField("random_seed") else None
            context = Context(definition, device, seed, self._workspace, self._current)
        call = prepare_call(kernel, keywords, context, self._registry)
        if not placement.is_async:
            return bind(call, kernel, inputs, outputs, placement.arrays, device)
        binding = Binding(kernel, inputs, outputs, placement.arrays, device)
        return bind_async(call, signature.is_coroutine, binding, self._current)


def _check_in_place(kernel: Kernel[..., Any], inputs: list[str], outputs: list[str]) -> None:
    positions: dict[str, list[int]] = {}
    for i, name in enumerate(inputs):
        positions.setdefault(name, []).append(i)
    for o, name in enumerate(outputs):
        # A blob that is given as several inputs may be overwritten if any one of them may.
        if name in positions and not any(
            has_pair(kernel.inplace, i, o) or has_pair(kernel.updates, i, o)
            for i in positions[name]
        ):
            raise NetError(
                f"{name!r} cannot be both input {positions[name][0]} and output {o}",
                hint="Give the output another name; this kernel does not declare that `inplace`.",
            )
        for i, updated in enumerate(inputs) if kernel.updates else ():
            if updated != name and has_pair(kernel.updates, i, o):
                raise NetError(
                    f"input {i} is updated in place: output {o} must be {updated!r}, not {name!r}"
                )
