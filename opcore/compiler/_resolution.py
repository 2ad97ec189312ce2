"""Choosing each operator's device and kernel."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from opcore._errors import LibraryLoadError, NetError, did_you_mean
from opcore.compiler._options import ExecutorOptions
from opcore.devices._devices import CPU, Device, backend_of, device_of
from opcore.devices._host_copies import HostCopies
from opcore.proto import DeviceOption
from opcore.registry._kernel import Kernel
from opcore.registry._manifest import Offer
from opcore.registry._registry import Registry
from opcore.runtime.binding._operator import Placement

# Engines that published files name. They meant faster kernels with the same results.
_CAFFE2_ENGINES = frozenset(
    {"BLOCK", "CUDNN", "DEPTHWISE_3x3", "EIGEN", "GLOO", "MIOPEN", "MKLDNN", "NNPACK", "SIMD"}
    | {"TENSORCORE"}
)


class Resolver:
    """Serves one net, and answers each distinct question once."""

    def __init__(self, registry: Registry, options: ExecutorOptions) -> None:
        self._registry = registry
        self._options = options
        self._placements: dict[tuple[str, str, Device], Placement] = {}
        self._device_types: dict[str, int] = {}
        self._array_engines: list[str] = []

    def device(self, option: DeviceOption) -> Device:
        device, limits = device_of(option, self._registry), self._options
        if option.HasField("numa_node_id") and not -1 <= device.numa_node < limits.max_numa_nodes:
            raise NetError(
                f"NUMA node {device.numa_node} is outside 0 to {limits.max_numa_nodes - 1}"
            )
        if device.type != "cpu" and not 0 <= device.id < limits.max_devices:
            raise NetError(f"device id {device.id} is outside 0 to {limits.max_devices - 1}")
        self._device_types[device.type] = option.device_type
        return device

    def prefer_array_types_of(self, operators: set[tuple[str, Device]]) -> None:
        """A net that needs an array library anyway prefers the engine named after it.

        Two libraries' thread pools, used in turn, spin against each other.
        """
        needed = {
            offer.arrays
            for name, device in operators
            for offer in self._offers(name, device)
            if not offer.engine and offer.arrays != "numpy"
        }
        self._array_engines = sorted(map(str.upper, needed))

    def first(self, name: str, engine: str, device: Device) -> Placement:
        key = name, engine, device
        if key not in self._placements:
            self._placements[key] = next(self.candidates(name, engine, device))
        return self._placements[key]

    def candidates(self, name: str, engine: str, device: Device) -> Iterator[Placement]:
        """The kernels to try in turn: the operator's engines, the preferred ones, the default."""
        if not self._falls_back(name, device):
            yield from self._native_candidates(name, engine, device)
            return
        backend = backend_of(device, self._registry)
        for placement in self._native_candidates(name, engine, CPU):
            self._registry.warn_once(
                f"{name} has no kernel for {device.type}, so it runs on the CPU, with copies"
            )
            copies = HostCopies(backend, placement.arrays)
            yield dataclasses.replace(placement, device=device, arrays=copies)

    def _falls_back(self, name: str, device: Device) -> bool:
        if device.type == "cpu" or not self._registry.providers("device", device.type):
            return False
        # A missing device is reported first, before any kernel's library is imported for it.
        backend = backend_of(device, self._registry)
        if self._offers(name, device) or not self._offers(name, CPU):
            return False
        return bool(getattr(backend, "falls_back_to_host", False))

    def engines(self, name: str, engine: str, device: Device) -> list[str]:
        """The engines to try in turn, whether or not they have the operator. This loads nothing."""
        engines = _named(engine)
        if self._options.engine_preferences:
            device_type = self._device_types.get(device.type, 0)
            engines += self._registry._preferred.get((device_type, name), ())
            engines += self._registry._preferred.get((device_type, ""), ())
            engines += self._array_engines
        return list(dict.fromkeys("" if each == "DEFAULT" else each for each in (*engines, "")))

    def _native_candidates(self, name: str, engine: str, device: Device) -> Iterator[Placement]:
        present = {offer.engine for offer in self._offers(name, device)}
        self._warn_of_unknown(_named(engine), name, present)
        found = False
        for each in self.engines(name, engine, device):
            if each in present or not (each or found):
                try:
                    kernel = self._registry.kernel(name, device.type, each)
                except (LibraryLoadError, NetError):
                    if each and "" in present:
                        continue
                    raise
                found = True
                yield self._place(kernel, device)

    def _offers(self, name: str, device: Device) -> list[Offer]:
        providers = self._registry.providers("operator", name)
        return [offer for _, offer in providers if offer.device == device.type]

    def _warn_of_unknown(self, asked: Sequence[str], name: str, present: set[str]) -> None:
        unknown = set(asked) - present - _CAFFE2_ENGINES - {"DEFAULT"}
        if unknown and present:
            known = {offer.engine for _, offer in self._registry.known_providers("operator")}
            for engine in sorted(unknown - known):
                hint = did_you_mean(engine, known | _CAFFE2_ENGINES)
                message = f"there is no engine {engine!r}; {name} runs without it. {hint}"
                self._registry.warn_once(message.strip())

    def _place(self, kernel: Kernel[..., Any], device: Device) -> Placement:
        on_host = device.type == "cpu"
        backend = None if on_host else backend_of(device, self._registry)
        arrays = (
            None if kernel.arrays == "numpy" else self._registry.get("array type", kernel.arrays)
        )
        is_async = kernel.signature.is_async
        multithreaded = on_host and (kernel.multithreaded or bool(arrays and arrays.multithreaded))
        return Placement(
            kernel,
            device,
            None if is_async else backend,
            arrays,
            is_async,
            kernel.may_block,
            multithreaded,
        )


def _named(engines: str) -> list[str]:
    return [each.strip() for each in engines.split(",") if each.strip()]
