"""Cells that are made of other cells."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._data_type import DataType
from opcore.frontend._scopes import NameScope
from opcore.training import brew
from opcore.training._model_helper import ModelHelper
from opcore.training._recurrent.base import RNNCell, pinned
from opcore.training._scopes import ParameterSharing


class _Wrapper(RNNCell):
    """It has the states and the input of the cell inside it."""

    def __init__(self, cell: RNNCell, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.initializer = self.initializer or cell.initializer
        self._inner = cell

    def prepare_input(self, model: ModelHelper, input_blob: Any) -> Any:
        return self._inner.prepare_input(model, input_blob)

    def get_state_names(self) -> list[str]:
        return self._inner.get_state_names()

    def get_output_state_index(self) -> int:
        return self._inner.get_output_state_index()

    def get_output_dim(self) -> int:
        return self._inner.get_output_dim()

    def _apply(self, model: ModelHelper, *step: Any, **named: Any) -> Sequence[Any]:
        states = self._inner.add_step(model, *step, **named)
        self.recompute_blobs = self._inner.recompute_blobs
        return states

    def _prepare_output(self, model: ModelHelper, states: Sequence[Any]) -> Any:
        return self._finish(model, self._inner.add_output(model, states))

    def _prepare_output_sequence(self, model: ModelHelper, state_outputs: Sequence[Any]) -> Any:
        return self._finish(model, self._inner.add_output_sequence(model, state_outputs))

    def _finish(self, model: ModelHelper, output: Any) -> Any:
        return output


class DropoutCell(_Wrapper):
    """Dropout on another cell's output, and not on its states. `forward_only` turns it off."""

    def __init__(
        self,
        internal_cell: RNNCell,
        dropout_ratio: float | None = None,
        use_cudnn: bool = False,
        *,
        is_test: bool,
        **kwargs: Any,
    ) -> None:
        super().__init__(internal_cell, **kwargs)
        self.internal_cell = internal_cell
        self.dropout_ratio = dropout_ratio
        self._options = {"is_test": is_test, "use_cudnn": use_cudnn}
        self._numbers = itertools.count()

    def _finish(self, model: ModelHelper, output: Any) -> Any:
        if not self.dropout_ratio or self.forward_only:
            return output
        name = self.scope(f"{output}_with_dropout_mask{next(self._numbers)}")
        return brew.dropout(model, output, name, ratio=float(self.dropout_ratio), **self._options)


class _LayerStates:
    """The initial states of each of several layers."""

    def __init__(self, cells: Sequence[RNNCell]) -> None:
        self.cells = cells

    def create_states(self, model: ModelHelper) -> list[Any]:
        states = []
        for index, cell in enumerate(self.cells):
            with NameScope(f"layer_{index}"), NameScope(cell.name or ""):
                states += cell.create_states(model)
        return states


class MultiRNNCell(RNNCell):
    """Layers, each of which reads the output of the one before, and whose states are joined.

    A layer in `residual_output_layers` adds its input to its output.
    """

    def __init__(
        self,
        cells: Sequence[RNNCell],
        residual_output_layers: Iterable[int] | None = None,
        **kwargs: Any,
    ) -> None:
        if not cells:
            raise NetError("a MultiRNNCell needs at least one cell")
        super().__init__(**kwargs)
        self.initializer = self.initializer or _LayerStates(cells)
        self.cells = cells
        self.residual_output_layers = list(residual_output_layers or ())
        counts = (len(cell.get_state_names()) for cell in cells)
        self._starts = [0, *itertools.accumulate(counts)]

    def prepare_input(self, model: ModelHelper, input_blob: Any) -> Any:
        sequence = pinned(input_blob)
        with NameScope(self.name or ""):
            return self.cells[0].prepare_input(model, sequence)

    def get_state_names(self) -> list[str]:
        return [
            self.scope(f"layer_{index}/{name}")
            for index, cell in enumerate(self.cells)
            for name in cell.get_state_names()
        ]

    def get_output_state_index(self) -> int:
        return self._starts[-2] + self.cells[-1].get_output_state_index()

    def get_output_dim(self) -> int:
        return self.cells[-1].get_output_dim()

    def apply_override(
        self,
        model: ModelHelper,
        input_t: Any,
        seq_lengths: Any,
        states: Sequence[Any],
        timestep: Any,
        extra_inputs: Any = None,
    ) -> Sequence[Any]:
        later: list[Any] = []
        below = input_t
        for index, cell in enumerate(self.cells):
            with NameScope(f"layer_{index}"):
                row = cell.prepare_input(model, below) if index else below
                earlier, extra = self._share(states, index, 1), None if index else extra_inputs
                later += cell.add_step(model, row, seq_lengths, earlier, timestep, extra)
                if index + 1 < len(self.cells):
                    output = cell.add_output(model, self._share(later, index, 1))
                    if index and index in self.residual_output_layers:
                        name = self.scope(f"residual_output_{index}")
                        output = model.net.Sum([output, below], name)
                    below = output
        self.recompute_blobs = [blob for cell in self.cells for blob in cell.recompute_blobs]
        return later

    def _prepare_output(self, model: ModelHelper, states: Sequence[Any]) -> Any:
        terms = [
            self.cells[index].add_output(model, self._share(states, index, 1))
            for index in self._output_layers()
        ]
        return self._total(model, terms, "residual_output")

    def _prepare_output_sequence(self, model: ModelHelper, state_outputs: Sequence[Any]) -> Any:
        terms = [
            self.cells[index].add_output_sequence(model, self._share(state_outputs, index, 2))
            for index in self._output_layers()
        ]
        return self._total(model, terms, "residual_output_sequence")

    def _share(self, blobs: Sequence[Any], layer: int, per_state: int) -> Sequence[Any]:
        return blobs[per_state * self._starts[layer] : per_state * self._starts[layer + 1]]

    def _output_layers(self) -> range:
        """The last layer, and those that residual connections join to it."""
        first = len(self.cells) - 1
        while first and first in self.residual_output_layers:
            first -= 1
        return range(first, len(self.cells))

    def _total(self, model: ModelHelper, terms: Sequence[Any], name: str) -> Any:
        return model.net.Sum(terms, self.scope(name)) if len(terms) > 1 else terms[0]


class UnrolledCell(_Wrapper):
    """Repeats a cell's operators for exactly `T` steps, in place of a RecurrentNetwork."""

    def __init__(self, cell: RNNCell, T: int) -> None:
        if T < 1:
            raise NetError(f"a cell is unrolled for at least one step, not for {T}")
        super().__init__(cell)
        self.cell = cell
        self.T = T

    def apply_over_sequence(
        self,
        model: ModelHelper,
        inputs: Any,
        seq_lengths: Any = None,
        initial_states: Sequence[Any] | None = None,
        outputs_with_grads: Iterable[int] | None = None,
    ) -> tuple[Any, Sequence[Any]]:
        """Gradients flow back from every output, whatever `outputs_with_grads` lists."""
        if initial_states is None:
            raise NetError("an unrolled cell needs initial_states, of shape [1, batch, size]")
        sequence, lengths = self.prepare_input(model, pinned(inputs)), pinned(seq_lengths)
        rows = [BlobReference(f"{sequence}_timestep_{t}", model.net) for t in range(self.T)]
        model.net.Split(sequence, rows, axis=0)
        steps: list[Sequence[Any]] = [list(map(pinned, initial_states))]
        for t, row in enumerate(rows):
            with ParameterSharing({f"timestep_{t}": ""}), NameScope(f"timestep_{t}"):
                timestep = model.param_init_net.ConstantFill(
                    [], "timestep", shape=[1], value=t, dtype=DataType.INT32
                )
                steps.append(self.add_step(model, row, lengths, steps[-1], timestep))
        results = []
        for values in zip(*steps[1:], strict=True):
            name = BlobReference(str(values[0]).replace("timestep_0/", "", 1) + "_concat")
            results += [model.net.Concat(values, [name, name + "_info"], axis=0)[0], values[-1]]
        return self.add_output_sequence(model, results), tuple(results)
