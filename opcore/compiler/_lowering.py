"""From a program to the graph that passes edit, and back."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from opcore._errors import OpcoreError
from opcore.compiler._instructions import Checker, Instruction
from opcore.compiler._locations import attach, locate
from opcore.compiler._program import Program
from opcore.graph._building import Environment
from opcore.graph._graph import Graph
from opcore.graph._nodes import Node
from opcore.graph._uses import find_kernel
from opcore.proto import OperatorDef
from opcore.registry._kernel import Kernel


def to_graph(
    program: Program, environment: Environment, instructions: Sequence[Instruction] | None = None
) -> Graph:
    """The graph of a whole program, or of some of its instructions."""
    resolver = program.resolver

    def kernel_of(definition: OperatorDef) -> Kernel[..., Any] | None:
        try:
            return resolver.first(resolver.request(definition)).kernel
        except OpcoreError:
            # It lies in an inner net on another device, or `to_program` will report it.
            return find_kernel(definition, resolver.registry)

    def device_of(definition: OperatorDef) -> str:
        return str(resolver.request(definition)[-1])

    nodes = []
    for each in program.instructions if instructions is None else instructions:
        placement = each.placement
        nodes.append(Node(each.definition, placement.kernel, str(placement.device), each.position))
        nodes[-1].placement = placement
    return Graph(program.net, environment._replace(kernel_of=kernel_of, device_of=device_of), nodes)


def to_program(graph: Graph, original: Program) -> Program:
    """Nodes that no pass has replaced keep the kernels that were chosen for them."""
    net, resolver = graph.to_net(), original.resolver
    checker, instructions = Checker(resolver.registry), []
    # They were checked for the net as written, and may name blobs that are now gone.
    del net.external_input[:], net.external_output[:]
    for node, definition in zip(graph.nodes, net.op, strict=True):
        try:
            placement = node.placement or resolver.first(resolver.request(definition))
            instructions.append(checker.instruction(definition, placement, node.index))
        except OpcoreError as error:
            where = f"{locate(net.name, node.index, definition.type)}, which a pass made"
            raise attach(error, where) from error.__cause__
    return dataclasses.replace(
        original,
        net=net,
        instructions=tuple(instructions),
        private_names=original.private_names | graph.private_names,
        constants={**original.constants, **graph.made_constants()},
        frees={},
    )
