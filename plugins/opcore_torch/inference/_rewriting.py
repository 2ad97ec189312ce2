"""One walk over a net that fuses convolutions with what follows, and keeps channels last.

From a convolution on, values are `Image`s. An operator that has no rule here gets its inputs back
under their own names and in their own layout, so it runs as written.
"""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
import torch

import opcore
from opcore.proto import OperatorDef, argument_value, make_argument
from opcore_numpy.kit import Array
from opcore_torch._products import suits_onednn
from opcore_torch.inference._constants import Constants
from opcore_torch.inference._stages import FusedStage, Image, Stage, emit, with_arguments

CONVOLUTIONS = ("Conv", "Conv2D")
_Arguments: TypeAlias = dict[str, Any]
# Beyond this, a folded factor could overflow where the operators as written do not.
_GREATEST_FACTOR = 1e18


def rewrite(net: opcore.LoadedNet) -> opcore.Rewrite | None:
    return _Rewriter(net).run() if suits_onednn(torch.ones(1, dtype=torch.float32)) else None


class _Rewriter:
    def __init__(self, net: opcore.LoadedNet) -> None:
        self._net = net
        self._constants = Constants(net)
        self._stages: list[Stage] = []
        # By the net's own names: the values that are images, and those whose own blob is behind.
        self._images: dict[str, Image] = {}
        self._stale: set[str] = set()
        # The images that one operator alone will read, and the stages that make them.
        self._open: dict[Image, FusedStage] = {}
        self._has_one_reader = False

    def run(self) -> opcore.Rewrite | None:
        net, readers = self._net, _count_readers(self._net)
        for index, (op, kernel) in enumerate(zip(net.operators, net.kernels, strict=True)):
            self._has_one_reader = readers[index] == 1
            # Another library's kernel of the same name may mean something else.
            library = getattr(kernel.function, "__module__", "").partition(".")[0]
            is_ours = library in ("opcore_numpy", "opcore_torch")
            rule = _RULES.get(op.type) if is_ours and not op.control_input else None
            if not (rule and rule(self, op, {each.name: argument_value(each) for each in op.arg})):
                self._keep(op)
                if is_ours:
                    self._constants.notice(op)
        if not any(stage.output for stage in self._stages):
            return None
        for name in net.outputs:
            self._bring_back(name)
        return self._constants.finish(emit(self._stages, self._constants))

    def _keep(self, op: OperatorDef) -> None:
        for name in (*op.input, *op.control_input):
            self._bring_back(name)
        self._stages.append(Stage(op, list(op.input)))
        self._forget(*op.output)

    def _forget(self, *names: str) -> None:
        for name in names:
            self._images.pop(name, None)
            self._stale.discard(name)

    def _bring_back(self, name: str) -> None:
        if name in self._stale:
            self._stale.remove(name)
            image = self._images[name]
            axes = make_argument("axes", [0, 1, 2, 3] if image.is_nhwc else [0, 3, 1, 2])
            transpose = OperatorDef(type="Transpose", output=[name], arg=[axes])
            self._stages.append(Stage(transpose, [image]))

    def _produce(self, op: OperatorDef, image: Image, stage: Stage) -> bool:
        """Make `image`, which comes from `stage`, the first output of the operator."""
        self._forget(*op.output)
        self._images[op.output[0]] = image
        self._stale.add(op.output[0])
        self._open.pop(image, None)
        image.name = op.output[0]
        if isinstance(stage, FusedStage) and self._has_one_reader:
            self._open[image] = stage
        return True

    def _append(self, op: OperatorDef, stage: Stage) -> bool:
        assert stage.output is not None
        self._stages.append(stage)
        return self._produce(op, stage.output, stage)

    def _carry(self, op: OperatorDef, channels: int, **changes: Any) -> bool:
        """Run the operator itself on images."""
        images = [self._images[name] for name in op.input]
        output = Image(op.output[0], channels, images[0].is_nhwc)
        return self._append(op, Stage(with_arguments(op, **changes), [*images], output))

    def _operands(self, op: OperatorDef) -> list[Image]:
        """The inputs, if all are images of one layout."""
        images = [self._images[name] for name in op.input if name in self._images]
        is_uniform = len(images) == len(op.input) and len({each.is_nhwc for each in images}) == 1
        return images if is_uniform else []

    def conv(self, op: OperatorDef, arguments: _Arguments) -> bool:
        w, is_nhwc = self._constants.floats(op.input[1]), _is_nhwc(arguments)
        if w is None or w.ndim != 4 or len(w) % arguments.get("group", 1):
            return False
        bias = self._constants.floats(op.input[2]) if len(op.input) > 2 else np.zeros(len(w))
        if bias is None or bias.shape != (len(w),):
            return False
        source: Image | str = op.input[0]
        definition, image = op, self._images.get(op.input[0])
        if image and image.is_nhwc == is_nhwc:
            source, definition = image, with_arguments(op, order="NHWC")
        else:
            self._bring_back(op.input[0])
        stage = FusedStage(
            definition,
            [source],
            output=Image(op.output[0], len(w), is_nhwc),
            scale=np.ones(len(w)),
            shift=bias.astype(np.float64),
            filter_name=op.input[1],
        )
        return self._append(op, stage)

    def batch_norm(self, op: OperatorDef, arguments: _Arguments) -> bool:
        image, epsilon = self._images.get(op.input[0]), arguments.get("epsilon", 1e-5)
        if not (image and image.is_nhwc == _is_nhwc(arguments) and arguments.get("is_test")):
            return False
        values = [self._constants.floats(name) for name in op.input[1:]]
        vectors = [v.ravel().astype(np.float64) for v in values if v is not None]
        if len(op.output) > 1 or [len(v) for v in vectors] != [image.channels] * len(values):
            return False
        scale, bias, mean, variance = vectors[:4]
        if epsilon < 0 or (variance + epsilon).min() <= 0:
            return False
        scale /= np.sqrt(variance + epsilon)
        return self._scale(op, image, scale, bias - mean * scale)

    def arithmetic(self, op: OperatorDef, arguments: _Arguments) -> bool:
        if op.type == "Add" and not arguments.get("broadcast") and self.join(op, arguments):
            return True
        image = self._images.get(op.input[0])
        value = self._constants.floats(op.input[1]) if image else None
        if not image or value is None or not _is_by_channel(value.shape, image, arguments):
            return False
        value, ones = value.ravel().astype(np.float64), np.ones(image.channels)
        scale, shift = (value, 0 * ones) if op.type == "Mul" else (ones, value)
        return self._scale(op, image, scale, shift)

    def _scale(self, op: OperatorDef, image: Image, scale: Array, shift: Array) -> bool:
        stage = self._open.get(image)
        if stage and not (stage.join or stage.relu):
            both = stage.scale * scale, stage.shift * scale + shift
            if np.abs(both).max() < _GREATEST_FACTOR:
                stage.scale, stage.shift = both
                return self._produce(op, image, stage)
        if np.abs([scale, shift]).max() >= _GREATEST_FACTOR:
            return False
        output = Image(op.output[0], image.channels, image.is_nhwc)
        return self._append(op, FusedStage(op, [image], output=output, scale=scale, shift=shift))

    def join(self, op: OperatorDef, arguments: _Arguments) -> bool:
        images = self._operands(op)
        if len({image.channels for image in images}) != 1 or {"axis", "axis_str"} & {*arguments}:
            return False
        for image, other in (images[::-1], images) if len(images) == 2 else ():
            stage = self._open.get(image)
            # The stage moves here, which is safe only if it reads an image: those never change.
            movable = stage and stage.filter_name is not None and isinstance(stage.inputs[0], Image)
            if stage and movable and not (stage.join or stage.relu):
                stage.join = op.type
                stage.inputs.append(other)
                self._stages.remove(stage)
                return self._append(op, stage)
        return self._carry(op, images[0].channels)

    def relu(self, op: OperatorDef, _: _Arguments) -> bool:
        if not (image := self._images.get(op.input[0])):
            return False
        if stage := self._open.get(image):
            stage.relu = True
            return self._produce(op, image, stage)
        return self._carry(op, image.channels)

    def elementwise(self, op: OperatorDef, arguments: _Arguments) -> bool:
        images = self._operands(op)
        if op.type == "Dropout" and not (arguments.get("is_test") and len(op.output) == 1):
            return False
        return bool(images) and self._carry(op, images[0].channels)

    def pool(self, op: OperatorDef, arguments: _Arguments) -> bool:
        images = self._operands(op)
        if not images or images[0].is_nhwc != _is_nhwc(arguments):
            return False
        return self._carry(op, images[0].channels, order="NHWC")

    def concat(self, op: OperatorDef, arguments: _Arguments) -> bool:
        images, axis = self._operands(op), arguments.get("axis", 3 if _is_nhwc(arguments) else 1)
        if not images or arguments.get("add_axis") or axis != (3 if images[0].is_nhwc else 1):
            return False
        changes = {"axis": 3} if "axis" in arguments else {"order": "NHWC"}
        return self._carry(op, sum(image.channels for image in images), **changes)


_RULES = {
    **dict.fromkeys(CONVOLUTIONS, _Rewriter.conv),
    **dict.fromkeys(("Add", "Mul"), _Rewriter.arithmetic),
    **dict.fromkeys(("AveragePool", "AveragePool2D", "MaxPool", "MaxPool2D"), _Rewriter.pool),
    **dict.fromkeys(("Clip", "Dropout", "Elu", "LeakyRelu", "Sigmoid"), _Rewriter.elementwise),
    "Concat": _Rewriter.concat,
    "Relu": _Rewriter.relu,
    "SpatialBN": _Rewriter.batch_norm,
    "Sum": _Rewriter.join,
}


def _count_readers(net: opcore.LoadedNet) -> Counter[int]:
    """By operator, how often its first output is read. The caller reads the net's outputs."""
    readers: Counter[int] = Counter()
    writer: dict[str, int] = {}
    for index, op in enumerate(net.operators):
        readers.update(writer.get(name, -1) for name in (*op.input, *op.control_input))
        writer |= dict.fromkeys(op.output[1:], -1) | dict.fromkeys(op.output[:1], index)
    readers.update(writer.get(name, -1) for name in net.outputs)
    return readers


def _is_nhwc(arguments: _Arguments) -> bool:
    return bool(arguments.get("order", b"").upper() == b"NHWC")


def _is_by_channel(shape: tuple[int, ...], image: Image, arguments: _Arguments) -> bool:
    """Whether the second operand of a Mul or an Add has one value for each channel."""
    axis, wanted = arguments.get("axis", -1), [1, 1, 1, 1]
    if "axis_str" in arguments or ("axis" in arguments and not arguments.get("broadcast")):
        return False
    start = 4 - len(shape) if axis == -1 else axis
    wanted[3 if image.is_nhwc else 1] = image.channels
    return start >= 0 and [*[1] * start, *shape, *[1] * (4 - start - len(shape))] == wanted
