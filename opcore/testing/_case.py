"""One operator with its inputs, which the checks run in many ways."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opcore._errors import OpcoreError
from opcore.devices._devices import device_of
from opcore.frontend._operators import CreateOperator
from opcore.proto import DeviceOption, OperatorDef, make_argument
from opcore.registry._kernel import Kernel, has_pair
from opcore.registry._registry import Registry, default_registry
from opcore.runtime._workspace import Workspace
from opcore.runtime.binding._state import RunState


class Case:
    """Its inputs are named x0, x1 and so on, and its outputs y0, y1 unless they update an input."""

    def __init__(
        self,
        operator: str | Kernel[..., Any],
        inputs: Sequence[Any],
        arguments: Mapping[str, Any],
        outputs: int,
        engine: str | None,
        device_option: DeviceOption | None,
        domain: str | None,
        version: int | None,
    ) -> None:
        self.registry = default_registry()
        self.device_option = device_option
        self.device = device_of(device_option or DeviceOption(), self.registry)
        if isinstance(operator, Kernel):
            self.kernel, engine = operator, operator.engine
            domain = operator.domain if domain is None else domain
            version = operator.version if version is None else version
            if not _is_registered(operator, self.registry, version):
                self.registry = Registry()
                self.registry.add(dataclasses.replace(operator, overrides=True))
        else:
            self.kernel = self.registry.kernel(
                operator, self.device.type, engine or "", domain=domain or "", version=version or 0
            )
        self.name = self.kernel.name
        names = ["" if value is None else f"x{index}" for index, value in enumerate(inputs)]
        self.inputs = {name: value for name, value in zip(names, inputs, strict=True) if name}
        # To CreateOperator, the keyword `name` would name the operator.
        named = [make_argument("name", arguments["name"])] if "name" in arguments else []
        others = {key: value for key, value in arguments.items() if key != "name"}
        self.definition = CreateOperator(
            self.name, [], [], arg=named, engine=engine, device_option=device_option, **others
        )
        self.definition.input[:] = names
        self.definition.output[:] = [self._output_name(names, index) for index in range(outputs)]
        self.definition.MergeFrom(OperatorDef(domain=domain or None, op_version=version or None))

    def _output_name(self, inputs: Sequence[str], index: int) -> str:
        updated = (x for i, x in enumerate(inputs) if x and has_pair(self.kernel.updates, i, index))
        return next(updated, f"y{index}")

    def feed(self, workspace: Workspace, changed: Mapping[str, Any] | None = None) -> Workspace:
        for name, value in {**self.inputs, **(changed or {})}.items():
            workspace.feed_blob(name, value, self.device_option)
        return workspace

    def workspace(self, changed: Mapping[str, Any] | None = None) -> Workspace:
        """A new one with the inputs, of which `changed` replaces some."""
        return self.feed(Workspace(registry=self.registry), changed)

    def run(
        self, definition: OperatorDef | None = None, workspace: Workspace | None = None
    ) -> list[Any]:
        definition, workspace = definition or self.definition, workspace or self.workspace()
        workspace.run(definition)
        return outputs_of(workspace, definition)

    def seeded(self) -> OperatorDef:
        """A copy of the definition, with which each run draws the same random numbers."""
        definition = OperatorDef()
        definition.CopyFrom(self.definition)
        definition.device_option.random_seed = definition.device_option.random_seed
        return definition

    def instance(self) -> Callable[..., Any]:
        """The kernel as a function of its inputs, with a new workspace and a seed."""
        workspace, definition = self.workspace(), self.seeded()
        for name in definition.output:
            workspace.create_blob(name)
        option = definition.device_option
        device = device_of(option, workspace.registry)
        context = workspace.make_context(definition, device, option.random_seed, RunState())
        return context.bind_kernel(self.kernel, definition)


def outputs_of(workspace: Workspace, definition: OperatorDef) -> list[Any]:
    blobs = [workspace.blobs[name] for name in definition.output]
    return [None if blob.is_empty else blob.fetch() for blob in blobs]


def _is_registered(kernel: Kernel[..., Any], registry: Registry, version: int) -> bool:
    """Another kernel of that name must not be checked in this one's place."""
    key = kernel.name, kernel.devices[0], kernel.engine
    try:
        return registry.kernel(*key, domain=kernel.domain, version=version) is kernel
    except OpcoreError:
        return False
