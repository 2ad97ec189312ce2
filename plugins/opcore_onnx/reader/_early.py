"""Restating the operators of opsets 1 to 6, and some experimental ones, in later opsets' terms.

Passes and backends then meet no `Add` that broadcasts along an axis, and old files get their speed.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opcore.proto import OperatorDef, argument_value, make_argument, make_tensor
from opcore_onnx._common import DOMAIN, EARLY_DOMAIN
from opcore_onnx._messages import messages


class _Old:
    """One operator, which is edited in place, and those that must come before it."""

    def __init__(self, operator: OperatorDef, fresh_name: Callable[[str], str]) -> None:
        self.operator = operator
        self.before: list[OperatorDef] = []
        self._fresh_name = fresh_name

    def pop(self, name: str, default: Any = None) -> Any:
        for argument in self.operator.arg:
            if argument.name == name:
                default = argument_value(argument)
                self.operator.arg.remove(argument)
                break
        return default

    def set(self, name: str, value: Any) -> None:
        if value is None:
            raise ValueError(f"its {self.operator.type} lacks the attribute for {name!r}")
        self.operator.arg.append(make_argument(name, value))

    def prepend(self, kind: str, inputs: Sequence[str], domain: str = DOMAIN, **given: Any) -> str:
        name, arguments = self._fresh_name(kind), [make_argument(*each) for each in given.items()]
        self.before.append(
            OperatorDef(
                type=kind, domain=domain, op_version=1, input=inputs, output=[name], arg=arguments
            )
        )
        return name

    def add_input(self, value: Any, dtype: str) -> None:
        tensor = make_tensor(np.array(value, dtype))
        self.operator.input.append(self.prepend("Constant", [], value=tensor))

    def line_up(self, axis: int) -> None:
        if len(inputs := self.operator.input) == 2:
            inputs[1] = self.prepend("LineUp", [inputs[1], inputs[0]], EARLY_DOMAIN, axis=axis)


def _binary(old: _Old) -> None:
    broadcasts, axis = old.pop("broadcast"), old.pop("axis", -1)
    if broadcasts and axis != -1:
        old.line_up(axis)


def _cast(old: _Old) -> None:
    to = old.pop("to")
    is_named = isinstance(to, bytes)
    old.set("to", messages.TensorProto.DataType.Value(to.decode().upper()) if is_named else to)


def _dropout(old: _Old) -> None:
    if not old.pop("is_test"):
        old.add_input(old.pop("ratio", 0.5), "float32")
        old.add_input(True, "bool")
        old.operator.op_version = 12


def _gemm(old: _Old) -> None:
    old.pop("broadcast")
    # A file made from Caffe2's FC may give it images, which FC flattens.
    if inputs := old.operator.input:
        inputs[0] = old.prepend("Flatten", inputs[:1])


def _reshape(old: _Old) -> None:
    if len(old.operator.input) == 1:
        if (shape := old.pop("shape")) is None:
            raise ValueError("its Reshape has no shape")
        old.add_input(shape, "int64")


def _selu(old: _Old) -> None:
    old.set("alpha", old.pop("alpha", 1.6732))
    old.set("gamma", old.pop("gamma", 1.0507))


def _split(old: _Old) -> None:
    if len(inputs := old.operator.input) == 2:
        inputs[1] = old.prepend("Cast", inputs[1:], to=messages.TensorProto.INT64)
        old.before[-1].op_version, old.operator.op_version = 6, 13


def _upsample(old: _Old) -> None:
    scales = [1.0, 1.0, old.pop("height_scale", 1.0), old.pop("width_scale", 1.0)]
    old.set("scales", old.pop("scales", scales))


def _standardize(old: _Old) -> None:
    axes = [0, 1, 2, 3] if old.pop("across_channels") else [0, 2, 3]
    if old.pop("normalize_variance", True):
        old.set("axes", axes)
    else:
        old.operator.type = "Sub"
        old.operator.input.append(old.prepend("ReduceMean", old.operator.input, axes=axes))


def _dynamic_slice(old: _Old) -> None:
    old.operator.type = "Slice"


_BINARY = ("Add", "And", "Div", "Equal", "Greater", "Less", "Mul", "Or", "Pow", "Sub", "Xor")
# The first opset in which each has its later form, and how to get there.
_CHANGES: dict[str, tuple[int, Callable[[_Old], object]]] = {
    **dict.fromkeys(_BINARY, (7, _binary)),
    **dict.fromkeys(("GRU", "LSTM", "RNN"), (7, lambda old: old.pop("output_sequence"))),
    "Cast": (6, _cast),
    "Concat": (4, lambda old: old.set("axis", old.pop("axis", 1))),
    "Dropout": (7, _dropout),
    "DynamicSlice": (10, _dynamic_slice),
    "Gemm": (7, _gemm),
    "MeanVarianceNormalization": (9, _standardize),
    "PRelu": (7, lambda old: old.line_up(1)),
    "Pad": (2, lambda old: old.set("pads", old.pop("paddings", old.pop("pads")))),
    "Reshape": (5, _reshape),
    "Selu": (6, _selu),
    "Split": (2, _split),
    "ThresholdedRelu": (10, lambda old: None),
    "Upsample": (7, _upsample),
}


def restated(operator: OperatorDef, fresh_name: Callable[[str], str]) -> list[OperatorDef]:
    if operator.domain != DOMAIN:
        return [operator]
    old = _Old(operator, fresh_name)
    if operator.op_version < 7:
        # A hint that an input may be overwritten, which has no effect on the results.
        old.pop("consumed_inputs")
    if (found := _CHANGES.get(operator.type)) and operator.op_version < found[0]:
        operator.op_version, change = found
        change(old)
    return [*old.before, operator]
