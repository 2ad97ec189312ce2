"""The library calls in Caffe2's spelling. Each acts on the default registry."""

from collections.abc import Mapping, Sequence

from opcore._misuse import explains_misuse
from opcore.registry._loader import ErrorHandler
from opcore.registry._registry import default_registry
from opcore.registry._sources import LibrarySource

_ByDevice = Mapping[int, Sequence[str]]
_ByDeviceAndOperator = Mapping[int, Mapping[str, Sequence[str]]]


def RegisterOpsLibrary(name: LibrarySource) -> None:
    """Remember a module, .py file, package folder, entry point or native library for later."""
    default_registry().register(name)


def InitOpsLibrary(name: LibrarySource, trigger_lazy: bool = True) -> None:
    """Load a library now, and with `trigger_lazy` the waiting ones that have no manifest."""
    default_registry().load(name)
    if trigger_lazy:
        default_registry().complete_index()


def GetImportedOpsLibraries() -> set[str]:
    """The module name, or else the path, of each library that is loaded."""
    return default_registry().imported_libraries()


def SetErrorHandler(handler: ErrorHandler | str | None) -> ErrorHandler | None:
    """Send load errors to a function, or to "warn", "raise" or "ignore"; None is the default."""
    return default_registry().set_error_handler(handler)


def RefreshRegisteredOperators() -> None:
    """Look for newly installed libraries, and load those that have no manifest."""
    default_registry().refresh()


def IsOperator(op_type: str) -> bool:
    """Whether an enabled library provides this operator of the default domain."""
    return default_registry().is_operator(op_type)


def IsOperatorWithEngine(op_type: str, engine: str) -> bool:
    """Whether an enabled library provides this operator with this engine."""
    return default_registry().is_operator(op_type, engine)


@explains_misuse
def SetGlobalEnginePref(global_engine_pref: _ByDevice) -> None:
    """Replace the engines that all operators try, given by device type."""
    preferences = {(device, ""): list(names) for device, names in global_engine_pref.items()}
    default_registry().replace_engine_preferences(preferences, per_operator=False)


@explains_misuse
def SetPerOpEnginePref(per_op_engine_pref: _ByDeviceAndOperator) -> None:
    """Replace the engines that single operators try, given by device type and operator type."""
    preferences = {
        (device, op_type): list(names)
        for device, by_operator in per_op_engine_pref.items()
        for op_type, names in by_operator.items()
    }
    default_registry().replace_engine_preferences(preferences, per_operator=True)


def SetEnginePref(per_op_engine_pref: _ByDeviceAndOperator, global_engine_pref: _ByDevice) -> None:
    """Do both `SetPerOpEnginePref` and `SetGlobalEnginePref`."""
    SetPerOpEnginePref(per_op_engine_pref)
    SetGlobalEnginePref(global_engine_pref)


@explains_misuse
def SetOpEnginePref(op_type: str, op_pref: _ByDevice) -> None:
    """Set the engines that one operator tries, leaving other preferences as they are."""
    for device_type, engines in op_pref.items():
        default_registry().prefer_engines(device_type, engines, op_type)
