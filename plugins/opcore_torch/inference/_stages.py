"""The steps of a net that is being rewritten, while they can still take in their successors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from opcore.proto import OperatorDef, make_argument
from opcore_numpy.kit import Array
from opcore_torch.inference._constants import Constants


@dataclass(eq=False)
class Image:
    """A float32 value with four axes, held with its channels last in a blob of its own."""

    # The name that the net as written has for it.
    name: str
    channels: int
    # Whether the net as written has its channels last too.
    is_nhwc: bool
    blob: str = ""


@dataclass(eq=False)
class Stage:
    """An operator, whose inputs are images or the blobs of the net as written."""

    definition: OperatorDef
    inputs: list[Image | str]
    output: Image | None = None


@dataclass(eq=False, kw_only=True)
class FusedStage(Stage):
    """In this order: perhaps a convolution; a scale and a shift; perhaps a join; perhaps a Relu."""

    output: Image
    scale: Array
    shift: Array
    filter_name: str | None = None
    # "Sum" or "Add". The other operand is the second input.
    join: str = ""
    relu: bool = False


def emit(stages: list[Stage], constants: Constants) -> list[OperatorDef]:
    last_reader = {each: stage for stage in stages for each in stage.inputs}
    operators = []
    for stage in stages:
        op = OperatorDef()
        op.CopyFrom(stage.definition)
        op.input[:] = [each if isinstance(each, str) else each.blob for each in stage.inputs]
        if isinstance(stage, FusedStage):
            _fuse(op, stage, constants)
            first, last = stage.inputs[0], stage.inputs[-1]
            if stage.join and last is not first and last_reader[last] is stage:
                stage.output.blob = op.input[-1]
        if image := stage.output:
            image.blob = image.blob or constants.add(f"{image.name} (NHWC)")
            op.output[0] = image.blob
        operators.append(op)
    return operators


def with_arguments(op: OperatorDef, **changes: Any) -> OperatorDef:
    changed = OperatorDef()
    changed.CopyFrom(op)
    del changed.arg[:]
    changed.arg.extend(each for each in op.arg if each.name not in changes)
    changed.arg.extend(make_argument(name, value) for name, value in changes.items())
    return changed


def _fuse(op: OperatorDef, stage: FusedStage, constants: Constants) -> None:
    op.ClearField("engine")
    if stage.filter_name is None:
        op.type = "FusedScale"
        del op.arg[:]
        for part, values in (("scale", stage.scale), ("shift", stage.shift)):
            op.input.append(constants.add(f"{op.output[0]} ({part})", values.astype(np.float32)))
    else:
        op.type = "FusedConv"
        folded = constants.add_filter(
            stage.filter_name, stage.output.is_nhwc, stage.scale, stage.shift
        )
        op.input.insert(1, folded)
    op.arg.append(make_argument("relu", stage.relu))
    if stage.join:
        op.arg.append(make_argument("join", stage.join))
