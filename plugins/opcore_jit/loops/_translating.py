"""Which nodes have a formula. Element-wise ones are known by their kernels' traits."""

import contextlib
import math
from functools import partial
from typing import Any

import numpy as np

from opcore import Graph, Node, Value
from opcore_jit.loops._formula import Constant, Instruction, Shape, Translation, alike, broadcast
from opcore_jit.loops._tracing import FLOAT32, Tape, Tracer
from opcore_jit.native.ir import LANES
from opcore_jit.native.maths import FUNCTIONS
from opcore_jit.native.steps import packed

# A larger matrix leaves the cache, where BLAS is faster. A deeper one needs its blocked sums.
LARGEST_CONSTANT, _DEEPEST = 1 << 17, 2048


def translate(graph: Graph, node: Node) -> Translation | None:
    kernel = node.kernel
    if not (kernel and kernel.pure and kernel.arrays == "numpy" and node.device == "cpu"):
        return None
    if node.has_effects or len(node.outputs) != 1 or not (node.writes and node.inputs):
        return None
    if any(value.aliases for value in (*node.reads, *node.writes)):
        return None
    if kernel.elementwise:
        return _elementwise(graph, node)
    if node.computes == "ConstantFill":
        return _fill(node)
    # A kernel that overrides a built-in one may compute something else.
    is_own = kernel.function.__module__.startswith(("opcore_numpy.", "opcore_onnx."))
    kind = node.computes or (node.definition.type if is_own else "")
    if None in node.inputs:
        return None
    if kind == "Softmax":
        return _softmax(node)
    return _product(kind, node) if kind in ("FC", "Gemm", "MatMul") else None


def _elementwise(graph: Graph, node: Node) -> Translation | None:
    assert node.kernel
    inputs, (y,) = node.reads, node.writes
    ufunc: Any = node.kernel.ufunc
    if node.computes == "Relu":
        zero = Constant(np.zeros((), np.float32))
        return Translation([Instruction("maximum", [*inputs, zero], y)], inputs, alike)
    # The steps for comparisons give floats, so they serve only within a formula.
    is_step = ufunc and ufunc.__name__ in FUNCTIONS and not ufunc.__name__.startswith("less")
    if is_step and len(inputs) == ufunc.nin:
        instructions = [Instruction(ufunc.__name__, inputs, y)]
        if not node.arguments:
            return Translation(instructions, inputs, broadcast)
        if node.computes and ufunc.nin == 2 and node.arguments == {"broadcast": 1}:
            return Translation(instructions, inputs, _trailing)
    if not node.kernel.portable or "broadcast" in node.arguments:
        return None
    on_host: Any = node.kernel.host_inputs
    settings = [x for i, x in enumerate(node.inputs) if x and (on_host is True or i in on_host)]
    if not all(x.type and x.is_constant and x.type.shape == () for x in settings):
        return None
    traced = [x for x in dict.fromkeys(inputs) if x not in settings]
    function = graph.function([node], traced, [y])
    # A kernel that does not broadcast refuses the first of these.
    for rule, shapes in ((broadcast, [(2,), (3, 1)]), (alike, [(3, 2), (3, 2)])):
        tape = Tape()
        with contextlib.suppress(Exception):
            (result,) = function(*(Tracer(tape, x, shapes[i > 0]) for i, x in enumerate(traced)))
            if result.dtype is FLOAT32 and (rule is alike or len(traced) == 2):
                if not tape.instructions or tape.instructions[-1].result is not result.name:
                    tape.apply("copy", result)
                *leading, last = tape.instructions
                return Translation([*leading, last._replace(result=y)], traced, rule)
    return None


def _trailing(a: Shape, b: Shape) -> Shape | None:
    """The usual cases of Caffe2's `broadcast=1`."""
    return a if len(b) <= len(a) and (a[len(a) - len(b) :] == b or math.prod(b) == 1) else None


def _fill(node: Node) -> Translation | None:
    arguments = {"value": 0.0, "dtype": 1} | node.arguments
    value = arguments.pop("value")
    if arguments != {"dtype": 1} or type(value) is not float or len(node.inputs) > 1:
        return None
    operands = [Constant(np.array(value, np.float32)), *node.reads]
    return Translation([Instruction("copy", operands, node.writes[0])], node.reads, alike)


def _softmax(node: Node) -> Translation | None:
    definition = node.definition
    axis = node.arguments.get("axis", -1 if definition.domain and definition.op_version > 12 else 1)

    def along_last(x: Shape) -> Shape | None:
        return x if x and axis in (-1, len(x) - 1) else None

    lowered, powers = object(), object()
    instructions = [
        Instruction("subtract_peak", node.reads, lowered, along_last),
        Instruction("exp", [lowered], powers),
        Instruction("normalize", [powers], node.writes[0], along_last),
    ]
    return Translation(instructions, node.reads, along_last)


def _product(kind: str, node: Node) -> Translation | None:
    (x, w, *rest), arguments = node.reads, node.arguments
    usual = {"axis": 1, "axis_w": 1, "axis_a": 1, "axis_b": 1, "alpha": 1, "beta": 1}
    usual |= {"transA": 0, "trans_a": 0}
    if any(arguments.get(name, default) != default for name, default in usual.items()):
        return None
    matrix, bias = small_floats(w), small_floats(rest[0]) if rest else None
    if matrix is None or matrix.ndim != 2 or (rest and (bias is None or kind == "MatMul")):
        return None
    is_onnx = bool(node.definition.domain) and not node.computes
    if kind == "FC" or arguments.get({"Gemm": "transB"}.get(kind, "" if is_onnx else "trans_b")):
        matrix = matrix.T
    depth, width = matrix.shape
    if depth > _DEEPEST or depth * max(width, LANES) > LARGEST_CONSTANT:
        return None
    if bias is not None and bias.shape != (width,) and (kind, bias.shape) != ("Gemm", (1, width)):
        return None
    shape = partial(_product_shape, kind if is_onnx else "FC", depth, width)
    multiply = Instruction("product", [x, Constant(packed(matrix, bias))], node.writes[0], shape)
    return Translation([multiply], [x], shape)


def _product_shape(kind: str, depth: int, width: int, x: Shape, *_: Shape) -> Shape | None:
    """Caffe2 flattens all axes but the first, and ONNX's MatMul all but the last."""
    leading = x[:-1] if kind == "MatMul" else x[:1]
    fits = len(x) == 2 or (len(x) > 2 and kind != "Gemm")
    return (*leading, width) if fits and math.prod(x[len(leading) :]) == depth else None


def small_floats(value: Value) -> Any:
    """Its data if it is a constant that a formula may keep a copy of, or else None."""
    data = value.constant
    is_floats = type(data) is np.ndarray and data.dtype == np.float32
    return data if is_floats and 0 < data.size <= LARGEST_CONSTANT else None
