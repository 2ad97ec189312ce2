"""Checking an operator's arguments against its kernel's annotations."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opcore._errors import NetError, did_you_mean
from opcore.proto import Argument, NetDef, OperatorDef, TensorProto
from opcore.proto._arguments import stored_value
from opcore.registry._signature import REQUIRED, Parameter, Signature

# Caffe2's model helpers put these on operators that have no use for them.
_CARRIED_EVERYWHERE = frozenset(
    {
        "algo",
        "convolution_transform_strategy",
        "cudnn_exhaustive_search",
        "cudnn_state",
        "deterministic",
        "enable_tensor_core",
        "exhaustive_search",
        "float16_compute",
        "force_algo",
        "force_algo_dgrad",
        "force_algo_fwd",
        "force_algo_wgrad",
        "is_test",
        "net_pos",
        "order",
        "run_once",
        "shared_buffer",
        "use_cudnn",
        "use_gpu_engine",
        "ws_nbytes_limit",
    }
)
# For each annotated type, the stored types that it takes and the conversion from them.
_CONVERSIONS: dict[str, tuple[type | tuple[type, ...], Callable[[Any], Any]]] = {
    "int": (int, int),
    "float": ((int, float), float),
    "bool": (int, bool),
    "bytes": (bytes, bytes),
    "str": (bytes, lambda stored: stored.decode(errors="surrogateescape")),
    "NetDef": (NetDef, lambda stored: stored),
    "TensorProto": (TensorProto, lambda stored: stored),
}
_ARRAY_DTYPES = {float: np.float32, int: np.int64, bytes: object}


def parse_arguments(
    definition: OperatorDef, signature: Signature, warn: Callable[[str], None]
) -> dict[str, Any]:
    """The keywords to call the kernel with."""
    seen: dict[str, Argument] = {}
    keywords = {}
    for argument in definition.arg:
        name = argument.name
        if name in seen and seen[name] != argument:
            raise NetError(f"argument {name!r} is given twice, with different values")
        seen[name] = argument
        if parameter := signature.parameters.get(name):
            keywords[parameter.keyword] = _convert(argument, parameter)
        elif signature.takes_any_argument:
            keywords[name] = _convert(argument, Parameter(name, None))
        elif f"[{name}]" in signature.input_names[len(definition.input) :]:
            raise NetError(
                f"{name!r} is given as an argument, but is an input of the kernel",
                hint="Arguments are the parameters that follow a `*` in its signature.",
            )
        elif name not in _CARRIED_EVERYWHERE and not definition.is_gradient_op:
            hint = did_you_mean(name, signature.parameters)
            warn(f"{definition.type} has no argument {name!r}; it is ignored. {hint}".strip())
    for name, parameter in signature.parameters.items():
        if parameter.default is REQUIRED and name not in seen:
            raise NetError(f"the argument {name!r} ({parameter.type_text}) is required")
    return keywords


def _convert(argument: Argument, parameter: Parameter) -> Any:
    stored, is_sequence = stored_value(argument)
    values: Sequence[Any] = stored if is_sequence else [stored]
    if parameter.container == "array":
        dtype = _ARRAY_DTYPES.get(type(values[0])) if values else np.float32
        if dtype is None:
            raise _mismatch(parameter, values, is_sequence)
        return np.array(list(values), object) if dtype is object else np.array(values, dtype)
    if parameter.item is None and parameter.container is None:
        return list(values) if is_sequence else stored
    if is_sequence and parameter.container is None:
        raise _mismatch(parameter, values, is_sequence)
    converted = list(values)
    if parameter.item and converted:
        accepted, conversion = _CONVERSIONS[parameter.item]
        if not isinstance(converted[0], accepted):
            raise _mismatch(parameter, values, is_sequence)
        converted = [conversion(each) for each in converted]
    if parameter.name == "order" and parameter.item == "str" and parameter.choices:
        # Caffe2 takes a layout in either case, so a kernel need not list both.
        converted = [each if each in parameter.choices else each.upper() for each in converted]
    if parameter.choices and not set(converted) <= set(parameter.choices):
        raise _mismatch(parameter, values, is_sequence)
    if parameter.container is None:
        return converted[0]
    return converted if parameter.container == "list" else tuple(converted)


def _mismatch(parameter: Parameter, values: Sequence[Any], is_sequence: bool) -> NetError:
    shown = ", ".join(_show(each) for each in values[:4]) + ", ..." * (len(values) > 4)
    given = f"[{shown}]" if is_sequence else shown
    return NetError(f"argument {parameter.name!r} must be {parameter.type_text}, not {given}")


def _show(value: Any) -> str:
    if isinstance(value, bytes):
        return repr(value[:40].decode(errors="replace"))
    return repr(value) if isinstance(value, int | float) else f"a {type(value).__name__}"
