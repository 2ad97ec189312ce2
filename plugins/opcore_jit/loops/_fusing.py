"""Putting one `FusedLoops` in the place of each run of nodes that have a formula."""

import logging
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

import opcore
from opcore import Graph, Node, Value
from opcore_jit.loops._formula import Formula, Translation
from opcore_jit.loops._translating import small_floats, translate
from opcore_jit.native.maths import COSTLY

# It bounds the time of planning for a new shape.
_MOST_NODES = 512


class Fused(NamedTuple):
    run: Callable[..., list[Any] | None]
    as_written: Callable[..., list[Any]]


def fuse_loops(graph: Graph) -> None:
    if any(node.kernel and node.kernel.arrays.startswith("torch") for node in graph.nodes):
        graph.decline(None, "the net runs on torch, whose threads would spin against its own")
        return
    count = len(graph.nodes)
    for run in _runs(graph):
        steps = {each.step for translation in run.values() for each in translation.instructions}
        if len(run) == 1 and steps.isdisjoint(COSTLY):
            continue
        if (running := running_module()) is None:
            graph.decline(None, "llvmlite has failed; the logger 'opcore' has the cause")
            return
        _replace(graph, run, running.Runner, len(run) == count)


def _runs(graph: Graph) -> Iterator[dict[Node, Translation]]:
    nodes = graph.nodes
    may_wait = any(node.has_effects for node in nodes)
    run: dict[Node, Translation] = {}
    for node in nodes:
        translation = translate(graph, node)
        if translation and not all(_may_be_float32(x) for x in translation.inputs):
            translation = None
        if run and (not translation or len(run) == _MOST_NODES or (may_wait and _waits(node, run))):
            yield run
            run = {}
        if translation:
            run[node] = translation
    if run:
        yield run


def _may_be_float32(value: Any) -> bool:
    return value.type.dtype == np.float32 if value.type else not value.is_constant


def _waits(node: Node, run: dict[Node, Translation]) -> bool:
    """Whether joining would make the node or the run wait for something that it does not need."""
    outer = [x for x in node.reads if x.producer and x.producer not in run]
    is_downstream = any(x.producer in run for x in node.reads)
    return not is_downstream or any(x not in next(iter(run)).reads for x in outer)


def _replace(
    graph: Graph, run: dict[Node, Translation], runner_of: Callable[..., Any], is_whole: bool
) -> None:
    nodes = list(run)
    written = [node.writes[0] for node in nodes]
    outputs = [y for y in written if y.is_pinned or any(node not in run for node in y.readers)]
    read: list[Any] = [x for each in run.values() for x in each.inputs]
    outer: list[Value] = [x for x in dict.fromkeys(read) if x.producer not in run]
    constants = {x: data for x in outer if (data := small_floats(x)) is not None}
    inputs = [x for x in outer if x not in constants]
    if not (inputs and outputs):
        return
    runner = runner_of(Formula(list(run.values()), inputs, outputs, constants))
    fused = Fused(runner.run, graph.function(nodes, inputs, outputs))
    held = graph.constant(f"{outputs[0].name} (loops)", fused)
    made = graph.node("FusedLoops", [held, *inputs], outputs, like=nodes[-1], domain="")
    graph.replace(nodes, [made])
    if is_whole:
        graph.offer_shortcut(inputs, outputs, runner.run_if_brief)


@cache
def running_module() -> Any:
    """None if no code can be generated here. Models run as well without it."""
    message = "no loops are fused, as llvmlite failed: %r"
    warn = partial(logging.getLogger("opcore").warning, message)
    return opcore.import_whole("opcore_jit.loops._running", warn)
