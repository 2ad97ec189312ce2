"""A hot pass that turns runs of small operators into one call of a native loop."""

import itertools
import logging
import sysconfig
from functools import cache, partial
from typing import Any

import numpy as np

import opcore
from opcore_jit._instructions import Instruction, translate
from opcore_jit._shapes import extend_shapes

OPCORE_REQUIRES = {"numba": 'Install the extra: pip install ".[jit]" in opcore\'s folder.'}

# A call costs as much as two operators. It cannot be cancelled, so it is kept to milliseconds.
_FEWEST, _MOST = 3, 4096


@opcore.hookimpl
def opcore_passes() -> dict[str, opcore.Pass]:
    return {"fusion": opcore.Pass(fuse, stage="hot", exact=True)}


def fuse(graph: opcore.Graph) -> None:
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        graph.decline(None, "it is off on free-threaded Python")
        return
    translated = [(node, _instructions_for(graph, node)) for node in graph.nodes]
    for is_fusable, group in itertools.groupby(translated, lambda pair: bool(pair[1])):
        run = list(group)
        for start in range(0, len(run) - _FEWEST + 1, _MOST) if is_fusable else ():
            if (native := _native_module()) is None:
                graph.decline(None, "Numba has failed; the logger 'opcore' has the cause")
                return
            nodes, lists = zip(*run[start : start + _MOST], strict=True)
            graph.fuse(nodes, native.Program([*itertools.chain(*lists)]).attempt)


def _instructions_for(graph: opcore.Graph, node: opcore.Node) -> list[Instruction]:
    """Nothing unless the types of the last run suit the loop."""
    if not (instructions := translate(node)):
        return []
    types = {value.blob: value.type for value in node.inputs if value}
    shapes = {blob: each.shape for blob, each in types.items() if each and each.dtype == np.float32}
    has_aliases = any(value.aliases for value in (*node.reads, *node.writes))
    if len(shapes) == len(types) and not has_aliases and extend_shapes(instructions, shapes):
        return instructions
    graph.decline(node, "it needs small float32 tensors that do not broadcast and have no aliases")
    return []


@cache
def _native_module() -> Any:
    """Numba refuses a NumPy that is newer than itself, and the net can well run without it."""
    warn = partial(logging.getLogger("opcore").warning, "nets run unfused, as Numba has failed: %r")
    return opcore.import_whole("opcore_jit._program", warn)
