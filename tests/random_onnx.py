"""Seeded random ONNX graphs. A node is tried on ONNX Runtime, and is dropped if that refuses it."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from onnx_models import ORACLE_IR, by_onnx_runtime, node_model

UNARY = [
    "Relu",
    "Sigmoid",
    "Tanh",
    "Neg",
    "Abs",
    "Erf",
    "Softplus",
    "Elu",
    "HardSigmoid",
    "LeakyRelu",
    "Sin",
    "Gelu",
    "Identity",
]
BINARY = ["Add", "Sub", "Mul", "Max", "Min", "Sum", "Mean", "PRelu"]
REDUCTIONS = ["Sum", "Mean", "Max", "Min", "L2", "LogSumExp"]


class RandomGraph:
    """Its inputs declare no shapes, but its nodes suit only those of `feed`."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.opset = int(rng.choice([9, 11, 13, 17, 18, 21]))
        self.feed = {
            f"x{i}": self.floats(*rng.integers(1, 7, rank)) for i, rank in enumerate((4, 3, 2))
        }
        self.values, self.constants, self.nodes = dict(self.feed), {}, []
        makers = [getattr(self, name) for name in dir(self) if name.startswith("add_")]
        while len(self.nodes) < 25:
            self.pick(makers)(self.pick(self.float_names()[-6:] + self.float_names()))

    def model(self):
        def described(name):
            dtype = helper.np_dtype_to_tensor_dtype(self.values[name].dtype)
            return helper.make_tensor_value_info(name, dtype, None)

        read = {name for node in self.nodes for name in node.input}
        made = [name for node in self.nodes for name in node.output]
        outputs = [name for i, name in enumerate(made) if name not in read or i % 9 == 0]
        weights = [numpy_helper.from_array(value, name) for name, value in self.constants.items()]
        graph = helper.make_graph(
            self.nodes, "random", [*map(described, self.feed)], [*map(described, outputs)], weights
        )
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=ORACLE_IR)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def floats(self, *shape):
        return self.rng.standard_normal(shape).astype("float32")

    def float_names(self):
        made = (name for name in self.values if name not in self.constants)
        return [name for name in made if self.values[name].dtype == "float32"]

    def axis(self, x):
        rank = max(self.values[x].ndim, 1)
        return int(self.rng.integers(-rank if self.opset >= 11 else 0, rank))

    def node(self, kind, *inputs, outputs=1, **attributes):
        """An input is a name or a constant. Gives the first output's name, or None."""
        if any(each is None for each in inputs):
            return None
        arrays = [self.values[x] if isinstance(x, str) else np.asarray(x) for x in inputs]
        try:
            trial = node_model(kind, arrays, opset=self.opset, outputs=outputs, **attributes)
            results = by_onnx_runtime(*trial)
        except Exception:
            return None
        if not all(0 < y.size < 5000 and (abs(y.astype(float)) < 100).all() for y in results):
            return None
        names = []
        for x, array in zip(inputs, arrays, strict=True):
            names.append(x if isinstance(x, str) else f"c{len(self.values)}")
            if not isinstance(x, str):
                self.values[names[-1]] = self.constants[names[-1]] = array
        made = [f"v{len(self.values) + i}" for i in range(outputs)]
        self.values.update(zip(made, results, strict=True))
        self.nodes.append(helper.make_node(kind, names, made, **attributes))
        return made[0]

    def with_list(self, kind, x, name, numbers, since, **attributes):
        """For a list that became an input in the opset `since`."""
        if self.opset >= since:
            return self.node(kind, x, numbers, **attributes)
        return self.node(kind, x, **{name: numbers}, **attributes)

    def add_unary(self, x):
        self.node(self.pick(UNARY), x)

    def add_binary(self, x):
        shape = self.values[x].shape
        broadcast = [self.pick([1, size]) for size in shape[self.rng.integers(len(shape) + 1) :]]
        other = self.pick([self.pick(self.float_names()), self.floats(*broadcast)])
        self.node(self.pick(BINARY), *self.pick([(x, other), (other, x)]))

    def add_repeat(self, _):
        if self.nodes:
            old = self.pick(self.nodes)
            attributes = {each.name: helper.get_attribute_value(each) for each in old.attribute}
            self.node(old.op_type, *old.input, outputs=len(old.output), **attributes)

    def add_softmax(self, x):
        self.node(self.pick(["Softmax", "LogSoftmax"]), x, axis=self.axis(x))

    def add_reduction(self, x):
        kind, keeps = self.pick(REDUCTIONS), int(self.rng.integers(2))
        since = 13 if kind == "Sum" else 18
        self.with_list(f"Reduce{kind}", x, "axes", [self.axis(x)], since, keepdims=keeps)

    def add_product(self, x):
        depth, width = (*self.values[x].shape[-1:], 1)[0], int(self.rng.integers(1, 9))
        y = self.node("MatMul", x, self.floats(depth, width))
        self.node(self.pick(UNARY), self.node("Add", y, self.floats(width)))
        self.node("Gemm", x, self.floats(width, depth), self.floats(width), transB=1, alpha=0.5)

    def add_transpose(self, x):
        self.node("Transpose", x, perm=self.rng.permutation(self.values[x].ndim).tolist() or [0])

    def add_reshape_by_its_shape(self, x):
        first = self.node("Gather", self.node("Shape", x), [0])
        self.node("Reshape", x, self.node("Concat", first, self.pick([[-1], [1, -1]]), axis=0))

    def add_axis(self, x):
        self.with_list(self.pick(["Squeeze", "Unsqueeze"]), x, "axes", [self.axis(x)], 13)

    def add_slice(self, x):
        start, end = self.rng.integers(-5, 6, (2, 1))
        self.node("Slice", x, start, end, [self.axis(x)], [self.pick([1, 1, 2, -1])])

    def add_join_and_split(self, x):
        axis = self.axis(x)
        joined = self.node("Concat", x, self.node("Tanh", x), axis=axis)
        count = {"num_outputs": 2} if self.opset >= 18 else {}
        self.node("Split", joined, outputs=2, axis=axis, **count)

    def add_gather(self, x):
        self.node("Gather", x, self.rng.integers(-1, 2, self.pick([(), (3,)])), axis=self.axis(x))

    def add_choice(self, x):
        self.node("Where", self.node("Greater", x, np.float32(0.123)), x, self.floats())

    def add_norm(self, x):
        width = self.values[x].shape[-1:]
        self.node("LayerNormalization", x, self.floats(*width), self.floats(*width), epsilon=0.01)

    def add_image_block(self, x):
        channels, size = (*self.values[x].shape[1:2], 1)[0], self.pick([1, 3])
        pads, strides = self.rng.integers(0, size, 4).tolist(), [self.pick([1, 2])] * 2
        y = self.node("Conv", x, self.floats(4, channels, size, size), pads=pads, strides=strides)
        y = self.node("BatchNormalization", y, *self.floats(3, 4), abs(self.floats(4)) + 1)
        pool = self.pick(["MaxPool", "AveragePool"])
        self.node(pool, self.node("Relu", y), kernel_shape=[2, 2], pads=[1, 0, 0, 1])

    def add_branch(self, x):
        def branch(kind):
            node = helper.make_node(kind, [x], [f"{kind}{len(self.values)}"])
            return helper.make_graph([node], kind, [], [onnx.ValueInfoProto(name=node.output[0])])

        if is_up := self.node("Greater", self.node("ReduceMax", x, keepdims=0), np.float32(0.987)):
            branches = {"then_branch": branch("Neg"), "else_branch": branch("Abs")}
            self.nodes.append(
                helper.make_node("If", [is_up], [y := f"v{len(self.values)}"], **branches)
            )
            self.values[y] = -self.values[x] if self.values[is_up] else abs(self.values[x])
