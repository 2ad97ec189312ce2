"""The weights that a rewrite builds in: finding their values, and giving them back."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

import opcore
from opcore.proto import OperatorDef
from opcore_numpy.kit import Array
from opcore_torch.inference._kernels import Filter

# What exporters put between a stored weight and its use. Nothing else is ever computed ahead,
# since an input that the init net fills cannot be told from a weight.
_PREPARATIONS = frozenset(
    {"Cast", "ConstantFill", "Copy", "ExpandDims", "GivenTensorFill", "GivenTensorInt64Fill"}
    | {"GivenTensorIntFill", "Reshape", "Squeeze", "Transpose"}
)
# Within these, scaling a weight and dividing it again loses no more than its last bit.
_LEAST_SCALE, _GREATEST_SCALE = 1e-12, 1e12


class Constants:
    def __init__(self, net: opcore.LoadedNet) -> None:
        self._net = net
        self._blobs = net.workspace.blobs
        self._reads = Counter([*net.outputs, *(name for op in net.operators for name in op.input)])
        self._writes = Counter(name for op in net.operators for name in op.output)
        self._makers: dict[str, OperatorDef] = {}
        self._computed: dict[str, Any] = {}
        self._added: list[str] = []
        self._emptied: list[tuple[str, Filter, Array, bool]] = []
        self.folded: set[str] = set()

    def notice(self, op: OperatorDef) -> None:
        """Remember an operator that only prepares a constant."""
        is_only_writer = all(self._writes[name] == 1 for name in op.output)
        if op.type in _PREPARATIONS and is_only_writer and all(map(self._is_known, op.input)):
            self._makers |= dict.fromkeys(op.output, op)

    def _is_known(self, name: str) -> bool:
        return name in self._net.constants or name in self._makers

    def floats(self, name: str) -> Array | None:
        """The blob's value, if it is a constant of finite float32 numbers."""
        try:
            value = self._value(name) if self._is_known(name) else None
        except opcore.OperatorError:
            return None  # The run will report it.
        if not isinstance(value, np.ndarray) or value.dtype != np.float32 or not value.size:
            return None
        return value if np.isfinite([value.min(), value.max()]).all() else None

    def _value(self, name: str) -> Any:
        if name not in self._makers:
            self.folded.add(name)
            return self._blobs[name].value
        if name not in self._computed:
            op, scratch = self._makers[name], opcore.Workspace()
            for each in op.input:
                scratch.feed_blob(each, self._value(each))
            scratch.run(op)
            self._computed |= {each: scratch.blobs[each].value for each in op.output}
        return self._computed[name]

    def still_needed(self, operators: list[OperatorDef]) -> Iterator[OperatorDef]:
        """From last to first, all but the preparations whose results are now built in."""
        read = set(self._net.outputs)
        for op in reversed(operators):
            if not (op.output and op.output[0] in self._computed and read.isdisjoint(op.output)):
                read.update(op.input)
                yield op

    def add(self, stem: str, value: Any = None) -> str:
        """A new blob, whose name starts with that of the one it stands for."""
        while self._net.workspace.has_blob(stem):
            stem += "'"
        blob = self._net.workspace.create_blob(stem)
        if value is not None:
            blob.value = value
        self._added.append(stem)
        return stem

    def add_filter(self, name: str, channels_last: bool, scale: Array, shift: Array) -> str:
        """Empties the original where it can be had back, so that weights are not held twice."""
        weights, scale = self._value(name), scale.astype(np.float32).reshape(-1, 1, 1, 1)
        scaled = torch.from_numpy(weights) * torch.from_numpy(scale)
        scaled = scaled.movedim(-1, 1) if channels_last else scaled
        folded = Filter(scaled, torch.from_numpy(shift.astype(np.float32)))
        is_reversible = abs(scale).min() > _LEAST_SCALE and abs(scale).max() < _GREATEST_SCALE
        if name in self._net.constants and self._reads[name] == 1 and is_reversible:
            self._blobs[name].clear()
            self._emptied.append((name, folded, scale, channels_last))
        return self.add(f"{name} (folded)", folded)

    def finish(self, operators: list[OperatorDef]) -> opcore.Rewrite:
        kept = list(self.still_needed(operators))[::-1]
        self._computed.clear()
        return opcore.Rewrite(kept, self.folded, self._undo)

    def _undo(self) -> None:
        for name in self._added:
            self._net.workspace.remove_blob(name)
        while self._emptied:
            name, folded, scale, channels_last = self._emptied.pop()
            if (blob := self._net.workspace.create_blob(name)).is_empty:
                weights = folded.dense().movedim(1, -1) if channels_last else folded.dense()
                blob.value = np.divide(weights.numpy(), scale, order="C")
