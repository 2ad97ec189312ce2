"""Choosing each operator's device and kernel."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from opcore._errors import LibraryLoadError, NetError, did_you_mean
from opcore.compiler._options import ExecutorOptions
from opcore.devices._devices import CPU, Device, DeviceBackend, backend_of, device_of
from opcore.graph._uses import device_option_of
from opcore.proto import DeviceOption, NetDef, OperatorDef
from opcore.registry._kernel import Kernel
from opcore.registry._manifest import Offer
from opcore.registry._registry import Registry

# Engines that published files name. They meant faster kernels with the same results.
_CAFFE2_ENGINES = frozenset(
    {"BLOCK", "CUDNN", "DEPTHWISE_3x3", "EIGEN", "GLOO", "MIOPEN", "MKLDNN", "NNPACK", "SIMD"}
    | {"QNNPACK", "TENSORCORE"}
)
# What decides an operator's kernel: its type, domain, version, engines and device.
Request: TypeAlias = tuple[str, str, int, str, Device]


@dataclasses.dataclass(slots=True, eq=False, repr=False)
class Placement:
    """A kernel on a device, worked out once for all the operators of a net that share it."""

    kernel: Kernel[..., Any]
    device: Device
    # Set if the kernel only queues work on a stream. An asynchronous kernel ends its own event.
    backend: DeviceBackend | None
    arrays: Any
    is_async: bool
    may_block: bool
    multithreaded: bool
    takes_context: bool
    takes_out: bool
    # Whether it is the CPU's kernel, which may stand in for one that its device lacks.
    on_host: bool


class Resolver:
    """Serves one net, and answers each distinct question once."""

    def __init__(self, net: NetDef, registry: Registry, options: ExecutorOptions) -> None:
        self.registry = registry
        self._net = net
        self._options = options
        self._net_device: Device | None = None
        self._placements: dict[Request, Placement] = {}
        self._device_types: dict[str, int] = {}
        self._array_engines: list[str] = []

    def request(self, definition: OperatorDef) -> Request:
        if definition.HasField("device_option"):
            if node := definition.device_option.node_name:
                raise NetError(f"it is placed on the node {node!r}, and nets run locally")
            device = self._device(device_option_of(self._net, definition))
        else:
            device = self._net_device = self._net_device or self._device(self._net.device_option)
        return definition.type, definition.domain, definition.op_version, definition.engine, device

    def prefer_array_types_of(self, requests: Iterable[Request]) -> None:
        """A net that needs an array library anyway prefers the engine named after it.

        Two libraries' thread pools, used in turn, spin against each other.
        """
        needed = {
            offer.arrays
            for request in set(requests)
            for offer in self._offers(request)
            if not offer.engine and offer.arrays != "numpy"
        }
        self._array_engines = sorted(map(str.upper, needed))

    def first(self, request: Request) -> Placement:
        if (placement := self._placements.get(request)) is None:
            placement = self._placements[request] = next(self.candidates(request))
        return placement

    def candidates(self, request: Request) -> Iterator[Placement]:
        """The kernels to try in turn: the operator's engines, the preferred ones, the default."""
        name, device = request[0], request[-1]
        if not self._falls_back(request):
            yield from self._native_candidates(request)
            return
        for placement in self._native_candidates(on_cpu(request)):
            if not _suits_any_device(placement.kernel):
                self.registry.warn_once(
                    f"{name} has no kernel for {device.type}, so it runs on the CPU, with copies"
                )
            yield dataclasses.replace(placement, device=device)

    def engines(self, request: Request) -> list[str]:
        """The engines to try in turn, whether or not they have the operator. This loads nothing."""
        name, _, _, asked, device = request
        engines = _named(asked)
        if self._options.engine_preferences:
            device_type = self._device_types.get(device.type, 0)
            engines += [*self.registry.preferred_engines(device_type, name), *self._array_engines]
        return list(dict.fromkeys("" if each == "DEFAULT" else each for each in (*engines, "")))

    def _device(self, option: DeviceOption) -> Device:
        device, limits = device_of(option, self.registry), self._options
        if option.HasField("numa_node_id") and not -1 <= device.numa_node < limits.max_numa_nodes:
            raise NetError(
                f"NUMA node {device.numa_node} is outside 0 to {limits.max_numa_nodes - 1}"
            )
        if device.type != "cpu" and not 0 <= device.id < limits.max_devices:
            raise NetError(f"device id {device.id} is outside 0 to {limits.max_devices - 1}")
        self._device_types[device.type] = option.device_type
        return device

    def _falls_back(self, request: Request) -> bool:
        device = request[-1]
        if device.type == "cpu" or not self.registry.providers("device", device.type):
            return False
        # A missing device is reported first, before any kernel's library is imported for it.
        backend = backend_of(device, self.registry)
        if self._offers(request) or not self._offers(on_cpu(request)):
            return False
        if getattr(backend, "falls_back_to_host", False):
            return True
        return _suits_any_device(next(self._native_candidates(on_cpu(request))).kernel)

    def _native_candidates(self, request: Request) -> Iterator[Placement]:
        name, domain, version, asked, device = request
        present = {offer.engine for offer in self._offers(request)}
        self._warn_of_unknown(_named(asked), name, present)
        found = False
        for engine in self.engines(request):
            if engine in present or not (engine or found):
                try:
                    kernel = self.registry.kernel(
                        name, device.type, engine, domain=domain, version=version
                    )
                except (LibraryLoadError, NetError):
                    if engine and "" in present:
                        continue
                    raise
                found = True
                yield self._place(kernel, device)

    def _offers(self, request: Request) -> list[Offer]:
        providers = self.registry.kernel_providers(*request[:3])
        return [offer for _, offer in providers if offer.device == request[-1].type]

    def _warn_of_unknown(self, asked: Sequence[str], name: str, present: set[str]) -> None:
        unknown = set(asked) - present - _CAFFE2_ENGINES - {"DEFAULT"}
        if unknown and present:
            known = {offer.engine for _, offer in self.registry.known_providers("operator")}
            for engine in sorted(unknown - known):
                hint = did_you_mean(engine, known | _CAFFE2_ENGINES)
                message = f"there is no engine {engine!r}; {name} runs without it. {hint}"
                self.registry.warn_once(message.strip())

    def _place(self, kernel: Kernel[..., Any], device: Device) -> Placement:
        on_host, signature = device.type == "cpu", kernel.signature
        backend = None if on_host else backend_of(device, self.registry)
        arrays = (
            None if kernel.arrays == "numpy" else self.registry.get("array type", kernel.arrays)
        )
        multithreaded = on_host and (kernel.multithreaded or bool(arrays and arrays.multithreaded))
        return Placement(
            kernel,
            device,
            None if signature.is_async else backend,
            arrays,
            signature.is_async,
            kernel.may_block,
            multithreaded,
            takes_context=bool(signature.init_services)
            or "ctx" in signature.call_services
            or hasattr(kernel.function, "__aenter__"),
            takes_out="out" in signature.call_services,
            on_host=on_host,
        )


def _suits_any_device(kernel: Kernel[..., Any]) -> bool:
    """Whether a device would gain nothing from a kernel of its own."""
    passes_on = kernel.aliases or (kernel.inputs_anywhere and not kernel.portable)
    return bool(kernel.host_inputs is True or kernel.host_outputs or passes_on)


def on_cpu(request: Request) -> Request:
    return *request[:4], CPU


def _named(engines: str) -> list[str]:
    return [each.strip() for each in engines.split(",") if each.strip()]
