"""Deciding, without importing torch, whether a graph is to run on it."""

from importlib.util import find_spec
from typing import Any

from opcore import Graph, Node, import_whole
from opcore_onnx.passes._matching import kind_of, matrix_of

PRODUCTS = ("MatMul", "Gemm", "MatMulInteger")
# With fewer numbers in its matrices, a model gains too little for torch's second and 200 MiB.
_LEAST_WEIGHTS = 1 << 22
# These multiply on NumPy's threads, which would spin against torch's.
_ON_NUMPY = ("GRU", "LSTM", "RNN", "Loop", "Scan")


def _is_on_torch(node: Node) -> bool:
    return bool(node.kernel and node.kernel.arrays.startswith("torch") and node.device == "cpu")


def _uses_torch(graph: Graph) -> bool:
    if any(map(_is_on_torch, graph.nodes)):
        return True
    graph.decline(None, "the net does not run on torch")
    return False


def _gains_by_torch(graph: Graph) -> bool:
    nodes = graph.nodes
    if any(map(_is_on_torch, nodes)):
        return True
    matrices = (matrix_of(node.inputs[1]) for node in nodes if kind_of(node) in PRODUCTS)
    if sum(each.size for each in matrices if each is not None) < _LEAST_WEIGHTS:
        graph.decline(None, "its matrices are too small to repay importing torch")
    elif any(node.definition.type in _ON_NUMPY for node in nodes):
        graph.decline(None, "its loops multiply on NumPy")
    elif not (find_spec("torch") and find_spec("array_api_compat")):
        graph.decline(None, "the extra `torch` is not installed")
    else:
        return True
    return False


def _on_torch(module: str) -> Any:
    """A module of this package that imports torch."""
    return import_whole(f"opcore_onnx.passes.{module}")


def products(graph: Graph) -> None:
    if _gains_by_torch(graph):
        _on_torch("_products").restate_products(graph)


def merged(graph: Graph) -> None:
    if _gains_by_torch(graph):
        _on_torch("_products").restate_products(graph)
        _on_torch("_products").merge_products(graph)


def layers(graph: Graph) -> None:
    if _uses_torch(graph):
        _on_torch("_layers").fuse_layers(graph)


def threads(graph: Graph) -> None:
    if _uses_torch(graph):
        _on_torch("_threads").spread_over_cores(graph)
