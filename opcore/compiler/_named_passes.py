"""The passes that a net asks for in its option `passes`. They must leave every blob as it was."""

from collections.abc import Callable
from functools import partial

from opcore._errors import NetError
from opcore.compiler._lowering import to_graph, to_program
from opcore.compiler._options import ExecutorOptions
from opcore.compiler._passes import PassManager, Report
from opcore.compiler._program import Program, resolve
from opcore.graph._building import Environment
from opcore.graph._graph import Graph
from opcore.graph._uses import kernel_if_it_holds_nets
from opcore.proto import NetDef
from opcore.registry._pass import Pass
from opcore.registry._registry import Registry


def resolve_with_passes(
    net: NetDef, registry: Registry, options: ExecutorOptions, environment: Environment
) -> tuple[Program, list[Report]]:
    manager = PassManager(registry, [(n, _named(n, registry)) for n in options.passes], only=())
    before_kernels = Environment(partial(kernel_if_it_holds_nets, registry=registry))
    source = manager.run(Graph(net, before_kernels), ["source"])
    program = resolve(source.to_net(), registry, options)
    graph = manager.run(to_graph(program, environment), ["simplify", "fuse", "clean"])
    return to_program(graph, program) if graph.edits else program, manager.reports


def _named(name: str, registry: Registry) -> Pass:
    if registry.providers("graph pass", name):
        return Pass(partial(_on_definitions, registry.get("graph pass", name), name), "source")
    try:
        found: Pass = registry.get("pass", name)
    except NetError:
        registry.get("graph pass", name)  # The older kind may have the name that was meant.
        raise
    if not found.exact:
        raise NetError(
            f"the pass {name!r} may change rounding, so it cannot be named in `passes`",
            hint="It acts on loaded models by itself.",
        )
    return found


def _on_definitions(function: Callable[[NetDef], NetDef], name: str, graph: Graph) -> Graph:
    """The adapter of the hook `opcore_graph_passes`."""
    result = function(graph.to_net())
    if not isinstance(result, NetDef):
        raise NetError(f"graph pass {name!r} returned {type(result).__name__}, not a NetDef")
    return graph.with_net(result)
