"""Questions about ONNX's nodes that the passes share."""

from typing import Any

import numpy as np

from opcore import Node, Value
from opcore_numpy.kit import Array

# The package of ONNX's own kernels. One that overrides them may compute something else.
_OWN_KERNELS = "opcore_onnx."
_FLOAT = 1  # ONNX's number for float32.


def kind_of(node: Node | None) -> str:
    """The type of a pure node that runs one of ONNX's own kernels on the CPU, or else ""."""
    if not (node and node.kernel and node.kernel.pure) or node.has_effects or node.device != "cpu":
        return ""
    is_own = node.definition.domain and node.kernel.function.__module__.startswith(_OWN_KERNELS)
    return node.definition.type if is_own else ""


def maker(value: Value | None, *kinds: str) -> Node | None:
    """The node that makes a value, if it is of one of these kinds."""
    node = value.producer if value else None
    return node if kind_of(node) in kinds else None


def only_reader(value: Value, *kinds: str) -> Node | None:
    is_private = len(value.readers) == 1 and not value.is_pinned
    return value.readers[0] if is_private and kind_of(value.readers[0]) in kinds else None


def other_operand(node: Node, value: Value) -> Value:
    first, second = node.reads
    return second if first is value else first


def is_cast_to_float32(node: Node | None) -> bool:
    return bool(node and kind_of(node) == "Cast" and node.arguments.get("to") == _FLOAT)


def floats(value: Value | None) -> Any:
    """Its data if it is a float32 constant, or else None."""
    data = value.constant if value else None
    return data if isinstance(data, np.ndarray) and data.dtype == np.float32 else None


def number(value: Value | None) -> float | None:
    """The value of a float32 constant that broadcasts to anything with an axis."""
    data = floats(value)
    return data.item() if data is not None and data.shape in ((), (1,)) else None


def matrix_of(value: Value | None) -> Array | None:
    """A constant matrix. If the graph transposes one, this is a view of it."""
    turning = maker(value, "Transpose")
    if turning and list(turning.arguments.get("perm") or (1, 0)) == [1, 0]:
        matrix = matrix_of(turning.inputs[0])
        return None if matrix is None else matrix.T
    data = value.constant if value else None
    return data if isinstance(data, np.ndarray) and data.ndim == 2 and data.size else None
