"""The part of `Net` that copies operators between nets."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeAlias, cast

from opcore._errors import NetError
from opcore._misuse import explains_misuse
from opcore.frontend._aliases import uses_through_aliases
from opcore.frontend._blob_reference import BlobReference, full_name
from opcore.frontend._renaming import rename_in_net
from opcore.frontend.net_parts._blobs import NetBlobs
from opcore.frontend.net_parts._records import NetRecords
from opcore.graph._uses import Uses, boundary
from opcore.proto import DeviceOption, NetDef, OperatorDef

# By operator type: functions of (operator, prefix, names) that rename blobs inside its arguments.
_Remappers: TypeAlias = Mapping[str, Callable[[OperatorDef, str, dict[str, str]], object]]


class NetCopies(NetRecords):
    def __init__(self, net: NetDef) -> None:
        super().__init__(net)
        self._attributes: dict[str, list[Any]] = {}

    @explains_misuse
    def add_attribute(self, name: str, obj: object) -> None:
        """Attach any object to the net. Clones inherit it; the definition does not hold it."""
        self._attributes.setdefault(name, []).append(obj)

    @explains_misuse
    def get_attributes(self, name: str) -> list[Any]:
        return self._attributes.get(name, [])

    def take_attributes(self, source: Self) -> None:
        """Internal: attach all that another net has attached."""
        for name, attached in source._attributes.items():
            self._attributes.setdefault(name, []).extend(attached)

    def AppendNet(self, net: NetBlobs, device_option: DeviceOption | None = None) -> Self:
        """Append another net's operators and external blobs, optionally moved to a device."""
        if not isinstance(net, NetBlobs):
            raise NetError(f"AppendNet takes a Net, not {type(net).__name__}")
        other, defined, start = net.definition, self._defined_names(), len(self._net.op)
        for name in other.external_input[:]:
            if name not in defined:
                self._add_external_input(name)
        listed = set(self._net.external_output)
        self._net.external_output.extend([n for n in other.external_output if n not in listed])
        self.extend_ops(other.op)
        if device_option is not None:
            for operator in self._net.op[start:]:
                operator.device_option.CopyFrom(device_option)
        return self

    @explains_misuse
    def Clone(
        self,
        name: str,
        blob_remap: Mapping[Any, Any] | None = None,
        op_id_mask: Iterable[int] | None = None,
        remap_funcs: _Remappers | None = None,
        keep_schema: bool = True,
        update_external_list: bool = False,
    ) -> Self:
        """A copy with blobs renamed, and with only the operators at the positions `op_id_mask`.

        `update_external_list` works out the external inputs and outputs anew.
        """
        copy = NetDef()
        copy.CopyFrom(self._net)
        copy.name = name
        if op_id_mask is not None:
            del copy.op[:]
            copy.op.extend(self._operator_at(position) for position in op_id_mask)
        names = {full_name(old): full_name(new) for old, new in (blob_remap or {}).items()}
        rename_in_net(copy, names)
        for operator in copy.op:
            if remap_funcs and operator.type in remap_funcs:
                remap_funcs[operator.type](operator, f"{name}/" if name else "", names)
        if update_external_list:
            edge = boundary(copy.op)
            copy.external_input[:], copy.external_output[:] = edge.needed, edge.unread
        clone: Self = self._net_around(copy)
        clone.take_attributes(self)
        if keep_schema:
            clone.take_records(self, names)
        return clone

    @explains_misuse
    def ClonePartial(
        self,
        name: str,
        inputs: Mapping[Any, Any] | Iterable[Any],
        outputs: Iterable[Any],
        remap_funcs: _Remappers | None = None,
    ) -> tuple[Self, list[BlobReference]]:
        """The operators that compute `outputs` from `inputs`, and references to the new outputs.

        `inputs` may map blobs to new names. Whatever the copy writes goes under `name/`.
        """
        pairs = inputs.items() if isinstance(inputs, Mapping) else [_pair(each) for each in inputs]
        given = {full_name(old): full_name(new) for old, new in pairs}
        wanted = [str(self.GetBlobRef(output)) for output in outputs]
        used = uses_through_aliases(self._net.op)
        kept, needed = _producers(used, set(wanted), set(given))
        written = {each for position in kept for each in used[position].writes}
        if rewritten := sorted(written.intersection(given)):
            raise NetError(
                f"{rewritten[0]!r} cannot be an input: an operator that the outputs need writes it",
                where=f"net {self.Name()!r}",
            )
        # A blob that is read before it is written is state from outside, and keeps its name.
        names = {each: f"{name}/{each}" if name else each for each in written - needed} | given
        clone = self.Clone(name, names, kept, remap_funcs, keep_schema=False)
        results = [names.get(each, each) for each in wanted]
        clone.Proto().external_input[:] = dict.fromkeys([*given.values(), *sorted(needed)])
        clone.Proto().external_output[:] = results
        return clone, [BlobReference(each, clone) for each in results]

    def _net_around(self, definition: NetDef) -> Any:
        """A new `Net` that holds this very definition."""
        raise NotImplementedError

    def _operator_at(self, position: int) -> OperatorDef:
        if not 0 <= position < len(self._net.op):
            raise NetError(f"net {self.Name()!r} has no operator {position}")
        return self._net.op[position]


def _pair(entry: Any) -> tuple[Any, Any]:
    return cast("tuple[Any, Any]", entry) if isinstance(entry, tuple) else (entry, entry)


def _producers(used: list[Uses], wanted: set[str], given: set[str]) -> tuple[list[int], set[str]]:
    """The positions of the operators that compute `wanted`, and what they need besides `given`."""
    kept, needed = [], wanted - given
    # The writers of these are kept if there are any.
    optional: set[str] = set()
    for position, (reads, may_read, writes, _) in reversed(list(enumerate(used))):
        if any(name in needed or name in optional for name in writes):
            kept.append(position)
            needed.difference_update(writes)
            optional.difference_update(writes)
            needed.update(name for name in reads if name not in given)
            optional.update(name for name in may_read if name not in given)
    return kept[::-1], needed
