"""ONNX's protobuf messages, without the rest of its package.

That imports ml_dtypes, which can take several times as long as loading a small model. protobuf
makes one class for each message, so these are the very classes that `onnx` has.
"""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import onnx as messages
else:
    _spec: Any = PathFinder.find_spec("onnx_ml_pb2", find_spec("onnx").submodule_search_locations)
    messages = module_from_spec(_spec)
    _spec.loader.exec_module(messages)

__all__ = ["messages"]
