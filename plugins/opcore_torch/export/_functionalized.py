"""How a functional graph calls an operator that writes: on copies, which are then results."""

from collections.abc import Callable
from typing import Any

from opcore_torch.export_kernels._encoding import Input
from opcore_torch.export_kernels._operators import Operator


def on_copies(
    operator: Operator, given: dict[str, Any], emit: Callable[..., Input]
) -> tuple[dict[str, Any], list[Any]]:
    """The operator's arguments, and the copies. `emit(type, tensor, **arguments)` adds a step."""

    def copy_of(value: Any) -> Any:
        if isinstance(value, Input):
            return emit("aten.clone.default", value)
        return value and [copy_of(each) for each in value]

    arguments = {p.name: given[p.name] for p in operator.parameters if p.name in given}
    written = [p.name for p in operator.parameters if p.alias_info and p.alias_info.is_write]
    if "_all_bases" not in given:
        copies = [copy_of(given.get(name)) for name in written]
        return arguments | dict(zip(written, copies, strict=True)), copies

    # The second version lists whole tensors, and describes each operand as a view of one.
    copies = copy_of(given["_all_bases"])

    def view(prefix: str) -> Any:
        if (length := given.get(f"{prefix}_length")) is not None:
            return [view(f"{prefix}_{index}") for index in range(length)]
        if (index := given.get(f"{prefix}_base_index")) is None:
            return None
        if f"{prefix}_size" in given:
            keys = {key: given[f"{prefix}_{key}"] for key in ("size", "stride", "storage_offset")}
            return emit("aten.as_strided.default", copies[index], **keys)
        if f"{prefix}_slice_dim" in given:
            keys = {key: given[f"{prefix}_slice_{key}"] for key in ("dim", "start", "end")}
            return emit("aten.slice.Tensor", copies[index], **keys)
        return copies[index]

    return arguments | {name: view(f"_{name}") for name in written}, copies
