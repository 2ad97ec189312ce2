"""The ONNX graph under construction, as a conversion rule sees it."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

import opcore
from opcore.proto import OperatorDef


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of the graph. Only an operator's inputs and results have a dtype and a shape."""

    name: str
    dtype: Any = None
    # None is a size that changes with the inputs' free axes.
    shape: tuple[int | None, ...] = ()
    constant: Any = None

    @property
    def ndim(self) -> int:
        return len(self.shape)


def element_type(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def fixed(size: int | None) -> int:
    if size is None:
        raise opcore.OperatorError("it needs a fixed size where an axis is free")
    return size


def known(value: Value) -> Any:
    if value.constant is None:
        raise opcore.OperatorError("an input that sets its sizes must be a weight")
    return value.constant


class Builder:
    def __init__(self, reserved: Iterable[str]) -> None:
        # The operator that is being converted, and the types of what it gave on the samples.
        self.definition = OperatorDef()
        self.results: Sequence[Value] = ()
        self._dtype: Any = None
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, Any] = {}
        self._taken = set(reserved)

    def add(self, kind: str, /, *inputs: Any, **attributes: Any) -> Value:
        """Append a node with one output. An input that is no `Value` becomes a constant.

        A Python number takes the dtype of the operator's first input, and a list is int64.
        """
        return self.add_many(kind, 1, *inputs, **attributes)[0]

    def add_many(self, kind: str, count: int, /, *inputs: Any, **attributes: Any) -> list[Value]:
        names = [self._name_of(each) for each in inputs]
        while names and not names[-1]:
            names.pop()
        outputs = [self._fresh(kind) for _ in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, outputs[0], **attributes))
        return [Value(name) for name in outputs]

    def constant(self, array: Any, name: str = "") -> Value:
        name = name or self._fresh("constant")
        self._constants[name] = array = np.asarray(array)
        return Value(name, array.dtype, array.shape, array)

    def cast(self, x: Value, dtype: Any) -> Value:
        is_done = x.dtype is not None and x.dtype == dtype
        return x if is_done else self.add("Cast", x, to=element_type(dtype))

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        if x.constant is not None:
            return self.constant(x.constant.transpose(order))
        shape = tuple(x.shape[axis] for axis in order) if x.shape else ()
        return Value(self.add("Transpose", x, perm=list(order)).name, x.dtype, shape)

    def with_trailing_axes(self, x: Value, count: int) -> Value:
        """`x` with more axes of size 1, so that broadcasting lines it up further to the left."""
        if count <= 0:
            return x
        if x.constant is not None:
            return self.constant(x.constant[(..., *[None] * count)])
        return self.add("Unsqueeze", x, list(range(-count, 0)))

    def begin(self, definition: OperatorDef, dtype: Any, results: Sequence[Value]) -> None:
        """Internal: say which operator the next nodes stand for."""
        self.definition, self._dtype, self.results = definition, dtype, results

    def finish(self, blobs: Mapping[str, Value], outputs: Sequence[str]) -> onnx.GraphProto:
        """Internal: the nodes and weights that the outputs need, under their blobs' names."""
        computed = {name for node in self._nodes for name in node.output}
        renamed: dict[str, str] = {}
        for blob in outputs:
            source = blobs[blob].name
            if source in computed and source not in renamed:
                renamed[source] = blob
            elif source != blob:
                self._nodes.append(helper.make_node("Identity", [source], [blob]))
        graph, needed = onnx.GraphProto(), set(outputs)
        kept = []
        for node in reversed(self._nodes):
            for names in (node.input, node.output):
                names[:] = [renamed.get(name, name) for name in names]
            if not needed.isdisjoint(node.output):
                kept.append(node)
                needed.update(node.input)
        graph.node.extend(reversed(kept))
        for name, array in self._constants.items():
            if name in needed:
                graph.initializer.append(numpy_helper.from_array(array, name))
        return graph

    def _name_of(self, given: Any) -> str:
        if given is None or isinstance(given, Value):
            return given.name if given else ""
        if isinstance(given, list):
            given = np.array(given, np.int64)
        elif type(given) in (int, float, bool):
            given = np.array(given, self._dtype)
        return self.constant(given).name

    def _fresh(self, kind: str) -> str:
        stem = f"{next(iter(self.definition.output), '')}/{kind}"
        numbered = (f"{stem}_{n}" if n else stem for n in itertools.count())
        self._taken.add(name := next(each for each in numbered if each not in self._taken))
        return name
