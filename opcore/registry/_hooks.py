"""The hooks through which a library provides anything other than operators and gradients.

Each takes no arguments, is called once as the library loads, and returns things by name.
docs/plugins.md says what the things are.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("opcore")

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
    "opcore_model_formats": "model format",
    "opcore_model_writers": "model writer",
    "opcore_conversions": "conversion",
    "opcore_db_formats": "DB format",
    "opcore_blob_types": "blob type",
    "opcore_file_loaders": "file loader",
    "opcore_collectors": "collector",
}
_SPECS = ModuleType("specs")
vars(_SPECS).update({hook: pluggy.HookspecMarker("opcore")(lambda: None) for hook in KINDS})


def call_hooks(namespace: object) -> dict[tuple[str, str], Any]:
    """What one library's hooks provide, by kind and name.

    The manager is the library's own, so that a failure leaves nothing registered anywhere.
    """
    manager = pluggy.PluginManager("opcore")
    manager.add_hookspecs(_SPECS)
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
