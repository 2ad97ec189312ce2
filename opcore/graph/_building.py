"""Turning a list of operators, which reuse blob names, into nodes and single-assignment values."""

import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from opcore.graph._nodes import Node, Value
from opcore.graph._uses import (
    KernelOf,
    Uses,
    alias_groups,
    inner_nets,
    kernel_if_it_holds_nets,
    reaches_workspace,
    uses,
)
from opcore.proto import OperatorDef
from opcore.registry._kernel import has_pair


class Environment(NamedTuple):
    """What a graph knows of the world around its net."""

    kernel_of: KernelOf = kernel_if_it_holds_nets
    device_of: Callable[[OperatorDef], str] = lambda _: ""
    # The blobs that the caller will read. None is all of them, as in a workspace.
    outputs: Collection[str] | None = None
    # Pairs of blobs that share memory before the net runs.
    aliases: Sequence[tuple[str, str]] = ()
    # Whether a blob is expected to keep its value from run to run, and the way to read it.
    is_weight: Callable[[str], bool] = lambda _: False
    read_weight: Callable[[str], Any] = lambda _: None
    # Whether a name is in use beyond the net.
    has_blob: Callable[[str], bool] = lambda _: False
    # Runs an operator on the given inputs, and gives its outputs.
    run: Callable[[OperatorDef, Sequence[Any]], Sequence[Any]] | None = None
    # Makes a function of some nodes, their inputs and their outputs.
    function: Callable[..., Callable[..., list[Any]]] | None = None
    # What the user allows products and convolutions to be computed in.
    precision: str = "float32"


def connect(nodes: Sequence[Node], environment: Environment) -> tuple[list[Value], list[Value]]:
    """Give the nodes their values. Returns the graph's inputs and its outputs."""
    used = [_uses(node, environment) for node in nodes]
    pairs = [*environment.aliases, *(pair for each in used for pair in each.aliases)]
    group_of = {name: frozenset(group) for group in alias_groups(pairs) for name in group}
    names = {name: None for each in used for name in (*each.reads, *each.may_read, *each.writes)}
    for node, each in zip(nodes, used, strict=True):
        reaches_all = reaches_workspace(node.definition, _kernel_of(node, environment))
        others = names if reaches_all else _aliases(each.writes, group_of)
        each.may_read.extend(others)
        each.writes.extend(others)
        # One that writes nothing is there for a check or for some other effect.
        node.has_effects |= bool(each.may_read or inner_nets(node.definition)) or not each.writes
    # An impure kernel may change even what it claims only to read.
    varying = {name for each in used for name in each.writes} | group_of.keys()
    for node, each in zip(nodes, used, strict=True):
        is_pure = node.kernel and node.kernel.pure and not inner_nets(node.definition)
        varying.update(each.reads if node.has_effects and not is_pure else ())

    inputs: dict[str, Value] = {}
    latest: dict[str, Value] = {}

    def read(name: str, reader: Node) -> Value:
        if name not in latest:
            is_weight = name not in varying and environment.is_weight(name)
            value = Value(name, partial(environment.read_weight, name) if is_weight else None)
            value.is_pinned, value.aliases = True, group_of.get(name, value.aliases)
            inputs[name] = latest[name] = value
        latest[name].readers.append(reader)
        latest[name].is_pinned |= reader.has_effects
        return latest[name]

    def write(name: str, writer: Node) -> Value:
        if name in latest and latest[name].is_pinned:
            latest[name].overwritten_at = writer.order
        value = latest[name] = Value(name)
        value.producer, value.aliases = writer, group_of.get(name, value.aliases)
        value.is_pinned = writer.has_effects
        return value

    for node, each in zip(nodes, used, strict=True):
        listed_inputs, listed_outputs = node.definition.input[:], node.definition.output[:]
        node.inputs = [read(name, node) if name else None for name in listed_inputs]
        hidden = _unlisted([*each.reads, *each.may_read], listed_inputs)
        node.hidden_reads = [read(name, node) for name in hidden]
        node.outputs = [write(name, node) if name else None for name in listed_outputs]
        node.hidden_writes = [write(name, node) for name in _unlisted(each.writes, listed_outputs)]

    # What is read and later written is state, which the next run will find.
    wanted = environment.outputs
    outputs = [
        value
        for name, value in latest.items()
        if wanted is None or name in wanted or (name in inputs and value.producer)
    ]
    for value in outputs:
        value.is_pinned = True
    return list(inputs.values()), outputs


def _uses(node: Node, environment: Environment) -> Uses:
    definition = node.definition
    found = uses(definition, _kernel_of(node, environment))
    if node.kernel and node.kernel.updates:
        pairs = itertools.product(*(range(len(n)) for n in (definition.input, definition.output)))
        node.has_effects |= any(has_pair(node.kernel.updates, i, o) for i, o in pairs)
    if node.has_effects:
        # Such a kernel often leaves an output as it was, or builds on what it holds.
        found.may_read.extend(found.writes)
    return found


def _kernel_of(node: Node, environment: Environment) -> KernelOf:
    return lambda op: node.kernel if op is node.definition else environment.kernel_of(op)


def _aliases(names: Iterable[str], group_of: dict[str, frozenset[str]]) -> list[str]:
    return sorted({alias for name in names for alias in group_of.get(name, ())})


def _unlisted(names: Iterable[str], listed: Collection[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name not in listed]
