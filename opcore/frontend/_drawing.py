"""A picture of a net, made from its definition alone."""

import os
from pathlib import Path
from typing import Any

from opcore._errors import NetError
from opcore.dot import edge, graph, node, render
from opcore.graph._outline import outline
from opcore.proto import NetDef, OperatorDef

_FILLS = ("#cfe3f5", "#fde2c4", "#d3edcb", "#f7d2d4", "#e2d8f0", "#fbf2bd", "#c9ebe8", "#e9dccf")
_FONT = {"fontname": "Helvetica", "fontsize": 11}
_NET = {"labelloc": "t", "ranksep": 0.3, **_FONT}
_GROUP = {"labeljust": "l", "style": "filled,rounded", "fontsize": 9}
_OPERATOR = {"shape": "box", "style": "filled,rounded", "fillcolor": "white", **_FONT}
_INPUT = {"shape": "none", "height": 0.2, **_FONT}
_FLOW = {"color": "#444444", "arrowsize": 0.7}
_ORDER = {"color": "#888888", "style": "dashed"}
_MOST_OUTPUTS_SHOWN = 4


def draw(net: Any, path: str | os.PathLike[str]) -> None:
    """Draw a `Net` or `NetDef` as .svg, .png, .pdf or .dot, with its chains as coloured groups.

    All but .dot need Graphviz. No workspace, weights or operator libraries are needed.
    """
    definition = net.Proto() if hasattr(net, "Proto") else net
    if not isinstance(definition, NetDef):
        raise NetError(f"a net is a Net or a NetDef, not {type(net).__name__}")
    if not isinstance(path, str | os.PathLike):
        raise NetError(f"a picture is written to a path, not to {type(path).__name__}")
    file = Path(os.path.expanduser(path))
    file.write_bytes(render(picture(definition) + "\n", file.suffix[1:].lower()))


def picture(net: NetDef) -> str:
    """The net in Graphviz's language."""
    reads, writes, parents, places, chains = outline(net)
    # With each operator's node go those of the net's inputs that it is the first to read.
    nodes = [[_operator_node(index, operator)] for index, operator in enumerate(net.op)]
    edges = []
    sources: dict[str, str] = {}
    for index in range(len(nodes)):
        here = f"operator {index}"
        for name in reads[index]:
            if name not in sources:
                sources[name] = f"input {len(sources)}"
                nodes[index].append(node(sources[name], {"label": name, **_INPUT}))
        feeders = dict.fromkeys(sources[name] for name in reads[index])
        edges += [edge(feeder, here, _FLOW) for feeder in feeders]
        # No data flows along these: the operator overwrites what the parent reads or writes.
        earlier = (f"operator {parent}" for parent in parents[index])
        edges += [edge(each, here, _ORDER) for each in earlier if each not in feeders]
        sources.update(dict.fromkeys(writes[index], here))
    groups = []
    for number, chain in enumerate(chains):
        label = f"chain {number}, {places[chain[0]]}".removesuffix(", cpu")
        style = {"label": label, "color": _FILLS[number % len(_FILLS)], **_GROUP}
        members = [each for index in chain for each in nodes[index]]
        groups.append(graph(f"cluster {number}", members, style, "subgraph"))
    return graph("net", groups + edges, {"label": net.name, **_NET})


def _operator_node(index: int, operator: OperatorDef) -> str:
    outputs = [name for name in operator.output if name]
    if (hidden := len(outputs) - _MOST_OUTPUTS_SHOWN) > 0:
        outputs[_MOST_OUTPUTS_SHOWN:] = [f"and {hidden} more"]
    title = f"{index}: {operator.type}" + (f" ({operator.domain})" if operator.domain else "")
    return node(f"operator {index}", {"label": (title, *outputs), **_OPERATOR})
