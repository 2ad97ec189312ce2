"""The hooks through which a library provides anything other than operators and gradients.

Each is called once, when the library loads, and returns a mapping from names to things.
"""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("opcore")
_hookspec = pluggy.HookspecMarker("opcore")


class Hooks:
    @_hookspec
    def opcore_devices(self) -> Mapping[str, Any]:
        """`DeviceBackend` objects, by the name that kernels list in `devices`."""
        raise NotImplementedError

    @_hookspec
    def opcore_array_types(self) -> Mapping[str, Any]:
        """`ArrayType` objects, by the name that kernels give as `arrays`."""
        raise NotImplementedError

    @_hookspec
    def opcore_net_types(self) -> Mapping[str, Mapping[str, Any]]:
        """Rows of `ExecutorOptions` values, by net type."""
        raise NotImplementedError

    @_hookspec
    def opcore_passes(self) -> Mapping[str, Any]:
        """`Pass` objects, by the name that `explain` shows and the option `passes` takes."""
        raise NotImplementedError

    @_hookspec
    def opcore_graph_passes(self) -> Mapping[str, Callable[[Any], Any]]:
        """Functions from a NetDef to a NetDef, by the name used in the `passes` option."""
        raise NotImplementedError

    @_hookspec
    def opcore_late_passes(self) -> Mapping[str, Callable[[Any], Iterable[Any]]]:
        """Functions from a list of `BoundOperator`s to `Fusion`s, for nets that have run often."""
        raise NotImplementedError

    @_hookspec
    def opcore_model_passes(self) -> Mapping[str, Callable[[Any], Any]]:
        """Functions from a `LoadedNet` to a `Rewrite` or None, by an operator that they improve."""
        raise NotImplementedError

    @_hookspec
    def opcore_observers(self) -> Mapping[str, Callable[[], Any]]:
        """Makers of `Observer` objects, by the name used in the `observers` option."""
        raise NotImplementedError

    @_hookspec
    def opcore_db_formats(self) -> Mapping[str, Any]:
        """`DBFormat` objects, by the name that `db_type` gives in any case."""
        raise NotImplementedError

    @_hookspec
    def opcore_blob_types(self) -> Mapping[str, Any]:
        """`BlobType` objects, which save what is no tensor, by the `type` of their BlobProto."""
        raise NotImplementedError

    @_hookspec
    def opcore_file_loaders(self) -> Mapping[str, Callable[[Path], Iterable[Any]]]:
        """Functions that give the kernels of a library file that is not Python, by suffix."""
        raise NotImplementedError

    @_hookspec
    def opcore_collectors(self) -> Mapping[str, Callable[[Any], Iterable[Any]]]:
        """Functions that give the kernels which a library's module defined in another framework.

        The key is the framework's module; the function is used only once that is imported.
        """
        raise NotImplementedError


# The kind of thing that each hook provides, as manifests and messages spell it.
KINDS = {
    "opcore_devices": "device",
    "opcore_array_types": "array type",
    "opcore_net_types": "net type",
    "opcore_passes": "pass",
    "opcore_graph_passes": "graph pass",
    "opcore_late_passes": "late pass",
    "opcore_model_passes": "model pass",
    "opcore_observers": "observer",
    "opcore_db_formats": "DB format",
    "opcore_blob_types": "blob type",
    "opcore_file_loaders": "file loader",
    "opcore_collectors": "collector",
}


def call_hooks(namespace: object) -> dict[tuple[str, str], Any]:
    """What one library's hooks provide, by kind and name.

    The manager is the library's own, so that a failure leaves nothing registered anywhere.
    """
    manager = pluggy.PluginManager("opcore")
    manager.add_hookspecs(Hooks)
    manager.register(namespace)
    manager.check_pending()
    provided: dict[tuple[str, str], Any] = {}
    for hook, kind in KINDS.items():
        caller = getattr(manager.hook, hook)
        if hasattr(namespace, hook) and not caller.get_hookimpls():
            raise TypeError(f"{hook} lacks the decorator @opcore.hookimpl")
        for result in caller():
            if not isinstance(result, Mapping) or not all(isinstance(key, str) for key in result):
                raise TypeError(f"{hook} must return a mapping from names, not {result!r}")
            provided |= {(kind, name): thing for name, thing in result.items()}
    return provided
