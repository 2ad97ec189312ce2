"""Which version of which set of operators a node belongs to."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import opcore
from opcore_onnx._common import DOMAIN, ML_DOMAIN
from opcore_onnx._messages import messages

# The newest opsets whose changes the kernels follow.
_WRITTEN_FOR = {DOMAIN: 29, ML_DOMAIN: 5}
# A node from a function's body carries the function's own opset under this key.
_OWN_OPSET = "opcore.opset"


def domain_of(name: str) -> str:
    """ONNX's default domain has two spellings, and "" is Caffe2's in opcore."""
    return name or DOMAIN


def opsets_of(imports: Iterable[messages.OperatorSetIdProto]) -> dict[str, int]:
    return {domain_of(each.domain): each.version for each in imports}


def model_opsets(model: messages.ModelProto) -> dict[str, int]:
    # Files had no opsets before IR version 3.
    return ({DOMAIN: 1} if model.ir_version < 3 else {}) | opsets_of(model.opset_import)


def version_of(node: messages.NodeProto, opsets: Mapping[str, int]) -> int:
    for entry in node.metadata_props:
        if entry.key == _OWN_OPSET:
            return int(entry.value)
    domain = domain_of(node.domain)
    if opsets.get(domain, 0) < 1:
        # The list of opsets comes after the graph.
        raise ValueError(f"it gives no version of the domain {domain!r}, so it may be cut short")
    return opsets[domain]


def pin_version(node: messages.NodeProto, opsets: Mapping[str, int]) -> None:
    version = str(version_of(node, opsets))
    node.metadata_props.add(key=_OWN_OPSET, value=version)


def schema_of(node: messages.NodeProto, version: int) -> Any:
    """An `OpSchema`, whose type stub lacks what concerns functions, or None."""
    onnx = opcore.import_whole("onnx")
    domain = "" if domain_of(node.domain) == DOMAIN else node.domain
    try:
        return onnx.defs.get_schema(node.op_type, min(version, 2**31 - 1), domain)
    except onnx.defs.SchemaError:
        return None


def all_graphs(graph: messages.GraphProto) -> Iterator[messages.GraphProto]:
    """The graph, and those within it. Each may be edited before those within it are visited."""
    yield graph
    for node in graph.node:
        for inner in inner_graphs(node):
            yield from all_graphs(inner)


def inner_graphs(node: messages.NodeProto) -> list[messages.GraphProto]:
    return [g for a in node.attribute for g in ([a.g] if a.HasField("g") else a.graphs)]


def check_opsets(model: messages.ModelProto) -> None:
    """A later opset may give an operator another meaning, which must not pass in silence."""
    opsets = model_opsets(model)
    if all(opsets.get(domain, 0) <= version for domain, version in _WRITTEN_FOR.items()):
        return
    onnx = opcore.import_whole("onnx")
    newest = {DOMAIN: onnx.defs.onnx_opset_version(), ML_DOMAIN: onnx.defs.onnx_ml_opset_version()}
    for domain, written_for in _WRITTEN_FOR.items():
        version = opsets.get(domain, 0)
        if version > (limit := max(written_for, newest[domain])):
            raise ValueError(
                f"it needs version {version} of {domain}, and the newest known is {limit}\n"
                "Export it with an earlier opset, or upgrade opcore and onnx."
            )
        if version > written_for:
            nodes = (node for graph in all_graphs(model.graph) for node in graph.node)
            schemas = (schema_of(n, version) for n in nodes if domain_of(n.domain) == domain)
            if changed := sorted({s.name for s in schemas if s and s.since_version > written_for}):
                message = f"{', '.join(changed)} changed after version {written_for} of {domain}"
                warnings.warn(f"{message}, which opcore follows", opcore.OpcoreWarning, 2)
