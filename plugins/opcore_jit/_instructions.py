"""Which nodes the native loop can stand in for, and the instructions that do so.

Each repeats its kernel's arithmetic step by step. Either IEEE 754 fixes every bit of a step, or
the loop calls the very function of NumPy's that the kernel would reach.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from opcore import Blob, Node, Pattern
from opcore.proto import TensorProto

ADD, SUBTRACT, MULTIPLY, DIVIDE, NEGATE, ABSOLUTE, ROOT, FILL = range(8)
TANH, EXP, RELU, SIGMOID, PRODUCT, ADD_TO_ROWS = range(8, 14)
# The detail of a PRODUCT.
TRANSPOSE_A, TRANSPOSE_B = 1, 2
# The detail of an ADD that may not broadcast.
SAME_SHAPES = 1


class Instruction(NamedTuple):
    """One with a single input has it as both `a` and `b`."""

    opcode: int
    a: Blob
    b: Blob
    y: Blob
    # The bits of a FILL's value, or the flags above.
    detail: int = 0


def translate(node: Node) -> list[Instruction]:
    """Nothing if it cannot be fused, whatever its inputs."""
    if not node.kernel or node.kernel.arrays != "numpy" or not node.kernel.pure:
        return []
    if len(node.outputs) != 1 or not node.inputs or None in (*node.inputs, *node.outputs):
        return []
    blobs = [value.blob for value in (*node.inputs, *node.outputs) if value]
    for pattern, function in _RULES:
        if pattern.match(node):
            return function(node, blobs[:-1], blobs[-1])
    return []


def _is_ufunc(ufunc: np.ufunc, node: Node) -> bool:
    """A kernel is its `ufunc` only when it has no arguments."""
    is_declared = node.kernel is not None and node.kernel.ufunc is ufunc
    return is_declared and len(node.inputs) == ufunc.nin and not node.arguments


def _elementwise(opcode: int, node: Node, inputs: list[Blob], y: Blob) -> list[Instruction]:
    return [Instruction(opcode, inputs[0], inputs[-1], y)]


def _sum(node: Node, inputs: list[Blob], y: Blob) -> list[Instruction]:
    first, *others = inputs
    pairs = zip([first, *[y] * len(others)], [] if y in others else others, strict=False)
    return [Instruction(ADD, a, b, y, SAME_SHAPES) for a, b in pairs]


def _fill(node: Node, inputs: list[Blob], y: Blob) -> list[Instruction]:
    arguments = {"value": 0.0, "dtype": TensorProto.FLOAT} | node.arguments
    value, dtype = arguments["value"], arguments["dtype"]
    if (
        len(arguments) > 2
        or len(inputs) > 1
        or type(value) is not float
        or dtype != TensorProto.FLOAT
    ):
        return []
    return [Instruction(FILL, inputs[0], inputs[0], y, int(np.float32(value).view(np.uint32)))]


def _mat_mul(node: Node, inputs: list[Blob], y: Blob) -> list[Instruction]:
    if len(inputs) != 2 or not _has_default_axes(node, "axis_a", "axis_b"):
        return []
    transposes = TRANSPOSE_A * bool(node.arguments.get("trans_a"))
    transposes += TRANSPOSE_B * bool(node.arguments.get("trans_b"))
    return [Instruction(PRODUCT, inputs[0], inputs[1], y, transposes)]


def _fc(node: Node, inputs: list[Blob], y: Blob) -> list[Instruction]:
    x, w, b = inputs
    if not _has_default_axes(node, "axis", "axis_w"):
        return []
    return [Instruction(PRODUCT, x, w, y, TRANSPOSE_B), Instruction(ADD_TO_ROWS, y, b, y)]


def _has_default_axes(node: Node, *names: str) -> bool:
    return all(node.arguments.get(name, 1) == 1 for name in names)


_UFUNCS = [
    *((np.add, ADD), (np.subtract, SUBTRACT), (np.multiply, MULTIPLY), (np.divide, DIVIDE)),
    *((np.negative, NEGATE), (np.absolute, ABSOLUTE), (np.sqrt, ROOT)),
    *((np.tanh, TANH), (np.exp, EXP)),
]
# Layers are often given arguments that mean nothing to these, such as `order`.
_ACTIVATIONS = {"Tanh": TANH, "Exp": EXP, "Relu": RELU, "Sigmoid": SIGMOID}
_RULES: list[tuple[Pattern, Callable[[Node, list[Blob], Blob], list[Instruction]]]] = [
    *((Pattern(partial(_is_ufunc, u)), partial(_elementwise, opcode)) for u, opcode in _UFUNCS),
    *((Pattern(name), partial(_elementwise, opcode)) for name, opcode in _ACTIVATIONS.items()),
    (Pattern("Sum"), _sum),
    (Pattern("ConstantFill"), _fill),
    (Pattern("MatMul"), _mat_mul),
    (Pattern("FC"), _fc),
]
