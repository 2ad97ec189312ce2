"""Giving blobs other names, inside inner nets too."""

from collections.abc import Mapping, MutableSequence

from opcore.graph._uses import inner_nets, kernel_if_it_holds_nets
from opcore.proto import NetDef, OperatorDef


def rename_in_net(net: NetDef, names: Mapping[str, str]) -> None:
    if names:
        _rename(names, net.external_input, net.external_output)
        for operator in net.op:
            rename_in_operator(operator, names)


def rename_in_operator(operator: OperatorDef, names: Mapping[str, str]) -> None:
    """The names that an inner net has to itself stay as they are."""
    kernel = kernel_if_it_holds_nets(operator) if operator.arg else None
    scope = kernel and kernel.scope
    before = scope(operator) if scope else {}
    _rename(names, operator.input, operator.output, operator.control_input)
    if scope:
        # A binding by position, as in Do, has followed the operator's blobs. One by name has not.
        after = scope(operator)
        by_name = (inner for inner, outer in before.items() if inner == outer == after.get(inner))
        names = {inner: names[inner] for inner in by_name if inner in names}
    for net in inner_nets(operator) if operator.arg else ():
        rename_in_net(net, names)


def _rename(names: Mapping[str, str], *lists: MutableSequence[str]) -> None:
    for blobs in lists:
        if blobs:
            blobs[:] = [names.get(blob, blob) for blob in blobs]
