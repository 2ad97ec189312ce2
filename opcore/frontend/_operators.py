"""Writing one operator's definition."""

from typing import Any, TypeAlias

from opcore._errors import NetError, shown
from opcore._misuse import explains_misuse, require
from opcore.frontend._blob_reference import blob_names
from opcore.frontend._scopes import current
from opcore.proto import Argument, DeviceOption, OperatorDef, make_argument

# A name, (domain, name) or (domain, name, version). Any keyword may be the name of an argument, and
# any string that of an operator, so neither could say the domain.
OperatorType: TypeAlias = str | tuple[str, str] | tuple[str, str, int]


@explains_misuse
def CreateOperator(
    operator_type: OperatorType,
    inputs: Any,
    outputs: Any,
    name: str = "",
    control_input: Any = None,
    device_option: DeviceOption | None = None,
    arg: Any = None,
    engine: str | None = None,
    debug_info: str | None = None,
    **kwargs: Any,
) -> OperatorDef:
    """Other keywords become arguments, except those that are None and `random_seed`."""
    fields = other_fields(
        name=name,
        control_input=control_input,
        device_option=device_option,
        arg=arg,
        engine=engine,
        debug_info=debug_info,
        **kwargs,
    )
    if isinstance(operator_type, tuple):
        operator_type, key = split_type(operator_type)
        fields |= key
    return OperatorDef(
        type=operator_type, input=blob_names(inputs), output=blob_names(outputs), **fields
    )


def split_type(operator_type: OperatorType) -> tuple[str, dict[str, Any]]:
    """An operator's name, and those of its fields `domain` and `op_version` that are given."""
    match operator_type:
        case str(name):
            return name, {}
        case (str(domain), str(name)):
            return name, {"domain": domain or None}
        case (str(domain), str(name), int(version)) if version >= 0:
            return name, {"domain": domain or None, "op_version": version or None}
    raise NetError(
        "an operator's type is a name, (domain, name) or (domain, name, version), "
        f"and not {shown(operator_type)}"
    )


def other_fields(**keywords: Any) -> dict[str, Any]:
    """An operator's fields, besides its type and blobs, from the keywords of `CreateOperator`."""
    fields: dict[str, Any] = {"name": "", "device_option": current.device}
    arguments: list[Argument] = []
    seed = None
    for key, value in keywords.items():
        if value is None:
            continue
        if key in ("name", "engine", "debug_info"):
            require(value, str | bytes, f"an operator's {key}", "a string")
            fields[key] = value
        elif key == "device_option":
            require(value, DeviceOption | dict, "an operator's device_option", "a DeviceOption")
            fields[key] = value
        elif key == "control_input":
            fields[key] = blob_names(value)
        elif key == "arg":
            arguments[:0] = value
        elif key == "random_seed":
            seed = value
        else:
            arguments.append(make_argument(key, value))
    if arguments:
        fields["arg"] = arguments
    if seed is not None:
        seeded = DeviceOption()
        seeded.MergeFrom(fields["device_option"] or DeviceOption())
        seeded.random_seed = seed
        fields["device_option"] = seeded
    return fields
